"""What ranks send each other, and that they print what one process prints."""
import os
import random
import re

from ranks import FORCED, GPUC, SAMPLES, ClusterTest

DEVICES = ("cpu", "vulkan")
WORD = 4
FIRST_SEED = int(os.environ.get("SEED", 0))


class Traffic(ClusterTest):
    def test_the_heat_sample_sends_two_rows_for_each_pair_of_neighbours(self):
        size = 600
        words = f"{SAMPLES}/heat.mi -D N={size} -D SWEEPS_PER_TEST=10 -D TOLERANCE=1000"
        for device, ranks in (("cpu", 1), ("cpu", 2), ("cpu", 3), ("vulkan", 3)):
            with self.subTest(device=device, ranks=ranks):
                sent = self.bytes_sent(ranks, words, GPUC_DEVICE=device)
                # The first sweep reads what every rank holds, and none reads a halo's two ends.
                self.assertEqual(sent[11], 9 * (ranks - 1) * 2 * (size - 2) * WORD)

    def test_a_product_fetches_its_operand_once_and_a_readback_gathers(self):
        self.write("""const N = 384
gpu var a = Array<f32, N, N>()
gpu var b = Array<f32, N, N>()
gpu var c = Array<f32, N, N>()
forall i, j in 0..N, 0..N
    b[i, j] = ((i + 2 * j) % 7) as f32
    a[i, j] = ((i * j) % 5) as f32
for _ in 0..3
    forall i, j in 0..N, 0..N
        var sum f32 = 0.0
        for k in 0..N
            sum += a[i, k] * b[k, j]
        c[i, j] += sum
let result = c
println(f"{result[1, 2]} {result[N - 1, N - 2]}")
""")
        matrix = 384 * 384 * WORD
        for device in DEVICES:
            self.assertEqual(self.bytes_sent(2, "p.mi", GPUC_DEVICE=device),
                             {9: matrix, 14: matrix})

    def test_halos_of_other_spellings(self):
        size, steps = 384, 4
        row = size * WORD
        cases = [  # an update, its planes, and the rows that cross the two borders of two ranks
            ("next[0, y, x] = now[0, (y + 1) % N, x] + now[0, (y + N - 1) % N, x]", 1, 4),
            ("next[0, y, x] = now[0, mod(y - 1, N), mod(x + 1, N)]", 1, 2),
            ("next[y * N + x] = now[max(y - 2, 0) * N + x] + now[min(y + 1, N - 1) * N + x]", 1, 3),
            ("next[0, y, x] = now[0, N - 1 if y == 0 else y - 1, x]", 1, 2),
            ("for q in 0..3: next[q, y, x] = now[q, (y + SHIFTS[q] + N) % N, x]", 3, 12),
            ("for q in 0..3: next[(q * N + y) * N + x] = now[(q * N + (y + 1) % N) * N + x]", 3, 6),
        ]
        lines = ["use system.math", f"const N = {size}", "const SHIFTS = [-1, 0, 1]"]
        wanted = {}
        for k, (update, planes, rows) in enumerate(cases):
            lines += [f"fn case{k}()",
                      f"    gpu var now = Array<i32, {planes}, N, N>()",
                      f"    gpu var next = Array<i32, {planes}, N, N>()",
                      "    forall x, y in 0..N, 0..N",
                      f"        for q in 0..{planes}: now[q, y, x] = y * 1000 + x + q",
                      f"    for _ in 0..{steps}",
                      "        forall x, y in 0..N, 0..N"]
            wanted[len(lines)] = steps * rows * row
            lines += [f"            {update}",
                      "        now = next" if k % 2 else "        swap(now, next)",
                      "    let last = now",
                      '    println(f"{last.sum()} {last[0, 0, 5]} {last[0, N / 2, 5]}")',
                      f"case{k}()"]
        self.write("\n".join(lines) + "\n")
        sent = self.bytes_sent(2, "p.mi", GPUC_ALWAYS_SPLIT="1")
        self.assertEqual({line: sent[line] for line in wanted}, wanted)

    def test_small_loops_send_nothing(self):
        self.assertEqual(self.bytes_sent(3, f"{SAMPLES}/heat.mi"), {})

    def test_reductions_send_only_records_and_keep_their_bits(self):
        self.write("""use system.random
var total f64 = 0.0
var bins = Array<f32, 8>()
gpu forall i, j in 0..700, 0..900
    let x = normal(1, i, j)
    total += (x as f64) / 3.0
    bins[j % 8] += x
println(f"{total} {bins}")
""")
        for device in DEVICES:
            for ranks in (2, 3):
                self.assertEqual(list(self.bytes_sent(ranks, "p.mi", GPUC_DEVICE=device)), [4])

    def test_what_several_ranks_write_is_merged(self):
        self.write("""use system.math
const N = 3000
gpu var places = Array<int, N>()
gpu var shuffled = Array<u8, N>()
gpu var counts = Array<Atomic<i32>, 5>()
gpu var least = Array<Atomic<i32>, 5>()
gpu var parity = Array<Atomic<u32>, 5>()
var sums = Array<i64, 300>()
var levels = Array<f64, 300>()
forall i in 0..N
    places[i] = (i * 7) % N
@independent
forall i in 0..N
    shuffled[places[i]] = (i % 251) as u8
for round in 0..2
    forall i in 0..N
        atomic_add(counts, places[i] % 5, round + 1)
        atomic_min(least, i % 5, 5 - places[i])
        atomic_xor(parity, i % 5, (i * round) as u32)
forall i in 0..N
    sums[places[i] % 300] += ((i as i64) - 1000) * 3000000019
forall i in 0..N
    levels[i % 300] += ((places[i] - 1500) as f32) * 1.1e20
""" + "".join(f'let {name}_here = {name}\nprintln(f"{{{name}_here}}")\n'
              for name in ("shuffled", "counts", "least", "parity", "sums", "levels")))
        for device in DEVICES:
            sent = self.bytes_sent(3, "p.mi --no-fuse", GPUC_DEVICE=device, **FORCED)
            self.assertLessEqual({13, 16, 20, 22}, set(sent))

    def test_a_loop_whose_order_shows_runs_on_rank_0(self):
        self.write("""const N = 100000
gpu var taken = Array<Atomic<i32>, 1>()
gpu var order = Array<int, N>()
@independent
forall i in 0..N
    order[atomic_add(taken, 0, 1)] = i
var total = 0
forall i in 0..N
    total += order[i]
println(f"{total}")
""")
        sent = self.bytes_sent(3, "p.mi", **FORCED)
        self.assertEqual(list(sent), [8])
        report = self.call([GPUC, "check", "--report", "p.mi"]).stdout
        self.assertEqual(re.findall("on a cluster: (.*)", report), [
            "runs on rank 0, since the order of its atomic calls on `taken` can show",
            "is too small to split between GPUs, and runs on every rank"])

    def test_the_report_and_the_profile(self):
        words = [f"{SAMPLES}/heat.mi", "-DN=600", "-DSWEEPS_PER_TEST=2", "-DTOLERANCE=1000"]
        report = self.call([GPUC, "check", "--report", "--target", "cpu", *words]).stdout
        self.assertEqual(re.findall("on a cluster: (.*)", report), [
            "is split", "is too small to split between processors, and runs on every rank",
            "is split"])
        profile = self.on_ranks(2, " ".join(words) + " --profile").stderr
        self.assertEqual(profile.count("on rank 0 of 2"), 1)
        self.assertRegex(profile, rf"copied +sent transfer ms\n.*heat.mi:11 .* {2 * 598 * WORD} B ")


