"""No file that a run writes replaces its source, an input or another output, by any name."""
import os
import subprocess

from harness import BAD_REQUEST, GPUC, PROGRAM_AT_FAULT, SUCCESS, DataTest

PAINT = """\
use helper
fn main(photo Array<u8, H, W>, a Array<f32, N>, result out Array<u8, H, W>)
    println("running")
    result = photo
    gpu var canvas = Array<u8, 1, 1>()
    gpu frame i in 0..1: canvas[i] = level()
"""
USUAL = {"photo": "in7.png", "a": "day.npz:a", "result": "out3.png"}


class Overwrites(DataTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.mi", PAINT)
        self.write("helper.mi", "public fn level() int: 9\n")
        self.write("script.csv", "index,wheel\n0,1\n")
        self.write("make.mi", 'save("day.npz:a", [1.0])\nsave("in7.png", Array<u8, 2, 2>())\n')
        self.gpuc("run", "make.mi")
        (self.folder / "sub").mkdir()

    def contents(self) -> dict[str, bytes]:
        return {str(path): path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def paint(self, words: str, status: int, **files: str) -> subprocess.CompletedProcess[str]:
        parameters = [f"{name}={file}" for name, file in (USUAL | files).items()]
        return self.gpuc("run", "p.mi", "--device", "reference", "--input", "script.csv",
                         *parameters, *words.split(), status=status)

    def expect_spared(self, words: str, victim: str, **files: str) -> None:
        before = self.contents()
        result = self.paint(words, BAD_REQUEST, **files)
        self.assertRegex(result.stderr, f"cannot write .*same file as .*{victim}")
        self.assertEqual(result.stdout, "")
        self.assertEqual(self.contents(), before)

    def test_a_trace_by_any_path(self) -> None:
        for victim in ("p.mi", "helper.mi", "in7.png", "day.npz", "script.csv", "out3.png"):
            for path in (victim, f"./{victim}", f"sub/../{victim}",
                         f"../{self.folder.name}/{victim}"):
                with self.subTest(path):
                    self.expect_spared(f"--trace {path}", victim)
        self.expect_spared("--trace last.png --image ./last.png", "last.png")
        self.expect_spared("--trace f02.png --image f%02d.png --frames 3", "f02.png")

    def test_every_option_through_a_link(self) -> None:
        (self.folder / "sub/f2.png").symlink_to("../out3.png")
        self.expect_spared("--image sub/f%d.png --frames 3", "out3.png")
        os.unlink(self.folder / "sub/f2.png")
        self.write("out3.png", "old")
        for victim in ("p.mi", "helper.mi", "in7.png", "day.npz", "script.csv", "out3.png"):
            for link in (os.symlink, os.link):
                link(self.folder / victim, self.folder / "sub/f2.png")
                for words in ("--trace sub/f2.png", "--image sub/f2.png",
                              "--image sub/f%d.png --frames 3"):
                    with self.subTest(victim=victim, words=words, link=link):
                        self.expect_spared(words, victim)
                os.unlink(self.folder / "sub/f2.png")

    def test_numbered_frames_by_the_numbers_that_they_reach(self) -> None:
        self.expect_spared("--image in%d.png --frames 8", "in7.png")
        self.expect_spared("--image ./out%d.png --frames 2000000000", "out3.png")
        photo = self.read("in7.png")
        self.paint("--image in%d.png --frames 7", SUCCESS)
        self.paint("--image in%02d.png --frames 8", SUCCESS)
        self.assertEqual(self.read("in7.png"), photo)
        self.assertLessEqual({"in6.png", "in07.png"}, set(self.names()))

    def test_a_later_block_stops_before_the_input(self) -> None:
        self.write("p.mi", PAINT + "    gpu frame i in 0..1: canvas[i] = 1\n")
        photo = self.read("in7.png")
        self.assertIn("photo=in7.png",
                      self.paint("--image in%d.png --frames 5", BAD_REQUEST).stderr)
        self.assertEqual(self.read("in7.png"), photo)
        self.assertIn("in6.png", self.names())

    def test_an_out_parameter_may_be_an_input_but_no_source(self) -> None:
        for victim in ("p.mi", "helper.mi"):
            (self.folder / f"{victim}.npy").symlink_to(victim)
            self.expect_spared("", victim, result=f"{victim}.npy")
        self.paint("", SUCCESS, result="in7.png")

    def test_a_source_on_standard_input(self) -> None:
        self.write("q.mi", 'println("x")\n')
        with open(self.folder / "q.mi", encoding="ascii") as source:
            result = subprocess.run([GPUC, "run", "-", "--trace", "q.mi"], cwd=self.folder,
                                    stdin=source, capture_output=True, check=False)
        self.assertEqual((result.returncode, self.read("q.mi")), (BAD_REQUEST, b'println("x")\n'))

    def test_other_files_are_replaced(self) -> None:
        self.write("run.json", "old")
        self.write("last.png", "old")
        self.paint("--trace run.json --image last.png", SUCCESS)
        self.assertEqual((self.read("run.json")[:1], self.read("last.png")[:4]), (b"{", b"\x89PNG"))

    def test_an_output_that_nothing_writes_keeps_the_file(self) -> None:
        self.write("io.csv", "1\n2\n")
        source = "fn main(a Array<f32, N>, b out Array<f32, N>)\n    gpu var g = a\n"
        self.assertIn("GPUC_026",
                      self.program(source, "a=io.csv b=io.csv", PROGRAM_AT_FAULT).stderr)
        self.assertEqual(self.read("io.csv"), b"1\n2\n")
