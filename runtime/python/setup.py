"""Builds the extension around the compiler, which the repository's Makefile builds first."""
# Only some systems have stubs for setuptools.
# mypy: no-warn-unused-ignores
import os
import re
import shlex
import subprocess
from pathlib import Path

from setuptools import Extension, setup  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("GPUC_BUILD", "build")
ARCHIVE = BUILD / "lib/libgpuc-compiler.a"


def ask_make(target: str, *options: str) -> str:
    command = ["make", "--no-print-directory", "-s", "-C", str(ROOT), *options, target]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


# `make wheel` has built the archive already, with its caller's flags. The environment's BUILD is
# not meant for us: conda's compilers set it to the name of the platform.
if "GPUC_BUILD" not in os.environ:
    ask_make(str(ARCHIVE.relative_to(ROOT)), "BUILD=build", f"-j{os.cpu_count() or 1}")
(BUILD / "python").mkdir(parents=True, exist_ok=True)

setup(
    version=re.findall(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.M)[0],
    ext_modules=[Extension(
        "gpuc._native",
        sorted(map(str, Path("native").glob("*.c"))),
        include_dirs=[str(ROOT / "compiler/driver"), str(ROOT / "runtime/include")],
        depends=[str(ARCHIVE), "native/native.h"],
        extra_compile_args=["-fvisibility=hidden"],
        extra_objects=[str(ARCHIVE)],
        extra_link_args=shlex.split(ask_make("python-link-flags")),
        py_limited_api=True,
    )],
    options={
        "bdist_wheel": {"py_limited_api": "cp311"},
        "build": {"build_base": str(BUILD / "python")},
        "egg_info": {"egg_base": str(BUILD / "python")},
    },
)
