"""What the tests of exporting share. GPUC names the program; CC, CXX and CFLAGS built it."""
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests/lang"), str(ROOT / "tests")]

from via_c import SANITIZER_SOURCES, STRICT, library_flags

Result = subprocess.CompletedProcess[bytes]

PROGRAMS = ROOT / "tests/export/programs"
GPUC = str(Path(os.environ["GPUC"]).resolve())
CFLAGS = shlex.split(os.environ.get("CFLAGS", ""))
CC = shlex.split(os.environ.get("CC", "cc"))
CXX = shlex.split(os.environ.get("CXX", "c++"))
# For hosts that make their own Vulkan instance. The layer writes to standard output.
VALIDATED = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}


class ExportTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def call(self, *words: str | Path, status: int | None = 0, **variables: str) -> Result:
        result = subprocess.run(
            [str(word) for word in words], cwd=self.folder, env=os.environ | variables,
            stdin=subprocess.DEVNULL, capture_output=True, timeout=900, check=False,
        )
        if status is not None:
            said = (result.stdout + result.stderr).decode(errors="replace")
            self.assertEqual(result.returncode, status, f"{shlex.join(result.args)}\n{said}")
        return result

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def build(self, *words: str | Path) -> Path:
        """Compiles C against libgpuc, with no warning."""
        self.call(*CC, *CFLAGS, *STRICT, "-o", "program", *words, *SANITIZER_SOURCES,
                  *library_flags(GPUC), "-lm")
        return self.folder / "program"
