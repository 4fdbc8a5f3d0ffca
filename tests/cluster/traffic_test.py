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
        # The CPU device's own blocks are too tall to be shared between three.
        self.assertLess(self.bytes_sent(3, "p.mi")[9], 2.1 * matrix)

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

    def test_a_flat_index_with_its_remainders_spelt_out(self):
        self.write("""use system.math
const N = 64
gpu var a = Array<i32, N, N, N>()
gpu var b = Array<i32, N, N, N>()
for _ in 0..3
    forall i in 0..N * N * N
        let z = i / (N * N)
        let rest = i - z * N * N
        let y = rest >> 6
        let x = rest - (y << 6)
        b[i] = a[(min(z + 1, N - 1) * N + y) * N + x] + i
    swap(a, b)
println(f"{a.slice(N * N * N / 2 - 2..N * N * N / 2)}")
""")
        self.assertEqual(self.bytes_sent(2, "p.mi")[6], 2 * 64 * 64 * WORD)

    def test_a_loop_is_split_along_the_axis_that_its_arrays_are(self):
        """The second loop could be split evenly along `q` too, which is outermost."""
        self.write("""const N = 384
gpu var a = Array<i32, 3, N, N>()
gpu var b = Array<i32, 3, N, N>()
for _ in 0..2
    forall x, y in 0..N, 0..N
        for q in 0..3: a[q, y, x] += b[2 - q, y, x] + y
    forall x, y, q in 0..N, 0..N, 0..3
        b[q, y, x] = a[q, (y + 1) % N, x]
println(f"{b.slice(N * N / 3 - 2..N * N / 3)}")
""")
        sent = self.bytes_sent(3, "p.mi")
        self.assertEqual((sent[5], sent[7]), (0, 2 * 3 * 3 * 384 * WORD))

    def test_a_loop_over_the_rim_is_cut_where_the_grid_is(self):
        self.write("""const N = 601
gpu var a = Array<i32, N, N>()
forall x, y in 0..N, 0..N
    a[y, x] = x + y
forall y in 0..N
    a[y, 0] = a[y, N - 1]
println(f"{a.slice(300 * N..300 * N + 2)}")
""")
        for device in DEVICES:
            self.assertLessEqual(self.bytes_sent(2, "p.mi", GPUC_DEVICE=device)[5], 8 * 601 * WORD)

    def test_loops_whose_results_cost_more_to_gather_stop_being_split(self):
        """The first loop gathers what the second writes, which hands the blame back to it."""
        self.write("""const N = 1000000
gpu var a = Array<i32, N>()
gpu var b = Array<i32, N>()
gpu var c = Array<i32, N>()
for _ in 0..100
    forall i in 0..N
        b[i] = a[a[i] % N] + i % 7
    forall i in 0..N
        c[i] = b[i] + 1
    a = c
println(f"{a.sum()}")
""")
        sent = self.bytes_sent(2, "p.mi --no-fuse", GPUC_THREADS="1")
        self.assertLess(sum(sent.values()), 25 * 1000000 * WORD)

    def test_a_sort_gathers_its_keys_once(self):
        self.write("""const N = 1000000
gpu var a = Array<u32, N>()
forall i in 0..N
    a[i] = (i as u32) * (2654435761 as u32)
a.sort()
println(f"{a.slice(N / 2..N / 2 + 2)}")
""")
        self.assertLess(self.bytes_sent(2, "p.mi")[5], 1.1 * 1000000 * WORD)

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

    def test_the_parts_of_a_reduction_are_found_in_any_order_of_the_variables(self):
        lines = ["gpu var a = Array<i32, 23, 19, 301>()", "gpu var b = Array<i32, 23, 19, 301>()",
                 "var total = 0"]
        ends = {"x": 301, "y": 19, "z": 23}
        for order in ("xyz", "zyx", "yzx"):
            lines += [f"forall {', '.join(order)} in {', '.join(f'0..{ends[k]}' for k in order)}",
                      "    b[z, y, x] = a[22 - z, y, x] + (x + 3 * y + 7 * z) as i32",
                      "    total += b[z, y, x]", "swap(a, b)", 'println(f"{total}")']
        self.write("\n".join(lines) + "\n")
        for device, tuning in (("cpu", "block_work=64"), ("vulkan", "cpu"), ("vulkan", "gpu")):
            self.assertIn(9, self.bytes_sent(3, "p.mi", GPUC_DEVICE=device, GPUC_ALWAYS_SPLIT="1",
                                             GPUC_TUNING=f"{tuning},min_work=0"))

    def test_stores_are_merged_in_memory_that_was_not_zeroed(self):
        """`filter` is given the memory of `used`, of which each rank has written its own part."""
        self.write("""const N = 1000000
gpu var a = Array<i32, N>()
forall i in 0..N
    a[i] = (i + 1) as i32
for round in 0..2
    if round >= 0
        gpu var used = Array<i32, N>()
        forall i in 0..N
            used[i] = -1 - a[N - 1 - i]
        println(f"{used.slice(0..1)}")
    gpu let kept = a.filter(fn(x i32) bool: x > 0)
    println(f"{kept.min()} {kept.slice(5..7)}")
""")
        self.assertIn(11, self.bytes_sent(3, "p.mi", **FORCED))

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

    def test_stores_that_collide_leave_one_of_their_values(self):
        self.write("""const N = 3000
gpu let cell = [0, 1]
gpu var winner = Array<i32, 2>()
gpu var seen = Array<Atomic<i32>, 2>()
@independent
forall i in 0..N
    winner[cell[i % 2]] = (1 << (i / 300)) as i32
forall i in 0..N
    atomic_or(seen, cell[i % 2], (1 << (i / 300)) as i32)
let one = winner
let every = seen
println(f"{one[0] & (one[0] - 1)} {one[1] > 0} {every}")
""")
        self.assertEqual(self.on_ranks(3, "p.mi", **FORCED).stdout, "0 true [1023, 1023]\n")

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
        f"{a} - {a} / {small} * {draw.choice([small, 2])}", f"{a} - (({a} >> 2) << 2)",
        f"TABLE[({a} & {small % 4}) as int] as i32", f"{a} >> {small % 4}", f"{a} << {small % 4}",
        f"min({a}, {b})", f"max({a}, {b})", f"abs({a})", f"-{a}", f"~{a}",
        f"{a} if {b} {draw.choice(['<', '<=', '==', '!=', '>'])} {c} else {b}",
        f"{a} if y > {small} {draw.choice(['and', 'or'])} not ({b} < {c}) else {c}",
        f"({a} as {draw.choice(['u8', 'i8', 'u32'])}) as i32",
    ]) + ")"


class Footprints(ClusterTest):
    def test_one_kernel_with_other_numbers_sizes_and_holders(self):
        """What was worked out for an earlier launch must not be taken for a later one's."""
        self.write("""fn shift(to out Array<i32, H, 320>, old Array<i32, H, 320>, by int, reads int)
    forall x, y in 0..320, 0..H
        to[y, x] += (y + x) as i32
        if reads > 0: to[y, x] += old[(y + by) % H, x] % 1000 + old[(y + 1) % H, x] % 7
fn steps(h int)
    gpu var a = Array<i32, h, 320>()
    gpu var b = Array<i32, h, 320>()
    for k in 0..90
        shift(b, a, k % 3 if k < 30 else k % 37, k % 5)
        if k % 4 > 0: swap(a, b)
        if k % 11 == 0: println(f"{a.slice(h * 160..h * 160 + 1)}")
    println(f"{a.sum()} {b.sum()}")
for h in [60, 90, 60]
    steps(h)
""")
        self.assertIn(2, self.bytes_sent(3, "p.mi", **FORCED))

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
