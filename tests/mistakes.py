#!/usr/bin/env python3
"""Tests of source as people write and save it: each mistake gets one diagnostic, with its fix.

Usage: mistakes.py GPUC [unittest options]
"""
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import suite

GPUC = str(Path(sys.argv[1]).resolve())

PRELUDE = """struct Point
    mass f32
fn square(side int) int: side * side
gpu fn fill(cells out Array<f32, 4>): cells[0] = 1.0
var x = 1
var list = List([1, 2])
let v = Vec3<f32>(1.0, 2.0, 3.0)
gpu var g = Array<f32, 4>()
"""
IN_KERNEL = "gpu fn k(cells out Array<int, 4>)\n    "

# Each mistake, and what its fix must say.
HABITS = [
    ("if x > 0 {\n    x = 1\n} else {\n    x = 2\n}", "indent"),
    ("let p = Point { mass: 1.0 }", "Point(x: 1.0"),
    ("if x > 0 && x < 3: x = 1", "`and`"),
    ("if x > 0 AND x < 3: x = 1", "`and`"),
    ("if 0 < x < 3: x = 1", "a < x and x < b"),
    ("if x <> 1: x = 1", "`!=`"),
    ("if x not in list: x = 1", "not (x in a)"),
    ("if x == 1 then\n    x = 2", "indent"),
    ("if x > 0\n    x = 1\nelif x < 0\n    x = 2", "`else if`"),
    ("let y: int = 1", "`x int`"),
    ("let y = 1.5 * (x if x > 0 else 2)", "`(x if x > 0 else 2) as float`"),
    ("let y f32 = x if x > 0 else 2", "`(x if x > 0 else 2) as f32`"),
    ("let y f32 = 1 + 2", "`(1 + 2) as f32`"),
    ("let y f32 = -x", "`(-x) as f32`"),
    ("let y f32 = list[x + 1]", "`list[x + 1] as f32`"),
    ("let y f32 = 0x10", "`16.0`"),
    ("let y = (x > 0) as int * 2", "`(1 if (x > 0) else 0)`"),
    ("if x if x > 0 else 2: x = 1", "`(x if x > 0 else 2) != 0`"),
    ("for k in x if x > 0 else 2: x = 1", "`0..(x if x > 0 else 2)`"),
    ("f32 y = 1.0", "var x f32"),
    ("const int N = 4", "`N int`"),
    ("fn f(int n) int: n", "`n int`"),
    ("fn f(n int) -> int\n    n", "int) int"),
    ("fn f(a f32[4]): x = 1", "Array<f32, N>"),
    ("for i in range(10): x += i", "`0..n`"),
    ("for i in 0...3: x += i", "two dots"),
    ("for i in 0 to 3: x += i", "0..n"),
    ("for (int i = 0; i < 3; i++) x += i;", "for i in 0..n"),
    ("for i, e in enumerate(list): x += i", "0..a.length()"),
    ("forall (i, j) in (0..2, 0..2): g[i] = 1.0", "forall x, y in"),
    ("forall i in 0..4: g[threadIdx.x] = 1.0", "in a `gpu fn`, write `kernel.thread_idx`"),
    (IN_KERNEL + "cells[threadIdx.x] = 1", "`kernel.thread_idx`"),
    (IN_KERNEL + "cells[gl_GlobalInvocationID.x] = 1", "`kernel.global_idx`"),
    (IN_KERNEL + "kernel.sync()", "`kernel.barrier()`"),
    ("fill<<<1, 4>>>(g)", ".launch(Dim3"),
    ("fill(g)", ".launch(grid, block)"),
    ('println!("{}", x)', 'println(f"'),
    ("#define N 10", "`const N"),
    ("let y = (float) x", "as f32"),
    ("var y uint = 1", "`u32`"),
    ("let w = vec3(1.0, 2.0, 3.0)", "Vec3<f32>"),
    ("let w = mat3(1.0)", "Mat3<f32>"),
    ("let w = Complex<f32>(1.0).real", "`re` and `im`"),
    ("let n = len(list)", "`a.length()`"),
    ("let n = g.len()", "`a.length()`"),
    ("list.append(3)", "a.push(v)"),
    ("let part = list[0:1]", "a.slice("),
    ("let s = list.reduce(0, |a, b| a + b)", "fn(a int, b int)"),
    ('y = 1\ny += 2\nprintln(f"{y}")', "`var y = ...`"),
    ("let y = sqrt(2.0) + sqrt(3.0)\nlet z = sin(PI)", "`use system.math`"),
    ("let y = uniform(1, 2, 3) + normal(1, 2, 3)", "`use system.random`"),
    ("use math\nlet y = sqrt(2.0)", "`use system.math`"),
]

MISSPELLINGS = [
    ("let y = sqaure(2)", "square"),
    ("let y = square(sdie: 2)", "side"),
    ("let p = Piont(mass: 1.0)", "Point"),
    ("let m = Point(mass: 1.0).mas", "mass"),
    ("let n = lsit.length()", "list"),
    ("let n = list.summ()", "sum"),
    ("let n = g.lenght()", "length"),
    ("var y Int = 1", "int"),
    ("let b = ture", "true"),
    ("lte y = 1", "let"),
    ("gpu vra h = [1, 2]", "var"),
    ("foral i in 0..4\n    g[i] = 1.0", "forall"),
    ("whlie (x < 3)\n    x += 1", "while"),
    ("if x < 3\n    x += 1\nesle\n    x = 2", "else"),
    ("fn f(n int) int\n    retrun n", "return"),
    (IN_KERNEL + "cells[kernel.thread_id.x] = 1", "thread_idx"),
]

