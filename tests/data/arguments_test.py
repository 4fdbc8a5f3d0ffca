"""Binding the command line to the parameters of `main`."""
import numpy as np

from harness import BAD_REQUEST, PROGRAM_AT_FAULT, DataTest

VALUES = """\
// Not this line.

// Shows its
// parameters.
fn main(count u8, scale f32 = 1 / 4.0, label String = "none", loud bool = false,
        at Vec2<i32> = Vec2<i32>(1, 2), big u64 = 0)
    println(f"{count} {scale} {label} {loud} {at.x} {at.y} {big}")
"""
PAIR = """\
fn main(a Array<f32, N>, b Array<f32, N>, sum out Array<f32, N>)
    for i in 0..N: sum[i] = a[i] + b[i]
"""


class Values(DataTest):
    def test_a_range_bounds_a_value(self) -> None:
        source = 'fn main(gain f32 in -1.0..0.1 = 0.0, steps int in 1..4 = 2)\n    println(f"{gain} {steps}")\n'
        self.assertEqual(self.program(source, "gain=0.1 steps=3").stdout, "0.1 3\n")
        for word, limits in [("steps=4", "1..4"), ("steps=0", "1..4"), ("gain=nan", "-1.0..0.1")]:
            self.assertIn(f"must be in {limits}", self.program(source, word, BAD_REQUEST).stderr)
        self.assertIn("in 1..4, default: 2", self.program(source, "--help").stdout)

    def test_defaults_fill_what_is_left_out(self) -> None:
        self.assertEqual(self.program(VALUES, "count=7").stdout, "7 0.25 none false 1 2 0\n")

    def test_words_come_in_any_order_among_the_options(self) -> None:
        words = "loud=true at=-3,4 --device reference label=a=b scale=-2e3 count=0xff big=18446744073709551615"
        self.assertEqual(
            self.program(VALUES, words).stdout, "255 -2000.0 a=b true -3 4 18446744073709551615\n"
        )

    def test_a_whole_number_may_be_written_as_a_float(self) -> None:
        self.assertEqual(self.program(VALUES, "count=1e2 big=1_000").stdout.split()[::6], ["100", "1000"])

    def test_a_mistake_is_named(self) -> None:
        for words, parts in [
            ("", ["count="]), ("count=256", ["256", "u8"]), ("count=-1", ["-1", "u8"]),
            ("count=1.5", ["whole"]), ("count=ten", ["ten", "not a number"]), ("count=", ["count="]),
            ("count=true", ["not a number"]), ("count=1 count=2", ["twice"]), ("7", ["count=7"]),
            ("count = 7", ["no spaces"]), ("count=1 scale=1,5", ["decimal point"]),
            ("count=1 scale=1e39", ["f32"]), ("count=1 scale=1.5x", ["1.5x"]),
            ("count=1 loud=yes", ["true"]), ("count=1 at=1", ["2 numbers"]),
            ("count=1 at=1,2,3", ["2 numbers"]), ("count=1 big=18446744073709551616", ["u64"]),
            ("--count=1", ["count=VALUE"]),
            ("count=1 sclae=2", ["did you mean `scale`"]), ("zzz=1", ["`count`", "`big`"]),
        ]:
            with self.subTest(words):
                result = self.program(VALUES, words, BAD_REQUEST)
                self.assertEqual(result.stdout, "")
                for part in parts:
                    self.assertIn(part, result.stderr)

    def test_a_script_takes_nothing(self) -> None:
        self.assertIn("n=1", self.program('println("ran")\n', "n=1", BAD_REQUEST).stderr)

    def test_help_has_the_types_the_defaults_and_the_comment(self) -> None:
        text = self.program(VALUES, "--help").stdout
        self.assertIn("gpuc run p.mi count=NUMBER [scale=NUMBER]", text)
        self.assertIn("\nShows its\nparameters.\n", text)
        self.assertNotIn("Not this line", text)
        self.assertRegex(text, r"count +u8 +required")
        self.assertRegex(text, r"scale +f32 +default: 1 / 4.0")

    def test_help_takes_a_block_comment(self) -> None:
        text = self.program("/*\n * One.\n *\n * Two.\n */\nfn main(n int)\n    return\n", "--help").stdout
        self.assertIn("\n\nOne.\n\nTwo.\n\nParameters", text)

    def test_help_does_not_run_a_script(self) -> None:
        self.assertNotIn("ran\n", self.program('println("ran")\n', "--help").stdout)


