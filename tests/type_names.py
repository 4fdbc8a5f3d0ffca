#!/usr/bin/env python3
"""Checks that no two files define a type of one name, so that a search finds the one meant."""
import re
import sys
from collections import defaultdict
from pathlib import Path

# clang-format puts a type's definition, and the brace that closes it, at the start of a line.
DEFINITION = re.compile(r"""^(?:
      \}\ (\w+);                                   # } Name;
    | (?:struct|union|enum)\ (\w+)\ \{             # struct Name {
    | typedef\ [^;{(]*\(\*(\w+)\)\(                # typedef void (*Name)(
    | typedef\ (?!VEC|HEAP_LIST)[^;{(]*\b(\w+)\((?![*(])     # typedef void Name(
    | typedef\ (?!struct\ )(?:(?:VEC|HEAP_LIST)\(.*\)|[^;{(]*)[\ *](\w+)(?:\[\w*\])?;
)""", re.MULTILINE | re.VERBOSE)


def repeated() -> list[str]:
    homes: defaultdict[str, set[str]] = defaultdict(set)
    for folder in ("compiler", "runtime", "grammar", "tests"):
        for file in Path(folder).rglob("*.[chy]"):
            for match in DEFINITION.finditer(file.read_text()):
                homes[match[match.lastindex or 0]].add(str(file))
    return [f"{name} is defined in {' and '.join(sorted(files))}"
            for name, files in sorted(homes.items()) if len(files) > 1]


if __name__ == "__main__":
    sys.exit("\n".join(repeated()) or 0)
