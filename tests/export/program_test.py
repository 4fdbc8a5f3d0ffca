"""An exported program does what `gpuc run` does. The language tests cover the language itself."""
import re
import subprocess
from pathlib import Path

from support import GPUC, ROOT, ExportTest

AWKWARD_NAMES = r'''
struct FILE
    class_ int
    errno f32

fn printf(register int, NULL int, linux int) int: register + NULL * linux
fn main_(sqrt float, host float) float: sqrt + host
fn exit(depth int) int: 0 if depth == 0 else 1 + exit(depth - 1)

let stdin = FILE(1, 2.5)
var int64_t = [1, 2]
gpu var static = [1, 2, 3]
forall double in 0..3: static[double] *= 2
let scope_cells = static
for PLACES in 0..2
    for gpuc_append in 0..1: int64_t[PLACES] += printf(PLACES, gpuc_append, 3) + exit(3)
println(f"{stdin} {int64_t} {scope_cells} {main_(1.0, 2.0)}")
println("*/ /* // ??/ ??= ???) \\ \" ' %s %n {} {i64} {{ é ‮ \t1 \\")
assert(scope_cells[0] == 3, "*/ ??/ \" %s")
'''

ENDINGS = '''
fn down(n int) int: 0 if n == 0 else 1 + down(n - 1)

fn main(how String, n int = 3)
    println("before")
    gpu var g = [1, 2, 3]
    var grid = Array<u8, 2, 3>()
    if how == "depth": println(f"{down(n)}")
    if how == "axis": grid[n, n] = 1
    if how == "divide": println(f"{1 % (n - 3)}")
    if how == "panic": panic(f"no {how}")
    if how == "memory": println(f"{Array<f64, n>().length()}")
    if how == "kernel" or how == "both"
        forall i in 0..1: g[n] = i
    if how == "both": grid[n, 0] = 1
    if how == "wide"
        forall i in 0..1: g[i] = n
    if how == "flood"
        forever: println("more")
    if how == "strings"
        var kept = [f"{n}", ""]
        var last = ""
        for i in 0..n
            let earlier = last
            last = f"{i:50}"
            kept[1] = f"{earlier}{last}"
        println(f"{kept}")
'''


class Programs(ExportTest):
    def export(self, source: str | Path) -> Path:
        self.call(GPUC, "emit", source, "--to", "c", "-o", "out")
        return self.build(*(self.folder / "out").glob("*.c"))

    def agrees(
        self, program: Path, source: str, status: int, *words: str, **variables: str,
    ) -> None:
        with self.subTest(words=words):
            ran = self.call(GPUC, "run", source, *words, status=status, **variables)
            exported = self.call(program, *words, status=status, **variables)
            self.assertEqual(exported.stdout, ran.stdout)
            warning = rb".*: warning\[.*\n(?:[ \d]+\|.*\n)*(?:  fix.*\n)?"
            self.assertEqual(exported.stderr, re.sub(warning, b"", ran.stderr))

    def test_names_and_strings_stay_text(self) -> None:
        source = self.write('9 "odd" ??( *\\.mi', AWKWARD_NAMES)
        self.agrees(self.export(source), source, 1)

    def test_every_way_of_ending(self) -> None:
        program = self.export(self.write("endings.mi", ENDINGS))
        for status, words in [
            (0, "how=depth n=199998"), (1, "how=depth n=199999"), (1, "how=axis"),
            (1, "how=divide"), (1, "how=panic"), (1, "how=kernel"), (1, "how=both"),
            (1, "how=wide n=4294967296"), (3, "how=memory n=4611686018427387904"),
            (0, "how=strings n=100000"), (2, ""), (2, "hoe=axis"), (2, "how=axis n=x"),
            (3, "how=kernel --device=absent"),
        ]:
            self.agrees(program, "endings.mi", status, *words.split())
        self.agrees(program, "endings.mi", 3, "how=kernel", VK_DRIVER_FILES="/nonexistent")
        self.assertIn(b"how", self.call(program, "--help").stdout)
        self.assertIn(b"--speed", self.call(program, "--speed", status=2).stderr)
        with open("/dev/full", "wb") as full:
            flooded = subprocess.run([program, "how=flood"], stdout=full, stderr=subprocess.PIPE,
                                     timeout=60, check=False)
        self.assertEqual(flooded.returncode, 2)

    def test_files_and_frames(self) -> None:
        source = self.write("glow.mi", """
fn main(rates Array<f32, H, W>, last out Array<f32, H, W>)
    gpu let speed = rates
    gpu var canvas = Array<f32, H, W>()
    gpu frame
        forall i in 0..H * W: canvas[i] += speed[i] * frame.mouse_x
    last = canvas
""")
        self.write("rates.csv", "0.125,0.25,0\n0.5,0,0.0625\n")
        self.write("pointer.csv", "index,mouse_x\n0,1\n1,0.5\n")
        words = ("rates=rates.csv", "--frames", "2", "--input", "pointer.csv")
        self.call(GPUC, "run", source, *words, "last=ran.csv", "--image", "ran.png")
        self.call(self.export(source), *words, "last=own.csv", "--image=own.png")
        table = (self.folder / "own.csv").read_text()
        self.assertEqual(table, "0.1875,0.375,0.0\n0.75,0.0,0.09375\n")
        self.call("cmp", "own.png", "ran.png")

    def test_a_buffer_beyond_the_limit_of_a_binding(self) -> None:
        source = self.write("large.mi", """
const N = 33 << 20
gpu var cells = Array<i32, N>()
var last = 0
forall i in N - 2..N: cells[i] = i
forall i in N - 2..N: last += cells[i]
println(f"{last}")
""")
        self.assertEqual(self.call(self.export(source)).stdout, b"%d\n" % (2 * (33 << 20) - 3))

    def test_the_same_input_gives_the_same_bytes(self) -> None:
        for folder in ("a", "b"):
            self.call(GPUC, "emit", ROOT / "samples/kmeans.mi", "--to", "c", "-o", folder)
        self.call("diff", "-r", "a", "b")