def random_integer(draw, depth):
    """Of i32s, so that it wraps where it overflows."""
    if depth == 0:
        return draw.choice(["y", "y", "y", "x", "k", "n", "(TABLE[k] as i32)",
                            f"({draw.randint(-9, 70)} as i32)"])
    a, b, c = (random_integer(draw, draw.randrange(depth)) for _ in range(3))
    small = draw.choice([1, 2, 3, 7, 16, 31, 64, 90])
    return "(" + draw.choice([
        f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"{a} * {draw.choice([-3, small, 2**26])}",
        f"{a} / {small}", f"{a} % {small}", f"{a} / (k + 1)", f"{a} % (k + 2)",
        f"{a} & {draw.choice([small, -small, b])}",
        f"{a} | {draw.choice([small, b])}", f"{a} ^ {draw.choice([small, b])}",
        f"{a} >> {small % 4}", f"{a} << {small % 4}",
        f"min({a}, {b})", f"max({a}, {b})", f"abs({a})", f"-{a}", f"~{a}",
        f"{a} if {b} {draw.choice(['<', '<=', '==', '!=', '>'])} {c} else {b}",
        f"{a} if y > {small} {draw.choice(['and', 'or'])} not ({b} < {c}) else {c}",
        f"({a} as {draw.choice(['u8', 'i8', 'u32'])}) as i32",
    ]) + ")"


class Footprints(ClusterTest):
    def test_random_indices_fetch_all_that_they_read(self):
        """A row is too long to be taken for a gap, and each loop finds the array newly written."""
        lines = ["use system.math", "const TABLE = [3, -2, 40, 0]",
                 "gpu var a = Array<i32, 96, 320>()",
                 "fn fill(a out Array<i32, 96, 320>, seed int)", "    forall x, y in 0..320, 0..96",
                 "        a[y, x] = (y + 1) * 1000 + x + seed", "var n i32 = 5"]
        for seed in range(FIRST_SEED, FIRST_SEED + 40):
            draw = random.Random(seed)
            loop = draw.choice(["for step in 0..4", "for step in (y % 3)..4",
                                "for step in 0..min(y, 4)"])
            lines += [f"fill(a, {seed})", "n = (n * 7) % 11", f"var total{seed} i64 = 0",
                      "forall column, row in 0..4, 0..96", "    let x = column as i32",
                      "    let y = row as i32",
                      f"    var walker = {random_integer(draw, 1).replace('k', '1')}",
                      f"    {loop}",
                      "        let k = step as i32",
                      f"        let at = {random_integer(draw, 3)}{draw.choice(['', ' + walker'])}",
                      f"        if at >= 0 and at < 96: total{seed} += a[at, x] as i64",
                      f"        walker += {draw.choice(['n', '-3', 'x'])}",
                      f'println(f"{seed} {{total{seed}}}")']
        self.write("\n".join(lines) + "\n")
        self.assertGreater(len(self.bytes_sent(3, "p.mi --no-fuse", **FORCED)), 20)
