"""Totals that stay on the device: how often the host waits, and that no program can tell."""
import ctypes
import math
import os
import struct
import subprocess
import sys
from pathlib import Path
from random import Random
from typing import Callable

from harness import ENVIRONMENT, GPUC, PROGRAM_AT_FAULT, TESTS, ProgramTest

sys.path.append(str(TESTS / "lang"))
from via_c import SANITIZER_SOURCES, compile_c  # noqa: E402

FORWARDING, WAITING = "gpu,patience=0", "gpu,patience=4294967295"
LATE = "gpu,patience=1000000"  # the host defers its totals, but works out every future itself
STEPS = 160
OPENING = """\
use system.math
const N = 3000
fn dot(a Array<f32, M>, b Array<f32, M>) float
    var s = 0.0
    forall i in 0..M
        s += a[i] * b[i]
    s
fn ratio(a float, b float) float
    if b == 0.0: return 0.0
    a / b
fn scale(a out Array<f32, M>, by float)
    forall i in 0..M
        a[i] = a[i] * by + 0.25
gpu var x = Array<f32, N>()
gpu var y = Array<f32, N>()
forall i in 0..N
    x[i] = (i % 7) as f32 + 0.1
    y[i] = (i % 5) as f32
var carried = 1.0
"""
ENDING = """\
println(f"{carried} {x.sum()} {y.sum()} {gpu_launches()} {gpu_readbacks()} {gpu_uploads()}")
"""
SPELLINGS = {
    "norm": """\
var norm = 0.0
forall i in 0..N
    norm += x[i] * x[i]
let by = (1.0 / sqrt(norm)) as f32
forall i in 0..N
    x[i] = x[i] * by + 0.5""",
    "two_dot_products": """\
let alpha = carried / dot(x, x)
forall i in 0..N
    y[i] = 0.5 * y[i] + alpha * x[i]
let next = dot(y, y) + 1.0
let beta = next / (carried + next)
carried = next
forall i in 0..N
    x[i] = 1.0 + beta * x[i]""",
    "methods": """\
let top = x.max()
let mean = y.sum() / N as f32
forall i in 0..N
    x[i] = x[i] / top + mean""",
    "mean_and_variance": """\
var total = 0.0
var squares = 0.0
forall i in 0..N
    total += x[i]
    squares += x[i] * x[i]
let mean = total / N as float
let spread = sqrt(max(squares / N as float - mean * mean, 0.0) + 0.001)
forall i in 0..N
    x[i] = (x[i] - mean) / spread""",
    "helpers": "scale(x, ratio(1.0, sqrt(dot(x, x))))",
    "a_count": """\
var count = 0
forall i in 0..N
    if x[i] > 3.0: count += 1
let share = count / (step + 1)
forall i in 0..N
    x[i] = ((i + share) % 7) as f32""",
    "a_rare_test": """\
let error = dot(x, y)
assert(error >= 0.0, "a negative error")
if step % 80 == 79 and error < 0.0001: break
scale(x, 1.0 / (1.0 + error))""",
    "a_vector": """\
var moments = Vec3<f32>(0.0, 0.0, 1.0)
forall i in 0..N
    moments += Vec3<f32>(x[i], y[i], x[i] * y[i])
let scaled = moments / moments.z
forall i in 0..N
    x[i] = 0.5 * x[i] + scaled.x + scaled.y""",
    "only_kept": "carried += dot(x, y)",
}


def repeated(body: str, steps: int = STEPS) -> str:
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return f"{OPENING}for step in 0..{steps}\n{lines}{ENDING}"


