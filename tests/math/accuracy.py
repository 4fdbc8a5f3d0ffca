#!/usr/bin/env python3
"""Measures the device's math functions against a wider type, over the whole range of each.

An f32 is held against NumPy's f64, and an f64 against its long double. What NumPy lacks comes from
the C library, and `fma` from exact fractions.
"""
import argparse
import ctypes
import ctypes.util
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from operands import Floats, Operands

sys.path.insert(0, str(Path(__file__).parent.parent / "web"))

MAX_ULPS = 4


class Function(NamedTuple):
    source: str  # in the language, of x, y and z
    reference: Callable[..., Floats]
    draw: Callable[[Operands], tuple[Floats, ...]]
    max_ulps: float = MAX_ULPS
    is_exact_if_it_can_be: bool = False
    may_flush: bool = False  # denormals, as + and * may
    # Where the error is in units of a larger result's last place: that result's size, from x.
    least_size: Callable[[Floats], Floats] = np.zeros_like


def unary(name: str, reference: Any, draw: Any, *rest: Any) -> Function:
    return Function(f"{name}(x)", lambda x, _: reference(x), lambda o: (draw(o),) * 2, *rest)


def hypot(x: Floats, y: Floats) -> Floats:
    return np.where(np.isnan(x + y), x * x + y * y, np.hypot(x, y))


def direction(x: Floats, y: Floats) -> Floats:
    return x / hypot(x, y)


class LongDouble(ctypes.c_longdouble):
    """ctypes would round its own type to a Python float."""


def from_c_library(name: str) -> Callable[[Floats], Floats]:
    function = ctypes.CDLL(ctypes.util.find_library("m"))[f"{name}l"]
    function.argtypes, function.restype = [ctypes.c_longdouble], LongDouble
    return lambda xs: np.frombuffer(b"".join(bytes(function(x)) for x in xs.astype(float).tolist()),
                                    np.longdouble).astype(xs.dtype)


def fused(xs: Floats, ys: Floats, zs: Floats) -> Floats:
    """Rounded to the type of which the operands are the wider form."""
    limits = np.finfo(np.float32 if xs.dtype == np.float64 else np.float64)
    results = xs * ys + zs
    for k in np.flatnonzero(np.isfinite(results) & (xs * ys != 0)):
        exact = Fraction(float(xs[k])) * Fraction(float(ys[k])) + Fraction(float(zs[k]))
        binade = exact.numerator.bit_length() - exact.denominator.bit_length()
        place = max(binade, limits.minexp) - limits.nmant
        size = np.ldexp(xs.dtype.type(abs(round(exact / Fraction(2) ** place))), place)
        results[k] = -size if exact < 0 else size
    return results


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
    unary("trunc", np.trunc, Operands.halves, 0),
    unary("sin", np.sin, Operands.angles),
    unary("cos", np.cos, Operands.angles),
    unary("tan", np.tan, Operands.angles),
    unary("tanh", np.tanh, Operands.exponents),
    unary("exp", np.exp, Operands.exponents),
    unary("exp2", np.exp2, Operands.exponents, MAX_ULPS, True),
    unary("log", np.log, Operands.near_one),
    unary("log2", np.log2, Operands.near_one, MAX_ULPS, True),
    unary("log10", np.log10, Operands.near_tens, MAX_ULPS, True),
    unary("log1p", np.log1p, Operands.around_zero),
    unary("expm1", np.expm1, Operands.exponents),
    unary("sinh", np.sinh, Operands.exponents),
    unary("cosh", np.cosh, Operands.exponents),
    unary("asin", np.arcsin, Operands.around_zero),
    unary("acos", np.arccos, Operands.around_zero),
    unary("atan", np.arctan, Operands.around_zero),
    unary("cbrt", np.cbrt, Operands.cubes, MAX_ULPS, True),
    unary("rsqrt", lambda x: 1 / np.sqrt(x), Operands.squares, MAX_ULPS, True, True),
    unary("erf", from_c_library("erf"), Operands.deviations),
    unary("erfc", from_c_library("erfc"), Operands.deviations),
    unary("lgamma", from_c_library("lgamma"), Operands.near_poles, MAX_ULPS, False, False,
          lambda x: x < -2),
    Function("hypot(x, y)", np.hypot, Operands.sides),
    Function("fma(x, y, z)", fused, Operands.products_and_terms, 0),
    Function("(1.0 if isnan(x) else 2.0 if isinf(x) else 3.0)",
             lambda x, _: np.select([np.isnan(x), np.isinf(x)], [1, 2], 3).astype(x.dtype),
             lambda o: (o.singles(),) * 2, 0),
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
    """Function k has row k of `results`, and of each of the three planes of `operands`."""
    rows = len(functions)
    lines = ["use system.math",
             f"fn main(operands Array<T, 3, {rows}, N>, results out Array<T, {rows}, N>)",
             "    gpu"]
    for k, function in enumerate(functions):
        lines += ["        forall i in 0..N",
                  *(f"            let {name} = operands[{plane}, {k}, i]"
                    for plane, name in enumerate("xyz")),
                  f"            results[{k}, i] = {function.source}"]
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


