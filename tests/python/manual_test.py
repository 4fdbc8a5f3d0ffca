"""Runs the manual's examples in order, outside the checkout and with nothing on the path."""
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/python.md"
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n\s*^```text\n(.*?)^```$", re.M | re.S)


class Manual(unittest.TestCase):
    def test_the_page(self):
        examples = EXAMPLE.findall(PAGE.read_text())
        self.assertEqual(len(examples), PAGE.read_text().count("```python"))
        with tempfile.TemporaryDirectory() as folder:
            result = subprocess.run(
                [sys.executable, "-I", "-c", "".join(code for code, _ in examples)], cwd=folder,
                env=os.environ | {"PATH": folder, "GPUC_VALIDATE": "1"}, capture_output=True,
                text=True)
        self.assertEqual(result.stdout, "".join(text for _, text in examples), result.stderr)
        self.assertRegex(result.stderr, r"\A(gpuc: no GPU found.*\n)?\Z")
