"""How an element of the language lies in a NumPy array, and in the memory that a call takes.

Both are seen as one view for each of the element's numbers, so one loop converts every layout.
"""
from __future__ import annotations

import functools
import struct
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from . import _native

    Numbers = NDArray[Any]

# In the order of gpuc_type.
DTYPES = {name: np.dtype(code) for name, code in (
    ("bool", "?"), ("i8", "i1"), ("i16", "i2"), ("i32", "i4"), ("i64", "i8"), ("u8", "u1"),
    ("u16", "u2"), ("u32", "u4"), ("u64", "u8"), ("f16", "f2"), ("f32", "f4"), ("f64", "f8"))}


class Part(NamedTuple):
    """A type: a number, or a vector, a matrix, a complex number or a struct of parts."""

    kind: str
    name: str  # as a member
    type: str
    members: tuple[Any, ...]
    dtypes: tuple[np.dtype[Any], ...]  # of its numbers

    def natural_dtype(self) -> np.dtype[Any]:
        """That of a result, in which a vector or a matrix adds axes."""
        number = self.dtypes[0]
        if self.kind == "struct":
            return np.dtype([(member.name, member.natural_dtype()) for member in self.members])
        if self.kind == "complex" and number.itemsize > 2:
            return np.result_type(number, np.complex64)
        axes = {"number": 0, "matrix": 2}.get(self.kind, 1)
        return np.dtype((number, (len(self.members),) * axes))

    def numbers(self) -> list[Part]:
        return [each for member in self.members for each in member.numbers()] or [self]

    def split(self, array: Numbers, axes: int, label: str) -> list[Numbers]:
        """A view for each number, of an array that has `axes` before those of this part."""
        if array.dtype.names is not None:
            names = [member.name for member in self.members]
            if sorted(array.dtype.names) != sorted(names):
                fields = f"the fields {', '.join(names)}" if names else "no fields"
                raise TypeError(f"`{label}` has the fields {', '.join(array.dtype.names)}, but "
                                f"{self.type} has {fields}")
            return [view for member in self.members
                    for view in member.split(array[member.name], axes, f"{label}.{member.name}")]
        count, rest = len(self.dtypes), array.shape[axes:]
        is_whole = self.kind == "number" or (self.kind == "complex" and array.dtype.kind == "c")
        if is_whole and array.ndim == axes:
            return [array] if self.kind == "number" else [array.real, array.imag]
        if not is_whole and array.ndim > axes and rest == (count,):
            return [array[..., k] for k in range(count)]
        size = len(self.members)
        if self.kind == "matrix" and rest == (size, size):
            return [array[..., row, column] for column in range(size) for row in range(size)]
        if self.kind == "complex" and not is_whole:
            raise TypeError(f"`{label}` takes complex numbers, not {array.dtype}")
        more = "" if is_whole else f", and a last one of {count} for each {self.type}"
        raise ValueError(f"`{label}` has the shape {array.shape}, but takes {axes} "
                         f"{'axis' if axes == 1 else 'axes'}{more}")

    def identity(self) -> tuple[Any, ...]:
        """Equal for two types that have the same numbers under the same names."""
        return self.kind, self.name, self.dtypes, *(member.identity() for member in self.members)


def part_of(operand: _native.Operand) -> Part:
    known = list(DTYPES.values())
    dtypes = (known[code] for code, _ in operand["fields"])

    def build(described: _native.Part) -> Part:
        members = tuple(map(build, described["members"]))
        own = sum((member.dtypes for member in members), ()) or (next(dtypes),)
        return Part(described["kind"], described["name"], described["type"], members, own)

    return build(operand["whole"])


def copy_exactly(target: Numbers, source: Numbers, label: str) -> None:
    if source.dtype.kind == "b":
        source = source.view(np.uint8) != 0
    if target.dtype.itemsize >= source.dtype.itemsize:
        target[...] = source
        return
    with np.errstate(all="ignore"):
        target[...] = source
    changed = (target != source) & (source == source)
    if changed.any():
        place = np.unravel_index(changed.argmax(), changed.shape)
        problem = f"`{label}[{', '.join(map(str, place))}]` is {source[place]}, which "
        if target.dtype.kind == "f":
            raise ValueError(f"{problem}would lose digits as a {target.dtype}; if that is meant, "
                             f"pass `.astype(np.{target.dtype})`")
        raise OverflowError(f"{problem}does not fit {target.dtype}")


@functools.cache
def _interned(identity: tuple[Any, ...]) -> object:
    return object()


class Layout:
    """The memory of an array operand: row by row, with the padding of the language's elements."""

    def __init__(self, operand: _native.Operand) -> None:
        self.part = part_of(operand)
        self.axes = operand["axes"]
        self.offsets = [offset for _, offset in operand["fields"]]
        self.stride = operand["stride"]
        self.fields = b"".join(struct.pack("II", *field) for field in operand["fields"])
        self.dtype: np.dtype[Any] = self.part.dtypes[0]
        if self.part.kind != "number":
            self.dtype = np.dtype({"names": [f"n{k}" for k in range(len(self.offsets))],
                                   "formats": self.part.dtypes, "offsets": self.offsets,
                                   "itemsize": self.stride})
        # NumPy takes any byte but 0 for true, as in a mask from Pillow, and a program only 1.
        self.has_bools = DTYPES["bool"] in self.part.dtypes
        # The same object for two layouts if a buffer of one can be passed for the other.
        self.key = _interned((self.part.identity(), self.axes, self.fields, self.stride))

    def columns(self, memory: Numbers) -> list[Numbers]:
        return [memory[name] for name in self.dtype.names] if self.dtype.names else [memory]

    def views(self, array: Numbers, label: str) -> list[Numbers]:
        """Of the array's numbers, after checking their types. `int` and `float` take two widths."""
        views = self.part.split(array, self.axes, label)
        for view, number in zip(views, self.part.numbers()):
            wanted, given = number.dtypes[0], view.dtype
            sizes = (4, 8) if number.type in ("int", "float") else (wanted.itemsize,)
            if given.kind != wanted.kind or given.itemsize not in sizes:
                place = f"{label}.{number.name}" if self.part.kind == "struct" else label
                raise TypeError(f"`{place}` takes {number.type} ({wanted}), not {given}")
        return views

    def is_layout_of(self, array: Numbers, views: list[Numbers]) -> bool:
        """Whether the array's own memory will do."""
        is_dense = array.flags.c_contiguous and array.nbytes == views[0].size * self.stride
        if not is_dense or not array.flags.aligned or self.has_bools:
            return False
        start = array.__array_interface__["data"][0]
        return all(view.dtype == dtype and view.flags.aligned
                   and view.__array_interface__["data"][0] - start == offset
                   for view, dtype, offset in zip(views, self.part.dtypes, self.offsets))

    def pack(self, views: list[Numbers], label: str) -> Numbers:
        memory = np.zeros(views[0].shape, self.dtype)
        for column, view in zip(self.columns(memory), views):
            copy_exactly(column, view, label)
        return memory

    def unpack(self, memory: Numbers, views: list[Numbers], label: str) -> None:
        for view, column in zip(views, self.columns(memory)):
            copy_exactly(view, column, label)
