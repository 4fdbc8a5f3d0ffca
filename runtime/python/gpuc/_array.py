"""Arrays that stay on a device, and other libraries' arrays as NumPy's."""
from __future__ import annotations

import math
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._elements import Layout

if TYPE_CHECKING:
    from ._elements import Numbers

# ---- Other libraries' arrays --------------------------------------------------------------------


def _from_dlpack(value: Any, label: str, to_write: bool) -> Numbers:
    # PyTorch exports such a tensor's memory, and says nothing of its sign.
    if hasattr(value, "is_neg") and value.is_neg():
        raise TypeError(f"`{label}` is a negated view: pass `.resolve_neg()`")
    try:
        view: Numbers = np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeError(f"`{label}` cannot be used as an array on the host: {error}") from error
    if view.flags.writeable or not to_write:
        return view
    # NumPy cannot tell whether DLPack's first version allows writing, and so forbids it. But by
    # that version an array that is read-only must refuse to be exported.
    try:
        value.__dlpack__()
    except BufferError:
        return view
    interface = view.__array_interface__ | {"data": (view.__array_interface__["data"][0], False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=view))


def host_view(value: Any, label: str, to_write: bool = False) -> Numbers:
    """The value's own memory, as a NumPy array."""
    if isinstance(value, np.ndarray):
        masked = sys.modules.get("numpy.ma")
        if masked and isinstance(value, masked.MaskedArray):
            raise TypeError(f"`{label}` has a mask, which would be lost: pass `.filled(...)`")
        return np.asarray(value)
    try:
        return np.asarray(memoryview(value))
    except (TypeError, BufferError):
        if hasattr(value, "__dlpack__"):
            return _from_dlpack(value, label, to_write)
    raise TypeError(f"`{label}` takes an array, not {type(value).__name__}: pass a gpuc.array, a "
                    "NumPy array, or anything with the buffer protocol or DLPack")


# ---- Arrays on a device -------------------------------------------------------------------------


class Resident(NamedTuple):
    device: _native.Device
    layout: Layout
    operand: tuple[_native.Buffer, tuple[int, ...]]  # as a call takes it


def _upload(device: _native.Device, layout: Layout, array: Numbers, label: str) -> Resident:
    views = layout.views(array, label)
    memory = array if layout.is_layout_of(array, views) else layout.pack(views, label)
    buffer = _native.Buffer(device, layout.fields, layout.stride, memory)
    return Resident(device, layout, (buffer, views[0].shape))


class Array:
    """An array that stays on the device between calls. `np.asarray` reads it back.

    It moves to the device of the first function that takes it, in the layout of that parameter:
    until then, nothing says whether a last axis of 3 is an axis or a `Vec3`.
    """

    __module__ = "gpuc"
    __slots__ = ("_shape", "_dtype", "_contents", "__weakref__")

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any],
                 contents: Numbers | Resident) -> None:
        self._shape = shape
        self._dtype = dtype
        self._contents = contents

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    def __len__(self) -> int:
        return self._shape[0]

    def __repr__(self) -> str:
        return f"gpuc.array(shape={self._shape}, dtype={self._dtype})"

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self.numpy(),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Numbers:
        if copy is False:
            raise ValueError("a gpuc.array can only be read by copying it")
        return np.asarray(self.numpy(), dtype)

    def numpy(self) -> Numbers:
        """A copy on the host."""
        contents = self._contents
        if not isinstance(contents, Resident):
            return contents.copy()
        buffer, sizes = contents.operand
        copy = np.zeros(self._shape, self._dtype)
        views = contents.layout.part.split(copy, len(sizes), "array")
        is_direct = contents.layout.is_layout_of(copy, views)
        memory = copy if is_direct else np.empty(sizes, contents.layout.dtype)
        buffer.read(memory)
        if not is_direct:
            contents.layout.unpack(memory, views, "array")
        return copy

    def assign(self, data: Any) -> None:
        """Replaces the elements by those of an array of the same shape and dtype."""
        given = data.numpy() if isinstance(data, Array) else host_view(data, "data")
        if given.dtype != self._dtype:
            raise TypeError(f"`data` must have the dtype {self._dtype}, not {given.dtype}")
        if given.shape != self._shape:
            raise ValueError(f"`data` must have the shape {self._shape}, not {given.shape}")
        self._contents = given.copy()

    def _operand(self, device: _native.Device, layout: Layout, label: str) -> tuple[Any, ...]:
        while True:
            before = self._contents
            if not isinstance(before, Resident):
                moved = _upload(device, layout, before, label)
            elif before.layout.key is layout.key and before.device is device:
                return before.operand
            else:
                moved = _upload(device, layout, self.numpy(), label)
            # Another thread may have moved it meanwhile, and written to its own buffer since.
            if self._contents is before:
                self._contents = moved
                return moved.operand


def array(data: Any, dtype: Any = None) -> Array:
    """A copy of `data` that stays on the device. With `dtype`, it is `np.array(data, dtype)`."""
    if not isinstance(data, (Array, list, tuple)):
        data = host_view(data, "data")
    contents = np.array(data, dtype, order="C")
    if contents.ndim == 0 or contents.dtype.hasobject or contents.dtype.kind not in "biufcV":
        raise TypeError(
            f"`data` must have axes, and hold numbers; it has the shape {contents.shape} and "
            f"the dtype {contents.dtype}")
    return Array(contents.shape, contents.dtype, contents)


def result_array(device: _native.Device, layout: Layout, memory: Any, sizes: tuple[int, ...],
                 stays: bool) -> Array | Numbers:
    """An array that a function has returned."""
    natural = layout.part.natural_dtype()
    if isinstance(memory, _native.Buffer):
        resident = Array(sizes + natural.shape, natural.base,
                         Resident(device, layout, (memory, sizes)))
        return resident if stays else resident.numpy()
    packed = np.frombuffer(memory, layout.dtype).reshape(sizes)
    if layout.dtype == natural:
        return packed
    copy = np.zeros(sizes, natural)
    layout.unpack(packed, layout.part.split(copy, len(sizes), "result"), "result")
    return copy
