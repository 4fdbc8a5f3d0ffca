#!/usr/bin/env python3
"""Runs seeded random programs on the reference device and on Vulkan.

The generator evaluates each program itself and writes it as a language test. Starting a device is
slow, so programs run in batches. A batch that fails is split, and the programs at fault are kept.
"""
import argparse
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Callable

sys.path.insert(0, str(Path(__file__).parent.parent / "lang"))

from batches import run_batch
from chains import make_chain
from expressions import NAMING_HELPER
from grids import make_grid, make_tunings
from products import make_product
from programs import Program, make_program
from regions import make_region
from rows import make_rows
from run import MACHINE_AT_FAULT, Runner, call, summarise
from strides import make_strides
from via_c import run as run_as_c

BATCH_SIZE = 5
ALL_WIDTHS = [8, 16, 32, 64]
WIDE_PROBE = "gpu var g = Array<i64, 1>()\nforall i in 0..1: g[i] += 1\nlet h = g\n"


def ends_a_batch(seed: int) -> bool:
    return seed % BATCH_SIZE == BATCH_SIZE - 1


def device_widths(gpuc: str) -> list[int]:
    with tempfile.NamedTemporaryFile("w", suffix=".mi") as probe:
        probe.write(WIDE_PROBE)
        probe.flush()
        result = call(gpuc, "run", probe.name, "--device", "vulkan")
    if result.returncode == MACHINE_AT_FAULT and "int64" in result.stderr.rpartition("error")[2]:
        print("The device lacks int64, so the programs leave 64-bit types out.", flush=True)
        return [8, 16, 32]
    return ALL_WIDTHS


@dataclass
class Fuzzer:
    runner: Runner
    widths: list[int]
    folder: Path
    make: Callable[[int, list[int], bool], Program]
    tuned: bool

    def source(self, seeds: list[int]) -> str:
        lines = ["use system.math", "use system.gpu", *NAMING_HELPER]
        if self.tuned:
            lines += [f"// tuning: {t}" for t in make_tunings(Random(seeds[0] // BATCH_SIZE))]
        elif self.make is make_chain:
            lines.append("// tuning: gpu,patience=0")
        for seed in seeds:
            # A fault ends the process, so only the last program of a batch may have one.
            program = self.make(seed, self.widths, ends_a_batch(seed))
            lines += ["", *program.lines, *(f"// expect: {line}" for line in program.output)]
            lines += [f"// fault: {program.fault}"] if program.fault else []
        return "\n".join(lines) + "\n"

    def test(self, seeds: list[int]) -> Counter[str]:
        return run_batch(self.runner, self.folder / "seed", self.source, seeds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("-j", "--jobs", type=int, default=2)
    parser.add_argument("--chains", action="store_true", help="generate chains of loops, for fusion")
    parser.add_argument("--grids", action="store_true", help="generate loops over grids; implies --tuned")
    parser.add_argument("--regions", action="store_true", help="generate regions; implies --tuned")
    parser.add_argument("--rows", action="store_true", help="generate loops along rows; implies --tuned")
    parser.add_argument("--products", action="store_true", help="generate products and filters; implies --tuned")
    parser.add_argument("--strides", action="store_true", help="generate strided accesses; implies --tuned")
    parser.add_argument("--tuned", action="store_true", help="also run with random tunings of each class")
    parser.add_argument("--as-c", action="store_true", help="run them through exported C")
    for device in ("model", "cpu"):
        parser.add_argument(f"--{device}", dest="only", action="store_const", const=device,
                            help=f"run them on the {device} device alone")
    parser.add_argument("--cluster", dest="only", action="store_const", const="cluster",
                        help="split them between ranks, and compare with one process")
    options = parser.parse_args()
    name, make = (("fuzz-chains", make_chain) if options.chains else
                  ("fuzz-regions", make_region) if options.regions else
                  ("fuzz-rows", make_rows) if options.rows else
                  ("fuzz-products", make_product) if options.products else
                  ("fuzz-strides", make_strides) if options.strides else
                  ("fuzz-grids", make_grid) if options.grids else ("fuzz", make_program))
    folder = Path(options.gpuc).parent / (f"{name}-{options.only}" if options.only else name)
    folder.mkdir(exist_ok=True)
    runner = Runner(options.gpuc, options.only, via=run_as_c if options.as_c else None)
    fuzzer = Fuzzer(runner, ALL_WIDTHS if options.only else device_widths(options.gpuc), folder,
                    make, options.tuned or make not in (make_program, make_chain))
    print(f"Seeds {options.seed} to {options.seed + options.count - 1}", flush=True)
    batches: dict[int, list[int]] = {}
    for seed in range(options.seed, options.seed + options.count):
        batches.setdefault(seed // BATCH_SIZE, []).append(seed)
    with ProcessPoolExecutor(options.jobs) as pool:
        return summarise(sum(pool.map(fuzzer.test, batches.values()), Counter[str]()))


if __name__ == "__main__":
    sys.exit(main())
