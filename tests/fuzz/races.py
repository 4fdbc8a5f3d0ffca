#!/usr/bin/env python3
"""Checks the proof for `gpu fn` against the reference device, on seeded random kernels.

Each kernel is written twice. The second copy is `@independent` and adds a zero from a buffer to
every index, so it gets past `check`, and running it tells whether the kernel races. A kernel that
races must be refused, fault before its launch, or get the warning. One that does not may only be
proved or get the warning, unless it breaks one of the rules that hold whatever the data.
"""
import argparse
import os
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

# Indices are moved up by MARGIN, so that few leave their arrays.
MARGIN = 200
HEADING = """gpu fn kern(zero Array<int, 1>, src Array<int, S>, a out Array<int, N>, \
c out Array<Atomic<i32>, N>, sums out Array<int, 2, 5, 3, 64>, n int, p int)
    shared s Array<int, 2048>
    shared h Array<Atomic<i32>, 2048>
    let t = kernel.thread_idx.x
    let y = kernel.thread_idx.y
    let b = kernel.block_idx.x
    let g = kernel.global_idx.x
    let w = kernel.block_dim.x
    let f = y * w + t
    var sum = 0
    var seen = 0
"""
HELPER = """use system.math
fn put(to out Array<int, M>, at int, value int)
    to[at] = value
"""
RULES = ("folds neighbouring threads", "an index depends on", "when the data is the same")
VERDICTS = ("refused", "refused by rule", "faulted", "warned", "accepted")


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.uniform = ["p"]  # the names in scope on which a block agrees
        self.counters: list[str] = []  # those of loops without barriers
        self.flags: list[str] = []
        self.is_converged = True  # so `seen` stays the same for a whole block
        self.count = 0
        self.block = (self.pick(1, 2, 4, 7, 8, 8, 16, 16, 32, 40, 64), self.pick(1, 1, 1, 1, 2, 3))
        self.grid = (self.pick(1, 1, 2, 3, 5), self.pick(*[1] * 12, 2))
        self.local = "t" if self.block[1] == 1 or self.chance(0.1) else "f"
        self.spread = self.pick("1", "1", "1", "2", "4", "p")
        self.care = self.pick(0.7, 0.9, 0.97)

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def put(self, depth: int, line: str) -> None:
        self.lines.append("    " * depth + line)

    def fresh(self, letter: str) -> str:
        self.count += 1
        return f"{letter}{self.count}"

    def amount(self) -> str:
        return self.pick("1", "1", "2", "3", "8", "w", self.uniform[-1], self.pick(*self.uniform))

    def own(self, in_buffer: bool) -> str:
        """An element that is mostly this thread's alone."""
        who = self.local
        if in_buffer and self.chance(self.care):
            who = self.pick("g", "g", "(b * w + t)") if who == "t" else "(b * 200 + f)"
        index = who if self.spread == "1" else f"{who} * {self.spread}"
        if self.counters and self.chance(0.7):
            index += f" + {self.counters[-1]}" + self.pick("", "", " * 320", " * w")
        if self.flags and self.chance(0.8):
            index += f" + {self.pick('{}', '(1 - {})').format(self.flags[-1])} * 800"
        return index

    def other(self, in_buffer: bool) -> str:
        own, by = self.own(in_buffer), self.amount()
        return self.pick(
            f"{own} + {by}", f"{own} + {by}", f"{own} - {by}", f"({own}) ^ {by}", "0", "b", by,
            f"({own} + 1) % w", f"w - 1 - t + {self.pick('0', 'b * w')}", f"({own}) * 2 * {by}",
            f"({own}) / {self.pick(2, 4, 'kernel.warp.size')}", f"min({own}, n)", "t", "y",
            f"n - 1 - ({own})", f"src[{self.local}] % 8", "kernel.warp.lane_id")

    def condition(self) -> str:
        by = self.amount()
        return self.pick(
            f"{self.local} == 0", "g == 0", f"t < {by}", f"t < {by}", f"t >= {by}", "g < n",
            f"t % (2 * {by}) == 0", f"(t & {by}) == 0", f"(t ^ {by}) > t", f"t == 0 or t == {by}",
            "t == w - 1", f"t != {by}", "kernel.warp.lane_id == 0", "src[g] % 3 == 0", "n % 4 == 1",
            "n < 10 or p > 2", "t * t < n")

    def access(self, depth: int) -> None:
        array = self.pick(*"sssaaa", self.pick("c", "h"))
        reads = self.chance(0.45)
        is_own = self.chance(0.3 if reads and array in "sh" else self.care)
        index = f"{MARGIN} + ({(self.own if is_own else self.other)(array in 'ac')})"
        place = f"{array}[{index}{{hide}}]"
        value = self.pick("7", "p", "b", "t", "g", "src[g]", "src[b]", "b * 1000 + f",
                          "b * 1000 + f", "sum", self.uniform[-1])
        if reads:
            self.put(depth, f"sum += {place} as int & 255")
        elif array in "ch":
            self.put(depth, f"atomic_add({array}, {index}{{hide}}, 1)")
        else:
            self.put(depth, self.pick(f"{place} = {value}", f"{place} = {value}", f"{place} += 1",
                                      f"put({array}, {index}{{hide}}, {value})"))

    def work(self, depth: int) -> None:
        """Statements with no barrier."""
        form = self.pick("access", "access", "access", "if", "if", "for", "stride", "sweep")
        if form == "if" and depth < 5:
            self.put(depth, f"if {self.condition()}")
            was_converged, self.is_converged = self.is_converged, False
            for _ in range(self.pick(1, 1, 2)):
                self.work(depth + 1)
            self.is_converged = was_converged
        elif form == "for" and not self.counters:
            self.counters.append(self.fresh("j"))
            self.put(depth, f"for {self.counters[-1]} in 0..{self.pick('2', 'p', self.spread)}")
            self.work(depth + 1)
            self.counters.pop()
        elif form == "sweep":
            name = self.fresh("j")
            side = f" + {self.flags[-1]} * 800" if self.flags else ""
            self.put(depth, f"for {name} in 0..{self.pick('w', '4', self.uniform[-1])}")
            self.put(depth + 1, f"{'seen' if self.is_converged else 'sum'} += "
                     f"s[{MARGIN} + {name}{side}{{hide}}] & 255")
        elif form == "stride":
            name, array = self.fresh("i"), self.pick("a", "s")
            start, step = ("g", "w * kernel.grid_dim.x") if array == "a" else ("t", "w")
            if not self.chance(self.care):
                step = self.pick("w", "8", "p")
            self.put(depth, f"var {name} = {start}")
            self.put(depth, f"while {name} < n")
            self.put(depth + 1, f"{array}[{MARGIN} + {name}{{hide}}] "
                     + self.pick("+= 1", f"= src[{name}]", "= g"))
            self.put(depth + 1, f"{name} += {step}")
        else:
            self.access(depth)

    def loop(self, depth: int) -> None:
        name, flag = self.fresh("k"), self.fresh("side")
        form = self.pick("for", "for", "halve", "double")
        flips = self.chance(0.3)
        if flips:
            self.put(depth, f"var {flag} = 0")
        if form == "for":
            self.put(depth, f"for {name} in 1..{self.pick('2', '3', '4', 'p', 'b + 2', 'n / 16')}")
        else:
            self.put(depth, f"var {name} = {'w / 2' if form == 'halve' else '1'}")
            self.put(depth, f"while {name} {'> 0' if form == 'halve' else '< w'}")
        self.uniform.append(name)
        self.flags += [flag] if flips else [f"({name} % 2)"] * self.chance(0.2)
        if self.chance(0.2):
            self.put(depth + 1, "kernel.barrier()")
        self.phases(depth + 1)
        if self.chance(0.1):
            self.put(depth + 1, f"break if {name} == p")
        if flips:
            self.put(depth + 1, self.pick("{0} = 1 - {0}", "{0} = 1 - {0}", "{0} ^= 1",
                                          "if {1} > 1: {0} = 1 - {0}").format(flag, name))
        if form != "for":
            self.put(depth + 1, f"{name} {'/=' if form == 'halve' else '*='} 2")
        self.uniform.pop()
        self.flags = []

    def phases(self, depth: int) -> None:
        for _ in range(self.pick(1, 2, 2, 3) if depth == 1 else self.pick(1, 2)):
            form = self.pick("work", "work", "work", "loop", "loop", "if") if depth < 3 else "work"
            test = self.pick("b == 0", f"{self.uniform[-1]} > 1", "n > 20")
            if form == "loop":
                self.loop(depth)
            elif form == "if":
                for heading in (f"if {test}", "else")[:self.pick(1, 2)]:
                    self.put(depth, heading)
                    self.phases(depth + 1)
            else:
                self.work(depth)
            if self.chance(self.care - 0.15):
                self.put(depth, f"if {test}: " * self.chance(0.1) + "kernel.barrier()")

    def program(self) -> str:
        """The source, with `{promise}` and `{hide}` left to fill in."""
        self.phases(1)
        self.put(1, "sums[kernel.block_idx.y, b, y, t] = sum + seen")
        late = {part: self.chance(0.35) for part in ("grid", "block", "arguments", "sizes")}

        def number(part: str, value: int) -> str:
            return f"late + {value}" if late[part] and self.chance(0.85) else str(value)

        grid, block = (f"Dim3({number(part, x)}, {number(part, y) if y > 1 else 1}, 1)"
                       for part, (x, y) in (("grid", self.grid), ("block", self.block)))
        n = number("arguments", self.pick(1, 5, 16, 17, 33, 64, 100))
        p = number("arguments", self.pick(1, 2, 3, 4))
        length = number("sizes", 8000)
        return HELPER + "{promise}" + HEADING + "\n".join(self.lines) + f"""
fn main(late int = 0)
    gpu let zero = [0]
    gpu var src = Array<int, 400>()
    forall i in 0..400
        src[i] = i * 7 % 401 + 9000
    gpu var a = Array<int, {length}>()
    gpu var c = Array<Atomic<i32>, {length}>()
    forall i in 0..8000
        c[i] = (i % 251) as i32
    gpu var sums = Array<int, 2, 5, 3, 64>()
    kern(zero, src, a, c, sums, {n}, {p}).launch({grid}, {block})
    var digest = 0
    forall i in 0..8000
        digest += (a[i] & 1023) * (i % 7 + 1) + (c[i] as int)
    forall i in 0..sums.length()
        digest += (sums[i] & 65535) * (i % 5 + 1)
    println(f"{{{{digest}}}}")
"""


