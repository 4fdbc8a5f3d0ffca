"""The pipeline cache, and cached memory that is not coherent, which caching_loader.c imitates."""
import os
import stat
import subprocess
from pathlib import Path

from harness import ENVIRONMENT, GPUC, PROGRAM_AT_FAULT, SUCCESS, ProgramTest, Result

LOADER_FOLDER = str(Path(os.environ["CACHING_LOADER"]).resolve().parent)
MIB = 1 << 20


class CachingTest(ProgramTest):
    def variables(self) -> dict[str, str]:
        return {"LD_LIBRARY_PATH": LOADER_FOLDER, "LOADER_LOG": str(self.folder / "log"),
                "XDG_CACHE_HOME": str(self.folder / "caches"), "GPUC_PIPELINE_CACHE": "",
                "GPUC_DEVICE": "software", "MESA_SHADER_CACHE_DISABLE": "true"}

    def run_logged(self, words: str = "", status: int = SUCCESS,
                   **variables: str) -> tuple[Result, list[str]]:
        (self.folder / "log").write_text("")
        result = self.gpuc(f"run p.mi {words}", status, **self.variables() | variables)
        return result, (self.folder / "log").read_text().split()


class PipelineCache(CachingTest):
    SOURCE = """\
const STEP = 3
gpu var a = Array<int, 4>()
forall i in 0..4
    a[i] = i * STEP
let copy = a
println(f"{copy[2] / STEP}")
"""

    def setUp(self) -> None:
        super().setUp()
        self.cache = self.folder / "caches/gpuc/pipelines"

    def outcome(self, words: str = "", **variables: str) -> str:
        result, (outcome,) = self.run_logged(words, **variables)
        self.assertEqual((result.stdout, result.stderr), ("2\n", ""))
        return outcome

    def test_a_kernel_is_compiled_once(self) -> None:
        outcomes = [self.outcome(words) for words in ("", "", "-D STEP=5", "-D STEP=5", "")]
        self.assertEqual(outcomes, ["miss", "hit", "miss", "hit", "hit"])
        self.assertEqual(len(list(self.cache.iterdir())), 2)

    def test_it_is_private(self) -> None:
        self.outcome()
        (entry,) = self.cache.iterdir()
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (self.cache, entry)]
        self.assertEqual(modes, [0o700, 0o600])
        self.cache.chmod(0o777)
        self.assertEqual([self.outcome(), self.outcome("-D STEP=5")], ["miss", "miss"])
        self.assertEqual(list(self.cache.iterdir()), [entry])

    def test_a_damaged_entry_is_replaced(self) -> None:
        self.outcome()
        (entry,) = self.cache.iterdir()
        whole = entry.read_bytes()
        for damaged in b"", whole[:8], whole[:-1], whole + b"k", whole[:500] + b"?" + whole[501:]:
            entry.write_bytes(damaged)
            self.assertEqual(self.outcome(), "miss")
            self.assertEqual(entry.read_bytes(), whole)

    def test_the_entries_unused_longest_make_room(self) -> None:
        self.outcome()
        (used,) = self.cache.iterdir()
        os.utime(used, (1, 1))
        # The oldest is what a killed run has left.
        names = [f"gpuc-{0:016x}.77.5"] + [f"gpuc-{n:016x}" for n in range(1, 10)] + ["notes.txt"]
        for time, name in enumerate(names, 100):
            with open(self.cache / name, "wb") as file:
                file.truncate(7 * MIB)
            os.utime(self.cache / name, (time, time if name != "notes.txt" else 2))
        self.assertEqual(self.outcome(), "hit")
        self.assertEqual(self.outcome("-D STEP=5", ENTRY_BYTES=str(2 * MIB)), "miss")
        left = {path.name for path in self.cache.iterdir()}
        self.assertEqual([name for name in names if name not in left], names[:2])
        self.assertEqual((len(left), used.name in left), (11, True))

    def test_runs_at_once_leave_one_whole_entry(self) -> None:
        runs = [subprocess.Popen([GPUC, "run", "p.mi"], cwd=self.folder, stdout=subprocess.PIPE,
                                 env=ENVIRONMENT | self.variables()) for _ in range(6)]
        self.assertEqual([run.communicate()[0] for run in runs], [b"2\n"] * 6)
        self.assertEqual((len(list(self.cache.iterdir())), self.outcome()), (1, "hit"))

    def test_a_folder_that_cannot_be_made_only_costs_time(self) -> None:
        (self.folder / "caches").write_text("a file")
        self.assertEqual([self.outcome(), self.outcome()], ["miss", "miss"])

    def test_the_environment_moves_it_or_turns_it_off(self) -> None:
        self.assertEqual(self.outcome(GPUC_PIPELINE_CACHE="off"), "miss")
        self.assertEqual(self.outcome(ENTRY_BYTES="0"), "miss")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"p.mi", "log"})
        self.outcome(GPUC_PIPELINE_CACHE="mine")
        self.outcome(XDG_CACHE_HOME="", HOME=str(self.folder))
        for folder in "mine", ".cache/gpuc/pipelines":
            self.assertEqual(len(list((self.folder / folder).iterdir())), 1)


class IncoherentMemory(CachingTest):
    # An upload and a readback of several chunks, a reduction, a trace, and perhaps a fault.
    SOURCE = """\
fn main(divisor int)
    var h = Array<int, 900001>()
    for i in 0..h.length()
        h[i] = i
    gpu var g = h
    var total = 0
    forall i in 0..h.length()
        g[i] = g[i] * 2 + 1 / divisor
        total += g[i] % 2
    forall i in 0..1
        trace(f"{g[7]}")
    let back = g
    println(f"{total} {back.sum()}")
"""

    def test_results_come_through_it(self) -> None:
        result, log = self.run_logged("divisor=1", INCOHERENT="1")
        self.assertEqual((result.stdout, result.stderr), (f"900001 {900001 ** 2}\n", "15\n"))
        self.assertIn("invalidate", log)

    def test_a_fault_comes_through_it(self) -> None:
        result, _ = self.run_logged("divisor=0", PROGRAM_AT_FAULT, INCOHERENT="1")
        self.assertRegex(result.stderr, r"p\.mi:8:.*MER_RT_001")

    def test_coherent_memory_is_not_invalidated(self) -> None:
        _, log = self.run_logged("divisor=1", GPUC_FORCE_STAGING="1")
        self.assertNotIn("invalidate", log)
