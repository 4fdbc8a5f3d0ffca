"""What the tests of this folder share. tests/tests.mk names the command in GPUC."""
import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "lang"))

from calls import MPI_SETTINGS  # noqa: E402

GPUC = str(Path(os.environ["GPUC"]).resolve())
SAMPLES = TESTS.parent / "samples"
SUCCESS, PROGRAM_AT_FAULT, WRONG_USAGE, MACHINE_AT_FAULT = range(4)
ENVIRONMENT = {"GPUC_VALIDATE": "1"} | os.environ | MPI_SETTINGS | {"GPUC_DEVICE": "cpu"}
RUN = [GPUC, "run", "--cluster"]
FORCED = {"GPUC_ALWAYS_SPLIT": "1", "GPUC_TUNING": "min_work=0,block_work=64"}


@unittest.skipUnless(os.environ["HAS_MPI"], "MPI is not installed")
class ClusterTest(unittest.TestCase):
    """Works in a scratch folder."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, source, name="p.mi"):
        (self.folder / name).write_text(source)

    def call(self, words, status=SUCCESS, given="", **variables):
        result = subprocess.run(words, cwd=self.folder, env=ENVIRONMENT | variables, input=given,
                                capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(result.returncode, status, f"{' '.join(words)}\n{result.stderr}")
        return result

    def alone(self, words, status=SUCCESS, **variables):
        return self.call([GPUC, "run", *words.split()], status, **variables)

    def on_ranks(self, ranks, words, status=SUCCESS, **variables):
        return self.call(["mpirun", "-n", str(ranks), *RUN, *words.split()], status, **variables)

    def bytes_sent(self, ranks, words, **variables):
        """By line, from a run that prints what one process prints."""
        shared = self.on_ranks(ranks, f"{words} --trace trace.json", **variables)
        self.assertEqual(shared.stdout, self.alone(words, **variables).stdout)
        self.events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        sent = Counter()
        for event in self.events:
            if event["name"] == "send" and event["args"]["bytes"] > 0:
                sent[int(event["args"]["source"].rpartition(":")[2])] += event["args"]["bytes"]
        return sent
