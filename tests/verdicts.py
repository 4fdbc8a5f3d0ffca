"""Tests the verdicts of the test runners, with a stand-in for gpuc that does as it is told."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import suite

TESTS = Path(__file__).resolve().parent
Result = subprocess.CompletedProcess[str]

# `check` and `emit` succeed. `run` prints 7 on the reference device, and does $VULKAN elsewhere.
STAND_IN = """#!/bin/sh
cut() { echo "p.mi:1:1: error[GPUC_014]: this loop was cut short" >&2; exit 3; }
case "$*" in
run*reference*) echo 7 ;;
run*) eval "$VULKAN" ;;
esac
"""
PRINTS_7 = "// expect: 7\n"
MAY_BE_CUT = "// or-cut\n" + PRINTS_7


class RunnerTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.gpuc = self.folder / "gpuc"
        self.gpuc.write_text(STAND_IN)
        self.gpuc.chmod(0o755)

    def call(self, script: str, *words: str | Path, vulkan: str = "") -> Result:
        return subprocess.run(
            [sys.executable, "-B", TESTS / script, *words], env=os.environ | {"VULKAN": vulkan},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)

    def expect(self, result: Result, status: int, *texts: str) -> None:
        self.assertEqual(result.returncode, status, result.stdout)
        for text in texts:
            self.assertIn(text, result.stdout)
        self.assertNotIn("Traceback", result.stdout)


class LanguageCases(RunnerTest):
    def run_cases(self, vulkan: str, *options: str, **cases: str) -> Result:
        for name, text in cases.items():
            (self.folder / f"{name}.mi").write_text(text)
        return self.call("lang/run.py", self.gpuc, self.folder, *options, vulkan=vulkan)

    def test_a_loop_that_is_not_cut_must_give_the_right_number(self) -> None:
        self.expect(self.run_cases("echo 7", a=MAY_BE_CUT), 0, "1 passed, 0 failed, 0 skipped")
        self.expect(self.run_cases("echo 6", a=MAY_BE_CUT), 1, "0 passed, 1 failed, 0 skipped")

    def test_a_cut_loop_is_a_skip_with_its_reason(self) -> None:
        result = self.run_cases("cut", a=MAY_BE_CUT, b="// only: reference\n" + PRINTS_7)
        self.expect(result, 0, "a.mi: the driver cut a loop short", "1 passed, 0 failed, 1 skipped")

    def test_a_loop_that_should_have_fitted_fails(self) -> None:
        self.expect(self.run_cases("cut", a=PRINTS_7), 1, "0 passed, 1 failed, 0 skipped")

    def test_what_was_printed_before_a_cut_must_be_right(self) -> None:
        case = MAY_BE_CUT + "// only: vulkan\n// expect: 8\n"
        self.expect(self.run_cases("echo 7; cut", a=case), 1, "0 failed, 1 skipped")
        self.expect(self.run_cases("echo 6; cut", a=case), 1, "1 failed, 0 skipped")

    def test_a_skip_hides_no_failure_of_a_later_run(self) -> None:
        result = self.run_cases('[ "$GPUC_TUNING" = gpu ] || cut; echo 6',
                                a=MAY_BE_CUT + "// tuning: gpu\n")
        self.expect(result, 1, "0 passed, 1 failed, 0 skipped")

    def test_a_missing_feature_is_a_skip_only_if_the_case_needs_it(self) -> None:
        result = self.run_cases("echo error: no int64 >&2; exit 3",
                                a="// needs: int64\n" + PRINTS_7, b=PRINTS_7)
        self.expect(result, 1, "a.mi: the device lacks int64", "0 passed, 1 failed, 1 skipped")

    def test_a_run_in_which_everything_was_skipped_fails(self) -> None:
        result = self.run_cases("cut", a=MAY_BE_CUT, b=MAY_BE_CUT)
        self.expect(result, 1, "0 passed, 0 failed, 2 skipped", "no case ran")

    def test_a_case_for_another_device_is_no_pass(self) -> None:
        other = "// only: reference\n" + PRINTS_7
        self.expect(self.run_cases("cut", "--only", "vulkan", b=other), 2, "no cases found")
        self.expect(self.run_cases("cut", "--only", "vulkan", a=MAY_BE_CUT), 1, "0 passed")


class GeneratedPrograms(RunnerTest):
    def test_a_batch_that_is_skipped_is_counted_by_its_seeds(self) -> None:
        (self.folder / "batch.py").write_text(f"""
import sys
from pathlib import Path
sys.path += [{str(TESTS / "lang")!r}, {str(TESTS / "fuzz")!r}]
from batches import run_batch
from run import Runner, summarise
source = lambda seeds: {MAY_BE_CUT!r} + ("// long\\n" if 2 in seeds else "")
sys.exit(summarise(run_batch(Runner(sys.argv[1]), Path(sys.argv[1]), source, [1, 2, 3])))
""")
        result = self.call(str(self.folder / "batch.py"), self.gpuc,
                           vulkan='grep -q long "$2" && cut; echo 7')
        self.expect(result, 0, "SKIP seed 2: the driver cut", "2 passed, 0 failed, 1 skipped")

    def test_no_programs_is_a_failure(self) -> None:
        for script in ("fuzz/fuzz.py", "fuzz/derivatives.py", "fuzz/proofs.py"):
            with self.subTest(script):
                self.expect(self.call(script, self.gpuc, "--count", "0"), 1, "0 failed")


class Suites(RunnerTest):
    def run_suite(self, pattern: str) -> Result:
        (self.folder / "test_some.py").write_text("""
import unittest
class Some(unittest.TestCase):
    def test_a_passes(self): self.assertEqual(1 + 1, 2)
    def test_a_b_skips(self): self.skipTest("there is no device")
    def test_fails(self): self.assertEqual(1 + 1, 3)
""")
        return self.call("suite.py", "discover", "-s", self.folder, "-k", pattern)

    def test_a_skip_is_reported_with_its_reason(self) -> None:
        self.expect(self.run_suite("test_a_"), 0, "there is no device")

    def test_a_failure_fails(self) -> None:
        self.assertEqual(self.run_suite("test_").returncode, 1)

    def test_nothing_but_skips_fails(self) -> None:
        self.expect(self.run_suite("skips"), 1, "no test ran")

    def test_a_filter_that_matches_nothing_fails(self) -> None:
        self.expect(self.run_suite("misspelt"), 1, "no test ran")


if __name__ == "__main__":
    suite.main(sys.argv[1:])