PROGRAM = """// Größe, 大小 and 📏
fn twice(n int) int
    /* über
       zwei Zeilen */
    if n > 0

        return n * 2
    0
gpu var g = [1, 2]
forall i in 0..2
    g[i] = twice(g[i])
let h = g
println(f"é {h}")
"""


class SourceTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.path = Path(scratch.name) / "Übung 1 (副本).mi"

    def gpuc(self, source: bytes, *words: str) -> subprocess.CompletedProcess[str]:
        self.path.write_bytes(source)
        return subprocess.run([GPUC, *words, str(self.path)], capture_output=True, text=True,
                              timeout=60, check=False)

    def diagnostics(self, source: bytes) -> Any:
        return json.loads(self.gpuc(source, "check", "--json").stdout)

    def only_diagnostic(self, source: bytes) -> Any:
        found = self.diagnostics(source)
        self.assertEqual(len(found), 1, found)
        return found[0]


class Fixes(SourceTest):
    def test_the_prelude_has_no_mistake(self) -> None:
        self.assertEqual(self.diagnostics(PRELUDE.encode()), [])

    def test_habits_from_other_languages(self) -> None:
        for mistake, fix in HABITS:
            with self.subTest(mistake):
                self.assertIn(fix, self.only_diagnostic(f"{PRELUDE}{mistake}\n".encode())["fix"])

    def test_misspellings(self) -> None:
        for mistake, word in MISSPELLINGS:
            with self.subTest(mistake):
                found = self.only_diagnostic(f"{PRELUDE}{mistake}\n".encode())
                self.assertEqual(found["fix"], f"did you mean `{word}`?")

    def test_each_of_several_mistakes_is_reported(self) -> None:
        for lines in (["lte a = 1", "let b: int = 2", "if x && x: x = 1"],
                      ["let a = sqaure(2)", "let b = a + v.q", "x = 1.5 as Flaot"]):
            found = self.diagnostics((PRELUDE + "\n".join(lines)).encode())
            first = PRELUDE.count("\n") + 1
            self.assertEqual([each["line"] for each in found], [first, first + 1, first + 2])


class Editors(SourceTest):
    FORMS = {
        "as it is": PROGRAM,
        "CRLF": PROGRAM.replace("\n", "\r\n"),
        "byte order mark": "\ufeff" + PROGRAM,
        "tabs": PROGRAM.replace("    ", "\t"),
        "no last newline": PROGRAM.rstrip(),
        "trailing blanks": PROGRAM.replace("\n", " \t\n") + "\n  \n\t",
        "all of them": "\ufeff" + PROGRAM.replace("    ", "\t").replace("\n", " \r\n").rstrip(),
    }

    def test_every_form_runs_alike(self) -> None:
        for name, source in self.FORMS.items():
            with self.subTest(name):
                result = self.gpuc(source.encode(), "run", "--device", "reference")
                self.assertEqual((result.stdout, result.stderr), ("é [2, 4]\n", ""))

    def test_every_form_places_a_mistake_alike(self) -> None:
        for name, source in self.FORMS.items():
            with self.subTest(name):
                found = self.only_diagnostic(source.replace("{h}", "{k}").encode())
                self.assertEqual((found["file"], found["line"], found["column"]),
                                 (str(self.path), 13, 14))

    def test_a_comment_may_be_in_any_encoding(self) -> None:
        self.assertEqual(self.diagnostics("// Größe\nlet x = 1\n".encode("latin-1")), [])

    def test_what_looks_right_but_is_not_gets_named(self) -> None:
        for source, name in [
            (PROGRAM.encode("utf-16"), "UTF-16"),
            ("let x = 1\n".encode("utf-16-be"), "UTF-16"),
            ("println(“hello”)\n".encode(), "smart quote"),
            ("let x =\u00a01\n".encode(), "non-breaking space"),
            ("if true\n\u00a0\u00a0println()\n".encode(), "non-breaking space"),
            ("let x = 2 \u2212 1\n".encode(), "typographic minus"),
            (b"let x = 1\rlet y = 2\rlet z = 3\r", "carriage return"),
        ]:
            with self.subTest(name):
                self.assertIn(name, self.only_diagnostic(source)["message"])


class AfterSyntaxErrors(SourceTest):
    def test_a_stray_character_in_any_line_is_the_only_mistake(self) -> None:
        for sample in ("fluid", "kmeans", "transformer", "lattice_boltzmann"):
            lines = (Path(__file__).parents[1] / f"samples/{sample}.mi").read_text().split("\n")
            for number, line in enumerate(lines):
                words = list(re.finditer(r"\w+ ", re.split(r'//|"', line)[0]))
                if not words:
                    continue
                at = words[number % len(words)].end()
                changed = [*lines[:number], f"{line[:at]}$ {line[at:]}", *lines[number + 1:]]
                with self.subTest(sample=sample, line=number + 1):
                    found = self.only_diagnostic("\n".join(changed).encode())
                    self.assertEqual(found["line"], number + 1)


if __name__ == "__main__":
    suite.main(sys.argv[2:])