class Waits(ProgramTest):
    def run_counting(self, source: str, tuning: str) -> tuple[str, int]:
        (self.folder / "p.mi").write_text(source)
        result, calls = self.count_calls("run p.mi", GPUC_TUNING=tuning, GPUC_VERIFY_IR="1")
        self.assertEqual(calls["alive"], 0)
        return result.stdout, calls["WaitForFences"]

    # A batch holds 64 commands, and the first launch of each kernel is timed.
    def test_each_spelling_prints_the_same_with_few_waits(self) -> None:
        for name, body in SPELLINGS.items():
            with self.subTest(name):
                expected, many = self.run_counting(repeated(body), WAITING)
                printed, few = self.run_counting(repeated(body), FORWARDING)
                self.assertEqual(printed, expected)
                self.assertGreaterEqual(many, STEPS)
                self.assertLess(few, STEPS / 3)

    def test_the_first_few_launches_wait_and_compile_nothing_more(self) -> None:
        def pipelines(steps: int, tuning: str) -> int:
            (self.folder / "p.mi").write_text(repeated(SPELLINGS["norm"], steps))
            return self.count_calls("run p.mi", GPUC_TUNING=tuning)[1]["CreateComputePipelines"]

        self.assertEqual(pipelines(8, "gpu"), pipelines(8, WAITING))
        self.assertEqual(pipelines(9, "gpu"), pipelines(9, WAITING) + 2)
        self.assertEqual(pipelines(50, "cpu"), pipelines(8, "cpu"))

    def test_what_the_device_cannot_repeat_waits(self) -> None:
        for body in ("scale(x, exp(-1.0 / dot(x, x)))",
                     "var p = 1.0\nforall i in 0..8\n    p *= x[i]\nscale(y, min(p, 0.5))"):
            expected, _ = self.run_counting(repeated(body, 20), WAITING)
            printed, waits = self.run_counting(repeated(body, 20), FORWARDING)
            self.assertEqual(printed, expected)
            self.assertGreaterEqual(waits, 20)

    def test_futures_outlast_a_full_list_of_steps_and_a_sweep(self) -> None:
        body = ("let s = dot(y, y)\n" + "carried = carried * 0.5 + s\n" * 100 +
                "if step % 50 == 0: scale(y, 1.0 / s)")
        expected, _ = self.run_counting(repeated(body), WAITING)
        self.assertEqual(self.run_counting(repeated(body), FORWARDING)[0], expected)

    def test_exported_c_waits_as_little(self) -> None:
        expected, _ = self.run_counting(repeated(SPELLINGS["two_dot_products"]), WAITING)
        self.gpuc("emit p.mi --to c -o out --features subgroup_shuffle")
        compile_c(GPUC, self.folder / "program", str(self.folder / "out/p.c"), *SANITIZER_SOURCES)
        loader = Path(os.environ["FAILING_LOADER"]).resolve().parent
        variables = {"GPUC_FORCE_STAGING": "1", "LD_LIBRARY_PATH": str(loader), "LOADER_LOG": "log"}
        printed = subprocess.run(["./program"], cwd=self.folder, env=ENVIRONMENT | variables,
                                 capture_output=True, text=True, check=True).stdout.split()
        calls = dict(map(str.split, (self.folder / "log").read_text().splitlines()))
        self.assertLess(int(calls["WaitForFences"]), STEPS / 3)
        # Its kernels are compiled for another profile, and so add in another order.
        for found, wanted in zip(printed, expected.split(), strict=True):
            self.assertAlmostEqual(float(found) / float(wanted), 1, places=5)

    def test_the_report_says_which_totals_wait(self) -> None:
        (self.folder / "p.mi").write_text(repeated(SPELLINGS["norm"]))
        report = self.gpuc("check p.mi --report").stdout
        self.assertIn("  the host goes on without: norm\n", report)
        self.assertIn("  takes on the device: by\n", report)
        self.assertIn("  the host waits for: total\n", report)


