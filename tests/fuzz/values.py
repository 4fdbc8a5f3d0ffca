"""The types of generated programs, and the language's arithmetic, written apart from the compiler's.

A scalar is a Python number; a vector, struct or array is a flat list of integers.
"""
import math
import operator
import struct
from dataclasses import dataclass
from typing import Any, Callable

Value = Any


class Fault(Exception):
    """A run-time fault; the argument is its code."""


@dataclass(frozen=True)
class Int:
    bits: int
    signed: bool

    def __str__(self) -> str:
        return f"{'i' if self.signed else 'u'}{self.bits}"

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1

    @property
    def promoted(self) -> "Int":
        """What it computes as on the host: a narrow type becomes an `int`."""
        return self if self.bits >= 32 else I64

    def wrap(self, n: int) -> int:
        return (n - self.low) % (1 << self.bits) + self.low

    def edges(self) -> list[int]:
        near_limits = [self.low, self.low + 1, self.high - 1, self.high, self.high // 2 + 1]
        widths = [self.bits - 1, self.bits, 127, 128, 255, 256, 65535, 1 << 24 | 1, 1 << 31]
        return [self.wrap(n) for n in [-2, -1, 0, 1, 2, *near_limits, *widths]]


@dataclass(frozen=True)
class Record:
    """A vector or a struct."""

    name: str
    fields: tuple[tuple[str, Int], ...]
    is_vector: bool = False

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Array:
    element: Int
    shape: tuple[int, ...]

    def __str__(self) -> str:
        return f"Array<{self.element}, {', '.join(map(str, self.shape))}>"

    @property
    def length(self) -> int:
        return math.prod(self.shape)


Type = Int | Record | Array

I32, U32, I64 = Int(32, True), Int(32, False), Int(64, True)


def vector(element: Int, size: int) -> Record:
    return Record(f"Vec{size}<{element}>", tuple((axis, element) for axis in "xyzw"[:size]), True)


def divide(a: int, b: int) -> int:
    if b == 0:
        raise Fault("MER_RT_001")
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a: int, b: int) -> int:
    if b == 0:
        raise Fault("MER_RT_002")
    return a - b * divide(a, b)


EXACT: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "%": remainder,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift, "min": min, "max": max,
}
COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}


def apply(op: str, type_: Int, a: int, b: int) -> int:
    return type_.wrap(EXACT[op](a, b % type_.promoted.bits if op in ("<<", ">>") else b))


def spell(op: str, a: str, b: str) -> str:
    return f"{op}({a}, {b})" if op.isalpha() else f"({a} {op} {b})"


def checked_index(index: int, length: int) -> int:
    if not 0 <= index < length:
        raise Fault("MER_RT_011")
    return index


SIGNIFICAND_BITS = 24
EDGE_FLOATS = [
    math.nan, math.inf, -math.inf, 0.0, -0.0, 0.5, -0.75, -1.0, 127.5, -128.5, 255.5, 256.0,
    -32769.0, 65535.5, 2.0**31 - 128, 2.0**31, -(2.0**31), -(2.0**31) - 256, 2.0**32 - 256,
    2.0**32, 2.0**63, -(2.0**63), 2.0**64, 2.0**100,
]


def round_to_f32(x: float) -> float:
    return float(struct.unpack("f", struct.pack("f", x))[0])


def f32_bits(x: float) -> int:
    return int(struct.unpack("I", struct.pack("f", x))[0])


def f32_spacing(n: int) -> int:
    return 1 << max(0, abs(n).bit_length() - SIGNIFICAND_BITS)


def integer_to_f32(n: int) -> float:
    # Going through a double would round a 64-bit integer twice.
    step = f32_spacing(n)
    steps, rest = divmod(n, step)
    return float(step * (steps + (2 * rest + steps % 2 > step)))


def f32_to_integer(x: float, type_: Int, on_device: bool) -> int:
    high = type_.high - type_.high % f32_spacing(type_.high) if on_device else type_.high
    return 0 if math.isnan(x) else int(max(type_.low, min(high, x)))
