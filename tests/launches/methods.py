"""The array methods as a GPU gets them."""
import json

from harness import TESTS, ProgramTest

CASES = ("lengths_around_a_tile", "tiles_of_other_types", "tiles_of_wide_types")


class Methods(ProgramTest):
    SOURCE = """\
const N = 130000
gpu var xs = Array<u32, N>()
forall i in 0..N
    xs[i] = (i * 7919 % N) as u32 * 33000
gpu let sorted = xs.sort()
gpu let before = xs.scan(0, fn(a u32, b u32) u32: a ^ b)
gpu let kept = xs.filter(fn(x u32) bool: x < 33000 * 100)
var mistakes = 0
forall i in 1..N
    if sorted[i] != i as u32 * 33000 or before[i] != before[i - 1] ^ xs[i - 1]: mistakes += 1
println(f"{mistakes} {kept.length()}")
"""

    def emitted_kernels(self) -> list[dict]:
        self.gpuc("emit p.mi -o out")
        return json.loads((self.folder / "out/manifest.json").read_text())["kernels"]

    def test_the_reference_device_finds_no_race_or_bad_index(self) -> None:
        for name in CASES:
            with self.subTest(name):
                case = TESTS / f"lang/arrays/{name}.mi"
                expected = [line.partition("// expect: ")[2]
                            for line in case.read_text().splitlines() if "// expect: " in line]
                result = self.gpuc(f"run {case} --device reference", GPUC_TUNING="gpu")
                self.assertEqual(result.stdout.splitlines(), expected)

    def test_the_counts_of_many_groups_are_scanned_in_bands(self) -> None:
        result = self.gpuc("run p.mi", GPUC_TUNING="gpu", GPUC_VALIDATE="1")
        self.assertEqual(result.stdout, "0 100\n")

    def test_the_table_picks_the_form(self) -> None:
        for tuning, by_group in ("gpu", True), ("cpu", False), ("cpu,group_methods=1", True):
            with self.subTest(tuning):
                report = self.gpuc("check p.mi --report", GPUC_TUNING=tuning).stdout
                self.assertEqual("kernel move_keys" in report, by_group)
                self.assertEqual("kernel sort_by_digit" in report, not by_group)

    def test_emitted_kernels_keep_to_the_least_limits(self) -> None:
        kernels = self.emitted_kernels()
        self.assertIn("scan_tiles", [kernel["name"] for kernel in kernels])
        for kernel in kernels:
            if kernel["name"].startswith("forall"):
                continue
            with self.subTest(kernel["name"]):
                self.assertLessEqual(len(kernel["buffers"]) + bool(kernel["faults"]), 4)
                self.assertLessEqual(kernel["shared_bytes"], 16384)
                self.assertEqual(kernel["features"], [])
