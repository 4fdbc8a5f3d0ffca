"""Numbers, vectors and structs, between Python's objects and the flat numbers of a call."""
from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._elements import Part

Flatten = Callable[[Any], tuple[Any, ...]]


def _mismatch(label: str, part: Part, value: object) -> TypeError:
    return TypeError(f"`{label}` takes {part.type}, not {type(value).__name__}")


def _bool_taker(part: Part, label: str) -> Flatten:
    def take(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, (bool, np.bool_)):
            raise _mismatch(label, part, value)
        return (bool(value),)

    return take


def _integer_taker(part: Part, label: str) -> Flatten:
    limits = np.iinfo(part.dtypes[0])
    least, most = int(limits.min), int(limits.max)

    def take(value: Any) -> tuple[Any, ...]:
        try:
            whole = operator.index(value)
        except TypeError:
            raise _mismatch(label, part, value) from None
        if not least <= whole <= most:
            raise OverflowError(
                f"`{label}` is {whole}, which does not fit {part.type} ({part.dtypes[0]})")
        return (whole,)

    return take


def _float_taker(part: Part, label: str) -> Flatten:
    """A float is rounded, as a literal is, and the session refuses one that would be infinite."""
    dtype = part.dtypes[0]
    digits = int(np.finfo(dtype).nmant) + 1

    def take(value: Any) -> tuple[Any, ...]:
        if isinstance(value, float):
            return (value,)
        if isinstance(value, np.ndarray) and value.ndim == 0:
            return take(value[()])
        if isinstance(value, np.floating):
            return (float(value),)
        if not isinstance(value, numbers.Integral):
            raise _mismatch(label, part, value)
        size = abs(int(value))
        if size.bit_length() > 1023 or (size // (size & -size or 1)).bit_length() > digits:
            raise OverflowError(
                f"`{label}` is {value}, which {part.type} ({dtype}) cannot hold exactly")
        return (float(value),)

    return take


def member_of(record: Any, name: str, label: str) -> Any:
    """A struct may be a mapping, a NumPy record, or any object with its fields as attributes."""
    try:
        return record[name] if isinstance(record, (Mapping, np.void)) else getattr(record, name)
    except (KeyError, ValueError, IndexError, AttributeError):
        raise TypeError(
            f"`{label}` needs the field `{name}`, which this {type(record).__name__} lacks"
        ) from None


def _members(part: Part, value: Any, label: str) -> Sequence[Any]:
    if part.kind == "complex" and isinstance(value, (numbers.Complex, np.number)):
        return value.real, value.imag
    is_sequence = isinstance(value, (tuple, list, np.ndarray)) and not hasattr(value, "_fields")
    if part.kind == "struct" and not is_sequence:
        if isinstance(value, Mapping) and len(value) > len(part.members):
            raise TypeError(f"`{label}` has more fields than {part.type}")
        return [member_of(value, member.name, label) for member in part.members]
    size = len(part.members)
    if not isinstance(value, (tuple, list, np.ndarray)):
        raise _mismatch(label, part, value)
    members = np.array(value, object) if part.kind == "matrix" else value
    if part.kind == "matrix" and np.shape(members) == (size, size):
        return list(np.transpose(members))
    if part.kind == "matrix" or getattr(value, "ndim", 1) == 0 or len(value) != size:
        wanted = f"{size} rows of {size}" if part.kind == "matrix" else f"{size} members"
        raise ValueError(f"`{label}` takes {part.type}, which has {wanted}")
    return list(value)


def flattener(part: Part, label: str) -> Flatten:
    """A function that gives the numbers of an argument, or says what is wrong with it."""
    if part.kind == "number":
        takers = {"b": _bool_taker, "i": _integer_taker, "u": _integer_taker, "f": _float_taker}
        return takers[part.dtypes[0].kind](part, label)
    inner = [flattener(member, f"{label}.{member.name}") for member in part.members]

    def take(value: Any) -> tuple[Any, ...]:
        return sum((each(member) for each, member in zip(inner, _members(part, value, label))), ())

    return take


def value_of(part: Part, flat: tuple[Any, ...]) -> Any:
    """A number of Python's own, a NumPy array for a vector or a matrix, or a NumPy record."""
    if part.kind in ("number", "complex"):
        return flat[0] if part.kind == "number" else complex(*flat)
    holder = np.zeros(1, part.natural_dtype())
    for view, number in zip(part.split(holder, 1, "result"), flat):
        view[0] = number
    return holder.view(np.recarray)[0] if part.kind == "struct" else holder[0]
