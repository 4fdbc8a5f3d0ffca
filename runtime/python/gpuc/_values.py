"""Numbers, vectors and structs, between Python's objects and the flat numbers of a call."""
from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._array import host_view
from ._elements import Part

Flatten = Callable[[Any], tuple[Any, ...]]


def _mismatch(label: str, part: Part, value: object) -> TypeError:
    return TypeError(f"`{label}` takes {part.type}, not {type(value).__name__}")


def _is_array(value: Any) -> bool:
    """Of NumPy, PyTorch or JAX, whose numbers are arrays without axes."""
    return hasattr(value, "__dlpack__") and not isinstance(value, np.generic)


def _integer(value: Any, part: Part, label: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise _mismatch(label, part, value) from None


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
        whole = _integer(value, part, label)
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
        if isinstance(value, (np.float16, np.float32)):
            return (float(value),)
        if _is_array(value) and getattr(value, "ndim", None) == 0:
            return take(host_view(value, label)[()])
        whole = _integer(value, part, label)
        size = abs(whole)
        if size.bit_length() > 1023 or (size // (size & -size or 1)).bit_length() > digits:
            raise OverflowError(
                f"`{label}` is {whole}, which {part.type} ({dtype}) cannot hold exactly")
        return (float(whole),)

    return take


def _field_of(record: Any, name: str, label: str) -> Any:
    try:
        return record[name] if isinstance(record, (Mapping, np.void)) else getattr(record, name)
    except (KeyError, ValueError, IndexError, AttributeError):
        raise TypeError(
            f"`{label}` needs the field `{name}`, which this {type(record).__name__} lacks"
        ) from None


def fields_of(record: Any, names: Sequence[str], label: str) -> Sequence[Any]:
    """A struct may be a mapping, a NumPy record, a sequence, or an object with its fields."""
    if isinstance(record, np.ndarray) and record.ndim == 0:
        record = record[()]
    is_sequence = isinstance(record, (tuple, list, np.ndarray)) and not hasattr(record, "_fields")
    fields = list(record) if is_sequence else [_field_of(record, name, label) for name in names]
    if (is_sequence or isinstance(record, Mapping)) and len(record) != len(names):
        raise ValueError(f"`{label}` has the fields {', '.join(names)}, but is given "
                         f"{len(record)} values")
    return fields


def _members(part: Part, value: Any, label: str) -> Sequence[Any]:
    if part.kind == "struct":
        return fields_of(value, [member.name for member in part.members], label)
    if _is_array(value) and not isinstance(value, np.ndarray):
        value = host_view(value, label)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if part.kind == "complex" and isinstance(value, (numbers.Complex, np.number)):
        return value.real, value.imag
    if not isinstance(value, (tuple, list, np.ndarray)):
        raise _mismatch(label, part, value)
    size = len(part.members)
    if part.kind == "matrix":
        rows = np.array(value, object)
        if rows.shape != (size, size):
            raise ValueError(f"`{label}` takes {part.type}, which has {size} rows of {size}")
        return list(rows.T)
    if len(value) != size:
        raise ValueError(f"`{label}` takes {part.type}, which has {size} members")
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


def value_of(part: Part, flat: Iterator[Any]) -> Any:
    """Takes the part's numbers from `flat`.

    A struct is no NumPy record, since that would hide a field named `mean` or `size`.
    """
    if part.kind == "number":
        return next(flat)
    members = {member.name: value_of(member, flat) for member in part.members}
    if part.kind == "struct":
        return SimpleNamespace(**members)
    if part.kind == "complex":
        return complex(*members.values())
    return np.array([*members.values()], part.dtypes[0]).T.copy()
