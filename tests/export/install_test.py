"""`make install` and the packages, and the samples of embedding built against them.

Building from a clone and from the archive takes minutes, and runs only if FROM_SOURCE is set.
"""
import os
import shlex
import shutil
import sys
import unittest
from pathlib import Path

from support import CC, CFLAGS, GPUC, ROOT, SANITIZER_SOURCES, VALIDATED, ExportTest
from links import broken_links  # support.py puts it on the path

BUILD = Path(GPUC).parent
SUMS = b"y[7] = 21, x . y = 85500\n"
FAULT = b"line 19: index fault in thread 2: index 1000 of 1000\n"


class InstallTest(ExportTest):
    def make(self, *words: str) -> None:
        self.call("make", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *words, MAKEFLAGS="")

    def runs_a_sample(self, prefix: Path) -> None:
        sample = prefix / "share/doc/gpuc/samples/kmeans.mi"
        self.assertIn(b"10000 points around", self.call(prefix / "bin/gpuc", "run", sample).stdout)


class Install(InstallTest):
    def test_the_samples_of_embedding(self) -> None:
        prefix = self.folder / "prefix"
        self.make("install", f"PREFIX={prefix}")
        self.runs_a_sample(prefix)
        shutil.copytree(prefix / "share/doc/gpuc/samples/embedding", self.folder / "sample")
        flags = shlex.join([*CFLAGS, "-O0", "-Wall", "-Wextra", "-Werror", *SANITIZER_SOURCES])
        ran = self.call("make", "-s", "-j2", "-C", "sample", "run", f"GPUC={prefix}/bin/gpuc",
                        f"CFLAGS={flags}", MAKEFLAGS="",
                        PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig", **VALIDATED)
        self.assertEqual(ran.stdout, 4 * SUMS + FAULT)
        self.call(*CC, *CFLAGS, f"-I{prefix}/include", "sample/load_folder.c",
                  prefix / "lib/libgpuc.a", *SANITIZER_SOURCES, "-ljansson", "-lm")
        self.assertEqual(self.call("./a.out", "sample/out/kernels").stdout, SUMS)
        # The same sample, as each release emitted it.
        for released in ("manifest-1",):
            folder = ROOT / "tests/export/released" / released
            self.assertEqual(self.call("./a.out", folder).stdout, SUMS)
        self.assertNotIn(b"gpuc", self.call("nm", "sample/out/plain_vulkan").stdout)

    def test_what_is_installed_and_removed(self) -> None:
        where = (f"DESTDIR={self.folder}/a stage", "PREFIX=/opt/gpuc")
        self.make("install", *where)
        prefix = self.folder / "a stage/opt/gpuc"
        self.assertIn("libdir=/opt/gpuc/lib\n", (prefix / "lib/pkgconfig/gpuc.pc").read_text())
        dynamic = self.call("readelf", "-d", prefix / "lib/libgpuc.so").stdout
        self.assertIn(b"[libgpuc.so.0]", dynamic)
        for library, option in (("libgpuc.so", "--dynamic"), ("libgpuc.a", "--extern-only")):
            listed = self.call("nm", "-j", "--defined-only", option, prefix / "lib" / library)
            names = listed.stdout.split()
            self.assertIn(b"gpuc_run", names)
            self.assertEqual([name for name in names if not name.startswith(b"gpuc_")], [])
        self.assertIn("\\-\\-depfile FILE", (prefix / "share/man/man1/gpuc.1").read_text())
        self.assertEqual(broken_links(prefix / "share/doc/gpuc"), [])

        for name in ("zsh/site-functions/_gpuc", "fish/vendor_completions.d/gpuc.fish",
                     "vim/vimfiles/syntax/miri.vim", "nvim/site/ftplugin/miri.lua"):
            self.assertTrue((prefix / "share" / name).is_file(), name)

        self.write("only.mi", "")
        completion = shlex.quote(str(prefix / "share/bash-completion/completions/gpuc"))
        for words, offered in [
            ("e", "emit explain"), ("emit --dep", "--depfile"), ("run o", "only.mi"),
            ("t", "test tune"), ("tune --se", "--seconds"),
            ("emit --to w", "wgsl web"), ("explain GPUC_016", "GPUC_016"),
        ]:
            typed = ["gpuc", *words.split()]
            script = (f". {completion}; COMP_WORDS=(gpuc {words}); COMP_CWORD={len(typed) - 1}; "
                      f'_gpuc {GPUC} {typed[-1]} {typed[-2]}; echo "${{COMPREPLY[*]}}"')
            self.assertEqual(self.call("bash", "-c", script).stdout.decode(), f"{offered}\n")

        self.make("uninstall", *where)
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])

    def test_the_library_has_no_mutable_globals(self) -> None:
        if SANITIZER_SOURCES:
            self.skipTest("the sanitizers add their own")
        sections = self.call("size", "-A", BUILD / "lib/libgpuc.a").stdout.decode().splitlines()
        sizes = {words[0]: words[1] for words in map(str.split, sections) if len(words) == 3}
        self.assertIn(".text", sizes)
        for name in (".data", ".bss", ".data.rel", ".data.rel.local", ".tbss"):
            self.assertEqual(sizes.get(name, "0"), "0", name)


@unittest.skipUnless(os.environ.get("FROM_SOURCE"), "`make test-packages` runs these")
class Packages(InstallTest):
    def test_the_debian_package(self) -> None:
        self.make("deb")
        (package,) = BUILD.glob("gpuc_*.deb")
        self.call("dpkg-deb", "--extract", package, "root")
        self.runs_a_sample(self.folder / "root/usr")
        self.call("cmake", "-S", "root/usr/share/doc/gpuc/samples/embedding", "-B", "built",
                  f"-DCMAKE_PREFIX_PATH={self.folder}/root/usr")
        self.call("cmake", "--build", "built", MAKEFLAGS="")
        self.assertEqual(self.call("built/call_functions").stdout, SUMS)

    def installs_from(self, source: Path) -> None:
        self.call("make", "-j2", "-C", source, "install", f"PREFIX={self.folder}/prefix",
                  "CFLAGS=-O0", MAKEFLAGS="")
        shutil.rmtree(source)
        self.runs_a_sample(self.folder / "prefix")

    def test_the_archive(self) -> None:
        self.make("dist")
        (archive,) = BUILD.glob("gpuc-*.tar.gz")
        self.call("tar", "xf", archive)
        self.installs_from(self.folder / archive.name.removesuffix(".tar.gz"))

    def test_a_clone(self) -> None:
        self.call("git", "clone", ROOT, "clone")
        self.installs_from(self.folder / "clone")

    def test_pip_and_a_git_url(self) -> None:
        """BUILD is as conda's compilers set it."""
        python = os.environ.get("WHEEL_PYTHON", sys.executable)
        self.call(python, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
        self.call("venv/bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation",
                  f"git+{ROOT.as_uri()}#subdirectory=runtime/python",
                  BUILD="x86_64-conda-linux-gnu", CFLAGS="-O0", MAKEFLAGS="")
        code = ("import gpuc, numpy\n"
                "kernels = gpuc.compile('public fn f(x Array<i64, N>) i64: x.sum()')\n"
                "print(kernels.f(numpy.arange(5)))")
        self.assertEqual(self.call("venv/bin/python", "-c", code, PATH="").stdout, b"10\n")
