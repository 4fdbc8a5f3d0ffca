"""A function of the program as one of Python's: keywords, defaults, docstring and instances."""
from __future__ import annotations

import keyword
import operator
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from . import _native
from ._call import Compiled
from ._generics import type_arguments

Instantiate = Callable[[tuple[str, ...]], Compiled]


class Written:
    """Text of the program that stands in a signature: a type or a default."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def python_name(name: str, taken: list[str]) -> str:
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name


def _dim3(sizes: Any, label: str) -> tuple[int, int, int]:
    try:
        given = list(map(operator.index, sizes if isinstance(sizes, (tuple, list)) else [sizes]))
    except TypeError:
        given = []
    if not 1 <= len(given) <= 3:
        raise TypeError(f"a `gpu fn` needs `{label}=`: an integer, or a tuple of up to three")
    if any(size.bit_length() > 63 for size in given):
        raise OverflowError(f"`{label}` is too large")
    x, y, z = given + [1] * (3 - len(given))
    return x, y, z


def _default(declared: _native.Declaration) -> Any:
    return Written(declared["default_text"]) if declared["default_text"] else Parameter.empty


class Binder:
    """Matches the arguments of a call with the function's parameters."""

    def __init__(self, function: _native.Function) -> None:
        self.name = function["name"]
        self.declarations = function["declarations"]
        taken: list[str] = []
        extras = function["type_parameters"] + ["grid", "block"] * function["is_kernel"]
        for name in [each["name"] for each in self.declarations] + extras:
            taken.append(python_name(name, taken))
        self.names = taken[:len(self.declarations)]
        self.extras = dict(zip(taken[len(self.names):], extras))
        self.positions = {name: k for k, name in enumerate(self.names)}
        self.defaults = [_default(each) for each in self.declarations]

    def signature(self) -> Signature:
        """Python cannot show a default before a parameter without one, so that is left out."""
        required = [k for k, default in enumerate(self.defaults) if default is Parameter.empty]
        shown = max(required, default=-1) + 1
        defaults = [Parameter.empty] * shown + self.defaults[shown:]
        parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default,
                                annotation=Written(declared["type"]))
                      for name, declared, default in zip(self.names, self.declarations, defaults)]
        for name, extra in self.extras.items():
            default = Parameter.empty if extra in ("grid", "block") else Written("...")
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
        return Signature(parameters)

    def bind(self, given: tuple[Any, ...],
             named: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """An argument for each parameter, and the keywords that stand for none."""
        if len(given) > len(self.names):
            raise TypeError(f"`{self.name}` takes {len(self.names)} arguments, not {len(given)}")
        arguments, extras = [*given, *self.defaults[len(given):]], {}
        for name, value in named.items():
            if name in self.extras:
                extras[self.extras[name]] = value
            elif name not in self.positions:
                raise TypeError(f"`{self.name}` takes nothing named `{name}`")
            elif self.positions[name] < len(given):
                raise TypeError(f"`{self.name}` is given `{name}` twice")
            else:
                arguments[self.positions[name]] = value
        for name, value in zip(self.names, arguments):
            if value is Parameter.empty:
                raise TypeError(f"`{self.name}` needs a value for `{name}`")
        return arguments, extras


def make_function(function: _native.Function, compiled: Compiled | None,
                  instantiate: Instantiate) -> Callable[..., Any]:
    """`compiled` is None if the function is generic, or cannot be called from outside."""
    binder = Binder(function)
    count = len(binder.names)
    plain = None if function["is_kernel"] else compiled

    def call(*given: Any, **named: Any) -> Any:
        if plain and len(given) == count and not named:
            return plain.call(given, ())
        arguments, extras = binder.bind(given, named)
        instance = compiled or instantiate(type_arguments(function, arguments, extras))
        for k, argument in enumerate(arguments):
            if isinstance(argument, Written):
                arguments[k] = instance.default(k)
        launch = ("grid", "block") * function["is_kernel"]
        return instance.call(arguments, tuple(_dim3(extras.get(name), name) for name in launch))

    call.__name__ = call.__qualname__ = function["name"]
    call.__doc__ = function["comment"].strip() or None
    call.__module__ = "gpuc"
    setattr(call, "__signature__", binder.signature())
    return call
