#!/usr/bin/env python3
"""Checks the proofs against the reference device, on seeded random loops written as source.

A loop that `check` admits must not race when it runs, and no check that the compiler has dropped
may fail. The loops are near the edge on purpose: each iteration owns a stretch of the buffer, and
indexes it with numbers that may or may not stay inside.
"""
import argparse
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import lattices

TYPES = ("int",) * 8 + ("u32", "u32", "i32", "u8", "i8", "u16", "i16", "i64", "u64")
EDGES = (127, 128, 255, 256, 32767, 65535, 1 << 16, 1 << 30, (1 << 31) - 1, (1 << 31) - 3)
SIZES = ("p", "q", "r")
TESTS = ("<", "<", "<=", ">", ">=", "==", "!=")
MOST_TRIPS = 300
TABLE_LENGTH = 9

PRELUDE = """use system.math
fn inside(x int, n int) int
    return 0 if x < 0
    return n - 1 if x >= n
    x
fn bump(x out int, by int)
    x += by
"""


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.names: dict[str, str] = {}  # those in scope, with their types
        self.mutable: list[str] = []
        self.count = 0
        self.stride = self.one_of("2", "4", "5", "8", "8", "16", "q", "(1 << r)")

    def one_of(self, *options: str) -> str:
        return self.random.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def put(self, depth: int, line: str) -> None:
        self.lines.append("    " * depth + line)

    def name(self, name: str, kind: str) -> str:
        return name if self.names.get(name, "int") == kind else f"({name} as {kind})"

    def amount(self, kind: str) -> str:
        if self.chance(0.3):
            return self.name(self.one_of(*SIZES, self.stride), kind)
        number = self.random.choice(EDGES) if self.chance(0.05) else self.random.randint(0, 8)
        return self.name(str(number), kind)

    def leaf(self, kind: str) -> str:
        if self.chance(0.1):
            return self.name("data[(i + 3) & 7]", kind)
        if not self.names or self.chance(0.1):
            return self.name("i", kind)
        return self.name(self.one_of(*self.names, *self.mutable[-2:]), kind)

    def number(self, kind: str, depth: int) -> str:
        if depth == 0 or self.chance(0.3):
            return self.leaf(kind)
        left = self.number(kind, depth - 1)
        right = self.number(kind, depth - 1) if self.chance(0.25) else self.amount(kind)
        form = self.one_of(*"+++--*/%%&|^", "<<", ">>", "min", "max", "if", "as", "inside", "mask")
        if form in ("min", "max"):
            return f"{form}({left}, {right})"
        if form == "if":
            return f"({left} if {self.condition(depth - 1)} else {right})"
        if form == "as":
            return f"({self.number(self.one_of(*TYPES), depth - 1)} as {kind})"
        if form == "inside":
            return self.name(f"inside({self.number('int', depth - 1)}, {self.stride})", kind)
        if form == "mask":
            bits = self.one_of("(1 << r)", "((1 << r) - 1)", "(-(1 << r))", "step", "(step - 1)")
            return f"({left} {self.one_of(*'&&|^')} {self.name(bits, kind)})"
        return f"({right} - {left})" if form == "-" and self.chance(0.3) else \
            f"({left} {form} {right})"

    def condition(self, depth: int) -> str:
        kind = self.names[self.one_of(*self.names)] if self.names else "int"
        other = self.leaf(kind) if self.chance(0.2) else self.amount(kind)
        test = f"{self.number(kind, depth)} {self.one_of(*TESTS)} {other}"
        if self.chance(0.2):
            return f"({test} {self.one_of('and', 'or')} {self.condition(0)})"
        return test

    def declare(self, depth: int) -> str:
        name, kind = f"v{self.count}", self.one_of(*TYPES)
        self.count += 1
        value = self.amount(kind) if self.chance(0.7) else self.number(kind, 1)
        self.put(depth, f"var {name} = {self.name('0', kind) if self.chance(0.5) else value}")
        self.names[name] = kind
        self.mutable.append(name)
        return name

    def advance(self, depth: int, name: str) -> None:
        kind = self.names[name]
        form = self.one_of(*["+= 1"] * 5, "-= 1", "-= 1", "+=", "-=", "*= 2", "/= 2", "=", "=", "()")
        if form == "()":
            self.put(depth, f"bump({name}, 1)" if kind == "int" else f"{name} <<= 1")
        elif form.endswith("="):
            value = self.number(kind, 2) if form == "=" else self.amount(kind)
            self.put(depth, f"{name} {form} {value}")
        else:
            self.put(depth, f"{name} {form}")

    def access(self, depth: int) -> None:
        offset = self.number("int", self.random.randint(0, 2))
        if self.chance(0.4):
            self.put(depth, f"sum += data[{self.number(self.one_of(*TYPES), 1)}]")
        elif self.chance(0.8):
            self.put(depth, f"a[i * {self.stride} + {offset}] += 1")
        else:
            self.put(depth, f"a[{offset}] += 1")

    def loop(self, depth: int) -> None:
        if self.chance(0.4):
            name = f"k{self.count}"
            self.count += 1
            start = self.one_of("0", "0", "1", self.leaf("int"))
            end = self.one_of(self.stride, "3", "4", f"min({self.amount('int')}, 20)")
            self.put(depth, f"for {name} in max({start}, -9){self.one_of('..', '..', '..=')}{end}")
            self.names[name] = "int"
            self.block(depth + 1, in_loop=True)
            del self.names[name]
            return
        counter = self.declare(depth)
        fuel = f"fuel_{counter}"
        test = f"{counter} {self.one_of(*TESTS)} {self.amount(self.names[counter])}"
        form = self.one_of("while", "while", "do", "forever")
        self.put(depth, f"var {fuel} = 0")
        self.put(depth, f"while {test}" if form == "while" else form)
        self.put(depth + 1, f"{fuel} += 1")
        self.put(depth + 1, f"break if {fuel} > {MOST_TRIPS >> 2 * (depth - 3)}")
        steps_first = self.chance(0.2)
        if steps_first:
            self.advance(depth + 1, counter)
        self.block(depth + 1, in_loop=True)
        if not steps_first:
            self.advance(depth + 1, counter)
        if form != "while":
            self.put(depth + (form != "do"), f"while {test}" if form == "do" else f"break if {test}")

    def statement(self, depth: int, in_loop: bool) -> None:
        form = self.one_of("access", "access", "var", "step", "step", "if", "loop", "loop", "exit")
        if form == "var":
            self.declare(depth)
        elif form == "step" and self.mutable:
            self.advance(depth, self.one_of(*self.mutable))
        elif form == "if" and depth < 6:
            self.put(depth, f"if {self.condition(1)}")
            self.block(depth + 1, in_loop)
        elif form == "loop" and depth < 5:
            self.loop(depth)
        elif form == "exit":
            leave = self.one_of("break", "continue") if in_loop else "return"
            self.put(depth, f"{leave} if {self.condition(1)}")
        else:
            self.access(depth)

    def block(self, depth: int, in_loop: bool) -> None:
        names, mutable = dict(self.names), list(self.mutable)
        for _ in range(self.random.randint(1, 2)):
            self.statement(depth, in_loop)
        self.names, self.mutable = names, mutable

    def size(self) -> int:
        if self.chance(0.05):
            return self.random.choice(EDGES)
        return self.random.randint(-1, 9)

    def program(self) -> str:
        self.put(0, "fn loops(a out Array<int, N>, sums out Array<int, 64>, n int, p int, q int, r int)")
        table = [self.random.randint(-1, 9) for _ in range(TABLE_LENGTH)]
        self.put(1, f"gpu let data = {table}")
        self.put(1, "var step = 1")
        self.put(1, "while step < 5")
        self.put(2, f"forall i in {self.one_of('0', '0', '1')}..{self.one_of('n', 'n', 'n', '24')}")
        self.put(3, "var sum = 0")
        self.declare(3)
        for _ in range(self.random.randint(1, 2)):
            self.statement(3, in_loop=False)
        self.access(3)
        self.put(3, "sums[i] = sum")
        self.put(2, "step *= 2")
        self.put(0, "gpu var a = Array<int, 2000>()")
        self.put(0, "gpu var sums = Array<int, 64>()")
        for _ in range(4):
            sizes = f"{self.size()}, {self.random.randint(1, 9)}, {self.one_of(*'0123', '33')}"
            self.put(0, f"loops(a, sums, {self.random.randint(2, 40)}, {sizes})")
        return PRELUDE + "\n".join(self.lines) + "\n"


