#!/usr/bin/env python3
"""Times whole jobs on one rank and on two, each with one thread of the CPU device.

usage: cluster.py GPUC [cluster] [--small]

Words that name other cases of the benchmark leave nothing to do.
"""
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/lang"))

from calls import MPI_SETTINGS  # noqa: E402

TURNS = 3
SETTINGS = MPI_SETTINGS | {"GPUC_THREADS": "1", "GPUC_DEVICE": "cpu",
                           "OMPI_MCA_hwloc_base_binding_policy": "core"}


def jobs(scale: int) -> dict[str, list[str]]:
    paths, sweeps = 2_000_000 * scale, 100 * scale
    return {
        f"`asian.mi`, {paths:,} paths": ["asian.mi", f"paths={paths}"],
        f"`heat.mi`, 4,096², {sweeps:,} sweeps":
            ["heat.mi", "-DN=4096", f"-DSWEEPS_PER_TEST={sweeps}", "-DTOLERANCE=1000"],
    }


def run(gpuc: str, ranks: int, words: list[str]) -> tuple[float, bytes]:
    start = time.perf_counter()
    printed = subprocess.check_output(["mpirun", "-n", str(ranks), gpuc, "run", "--cluster",
                                       *words],
                                      cwd=ROOT / "samples", env=os.environ | SETTINGS,
                                      stdin=subprocess.DEVNULL)
    return time.perf_counter() - start, printed


def main(gpuc: str, *words: str) -> None:
    names = {word for word in words if not word.startswith("-") and "=" not in word}
    if names and "cluster" not in names:
        return
    print("\n| Job | One rank | Two ranks | Speed-up |\n|---|---|---|---|")
    for label, job in jobs(1 if "--small" in words else 10).items():
        if not shutil.which("mpirun"):
            print(f"| {label} | skipped: MPI is not installed | | |")
            continue
        turns = [[run(str(Path(gpuc).resolve()), ranks,
                      job) for ranks in (1, 2)] for _ in range(TURNS)]
        if len({printed for turn in turns for _, printed in turn}) != 1:
            sys.exit(f"{label}: the results differ")
        one, two = (min(seconds for seconds, _ in runs) for runs in zip(*turns))
        print(f"| {label} | {one:.2f} s | {two:.2f} s | {one / two:.2f}x |", flush=True)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
