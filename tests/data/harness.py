"""Runs the gpuc named by $GPUC in a scratch folder."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Result = subprocess.CompletedProcess[str]

GPUC = str(Path(os.environ["GPUC"]).resolve())
SAMPLES = Path(__file__).resolve().parents[2] / "samples"
SUCCESS, PROGRAM_AT_FAULT, BAD_REQUEST, MACHINE_AT_FAULT = range(4)
CHECKS = {"GPUC_VERIFY_IR": "1", "GPUC_VALIDATE": "1"}


class DataTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.random = np.random.default_rng(5)

    def write(self, name: str, contents: str | bytes) -> None:
        (self.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir())

    def gpuc(
        self, *words: str, status: int = SUCCESS, limit: Callable[[], None] | None = None,
    ) -> Result:
        result = subprocess.run(
            [GPUC, *words], cwd=self.folder, env=os.environ | CHECKS, preexec_fn=limit,
            capture_output=True, text=True, errors="replace", timeout=300, check=False,
        )
        self.assertEqual(result.returncode, status, f"gpuc {' '.join(words)}\n{result.stderr}")
        return result

    def program(self, source: str, words: str = "", status: int = SUCCESS) -> Result:
        self.write("p.mi", source)
        return self.gpuc("run", "p.mi", *words.split(), status=status)

    def copy(self, array: str, source: str, target: str, status: int = SUCCESS) -> Result:
        """Takes a file through a parameter of type Array<`array`>."""
        text = f"fn main(a Array<{array}>, b out Array<{array}>)\n    b = a\n"
        return self.program(text, f"a={source} b={target}", status)

    def load(self, array: str, name: str) -> Array:
        """What a program sees in the file."""
        self.copy(array, name, "seen.npy")
        return self.numpy("seen.npy")

    def numpy(self, name: str) -> Array:
        loaded: Array = np.load(self.folder / name)
        return loaded

    def expect_refusal(self, array: str, name: str, *parts: str) -> None:
        (self.folder / "never.npy").unlink(missing_ok=True)
        message = self.copy(array, name, "never.npy", BAD_REQUEST).stderr
        for part in (name, *parts):
            self.assertIn(part, message)
        self.assertNotIn("never.npy", self.names())

    def expect_equal(self, found: Any, wanted: Any) -> None:
        self.assertEqual(np.shape(found), np.shape(wanted))
        np.testing.assert_array_equal(found, wanted)

    def magick(self, words: str) -> bytes:
        command = ["convert", *words.split()]
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, check=True).stdout

    def pixels(self, name: str, shape: tuple[int, int, int], depth: int = 8) -> Array:
        """The image as ImageMagick reads it. Grey is taken from the red channel."""
        raw = self.magick(f"{name} -auto-orient -colorspace sRGB -depth {depth} -endian LSB rgba:-")
        rgba = np.frombuffer(raw, f"<u{depth // 8}").reshape(*shape[:2], 4)
        return rgba[:, :, ([0], [0, 3], [0, 1, 2], [0, 1, 2, 3])[shape[2] - 1]]
