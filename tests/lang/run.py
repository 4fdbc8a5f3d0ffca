#!/usr/bin/env python3
"""Runs language tests against a gpuc binary; docs/internals/testing.md describes their format.

Each case is checked, its modules are validated, and it runs on the reference device and on Vulkan.
"""
import argparse
import importlib
import re
import sys
import tempfile
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Callable

from calls import MPI_SETTINGS, Failed, Result, Skipped, call, expect_status, failure
from cases import NEEDS_FEATURE, Case, Diagnostic, Near, find_cases

# Takes gpuc, a case and an empty folder; exports the case, runs it, and gives what it did.
# Keywords are variables for the environment of the export.
Host = Callable[..., Result]

HEADLINE = re.compile(r"^(.+):(\d+):\d+: (error|warning)\[(\w+)\]", re.M)
DEVICES = ("reference", "vulkan", "model", "cpu", "cluster")
DEFAULT_PLACES = ("tests/lang", "samples", "docs", "README.md")
PROGRAM_AT_FAULT, MACHINE_AT_FAULT = 1, 3
LOOP_CUT_SHORT = "error[GPUC_014]"
STAGED_ONE_IN = 4
COUNTED_ONE_IN = 4
IN_VECTORS = "min_work=0,block_work=64"
ALWAYS_STAGED = "reductions"  # a GPU gets other code for them


def reported(result: Result) -> list[Diagnostic]:
    return [
        Diagnostic(severity, code, Path(file).name, int(line))
        for file, line, severity, code in HEADLINE.findall(result.stderr)
    ]


def unplaced(diagnostic: Diagnostic) -> Diagnostic:
    return Diagnostic(diagnostic.severity, diagnostic.code)


def expect_diagnostics(case: Case, result: Result) -> None:
    found = reported(result)
    if case.needs and all(wanted.code != NEEDS_FEATURE for wanted in case.diagnostics):
        found = [diagnostic for diagnostic in found if diagnostic.code != NEEDS_FEATURE]
    if any(wanted.line == 0 for wanted in case.diagnostics):
        found = list(set(map(unplaced, found)))
    wanted, got = Counter(case.diagnostics), Counter(found)
    differences = [f"missing {d}" for d in wanted - got] + [f"unexpected {d}" for d in got - wanted]
    if differences:
        raise failure(result, "\n    ".join(differences))


def expect_fault(fault: Diagnostic, result: Result) -> None:
    if fault.code not in result.stderr or (fault.line and fault not in reported(result)):
        raise failure(result, f"missing {fault}")


def expect_stderr(case: Case, result: Result) -> None:
    for text in case.stderr:
        if text not in result.stderr:
            raise failure(result, f"stderr lacks {text!r}")


def expect_trace(case: Case, result: Result) -> None:
    remaining = iter(result.stderr.splitlines())
    for line in case.trace:
        if line not in remaining:
            raise failure(result, f"stderr lacks the line {line!r}, or has it too early")


def line_matches(wanted: str | Near | None, line: str | None) -> bool:
    if not isinstance(wanted, Near) or line is None:
        return line == wanted
    try:
        return abs(float(line) - wanted.value) <= wanted.tolerance
    except ValueError:
        return False


def expect_output(output: list[str | Near], result: Result) -> None:
    differences = [
        f"output line {number} is {line!r}, expected {wanted!r}"
        for number, (wanted, line) in enumerate(zip_longest(output, result.stdout.splitlines()), 1)
        if not line_matches(wanted, line)
    ]
    if differences:
        raise failure(result, "\n    ".join(differences[:8]))


def is_drawn(case: Case, one_in: int) -> bool:
    return zlib.crc32(case.path.name.encode()) % one_in == 0


