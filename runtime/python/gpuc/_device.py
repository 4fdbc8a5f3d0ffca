"""The devices of this process: one for each selector, so that programs can share arrays."""
import os
import threading

from . import _native
from ._errors import DeviceError, explain

WITHOUT_VULKAN = ("cpu", "reference")

_devices: dict[str, _native.Device] = {}
_lost_to_fork: list[str] = []


def cache_folder() -> str:
    """That of the gpuc command, so that each finds what the other has compiled. Empty for none."""
    if chosen := os.environ.get("GPUC_PIPELINE_CACHE"):
        return "" if chosen == "off" else chosen
    caches = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(caches):
        caches = os.path.expanduser("~/.cache")
    return os.path.join(caches, "gpuc", "pipelines") if os.path.isabs(caches) else ""


def device_for(selector: str | int | None) -> _native.Device:
    name = (os.environ.get("GPUC_DEVICE") or "auto") if selector is None else str(selector)
    if name == "model":
        raise DeviceError("the model device only counts, for `gpuc run --profile`")
    if name not in WITHOUT_VULKAN and set(_lost_to_fork).difference(WITHOUT_VULKAN):
        raise DeviceError('Vulkan was in use before the process forked: use device="cpu", or the '
                          'start method "spawn" or "forkserver" of multiprocessing')
    if name not in _devices:
        created = _native.Device(name, os.fsencode(cache_folder()),
                                 os.environ.get("GPUC_VALIDATE") == "1",
                                 threading.main_thread().ident or 0, explain)
        _devices.setdefault(name, created)
    return _devices[name]


def device_name(device: str | int | None = None) -> str:
    """Opens the device that `load` would take for this selector, and says which it is."""
    return device_for(device).wait()


def wait(device: str | int | None = None) -> None:
    """Returns once the device has done all its work. Only a measurement of time needs this."""
    device_name(device)


def _after_fork() -> None:
    for name, device in list(_devices.items()):
        if device.after_fork():
            _lost_to_fork.append(name)
            del _devices[name]


os.register_at_fork(after_in_child=_after_fork)
