"""find_package(gpuc), in a gpuc that was installed and then moved, with spaces in every path."""
import os
import shlex
import shutil
import tempfile
from pathlib import Path
from subprocess import run

from support import CC, CFLAGS, GPUC, ROOT, SANITIZER_SOURCES, ExportTest

SUMS = b"y[7] = 21, x . y = 85500\n"
PROJECT = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.16)
project(scale C)
add_executable(host host.c)
target_link_libraries(host m)
add_subdirectory("the kernels")
find_package(gpuc REQUIRED)
""",
    "the kernels/CMakeLists.txt": """\
find_package(gpuc REQUIRED)
set(BASE 100 CACHE STRING "")
gpuc_target_source(host "my answer.mi" STATIC DEFINES BASE=${BASE} "STEPS=[20, 30]"
                   INCLUDE_DIRECTORIES "../more modules" OPTIONS --strict-math $<$<BOOL:0>:--wrong>)
add_custom_target(shaders ALL)
gpuc_target_source(shaders "my answer.mi" FORMAT wgsl OUTPUT_DIRECTORY "for web"
                   INCLUDE_DIRECTORIES "../more modules")
""",
    "the kernels/my answer.mi": "use outer\nconst BASE = 0\nconst STEPS = [0, 0]\n"
    "public fn get() int: BASE + STEPS[1] + part()\n",
    "more modules/outer.mi": "use inner\nfn part() int: last()\n",
    "more modules/inner.mi": "fn last() int: 1\n",
    "host.c": """\
#include <stdio.h>
#include "my_answer.h"
int main(void) {
    gpuc_device *device;
    struct my_answer *library;
    int64_t answer;
    if (gpuc_device_create(NULL, &device) || my_answer_create(device, &library) ||
        my_answer_get(library, &answer))
        return 1;
    printf("%d", (int)answer);
    my_answer_destroy(library);
    gpuc_device_destroy(device);
}
""",
}


class CMake(ExportTest):
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        run(
            [
                "make",
                "-s",
                "-C",
                ROOT,
                f"BUILD={os.path.relpath(Path(GPUC).parent, ROOT)}",
                "install",
                f"PREFIX={scratch.name}/first",
                f"INCLUDEDIR={scratch.name}/first/R&D/include",
            ],
            env=os.environ | {"MAKEFLAGS": ""},
            check=True,
        )
        cls.prefix = Path(scratch.name, "first").rename(Path(scratch.name, "moved here"))

    def configure(self, source: Path, *words: str, status: int = 0) -> str:
        flags = [word for word in CFLAGS if word.startswith("-f")]
        result = self.call(
            "cmake",
            "-S",
            source,
            "-B",
            "a build",
            f"-DCMAKE_PREFIX_PATH={self.prefix}",
            *words,
            status=status,
            CC=shlex.join(CC),
            CFLAGS=shlex.join(flags),
            LDFLAGS=shlex.join(SANITIZER_SOURCES),
            MAKEFLAGS="",
        )
        return " ".join(result.stderr.decode().split())

    def make(self, status: int | None = 0) -> str:
        result = self.call("cmake", "--build", "a build", status=status, MAKEFLAGS="")
        return (result.stdout + result.stderr).decode()

    def project(self, files: dict[str, str]) -> Path:
        for name, text in files.items():
            (self.folder / "a project" / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(f"a project/{name}", text)
        return self.folder / "a project"

    def test_the_sample(self) -> None:
        self.assertEqual(self.configure(self.prefix / "share/doc/gpuc/samples/embedding"), "")
        self.make()
        self.assertEqual(self.call("a build/call_functions").stdout, SUMS)
        self.assertEqual(self.call("a build/load_folder", "a build/kernels").stdout, SUMS)

    def expect_answer(self, answer: int, compilations: int) -> None:
        self.assertEqual(self.make().count("Compiling my answer.mi"), compilations)
        self.assertEqual(int(self.call("a build/host").stdout), answer)
        self.assertNotIn("Compiling", self.make())

    def follows_changes(self, generator: str) -> None:
        source = self.project(PROJECT)
        self.assertEqual(self.configure(source, "-G", generator), "")
        self.expect_answer(131, 2)
        self.assertNotIn(b"libgpuc", self.call("readelf", "-d", "a build/host").stdout)
        self.assertTrue((self.folder / "a build/the kernels/for web/manifest.json").exists())

        self.project({"more modules/inner.mi": "fn last() int: absent\n"})
        self.assertIn("inner.mi:1:16: error", self.make(status=None))
        self.project({"more modules/inner.mi": "fn last() int: 2\n"})
        self.expect_answer(132, 2)
        self.configure(source, "-DBASE=500")
        self.expect_answer(532, 1)
        self.project({"more modules/outer.mi": "fn part() int: 3\n"})
        (source / "more modules/inner.mi").unlink()
        self.make()
        self.assertEqual(self.call("a build/host").stdout, b"533")

    def test_makefiles_follow_modules_and_options(self) -> None:
        self.follows_changes("Unix Makefiles")

    def test_ninja_follows_modules_and_options(self) -> None:
        if not shutil.which("ninja"):
            self.skipTest("ninja is not installed")
        self.follows_changes("Ninja")

    def test_mistakes_are_named(self) -> None:
        start = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
        found = "find_package(gpuc REQUIRED)\nadd_custom_target(t)\n"
        for lines, said in [
            ("find_package(gpuc 0.999 REQUIRED)", 'compatible with requested version "0.999"'),
            (found + "gpuc_target_source(t a.mi)", "add C to the languages"),
            (found + "gpuc_target_source(t a.mi b.mi)", "takes one file, and no `b.mi`"),
            (found + "gpuc_target_source(t a.mi FORMAT)", "FORMAT needs a value"),
            (found + "gpuc_target_source(t a.mi FORMAT wgsl)\n"
             "gpuc_target_source(t old/a.mi FORMAT wgsl)", "a.mi would overwrite the output of"),
            (found + "gpuc_target_source(u a.mi)", "no target `u`"),
        ]:
            source = self.project({"CMakeLists.txt": start + lines})
            self.assertIn(said, self.configure(source, status=1))
