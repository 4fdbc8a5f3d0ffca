"""A loop that may never end is run, whether or not anything needs its results."""
import subprocess
from pathlib import Path

from support import GPUC, ExportTest

COLLATZ = '''
fn reaches_one(start u32) int
    var n = start
    while n != 1
        n = n / 2 if n % 2 == 0 else n * 3 + 1
    1

fn main(side String, start u32)
    gpu var reached = [0]
    if side == "device"
        forall i in 0..1: reached[i] = reaches_one(start)
    println(f"{reached.sum() if side == 'device' else reaches_one(start)}")
'''
PATIENCE_SECONDS = 1


class EndlessLoops(ExportTest):
    def ends_unless_it_starts_at_zero(self, *words: str | Path) -> None:
        self.assertEqual(self.call(*words, "start=27").stdout, b"1\n")
        with self.assertRaises(subprocess.TimeoutExpired):
            subprocess.run([*words, "start=0"], cwd=self.folder, timeout=PATIENCE_SECONDS)

    def test_on_the_host_and_the_reference_device(self) -> None:
        source = self.write("collatz.mi", COLLATZ)
        for side in ("host", "device"):
            with self.subTest(side):
                self.ends_unless_it_starts_at_zero(
                    GPUC, "run", "--device", "reference", source, f"side={side}")

    def test_in_optimised_c(self) -> None:
        self.call(GPUC, "emit", self.write("collatz.mi", COLLATZ), "--to", "c", "-o", "out")
        self.assertNotRegex((self.folder / "out/collatz.c").read_text(), r"while \(n != ")
        self.ends_unless_it_starts_at_zero(self.build("-O2", "out/collatz.c"), "side=host")

    def test_a_driver_must_count_its_iterations(self) -> None:
        """Running it would hang the display of a machine with a GPU."""
        self.call(GPUC, "emit", self.write("collatz.mi", COLLATZ), "--to", "wgsl", "-o", "out")
        shader = (self.folder / "out/main.wgsl").read_text()
        counted_and_then_used = r"(\w+) = \1 \+ 1u;\s*}\s*if \(\(\1 & "
        self.assertRegex(shader, r"(?s)while \(n\w* != 1u\).*" + counted_and_then_used)
