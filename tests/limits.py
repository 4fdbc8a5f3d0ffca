#!/usr/bin/env python3
"""Tests of the compiler's limits: a program is accepted up to each, and refused with a code past it.

Usage: limits.py GPUC [unittest options]
"""
import re
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Callable, Iterable, NamedTuple

import suite

GPUC = str(Path(sys.argv[1]).resolve())
ROOT = Path(__file__).parents[1]
TOO_LARGE = "GPUC_003"
TOO_DEEP = "MER_PAR_021"
KERNEL = "gpu var g = Array<int, 4>()\nforall i in 0..4\n"


def read_limits() -> dict[str, int]:
    header = (ROOT / "compiler/base/limits.h").read_text()
    limits = {}
    for name, text in re.findall(r"(MAX_\w+) = ([^,]+),", header):
        value = 1
        for operator, number in re.findall(r"(<<|\*|^) ?(\d+)", text):
            value = value << int(number) if operator == "<<" else value * int(number)
        limits[name] = value
    return limits


LIMITS = read_limits()


def lines(each: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in each)


def call_chain(length: int, body: str) -> str:
    helpers = (f"fn f{k}(x int) int: {body.format(f=f'f{k + 1}')}" for k in range(length))
    return lines(helpers) + f"fn f{length}(x int) int: x\n{KERNEL}    g[i] = f0(i)\n"


def many_inputs(count: int, is_gpu_fn: bool) -> str:
    """A kernel that takes `count` numbers as the fields of structs."""
    widths = dict(enumerate(min(1000, count - first) for first in range(0, count, 1000)))
    structs = lines(f"struct S{k} implements Accelerable\n"
                    + lines(f"    x{j} f32" for j in range(width)) for k, width in widths.items())
    if is_gpu_fn:
        return f"{structs}gpu fn f({', '.join(f's{k} S{k}' for k in widths)})\n    return\n"
    return (structs + lines(f"var all{k} = Array<S{k}, 1>()\nlet s{k} = all{k}[0]" for k in widths)
            + "gpu var g = Array<f32, 4>()\nforall i in 0..4\n"
            + lines(f"    g[i] += s{k}.x{j}" for k, width in widths.items() for j in range(width)))


class Limit(NamedTuple):
    name: str
    code: str
    program: Callable[[int], str]
    slack: int = 0  # what the rest of the program takes


EDGES = [
    Limit("MAX_IMPORTS", TOO_LARGE, lambda n: "use system.math\n" * n),
    Limit("MAX_PARAMETERS", TOO_LARGE,
          lambda n: f"fn f({', '.join(f'p{k} int' for k in range(n))}) int: p0\n"),
    Limit("MAX_EXPRESSION_DEPTH", TOO_DEEP, lambda n: "var x = 1\nx = x" + " + x" * n, slack=1),
    Limit("MAX_BLOCK_DEPTH", TOO_DEEP,
          lambda n: lines(" " * k + "if true" for k in range(n)) + " " * n + "println()", slack=1),
    Limit("MAX_REGION_DEPTH", TOO_LARGE,
          lambda n: "fn f(x int)\n" + lines(f"    return if x == {k}" for k in range(n))
          + "    println()", slack=2),
    Limit("MAX_KERNEL_DEPTH", TOO_LARGE,
          lambda n: KERNEL + lines(f"    return if g[i] == {k}" for k in range(n))
          + "    g[i] = 1", slack=2),
    Limit("MAX_CALL_CHAIN", TOO_LARGE, lambda n: call_chain(n, "{f}(x) + 1"), slack=3),
    Limit("MAX_CALL_CHAIN", TOO_LARGE,
          lambda n: lines(f"const C{k} = C{k + 1}" for k in range(n)) + f"const C{n} = 1", slack=2),
    Limit("MAX_KERNEL_INPUTS", TOO_LARGE, lambda n: many_inputs(n, is_gpu_fn=True)),
    Limit("MAX_KERNEL_INPUTS", TOO_LARGE, lambda n: many_inputs(n, is_gpu_fn=False), slack=1),
    Limit("MAX_RECORD_SCALARS", TOO_LARGE,
          lambda n: "struct S\n" + lines(f"    x{k} int" for k in range(n))),
    Limit("MAX_PRIVATE_ARRAY_BYTES", TOO_LARGE,
          lambda n: f"{KERNEL}    var own = Array<int, {(n + 3) // 4}>()\n    g[i] = own[i]"),
]

