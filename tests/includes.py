#!/usr/bin/env python3
"""Checks that includes run one way: down the compiler's layers, and never from the runtime up."""
import re
import sys
from pathlib import Path
from typing import Iterator

LAYERS = ("base", "diag", "syntax", "fmt", "ir", "check", "lower", "analysis", "passes", "prove", "grad",
          "fuse", "futures", "legalize", "schedule", "target", "cluster", "vm", "reference", "model", "driver", "lsp", "cli")
# What the compiler and the runtime must do alike.
SHARED = ("core/format.h", "core/library.h", "core/paths.h", "core/spelling.h", "core/utf8.h",
          "core/disk_cache.h", "core/kernel_memory.h", "cpu/abi.h", "cpu/cpu.h", "host/command.h")
INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')


def may_include(file: Path, header: str) -> bool:
    if ".." in Path(header).parts:
        return False
    if not Path("compiler", header).exists():
        # The compiler sees the runtime as any other client does, through its public header. Only
        # the VM and the cluster, which run on its host, and the reference and model devices, its backends, see further.
        is_backend = file.parts[1] in ("cluster", "vm", "reference", "model")
        is_backend &= header.startswith(("core/", "host/", "cluster/", "window/"))
        is_shared = header in SHARED
        return file.parts[0] == "runtime" or is_backend or is_shared or not Path("runtime", header).exists()
    if file.parts[0] == "runtime":
        return False
    layer = "syntax" if file.parts[0] == "grammar" else file.parts[1]
    return LAYERS.index(Path(header).parts[0]) <= LAYERS.index(layer)


def violations() -> Iterator[str]:
    for pattern in ("compiler/**/*.[ch]", "runtime/*/*.[ch]", "grammar/*.*"):
        for file in sorted(Path().glob(pattern)):
            for number, line in enumerate(file.read_text().splitlines(), 1):
                match = INCLUDE.match(line)
                if match and not may_include(file, match[1]):
                    yield f"{file}:{number}: including {match[1]} runs against the layers"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or 0)
