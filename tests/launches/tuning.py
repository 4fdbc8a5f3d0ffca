"""`gpuc tune`, and how `gpuc run` uses what it keeps. timing_loader.c makes the times up."""
import os
import signal
import stat
import subprocess
from pathlib import Path

from harness import ENVIRONMENT, GPUC, PROGRAM_AT_FAULT, SUCCESS, WRONG_USAGE, ProgramTest, Result

# A thread starts with 16 iterations, and a group with 8 threads. Little else can change.
TUNING = "cpu,min_work=0,min_threads=1,tile_threads=8,tile_row=8,wide_words=1"
N = 32768
DEFAULT_GROUPS = N // (16 * 8)


class TuningTest(ProgramTest):
    # It works in place, so a trial on the program's own array would show.
    SOURCE = """\
fn main(result out Array<i32, 3>, n int = 32768)
    gpu var g = Array<i32, n>()
    forall i in 0..n
        g[i] = g[i] * 3 + i as i32 + 1
    let h = g
    result = [h[0], h[1], h[n - 1]]
    println(f"{h[n - 1]} {gpu_launches()} {gpu_uploads()} {gpu_readbacks()} {gpu_releases()}")
"""
    PRINTED = f"{N} 1 1 1 0\n"

    def variables(self) -> dict[str, str]:
        return {"LD_LIBRARY_PATH": str(Path(os.environ["TIMING_LOADER"]).resolve().parent),
                "LOADER_LOG": str(self.folder / "groups"), "GPUC_DEVICE": "software",
                "XDG_CACHE_HOME": str(self.folder / "cache"), "GPUC_SCHEDULE_CACHE": "",
                "MESA_SHADER_CACHE_DIR": str(Path(GPUC).parent / "mesa_cache"),
                "GPUC_TUNING": TUNING, "GROUP_NS": "1000"}

    def command(self, words: str, status: int = SUCCESS, **variables: str) -> Result:
        return self.gpuc(f"{words} p.mi result=r.bin", status, **self.variables() | variables)

    def groups_of_a_run(self, words: str = "", **variables: str) -> int:
        self.assertEqual(self.command(f"run {words}", SUCCESS, **variables).stdout, self.PRINTED)
        return int((self.folder / "groups").read_text())

    def entries(self) -> list[Path]:
        return sorted((self.folder / "cache/gpuc/schedules").glob("*"))


