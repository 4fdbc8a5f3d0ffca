"""One compiled function: turns its arguments into operands, calls it, and takes its results."""
from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._array import Array, host_view, result_array
from ._elements import Layout, part_of
from ._errors import PerformanceWarning
from ._values import fields_of, flattener, value_of

if TYPE_CHECKING:
    from ._elements import Numbers

SLOW_TO_INTERPRET = 10_000  # numbers in an array


def _overlaps_itself(array: Numbers) -> bool:
    if array.size == 0 or array.flags.c_contiguous:
        return False
    reach = array.itemsize
    for stride, size in sorted(zip([abs(each) for each in array.strides], array.shape)):
        if size > 1 and stride < reach:
            return True
        reach += stride * (size - 1)
    return False


class ArrayParameter:
    def __init__(self, device: _native.Device, described: _native.Operand) -> None:
        self.device = device
        self.label = described["name"]
        self.layout = Layout(described)
        self.is_out = described["is_out"]
        self.is_buffer = described["kind"] == "buffer"

    def operand(self, array: Array | Numbers, endings: list[Callable[[], None]]) -> tuple[Any, ...]:
        """Adds to `endings` what must be done after the call for `array` to have its results."""
        layout, label = self.layout, self.label
        if isinstance(array, Array):
            if self.is_buffer:
                return array._operand(self.device, layout, label)
            resident, copy = array, array.numpy()
            operand = self.operand(copy, endings)
            if self.is_out:
                endings.append(lambda: resident.assign(copy))
            return operand
        flags = array.flags
        if self.is_out and not flags.writeable:
            raise ValueError(f"`{label}` is an `out` parameter, but its array is read-only")
        if (array.dtype is layout.dtype and array.ndim == layout.axes and flags.c_contiguous
                and flags.aligned and not layout.has_bools):
            return array, array.shape
        if self.is_out and _overlaps_itself(array):
            raise ValueError(f"`{label}` is an `out` parameter, but its elements overlap")
        views = layout.views(array, label)
        if layout.is_layout_of(array, views):
            return array, views[0].shape
        memory = layout.pack(views, label)
        if self.is_out:
            endings.append(lambda: layout.unpack(memory, views, label))
        return memory, memory.shape


def _text_taker(label: str) -> Callable[[Any], str]:
    def take(value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError(f"`{label}` takes a String, not {type(value).__name__}")
        if "\0" in value:
            raise ValueError(f"`{label}` holds a null character, which a String cannot pass")
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise ValueError(f"`{label}` is not valid text: {error}") from None
        return value

    return take


def _taker(described: _native.Operand) -> Callable[[Any], Any]:
    label = described["name"]
    is_text = described["kind"] == "text"
    return _text_taker(label) if is_text else flattener(part_of(described), label)


def _spreader(label: str, operands: list[str]) -> Callable[[Any], list[Any]]:
    """A struct that holds arrays is one operand for each field, with a name such as `m.data`."""
    if label in operands:
        return lambda value: [value]
    below = [each.removeprefix(f"{label}.") for each in operands if each.startswith(f"{label}.")]
    names = list(dict.fromkeys(each.partition(".")[0] for each in below))
    inner = [_spreader(f"{label}.{name}", operands) for name in names]
    return lambda value: [operand for spread, field in zip(inner, fields_of(value, names, label))
                          for operand in spread(field)]


Giver = Callable[[Any, bool], Any]


def _giver(device: _native.Device, described: _native.Operand) -> Giver:
    """It takes a result as the session gives it, and whether an array stays on the device."""
    if described["kind"] in ("none", "text"):
        return lambda result, stays: result
    if described["kind"] == "value":
        part = part_of(described)
        return lambda result, stays: value_of(part, iter(result))
    layout = Layout(described)
    return lambda result, stays: result_array(device, layout, result[0], result[1], stays)


class Compiled:
    """A function with all its types known."""

    def __init__(self, device: _native.Device, session: _native.Session, position: int,
                 described: _native.Function) -> None:
        self.device = device
        self.session = session
        self.position = position
        parameters, result = described["parameters"], described["result"]
        assert result is not None
        self.arrays = [(k, ArrayParameter(device, each))
                       for k, each in enumerate(parameters) if each["axes"]]
        self.others = [(k, _taker(each)) for k, each in enumerate(parameters) if not each["axes"]]
        self.rivals = [(k, one.label, j, other.label)
                       for k, one in self.arrays for j, other in self.arrays
                       if one.is_out and (j < k or (j > k and not other.is_out))]
        self.has_result = result["kind"] != "none"
        self.givers = [_giver(device, each) for each in [result, *parameters]
                       if each is result or (each["is_out"] and each["kind"] == "value")]
        self.declarations = described["declarations"]
        self.constant_defaults: dict[int, Any] = {}
        names = [each["name"] for each in self.declarations]
        operands = [each["name"] for each in parameters]
        self.spreaders = [_spreader(name, operands) for name in names if operands != names]
        unpinned = [each["name"] for each in self.declarations if not each["is_pinned"]]
        self.left_on_host = [
            (k, f"`{described['name']}` is not valid with gpu arrays, so `{each.label}` is a host "
                "array, and loops over it are interpreted. Write `gpu` before its type to be told "
                "why, or `host` if that is meant")
            for k, each in self.arrays if not each.is_buffer and each.label in unpinned]

    def default(self, position: int) -> Any:
        """It is worked out for each call, as in the language, unless it cannot change."""
        if position in self.constant_defaults:
            return self.constant_defaults[position]
        declared = self.declarations[position]
        text, operand = declared["default_text"] or "", declared["default"]
        if operand is None:
            raise TypeError(f"`{declared['name']}` needs a value, since host code cannot work out "
                            f"its default, `{text}`")
        (result,) = self.session.default(self.position, position)
        value = _giver(self.device, operand)(result, False)
        if not operand["axes"] and "(" not in text:
            self.constant_defaults[position] = value
        return value

    def _operands(self, given: list[Any], endings: list[Callable[[], None]]) -> tuple[Any, ...]:
        for k, parameter in self.arrays:
            if type(given[k]) not in (Array, np.ndarray):
                given[k] = host_view(given[k], parameter.label, parameter.is_out)
        for k, warning in self.left_on_host:
            if given[k].size >= SLOW_TO_INTERPRET:
                warnings.warn(warning, PerformanceWarning, stacklevel=4)
                break
        for k, written, j, other in self.rivals:
            a, b = given[k], given[j]
            if a is b or (type(a) is type(b) is np.ndarray and np.shares_memory(a, b)):
                raise ValueError(f"`{written}` is an `out` parameter, and shares elements with "
                                 f"`{other}`")
        for k, take in self.others:
            given[k] = take(given[k])
        for k, parameter in self.arrays:
            given[k] = parameter.operand(given[k], endings)
        return tuple(given)

    def call(self, arguments: Sequence[Any], launch: tuple[tuple[int, int, int], ...]) -> Any:
        if self.spreaders:
            arguments = [operand for spread, argument in zip(self.spreaders, arguments)
                         for operand in spread(argument)]
        endings: list[Callable[[], None]] = []
        operands = self._operands(list(arguments), endings)
        results = self.session.call(self.position, operands, *launch)
        for end in endings:
            end()
        if len(results) == 1 and not self.has_result:
            return None
        stays = Array in map(type, arguments)
        values = [give(result, stays) for give, result in zip(self.givers, results)]
        if not self.has_result:
            del values[0]
        return values[0] if len(values) == 1 else tuple(values)
