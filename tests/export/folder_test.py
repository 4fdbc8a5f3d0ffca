"""`gpuc emit` replaces and removes its own files, and no others."""
import json
import shutil
import subprocess
from pathlib import Path

from support import GPUC, ROOT, ExportTest

FORMATS = ("spirv -S", "wgsl", "glsl", "hlsl", "msl", "c", "web")
LOOP = "gpu var g = [1, 2]\nforall i in 0..2: g[i] *= 3\n"
WRONG_USAGE = 2


class Folders(ExportTest):
    def emit(self, source: str, words: str = "", status: int = 0) -> str:
        self.write("p.mi", source)
        return self.call(GPUC, "emit", "p.mi", "-o", "out", *words.split(),
                         status=status).stderr.decode()

    def names(self) -> list[str]:
        return sorted(path.name for path in (self.folder / "out").iterdir())

    def contents(self) -> dict[Path, bytes | None]:
        return {path: path.read_bytes() if path.is_file() else None
                for path in self.folder.rglob("*")}

    def expect_refusal(self, source: str, words: str, cause: str) -> None:
        self.write("p.mi", source)
        before = self.contents()
        self.assertRegex(self.emit(source, words, WRONG_USAGE), cause)
        self.assertEqual(self.contents(), before)

    def test_a_users_file_stops_it_before_anything_is_written(self) -> None:
        for form in FORMATS:
            self.emit(LOOP, f"--to {form}")
            for name in self.names():
                with self.subTest(name):
                    path = self.folder / "out" / name
                    emitted = path.read_bytes()
                    path.write_text('{"generator": "mine"}\n')
                    self.expect_refusal(LOOP.replace("3", "4"), f"--to {form} --depfile new/p.d",
                                        f"cannot write out/{name}: gpuc did not write")
                    path.write_bytes(emitted)
            self.emit(LOOP.replace("3", "4"), f"--to {form}")
            shutil.rmtree(self.folder / "out")

    def test_a_link_and_another_compilers_module_are_the_users(self) -> None:
        self.emit(LOOP)
        module = self.folder / "out/forall.spv"
        code = module.read_bytes()
        glslang = (8 << 16 | 11).to_bytes(4, "little")
        module.write_bytes(code[:8] + glslang + code[12:])
        self.expect_refusal(LOOP, "", "did not write")
        module.unlink()
        (self.folder / "kept.spv").write_bytes(code)
        module.symlink_to("../kept.spv")
        self.expect_refusal(LOOP, "", "did not write")

    def test_modules_that_are_no_longer_listed_go(self) -> None:
        for form, extension in [("spirv -S", "spv"), ("wgsl", "wgsl"), ("glsl", "comp"),
                                ("hlsl", "hlsl"), ("msl", "metal")]:
            self.emit(LOOP, f"--to {form}")
            self.write("out/notes.txt", "mine")
            self.emit("gpu fn other(a out Array<int, 1>): trace('x')\n", f"--to {form.split()[0]}")
            self.assertEqual(self.names(),
                             ["manifest.json", "notes.txt", f"other.{extension}"])

    def test_a_format_without_a_manifest_removes_nothing(self) -> None:
        self.emit(LOOP)
        self.emit("\n" + LOOP, "--to c")
        self.assertEqual(self.names(), ["forall.spv", "manifest.json", "p.c", "p.h"])

    def test_a_manifest_cannot_have_other_files_removed(self) -> None:
        self.emit(LOOP, "--to c")
        self.emit(LOOP)
        out = self.folder / "out"
        (out / "sub").mkdir()
        for copy in ("outside.spv", "out/sub/inner.spv", "out/unlisted.spv"):
            shutil.copy(out / "forall.spv", self.folder / copy)
        (out / "link.spv").symlink_to("unlisted.spv")
        self.write("out/mine.spv", "mine")
        manifest = json.loads((out / "manifest.json").read_text())
        listed = ["../outside.spv", str(self.folder / "outside.spv"), "sub/inner.spv", "link.spv",
                  "mine.spv", "p.c", "../p.mi", "sub", "", "..", "absent.spv", 7, None]
        manifest["kernels"] = [{"file": name} for name in listed] + [3]
        self.write("out/manifest.json", json.dumps(manifest))
        before = set(self.contents())
        self.emit(LOOP)
        self.assertEqual(set(self.contents()), before)

    def test_it_mends_a_folder_whose_manifest_is_cut_short_or_gone(self) -> None:
        self.emit(LOOP)
        manifest = self.folder / "out/manifest.json"
        whole = manifest.read_text()
        manifest.write_text(whole[:200])
        self.emit(LOOP)
        manifest.unlink()
        self.emit(LOOP)
        self.assertEqual(manifest.read_text(), whole)

    def test_a_folder_of_the_first_release(self) -> None:
        shutil.copytree(ROOT / "tests/export/released/manifest-1", self.folder / "out")
        self.emit("gpu fn gather(g out Array<i32, 1>): g[kernel.global_idx.x] = 1\n")
        self.assertEqual(self.names(), ["gather.spv", "manifest.json"])

    def test_a_depfile_replaces_only_a_depfile(self) -> None:
        self.write("helper.mi", "public fn one() int: 1\n")
        self.write("Makefile", "out/p.c: p.mi\n\tgpuc emit p.mi\n")
        (self.folder / "link.d").symlink_to("helper.mi")
        for path, cause in [
            ("p.mi", "source p.mi"), (f"../{self.folder.name}/helper.mi", "source helper.mi"),
            ("link.d", "source helper.mi"), ("./out/manifest.json", "output out/manifest.json"),
            ("out/../out/forall.spv", "output"), ("Makefile", "not a depfile"),
            (".", "directory"),
        ]:
            with self.subTest(path):
                self.expect_refusal("use helper\n" + LOOP, f"--depfile {path}", cause)
        self.write("p.d", "")
        for form in ("web", "c", "spirv", "spirv"):
            self.emit("use helper\n" + LOOP, f"--to {form} --depfile p.d")
        self.assertEqual((self.folder / "p.d").read_text(),
                         "out/manifest.json: p.mi helper.mi\nhelper.mi:\n")

    def test_a_source_that_looks_like_an_output_stays(self) -> None:
        source = "// Written by gpuc 0.1.0 from memory.\n" + LOOP
        self.call(GPUC, "emit", self.write("p.c", source), "--to", "c", "-o", ".",
                  status=WRONG_USAGE)
        self.assertEqual((self.folder / "p.c").read_text(), source)