RUNAWAYS = {
    "a huge file": (TOO_LARGE, " " * (LIMITS["MAX_SOURCE_BYTES"] + 1)),
    "open brackets": (TOO_DEEP, "let x = " + "(" * 100_000),
    "signs": (TOO_DEEP, "let x = " + "not " * 100_000 + "true"),
    "helpers that double": (TOO_LARGE, call_chain(60, "{f}(x) * {f}(x + 1)")),
    "deep expressions in a long chain of helpers": (
        TOO_LARGE, "use system.math\n" + call_chain(990, "abs(" * 1900 + "{f}(x)" + ")" * 1900)),
    "a generic that grows": (
        TOO_LARGE, "fn f(a Array<int, N>) int: f(Array<int, N + 1>())\nlet x = f([1])"),
    "structs that double": (
        TOO_LARGE, lines(f"struct S{k}\n    a S{k + 1}\n    b S{k + 1}" for k in range(60))
        + "struct S60\n    a int"),
    "a length beyond 64 bits": (TOO_LARGE, "var a = Array<u8, 65536, 65536, 65536, 65536>()"),
    "copies of a large struct": (
        TOO_LARGE, "struct S\n" + lines(f"    x{k} int" for k in range(1000))
        + "var s S\nvar all = List<S>()\n" + "all.push(s)\ns = all[0]\n" * 20_000),
}


def gpuc(command: str, source: str) -> tuple[int, list[str]]:
    result = subprocess.run([GPUC, *command.split(), "-"], input=source, capture_output=True,
                            text=True, timeout=120, check=False)
    return result.returncode, re.findall(r"error\[(\w+)\]", result.stderr)


class Limits(unittest.TestCase):
    def test_each_limit_is_where_it_is_said_to_be(self) -> None:
        for limit in EDGES:
            with self.subTest(limit.name):
                most = LIMITS[limit.name]
                self.assertEqual(gpuc("check", limit.program(most - limit.slack)), (0, []))
                self.assertEqual(gpuc("check", limit.program(most + 1)), (1, [limit.code]))

    def test_what_grows_without_bound_is_one_coded_error(self) -> None:
        for name, (code, source) in RUNAWAYS.items():
            with self.subTest(name):
                self.assertEqual(gpuc("check", source), (1, [code]))

    def test_deep_recursion_runs_and_endless_recursion_is_a_fault(self) -> None:
        source = "fn depth(n int) int: 0 if n == 0 else depth(n - 1) + 1\nassert(depth({0}) == {0})"
        self.assertEqual(gpuc("run", source.format(199_990)), (0, []))
        self.assertEqual(gpuc("run", source.format(200_001)), (1, ["GPUC_015"]))

    def test_a_kernel_cannot_use_an_array_whose_length_would_wrap(self) -> None:
        source = "gpu var a = Array<u8, 1 << 31>()\nforall i in 0..4: a[i] = 1"
        self.assertEqual(gpuc("run --device reference", source), (3, ["GPUC_016"]))

    def test_the_manual_states_every_limit(self) -> None:
        manual = (ROOT / "docs/limits.md").read_text()
        for name, value in LIMITS.items():
            sizes = [f"{value >> shift} {unit}" for shift, unit in
                     ((10, "KiB"), (20, "MiB"), (30, "GiB")) if name.endswith("BYTES")]
            spellings = "|".join(sizes or [f"{value:,}"])
            with self.subTest(name):
                self.assertRegex(manual, rf"[ ;]({spellings})[ ;]")


if __name__ == "__main__":
    suite.main(sys.argv[2:])
