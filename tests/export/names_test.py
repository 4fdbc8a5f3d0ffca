"""The names that a host finds in an emitted folder: of kernels, of fields and of sizes."""
import json
from typing import Any

from support import GPUC, ExportTest

LIBRARY = """\
use other as O
public fn once(a out Array<f32, N>)
    forall i in 0..N: a[i] += 1
public fn twice(a out Array<f32, N>) f32
    forall i in 0..N: a[i] += 1
    O.clear(a)
    forall i in 0..N: a[i] *= 2
    a.sum()
gpu fn clear(a out Array<f32, N>): a[kernel.global_idx.x] = 0.0
"""
ABOVE = """\
// A comment.

public fn added(a out Array<f32, N>) f32
    forall i in 0..N: a[i] = 3.0
    a.sum()
"""


class Names(ExportTest):
    def emit(self, source: str, *words: str) -> dict[str, dict[str, Any]]:
        self.write("other.mi", "fn clear(a out Array<f32, N>)\n    forall i in 0..N: a[i] = 0.0\n")
        self.call(GPUC, "emit", self.write("p.mi", source), "-o", "out", *words)
        kernels = json.loads((self.folder / "out/manifest.json").read_text())["kernels"]
        return {kernel["name"]: kernel for kernel in kernels}

    def test_kernels_keep_their_names_below_an_edit(self) -> None:
        before, after = self.emit(LIBRARY), self.emit(ABOVE + LIBRARY)
        own = {
            name: (k["function"], k["line"], k["kind"])
            for name, k in before.items()
            if k["function"] in ("once", "twice", "clear")
        }
        self.assertEqual(
            own,
            {
                "once": ("once", 3, "forall"),
                "twice_loop1": ("twice", 5, "forall"),
                "twice_loop2": ("twice", 7, "forall"),
                "clear": ("clear", 9, "gpu_fn"),
                "clear_loop1": ("clear", 2, "forall"),
            },
        )
        self.assertGreater(len(before), len(own))
        for name, kernel in before.items():
            moved = 0 if name == "clear_loop1" else ABOVE.count("\n")
            self.assertEqual(
                (after[name]["file"], after[name]["line"]), (f"{name}.spv", kernel["line"] + moved)
            )

    def test_fused_kernels_keep_theirs(self) -> None:
        source = (
            "public fn chain(a out Array<f32, N>)\n"
            "    forall i in 0..N: a[i] += 1\n    forall i in 0..N: a[i] *= 2\n"
        )
        for above in ("", ABOVE):
            self.call(GPUC, "emit", self.write("p.mi", above + source), "--to", "c", "-o", "out")
            self.assertIn('.name = "chain_loop1_fused",', (self.folder / "out/p.c").read_text())

    def test_fields_keep_their_names(self) -> None:
        source = (
            "struct Box implements Accelerable\n    min Vec2<f32>\n    min_x i32\n    loop u32\n"
            "gpu fn f(plain Array<f32, 1>, boxes out Array<Box, 1>)\n"
            "    if kernel.global_idx.x == 0: boxes[0] = Box(Vec2<f32>(plain[0]), 1, 2)\n"
        )
        for language in ("spirv", "glsl", "wgsl"):
            kernel = self.emit(source, "--to", language)["f"]
            self.assertEqual(
                [[field["name"] for field in b["element"]["fields"]] for b in kernel["buffers"]],
                [[None], ["min.x", "min.y", "min_x", "loop"]],
            )
            text = (self.folder / "out" / kernel["file"]).read_text(errors="replace")
            self.assertRegex(text, r"min[._]y")
        self.assertIn("min_y: f32,\n    min_x_2: i32,\n    my_loop: u32,\n}", text)
        self.emit(
            source.replace("] = Box(Vec2<f32>(plain[0]), 1, 2)", "].min.y = 1.0"), "--to", "wgsl"
        )
        self.assertRegex((self.folder / "out/f.wgsl").read_text(), r"boxes\[\w+\]\.min_y =")

    def test_sizes_have_their_names(self) -> None:
        body = "b[x, y] = a[y, x]\n"
        signature = "(a Array<f32, H, W>, b out Array<f32, W, H>, n int)\n"
        loop = "forall x, y in 0..W, 0..H"
        thread = "    let x = kernel.global_idx.x\n    let y = kernel.global_idx.y\n"
        sources = {
            "f": f"public fn f{signature}    let w = W\n    {loop}: if x < w + n: {body}",
            "main": f"fn main{signature}    gpu: {loop}: if x < n: {body}",
            "k": f"gpu fn k{signature}{thread}    {body}",
        }
        expected = {
            "a.size(0)": "H",
            "a.size(1)": "W",
            "b.size(0)": "W",
            "b.size(1)": "H",
            "w": "W",
            "n": None,
        }
        for name, source in sources.items():
            members = self.emit(source)[name]["parameters"]["members"]
            found = {member["name"]: member["size_name"] for member in members}
            self.assertEqual(found, {key: expected[key] for key in found})
            self.assertEqual(set(found.values()), {"H", "W", None})
