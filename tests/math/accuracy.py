#!/usr/bin/env python3
"""Measures the device's math functions against a wider type, over the whole range of each.

An f32 is held against NumPy's f64, and an f64 against its long double.
"""
import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from operands import Floats, Operands

sys.path.insert(0, str(Path(__file__).parent.parent / "web"))

MAX_ULPS = 4


class Function(NamedTuple):
    source: str  # in the language, of x and y
    reference: Callable[[Floats, Floats], Floats]
    draw: Callable[[Operands], tuple[Floats, Floats]]
    max_ulps: float = MAX_ULPS
    is_exact_if_it_can_be: bool = False
    may_flush: bool = False  # denormals, as + and * may


def unary(name: str, reference: Any, draw: Any, *rest: Any) -> Function:
    return Function(f"{name}(x)", lambda x, _: reference(x), lambda o: (draw(o),) * 2, *rest)


def hypot(x: Floats, y: Floats) -> Floats:
    return np.where(np.isnan(x + y), x * x + y * y, np.hypot(x, y))


def direction(x: Floats, y: Floats) -> Floats:
    return x / hypot(x, y)


# An operand on which the compiler knows bounds, for x from 0 to 2^32.
UNIFORM = "((((x as u32) >> 8) | 1) as T) / 16777216"


def uniform(x: Floats, factor: float = 1) -> Floats:
    narrow = np.float32 if x.dtype == np.float64 else np.float64
    odd = ((x.astype(np.uint32) >> 8) | 1).astype(narrow)
    return (odd / narrow(2**24) * narrow(factor)).astype(x.dtype)


FUNCTIONS = (
    Function("x / y", np.divide, Operands.quotients, 0.51, True, True),
    Function("x / 3", lambda x, _: x / 3, Operands.thirds, 0.51, True, True),
    unary("sqrt", np.sqrt, Operands.squares, 0.51, True, True),
    Function("1.0 / sqrt(x)", lambda x, _: 1 / np.sqrt(x), lambda o: (o.squares(),) * 2, MAX_ULPS,
             True, True),
    unary("floor", np.floor, Operands.halves, 0),
    unary("ceil", np.ceil, Operands.halves, 0),
    unary("round", np.rint, Operands.halves, 0),
    unary("sin", np.sin, Operands.angles),
    unary("cos", np.cos, Operands.angles),
    unary("tan", np.tan, Operands.angles),
    unary("tanh", np.tanh, Operands.exponents),
    unary("exp", np.exp, Operands.exponents),
    unary("exp2", np.exp2, Operands.exponents, MAX_ULPS, True),
    unary("log", np.log, Operands.near_one),
    unary("log2", np.log2, Operands.near_one, MAX_ULPS, True),
    Function(f"log({UNIFORM})", lambda x, _: np.log(uniform(x)), Operands.words),
    Function(f"sin({UNIFORM} * 4000)", lambda x, _: np.sin(uniform(x, 4000)), Operands.words),
    Function(f"cos({UNIFORM} * 1e9)", lambda x, _: np.cos(uniform(x, 1e9)), Operands.words),
    Function("pow(x, 4.0)", lambda x, _: x**4, Operands.points, MAX_ULPS, False, True),
    Function("pow(x, y)", np.power, Operands.powers, MAX_ULPS, True),
    Function("atan2(x, y)", np.arctan2, Operands.points),
    Function("length(Vec2<T>(x, y))", hypot, Operands.points, MAX_ULPS, False, True),
    Function("normalize(Vec2<T>(x, y)).x", direction, Operands.points, MAX_ULPS, False, True),
)


def program(functions: list[Function], type_name: str) -> str:
    """Row k of `xs` and `ys` is for function k."""
    rows = len(functions)
    lines = ["use system.math",
             f"fn main(xs Array<T, {rows}, N>, ys Array<T, {rows}, N>, zs out Array<T, {rows}, N>)",
             "    gpu"]
    for k, function in enumerate(functions):
        lines += ["        forall i in 0..N", f"            let x = xs[{k}, i]",
                  f"            let y = ys[{k}, i]", f"            zs[{k}, i] = {function.source}"]
    return re.sub(r"\bT\b", type_name, "\n".join(lines)) + "\n"


# ---- Running -------------------------------------------------------------------------------------

class Unavailable(Exception):
    """This machine or device cannot run the program."""


def gpuc(options: argparse.Namespace, folder: Path, *words: str) -> None:
    result = subprocess.run([options.gpuc, *words], cwd=folder, capture_output=True, text=True,
                            env={"GPUC_DEVICE": "vulkan", **os.environ, "GPUC_VERIFY_IR": "1"},
                            check=False)
    if result.returncode == 3 and "float64" in result.stderr:
        raise Unavailable("the device has no float64")
    if result.returncode != 0:
        sys.exit(result.stderr)


def run_on_vulkan(options: argparse.Namespace, folder: Path, xs: Floats, ys: Floats) -> Floats:
    np.save(folder / "xs.npy", xs)
    np.save(folder / "ys.npy", ys)
    flags = ["--fast-math"] if options.fast_math else []
    gpuc(options, folder, "run", "p.mi", *flags, "xs=xs.npy", "ys=ys.npy", "zs=zs.npy")
    results: Floats = np.load(folder / "zs.npy")
    return results


IN_PAGE = """(async (url, shape) => {
  const { run } = await import(`${url}/program.js`);
  const load = async (name) =>
    ({ shape, data: new Float32Array(await (await fetch(`${url}/${name}`)).arrayBuffer()) });
  const { zs } = await run({ arguments: { xs: await load("xs"), ys: await load("ys") } });
  return Array.from(new Uint32Array(zs.data.buffer, zs.data.byteOffset, zs.data.length));
})"""