class Faults(ProgramTest):
    OPENING = """\
gpu var x = Array<f32, 64>()
gpu var few = Array<i32, 4>()
forall i in 0..64: x[i] = 2.0
for step in 0..6
    if step < 3: println(f"step {step}")
    var total = 0.0
    var count = 0
    forall i in 0..64
        total += x[i]
        count += 1
"""
    # Both fault in step 4.
    TOO_LARGE = ("let big = total * (1e37 if step == 4 else 1.0)\n"
                 "forall i in 0..64: x[i] = 2.0 if big > 0.0 else 1.0\n")
    OUT_OF_RANGE = "forall i in 0..1: few[i + step] = 1\n"

    def expect(self, lines: str, code: str, line: int, printed: int = 3) -> str:
        body = "".join(f"    {text}\n" for text in lines.splitlines())
        (self.folder / "p.mi").write_text(f'{self.OPENING}{body}println("the end")\n')
        waited = self.gpuc("run p.mi --device software", PROGRAM_AT_FAULT, GPUC_TUNING=WAITING)
        self.assertRegex(waited.stderr, rf"p.mi:{line}:\d+: error\[{code}\]")
        self.assertEqual(len(waited.stdout.splitlines()), printed)
        for tuning in (FORWARDING, LATE):
            result = self.gpuc("run p.mi --device software", PROGRAM_AT_FAULT, GPUC_TUNING=tuning)
            self.assertEqual((result.stdout, result.stderr), (waited.stdout, waited.stderr))
        return waited.stderr

    def test_a_float_that_would_be_infinite(self) -> None:
        message = self.expect(self.TOO_LARGE, "MER_RT_003", 12)
        self.assertIn(f"`big` is {128 * 1e37:.1f}, which does not fit", message)

    def test_an_int_that_does_not_fit(self) -> None:
        self.expect("let big = count * step * 10000000\n"
                    "forall i in 0..4: few[i] = big", "MER_RT_003", 12)

    def test_a_division_by_zero(self) -> None:
        self.expect("let q = 100 / (count - 60 - step)\n"
                    "forall i in 0..4: few[i] = q", "MER_RT_001", 11)

    def test_nothing_is_printed_after_a_failed_assertion(self) -> None:
        self.expect('assert(total > 200.0 * step as float, "too small")\n'
                    "forall i in 0..64: x[i] = total / 64.0", "MER_RT_005", 11, printed=2)

    def test_a_failed_check_outranks_the_faults_that_follow(self) -> None:
        self.expect(self.TOO_LARGE + self.OUT_OF_RANGE, "MER_RT_003", 12)
        self.expect(self.TOO_LARGE + 'if step == 5: panic("later")', "MER_RT_003", 12)

    def test_an_earlier_fault_of_a_kernel_outranks_a_check(self) -> None:
        self.expect(self.OUT_OF_RANGE + self.TOO_LARGE, "MER_RT_011", 11)

    def test_a_fault_in_a_kernel_that_takes_a_future(self) -> None:
        self.expect("let by = count - 60 - step\n"
                    "forall i in 0..4: few[i] = 8 / by", "MER_RT_001", 12)


def single(x: float) -> float:
    return ctypes.c_float(x).value


def divide(a: float, b: float) -> float:
    if b != 0:
        return a / b
    return math.nan if a == 0 or a != a else math.copysign(math.inf, a) * math.copysign(1, b)


def saturate(x: float, lowest: int, highest: int) -> int:
    return 0 if x != x else lowest if x <= lowest else highest if x >= highest else int(x)


def wrap(n: int, bits: int = 64) -> int:
    return (n + 2 ** (bits - 1)) % 2 ** bits - 2 ** (bits - 1)


def quotient(m: int, n: int) -> int:
    return abs(m) // abs(n) * (1 if (m < 0) == (n < 0) else -1)


def single_of_integer(n: int) -> float:
    """Keeps one more bit for all that it drops, so that only the last step rounds."""
    drop = max(abs(n).bit_length() - 40, 0)
    return single(math.copysign((abs(n) >> drop | (abs(n) % 2 ** drop != 0)) << drop, n))


