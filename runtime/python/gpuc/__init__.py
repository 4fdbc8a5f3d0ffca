"""Calls the functions of a gpuc program on NumPy arrays, on a GPU or on all cores.

    kernels = gpuc.load("vectors.mi")
    kernels.saxpy(2.0, x, y)
"""
from ._array import Array, array
from ._device import device_name, wait
from ._errors import (CompileError, CompileWarning, DeviceError, Diagnostic, Error, Fault,
                      PerformanceWarning)
from ._module import Module, compile, load, run
from ._native import VERSION as __version__
from ._notebook import join_running_notebook, load_ipython_extension

__all__ = [
    "Array", "CompileError", "CompileWarning", "DeviceError", "Diagnostic", "Error", "Fault",
    "Module", "PerformanceWarning", "__version__", "array", "compile", "device_name", "load",
    "load_ipython_extension", "run", "wait",
]

join_running_notebook()
