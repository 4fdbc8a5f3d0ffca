"""Compiles a program, and gives its functions as the attributes of an object."""
from __future__ import annotations

import functools
import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._call import Compiled
from ._device import device_for
from ._errors import CompileWarning
from ._function import make_function, python_name

Path: TypeAlias = "str | os.PathLike[str]"


def _literal(value: Any, name: str) -> str:
    """The value as the language writes it. A string is data, never an expression."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float) and not math.isnan(value):
        return repr(float(value)).replace("inf", "1e999")
    if isinstance(value, str):
        escapes = {"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\0": r"\0"}
        return '"' + "".join(escapes.get(letter, letter) for letter in value) + '"'
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(_literal(each, name) for each in value)}]"
    raise TypeError(f"the constant `{name}` cannot be {value!r}")


class Program:
    """The text and the options, which each instance of a generic function is compiled from."""

    def __init__(self, path: str, text: bytes, device: _native.Device, constants: Mapping[str, Any],
                 folders: Iterable[Path], flags: tuple[bool, bool, bool]) -> None:
        self.path = path
        self.text = text
        self.device = device
        self.definitions = tuple(word.encode() for name, value in constants.items()
                                 for word in (name, _literal(value, name)))
        own: list[Path] = [folders] if isinstance(folders, (str, os.PathLike)) else [*folders]
        inherited = os.environ.get("GPUC_PATH", "").split(":")
        self.folders = tuple(os.fsencode(folder) for folder in [*own, *inherited] if folder)
        self.flags = flags
        self.modules: dict[bytes, bytes | None] = {}
        self.instances: dict[tuple[str, tuple[str, ...]], Compiled] = {}

    def read_module(self, path: bytes) -> bytes | None:
        """Each is read once, so that later instances are of the program that was loaded."""
        if path not in self.modules:
            try:
                with open(path, "rb") as file:
                    self.modules[path] = file.read()
            except (FileNotFoundError, NotADirectoryError):
                self.modules[path] = None
        return self.modules[path]

    def compile(self, function: str | None = None,
                types: tuple[str, ...] = ()) -> tuple[_native.Session, list[_native.Function], str]:
        """Gives the warnings too."""
        session = _native.Session(self.device)
        functions, (rendered, _) = session.compile(
            os.fsencode(self.path), self.text, self.read_module, self.definitions, self.folders,
            self.flags, function, tuple(each.encode() for each in types))
        return session, functions, rendered

    def prepare(self, session: _native.Session, position: int,
                function: _native.Function) -> Compiled:
        if function["obstacle"]:
            obstacle = function["obstacle"].replace("C has no form", "Python has no form")
            raise TypeError(f"`{function['name']}` cannot be called from Python: {obstacle}")
        return Compiled(self.device, session, position, function)

    def instance(self, name: str, types: tuple[str, ...]) -> Compiled:
        if (name, types) not in self.instances:
            session, functions, _ = self.compile(name, types)
            self.instances[name, types] = self.prepare(session, 0, functions[0])
        return self.instances[name, types]


class Module:
    """A compiled program. Each `public fn` and `gpu fn` is an attribute."""

    __module__ = "gpuc"

    def __init__(self, program: Program) -> None:
        session, functions, rendered = program.compile()
        if rendered:
            warnings.warn(rendered.rstrip(), CompileWarning, stacklevel=3)
        self.__file__ = program.path
        self.__session__ = session
        self.__all__: list[str] = []
        for position, function in enumerate(functions):
            is_ready = not function["obstacle"]
            compiled = program.prepare(session, position, function) if is_ready else None
            instantiate = functools.partial(program.instance, function["name"])
            name = python_name(function["name"], self.__all__)
            self.__all__.append(name)
            setattr(self, name, make_function(function, compiled, instantiate))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        raise AttributeError(f"the program has no `public fn` or `gpu fn` named `{name}`",
                             name=name, obj=self)

    def __repr__(self) -> str:
        return f"<gpuc.Module {self.__file__}: {', '.join(self.__all__)}>"


def compile(text: str, *, path: Path = "<text>", device: str | int | None = None,
            constants: Mapping[str, Any] | None = None, module_folders: Iterable[Path] = (),
            fast_math: bool = False, strict_math: bool = False, unchecked: bool = False) -> Module:
    """Compiles a program's text. `path` names it in messages, and its modules lie beside that.

    The options are those of the gpuc command: `constants` is -D, and `module_folders` is -I.
    """
    return Module(Program(os.fspath(path), text.encode(), device_for(device), constants or {},
                          module_folders, (fast_math, strict_math, unchecked)))


def load(path: Path, *, device: str | int | None = None, constants: Mapping[str, Any] | None = None,
         module_folders: Iterable[Path] = (), fast_math: bool = False, strict_math: bool = False,
         unchecked: bool = False) -> Module:
    """Compiles a file, with the options of `compile`."""
    with open(path, "rb") as file:
        text = file.read()
    return Module(Program(os.fspath(path), text, device_for(device), constants or {},
                          module_folders, (fast_math, strict_math, unchecked)))


def run(module: Module, /, *words: str) -> None:
    """Runs a program's statements or its `main`, with words such as "steps=100"."""
    module.__session__.run(tuple(map(os.fsencode, words)))
