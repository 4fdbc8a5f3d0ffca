"""A library's C functions and its emitted folder, used from C and from C++."""
import re

from support import (CC, CFLAGS, CXX, GPUC, PROGRAMS, ROOT, SANITIZER_SOURCES, VALIDATED,
                     ExportTest, library_flags)

SHAPES = PROGRAMS / "shapes.mi"
ENGINE = ROOT / "samples/embedding"


class Library(ExportTest):
    def setUp(self) -> None:
        super().setUp()
        self.warnings = self.call(GPUC, "emit", SHAPES, "--to", "c", "-o", "out").stderr.decode()

    def test_typed_functions(self) -> None:
        left_out = re.findall(r"warning\[GPUC_018\]: `(\w+)`", self.warnings)
        self.assertEqual(left_out, ["twice", "names"])
        program = self.build("-Iout", PROGRAMS / "library.c", "out/shapes.c")
        self.assertEqual(self.call(program, **VALIDATED).stdout, b"")

    def test_recording_into_an_engine(self) -> None:
        program = self.build("-Iout", f"-I{ENGINE}", PROGRAMS / "recording.c", ENGINE / "engine.c",
                             "out/shapes.c", "-lvulkan")
        self.assertEqual(self.call(program, **VALIDATED).stdout, b"")

    def test_an_emitted_folder_from_cpp(self) -> None:
        self.call(GPUC, "emit", SHAPES, "-o", "portable")
        self.call(GPUC, "emit", SHAPES, "-o", "narrow", "--features", "storage8")
        for source in SANITIZER_SOURCES:
            self.call(*CC, *CFLAGS, "-c", source)
        self.call(*CXX, *CFLAGS, "-O0", "-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Werror",
                  "-Iout", "-pthread", PROGRAMS / "folder.cpp", *self.folder.glob("*.o"),
                  *library_flags(GPUC))
        self.call("./a.out", "portable", "narrow")

        manifest, module = self.folder / "portable/manifest.json", self.folder / "portable/pick.spv"
        good = manifest.read_text()
        for old, new, said in [
            ("", "", "^ok"),
            ('"manifest_version": 1', '"manifest_version": 2', "^wrong version: .*_version` is 2"),
            ('"abi_version": 1', '"abi_version": 0', "^wrong version: .*abi_version` is 0"),
            ('"spirv"', '"glsl"', "`language` must be spirv"),
            ('"features": []', '"features": ["warp_drive"]', "holds `warp_drive`"),
            ('"offset": 32', '"offset": 3200', "in kernel `pick`, `offset` must be an integer"),
            ('"pick.spv"', '"../pick.spv"', "beside the manifest"),
            ('"pick.spv"', '"absent.spv"', "cannot read portable/absent.spv"),
            ("{", "{{", "manifest.json:1:2: this is not JSON"),
        ]:
            manifest.write_text(good.replace(old, new))
            self.assertRegex(self.call("./a.out", "portable").stdout.decode(), said)
        manifest.write_text(good)
        module.write_bytes(module.read_bytes()[:-8])
        self.assertIn(b"not a whole SPIR-V module", self.call("./a.out", "portable").stdout)
