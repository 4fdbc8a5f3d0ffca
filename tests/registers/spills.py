#!/usr/bin/env python3
"""Checks that AMD's compiler keeps the kernels of everyday loops in registers.

Mesa's RADV compiles for a family of cards that is not there, so this needs no GPU and runs nothing.
"""
import argparse
import json
import os
import re
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "lang"))

from calls import Failed, Skipped, call, expect_status  # noqa: E402

Statistics = dict[str, int]

HERE = Path(__file__).resolve().parent
PROGRAMS = sorted([*HERE.glob("*.mi"), *(HERE.parent / "bench/everyday").glob("*.mi")])
GPU_SIZE = re.compile(r"^// sizes:.*\bgpu (\d+)", re.M)
FAMILIES = ("vega10", "navi21")
NO_DEVICE = 3
BEYOND_REGISTERS = ("Spilled SGPRs", "Spilled VGPRs", "Scratch size")
SHOWN = ("VGPRs", "SGPRs", "Subgroups per SIMD", "LDS size", "Instructions", *BEYOND_REGISTERS)


def find_driver() -> str:
    installed = sorted(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json"))
    if not (driver := os.environ.get("RADV_ICD", str(installed[0]) if installed else "")):
        raise Skipped("RADV was not found; install `mesa-vulkan-drivers`, or set RADV_ICD")
    return driver


def emit(gpuc: str, scratch: Path, program: Path) -> list[Path]:
    size = GPU_SIZE.search(program.read_text())
    folder = scratch / program.stem
    definitions = ["-D", f"N={size[1]}"] if size else []
    expect_status(call(gpuc, "emit", str(program), "-o", str(folder), *definitions), 0)
    manifest = json.loads((folder / "manifest.json").read_text())
    return [folder / kernel["file"] for kernel in manifest["kernels"]]


def measure(tool: str, modules: list[Path], family: str) -> dict[Path, Statistics]:
    driver = find_driver()
    result = call(tool, *map(str, modules), VK_DRIVER_FILES=driver, VK_ICD_FILENAMES=driver,
                  RADV_FORCE_FAMILY=family, MESA_SHADER_CACHE_DISABLE="true")
    if result.returncode == NO_DEVICE:
        raise Skipped(f"this RADV does not compile for an absent {family}")
    expect_status(result, 0)
    found: dict[Path, Statistics] = defaultdict(dict)
    for line in result.stdout.splitlines():
        module, name, value = line.split("\t")
        found[Path(module)][name] = int(value)
    return found


def judge(name: str, statistics: Statistics, is_verbose: bool) -> bool:
    spills = any(statistics[key] for key in BEYOND_REGISTERS)
    if spills or is_verbose:
        counts = ", ".join(f"{key} {statistics[key]}" for key in SHOWN)
        print("FAIL " * spills + f"{name}: {counts}")
    return not spills


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("tool", help="pipeline_statistics")
    parser.add_argument("programs", nargs="*", type=Path, default=PROGRAMS)
    parser.add_argument("--family", action="append", help=f"default: {' and '.join(FAMILIES)}")
    parser.add_argument("--verbose", action="store_true", help="print every kernel's counts")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    options = parser.parse_args()
    families = options.family or FAMILIES
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        try:
            emitted = pool.map(partial(emit, options.gpuc, Path(scratch)), options.programs)
            modules = [module for of_program in emitted for module in of_program]
            measured = list(pool.map(partial(measure, options.tool, modules), families))
        except Skipped as reason:
            print(f"SKIP the registers of AMD's cards: {reason}")
            return 0
        except Failed as reason:
            print(f"FAIL {reason}")
            return 1
    verdicts = [judge(f"{family} {module.parent.name}/{module.stem}", found[module],
                      options.verbose)
                for family, found in zip(families, measured) for module in modules]
    print(f"{sum(verdicts)} kernels stay in registers, {verdicts.count(False)} do not")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
