#!/usr/bin/env python3
"""Writes seeded random programs as language tests that a browser can run.

WebGPU has no 64-bit types, so those appear only in the programs that launch nothing.
"""
import argparse
import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "fuzz"))

from chains import make_chain
from fuzz import BATCH_SIZE, Fuzzer, Runner
from grids import make_grid
from products import make_product
from programs import make_program
from rows import make_rows

KINDS = (
    ("device", make_program, [8, 16, 32]),
    ("host", partial(make_program, launches=False), [8, 16, 32, 64]),
    ("chain", make_chain, [8, 16, 32]),
    ("grid", make_grid, [8, 16, 32]),
    ("rows", make_rows, [8, 16, 32]),
    ("product", make_product, [8, 16, 32]),
)
SCHEDULED = ("grid", "rows", "product")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=100, help="of each kind")
    parser.add_argument("--scheduled", action="store_true", help="only the kinds that try the scheduler")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    start = options.seed - options.seed % BATCH_SIZE
    for kind, make, widths in KINDS:
        if options.scheduled and kind not in SCHEDULED:
            continue
        fuzzer = Fuzzer(Runner(""), widths, options.folder, make, tuned=kind != "host")
        for first in range(start, start + options.count, BATCH_SIZE):
            source = fuzzer.source(list(range(first, first + BATCH_SIZE)))
            (options.folder / f"{kind}_{first}.mi").write_text(source)


if __name__ == "__main__":
    main()