class ExportedFiles(ExportTest):
    def test_an_exported_program_saves_and_spares_its_files(self) -> None:
        self.write("p.mi", """\
struct Pair
    left int
    right int
fn main(photo Array<u8, H, W>, path String)
    gpu var canvas = photo
    gpu frame i in 0..1: canvas[i] = frame.index
    save(path, [Pair(W, 4)])
    save("canvas.bin", canvas)
    panic("stop")
""")
        subprocess.run(["convert", "-size", "2x1", "xc:white", self.folder / "in1.png"], check=True)
        photo = (self.folder / "in1.png").read_bytes()
        (self.folder / "link.csv").symlink_to("p.mi")
        self.call(GPUC, "emit", "p.mi", "--to", "c", "-o", ".")
        program = self.build("p.c")
        for words in ("path=a.csv --image ./in1.png", "path=a.csv --image in%d.png --frames 2",
                      "path=link.csv"):
            said = self.call(program, "photo=in1.png", *words.split(), status=WRONG_USAGE).stderr
            self.assertIn(b"the same file as", said)
        self.assertEqual((self.folder / "in1.png").read_bytes(), photo)

        self.call(program, "photo=in1.png", "path=a.csv", "--image", "f%d.png", "--frames", "3",
                  status=1)
        self.assertEqual((self.folder / "canvas.bin").read_bytes(), b"\x02\xff")
        self.assertEqual(len(list(self.folder.glob("f?.png"))), 3)
        self.assertEqual((self.folder / "a.csv").read_text(), "left,right\n2,4\n")
