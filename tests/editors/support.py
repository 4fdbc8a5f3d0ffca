"""What the tests of editors and shells share. GPUC names the program."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EDITORS = ROOT / "grammar/editors"
GPUC = Path(os.environ["GPUC"]).resolve()


class ToolTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = {key: text for key, text in os.environ.items() if "XDG_" not in key}
        self.environment |= {"PATH": f"{GPUC.parent}:{os.environ['PATH']}", "HOME": scratch.name}

    def require(self, tool: str) -> None:
        if not shutil.which(tool):
            self.skipTest(f"{tool} is not installed")

    def call(self, *words: str | Path) -> str:
        self.require(str(words[0]))
        result = subprocess.run(
            words, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, timeout=120, check=False,
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name
