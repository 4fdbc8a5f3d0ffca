"""Runs reductions and warps on other vendors' subgroups, which subgroup_loader.c imitates."""
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from harness import ENVIRONMENT, GPUC, MACHINE_AT_FAULT, SUCCESS, TESTS, ProgramTest, Result

LOADER_FOLDER = str(Path(os.environ["SUBGROUP_LOADER"]).resolve().parent)
WARP_CASES = ("kernels/warps.mi", "kernels/warp_idioms.mi", "device/partial_warps.mi")


class Pipeline(NamedTuple):
    has_shuffles: bool
    required_size: int
    is_full: bool


class Subgroups(ProgramTest):
    # Only the upper half of each 16 threads has a term, so a dropped lane shows.
    SOURCE = """\
use system.math
const N = 600000
gpu var a = Array<i32, N>()
forall i in 0..N
    a[i] = 1 if i % 16 >= 8 else 0
var halves = 0.0
var last = 0
forall i in 0..N
    halves += 0.5 * a[i] as f32
    last = max(last, i * a[i])
println(f"{a.sum()} {halves} {last}")
"""

    def setUp(self) -> None:
        super().setUp()
        listed = self.gpuc("devices", LD_LIBRARY_PATH=LOADER_FOLDER).stdout.split("\ncpu:")[0]
        widths = re.findall(r"warps of (\d+)", listed)
        if len(widths) != 1 or int(widths[0]) > 32 or "subgroup_shuffle" not in listed:
            self.skipTest("the stand-in needs one device, with shuffles and warps of at most 32")
        self.width = int(widths[0])
        self.has_size_control = "full_subgroups" in listed

    def run_on(self, traits: str, status: int = SUCCESS) -> tuple[Result, list[Pipeline]]:
        log = self.folder / "log"
        log.write_text("")
        result = self.gpuc("run p.mi --no-fuse", status, SUBGROUPS=traits, LOADER_LOG=str(log),
                           LD_LIBRARY_PATH=LOADER_FOLDER, GPUC_VALIDATE="1",
                           GPUC_TUNING="min_work=0")
        lines = map(str.split, log.read_text().splitlines())
        return result, [Pipeline(shuffles == "1", int(size), full == "1")
                        for shuffles, size, full in lines]

    def expect_reductions(self, traits: str) -> list[Pipeline]:
        result, (filling, *reducing) = self.run_on(traits)
        self.assertEqual(result.stdout, "300000 150000.0 599999\n")
        self.assertEqual(filling, Pipeline(False, 0, False))
        self.assertEqual([pipeline.has_shuffles for pipeline in reducing], [True, True])
        return reducing

    def expect_cases(self, traits: str, *words: str) -> None:
        result = subprocess.run(
            [sys.executable, "-B", str(TESTS / "lang/run.py"), GPUC, *words], cwd=TESTS / "lang",
            env=ENVIRONMENT | {"SUBGROUPS": traits, "LD_LIBRARY_PATH": LOADER_FOLDER},
            capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(result.returncode, SUCCESS, result.stdout + result.stderr)
        self.assertIn(" 0 skipped", result.stdout)

    def test_subgroups_narrower_than_reported(self) -> None:
        for pipeline in self.expect_reductions("narrow"):
            self.assertEqual(pipeline, Pipeline(True, 0, False))
        self.expect_cases("narrow", *WARP_CASES)

    def test_lanes_unrelated_to_threads(self) -> None:
        self.expect_reductions("narrow scattered")
        self.expect_cases("narrow scattered", *WARP_CASES)

    def test_exported_code_assumes_nothing(self) -> None:
        self.expect_cases("narrow scattered", "--via", "c", "kernels/warp_idioms.mi")

    def test_size_control_is_used(self) -> None:
        if not self.has_size_control:
            self.skipTest("the device has no size control")
        for pipeline in self.expect_reductions("scattered"):
            self.assertTrue(pipeline.is_full)
        self.expect_cases("scattered", *WARP_CASES)

        (self.folder / "p.mi").write_text(
            "gpu fn width(a out Array<int, 1>)\n"
            "    if kernel.thread_idx.x == 0: a[0] = kernel.warp.size\n"
            "gpu var a = Array<int, 1>()\n"
            "for threads in [64, 3]\n"
            "    width(a).launch(Dim3(1, 1, 1), Dim3(threads, 1, 1))\n"
            '    let copy = a\n    println(f"{copy[0]}")\n')
        result, pipelines = self.run_on("")
        self.assertEqual(result.stdout, f"{self.width}\n" * 2)
        self.assertEqual(pipelines,
                         [Pipeline(False, self.width, True), Pipeline(False, self.width, False)])

    def test_shuffles_without_ballot(self) -> None:
        self.expect_reductions("no-ballot")
        self.expect_cases("narrow no-ballot", "kernels/warp_idioms.mi")

    def test_a_shuffle_among_some_lanes_names_the_ballot_that_it_lacks(self) -> None:
        (self.folder / "p.mi").write_text(
            "gpu fn odd(a out Array<int, 8>)\n"
            "    let t = kernel.thread_idx.x\n"
            "    if t % 2 == 1: a[t] = kernel.warp.shuffle_xor(t, 1)\n"
            "gpu var a = Array<int, 8>()\n"
            "odd(a).launch(Dim3(1, 1, 1), Dim3(8, 1, 1))\n"
            'let copy = a\nprintln(f"{copy}")\n')
        self.assertIn("subgroup_ballot", self.run_on("no-ballot", MACHINE_AT_FAULT)[0].stderr)
        self.assertEqual(self.run_on("narrow scattered")[0].stdout, "[0, 1, 0, 3, 0, 5, 0, 7]\n")
