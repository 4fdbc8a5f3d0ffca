#!/usr/bin/env python3
"""Tests of the command itself: options, exit statuses, streams and device selection.

Usage: command.py GPUC [unittest options]
"""
import json
import os
import pty
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import IO, Any

import suite

Result = subprocess.CompletedProcess[str]

GPUC = str(Path(sys.argv[1]).resolve())
CODES_HEADER = Path(__file__).parents[1] / "compiler/diag/codes.h"
SUCCESS, PROGRAM_AT_FAULT, WRONG_USAGE, MACHINE_AT_FAULT = range(4)
NO_DRIVER = {"VK_DRIVER_FILES": "/nonexistent", "VK_ICD_FILENAMES": "/nonexistent"}

PROGRAMS = {
    "host.mi": 'const N = 2\nprintln(f"{N * 21}")\n',
    "device.mi": 'gpu var g = [1, 2]\nforall i in 0..2: g[i] *= 3\nlet h = g\nprintln(f"{h[1]}")\n',
    "wrong.mi": "let fine = 1\nlet a = fine + absent\nfine = 2\n",
    "warns.mi": 'let n = 1\nprintln(f"{--n}")\n',
    "faults.mi": 'var zero = 0\nprintln(f"{1 / zero}")\n',
    "endless.mi": 'forever: println("more")\n',
}


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        for name, source in PROGRAMS.items():
            (self.folder / name).write_text(source)

    def gpuc(
        self, words: str, status: int = SUCCESS, *, env: dict[str, str] | None = None,
        stdin: str = "", stdout: int | IO[str] = subprocess.PIPE, stderr: int = subprocess.PIPE,
    ) -> Result:
        inherited = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"GPUC_DEVICE": "vulkan"}
        result = subprocess.run(
            [GPUC, *words.split()], cwd=self.folder, env=inherited | (env or {}), input=stdin,
            stdout=stdout, stderr=stderr, text=True, timeout=120, check=False,
        )
        self.assertEqual(result.returncode, status, f"gpuc {words}\n{result.stderr}")
        return result


class Formatting(CommandTest):
    UNTIDY, TIDY = "let a=1 +2\n", "let a = 1 + 2\n"

    def untidy(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.UNTIDY)
        return path

    def test_standard_input_goes_to_standard_output(self) -> None:
        for words in ("fmt", "fmt -"):
            self.assertEqual(self.gpuc(words, stdin=self.UNTIDY).stdout, self.TIDY)
        self.assertEqual(self.gpuc("fmt --check", stdin=self.TIDY).stdout, "")
        self.assertEqual(self.gpuc("fmt --check", PROGRAM_AT_FAULT, stdin=self.UNTIDY).stdout, "<stdin>\n")
        self.assertEqual(self.gpuc("fmt", PROGRAM_AT_FAULT, stdin="let = 1\n").stdout, "")

    def test_a_folder_is_checked_and_then_rewritten(self) -> None:
        paths = [self.untidy(name) for name in ("a/b/c.mi", "a/.hidden/d.mi", "a/e.txt")]
        self.assertEqual(self.gpuc("fmt --check a host.mi", PROGRAM_AT_FAULT).stdout, "a/b/c.mi\n")
        self.assertEqual(paths[0].read_text(), self.UNTIDY)
        before = (self.folder / "host.mi").stat()
        self.assertEqual(self.gpuc("fmt a host.mi").stdout, "")
        self.assertEqual([path.read_text() for path in paths], [self.TIDY, self.UNTIDY, self.UNTIDY])
        self.assertEqual((self.folder / "host.mi").stat().st_ino, before.st_ino)
        self.gpuc("fmt --check a")

    def test_a_file_that_does_not_parse_is_left_alone(self) -> None:
        texts = {"broken.mi": b"let a=1\nlet b=(2\n", "wide.mi": self.UNTIDY.encode("utf-16")}
        for name, text in texts.items():
            (self.folder / name).write_bytes(text)
        other = self.untidy("other.mi")
        said = self.gpuc("fmt broken.mi wide.mi other.mi", PROGRAM_AT_FAULT).stderr
        self.assertRegex(said, r"(?s)broken.mi:2:\d+: error.*UTF-16")
        self.assertEqual({name: (self.folder / name).read_bytes() for name in texts}, texts)
        self.assertEqual(other.read_text(), self.TIDY)
        self.assertIn("cannot read absent.mi", self.gpuc("fmt absent.mi", WRONG_USAGE).stderr)

    def test_a_link_and_the_permissions_stay(self) -> None:
        script = self.untidy("real/script.mi")
        script.chmod(0o750)
        (self.folder / "link.mi").symlink_to("real/script.mi")
        self.gpuc("fmt link.mi")
        self.assertTrue((self.folder / "link.mi").is_symlink())
        self.assertEqual((script.read_text(), script.stat().st_mode & 0o777), (self.TIDY, 0o750))

    def test_a_write_that_fails_leaves_the_file_whole(self) -> None:
        path = self.untidy("full/a.mi")
        result = subprocess.run(["sh", "-c", 'ulimit -f 0; exec "$0" fmt "$1"', GPUC, path],
                                capture_output=True, text=True, check=False)
        self.assertEqual((result.returncode, path.read_text()), (WRONG_USAGE, self.UNTIDY), result.stderr)
        self.assertEqual(list(path.parent.iterdir()), [path])

    def test_a_windows_file_stays_one(self) -> None:
        path = self.folder / "windows.mi"
        path.write_bytes(b"\xef\xbb\xbfif true:\r\n\tlet a=1 // caf\xe9 \r\n")
        self.gpuc("fmt windows.mi")
        self.assertEqual(path.read_bytes(), b"\xef\xbb\xbfif true\r\n    let a = 1 // caf\xe9\r\n")
        self.gpuc("fmt --check windows.mi")


