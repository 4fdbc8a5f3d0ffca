"""What the CPU device copies, and that no program can tell."""
import os
import re
import subprocess

from cpu import CpuTest
from harness import ENVIRONMENT, GPUC

N = 2500  # so an array has 10.0 kB
HELPERS = f"""\
const N = {N}
fn ramp() Array<i32, N>
    var h = Array<i32, N>()
    for i in 0..N
        h[i] = i as i32
    h
fn double(a out Array<i32, N>)
    forall i in 0..N
        a[i] *= 2
fn double_in_a_region(a out Array<i32, N>)
    gpu
        forall i in 0..N
            a[i] *= 2
fn spoil(a out Array<i32, N>)
    a[7] = -1
fn peek(a Array<i32, N>) int
    gpu let g = a
    g.sum()
"""
SUM = N * (N - 1) // 2

# What follows `var h = ramp()`, the numbers that it shows and their values, and the whole arrays
# that are copied.
CASES: dict[str, tuple[str, str, str, int]] = {
    "both_sources_die": ("gpu var g = h; double(g); let r = g", "{r[7]}", "14", 0),
    "both_are_only_read": ("gpu let g = h; let s = g.sum()", "{s} {h[7]}", f"{SUM} 7", 0),
    "a_parameter_is_only_read": ("let s = peek(h)", "{s} {h[7]}", f"{SUM} 7", 0),
    "the_buffer_is_written": ("gpu var g = h; double(g); let r = g", "{r[7]} {h[7]}", "14 7", 1),
    "the_source_is_written": ("gpu let g = h; spoil(h); let s = g.sum()", "{s} {h[7]}",
                              f"{SUM} -1", 1),
    "a_region": ("double_in_a_region(h); double_in_a_region(h)", "{h[7]}", "28", 0),
    "a_region_that_swaps": (
        "var k = Array<i32, N>(); gpu\n        for _ in 0..3\n            forall i in 0..N\n"
        "                k[i] = h[i] + 1\n            swap(h, k)", "{h[7]} {k[7]}", "10 9", 0),
    "a_region_beside_a_copy": ("gpu let g = h; double_in_a_region(h); let s = g.sum()",
                               "{s} {h[7]}", f"{SUM} 14", 1),
    "a_view": ("gpu var g = h; double(g); let r = g; let s = g.sum()", "{r[7]} {s}",
               f"14 {2 * SUM}", 0),
    "a_slice": ("gpu var g = h; double(g); let r = g.slice(7..N)", "{r[0]}", "14", 0),
    "the_buffer_changes_later": ("gpu var g = h; double(g); let r = g; double(g); let s = g.sum()",
                                 "{r[7]} {s}", f"14 {4 * SUM}", 1),
    "the_readback_changes": ("gpu var g = h; double(g); var r = g; spoil(r); let s = g.sum()",
                             "{r[7]} {s}", f"-1 {2 * SUM}", 1),
    "a_view_of_what_moves": ("gpu var g = h; double(g); let r = g; var k = g; spoil(k)",
                             "{r[7]} {k[7]}", "14 -1", 1),
    "a_loan_is_read_back": ("gpu let g = h; let s = g.sum(); var r = g; spoil(r)",
                            "{s} {r[7]} {h[7]}", f"{SUM} -1 7", 1),
    "round_trips": ("gpu var g = Array<i32, N>(); for _ in 0..3\n        g = h\n        double(g)\n"
                    "        h = g", "{h[7]}", "56", 0),
    "the_next_trip_reads": ("gpu var g = Array<i32, N>(); for _ in 0..3\n        g = h\n"
                            "        double(g); let r = g", "{r[7]}", "14", 3),
    "one_branch_reads": ("gpu var g = h; double(g); let r = g; if r[7] < 0: h = ramp()",
                         "{r[7]} {h[7]}", "14 7", 1),
}


class Transfers(CpuTest):
    def test_arrays_stay_values_and_are_copied_only_where_they_must_be(self) -> None:
        counters = "{gpu_uploads()} {gpu_readbacks()} {gpu_fences()} {gpu_releases()}"
        for name, (code, shown, values, copies) in CASES.items():
            with self.subTest(name):
                lines = ["fn case()", "var h = ramp()", *code.split("; "), f'println(f"{shown}")']
                (self.folder / "p.mi").write_text(
                    HELPERS + "\n    ".join(lines) + f'\ncase()\nprintln(f"{counters}")\n')
                result = self.run_on_cpu("--profile")
                self.assertEqual(result.stdout.splitlines()[0], values)
                self.assertEqual(result.stdout, self.run_on_cpu("--device reference").stdout)
                kilobytes = re.findall(r"([\d.]+) kB", result.stderr.partition("\ntotal")[2])
                self.assertEqual(sum(map(float, kilobytes)), 10 * copies)

    def test_files_go_through_a_region_without_a_copy(self) -> None:
        (self.folder / "p.mi").write_text("""\
fn main(given Array<u8, N>, result out Array<u8, N>)
    gpu
        forall i in 0..N
            result[i] = given[N - 1 - i]
""")
        data = bytes(range(250)) * 40
        (self.folder / "given.bin").write_bytes(data)
        result = self.run_on_cpu("given=given.bin result=result.bin --profile")
        self.assertEqual((self.folder / "result.bin").read_bytes(), data[::-1])
        self.assertRegex(result.stderr, r"total +1 +\S+ +100% +- +- +- ")


class Temporaries(CpuTest):
    SOURCE = """\
const LAPS = 1
const N = 10000000
var total = 0
for lap in 0..LAPS
    gpu var t = Array<i32, N>()
    forall i in 0..N
        t[i] = lap as i32
    let h = t
    total += h[N - 1]
    gpu var zeros = Array<i32, N / 2>()
    total += zeros.sum()
    forall i in 0..N / 2
        zeros[i] = 1
println(f"{total}")
"""

    def page_faults(self, laps: int) -> int:
        with subprocess.Popen([GPUC, "run", "p.mi", "-D", f"LAPS={laps}"], cwd=self.folder,
                              env=ENVIRONMENT | self.variables, stdout=subprocess.PIPE) as process:
            assert process.stdout
            self.assertEqual(int(process.stdout.read()), sum(range(laps)))
            return os.wait4(process.pid, 0)[2].ru_minflt

    def test_a_loop_reuses_their_pages(self) -> None:
        self.page_faults(4)  # for the compiler's
        self.assertLess(self.page_faults(24) - self.page_faults(4), 500)