class Tuning(TuningTest):
    def test_a_winner_is_kept_used_shown_and_dropped(self) -> None:
        self.assertEqual(self.groups_of_a_run(), DEFAULT_GROUPS)
        written = (self.folder / "r.bin").read_bytes()
        (self.folder / "r.bin").unlink()
        tuned = self.command("tune")
        self.assertEqual((tuned.stdout, (self.folder / "r.bin").read_bytes()),
                         (self.PRINTED, written))
        heading, row, ending = tuned.stderr.splitlines()
        self.assertEqual(heading.split()[:3], ["line", "iterations", "tried"])
        self.assertRegex(row, rf"^p.mi:3 +{N} +\d+ +0\.3560 +0\.1\d+ +\d\.\d\dx  stream=64")
        self.assertIn("kept 1 schedule for", ending)
        (entry,) = self.entries()
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in (entry, entry.parent)],
                         [0o600, 0o700])

        self.assertLessEqual(self.groups_of_a_run(), DEFAULT_GROUPS / 4)
        shown = "gpuc: p.mi:3 has a tuned schedule: " + row.split()[-1]
        self.assertIn(shown, self.command("run --profile").stderr.splitlines())
        self.assertEqual(self.command("run").stderr, "")
        self.assertEqual(self.groups_of_a_run("--untuned"), DEFAULT_GROUPS)
        self.assertEqual(self.groups_of_a_run(GPUC_SCHEDULE_CACHE="off"), DEFAULT_GROUPS)

        with self.subTest("another size or kernel has no winner"):
            other = self.gpuc("run p.mi result=r.bin n=131072 --profile", **self.variables())
            self.assertNotIn("tuned", other.stderr)
            (self.folder / "p.mi").write_text(self.SOURCE.replace("* 3", "* 5"))
            self.assertEqual(self.groups_of_a_run(), DEFAULT_GROUPS)
            (self.folder / "p.mi").write_text(self.SOURCE)

        whole = entry.read_bytes()
        for damaged in (b"", whole[:-3], whole.replace(b"=64", b"=32")):
            entry.write_bytes(damaged)
            self.assertEqual(self.groups_of_a_run(), DEFAULT_GROUPS)
        entry.write_bytes(whole)

        flat = self.command("tune", GROUP_NS="0")
        self.assertRegex(flat.stderr, r"1\.00x  the default\n.*found no schedule that is faster")
        self.assertEqual(self.groups_of_a_run(), DEFAULT_GROUPS)

    def test_a_candidate_with_other_bits_is_left_out(self) -> None:
        tuned = self.command("tune", DROPS_BELOW=str(DEFAULT_GROUPS))
        self.assertEqual(tuned.stdout, self.PRINTED)
        self.assertRegex(tuned.stderr, r"the default \(\d+ left out, for giving other bits\)")
        self.assertEqual(self.entries(), [])

    def test_without_time_it_only_runs(self) -> None:
        tuned = self.command("tune --seconds 1e-9")
        self.assertEqual(tuned.stdout, self.PRINTED)
        self.assertRegex(tuned.stderr, r"(?s)too little time.*a larger --seconds")

    def test_an_interrupt_keeps_the_winners_so_far_and_writes_no_output(self) -> None:
        (self.folder / "p.mi").write_text(self.SOURCE + "    while n > 0: result[0] += 1\n")
        with subprocess.Popen([GPUC, "tune", "p.mi", "result=r.bin"], cwd=self.folder, text=True,
                              env=ENVIRONMENT | self.variables(), stderr=subprocess.PIPE,
                              stdout=subprocess.DEVNULL) as tune:
            assert tune.stderr
            lines = [tune.stderr.readline() for _ in range(2)]
            tune.send_signal(signal.SIGINT)
        self.assertIn("stream=64", lines[1])
        self.assertEqual(tune.returncode, -signal.SIGINT)
        self.assertEqual(len(self.entries()), 1)
        self.assertFalse((self.folder / "r.bin").exists())

    def test_a_fault_is_that_of_a_run(self) -> None:
        (self.folder / "p.mi").write_text(self.SOURCE.replace("* 3", "/ g[i]"))
        tuned = self.command("tune", PROGRAM_AT_FAULT)
        self.assertIn("not tuned: it fails", tuned.stderr)
        self.assertRegex(tuned.stderr, r"p.mi:4:\d+: error\[MER_RT_001\]")

    def test_small_kernels_are_not_searched(self) -> None:
        self.assertIn("no kernel has enough work", self.command("tune", GPUC_TUNING="cpu").stderr)

    def test_wrong_usage(self) -> None:
        for words, variables, culprit in [
            ("--seconds 0", {}, "--seconds"), ("--seconds soon", {}, "soon"),
            ("--device model", {}, "a real device"), ("--device reference", {}, "a real device"),
            ("--fast-math", {}, "--fast-math"),
            ("", {"GPUC_SCHEDULE_CACHE": "off"}, "GPUC_SCHEDULE_CACHE"),
            ("", {"GPUC_SCHEDULE_CACHE": "p.mi/in"}, "cannot keep schedules in p.mi/in"),
        ]:
            with self.subTest(words=words, variables=variables):
                result = self.command(f"tune {words}", WRONG_USAGE, **variables)
                self.assertIn(culprit, result.stderr)


class Sums(TuningTest):
    SOURCE = """\
fn main(result out Array<f32, 1>)
    gpu var g = Array<f32, 32768>()
    for step in 0..3
        var total = 0.5
        forall i in 0..32768
            g[i] = g[i] * 0.5 + 1.0 / (i + 1) as f32
            total += g[i]
        println(f"{total}")
    result[0] = 0.0
"""

    def test_a_float_sum_keeps_its_bits(self) -> None:
        printed = self.command("run").stdout
        tuned = self.command("tune")
        self.assertEqual(tuned.stdout, printed)
        self.assertNotRegex(tuned.stderr, "fold_|other bits")
        self.assertEqual(self.command("run").stdout, printed)