REALS: dict[str, Callable[[float, float, int], float]] = {
    "a + b": lambda a, b, m: a + b,
    "a - b": lambda a, b, m: a - b,
    "a * b": lambda a, b, m: a * b,
    "a / b": lambda a, b, m: divide(a, b),
    "sqrt(a)": lambda a, b, m: math.nan if a < 0 else math.sqrt(a),
    "floor(a)": lambda a, b, m: math.copysign(math.floor(a), a) if math.isfinite(a) else a,
    "ceil(a)": lambda a, b, m: math.copysign(math.ceil(a), a) if math.isfinite(a) else a,
    "-abs(a)": lambda a, b, m: -abs(a),
    "min(a, b)": lambda a, b, m: b if b < a or b != b else a,
    "max(a, b)": lambda a, b, m: b if b > a or b != b else a,
    "(a if a <= b else 1.5)": lambda a, b, m: a if a <= b else 1.5,
    "(a as f32 * b as f32) as f64": lambda a, b, m: single(single(a) * single(b)),
    "(a as f32 / b as f32 - 0.1 as f32) as f64":
        lambda a, b, m: single(single(divide(single(a), single(b))) - single(0.1)),
    "m as f64": lambda a, b, m: float(m),
    "m as u64 as f64": lambda a, b, m: float(m % 2 ** 64),
    "m as f32 as f64": lambda a, b, m: single_of_integer(m),
}
WHOLES: dict[str, Callable[[float, float, int, int], int]] = {
    "m + n": lambda a, b, m, n: m + n,
    "m * n - n": lambda a, b, m, n: m * n - n,
    "m / (n | 1)": lambda a, b, m, n: quotient(m, n | 1),
    "m % (n | 1)": lambda a, b, m, n: m - quotient(m, n | 1) * (n | 1),
    "(m as u32 / (n as u32 | 1)) as i64": lambda a, b, m, n: m % 2 ** 32 // (n % 2 ** 32 | 1),
    "(m & n) ^ ~abs(n)": lambda a, b, m, n: (m & n) ^ ~abs(n),
    "min((-m) as i8, n as i8) as i64": lambda a, b, m, n: min(wrap(-m, 8), wrap(n, 8)),
    "max(m as u64, n as u64) as i64": lambda a, b, m, n: max(m % 2 ** 64, n % 2 ** 64),
    "(m << (n & 63)) ^ (m >> (n & 31))": lambda a, b, m, n: (m << (n & 63)) ^ (m >> (n & 31)),
    "(m as u32 >> 5) as i64": lambda a, b, m, n: m % 2 ** 32 >> 5,
    "a as i64": lambda a, b, m, n: saturate(a, -2 ** 63, 2 ** 63 - 1),
    "a as u16 as i64": lambda a, b, m, n: saturate(a, 0, 65535),
    "(m if (a == b or m < n) and not (a != a) else n)":
        lambda a, b, m, n: m if (a == b or m < n) and a == a else n,
}


