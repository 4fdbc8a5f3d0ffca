"""The CPU device: its compiler, its cache, its threads and its schedules."""
import os
import re
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

from harness import (ENVIRONMENT, GPUC, MACHINE_AT_FAULT, PROGRAM_AT_FAULT, SUCCESS, ProgramTest,
                     Result)

# Keeps each source that it is given, which is its last argument.
WATCHED_COMPILER = """#!/bin/sh
for source; do :; done
cp "$source" "$(mktemp -p "$(dirname "$0")" source.XXXXXX)"
exec cc "$@"
"""


class CpuTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.cache, self.temporary = self.folder / "cache", self.folder / "temporary"
        self.temporary.mkdir()
        self.variables = {"GPUC_DEVICE": "cpu", "GPUC_PIPELINE_CACHE": str(self.cache),
                          "TMPDIR": str(self.temporary),
                          "GPUC_CC": self.script("a cc; true", WATCHED_COMPILER)}

    def script(self, name: str, text: str) -> str:
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o700)
        return str(path)

    def run_on_cpu(self, words: str = "", status: int = SUCCESS, **variables: str) -> Result:
        return self.gpuc(f"run p.mi {words}", status, **self.variables | variables)

    def start(self) -> subprocess.Popen[str]:
        return subprocess.Popen([GPUC, "run", "p.mi"], cwd=self.folder, text=True,
                                env=ENVIRONMENT | self.variables,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def sources(self) -> list[Path]:
        return list(self.folder.glob("source.*"))


class Recompiling(CpuTest):
    SOURCE = """\
use system.math
const ROUNDS = 1
gpu var a = Array<f32, 64>()
for _ in 0..ROUNDS
    forall i in 0..64
        a[i] = sin(a[i]) + cos(a[i] + 1) * exp(a[i] / 4)
let copy = a
"""

    def test_a_few_long_iterations_get_vectors_once_they_have_run_often(self) -> None:
        self.run_on_cpu("-D ROUNDS=10", GPUC_PIPELINE_CACHE="off")
        self.assertEqual(len(self.sources()), 1)
        self.run_on_cpu("-D ROUNDS=2000", GPUC_PIPELINE_CACHE="off")
        self.assertEqual(len(self.sources()), 3)


class Compiling(CpuTest):
    SOURCE = """\
const STEP = 3
gpu var a = Array<int, 4>()
forall i in 0..4
    a[i] = i * STEP
let copy = a
println(f"{copy[2] / STEP}")
"""

    def compiles(self, words: str = "", **variables: str) -> bool:
        before = len(self.sources())
        self.assertEqual(self.run_on_cpu(words, **variables).stdout, "2\n")
        self.assertEqual(list(self.temporary.iterdir()), [])
        return len(self.sources()) > before

    def test_a_warm_start_runs_no_compiler(self) -> None:
        self.assertEqual([self.compiles(), self.compiles(), self.compiles("-D STEP=5")],
                         [True, False, True])
        for path in (self.cache, *self.cache.iterdir()):
            self.assertEqual(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), 0)

    def test_another_compiler_has_entries_of_its_own(self) -> None:
        self.assertTrue(self.compiles())
        self.script("a cc; true", WATCHED_COMPILER + "# upgraded\n")
        self.assertTrue(self.compiles())

    def test_a_damaged_entry_is_rebuilt(self) -> None:
        self.compiles()
        (entry,) = self.cache.iterdir()
        whole = entry.read_bytes()
        for damaged in (whole[: len(whole) // 2], whole[:4200] + b"\xcc" * 64 + whole[4264:]):
            entry.write_bytes(damaged)
            self.assertEqual([self.compiles(), self.compiles()], [True, False])

    def test_folders_that_cannot_be_made_only_cost_time(self) -> None:
        for _ in range(2):
            self.assertTrue(self.compiles(GPUC_PIPELINE_CACHE=str(self.folder / "p.mi/cache")))

    def test_runs_share_a_cold_cache(self) -> None:
        runs = [self.start() for _ in range(4)]
        self.assertEqual([run.communicate() for run in runs], [("2\n", "")] * 4)
        self.assertEqual(len(list(self.cache.iterdir())), 1)
        self.assertFalse(self.compiles())

    def test_what_a_kill_leaves_is_removed_once_it_is_old(self) -> None:
        killer = self.script("killer", "#!/bin/sh\nkill -KILL $PPID\n")
        for _ in range(2):
            self.run_on_cpu("", -signal.SIGKILL, GPUC_CC=killer)
        old, recent = self.temporary.iterdir()
        foreign = self.temporary / "gpuc-notes"
        foreign.mkdir()
        for folder in (old, foreign):
            os.utime(folder, (0, 0))
        self.assertEqual(self.run_on_cpu().stdout, "2\n")
        self.assertEqual(set(self.temporary.iterdir()), {recent, foreign})

    def test_it_needs_no_environment(self) -> None:
        if not shutil.which("cc", path=os.defpath):
            self.skipTest("the system's own folders have no C compiler")
        run = subprocess.run([GPUC, "run", "p.mi", "--device", "cpu"], cwd=self.folder, env={},
                             capture_output=True, text=True, check=False)
        self.assertEqual((run.stdout, run.stderr), ("2\n", ""))

    def test_a_compiler_that_fails_is_quoted(self) -> None:
        broken = self.script("broken", "#!/bin/sh\necho 'no assembler' >&2\nexit 1\n")
        said = self.run_on_cpu("", MACHINE_AT_FAULT, GPUC_CC=broken).stderr
        self.assertRegex(said, r"p\.mi:3:.*broken could not compile .*: no assembler")
        self.assertFalse(self.cache.exists())

    def test_bad_settings_are_named(self) -> None:
        for name, value in (("GPUC_CC", "no-such-compiler"), ("GPUC_CPU", "mmx"),
                            ("GPUC_THREADS", "0"), ("GPUC_THREADS", "many")):
            said = self.run_on_cpu("", MACHINE_AT_FAULT, **{name: value}).stderr
            self.assertIn(name, said)
            self.assertIn(f"`{value}`", said)

    def test_it_is_verified_and_profiled_like_any_device(self) -> None:
        self.assertTrue(self.compiles("--verify"))
        self.assertRegex(self.run_on_cpu("--profile").stderr, r"p\.mi:3\b")


class UsersText(CpuTest):
    SOURCE = """\
gpu var quokka = Array<int, 4>()
forall wombat in 0..4
    trace(f"*/ numbat \\\\ {wombat}")
    assert(wombat < 3, "\\"; #error dingo")
    quokka[wombat] = 1
"""

    def test_none_of_it_reaches_the_c(self) -> None:
        said = self.run_on_cpu("", PROGRAM_AT_FAULT).stderr
        self.assertIn("*/ numbat \\ 2", said)
        self.assertIn('"; #error dingo', said)
        (source,) = self.sources()
        self.assertNotRegex(source.read_text(), "quokka|wombat|numbat|dingo")


class Threads(CpuTest):
    SOURCE = """\
const N = 3000001
var total = 0.0
forall i in 1..N
    total += 1.0 / (i as f32)
println(f"{total}")
"""

    def test_a_float_sum_has_the_same_bits_for_any_number(self) -> None:
        (printed,) = {self.run_on_cpu(GPUC_THREADS=str(count)).stdout for count in (1, 2, 3, 16)}
        # The harmonic number: ln n + 0.5772157 + 1 / 2n.
        self.assertAlmostEqual(float(printed), 15.4913387, delta=2e-6)


class Endless(CpuTest):
    SOURCE = """\
gpu var a = Array<u32, 4096>()
for lap in 0..2
    forall i in 0..4096
        var x = a[i]
        while lap == 1 and x != 1
            x += 2
        a[i] = x
    let done = a.slice(0..1)
    eprintln("lap")
"""

    def test_an_interrupt_ends_it(self) -> None:
        run = self.start()
        self.addCleanup(run.kill)
        assert run.stderr
        self.assertEqual(run.stderr.readline(), "lap\n")
        time.sleep(0.1)
        run.send_signal(signal.SIGINT)
        self.assertEqual(run.communicate(timeout=60), ("", ""))
        self.assertEqual(run.returncode, -signal.SIGINT)


class Schedules(CpuTest):
    ARRAYS = "".join(f"gpu var {name} = Array<f32, 512, 512>()\n" for name in "abc") + (
        "gpu var v = Array<f32, 512>()\ngpu var bins = Array<Atomic<i32>, 4096>()\n")

    def schedule(self, loop: str) -> str:
        (self.folder / "p.mi").write_text(self.ARRAYS + loop)
        return self.gpuc("check --report --target cpu p.mi").stdout.partition("schedule:")[2]

    def test_a_product_has_a_tile_of_registers_in_either_order(self) -> None:
        for variables in ("i, j", "j, i"):
            said = self.schedule(f"forall {variables} in 0..512, 0..512\n    var t = 0.0\n"
                                 "    for k in 0..512: t += a[i, k] * b[k, j]\n    c[i, j] = t\n")
            self.assertRegex(said, r"(?s)values of j.*a tile has [24] x 6 vectors.*packed panels")

    def test_lanes_follow_the_unit_stride(self) -> None:
        loop = ("forall i in 0..512\n    var t = 0.0\n"
                "    for k in 0..512: t += a[{}]\n    v[i] = t\n")
        self.assertIn("line 8 is split between the lanes", self.schedule(loop.format("i, k")))
        self.assertIn("neighbouring values of i", self.schedule(loop.format("k, i")))

    def test_a_stencil_has_aligned_vectors(self) -> None:
        loop = "forall i, j in 0..512, {}..511: c[i, j] = a[i, j + 1]\n"
        self.assertIn("start at a multiple", self.schedule(loop.format(1)))
        self.assertNotIn("start at a multiple", self.schedule(loop.format(0)))

    def test_a_small_launch_is_scalar(self) -> None:
        self.assertIn("the code is scalar", self.schedule("forall i in 0..512: v[i] = 1.0\n"))

    def test_bins_are_private(self) -> None:
        said = self.schedule("forall i, j in 0..512, 0..512: atomic_add(bins, a[i, j] as int, 1)\n")
        self.assertIn("bins is privatised", said)

    def kernel(self, loop: str) -> str:
        self.schedule(loop)
        self.run_on_cpu()
        (source,) = self.sources()
        return re.split(r"run_gang\(.*\)\n", source.read_text())[-1]

    def test_whole_tiles_have_no_masks_checks_or_gathers(self) -> None:
        kernel = self.kernel("forall i, j in 0..512, 0..512: c[i, j] = a[i, j] * v[j] + v[i]\n")
        self.assertIn("load_u32(", kernel)
        self.assertNotRegex(kernel, r"gather|scatter|_some_|any\(|note_fault")

    def test_channels_are_shuffled_out_of_whole_vectors(self) -> None:
        kernel = self.kernel("gpu var rgb = Array<u8, 512, 512, 3>()\n"
                             "forall y, x, k in 0..512, 0..512, 0..3\n"
                             "    rgb[y, x, k] = (rgb[y, x, k] * (a[y, x] as int)) as u8\n")
        self.assertEqual((kernel.count("load_u8("), kernel.count("store_u8(")), (3, 3))
        self.assertNotRegex(kernel, r"gather|scatter|_some_")

    def test_a_store_in_both_arms_has_no_mask(self) -> None:
        kernel = self.kernel("forall i, j in 0..512, 0..512\n    if a[i, j] > 0.0\n"
                             "        c[i, j] = 1.0\n    else\n        c[i, j] = 2.0\n")
        self.assertNotIn("store_some", kernel)

    def test_ragged_rows_are_fetched_ahead(self) -> None:
        kernel = self.kernel("forall i in 0..512\n    var t = 0.0\n"
                             "    for k in 0..i: t += a[i, k]\n    v[i] = t\n")
        self.assertIn("fetch_ahead(", kernel)

    def test_a_count_has_no_branch(self) -> None:
        kernel = self.kernel("var n = 0\nforall i, j in 0..512, 0..512\n"
                             "    if a[i, j] > 0.5: n += 1\nprintln(f\"{n}\")\n")
        self.assertNotIn("any(", kernel.partition("warp_shuffle")[0])

    def test_a_large_output_is_streamed(self) -> None:
        (self.folder / "p.mi").write_text(
            "const N = 9000001\ngpu var a = Array<i32, N>()\n"
            "forall i in 0..N: a[i] = i as i32\nprintln(f\"{a.sum()}\")\n")
        self.assertEqual(self.run_on_cpu("--no-fuse", GPUC_THREADS="2").stdout,
                         f"{sum(range(9000001))}\n")
        self.assertTrue(any("stream_u32(((" in source.read_text() for source in self.sources()))

    def test_only_wide_arithmetic_that_varies_halves_the_lanes(self) -> None:
        def lanes(statement: str) -> int:
            said = self.schedule("var total f64 = 0.0\nvar unit = v.slice(0..1)[0] as f64\n"
                                 f"forall i, j in 0..512, 0..512: {statement}\n")
            return int(re.findall(r"the (\d+) lanes", said)[0])

        all_lanes = lanes("c[i, j] = a[i, j]")
        self.assertEqual(lanes("total += a[i, j] as f64"), all_lanes)
        self.assertEqual(lanes("c[i, j] = a[i, j] * ((unit * unit) as f32)"), all_lanes)
        self.assertEqual(lanes("c[i, j] = ((a[i, j] as f64) * unit) as f32"), all_lanes // 2)


class Arithmetic(CpuTest):
    def kernel(self, type_name: str, statement: str) -> str:
        (self.folder / "p.mi").write_text(
            f"use system.math\ngpu var a = Array<{type_name}, 100000>()\nvar total f64 = 0.0\n"
            f"forall i in 0..100000: {statement}\nprintln(f\"{{total}}\")\n")
        self.run_on_cpu()
        (source,) = self.sources()
        return re.split(r"run_gang\(.*\)\n", source.read_text())[-1]

    def test_exp_has_no_selects(self) -> None:
        kernel = self.kernel("f32", "a[i] = exp(a[i])")
        self.assertRegex(kernel, r"(?s)at_least_f32v.*scale_f32v")
        self.assertNotIn("select_", kernel)

    def test_a_reciprocal_root_is_one_operation(self) -> None:
        self.assertIn("inverse_root_f32v", self.kernel("f32", "a[i] = 1.0 / sqrt(a[i])"))

    def test_special_values_take_an_unlikely_branch(self) -> None:
        self.assertIn("UNLIKELY(any(", self.kernel("f32", "a[i] = log(a[i])"))

    def test_the_low_word_of_an_f64_stays_in_its_lane(self) -> None:
        self.assertIn("& splat_u64v((u64)0xffffffff)", self.kernel("f64", "a[i] = tanh(a[i])"))

    def test_wide_terms_are_added_in_pairs(self) -> None:
        kernel = self.kernel("f32", "total += a[i] as f64")
        terms = re.findall(r"(v\d+) = f64_of_f32v", kernel)
        self.assertIn(f"{terms[0]} + {terms[1]}", kernel)