def run_in_browser(options: argparse.Namespace, folder: Path, xs: Floats, ys: Floats) -> Floats:
    from browser import MISSING, Browser, Site, find_chromium
    if xs.dtype != np.float32:
        raise Unavailable("WebGPU has no f64")
    if not (chromium := find_chromium()):
        raise Unavailable(MISSING)
    site, browser = Site(), Browser(chromium)
    try:
        page = site.folder / "page"
        gpuc(options, folder, "emit", "p.mi", "--to", "web", "-o", str(page))
        xs.tofile(page / "xs")
        ys.tofile(page / "ys")
        browser.open(site.url("blank.html"))
        words = browser.evaluate(f"{IN_PAGE}({site.url('page')!r}, {list(xs.shape)})")
    finally:
        browser.close()
        site.close()
    return np.array(words, np.uint32).view(np.float32).reshape(xs.shape)


# ---- Judging -------------------------------------------------------------------------------------

def ulps(function: Function, x: Floats, y: Floats, found: Floats) -> Floats:
    """The error of each result. It is infinite where a special or an exact value was missed."""
    limits = np.finfo(x.dtype)
    wide = np.float64 if x.dtype == np.float32 else np.longdouble
    truth = function.reference(x.astype(wide), y.astype(wide))
    rounded = truth.astype(x.dtype)
    beyond = wide(2) ** limits.maxexp  # where infinity would lie if it were the next float
    size = np.clip(np.abs(truth), limits.tiny, limits.max)
    unit = np.ldexp(wide(1), np.frexp(size)[1] - limits.nmant - 1)
    errors = np.abs(np.clip(found.astype(wide), -beyond, beyond) - np.clip(truth, -beyond, beyond))
    errors = errors / unit

    has_special_operand = ~np.isfinite(x) | ~np.isfinite(y) | (x == 0) | (y == 0)
    must_match = (truth == rounded) & (function.is_exact_if_it_can_be | has_special_operand)
    if function.is_exact_if_it_can_be:
        must_match &= has_special_operand | is_surely_exact(x, rounded)
    errors[must_match & (found != rounded)] = np.inf
    errors[np.isnan(found) | (np.signbit(found) != np.signbit(truth))] = np.inf
    errors[np.isnan(truth)] = np.where(np.isnan(found), 0, np.inf)[np.isnan(truth)]
    if function.may_flush:
        for values in (x, y, truth):
            errors[(values != 0) & (np.abs(values) < limits.tiny)] = 0
    return errors


def is_surely_exact(x: Floats, rounded: Floats) -> Any:
    """A long double has only 11 more digits than an f64, so it often ends in zeros by chance."""
    return (x.dtype == np.float32) | (rounded.view(f"u{x.itemsize}") % 1024 == 0)


def measure(options: argparse.Namespace, type_name: str, dtype: Any) -> bool:
    functions = [f for f in FUNCTIONS if options.only in f.source]
    if options.fast_math:
        functions = [f for f in functions if not f.may_flush]
    operands = Operands(dtype, options.count, options.seed)
    pairs = [function.draw(operands) for function in functions]
    xs, ys = (np.stack([pair[k] for pair in pairs]) for k in range(2))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "p.mi").write_text(program(functions, type_name))
        results = (run_in_browser if options.web else run_on_vulkan)(options, folder, xs, ys)
    passed = True
    for function, x, y, found in zip(functions, xs, ys, results):
        errors = ulps(function, x, y, found)
        k = np.argmax(errors)
        is_good = bool(errors[k] <= function.max_ulps)
        passed &= is_good
        if options.verbose or not is_good:
            print(f"{'ok' if is_good else 'FAILED':6} {type_name} {function.source:27}",
                  f"{float(errors[k]):5.2f} ulp at x = {x[k]!r}, y = {y[k]!r}: {found[k]!r}")
    return passed


def is_driver_inexact(options: argparse.Namespace) -> bool:
    """Under --fast-math the division and the root are the driver's own."""
    counts = np.tile(np.arange(1, 100, dtype=np.float32), (2, 1))
    loose = argparse.Namespace(gpuc=options.gpuc, fast_math=True)
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "p.mi").write_text(program([FUNCTIONS[0], FUNCTIONS[2]], "f32"))
        results = run_on_vulkan(loose, Path(scratch), counts * counts, counts)
    return bool((results != counts).any(axis=1).all())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=os.path.abspath)
    parser.add_argument("--count", type=int, default=20000, help="operands for each function")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="the functions whose call holds this text")
    parser.add_argument("--web", action="store_true", help="run in Chromium")
    parser.add_argument("--fast-math", action="store_true", help="which leaves f64 as it is")
    parser.add_argument("--inexact-driver", action="store_true", help="fail unless it is one")
    parser.add_argument("--verbose", action="store_true", help="print each largest error")
    options = parser.parse_args()
    np.seterr(all="ignore")
    if options.inexact_driver and not is_driver_inexact(options):
        sys.exit("the driver divides exactly, so this would test no correction")
    verdicts = []
    for type_name, dtype in (("f32", np.float32), ("f64", np.float64))[options.fast_math:]:
        try:
            if dtype == np.float64 and np.finfo(np.longdouble).nmant < 63:
                raise Unavailable("long double is too narrow")
            verdicts.append(measure(options, type_name, dtype))
        except Unavailable as reason:
            print(f"skipped {type_name}: {reason}")
    print(f"math: {sum(verdicts)} of {len(verdicts)} types passed, with seed {options.seed}")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