@dataclass
class Runner:
    gpuc: str
    only: str | None = None
    via: Host | None = None
    tunes_exports: bool = False  # `via` also gets each of a case's tunings for a GPU

    def check(self, case: Case) -> None:
        result = call(self.gpuc, "check", str(case.path), *case.definitions)
        expect_diagnostics(case, result)
        expect_status(result, PROGRAM_AT_FAULT if case.is_refused else 0)
        if case.is_refused or not case.devices:
            expect_stderr(case, result)

    def validate_modules(self, case: Case) -> None:
        with tempfile.TemporaryDirectory() as folder:
            emitted = call(self.gpuc, "emit", str(case.path), "-o", folder, *case.definitions)
            expect_status(emitted, 0)
            for module in sorted(Path(folder).glob("*.spv")):
                expect_status(call("spirv-val", "--target-env", "vulkan1.1", str(module)), 0)

    def run(self, case: Case, device: str, **variables: str) -> None:
        result = call(self.gpuc, "run", str(case.path), "--device", device, *case.args, **variables)
        self.judge(case, result, device)

    def skip_if_the_device_cannot(self, case: Case, result: Result) -> None:
        # `gpuc run` must fit any other case to the driver's loop cap. Exported code cannot know it.
        if LOOP_CUT_SHORT in result.stderr and (case.or_cut or self.via):
            if case.output is not None:
                expect_output(case.output[: len(result.stdout.splitlines())], result)
            raise Skipped("the driver cut a loop short (GPUC_014)")
        # The warning about a feature names it too, so only the last error counts.
        reason = result.stderr.rpartition("error")[2]
        if lacking := [feature for feature in case.needs if feature in reason]:
            raise Skipped(f"the device lacks {', '.join(lacking)}")

    def judge(self, case: Case, result: Result, device: str) -> None:
        if result.returncode == MACHINE_AT_FAULT and device != "reference":
            self.skip_if_the_device_cannot(case, result)
        expect_status(result, PROGRAM_AT_FAULT if case.fault else 0)
        if case.fault:
            expect_fault(case.fault, result)
        expect_stderr(case, result)
        expect_trace(case, result)
        if case.output is not None:
            expect_output(case.output, result)

    def run_on_vulkan(self, case: Case) -> None:
        """Every variant runs, so that a skip of one hides no failure of another."""
        variants: list[dict[str, str]] = [{}]
        if is_drawn(case, STAGED_ONE_IN) or case.path.parent.name == ALWAYS_STAGED:
            variants.append({"GPUC_FORCE_STAGING": "1"})
        variants += [{"GPUC_TUNING": tuning} for tuning in case.tunings]
        skips = []
        for variables in variants:
            try:
                self.run(case, "vulkan", **variables)
            except Skipped as skip:
                skips.append(skip)
        if skips:
            raise skips[0]

    def run_on_model(self, case: Case) -> None:
        """Counting changes how lanes take turns, so one case in four runs that way too."""
        if case.is_large:
            raise Skipped("it would take the model minutes")
        case = replace(case, args=[*case.args, "--device", "model"])
        self.run(case, "model")
        for tuning in case.tunings:
            self.run(case, "model", GPUC_TUNING=tuning)
        if is_drawn(case, COUNTED_ONE_IN):
            self.run(replace(case, args=[*case.args, "--profile", "--no-sample"]), "model")

    def run_on_cpu(self, case: Case) -> None:
        """A small launch gets scalar code, so each case runs with vectors and small blocks too."""
        self.run(case, "cpu")
        # The columns of other devices ask for more code than a C compiler is quick at.
        changes = [[word for word in tuning.split(",") if "=" in word] for tuning in case.tunings]
        for words in changes or [[]]:
            self.run(case, "cpu", GPUC_TUNING=",".join([IN_VECTORS, *words]))

    def run_on_ranks(self, case: Case, ranks: int, device: str, tuning: str) -> None:
        words = (self.gpuc, "run", str(case.path), "--device", device, *case.args)
        alone = call(*words, GPUC_TUNING=tuning)
        self.judge(case, alone, device)
        shared = call("mpirun", "-n", str(ranks), *words, "--cluster", GPUC_TUNING=tuning,
                      GPUC_ALWAYS_SPLIT="1", **MPI_SETTINGS)
        self.judge(case, shared, device)
        expect_output(list(alone.stdout.splitlines()), shared)
        if reported(shared) != reported(alone):
            raise failure(shared, f"one process reports {reported(alone)}")

    def run_on_cluster(self, case: Case) -> None:
        """Every launch is split that can be, and no bit of the output may change."""
        if any(word.startswith(("--verify", "--device")) for word in case.args):
            raise Skipped("it chooses how it is run")
        ranks = 2 + is_drawn(case, 2)
        self.run_on_ranks(case, ranks, "cpu", IN_VECTORS)
        self.run_on_ranks(case, 5 - ranks, "vulkan", case.tunings[0] if case.tunings else "")

    def run_via(self, host: Host, case: Case) -> None:
        tunings = [tuning for tuning in case.tunings if self.tunes_exports and not tuning.startswith("cpu")]
        for variables in [{}, *({"GPUC_TUNING": tuning} for tuning in tunings)]:
            with tempfile.TemporaryDirectory() as folder:
                self.judge(case, host(self.gpuc, case, Path(folder), **variables), "vulkan")

    def execute(self, case: Case) -> None:
        if self.via:
            self.run_via(self.via, case)
            return
        if not self.only:
            self.validate_modules(case)
        if "reference" in case.devices and self.only in (None, "reference"):
            self.run(case, "reference")
        if "vulkan" in case.devices and self.only in (None, "vulkan"):
            self.run_on_vulkan(case)
        if "vulkan" in case.devices and self.only == "model":
            self.run_on_model(case)
        if "vulkan" in case.devices and self.only == "cpu":
            self.run_on_cpu(case)
        if "vulkan" in case.devices and self.only == "cluster":
            self.run_on_cluster(case)

    def verdict(self, case: Case) -> str:
        try:
            if not self.via:
                self.check(case)
            if not case.is_refused:
                self.execute(case)
        except Skipped as reason:
            print(f"SKIP {case.name}: {reason}\n", end="", flush=True)
            return "skipped"
        except Failed as reason:
            print(f"FAIL {case.name}: {reason}\n", end="", flush=True)
            return "failed"
        return "passed"


def summarise(verdicts: Counter[str]) -> int:
    print(", ".join(f"{verdicts[name]} {name}" for name in ("passed", "failed", "skipped")))
    if not verdicts["passed"] and not verdicts["failed"]:
        print("FAIL: no case ran to its end")
    return 0 if verdicts["passed"] and not verdicts["failed"] else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("places", nargs="*", type=Path, help=f"default: {' '.join(DEFAULT_PLACES)}")
    parser.add_argument("--only", choices=DEVICES, help="one device, no spirv-val")
    parser.add_argument("--via", metavar="HOST", help="export each case and run it: see via_HOST.py")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="a fixed sample of cases")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    options = parser.parse_intermixed_args()
    places = options.places or [Path(place) for place in DEFAULT_PLACES if Path(place).exists()]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        try:
            cases = find_cases(places, Path(scratch))
        except (OSError, ValueError) as error:
            parser.error(str(error))
        cases = [case for case in cases if is_drawn(case, options.one_in)]
        via = importlib.import_module(f"via_{options.via}").run if options.via else None
        if device := "vulkan" if via or options.only in ("model", "cpu", "cluster") else options.only:
            cases = [case for case in cases if not case.is_refused and device in case.devices]
        if not cases:
            parser.error("no cases found")
        runner = Runner(options.gpuc, options.only, via, tunes_exports=options.via != "c")
        return summarise(Counter(pool.map(runner.verdict, cases)))


if __name__ == "__main__":
    sys.exit(main())
