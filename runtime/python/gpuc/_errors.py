"""The package's exceptions, and which of them a failure of the compiler or the device becomes."""
from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from . import _native


class Diagnostic(NamedTuple):
    """One message of the compiler. Lines and columns count from 1."""

    code: str
    severity: str
    path: str | None
    line: int
    column: int
    message: str
    fix: str | None


class Error(Exception):
    """Its text is what the gpuc command would print. `code` and the place are the first error's."""

    __module__ = "gpuc"

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)
        first = next((each for each in diagnostics if each.severity == "error"), None)
        self.code = first.code if first else None
        self.path = first.path if first else None
        self.line = first.line if first else None
        self.column = first.column if first else None


class CompileError(Error):
    """The program has a mistake."""

    __module__ = "gpuc"

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in the place of the package's own frames."""
        return str(self).splitlines()


class Fault(Error):
    """A check failed as the program ran. Its `out` arrays are then unspecified."""

    __module__ = "gpuc"


class DeviceError(Error):
    """The machine cannot do it: it lacks a device, a feature or the memory."""

    __module__ = "gpuc"


class CompileWarning(UserWarning):
    """The compiler's warnings about a program that it has accepted."""

    __module__ = "gpuc"


class PerformanceWarning(UserWarning):
    """A call gives the right result, but far more slowly than its caller may expect."""

    __module__ = "gpuc"


def explain(status: str, error: str | None, report: _native.Report) -> Exception:
    rendered, listed = report
    diagnostics = [Diagnostic(*fields) for fields in listed]
    text = (rendered + (error or "")).rstrip()
    if status in ("invalid argument", "out of range") and diagnostics:
        kind = ValueError if status == "invalid argument" else OverflowError
        return kind(text)
    kinds: dict[str, type[Error]] = {"rejected": CompileError, "fault": Fault,
                                     "internal error": Error}
    if status == "bad request":
        return ValueError(text)
    if status == "interrupted":
        return InterruptedError("a signal has ended the call")
    return kinds.get(status, DeviceError)(text, diagnostics)
