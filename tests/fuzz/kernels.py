#!/usr/bin/env python3
"""Checks that a `gpu fn` does the same once it is scheduled and has lost its needless checks.

Each seed gives a kernel over tiles, with local arrays, and with barriers and warp operations in its
loops. Its launches fit its arrays exactly, or overrun them by a little. The reference device runs
the kernel as it is written and makes every check. The model device runs what a GPU would get.
"""
import argparse
import random
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "lang"))

from calls import Result, call  # noqa: E402

TUNINGS = ("gpu,min_work=0", "gpu,min_work=0,unroll=2,max_code=100", "cpu,min_work=0")
VERDICTS = {"": "ran", "MER_RT_011": "overran", "GPUC_012": "raced"}  # by the error


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = lambda *options: self.random.choice(options)
        self.threads = self.pick(8, 32, 48, 64)
        self.rows, self.columns = self.pick(1, 2, 3, 5), self.pick(1, 2, 4, 6, 12)
        self.share = self.rows * self.columns
        self.tile = self.threads * self.share
        self.is_guarded = self.chance(0.3)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def over_share(self, *lines: str) -> list[str]:
        """The lines for each `e` of a thread's elements, which is `at` in the buffers."""
        if self.chance(0.5):
            loops = [f"for i in 0..{self.rows}", f"    for j in 0..{self.columns}",
                     f"        let e = i * {self.columns} + j"]
        else:
            loops = [f"for e in 0..{self.share}"]
        is_shared = any("b[" in line for line in lines)  # so a shift would make a race
        at = self.place + ("" if is_shared else self.pick(*[""] * 20, " + 1", " - 1"))
        body = [f"let at = {at}", *("if at < N: " * self.is_guarded + line for line in lines)]
        return loops + [" " * (8 if len(loops) > 1 else 4) + line for line in body]

    def step(self) -> list[str]:
        own = f"own[k % {self.share}]"
        trips = self.pick("3", "4", "11", "16", "p", "p + 9")
        neighbour = self.pick(f"(t + k) % {self.threads}", f"{self.threads - 1} - t", "t / 2", "p")
        return self.pick(
            [f"for k in 0..{trips}", f"    s[t] = {own} + sum", "    kernel.barrier()",
             f"    sum = (sum + s[{neighbour}]) % 1009", "    kernel.barrier()"],
            [f"for k in 0..{trips}", f"    sum = (sum + kernel.warp.sum({own} + k)) % 1009"],
            [f"for k in 0..t % {self.pick(3, 11, 20)}",
             "    sum = (sum + kernel.warp.sum(k + 1)) % 1009"],
            [f"for k in 0..{self.share}", "    for r in 0..p",
             "        own[k] = (own[k] * 3 + kernel.warp.max(sum + r)) % 1009"],
            [f"for k in 0..{self.share}", f"    own[k] += own[{self.share - 1} - k] % 7 + sum"],
            [f"for k in 0..{trips}", f"    sum = (sum * 5 + {own}) % 1009"],
            self.over_share("b[at] += own[e] + sum"),
            [*self.over_share("b[at] = sum + e"), "kernel.barrier()",
             *self.over_share("own[e] += b[at]")],
        )

    def kernel(self) -> list[str]:
        self.place = self.pick(f"kernel.block_idx.x * {self.tile} + t * {self.share} + e",
                               f"kernel.block_idx.x * {self.tile} + e * {self.threads} + t",
                               f"kernel.global_idx.x * {self.share} + e")
        body = [f"shared s Array<int, {self.threads}>", "let t = kernel.thread_idx.x",
                "var sum = t", f"var own = Array<int, {self.share}>()",
                *self.over_share("own[e] = a[at]")]
        for _ in range(self.pick(1, 2, 3)):
            body += self.step()
        body += ["kernel.barrier()", *self.over_share("c[at] = own[e] + sum")]
        return ["@independent",
                "gpu fn kern(a Array<int, N>, b out Array<int, N>, c out Array<int, N>, p int)",
                *("    " + line for line in body)]

    def launch(self) -> str:
        tile = self.tile
        grid = self.pick(*[f"n / {tile}"] * 5, *[f"(n + {tile - 1}) / {tile}"] * 3,
                         "1", "2", f"n / {tile} + 1")
        block = self.pick(*[str(self.threads)] * 8, f"late + {self.threads}")
        p = self.pick("0", "2", "5", "late + 3", "n % 4",
                      *[str(self.threads)] * self.chance(0.2))
        return f"    kern(a, b, c, {p}).launch(Dim3({grid}, 1, 1), Dim3({block}, 1, 1))"

    def program(self) -> str:
        size = self.tile * self.pick(2, 3) + self.pick(0, 0, 0, 1, -1)
        heading = self.pick("fn work(n int, late int)",
                            f"const n = {size}\nfn work(_n int, late int)")
        return "\n".join([
            *self.kernel(),
            heading,
            *(f"    gpu var {name} = Array<int, n>()" for name in "abc"),
            "    forall i in 0..n: a[i] = i * 37 % 101",
            *(self.launch() for _ in range(self.pick(1, 1, 2))),
            "    var digest = 0",
            "    forall i in 0..n: digest += (b[i] + 3 * c[i]) * (i % 7 + 1)",
            '    println(f"{digest}")',
            "fn main(late int = 0)",
            f"    work(late + {size}, late)\n"])


def outcome(result: Result) -> tuple[int, str, list[str]]:
    return result.returncode, result.stdout, re.findall(r"error\[(\w+)\]", result.stderr)


def judge(gpuc: str, seed: int, on_cpu: bool) -> str:
    path = Path(gpuc).parent / "fuzz" / f"kernel_{seed}.mi"
    path.parent.mkdir(exist_ok=True)
    path.write_text(Writer(seed).program())
    truth = call(gpuc, "run", str(path), "--device", "reference")
    verdict = VERDICTS.get("".join(outcome(truth)[2]), "failed")
    result = truth
    if on_cpu and verdict in ("ran", "overran"):
        # Its warps are narrower, so the reference device must run beside it.
        result = call(gpuc, "run", str(path), "--device", "cpu", "--verify",
                      GPUC_TUNING="min_work=0")
        verdict = verdict if outcome(result)[2] == outcome(truth)[2] else "failed"
    for tuning in TUNINGS if verdict in ("ran", "overran") and not on_cpu else ():
        result = call(gpuc, "run", str(path), "--device", "model", GPUC_TUNING=tuning)
        if outcome(result) != outcome(truth):
            verdict = "failed"
            break
    if verdict == "failed":
        print(f"FAIL seed {seed}, kept as {path}:\n{truth.stdout}{truth.stderr}"
              f"{result.stdout}{result.stderr}", flush=True)
    else:
        path.unlink()
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--seed", type=int, default=0, help="of the first kernel")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("-j", "--jobs", type=int, default=2)
    parser.add_argument("--cpu", action="store_true", help="run them on the CPU device instead")
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as pool:
        seeds = range(options.seed, options.seed + options.count)
        counts = Counter(pool.map(partial(judge, options.gpuc, on_cpu=options.cpu), seeds))
    print(", ".join(f"{counts[name]} {name}" for name in (*VERDICTS.values(), "failed")))
    return 0 if counts["ran"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
