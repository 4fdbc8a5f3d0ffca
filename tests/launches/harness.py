"""What the tests of this folder share. tests/tests.mk sets the variables that they read."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

Result = subprocess.CompletedProcess[str]

GPUC = str(Path(os.environ["GPUC"]).resolve())
TESTS = Path(__file__).resolve().parents[1]
SUCCESS, PROGRAM_AT_FAULT, WRONG_USAGE, MACHINE_AT_FAULT = range(4)
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "GPUC_MAX_DISPATCH_MS"}


class ProgramTest(unittest.TestCase):
    """Works in a scratch folder that holds SOURCE as p.mi."""

    SOURCE = ""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        (self.folder / "p.mi").write_text(self.SOURCE)

    def gpuc(self, words: str, status: int = SUCCESS, **variables: str) -> Result:
        result = subprocess.run(
            [GPUC, *words.split()], cwd=self.folder, env=ENVIRONMENT | variables,
            capture_output=True, text=True, timeout=120, check=False,
        )
        self.assertEqual(result.returncode, status, f"gpuc {words}\n{result.stderr}")
        return result

    def count_calls(self, words: str, **variables: str) -> tuple[Result, dict[str, int]]:
        """How often the command calls each Vulkan function that failing_loader.c knows."""
        log = self.folder / "calls"
        loader = Path(os.environ["FAILING_LOADER"]).resolve().parent
        result = self.gpuc(words, SUCCESS, LOADER_LOG=str(log), LD_LIBRARY_PATH=str(loader),
                           **variables)
        lines = map(str.split, log.read_text().splitlines())
        return result, {name: int(count) for name, count in lines}