def run_on_vulkan(options: argparse.Namespace, folder: Path, operands: Floats) -> Floats:
    np.save(folder / "operands.npy", operands)
    flags = ["--fast-math"] if options.fast_math else []
    gpuc(options, folder, "run", "p.mi", *flags, "operands=operands.npy", "results=results.npy")
    results: Floats = np.load(folder / "results.npy")
    return results


IN_PAGE = """(async (url, shape) => {
  const { run } = await import(`${url}/program.js`);
  const data = new Float32Array(await (await fetch(`${url}/operands`)).arrayBuffer());
  const found = (await run({ arguments: { operands: { shape, data } } })).results.data;
  return Array.from(new Uint32Array(found.buffer, found.byteOffset, found.length));
})"""


def run_in_browser(options: argparse.Namespace, folder: Path, operands: Floats) -> Floats:
    from browser import MISSING, Browser, Site, find_chromium
    if operands.dtype != np.float32:
        raise Unavailable("WebGPU has no f64")
    if not (chromium := find_chromium()):
        raise Unavailable(MISSING)
    site, browser = Site(), Browser(chromium)
    try:
        page = site.folder / "page"
        gpuc(options, folder, "emit", "p.mi", "--to", "web", "-o", str(page))
        operands.tofile(page / "operands")
        browser.open(site.url("blank.html"))
        words = browser.evaluate(f"{IN_PAGE}({site.url('page')!r}, {list(operands.shape)})")
    finally:
        browser.close()
        site.close()
    return np.array(words, np.uint32).view(np.float32).reshape(operands.shape[1:])


# ---- Judging -------------------------------------------------------------------------------------

def ulps(function: Function, operands: tuple[Floats, ...], found: Floats) -> Floats:
    """The error of each result. It is infinite where a special or an exact value was missed."""
    x, y = operands[:2]
    limits = np.finfo(x.dtype)
    wide = np.float64 if x.dtype == np.float32 else np.longdouble
    truth = function.reference(*(operand.astype(wide) for operand in operands))
    rounded = truth.astype(x.dtype)
    beyond = wide(2) ** limits.maxexp  # where infinity would lie if it were the next float
    size = np.clip(np.maximum(np.abs(truth), function.least_size(x)), limits.tiny, limits.max)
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
    drawn = [function.draw(operands) for function in functions]
    planes = np.array([[row[k] for row in drawn] for k in (0, 1, -1)])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "p.mi").write_text(program(functions, type_name))
        results = (run_in_browser if options.web else run_on_vulkan)(options, folder, planes)
    passed = True
    for function, row, found in zip(functions, drawn, results):
        errors = ulps(function, row, found)
        k = np.argmax(errors)
        is_good = bool(errors[k] <= function.max_ulps)
        passed &= is_good
        if options.verbose or not is_good:
            print(f"{'ok' if is_good else 'FAILED':6} {type_name} {function.source:27}",
                  f"{float(errors[k]):5.2f} ulp at {[values[k] for values in row]}: {found[k]!r}")
    return passed


def is_driver_inexact(options: argparse.Namespace) -> bool:
    """Under --fast-math the division and the root are the driver's own."""
    counts = np.tile(np.arange(1, 100, dtype=np.float32), (2, 1))
    loose = argparse.Namespace(gpuc=options.gpuc, fast_math=True)
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "p.mi").write_text(program([FUNCTIONS[0], FUNCTIONS[2]], "f32"))
        results = run_on_vulkan(loose, Path(scratch), np.array([counts**2, counts, counts]))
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