def run(gpuc: str, source: str, device: str = "reference") -> tuple[int, str, str]:
    tuning = {"GPUC_TUNING": "gpu,min_work=0"} if device == "model" else {}
    done = subprocess.run([gpuc, "run", "-", "--device", device], input=source, text=True,
                          env=os.environ | tuning, capture_output=True, timeout=120, check=False)
    return done.returncode, done.stderr, done.stdout


def verdict_of(messages: str) -> str:
    refusals = [line for line in messages.splitlines() if "error[MER_TAR_005]" in line]
    if refusals:
        by_rule = all(any(rule in line for rule in RULES) for line in refusals)
        return "refused by rule" if by_rule else "refused"
    if "error[GPUC_011]" in messages:
        return "faulted"
    return "warned" if "warning[GPUC_025]" in messages else "accepted"


def judge(gpuc: str, seed: int, on_model: bool) -> tuple[str, str]:
    text = Writer(seed).program()
    source = text.format(promise="", hide="")
    hidden = text.format(promise="@independent\n", hide=" + zero[0]")
    hidden_status, truth, digest = run(gpuc, hidden)
    status, messages, _ = run(gpuc, source)
    kind = "racy" if "error[GPUC_012]" in truth else "safe" if hidden_status == 0 else "overrun"
    verdict = verdict_of(messages)
    is_wrong = (kind, verdict) in (("racy", "accepted"), ("safe", "refused"), ("safe", "faulted"))
    if on_model:
        model_status, finding, _ = run(gpuc, hidden, "model")
        is_wrong |= model_status != hidden_status
        if kind == "safe" and status == 0:
            scheduled_status, finding, scheduled_digest = run(gpuc, source, "model")
            is_wrong |= (scheduled_status, scheduled_digest) != (0, digest)
        messages += finding
    if is_wrong or status not in (0, 1) or (kind == "overrun" and "MER_RT_" not in truth):
        kept = Path(gpuc).parent / "fuzz" / f"race_{seed}.mi"
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(source)
        print(f"FAIL seed {seed}, {kind} and {verdict}, kept as {kept}:\n{messages}{truth}",
              flush=True)
        return "failed", verdict
    return kind, verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--seed", type=int, default=0, help="of the first kernel")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("-j", "--jobs", type=int, default=2)
    parser.add_argument("--model", action="store_true", help="the model device must agree too")
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as pool:
        seeds = range(options.seed, options.seed + options.count)
        counts = Counter(pool.map(partial(judge, options.gpuc, on_model=options.model), seeds))
    totals = {kind: sum(counts[kind, verdict] for verdict in VERDICTS)
              for kind in ("racy", "safe", "overrun", "failed")}
    for kind in ("racy", "safe"):
        print(f"{totals[kind]} {kind}: "
              + ", ".join(f"{counts[kind, verdict]} {verdict}" for verdict in VERDICTS))
    print(f"{totals['overrun']} leave an array, {totals['failed']} failed")
    # A proof that warned of everything would be right, and of no use.
    is_telling = (counts["safe", "accepted"] >= totals["safe"] * 2 // 3
                  and counts["racy", "warned"] <= (totals["racy"] + 2) // 3)
    return 0 if totals["failed"] == 0 and is_telling else 1


if __name__ == "__main__":
    sys.exit(main())
