"""Runs a case as the executable of `gpuc emit --to c`, built as strictly as the C compiler can."""
import os
import shlex
from functools import cache
from pathlib import Path
from typing import Callable

from calls import Result, Skipped, call, expect_status
from cases import Case

STRICT = (
    "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror",
    "-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all",
)
EMIT_OPTIONS = ("--unchecked", "--fast-math", "--strict-math", "--no-fuse")
# What keeps the drivers out of LeakSanitizer's report.
SANITIZER_SOURCES = ([str(Path(__file__).resolve().parents[1] / "sanitizers.c")]
                     if "address" in os.environ.get("CFLAGS", "") else [])
RUN_ONLY = ("--verify", "--profile", "--trace")
# Changes the C before it is compiled. It also gets the command of `emit`, without format and folder.
Revision = Callable[[Path, list[str]], None]


@cache
def library_flags(gpuc: str) -> list[str]:
    folder = Path(gpuc).resolve().parent / "lib/pkgconfig"
    result = call("pkg-config", "--cflags", "--libs", "gpuc", PKG_CONFIG_PATH=str(folder))
    expect_status(result, 0)
    return shlex.split(result.stdout)


def compile_c(gpuc: str, program: Path, *words: str) -> None:
    """CC and CFLAGS are those that built libgpuc."""
    compiler = shlex.split(f"{os.environ.get('CC', 'cc')} {os.environ.get('CFLAGS', '')}")
    result = call(*compiler, *STRICT, "-o", str(program), *words, *library_flags(gpuc), "-lm")
    expect_status(result, 0)


def run(gpuc: str, case: Case, folder: Path, revise: Revision | None = None, **variables: str) -> Result:
    """With `revise`, no loops are fused, so the kernels are those of the formats without host code."""
    if options := [word for word in case.args if word in RUN_ONLY]:
        raise Skipped(f"only `gpuc run` has {options[0]}")
    if {"reference", "--device=reference"} & set(case.args):
        raise Skipped("only `gpuc run` has the reference device")
    flags = [word for word in case.args if word in EMIT_OPTIONS]
    emit = [gpuc, "emit", str(case.path), *flags, *case.definitions, *(["--no-fuse"] if revise else [])]
    emitted = call(*emit, "--to", "c", "-o", str(folder), **variables)
    expect_status(emitted, 0)
    (source,) = folder.glob("*.c")
    if revise:
        revise(source, emit)
    if "int main(" not in source.read_text():
        compile_c(gpuc, folder / "library.so", "-shared", "-fPIC", str(source))
        return emitted
    compile_c(gpuc, folder / "program", str(source), *SANITIZER_SOURCES)
    words = [word for word in case.args if word not in (*case.definitions, "-D", *flags)]
    result = call(str(folder / "program"), *words)
    result.stderr = emitted.stderr + result.stderr
    return result
