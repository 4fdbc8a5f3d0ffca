"""The array methods as a GPU gets them."""
import json
from typing import Any, Iterator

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
                self.assertEqual("kernel script_move_keys" in report, by_group)
                self.assertEqual("kernel script_sort_by_digit" in report, not by_group)

    def test_a_users_kernel_keeps_its_name(self) -> None:
        (self.folder / "p.mi").write_text(
            self.SOURCE + "gpu fn count_digits(a out Array<u32, N>)\n    a[0] = 1\n")
        (mine,) = (kernel for kernel in self.emitted_kernels() if kernel["name"] == "count_digits")
        self.assertEqual([buffer["name"] for buffer in mine["buffers"]], ["a"])

    def test_emitted_kernels_keep_to_the_least_limits(self) -> None:
        kernels = self.emitted_kernels()
        self.assertIn("script_scan_tiles_loop1", [kernel["name"] for kernel in kernels])
        for kernel in kernels:
            if kernel["name"].startswith("forall"):
                continue
            with self.subTest(kernel["name"]):
                self.assertLessEqual(len(kernel["buffers"]) + bool(kernel["faults"]), 4)
                self.assertLessEqual(kernel["shared_bytes"], 16384)
                self.assertEqual(kernel["features"], [])


class OnTheModel(ProgramTest):
    """The model device's counts, for a large array and for one that ends inside a tile."""

    SIZES = (1 << 24, 61001)
    PROGRAM = """\
const N = 1
gpu var xs = Array<{element}, N>()
forall i in 0..N
    let bits = i as u32 * 2654435761
    xs[i] = ((bits ^ (bits >> 15)) * 2246822519) as {element}
gpu let result = xs.{call}
"""

    def kernels_of(self, call: str, n: int, element: str = "u32") -> list[dict[str, Any]]:
        (self.folder / "p.mi").write_text(self.PROGRAM.format(element=element, call=call))
        self.gpuc(f"run p.mi -D N={n} --device model --profile-json counts.json")
        kernels = json.loads((self.folder / "counts.json").read_text())["kernels"]
        return [kernel for kernel in kernels if kernel["line"] == 6]

    @staticmethod
    def accesses(kernels: list[dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
        for kernel in kernels:
            for line in kernel["lines"]:
                for access in line["accesses"]:
                    yield f"{kernel['name']} {access['op']} {access['array']}", access

    def expect_regular(self, kernels: list[dict[str, Any]], *by_data: str) -> None:
        """Only the accesses in `by_data` may waste a sector or a turn of shared memory."""
        accesses = [(name, access) for name, access in self.accesses(kernels)
                    if not name.endswith(by_data)]
        self.assertGreater(len(accesses), 8)
        for name, access in accesses:
            self.assertLessEqual(access["sectors"], 1.15 * access["least_sectors"], name)
            self.assertEqual(access["bank_conflicts"], 0, name)

    def expect_words(self, kernels: list[dict[str, Any]], n: int, least: int, most: float) -> None:
        moved = sum(kernel["loaded_bytes"] + kernel["stored_bytes"] for kernel in kernels)
        self.assertGreaterEqual(moved / 4 / n, least)
        self.assertLessEqual(moved / 4 / n, most)

    def test_scan(self) -> None:
        for n in self.SIZES:
            with self.subTest(n):
                kernels = self.kernels_of("scan(0, fn(a u32, b u32) u32: a + b)", n)
                self.expect_regular(kernels)
                self.expect_words(kernels, n, 3, 3.2)

    def test_scan_of_other_widths(self) -> None:
        for element in "u8", "i16", "u64":
            with self.subTest(element):
                call = f"scan(0, fn(a {element}, b {element}) {element}: a + b)"
                self.expect_regular(self.kernels_of(call, 9984, element))

    def test_filter(self) -> None:
        for n in self.SIZES:
            with self.subTest(n):
                self.expect_regular(self.kernels_of("filter(fn(x u32) bool: x > 2000000000)", n),
                                    "store kept")

    def test_sort(self) -> None:
        by_data = "store sorted", "store tile", "load next", "store next"
        for n in self.SIZES:
            with self.subTest(n):
                kernels = self.kernels_of("sort()", n)
                self.expect_regular(kernels, *(f"script_move_keys {access}" for access in by_data))
                self.expect_words(kernels, n, 12, 14)
