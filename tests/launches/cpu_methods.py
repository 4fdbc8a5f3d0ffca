"""The array methods as the CPU device gets them, against what Python makes of the same numbers."""
import array
import itertools
import math
import random
import struct
from typing import Any, Sequence

from cpu import CpuTest
from harness import PROGRAM_AT_FAULT

CODES = {"i8": "b", "i32": "i", "u32": "I", "i64": "q", "u64": "Q", "f32": "f", "f64": "d"}
LONG = 150001  # more than a bucket that is left to one core


class ArrayTest(CpuTest):
    """Runs a program on several arrays at once, so that its kernels are compiled only once."""

    def results(self, element: str, call: str, arrays: Sequence[Sequence[Any]], gives: str = "",
                words: str = "", **variables: str) -> list[bytes]:
        gives = gives or element
        (self.folder / "p.mi").write_text(f"""\
fn main(all Array<{element}, N>, lengths Array<i32, M>)
    var first = 0
    for k in 0..M
        var part = Array<{element}, lengths[k] as int>()
        for i in 0..part.length()
            part[i] = all[first + i]
        first += part.length()
        gpu let xs = part
        let result = xs.{call}
        var kept = Array<{gives}, result.length()>()
        for i in 0..result.length()
            kept[i] = result[i] as {gives}
        save(f"{{k}}.bin", kept)
""")
        (self.folder / "all.bin").write_bytes(b"".join(packed(element, xs) for xs in arrays))
        (self.folder / "lengths.bin").write_bytes(packed("i32", [len(xs) for xs in arrays]))
        self.run_on_cpu(f"all=all.bin lengths=lengths.bin {words}", **variables)
        return [(self.folder / f"{k}.bin").read_bytes() for k in range(len(arrays))]

    def expect(self, results: list[bytes], element: str, wanted: Sequence[Sequence[Any]]) -> None:
        self.assertEqual([result == packed(element, xs) for result, xs in zip(results, wanted)],
                         [True] * len(wanted))


def packed(element: str, numbers: Sequence[Any]) -> bytes:
    return array.array(CODES[element], numbers).tobytes()


def integers(low: int, high: int, long: int = LONG) -> list[list[int]]:
    """A shape of data for each path through the sort."""
    draw = random.Random(high).randint
    few = [draw(low, high) for _ in range(5)]
    return [
        *([draw(low, high) for _ in range(n)] for n in (0, 1, 2, 128, 129, 20000, 20001, 40000)),
        [draw(high - 100, high) for _ in range(33000)],
        [few[draw(0, 4)] for _ in range(21000)],
        [low + 1, *(few[draw(0, 4)] for _ in range(21000))],
        [high >> draw(0, high.bit_length()) for _ in range(5000)],
        [draw(0, high) >> draw(0, high.bit_length()) for _ in range(21000)],
        sorted(draw(low, high) for _ in range(200)),
        sorted((draw(low, high) for _ in range(21000)), reverse=True),
        [high, *(draw(0, min(high, 70000)) for _ in range(long)), low],
        [high, *[7] * long, low],
    ]


def floats() -> list[list[float]]:
    source = random.Random(1)
    twins = [0.0, -0.0, math.nan, -math.nan, math.inf, -math.inf, 2.0 ** -140, -2.0 ** -140]
    numbers = array.array("f", (source.gauss(0, 1) for _ in range(30000))).tolist()
    return [numbers, [source.choice(twins) if x > 1 else x for x in numbers],
            [source.choice(twins[:2] + twins[6:]) for _ in range(200)], [-0.0, 0.0, math.nan]]


def nan_last(x: float) -> tuple[bool, float]:
    return (True, 0) if math.isnan(x) else (False, x)


class Sorting(ArrayTest):
    def expect_sorted(self, element: str, arrays: Sequence[Sequence[Any]], words: str = "",
                      **variables: str) -> None:
        self.expect(self.results(element, "sort()", arrays, words=words, **variables), element,
                    [sorted(xs, key=nan_last) for xs in arrays])

    def expect_order(self, element: str, arrays: Sequence[Sequence[Any]], words: str = "",
                     **variables: str) -> None:
        self.expect(self.results(element, "argsort()", arrays, "i32", words, **variables), "i32",
                    [[k for k, _ in sorted(enumerate(xs), key=lambda pair: nan_last(pair[1]))]
                     for xs in arrays])

    def test_integers(self) -> None:
        self.expect_sorted("i32", integers(-2 ** 31, 2 ** 31 - 1))
        self.expect_sorted("i8", integers(-128, 127, 0)[:8])

    def test_equal_keys_keep_their_order(self) -> None:
        self.expect_order("u64", integers(0, 2 ** 64 - 1))

    def test_zeros_and_nans_keep_their_bits_and_their_order(self) -> None:
        self.expect_sorted("f32", floats())

    def test_the_reference_device_finds_no_race_or_bad_index(self) -> None:
        arrays = integers(0, 2 ** 32 - 1)
        self.expect_order("u32", [*arrays[:5], *arrays[11:13], arrays[-2]],
                          "--device reference", GPUC_TUNING="core_methods=1")
        self.expect_sorted("f32", floats()[1:], "--device reference", GPUC_TUNING="core_methods=1")


