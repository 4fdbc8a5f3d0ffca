from collections.abc import Callable
from typing import Any, Literal, TypedDict

VERSION: str

class Part(TypedDict):
    kind: Literal["number", "vector", "matrix", "complex", "struct"]
    name: str
    type: str
    members: list[Part]

class Operand(TypedDict):
    name: str
    kind: Literal["none", "value", "text", "host array", "buffer"]
    is_out: bool
    axes: int
    whole: Part
    fields: list[tuple[int, int]]  # a gpuc_type and an offset
    stride: int

class Declaration(TypedDict):
    name: str
    type: str
    default_text: str | None
    default: Operand | None  # what `Session.default` gives
    axes: int
    is_pinned: bool
    type_parameter: str | None
    is_in_compound: bool

class Function(TypedDict):
    name: str
    comment: str
    is_kernel: bool
    declarations: list[Declaration]
    type_parameters: list[str]
    obstacle: str | None
    parameters: list[Operand]
    result: Operand | None

# The diagnostics as the command shows them, and each as the fields of gpuc.Diagnostic.
Report = tuple[str, list[tuple[str, str, str | None, int, int, str, str | None]]]
# Takes the name of a gpuc_status, and the error if there is one.
Explain = Callable[[str, str | None, Report], Exception]
Dim3 = tuple[int, int, int]

class Device:
    def __new__(
        cls, selector: str, cache: bytes, validate: bool, main_thread: int, explain: Explain, /,
    ) -> Device: ...
    def wait(self) -> str: ...  # opens it, and gives its name
    def after_fork(self) -> bool: ...  # whether it is lost

class Buffer:
    def __new__(cls, device: Device, fields: bytes, stride: int, data: Any, /) -> Buffer: ...
    def read(self, into: Any, /) -> None: ...

class Session:
    def __new__(cls, device: Device, /) -> Session: ...
    def compile(
        self, path: bytes, text: bytes, read_module: Callable[[bytes], bytes | None],
        names_and_values: tuple[bytes, ...], folders: tuple[bytes, ...],
        fast_strict_unchecked: tuple[bool, bool, bool], function: str | None,
        types: tuple[bytes, ...], /,
    ) -> tuple[list[Function], Report]: ...
    def run(self, words: tuple[bytes, ...], /) -> None: ...
    def call(self, function: int, operands: tuple[Any, ...], /, *launch: Dim3) -> tuple[Any, ...]: ...
    def default(self, function: int, parameter: int, /) -> tuple[Any, ...]: ...