def judge(gpuc: str, of_lattices: bool, seed: int) -> str:
    source = lattices.program(seed) if of_lattices else Writer(seed).program()
    run = subprocess.run([gpuc, "run", "-", "--device", "reference"], input=source, text=True,
                         capture_output=True, timeout=60, check=False)
    if run.returncode in (0, 1) and "GPUC_012" not in run.stderr and "a bug" not in run.stderr:
        if "error[MER_TAR_005]" in run.stderr:
            return "refused"
        ran = run.returncode == 0 or "error[MER_RT_" in run.stderr or "GPUC_011" in run.stderr
        return "admitted" if ran else "invalid"
    kept = Path(gpuc).parent / "fuzz" / f"proof_{seed}.mi"
    kept.parent.mkdir(exist_ok=True)
    kept.write_text(source)
    print(f"FAIL seed {seed}, kept as {kept}:\n{run.stderr}", flush=True)
    return "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--seed", type=int, default=0, help="of the first loop")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--lattices", action="store_true", help="and packed triangles")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as pool:
        seeds = range(options.seed, options.seed + options.count)
        counts = Counter(pool.map(partial(judge, options.gpuc, options.lattices), seeds))
    print(", ".join(f"{counts[kind]} {kind}" for kind in ("admitted", "refused", "invalid", "failed")))
    is_telling = counts["admitted"] >= max(options.count // 4, 1)
    return 0 if counts["failed"] == 0 and is_telling else 1


if __name__ == "__main__":
    sys.exit(main())