class Arithmetic(ProgramTest):
    """Holds the evaluator, and the host's own steps, against Python."""

    COUNT = int(os.environ.get("COUNT", 500))
    EDGES = [0.0, -0.0, 1.0, -1.0, 3.0, math.inf, -math.inf, math.nan, 5e-324, 2.0 ** -1022,
             sys.float_info.max, 2.0 ** 128 - 2.0 ** 103, 2.0 ** -149, 2.0 ** -150, 2.0 ** 63,
             -2.0 ** 63, 1 + 2.0 ** -52, 2.0 ** -53, 1 + 2.0 ** -24]

    def real(self, random: Random) -> float:
        any_bits: float = struct.unpack("d", random.randbytes(8))[0]
        return random.choice([any_bits, random.choice(self.EDGES), random.uniform(-4, 4),
                              math.ldexp(random.uniform(-1, 1), random.randint(-155, 130)),
                              math.ldexp(random.randint(1, 99), random.randint(-1074, -1000))])

    def whole(self, random: Random) -> int:
        return random.choice([wrap(random.getrandbits(64)) >> random.randrange(64), -2 ** 63, -1,
                              2 ** 60 + 2 ** 36 + 1, random.randint(-9, 9)])

    def run_on(self, tuning: str, **inputs: bytes) -> tuple[bytes, bytes, int]:
        for name, data in inputs.items():
            (self.folder / f"{name}.bin").write_bytes(data)
        words = " ".join(f"{name}={name}.bin" for name in (*inputs, "reals", "wholes"))
        _, calls = self.count_calls(f"run p.mi {words}", GPUC_TUNING=tuning)
        return ((self.folder / "reals.bin").read_bytes(), (self.folder / "wholes.bin").read_bytes(),
                calls["WaitForFences"])

    def test_every_operation(self) -> None:
        lines = [f"let r{k} = {text}" for k, text in enumerate(REALS)]
        lines += ["forall i in 0..1", *(f"    found[k, {k}] = r{k}" for k in range(len(REALS)))]
        lines += [f"let w{k} = {text}" for k, text in enumerate(WHOLES)]
        lines += ["forall i in 0..1", *(f"    counted[k, {k}] = w{k}" for k in range(len(WHOLES)))]
        (self.folder / "p.mi").write_text(f"""\
use system.math
const N = {self.COUNT}
fn main(xs Array<f64, N, 2>, ns Array<i64, N, 2>, reals out Array<f64, N, {len(REALS)}>,
        wholes out Array<i64, N, {len(WHOLES)}>)
    gpu var found = Array<f64, N, {len(REALS)}>()
    gpu var counted = Array<i64, N, {len(WHOLES)}>()
    gpu let floats = xs
    gpu let integers = ns
    for k in 0..N
        var a = xs[0, 0]
        var b = xs[0, 1]
        var m i64 = 0
        var n i64 = 0
        forall i in 0..1
            a = max(a, floats[k, 0])
            b = min(b, floats[k, 1])
            m += integers[k, 0]
            n ^= integers[k, 1]
""" + "".join(f"        {line}\n" for line in lines) + "    reals = found\n    wholes = counted\n")
        random = Random(1)
        cases = [(self.real(random), self.real(random), self.whole(random), self.whole(random))
                 for _ in range(self.COUNT)]
        cases[::9] = [(a, -a * (1 + 2.0 ** -40), m, n) for a, _, m, n in cases[::9]]
        cases[0] = (-math.inf, math.inf, 0, 0)  # where the reductions start
        xs = b"".join(struct.pack("2d", a, b) for a, b, _, _ in cases)
        ns = b"".join(struct.pack("2q", m, n) for _, _, m, n in cases)
        for tuning in (FORWARDING, LATE):
            reals, wholes, waits = self.run_on(tuning, xs=xs, ns=ns)
            self.assertEqual(waits < self.COUNT / 2, tuning == FORWARDING)
            rows = zip(cases, struct.iter_unpack(f"{len(REALS)}d", reals),
                       struct.iter_unpack(f"{len(WHOLES)}q", wholes), strict=True)
            for (a, b, m, n), floats, integers in rows:
                case = f"under {tuning}, of {a!r}, {b!r}, {m} and {n}"
                for (text, real), x in zip(REALS.items(), floats):
                    self.assertEqual(repr(x), repr(real(a, b, m)), f"{text} {case}")
                for (text, whole), k in zip(WHOLES.items(), integers):
                    self.assertEqual(k, wrap(whole(a, b, m, n)), f"{text} {case}")

    def test_totals_of_many_records_are_the_hosts(self) -> None:
        (self.folder / "p.mi").write_text("""\
use system.math
const N = 600
fn main(xs Array<f32, 24, N>, reals out Array<f64, 24, 5>, wholes out Array<i64, 24, 3>)
    gpu var found = Array<f64, 24, 5>()
    gpu var counted = Array<i64, 24, 3>()
    gpu let terms = xs
    var running = 0.1
    for k in 0..24
        var total = 0.0
        var narrow f32 = 1.0
        var wide f64 = 0.0
        var least f32 = 1e30
        var count = -5
        var bits u8 = 3
        var most i32 = -7
        forall i, j in 0..N, 0..16
            total += terms[k, i] * (j + 1) as f32
            running -= min(abs(terms[k, i]), 1.0) if terms[k, i] == terms[k, i] else 0.0
            narrow += terms[k, i]
            least = min(least, terms[k, i])
            count += 1 if terms[k, i] > 0.0 else 0
            bits += (i * j) as u8
            most = max(most, to_bits(terms[k, i]) as i32)
        forall i, j in 0..N, 0..16
            wide += terms[k, i] as f64 * 1e-290
        let whole = count as i64
        let narrow_again = narrow as f64
        let least_again = least as f64
        forall i in 0..1
            found[k, 0] = total
            found[k, 1] = running
            found[k, 2] = narrow_again
            found[k, 3] = wide
            found[k, 4] = least_again
            counted[k, 0] = whole
            counted[k, 1] = bits as i64
            counted[k, 2] = most as i64
    reals = found
    wholes = counted
""")
        random = Random(2)
        rows = [[single(math.ldexp(random.uniform(-1, 1), random.randint(low, high)))
                 for _ in range(600)]
                for low, high in [(-30, 30), (-149, -120), (120, 124), (0, 0)] * 6]
        rows[4][77], rows[7][599] = math.inf, math.nan
        rows[8][0], rows[8][300] = math.inf, -math.inf
        xs = b"".join(struct.pack("600f", *row) for row in rows)
        small = ",fold_threads=32"
        reals, wholes, _ = self.run_on(WAITING + small, xs=xs)
        for tuning in (FORWARDING, LATE):
            found, counted, waits = self.run_on(tuning + small, xs=xs)
            self.assertEqual(waits < 24, tuning == FORWARDING)
            self.assertEqual(repr(struct.unpack("120d", found)), repr(struct.unpack("120d", reals)))
            self.assertEqual(counted, wholes)
