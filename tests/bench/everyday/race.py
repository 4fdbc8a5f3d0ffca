#!/usr/bin/env python3
"""Races the everyday loops against C with OpenMP, and prints tables.

usage: race.py GPUC PEERS [everyday | cpu | LOOP...] [--small] [--fast-math]

`everyday` takes the device of GPUC_DEVICE. `cpu` takes the CPU device, and adds Numba, ISPC and
what the machine can do. Words that name other cases of the benchmark leave nothing to do.
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from loops import FOLDER, LAPS, Loop, all_loops

LAP_SECONDS = 0.05
TURNS = 3
TOLERANCE = 3e-3  # a chaotic loop, such as `julia`, magnifies differences in rounding
STREAM_ELEMENTS = 1 << 26  # far beyond any cache
SMALL_PROGRAM = "gpu var a = [1, 2]\nforall i in 0..2: a[i] *= 2\nlet b = a\nprintln(f\"{b}\")\n"

# From the rounds in a lap: the milliseconds of a step, and the checksum.
Timer = Callable[[int], tuple[float, float]]


def program_timer(command: list[str]) -> Timer:
    def run(rounds: int) -> tuple[float, float]:
        with subprocess.Popen([*command, "-D", f"ROUNDS={rounds}"], stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as child:
            lines = [(line, time.perf_counter()) for line in child.stderr]
            printed = child.stdout.read()
        ends = [end for line, end in lines if line == "lap\n"]
        if child.returncode != 0 or len(ends) != LAPS:
            sys.exit(f"{' '.join(command)} failed:\n{''.join(line for line, _ in lines)}")
        # A line that is read late would make the next lap seem the fastest.
        lap = statistics.median(b - a for a, b in zip(ends, ends[1:]))
        return lap / rounds * 1e3, float(printed)
    return run


def peer_timer(*command: object) -> Timer:
    def run(rounds: int) -> tuple[float, float]:
        milliseconds, checksum = subprocess.check_output([*map(str, command), str(rounds)]).split()
        return float(milliseconds), float(checksum)
    return run


def race(name: str, timers: list[Timer], compares: bool = True) -> list[float]:
    """A first run of each says how many rounds make a lap. Then they take turns."""
    first = [timer(1) for timer in timers]
    checksums = [checksum for _, checksum in first]
    if compares and max(checksums) - min(checksums) > TOLERANCE * abs(checksums[0]):
        sys.exit(f"{name}: the checksums differ: {checksums}")
    rounds = [min(max(int(LAP_SECONDS * 1e3 / max(once, 1e-3)), 1), 5000) for once, _ in first]
    turns = [[timer(count)[0] for timer, count in zip(timers, rounds)] for _ in range(TURNS)]
    return [min(times) for times in zip(*turns)]


def succeeds(*command: str, given: str = "") -> bool:
    return subprocess.run(command, capture_output=True, check=False, text=True,
                          input=given).returncode == 0


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


class Race:
    def __init__(self, gpuc: str, peers: str, flags: list[str]) -> None:
        self.gpuc, self.peers, self.flags = gpuc, peers, flags
        self.known = subprocess.check_output([peers], text=True).split()

    def ours(self, loop: Loop, size: int, device: str) -> Timer:
        return program_timer([*loop.command(self.gpuc, size), "--device", device, *self.flags])

    def loops(self, loops: list[Loop], device: str, is_large: bool, python: str = "") -> None:
        """With `python`, which has Numba, it races that too."""
        others = ["C, OpenMP", *["Numba"] * bool(python)]
        print_heading("Loop", "N", f"gpuc on `{device}`",
                      *(cell for name in others for cell in (name, "Ratio")))
        ratios = []
        for loop in loops:
            size = loop.gpu_size if is_large else loop.cpu_size
            timers = [self.ours(loop, size, device), peer_timer(self.peers, loop.name, size)]
            if python:
                timers.append(peer_timer(python, "-B", FOLDER / "peers_numba.py", loop.name, size))
            ours, *theirs = race(loop.name, timers)
            ratios.append([each / ours for each in theirs])
            print_row(f"`{loop.name}`", f"{size:,}", f"{ours:.3g} ms",
                      *(f"{each:.3g} ms | {each / ours:.2f}x" for each in theirs))
        print_row("Geometric mean", "", "",
                  *(f"| **{statistics.geometric_mean(each):.2f}x**" for each in zip(*ratios)))

    def against(self, case: str, loop: Loop, size: int, peer: str, lacking: str) -> None:
        if peer not in self.known:
            print_row(case, f"skipped: {lacking} is not installed", "", "")
            return
        timers = [self.ours(loop, size, "cpu"), peer_timer(self.peers, peer, size)]
        ours, theirs = race(case, timers)
        print_row(case, f"{ours:.3g} ms", f"{theirs:.3g} ms", f"{theirs / ours:.2f}x")

    def bandwidth(self, loop: Loop, words: int) -> None:
        timers = [self.ours(loop, STREAM_ELEMENTS, "cpu"),
                  peer_timer(self.peers, "copy", STREAM_ELEMENTS)]
        ours, theirs = (moved * 4 * STREAM_ELEMENTS / each / 1e6
                        for moved, each in zip((words, 2), race(loop.name, timers, False)))
        print_row(f"`{loop.name}` over 2^26 elements, against `memcpy` on every core",
                  f"{ours:.1f} GB/s", f"{theirs:.1f} GB/s", f"{ours / theirs:.2f}x")

    def first_result(self) -> None:
        times: dict[str, list[float]] = {"cold": [], "warm": []}
        for _ in range(10):
            with tempfile.TemporaryDirectory() as cache:
                for each in times.values():
                    start = time.perf_counter()
                    subprocess.run([self.gpuc, "run", "-", "--device", "cpu"], check=True,
                                   text=True, input=SMALL_PROGRAM, stdout=subprocess.DEVNULL,
                                   env=os.environ | {"GPUC_PIPELINE_CACHE": cache})
                    each.append(time.perf_counter() - start)
        for name, each in times.items():
            print_row(f"A small program from start to exit, with a {name} cache",
                      f"{min(each) * 1e3:.3g} ms", "", "")

    def limits(self) -> None:
        by_name = {loop.name: loop for loop in all_loops()}
        print_heading("Case", "gpuc on `cpu`", "Baseline", "Ratio")
        for size in 1000, 2048:
            self.against(f"`product` at {size:,}, against OpenBLAS", by_name["product"], size,
                         "blas", "OpenBLAS")
        for loop in by_name["julia"], by_name["nearest_centre"]:
            self.against(f"`{loop.name}`, against ISPC", loop, loop.cpu_size,
                         f"{loop.name}_in_ispc", "ISPC")
        self.bandwidth(by_name["axpy"], 3)
        self.bandwidth(by_name["dot"], 2)
        self.first_result()
        (launch,) = race("a launch", [self.ours(by_name["axpy"], 64, "cpu")])
        print_row("A launch of 64 iterations", f"{launch * 1e3:.2g} µs", "", "")


def main(gpuc: str, peers: str, *words: str) -> None:
    names = {word for word in words if not word.startswith("-") and "=" not in word}
    names = names or {"everyday", "cpu"}
    named = [loop for loop in all_loops() if loop.name in names]
    bench = Race(str(Path(gpuc).resolve()), peers, ["--fast-math"] * ("--fast-math" in words))
    if "everyday" in names or (named and "cpu" not in names):
        device = os.environ.get("GPUC_DEVICE", "auto")
        has_card = succeeds(gpuc, "run", "-", "--device", "gpu", given=SMALL_PROGRAM)
        bench.loops(named or all_loops(), device,
                    has_card and device != "cpu" and "--small" not in words)
    if "cpu" in names:
        python = os.environ.get("NUMBA_PYTHON", sys.executable)
        has_numba = succeeds(python, "-c", "import numba")
        bench.loops(named or all_loops(), "cpu", False, python * has_numba)
        if not has_numba:
            print_row("Numba", "skipped: it is not installed")
        if not named:
            bench.limits()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
