"""Runs a case as exported C whose kernels have been through `--to glsl` and then glslang."""
import json
import re
import struct
from pathlib import Path
from typing import Any

import via_c
from calls import Result, Skipped, call, expect_status
from cases import Case

NOT_IN_FORMAT = "GPUC_017"
# The C has each kernel's plain form first, and then those that take addresses or futures.
DESCRIPTOR = (
    r'(\.name = "{}",\n.*?\.code_words = )\d+(,\s*\.code = \(const uint32_t\[\]\) {{)[^}}]*'
)


def compiled_again(folder: Path, name: str) -> list[int]:
    module = folder / "again.spv"
    result = call(
        "glslangValidator",
        "-V",
        "--target-env",
        "vulkan1.1",
        "-S",
        "comp",
        "-o",
        str(module),
        str(folder / name),
    )
    result.stderr += result.stdout
    expect_status(result, 0)
    return [word for (word,) in struct.iter_unpack("=I", module.read_bytes())]


def with_kernel(text: str, kernel: dict[str, Any], folder: Path) -> str:
    words = compiled_again(folder, kernel["file"])
    if f'.name = "{kernel["name"]}",' not in text:  # nothing launches it
        return text
    found = re.search(DESCRIPTOR.format(kernel["name"]), text, re.S)
    assert found, "the C has changed its form"
    sites = kernel["faults"]["sites"] if kernel["faults"] else []
    if (found[1].count("GPUC_SITE_"), found[1].count(".axis_names")) != (
        len(sites),
        len(kernel["grid"]["variables"]),
    ):
        raise Skipped("the C knows its launches, so its kernel has fewer checks or more axes")
    code = f"{found[1]}{len(words)}{found[2]}{', '.join(map(hex, words))}"
    return text[:found.start()] + code + text[found.end():]


def run(gpuc: str, case: Case, folder: Path, **variables: str) -> Result:
    def revise(source: Path, emit: list[str]) -> None:
        emitted = call(*emit, "--to", "glsl", "-o", str(folder / "glsl"), **variables)
        if NOT_IN_FORMAT in emitted.stderr and "SPIRV-Cross" not in emitted.stderr:
            raise Skipped(f"GLSL cannot express it ({NOT_IN_FORMAT})")
        expect_status(emitted, 0)
        text = source.read_text()
        for kernel in json.loads((folder / "glsl/manifest.json").read_text())["kernels"]:
            text = with_kernel(text, kernel, folder / "glsl")
        source.write_text(text)

    return via_c.run(gpuc, case, folder, revise, **variables)
