"""Outputs replace their files together, and only after a run that succeeded."""
import os
import resource
import signal
import subprocess

from harness import BAD_REQUEST, GPUC, PROGRAM_AT_FAULT, DataTest

TWO = """\
fn main(a out Array<i32, 2>, b out Array<u8, n, 64>, n int = 1, trouble String = "")
    eprintln("running")
    a[0] = 7
    var noise u32 = 1
    for i in 0..n * 64
        noise = noise * 1664525 + 1013904223
        b[i] = (noise >> 24) as u8
    if trouble == "host": panic("stop")
    if trouble == "device"
        gpu var g = [5]
        forall i in 0..1: assert(g[i] == 0)
    while trouble == "endless": a[1] += 1
"""


class Outputs(DataTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.mi", TWO)
        self.write("a.csv", "old")

    def expect_untouched(self, *others: str) -> None:
        self.assertEqual(self.read("a.csv"), b"old")
        self.assertEqual(self.names(), sorted(["a.csv", "p.mi", *others]))

    def start(self, words: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [GPUC, "run", "p.mi", *words.split()], cwd=self.folder, stderr=subprocess.PIPE, text=True,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        assert process.stderr
        self.assertEqual(process.stderr.readline(), "running\n")
        return process

    def test_success_replaces_them_all_and_leaves_nothing_else(self) -> None:
        with open(self.folder / "a.csv", encoding="ascii") as reader:
            self.program(TWO, "a=a.csv b=b.png")
            self.assertEqual(reader.read(), "old")
        self.assertEqual(self.read("a.csv"), b"7\n0\n")
        self.assertEqual(self.names(), ["a.csv", "b.png", "p.mi"])

    def test_more_outputs_than_there_are_descriptors(self) -> None:
        count = 300
        self.write("p.mi", f"fn main({', '.join(f'a{k} out Array<int, 1>' for k in range(count))})\n"
                   + "".join(f"    a{k}[0] = {k}\n" for k in range(count)))
        self.gpuc("run", "p.mi", *(f"a{k}={k}.csv" for k in range(count)),
                  limit=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
        self.assertEqual([int(self.read(f"{k}.csv")) for k in range(count)], list(range(count)))

    def test_a_fault_leaves_them(self) -> None:
        for side in ("host", "device"):
            self.program(TWO, f"a=a.csv b=b.npy trouble={side}", PROGRAM_AT_FAULT)
            self.expect_untouched()

    def test_a_second_output_that_finds_no_room_leaves_the_first(self) -> None:
        for name in ("b.npy", "b.png", "b.jpg", "b.csv", "b.bin"):
            with self.subTest(name):
                result = self.gpuc(
                    "run", "p.mi", "a=a.csv", f"b={name}", "n=400", status=BAD_REQUEST,
                    limit=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
                )
                self.assertIn(f"cannot write {name}: File too large", result.stderr)
                self.expect_untouched()

    def test_an_interrupt_leaves_them(self) -> None:
        process = self.start("a=a.csv b=b.npy trouble=endless")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), -signal.SIGINT)
        self.expect_untouched()

    def test_an_interrupt_while_saving_leaves_them(self) -> None:
        os.mkfifo(self.folder / "b.bin")
        process = self.start("a=a.csv b=b.bin n=4000")
        with open(self.folder / "b.bin", "rb") as pipe:
            pipe.read(1)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
        self.expect_untouched("b.bin")

    def test_a_name_that_cannot_be_taken_puts_the_others_back(self) -> None:
        self.write("p.mi", TWO.replace("n int", "c out Array<u8, 1>, d out Array<u8, 200000>, n int")
                   + "    c[0] = 1\n    d[0] = 1\n")
        os.mkfifo(self.folder / "d.bin")
        process = self.start("a=a.csv b=new.npy c=c.bin d=d.bin")
        with open(self.folder / "d.bin", "rb") as pipe:
            (self.folder / "c.bin").mkdir()
            pipe.read()
        self.assertEqual(process.wait(), BAD_REQUEST)
        self.expect_untouched("c.bin", "d.bin")

    def test_what_cannot_be_written_is_refused_before_the_run(self) -> None:
        (self.folder / "folder.npy").mkdir()
        (self.folder / "loop.npy").symlink_to("loop.npy")
        for name, cause in [
            ("absent/b.npy", "folder does not exist"), ("folder.npy", "directory"), ("b.tiff", ".png"),
            ("b", ".npy"), ("./a.csv", "same file"), ("loop.npy", "links"), ("a.csv/b.npy", "directory"),
        ]:
            with self.subTest(name):
                message = self.program(TWO, f"a=a.csv b={name}", BAD_REQUEST).stderr
                self.assertRegex(message, f"^gpuc: error: cannot write {name}: .*{cause}")
                self.expect_untouched("folder.npy", "loop.npy")

    def test_a_trace_that_cannot_be_written_leaves_the_outputs(self) -> None:
        os.mkfifo(self.folder / "b.bin")
        # More than a pipe holds, so the run cannot end before the trace's name is taken.
        process = self.start("a=a.csv b=b.bin n=40000 --trace run.json")
        with open(self.folder / "b.bin", "rb") as pipe:
            (self.folder / "run.json").mkdir()
            pipe.read()
        self.assertEqual(process.wait(), BAD_REQUEST)
        self.expect_untouched("b.bin", "run.json")

    def test_an_output_and_the_canvas_cannot_share_a_file(self) -> None:
        source = """\
fn main(picture out Array<u8, 2, 2>)
    gpu var canvas = Array<u8, 2, 2>()
    gpu frame
        gpu forall i in 0..4: canvas[i] = 9
    picture = canvas
"""
        message = self.program(source, "picture=p.png --image ./p.png", BAD_REQUEST).stderr
        self.assertRegex(message, "cannot write .*p.png: .*same file")
        self.expect_untouched()

    def test_a_link_and_the_permissions_stay(self) -> None:
        (self.folder / "a.csv").chmod(0o640)
        (self.folder / "link.csv").symlink_to("a.csv")
        self.program(TWO, "a=link.csv b=b.npy")
        self.assertTrue((self.folder / "link.csv").is_symlink())
        self.assertEqual(self.read("a.csv"), b"7\n0\n")
        self.assertEqual((self.folder / "a.csv").stat().st_mode & 0o777, 0o640)

    def test_one_file_may_be_input_and_output(self) -> None:
        self.write("a.csv", "1\n2\n")
        source = "fn main(a Array<i32, N>, b out Array<i32, N>)\n    for i in 0..N: b[i] = a[N - 1 - i]\n"
        self.program(source, "a=a.csv b=a.csv")
        self.assertEqual(self.read("a.csv"), b"2\n1\n")
