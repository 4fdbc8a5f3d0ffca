#!/usr/bin/env python3
"""Races the everyday loops against C with OpenMP, and prints a table.

usage: race.py GPUC PEERS [everyday | LOOP...] [--small] [--fast-math]

GPUC_DEVICE selects the device. Words that name other cases of the benchmark leave nothing to do.
"""
import os
import statistics
import subprocess
import sys
import time

from loops import LAPS, Loop, all_loops

LAP_SECONDS = 0.05
TOLERANCE = 3e-3  # a chaotic loop, such as `julia`, magnifies differences in rounding


def time_gpuc(command: list[str], rounds: int) -> tuple[float, float]:
    """Gives the milliseconds of a step in the fastest lap after the first, and the checksum."""
    with subprocess.Popen([*command, "-D", f"ROUNDS={rounds}"], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as child:
        lines = [(line, time.perf_counter()) for line in child.stderr]
        printed = child.stdout.read()
    ends = [end for line, end in lines if line == "lap\n"]
    if child.returncode != 0 or len(ends) != LAPS:
        sys.exit(f"{' '.join(command)} failed:\n{''.join(line for line, _ in lines)}")
    return min(b - a for a, b in zip(ends, ends[1:])) / rounds * 1e3, float(printed)


def time_peer(command: list[str], rounds: int) -> tuple[float, float]:
    milliseconds, checksum = subprocess.check_output([*command, str(rounds)]).split()
    return float(milliseconds), float(checksum)


def race(loop: Loop, size: int, gpuc: list[str], peers: str) -> tuple[float, float]:
    """A first run of each says how many rounds make a lap."""
    times, checksums = [], []
    for timer, command in (time_gpuc, gpuc), (time_peer, [peers, loop.name, str(size)]):
        once, checksum = timer(command, 1)
        rounds = min(int(LAP_SECONDS * 1e3 / max(once, 1e-3)), 1000)
        times.append(min(once, timer(command, rounds)[0]) if rounds > 1 else once)
        checksums.append(checksum)
    if abs(checksums[0] - checksums[1]) > TOLERANCE * abs(checksums[1]):
        sys.exit(f"{loop.name}: the checksum is {checksums[0]}, and that of C {checksums[1]}")
    return times[0], times[1]


def has_a_card(gpuc: str) -> bool:
    result = subprocess.run([gpuc, "run", "-", "--device", "gpu"], capture_output=True, check=False,
                            input=b"gpu var a = [1]\nforall i in 0..1: a[i] = 2\nlet b = a\n")
    return result.returncode == 0 and os.environ.get("GPUC_DEVICE") != "cpu"


def main(gpuc: str, peers: str, *words: str) -> None:
    names = {word for word in words if not word.startswith("-") and "=" not in word}
    loops = [loop for loop in all_loops() if not names or names & {"everyday", loop.name}]
    if not loops:
        return
    is_large = has_a_card(gpuc) and "--small" not in words
    print("\n| Loop | N | gpuc | C, OpenMP | Ratio |\n|---|---|---|---|---|")
    ratios = []
    for loop in loops:
        size = loop.gpu_size if is_large else loop.cpu_size
        command = loop.command(gpuc, size) + ["--fast-math"] * ("--fast-math" in words)
        ours, theirs = race(loop, size, command, peers)
        ratios.append(theirs / ours)
        print(f"| `{loop.name}` | {size:,} | {ours:.3g} ms | {theirs:.3g} ms | {ratios[-1]:.2f}x |",
              flush=True)
    print(f"| Geometric mean | | | | **{statistics.geometric_mean(ratios):.2f}x** |")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
