"""Works out a generic function's type arguments from the arguments of a call."""
from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._array import Array, host_view
from ._elements import DTYPES

_NAMES = {(dtype.kind, dtype.itemsize): name for name, dtype in DTYPES.items()}
_PYTHON_TYPES: dict[type, str] = {bool: "bool", int: "int", float: "float", str: "String"}


def _type_text(dtype: np.dtype[Any], last_axes: tuple[int, ...], is_number: bool) -> str | None:
    is_complex = dtype.kind == "c"
    number = _NAMES.get(("f", dtype.itemsize // 2) if is_complex else (dtype.kind, dtype.itemsize))
    if number is None or is_number:
        return number
    if is_complex:
        return f"Complex<{number}>"
    if last_axes in ((2,), (3,), (4,), (2, 2), (3, 3), (4, 4)):
        return f"{'Vec' if len(last_axes) == 1 else 'Mat'}{last_axes[0]}<{number}>"
    return number


def _shown_by(value: Any, declared: _native.Declaration) -> tuple[int, str | None]:
    """The type that an argument suggests, after how little its word counts."""
    if declared["axes"]:
        array: Any = value if isinstance(value, Array) else host_view(value, declared["name"])
        last_axes = array.shape[declared["axes"]:]
        return 0, _type_text(array.dtype, last_axes, declared["is_in_compound"])
    if type(value) in _PYTHON_TYPES:
        return 4 + isinstance(value, int), _PYTHON_TYPES[type(value)]
    has_dtype = isinstance(value, (np.generic, np.ndarray))
    numbers = np.asarray(value if has_dtype or isinstance(value, (complex, tuple, list)) else None)
    text = _type_text(numbers.dtype, numbers.shape, declared["is_in_compound"])
    return 1 if has_dtype else 2 + (numbers.dtype.kind == "i"), text


def type_arguments(function: _native.Function, arguments: Sequence[Any],
                   chosen: Mapping[str, Any]) -> tuple[str, ...]:
    """An array has the first word, and a number of Python's own the last, as a literal has."""
    types = []
    for name in function["type_parameters"]:
        if name in chosen:
            choice = chosen[name]
            text = choice if isinstance(choice, str) else _type_text(np.dtype(choice), (), False)
        else:
            shown = [_shown_by(value, declared)
                     for value, declared in zip(arguments, function["declarations"])
                     if declared["type_parameter"] == name]
            shown.sort(key=lambda each: each[0])
            text = next((suggested for _, suggested in shown if suggested), None)
        if text is None:
            raise TypeError(f"the arguments do not say what `{name}` is in `{function['name']}`: "
                            f'name a type, as in {name}="f32"')
        types.append(text)
    return tuple(types)
