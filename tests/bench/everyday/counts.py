#!/usr/bin/env python3
"""Holds everyday loops to their targets on the model device, and prints their counts as a table.

usage: counts.py GPUC [--run-time-sizes] [FILE:N[:IRREGULAR_ARRAY...]]...

Without files it takes those of this folder. The kernels that count are those launched in every lap.
"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator

from loops import LAPS, Loop, all_loops

Figures = dict[str, Any]

MOST_SECTORS = 1.15
# An H100 holds 132 x 2,048 threads. A kernel with tiles in shared memory fills it with groups.
ENOUGH_THREADS = 262144
ENOUGH_GROUPS = 2 * 132
HOT_SHARE = 0.05  # of the instructions, or of the sectors
LEAST_REUSE_IN_A_PRODUCT = 32


def count(gpuc: str, loop: Loop) -> list[Figures]:
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        words = ["--device", "model", "--profile-json", file.name]
        result = subprocess.run([*loop.command(gpuc, loop.gpu_size), *words], capture_output=True,
                                text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"{loop.name}: {result.stderr}")
        kernels = json.loads(Path(file.name).read_text())["kernels"]
    kernels = [kernel for kernel in kernels if kernel["launches"] >= LAPS]
    return [kernel for kernel in kernels
            if any(kernel[key] >= HOT_SHARE * total(kernels, key)
                   for key in ("instructions", "sectors"))]


def total(figures: list[Figures], key: str) -> int:
    return sum(each[key] for each in figures)


def regular_accesses(loop: Loop, kernels: list[Figures]) -> list[Figures]:
    """Leaves out those that touch few of their kernel's sectors."""
    return [access for kernel in kernels for line in kernel["lines"] for access in line["accesses"]
            if access["array"] not in loop.irregular
            and not 0 < access["sectors"] < HOT_SHARE * kernel["sectors"]]


def sector_ratio(accesses: list[Figures]) -> float:
    least = total(accesses, "least_sectors")
    return total(accesses, "sectors") / least if least else 1


def misses(loop: Loop, kernels: list[Figures]) -> Iterator[str]:
    if not kernels:
        yield "no kernel runs in every lap"
    for kernel in kernels:
        accesses, name = regular_accesses(loop, [kernel]), kernel["name"]
        if sector_ratio(accesses) > MOST_SECTORS:
            yield f"{name} touches {sector_ratio(accesses):.2f} times the least sectors"
        if total(accesses, "bank_conflicts") > 0:
            yield f"{name} has bank conflicts"
        threads, groups = (kernel[key] / kernel["launches"] for key in ("threads", "groups"))
        if threads < ENOUGH_THREADS and not (kernel["barriers"] and groups >= ENOUGH_GROUPS):
            yield f"{name} has {threads:.0f} threads in {groups:.0f} groups"
    naive_bytes = LAPS * loop.gpu_size ** 3 * 2 * 4
    is_product = loop.name in ("product", "gram") or loop.name.startswith("matmul")
    if is_product and total(kernels, "loaded_bytes") * LEAST_REUSE_IN_A_PRODUCT > naive_bytes:
        yield "the product loads too much"


def row(loop: Loop, kernels: list[Figures]) -> str:
    accesses = regular_accesses(loop, kernels)
    threads = min(kernel["threads"] // kernel["launches"] for kernel in kernels)
    megabytes = total(kernels, "sectors") * 32 / LAPS / 1e6
    return (f"| `{loop.name}` | {loop.gpu_size:,} | {threads:,} | {megabytes:,.0f} | "
            f"{sector_ratio(accesses):.2f} | {total(accesses, 'bank_conflicts')} | "
            f"{total(kernels, 'instructions') / LAPS / 1e6:,.1f} |")


def read_loop(word: str) -> Loop:
    path, size, *irregular = word.split(":")
    return Loop(Path(path), 0, int(size), tuple(irregular))


def main(gpuc: str, *words: str) -> int:
    loops = [read_loop(word) for word in words if not word.startswith("--")] or all_loops()
    print("| Loop | N | Threads | Sectors, MB | Against the least | Bank conflicts | "
          "Instructions, millions |\n|---|---|---|---|---|---|---|")
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        for loop in loops:
            if "--run-time-sizes" in words:
                loop = loop.with_run_time_size(Path(scratch))
            kernels = count(gpuc, loop)
            missed += [f"{loop.name}: {miss}" for miss in misses(loop, kernels)]
            print(row(loop, kernels) if kernels else "", flush=True)
    print(*missed, sep="\n", end="\n" * bool(missed), file=sys.stderr)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
