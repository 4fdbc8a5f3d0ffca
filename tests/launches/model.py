"""The model device: its counts against values worked out on paper, its samples and its findings."""
import json
from typing import Any

from harness import MACHINE_AT_FAULT, PROGRAM_AT_FAULT, SUCCESS, WRONG_USAGE, ProgramTest, Result

Figures = dict[str, Any]

# The body begins on line 4.
KERNEL = """\
gpu fn k(a Array<{element}, 4096>, b out Array<{element}, 4096>, n int)
    shared tile Array<{tile}>
    let t = kernel.thread_idx.x
    {body}
gpu let a = Array<{element}, 4096>()
gpu var b = Array<{element}, 4096>()
k(a, b, {n}).launch(Dim3(1, 1, 1), Dim3({threads}, 1, 1))
"""
LARGE = 1 << 26


class ModelTest(ProgramTest):
    def run_model(self, source: str, words: str = "", status: int = SUCCESS,
                  **variables: str) -> Result:
        (self.folder / "p.mi").write_text(source)
        return self.gpuc(f"run p.mi --device model {words}", status, **variables)

    def profile(self, source: str, words: str = "", **variables: str) -> tuple[Figures, Result]:
        result = self.run_model(source, f"--profile --profile-json p.json {words}", **variables)
        return json.loads((self.folder / "p.json").read_text()), result

    def kernel(self, *body: str, element: str = "f32", tile: str = "f32, 1", threads: int = 32,
               n: int = 0) -> tuple[Figures, str]:
        figures, result = self.profile(KERNEL.format(
            body="\n    ".join(body), element=element, tile=tile, threads=threads, n=n))
        return figures["kernels"][0], result.stderr

    def line(self, kernel: Figures, number: int) -> Figures:
        return next(line for line in kernel["lines"] if line["line"] == number)

    def access(self, kernel: Figures, number: int, array: str) -> Figures:
        accesses = self.line(kernel, number)["accesses"]
        (found,) = (each for each in accesses if each["array"] == array)
        return found


class Sectors(ModelTest):
    def test_one_warp(self) -> None:
        cases = {  # the element and its index: the sectors, the least and the bytes
            "coalesced": ("f32", "t", 4, 4, 128),
            "reversed": ("f32", "31 - t", 4, 4, 128),
            "misaligned": ("f32", "t + 1", 5, 4, 128),
            "aligned to a sector only": ("f32", "t + 8", 4, 4, 128),
            "every other element": ("f32", "2 * t", 8, 4, 128),
            "a column": ("f32", "64 * t", 32, 4, 128),
            "broadcast": ("f32", "7", 1, 1, 128),
            "two far elements": ("f32", "t / 16 * 100", 2, 1, 128),
            "bytes": ("u8", "t", 1, 1, 32),
            "doubles": ("f64", "t", 8, 8, 256),
            "vectors": ("Vec4<f32>", "t", 16, 16, 512),
            "padded vectors": ("Vec3<f32>", "t", 16, 12, 384),
        }
        for name, (element, index, *wanted) in cases.items():
            with self.subTest(name):
                kernel, _ = self.kernel(f"b[t] = a[{index}]", element=element)
                load = self.access(kernel, 4, "a")
                self.assertEqual([load["sectors"], load["least_sectors"], load["bytes"]], wanted)
                self.assertEqual((load["requests"], load["op"]), (1, "load"))

    def test_a_short_warp_and_a_branch_leave_lanes_out(self) -> None:
        kernel, _ = self.kernel("if t % 2 == 0", "    b[t] = a[t]", threads=40)
        store = self.access(kernel, 5, "b")
        # Elements 0 to 30 lie in 4 sectors and would fit 2; 32 to 38 lie in one.
        self.assertEqual((store["requests"], store["sectors"], store["least_sectors"]), (2, 5, 3))
        self.assertEqual((kernel["threads"], kernel["groups"], kernel["stored_bytes"]), (40, 1, 80))

    def test_lanes_that_skip_an_access_wait_for_the_next_iteration(self) -> None:
        kernel, _ = self.kernel("var s = 0.0", "for j in 0..n", "    if (t + j) % 4 == 0",
                                "        s += a[32 * j + t]", "b[t] = s", n=50)
        load = self.access(kernel, 7, "a")
        # In each iteration, 8 lanes take every fourth element of one row.
        self.assertEqual((load["requests"], load["sectors"], load["least_sectors"]), (50, 200, 50))

    def test_a_wide_access_counts_under_its_array(self) -> None:
        figures, _ = self.profile("gpu let a = Array<Vec4<f32>, 65536>()\n"
                                  "gpu var b = Array<Vec4<f32>, 65536>()\n"
                                  "forall i in 0..65536\n"
                                  "    b[i] = a[i]\n", GPUC_TUNING="min_work=0")
        load = self.access(figures["kernels"][0], 4, "a")
        self.assertEqual((load["bytes"], load["sectors"]), (1 << 20, 1 << 15))