class Modules(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        files = {
            "app/main.mi": "use tools.place\nprintln(f\"{PLACE}\")\n@test\nfn found(): assert(PLACE > 0)\n",
            "first/tools/place.mi": "const PLACE = 1\n",
            "second/tools/place.mi": "use tools.two\nconst PLACE = TWO\n",
            "second/tools/two.mi": "const TWO = 2\n",
        }
        for name, text in files.items():
            self.add(name, text)

    def add(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def place(self, options: str, path: str = "") -> str:
        return self.gpuc(f"run app/main.mi {options}", env={"GPUC_PATH": path}).stdout

    def test_the_order_of_search(self) -> None:
        self.assertEqual(self.place("-I absent -I first -I second"), "1\n")
        self.assertEqual(self.place("-Isecond/ -Ifirst"), "2\n")
        self.assertEqual(self.place("", ":absent::second:first"), "2\n")
        self.assertEqual(self.place("-I first", "second"), "1\n")
        self.add("app/tools/place.mi", "const PLACE = 3\n")
        self.assertEqual(self.place("-I first", "second"), "3\n")

    def test_every_command_searches(self) -> None:
        for command in ("check", "test", "tune", "emit -o out --depfile out.d"):
            self.gpuc(f"{command} app/main.mi -I second")
        self.assertIn("second/tools/two.mi", (self.folder / "out.d").read_text())

    def test_a_missing_module_says_where_it_was_looked_for(self) -> None:
        result = self.gpuc("check app/main.mi -I one -I app", PROGRAM_AT_FAULT, env={"GPUC_PATH": "two"})
        self.assertIn("app/tools/place.mi, one/tools/place.mi, two/tools/place.mi\n", result.stderr)

    def test_a_file_that_cannot_be_read_ends_the_search(self) -> None:
        (self.folder / "app/tools/place.mi").mkdir(parents=True)
        result = self.gpuc("check app/main.mi -I first", PROGRAM_AT_FAULT)
        self.assertIn("cannot read the module app/tools/place.mi", result.stderr)

    def test_two_ways_to_a_file_give_one_module(self) -> None:
        self.add("app/shape.mi", "struct Shape\n    side int\n")
        self.add("first/area.mi", "use shape\nfn area(s Shape) int: s.side * s.side\n")
        self.add("app/main.mi", "use shape\nuse area\nprintln(f\"{area(Shape(3))}\")\n")
        self.assertEqual(self.place("-I first -I first/../app"), "9\n")


class Usage(CommandTest):
    def test_help_names_every_command(self) -> None:
        text = self.gpuc("--help").stdout
        for command in ("check", "run", "test", "tune", "emit", "devices", "explain"):
            self.assertIn(command, text)

    def test_version(self) -> None:
        self.assertRegex(self.gpuc("--version").stdout, r"^gpuc \d+\.\d+\.\d+")

    def test_wrong_usage_names_the_word_at_fault(self) -> None:
        for words, culprit in [
            ("", "check"), ("compile host.mi", "compile"), ("run host.mi --speed", "--speed"),
            ("run", "FILE"), ("emit device.mi", "-o"), ("run host.mi --device", "--device"),
            ("emit device.mi -o out --to cobol", "cobol"), ("explain MER_TYP_999", "MER_TYP_999"),
            ("check absent.mi", "absent.mi"), ("emit device.mi -o host.mi/out", "host.mi"),
        ]:
            with self.subTest(words):
                result = self.gpuc(words, WRONG_USAGE)
                self.assertIn(culprit, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_a_folder_is_not_a_program(self) -> None:
        self.assertIn("directory", self.gpuc("run .", WRONG_USAGE).stderr)

    def test_explain_knows_every_code(self) -> None:
        codes = re.findall(r'"((?:MER|GPUC)_\w+)"', CODES_HEADER.read_text())
        self.assertGreater(len(codes), 50)
        for code in codes:
            with self.subTest(code):
                text = self.gpuc(f"explain {code}").stdout
                self.assertIn(code, text)
                self.assertGreater(len(text.splitlines()), 2)


class Definitions(CommandTest):
    def test_overrides_a_constant(self) -> None:
        self.assertEqual(self.gpuc("run host.mi").stdout, "42\n")
        self.assertEqual(self.gpuc("run host.mi -D N=-3").stdout, "-63\n")
        self.assertEqual(self.gpuc("run -DN=5 host.mi").stdout, "105\n")

    def test_refuses_what_it_cannot_apply(self) -> None:
        self.assertIn("ABSENT", self.gpuc("run host.mi -D ABSENT=1", WRONG_USAGE).stderr)
        self.gpuc("run host.mi -D N", WRONG_USAGE)
        self.gpuc("run host.mi -D N=1+", WRONG_USAGE)


class Diagnostics(CommandTest):
    def test_check_is_silent_on_success(self) -> None:
        result = self.gpuc("check host.mi device.mi faults.mi")
        self.assertEqual(result.stdout + result.stderr, "")

    def test_an_error_has_its_place_its_line_and_a_caret(self) -> None:
        headline, source, caret = self.gpuc("check wrong.mi", PROGRAM_AT_FAULT).stderr.splitlines()[:3]
        self.assertRegex(headline, r"^wrong\.mi:2:16: error\[MER_TYP_034\]: .*absent")
        self.assertIn("let a = fine + absent", source)
        self.assertEqual(caret.index("^"), source.index("absent"))

    def test_one_wrong_file_fails_the_check_of_several(self) -> None:
        stderr = self.gpuc("check wrong.mi warns.mi host.mi", PROGRAM_AT_FAULT).stderr
        self.assertIn("warns.mi:2:", stderr)

    def test_a_warning_is_a_success(self) -> None:
        result = self.gpuc("run warns.mi")
        self.assertIn("warning[GPUC_002]", result.stderr)
        self.assertEqual(result.stdout, "1\n")

    def test_a_wrong_program_neither_runs_nor_emits(self) -> None:
        self.assertEqual(self.gpuc("run wrong.mi", PROGRAM_AT_FAULT).stdout, "")
        self.gpuc("emit wrong.mi -o out", PROGRAM_AT_FAULT)
        self.assertFalse((self.folder / "out").exists())

    def test_a_fault_has_its_place(self) -> None:
        stderr = self.gpuc("run faults.mi", PROGRAM_AT_FAULT).stderr
        self.assertRegex(stderr, r"^faults\.mi:2:\d+: error\[MER_RT_001\]")

    def test_json(self) -> None:
        found = json.loads(self.gpuc("check --json wrong.mi warns.mi", PROGRAM_AT_FAULT).stdout)
        self.assertEqual(
            [(d["file"], d["line"], d["severity"], d["code"]) for d in found],
            [("wrong.mi", 2, "error", "MER_TYP_034"), ("wrong.mi", 3, "error", "MER_TYP_042"),
             ("warns.mi", 2, "warning", "GPUC_002")],
        )
        self.assertEqual(json.loads(self.gpuc("check --json host.mi").stdout), [])

    def on_a_terminal(self, env: dict[str, str]) -> bytes:
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        self.gpuc("check wrong.mi", PROGRAM_AT_FAULT, env={"TERM": "xterm"} | env, stderr=writer)
        return os.read(reader, 4096)

    def test_colour_only_on_a_terminal_and_never_under_no_color(self) -> None:
        self.assertIn(b"\x1b[", self.on_a_terminal({}))
        self.assertNotIn(b"\x1b[", self.on_a_terminal({"NO_COLOR": "1"}))
        self.assertNotIn("\x1b[", self.gpuc("check wrong.mi", PROGRAM_AT_FAULT).stderr)


class Streams(CommandTest):
    def test_a_dash_is_standard_input(self) -> None:
        self.assertEqual(self.gpuc("run -", stdin=PROGRAMS["host.mi"]).stdout, "42\n")
        self.assertIn(":2:16:", self.gpuc("check -", PROGRAM_AT_FAULT, stdin=PROGRAMS["wrong.mi"]).stderr)

    def test_an_empty_program_does_nothing(self) -> None:
        self.assertEqual(self.gpuc("run -").stdout, "")

    def test_a_closed_pipe_stops_the_program_without_a_signal(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.gpuc("run endless.mi", WRONG_USAGE, stdout=writer)

    def test_output_that_cannot_be_written_is_an_error(self) -> None:
        with open("/dev/full", "w") as full:
            for words in ("run host.mi", "explain MER_TAR_005", "check --json host.mi"):
                with self.subTest(words):
                    self.assertNotEqual(self.gpuc(words, WRONG_USAGE, stdout=full).stderr, "")


class Emit(CommandTest):
    def emitted(self, words: str, env: dict[str, str] | None = None) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as folder:
            self.gpuc(f"emit {words} -o {folder}", env=env)
            return {file.name: file.read_bytes() for file in Path(folder).iterdir()}

    def test_writes_a_module_for_each_kernel_and_a_manifest(self) -> None:
        files = self.emitted("device.mi")
        manifest = files.pop("manifest.json").decode()
        self.assertEqual(json.loads(manifest)["manifest_version"], 1)
        ((name, module),) = files.items()
        self.assertIn(f'"{name}"', manifest)
        self.assertEqual(int.from_bytes(module[:4], "little"), 0x07230203)

    def test_the_same_input_gives_the_same_bytes_with_or_without_a_driver(self) -> None:
        self.assertEqual(self.emitted("device.mi"), self.emitted("device.mi", NO_DRIVER))


class Devices(CommandTest):
    def listed(self) -> list[dict[str, Any]]:
        devices: list[dict[str, Any]] = json.loads(self.gpuc("devices --json").stdout)
        self.assertTrue(devices)
        return devices

    def test_the_list_and_its_json_agree(self) -> None:
        text = self.gpuc("devices").stdout
        for device in self.listed():
            self.assertIn(device["name"], text)

    def test_what_stands_in_for_a_gpu_is_named_in_one_line(self) -> None:
        *drivers, cpu = self.listed()
        self.assertEqual(cpu["number"], "cpu")
        has_gpu = any(device["kind"] == "hardware" for device in drivers)
        self.gpuc("run device.mi --device gpu", SUCCESS if has_gpu else MACHINE_AT_FAULT)
        for env, named in (({"GPUC_DEVICE": ""}, [cpu]), ({"GPUC_DEVICE": "vulkan"}, drivers),
                           ({"GPUC_DEVICE": "auto", "GPUC_CC": "no-such-compiler"}, drivers)):
            with self.subTest(env):
                result = self.gpuc("run device.mi", env=env)
                self.assertEqual(result.stdout, "6\n")
                lines = result.stderr.splitlines()
                self.assertEqual(len(lines), 0 if has_gpu else 1)
                self.assertTrue(all(any(d["name"] in line for d in named) for line in lines), lines)

    def test_without_vulkan_the_cpu_device_must_be_asked_for(self) -> None:
        result = self.gpuc("run device.mi --device auto", MACHINE_AT_FAULT, env=NO_DRIVER)
        self.assertIn("--device cpu", result.stderr)
        result = self.gpuc("run device.mi --device cpu", env=NO_DRIVER)
        self.assertEqual((result.stdout, result.stderr), ("6\n", ""))

    def test_selection_by_number_and_by_name(self) -> None:
        first = self.listed()[0]
        for choice in (first["number"], first["name"].split()[0]):
            self.assertEqual(self.gpuc(f"run device.mi --device {choice}").stdout, "6\n")
        for choice in ("99", "no-such-card"):
            result = self.gpuc(f"run device.mi --device {choice}", MACHINE_AT_FAULT)
            self.assertIn(choice, result.stderr)

    def test_the_option_wins_over_the_variable(self) -> None:
        self.gpuc("run device.mi", MACHINE_AT_FAULT, env={"GPUC_DEVICE": "no-such-card"})
        self.gpuc("run device.mi --device reference", env={"GPUC_DEVICE": "no-such-card"})

    def test_verify_agrees_with_a_right_device(self) -> None:
        self.assertEqual(self.gpuc("run device.mi --verify").stdout, "6\n")


class Report(CommandTest):
    def test_says_where_each_loop_runs_and_which_checks_remain(self) -> None:
        source = ("gpu let order = [2, 0, 1]\ngpu var ranks = Array<int, 3>()\n"
                  "forall i in 0..3\n    ranks[i] = order[order[i]]\n"
                  "forall i in 0..2\n    println()\n")
        self.assertEqual(self.gpuc("check --report -", stdin=source).stdout.splitlines(), [
            "<stdin>:3: forall runs on the device as kernel forall",
            "  grid: 3 iterations",
            "  buffers: order (read), ranks (written)",
            "  bounds checks left: 1",
            "    line 4: order[order[i]]",
            "  on a cluster: is too small to split between GPUs, and runs on every rank",
            "  schedule:",
            "    a group has 4 threads",
            "    a thread takes one iteration",
            "<stdin>:5: forall runs on the host, in order",
        ])

    def test_lists_the_overflow_checks_that_ranges_leave(self) -> None:
        source = ("gpu var xs = Array<int, 1000>()\n"
                  "forall i in 0..1000\n    xs[i] = i * i - i + xs[i] + ((xs[i] * 7) & 15)\n")
        self.assertIn("  overflow checks left: 2\n    line 3: i * i - i + xs[i]\n",
                      self.gpuc("check --report -", stdin=source).stdout)

    PRODUCT = ("gpu let a = Array<f32, 2048, 2048>()\ngpu var c = Array<f32, 2048, 2048>()\n"
               "forall x, y in 0..2048, 0..2048\n    var sum = 0.0\n"
               "    for k in 0..2048: sum += a[y, k] * a[k, x]\n    c[y, x] = sum\n")

    def test_words_the_schedule_that_the_tuning_gives(self) -> None:
        tuning = {"GPUC_TUNING": "gpu,stages=0,reuse_x=2,reuse_y=4,unroll=4,tile_threads=64,tile_row=32"}
        report = self.gpuc("check --report -", stdin=self.PRODUCT, env=tuning).stdout
        self.assertEqual(report.split("  schedule:\n")[1].splitlines(), [
            "    a group has 32 x 2 threads",
            "    a thread takes a tile of 2 x 4 iterations, unrolled and jammed",
            "    neighbouring threads take neighbouring values of x",
            "    the loop on line 5 is unrolled by 4",
            "    a thread's neighbouring accesses merge, up to 4 words of 32 bits",
        ])
        result = self.gpuc("check --report -", WRONG_USAGE, stdin=self.PRODUCT,
                           env={"GPUC_TUNING": "fast"})
        self.assertIn("GPUC_TUNING", result.stderr)

    def test_both_back_ends_dump_the_same_steps(self) -> None:
        def steps(to: str) -> list[str]:
            dump = self.gpuc(f"emit device.mi --dump-ir --to {to} -o {to}").stderr
            return [line.removeprefix("// after ") for line in dump.splitlines()
                    if line.startswith("// after ")]
        spirv = steps("spirv")
        self.assertEqual([step for step in steps("wgsl") if step not in ("tidy", "adapt")], spirv)
        self.assertLess(spirv.index("outline"), spirv.index("faults"))
        self.assertEqual(spirv[-1], "loop cap")


SUITE = """const SCALE = 2.0

fn scale(xs out Array<f32, N>)
    forall i in 0..N: xs[i] *= SCALE

@test
fn overruns()
    gpu let at = [0, 7]
    gpu var xs = [1, 2]
    forall i in 0..2: xs[i] = at[at[i]]

@test
fn scale()
    assert(gpu_launches() == 0)
    gpu var xs = [1.0, 2.0]
    scale(xs)
    assert_near(xs, [2.0, 4.0])

@test
fn panics(): panic("no")

@test fn prints(): println("from a test")

fn main(count int = 1)
    println("from main")
"""


class Tests(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "suite.mi").write_text(SUITE)

    def test_each_failure_has_its_line_and_stops_no_other_test(self) -> None:
        for device in ("vulkan", "cpu", "reference", "model"):
            with self.subTest(device):
                result = self.gpuc(f"test suite.mi --device {device}", PROGRAM_AT_FAULT)
                self.assertEqual(result.stdout.splitlines(), [
                    "FAIL suite.mi:7 overruns", "ok   suite.mi:13 scale", "FAIL suite.mi:20 panics",
                    "from a test", "ok   suite.mi:22 prints", "2 passed, 2 failed"])
                self.assertEqual(re.findall(r"suite.mi:(\d+):\d+: error", result.stderr), ["10", "20"])

    def test_options_choose_the_tests_and_their_constants(self) -> None:
        self.assertIn("1 passed, 0 failed", self.gpuc("test suite.mi --only cal --verify").stdout)
        changed = self.gpuc("test suite.mi --only scale -D SCALE=3.0", PROGRAM_AT_FAULT)
        self.assertRegex(changed.stderr, r"suite.mi:17:.* 3.0 at \[0\], expected 2.0 .* 2 of 2")
        self.assertIn("ABSENT", self.gpuc("test suite.mi -D ABSENT=1", WRONG_USAGE).stderr)

    def test_no_test_is_no_pass(self) -> None:
        (self.folder / "empty").mkdir()
        for words in ("host.mi", "empty", "suite.mi --only absent"):
            self.assertIn("no test", self.gpuc(f"test {words}", WRONG_USAGE).stderr)
        self.assertIn("absent.mi", self.gpuc("test absent.mi", WRONG_USAGE).stderr)

    def test_a_test_without_its_device_fails(self) -> None:
        result = self.gpuc("test suite.mi", MACHINE_AT_FAULT, env=NO_DRIVER)
        self.assertIn("1 passed, 3 failed", result.stdout)

    def test_a_folder_gives_the_files_that_have_tests(self) -> None:
        for name, source in {
            "b.mi": "const N = 1\n@test\nfn of_module(): assert(N == 5)\n",
            "a.mi": "use b\n@test\nfn of_user(): assert(true)\n",
            "deep/broken.mi": "@test\nfn lost(\n", "deep/c.mi": "@test\nfn deep(): return\n",
            "no_tests.mi": "let =", ".hidden/d.mi": "@test\nfn hidden(): return\n",
        }.items():
            (self.folder / "all" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "all" / name).write_text(source)
        (self.folder / "all/circle").symlink_to(".")
        self.assertEqual(self.gpuc("test all/ -D N=5", PROGRAM_AT_FAULT).stdout.splitlines(), [
            "ok   all/a.mi:3 of_user", "ok   all/b.mi:3 of_module",
            "FAIL all/deep/broken.mi was not compiled", "ok   all/deep/c.mi:2 deep",
            "3 passed, 0 failed, 1 file not compiled"])

    def test_other_commands_check_tests_and_leave_them_out(self) -> None:
        self.assertEqual(self.gpuc("run suite.mi").stdout, "from main\n")
        self.gpuc("emit suite.mi -o out")
        self.assertEqual(json.loads((self.folder / "out/manifest.json").read_text())["kernels"], [])
        public = "public fn kept(): return\n@test\npublic fn left_out(): kept()\n"
        self.gpuc("emit - --to c -o c", stdin=public)
        self.assertNotIn("left_out", (self.folder / "c/program.c").read_text())
        self.assertIn("gpuc test", self.gpuc("run -", stdin=public).stderr)
        self.gpuc("run -", PROGRAM_AT_FAULT, stdin="@test\nfn typo(): absent()\n")
        racy = "@test\nfn races()\n    gpu var a = [0]\n    forall i in 0..2: a[0] = i\n"
        self.assertIn("MER_TAR_005", self.gpuc("check -", PROGRAM_AT_FAULT, stdin=racy).stderr)


class NoDriver(CommandTest):
    def test_run_fails_and_does_not_fall_back(self) -> None:
        result = self.gpuc("run device.mi", MACHINE_AT_FAULT, env=NO_DRIVER)
        self.assertEqual(result.stdout, "")
        self.assertIn("Vulkan", result.stderr)

    def test_check_and_the_reference_device_work(self) -> None:
        self.gpuc("check device.mi", env=NO_DRIVER)
        self.assertEqual(self.gpuc("run device.mi --device reference", env=NO_DRIVER).stdout, "6\n")

    def test_a_program_that_launches_nothing_opens_no_device(self) -> None:
        self.assertEqual(self.gpuc("run host.mi", env=NO_DRIVER).stderr, "")
        self.assertEqual(self.gpuc("run host.mi").stderr, "")

    def test_a_program_can_ask(self) -> None:
        source = 'println(f"{is_gpu_available()}")\n'
        self.assertEqual(self.gpuc("run -", stdin=source, env=NO_DRIVER).stdout, "false\n")


if __name__ == "__main__":
    suite.main(sys.argv[2:])
