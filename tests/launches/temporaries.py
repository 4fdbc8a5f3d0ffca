"""Which new gpu arrays go without zeros, and that no program can tell."""
import re

from harness import ProgramTest

# Each case gets `t` anew, in memory that has just held sevens, and then totals it.
CASE = """\
fn case_{name}(n int) int
    soil(n)
    gpu var t = Array<{element}, {size}>()
    {first_use}
    var total = 0
    forall i in 0..t.length()
        total += {term}
    total
"""
HELPERS = """\
fn soil(n int)
    gpu var dirt = Array<Vec2<i32>, n / 2>()
    forall i in 0..n / 2
        dirt[i] = Vec2<i32>(7, 7)
fn fill(a out Array<i32, N>)
    forall i in 0..N
        a[i] = 1
fn fill_if(a out Array<i32, N>, wanted bool)
    if wanted: fill(a)
"""
EACH = "forall i in 0..n\n        "

# The first use, the total for n = 64, and whether the array needs its zeros.
USES = {
    "whole": (EACH + "t[i] = 1", 64, False),
    "mirrored": (EACH + "t[n - 1 - i] = 2", 128, False),
    "in_a_helper": ("fill(t)", 64, False),
    "short": ("forall i in 1..n\n        t[i] = 1", 63, True),
    "conditional": (EACH + "if i % 2 == 0: t[i] = 1", 32, True),
    "early_return": (EACH + "return if i == 3\n        t[i] = 1", 63, True),
    "read_first": (EACH + "t[i] += 1", 64, True),
    "launch_skipped": ("if n < 0: fill(t)", 0, True),
    "helper_skips": ("fill_if(t, n < 0)", 0, True),
    "loop_of_no_trips": ("for _ in 0..n - 64\n        fill(t)", 0, True),
    "promised": ("@independent\n    " + EACH + "t[i] = 1", 64, True),
}
CASES = {name: (CASE.format(name=name, element="i32", size="n", first_use=use, term="t[i]"), total,
                needs_zeros)
         for name, (use, total, needs_zeros) in USES.items()}
CASES["one_field"] = (CASE.format(name="one_field", element="Vec2<i32>", size="n / 2",
                                  first_use="forall i in 0..n / 2\n        t[i].x = 1",
                                  term="t[i].x + t[i].y"), 32, True)


class Temporaries(ProgramTest):
    def write(self, *names: str) -> None:
        calls = "".join(f'    println(f"{{case_{name}(n)}}")\n' for name in names)
        cases = "".join(CASES[name][0] for name in names)
        (self.folder / "p.mi").write_text(f"{HELPERS}{cases}fn main(n int)\n{calls}")

    def skips_zeros(self) -> bool:
        self.gpuc("emit p.mi --to c --no-fuse -o out")
        code = (self.folder / "out/p.c").read_text()
        return bool(re.search(r"gpuc_allocate_overwritten\(.*\bt\b", code))

    def test_only_an_array_that_is_overwritten_goes_without_zeros(self) -> None:
        for name, (_, _, needs_zeros) in CASES.items():
            with self.subTest(name):
                self.write(name)
                self.assertEqual(self.skips_zeros(), not needs_zeros)

    def test_a_store_that_a_fault_could_skip_keeps_the_zeros(self) -> None:
        (self.folder / "p.mi").write_text(
            "fn main(n int, by int, result out Array<i32, 64>)\n    gpu var t = Array<i32, 64>()\n"
            "    forall i in 0..64\n        t[i + by] = 1\n    result = t\n")
        self.assertFalse(self.skips_zeros())

    def test_no_case_sees_what_the_memory_held(self) -> None:
        self.write(*CASES)
        expected = "".join(f"{total}\n" for _, total, _ in CASES.values())
        for staging, options in ("0", ""), ("1", "--no-fuse"), ("1", "--unchecked"):
            with self.subTest(staging=staging, options=options):
                result = self.gpuc(f"run p.mi n=64 {options}", GPUC_FORCE_STAGING=staging,
                                   GPUC_VALIDATE="1")
                self.assertEqual(result.stdout, expected)

    def test_a_loop_reuses_its_temporary(self) -> None:
        (self.folder / "p.mi").write_text("""\
fn main(rounds int)
    gpu var y = Array<i32, 1000>()
    for _ in 0..rounds
        gpu var t = Array<i32, 1000>()
        forall i in 0..1000
            t[i] = y[i] + 1
        forall i in 0..1000
            y[i] = t[999 - i]
    println(f"{y.sum()}")
""")
        for staging in "01":
            buffers = []
            for rounds in 1, 20:
                result, calls = self.count_calls(f"run p.mi rounds={rounds} --max-dispatch-ms 1e9",
                                                 GPUC_FORCE_STAGING=staging)
                self.assertEqual(result.stdout, f"{1000 * rounds}\n")
                buffers.append(calls["CreateBuffer"])
            # The host waits to time a first launch, and what was discarded by then is destroyed.
            self.assertLessEqual(buffers[1], buffers[0] + 2)