class Banks(ModelTest):
    def test_loads(self) -> None:
        cases = {  # the array, the index: the turns and the conflicts
            "a row": ("f32, 32, 32", "3, t", 1, 0),
            "a column": ("f32, 32, 32", "t, 3", 32, 31),
            "a padded column": ("f32, 32, 33", "t, 3", 1, 0),
            "a column padded by two": ("f32, 32, 34", "t, 3", 2, 1),
            "broadcast": ("f32, 32, 32", "3, 3", 1, 0),
            "two words of one bank": ("f32, 32, 32", "t % 2, 0", 2, 1),
            "doubles, two turns at least": ("f64, 32, 32", "3, t", 2, 0),
            "bytes, a word each": ("u8, 32, 32", "t, 3", 32, 31),
        }
        for name, (tile, index, *wanted) in cases.items():
            with self.subTest(name):
                kernel, _ = self.kernel(f"b[t] = tile[{index}] as f32", tile=tile)
                load = self.access(kernel, 4, "tile")
                self.assertEqual([load["shared_turns"], load["bank_conflicts"]], wanted)

    def test_atomic_calls_on_one_word_take_turns(self) -> None:
        kernel, _ = self.kernel("atomic_add(tile, t % 4, 1)", tile="Atomic<i32>, 4")
        self.assertEqual(self.access(kernel, 4, "tile")["shared_turns"], 8)