class Sizes(DataTest):
    def test_inputs_must_agree_on_a_name(self) -> None:
        self.write("two.csv", "1\n2\n")
        self.write("three.csv", "1\n2\n3\n")
        self.program(PAIR, "a=two.csv b=two.csv sum=sum.csv")
        self.assertEqual(self.read("sum.csv"), b"2.0\n4.0\n")
        message = self.program(PAIR, "a=two.csv b=three.csv sum=s.csv", BAD_REQUEST).stderr
        self.assertRegex(message, "`N` is 2 in a=two.csv, and 3 in b=three.csv")

    def test_one_input_must_agree_with_itself(self) -> None:
        self.write("wide.csv", "1,2,3\n4,5,6\n")
        self.expect_refusal("f32, N, N", "wide.csv", "`N` is 2")
        self.expect_refusal("f32, N, 2", "wide.csv", "2 x 3", "? x 2")

    def test_an_output_starts_as_zeros_of_a_size_worked_out_from_the_rest(self) -> None:
        source = "fn main(grid out Array<i32, n, N * 2>, xs Array<f32, N>, n int = 3)\n    grid[0, 1] = 9\n"
        self.write("xs.txt", "1 2")
        self.program(source, "xs=xs.txt grid=g.npy")
        self.expect_equal(self.numpy("g.npy"), [[0, 9, 0, 0], [0] * 4, [0] * 4])
        self.assertIn("-1", self.program(source, "xs=xs.txt grid=g.npy n=-1", PROGRAM_AT_FAULT).stderr)

    def test_an_open_output_takes_the_size_of_what_is_assigned(self) -> None:
        source = """\
fn main(xs Array<i32, N>, kept out Array<i32, M>, doubled out List<i32>, floor i32)
    println(f"{kept.length()}")
    if floor > 100: return
    kept = xs.filter(fn(x i32) bool: x > floor)
    for x in kept: doubled.push(2 * x)
"""
        self.write("xs.csv", "5,1,7")
        self.assertEqual(self.program(source, "xs=xs.csv kept=k.npy doubled=d.npy floor=2").stdout, "0\n")
        self.expect_equal(self.numpy("k.npy"), [5, 7])
        self.expect_equal(self.numpy("d.npy"), [10, 14])
        self.program(source, "xs=xs.csv kept=k.npy doubled=d.npy floor=101")
        self.assertEqual(self.numpy("k.npy").shape, (0,))

    def test_an_open_output_keeps_its_other_sizes(self) -> None:
        source = "fn main(xs Array<f32, N>, rows out Array<f32, M, N>, w int)\n    rows = Array<f32, 4, w>()\n"
        self.write("xs.csv", "5,1,7")
        self.program(source, "xs=xs.csv rows=r.npy w=3")
        self.assertEqual(self.numpy("r.npy").shape, (4, 3))
        self.program(source, "xs=xs.csv rows=other.npy w=2", PROGRAM_AT_FAULT)
        self.assertNotIn("other.npy", self.names())

    def test_an_input_may_have_a_default(self) -> None:
        source = 'fn main(weights Array<int, N> = [1, 2, 1])\n    println(f"{N} {weights.sum()}")\n'
        self.write("w.csv", "5,6")
        self.assertEqual(self.program(source).stdout, "3 4\n")
        self.assertEqual(self.program(source, "weights=w.csv").stdout, "2 11\n")

    def test_the_fields_of_an_element_are_one_more_axis(self) -> None:
        source = """\
struct Body implements Accelerable
    id u8
    at Vec3<f32>
fn main(bodies Array<Body, N>, places out Array<Vec3<f32>, N>, same out Array<Body, N>)
    for i in 0..N: places[i] = bodies[i].at * (bodies[i].id as f32)
    same = bodies
"""
        self.write("b.csv", "id,x,y,z\n2,1,2,3\n3,.5,0,1\n")
        self.program(source, "bodies=b.csv places=p.npy same=s.bin")
        self.expect_equal(self.numpy("p.npy"), [[2, 4, 6], [1.5, 0, 3]])
        packed = np.array([(2, (1, 2, 3)), (3, (0.5, 0, 1))], "u1, 3<f4")
        self.assertEqual(self.read("s.bin"), packed.tobytes())
        self.program(source, "bodies=s.bin places=p.npy same=s.csv")
        self.assertEqual(self.read("s.csv"), b"id,at.x,at.y,at.z\n2,1.0,2.0,3.0\n3,0.5,0.0,1.0\n")


class RawData(DataTest):
    def test_the_length_of_the_file_settles_one_size(self) -> None:
        numbers = np.arange(6, dtype="<i2")
        self.write("a.bin", numbers.tobytes())
        self.expect_equal(self.load("i16, N, 3", "a.bin"), numbers.reshape(2, 3))
        self.expect_refusal("i16, N, 4", "a.bin", "12 bytes", "multiple of 8")
        self.expect_refusal("i16, 5", "a.bin", "12 bytes", "10")
        self.expect_refusal("i16, H, W", "a.bin", "more than one size")

    def test_other_parameters_settle_the_rest(self) -> None:
        source = 'fn main(a Array<u8, H, width>, width int)\n    println(f"{a}")\n'
        self.write("a.bin", bytes(range(6)))
        self.assertEqual(self.program(source, "a=a.bin width=2").stdout, "[[0, 1], [2, 3], [4, 5]]\n")
