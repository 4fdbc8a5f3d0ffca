"""Reads test cases: `.mi` files with expectations in comments, and examples in Markdown.

docs/internals/testing.md describes both formats.
"""
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, NamedTuple

VALUED = "expect|near|error|warning|fault|stderr|trace|args|only|needs|tuning"
MARK = re.compile(rf"// (?:({VALUED}):(?: (.*))?|(check-only|or-cut|large|module))$")
PLACED_CODE = re.compile(r"(\w+)(?: at (?:(\S+):)?(\d+))?")
EXAMPLE = re.compile(
    r"^```miri(?:,(?P<outcome>\w+)=(?P<code>\w+))?(?: args=(?P<args>[^\n]*))?\n(?P<source>.*?)^```\n"
    r"(?:\s*^```text\n(?P<text>.*?)^```$)?",
    re.M | re.S,
)
DEVICES = ("reference", "vulkan")
FEATURES = ("int64", "float64", "float16", "atomic_int64", "shared_atomic_int64")
NEEDS_FEATURE = "GPUC_004"


class Diagnostic(NamedTuple):
    severity: str
    code: str
    file: str = ""
    line: int = 0  # 0 where any line will do

    def __str__(self) -> str:
        return f"{self.severity} {self.code}" + (f" at {self.file}:{self.line}" if self.line else "")


class Near(NamedTuple):
    value: float
    tolerance: float


@dataclass
class Case:
    name: str
    path: Path
    output: list[str | Near] | None  # None: not compared
    diagnostics: list[Diagnostic] = field(default_factory=list)
    fault: Diagnostic | None = None
    stderr: list[str] = field(default_factory=list)
    trace: list[str] = field(default_factory=list)
    args: list[str] = field(default_factory=list)
    devices: tuple[str, ...] = DEVICES
    needs: list[str] = field(default_factory=list)
    tunings: list[str] = field(default_factory=list)
    or_cut: bool = False
    is_large: bool = False
    is_module: bool = False

    @property
    def is_refused(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    @property
    def definitions(self) -> list[str]:
        """The -D options among the arguments, which `check` and `emit` need too."""
        pairs = zip(["", *self.args], self.args)
        return [word for before, word in pairs if before == "-D" or word.startswith("-D")]


def placed_diagnostics(severity: str, text: str, path: Path, line: int) -> Iterator[Diagnostic]:
    for part in text.split(","):
        match = PLACED_CODE.fullmatch(part.strip())
        if not match:
            raise ValueError(f"{part!r} is not `CODE` or `CODE at [FILE:]LINE`")
        yield Diagnostic(severity, match[1], match[2] or path.name, int(match[3] or line))


def apply_mark(case: Case, kind: str, text: str, line: int, follows_code: bool) -> None:
    assert case.output is not None
    match kind:
        case "expect":
            case.output.append(text)
        case "near":
            value, tolerance = text.split()
            case.output.append(Near(float(value), float(tolerance)))
        case "error" | "warning":
            case.diagnostics += placed_diagnostics(kind, text, case.path, line)
        case "fault":
            (case.fault,) = placed_diagnostics("error", text, case.path, line if follows_code else 0)
        case "stderr":
            case.stderr.append(text)
        case "trace":
            case.trace.append(text)
        case "args":
            case.args += shlex.split(text)
        case "tuning":
            case.tunings.append(text)
        case "only":
            if text not in DEVICES:
                raise ValueError(f"`only` takes {' or '.join(DEVICES)}")
            case.devices = (text,)
        case "needs":
            if not set(text.split()) <= set(FEATURES):
                raise ValueError(f"`needs` takes {', '.join(FEATURES)}")
            case.needs += text.split()
        case "check-only":
            case.devices = ()
        case "or-cut":
            case.or_cut = True
        case "large":
            case.is_large = True
        case "module":
            case.is_module = True


def read_program(path: Path) -> Case:
    case = Case(str(path), path, output=[])
    for number, line in enumerate(path.read_text(errors="replace").split("\n"), 1):
        if mark := MARK.search(line):
            follows_code = bool(line[: mark.start()].strip())
            try:
                apply_mark(case, mark[1] or mark[3], mark[2] or "", number, follows_code)
            except ValueError as error:
                raise ValueError(f"{path}:{number}: {error}") from error
    return case


def read_examples(page: Path, scratch: Path) -> Iterator[Case]:
    text = page.read_text()
    examples = list(EXAMPLE.finditer(text))
    if len(examples) != len(re.findall(r"^```miri", text, re.M)):
        raise ValueError(f"{page}: a ```miri block has an opening line that cannot be read")
    for example in examples:
        line = text.count("\n", 0, example.start()) + 1
        case = Case(f"{page}:{line}", scratch / f"{'_'.join(page.parts)}_{line}.mi", output=None)
        case.path.write_text(example["source"])
        case.args = shlex.split(example["args"] or "")
        if example["outcome"] == "fails":
            case.diagnostics.append(Diagnostic("error", example["code"]))
        elif example["outcome"] == "warns":
            case.diagnostics.append(Diagnostic("warning", example["code"]))
            if example["code"] == NEEDS_FEATURE:
                case.needs = list(FEATURES)
        elif example["outcome"] == "faults":
            case.fault = Diagnostic("error", example["code"])
        elif example["outcome"]:
            raise ValueError(f"{case.name}: `{example['outcome']}` is not fails, warns or faults")
        elif example["text"] is not None:
            case.output = list(example["text"].splitlines())
        yield case


def find_cases(places: list[Path], scratch: Path) -> list[Case]:
    """Every case in these files and folders. Examples are written out under `scratch`."""
    cases: list[Case] = []
    for place in places:
        files = sorted([*place.rglob("*.mi"), *place.rglob("*.md")]) if place.is_dir() else [place]
        for file in files:
            cases += read_examples(file, scratch) if file.suffix == ".md" else [read_program(file)]
    return [case for case in cases if not case.is_module]