class Scanning(ArrayTest):
    LENGTHS = (600001, 0, 1, 2, 17, 4096, 4097, 8193)  # the first has two slabs

    def test_scan_and_filter(self) -> None:
        draw = random.Random(2).getrandbits
        arrays = [[draw(32) for _ in range(n)] for n in self.LENGTHS]
        self.expect(self.results("u32", "scan(5, fn(a u32, b u32) u32: a + b)", arrays), "u32",
                    [[total % 2 ** 32 for total in itertools.accumulate(xs, initial=5)][:-1]
                     for xs in arrays])
        self.expect(self.results("u32", "filter(fn(x u32) bool: x % 3 == 0)", arrays), "u32",
                    [[x for x in xs if x % 3 == 0] for xs in arrays])

    def test_floats_have_the_same_bits_for_any_number_of_threads(self) -> None:
        source = random.Random(3)
        xs = array.array("f", (source.random() for _ in range(self.LENGTHS[0]))).tolist()
        call = "scan(0.0, fn(a f32, b f32) f32: a + b)"
        (one,), (five,) = (self.results("f32", call, [xs], GPUC_THREADS=n) for n in "15")
        self.assertTrue(one == five)
        self.assertAlmostEqual(struct.unpack("f", one[-4:])[0] / math.fsum(xs[:-1]), 1, 5)

    def test_neighbouring_floats_cancel(self) -> None:
        xs = [2.0 ** 126, -2.0 ** 126] * 30000
        self.expect(self.results("f32", "scan(0.0, fn(a f32, b f32) f32: a + b)", [xs]), "f32",
                    [[0.0, 2.0 ** 126] * 30000])

    def test_only_an_element_of_the_result_can_overflow(self) -> None:
        (self.folder / "p.mi").write_text("""\
const AT = 0
gpu var xs = Array<int, 100000>()
forall i in 0..100000
    xs[i] = 2000000000 if i == 5 or i == AT else 0
let before = xs.scan(0, fn(a int, b int) int: a + b)
println(f"{before[99999]}")
""")
        self.assertEqual(self.run_on_cpu("-D AT=99999").stdout, "2000000000\n")
        for at in 4095, 50001, 99998:
            self.assertIn("MER_RT_003", self.run_on_cpu(f"-D AT={at}", PROGRAM_AT_FAULT).stderr)


class Schedules(CpuTest):
    SOURCE = """\
const N = 1003
gpu var xs = Array<u32, 200, N>()
gpu var sums = Array<u32, 200, N>()
gpu var fractions = Array<f32, 200, N>()
forall i, row in 0..N, 0..200
    xs[row, i] = (i + row) as u32
forall row in 0..200
    var total u32 = 1
    var bits u32 = 0
    for i in 0..N
        let x = xs[row, i]
        total += x
        sums[row, i] = total + bits
        bits |= x
forall row in 0..200
    var total f32 = 0.0
    for i in 0..N
        total += xs[row, i] as f32
        fractions[row, i] = total
let copy = sums
println(f"{copy[0, 20]} {copy[199, N - 1]}")
"""

    def test_the_lanes_scan_a_users_running_totals_unless_they_are_floats(self) -> None:
        report = self.gpuc("check p.mi --report --target cpu").stdout
        self.assertEqual([line.split()[-1] for line in report.splitlines() if "lanes scan" in line],
                         ["10"])
        self.assertEqual(self.run_on_cpu().stdout,
                         f"{1 + sum(range(21)) + 31} {1 + sum(range(199, 1202)) + 2047}\n")

    def test_a_store_through_a_cursor_fetches_the_next_line(self) -> None:
        (self.folder / "p.mi").write_text("""\
gpu var next = Array<i32, 4>()
gpu var heaps = Array<i32, 100>()
forall _ in 0..1
    for i in 0..100
        let place = next[i % 4]
        next[i % 4] = place + 1
        heaps[place] = 1
""")
        self.run_on_cpu()
        (source,) = self.sources()
        self.assertEqual(source.read_text().count("__builtin_prefetch((char *)"), 1)