class Instructions(ModelTest):
    def test_a_warp_runs_a_loop_as_long_as_its_longest_lane(self) -> None:
        kernel, _ = self.kernel("var s = a[t]", "for j in 0..t + n", "    s = s * s", "b[t] = s",
                                threads=64, n=1)
        line = self.line(kernel, 6)
        self.assertEqual(line["instructions"], 32 + 64)
        self.assertEqual(line["lane_instructions"], 64 * 65 // 2)

    def test_a_warp_runs_both_arms_only_if_its_lanes_part(self) -> None:
        for limit, wanted in ((32, (1, 1)), (40, (2, 1)), (16, (1, 2))):
            kernel, _ = self.kernel("if t < n", "    b[t] = 1.0", "else", "    b[t + 64] = a[t]",
                                    threads=64, n=limit)
            self.assertEqual(tuple(self.access(kernel, line, "b")["requests"] for line in (5, 7)),
                             wanted)


class Advice(ModelTest):
    def test_a_slow_kernel_is_told_why(self) -> None:
        _, table = self.kernel("b[t] = a[64 * t]")
        self.assertIn("on line 4, a warp reads `a` in 32 sectors of 32 bytes, where 4 would do",
                      table)
        _, table = self.kernel("b[t] = tile[t, 0]", tile="f32, 32, 32")
        self.assertIn("on line 4, a warp reads `tile` in 32 turns of shared memory", table)
        _, table = self.kernel("var s = a[t]", "for j in 0..n: s = s * s", "b[t] = s", n=5000)
        self.assertIn("a launch has 32 threads", table)
        _, table = self.kernel("var s = a[t]", "if t == 0", "    for j in 0..n: s = s * s",
                               "b[t] = s", n=100)
        self.assertIn("on line 6, only 1 of a warp's 32 threads", table)

    def test_a_sound_one_is_not(self) -> None:
        _, table = self.kernel("b[t] = a[t + 1] + tile[t, 0]", tile="f32, 32, 33")
        self.assertNotIn("slow", table)
        self.assertIn("no GPU was measured", table)


class Samples(ModelTest):
    FILL = (f"gpu var a = Array<i32, {LARGE}>()\n"
            f"forall i in 0..{LARGE}: a[i] = 3 * i % 1021 * (i % 7)\n")

    def test_a_sample_is_scaled_to_the_launch(self) -> None:
        figures, result = self.profile(self.FILL)
        (kernel,) = figures["kernels"]
        self.assertTrue(kernel["sampled"])
        self.assertLess(kernel["counted_groups"], kernel["groups"] / 2)
        self.assertEqual((kernel["stored_bytes"], kernel["sectors"]), (4 * LARGE, LARGE // 8))
        self.assertIn("estimated from", result.stderr)

    def test_a_sample_is_spread_over_the_launch(self) -> None:
        figures, _ = self.profile(f"gpu var a = Array<i32, {LARGE}>()\n"
                                  f"forall i in 0..{LARGE}\n    if i >= {LARGE // 4}: a[i] = i\n")
        self.assertAlmostEqual(figures["kernels"][0]["stored_bytes"] / (3 * LARGE), 1, delta=0.02)

    def test_repeats_add_up(self) -> None:
        figures, _ = self.profile(f"gpu var a = Array<i32, {LARGE}>()\n"
                                  f"for _ in 0..1000\n    forall i in 0..{LARGE}: a[i] = i\n")
        (kernel,) = figures["kernels"]
        self.assertEqual((kernel["launches"], kernel["stored_bytes"]), (1000, 4000 * LARGE))

    def test_output_stops_at_the_first_result_that_was_left_out(self) -> None:
        figures, result = self.profile(
            self.FILL + 'let head = a.slice(0..4)\nprintln(f"{head[3]}")\n'
            'let more = a.slice(0..9000000)\nprintln(f"{more[3]}")\neprintln("late")\n')
        self.assertEqual(result.stdout, "27\n")
        self.assertNotIn("late\n", result.stderr)
        self.assertIn("withheld", result.stderr)
        self.assertEqual((figures["output_withheld"], figures["ended_early"]), (True, False))

    def test_what_comes_from_missing_data_is_missing_too(self) -> None:
        uses = {
            "a small launch": f"gpu var b = Array<i32, 9999>()\n"
                              f"forall i in 0..9999: b[i] = a[{LARGE - 1} - 6000 * i]\n"
                              'let h = b\nprintln(f"{h[0]}")\n',
            "a copy": 'gpu let b = a\nlet h = b.slice(0..9000000)\nprintln(f"{h[0]}")\n',
            "a reduction": f'var top = 0\nforall i in 0..{LARGE}: top = max(top, a[i])\n'
                           'println(f"{top}")\n',
            "a trace": 'forall i in 0..9999: trace(f"value {a[6000 * i]}")\n',
        }
        for name, use in uses.items():
            with self.subTest(name):
                figures, result = self.profile("use system.math\n" + self.FILL + use)
                self.assertEqual((result.stdout, figures["output_withheld"]), ("", True))
                self.assertNotIn("value", result.stderr)

    def test_no_file_is_written_from_missing_data(self) -> None:
        (self.folder / "old.npy").write_text("old")
        self.profile(self.FILL + 'let h = a.slice(0..9000000)\nsave("old.npy", h)\n')
        self.profile("fn main(result out Array<i32, 1>)\n"
                     + "".join(f"    {line}\n" for line in self.FILL.splitlines())
                     + "    result[0] = a.slice(0..9000000)[0]\n", "result=old.npy")
        self.assertEqual((self.folder / "old.npy").read_text(), "old")

    def test_a_fault_from_missing_data_is_not_reported(self) -> None:
        figures, result = self.profile(
            f"gpu var a = Array<i32, {LARGE}>()\nforall i in 0..{LARGE}: a[i] = i + 1\n"
            "gpu var b = Array<i32, 9999>()\nforall i in 0..9999: b[i] = 5 / a[6000 * i]\n"
            "let h = a.slice(0..9000000)\nvar s = 0\nfor i in 0..9000: s += 1 / h[1000 * i]\n")
        self.assertNotIn("error", result.stderr)
        self.assertTrue(figures["ended_early"])

    def test_indices_from_an_earlier_sample(self) -> None:
        source = (f"gpu var at = Array<i32, {LARGE}>()\ngpu let a = Array<f32, {LARGE}>()\n"
                  f"gpu var b = Array<f32, {LARGE}>()\n"
                  f"forall i in 0..{LARGE}: at[i] = i % 4096 * 64\n"
                  f"forall i in 0..{LARGE}\n    b[i] = a[at[{{}}]]\n")
        gather = self.profile(source.format("i"), "--no-fuse")[0]["kernels"][1]
        # No two lanes share a sector. On the zeros that the sample left, all would.
        self.assertEqual((gather["unreliable"], self.access(gather, 6, "a")["sectors"]),
                         (False, LARGE))
        figures, result = self.profile(source.format(f"(i + {LARGE // 3}) % {LARGE}"), "--no-fuse")
        self.assertTrue(figures["kernels"][1]["unreliable"])
        self.assertIn("unreliable", result.stderr)

    def test_a_small_run_is_exact(self) -> None:
        figures, result = self.profile('gpu let a = Array<int, 10000>()\nvar s = 0\n'
                                       'forall i in 0..10000: s += i + a[i]\nprintln(f"{s}")\n')
        self.assertEqual((result.stdout, figures["kernels"][0]["sampled"]), ("49995000\n", False))

    def test_no_sample_computes_everything(self) -> None:
        source = ("gpu var a = Array<u32, 131072>()\n"
                  "forall i in 0..131072\n    var x = i as u32\n"
                  "    for _ in 0..600: x = x * 3 + 1\n    a[i] = x\n"
                  'let h = a\nprintln(f"{h[131071]}")\n')
        self.assertEqual(self.profile(source)[1].stdout, "")
        wanted = (3 ** 600 * 131071 + (3 ** 600 - 1) // 2) % 2 ** 32
        self.assertEqual(self.profile(source, "--no-sample")[1].stdout, f"{wanted}\n")


class Findings(ModelTest):
    EXCHANGE = ("@independent\ngpu fn k(at Array<i32, 64>, b out Array<i32, 64>)\n"
                "    shared s Array<i32, 64>\n    let t = kernel.thread_idx.x\n"
                "    s[t] = t + 1\n    {}\n    b[t] = s[at[t]]\n"
                "gpu let at = Array<i32, 64>()\ngpu var b = Array<i32, 64>()\n"
                'k(at, b).launch(Dim3(1, 1, 1), Dim3(64, 1, 1))\n'
                'let h = b\nprintln(f"{{h[63]}}")\n')

    def test_a_race_in_a_gpu_fn_is_the_programs(self) -> None:
        self.assertEqual(self.run_model(self.EXCHANGE.format("kernel.barrier()")).stdout, "1\n")
        for words in ("", "--profile"):
            result = self.run_model(self.EXCHANGE.format(""), words, PROGRAM_AT_FAULT)
            self.assertIn("p.mi:7:12: error[GPUC_012]", result.stderr)
            self.assertIn("`s[0]`: thread (0, 0, 0) writes it on line 5", result.stderr)

    def test_an_unchecked_index_stays_inside_the_model(self) -> None:
        for array in ("a", "own"):
            result = self.run_model(
                "gpu let at = [1, 1000000]\ngpu var a = Array<int, 2>()\n"
                "gpu var b = Array<int, 2>()\n"
                "forall i in 0..2\n    var own = Array<int, 4>()\n    own[i] = 1\n"
                f"    b[i] = {array}[at[i]]\nlet h = b\n", "--unchecked", PROGRAM_AT_FAULT)
            self.assertIn(f"reaches outside `{array}`, at element 1000000", result.stderr)

    def test_limits(self) -> None:
        source = KERNEL.format(body="b[t] = tile[t]", element="f32", tile="f32, 12289",
                               threads=32, n=0)
        self.assertIn("49152", self.run_model(source, status=MACHINE_AT_FAULT).stderr)
        self.run_model(source.replace("12289", "12288"))

    def test_options_that_need_the_model(self) -> None:
        self.gpuc("run p.mi --device reference --profile-json p.json", WRONG_USAGE)
        self.gpuc("run p.mi --device model --no-sample", WRONG_USAGE)
        self.gpuc("run p.mi --device model --profile-json missing/p.json", WRONG_USAGE)
