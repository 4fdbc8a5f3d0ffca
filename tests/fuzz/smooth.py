"""Writes a seeded random function of floats twice: in the language, and in Python.

The functions stay of modest size and away from poles. They may have kinks and jumps, so the Python
twin notes how near it comes to one.
"""
import math
import random
from dataclasses import dataclass, field
from typing import Callable

CELLS = 4  # of a local array
CHECKPOINTED_TRIPS = 32  # from here on, a tape may hold only every fourth iteration
LONG_TRIPS = 1100  # more than any tape holds on the device


@dataclass(frozen=True)
class Code:
    ours: str
    python: str


def both(template: str, *parts: Code, python: str | None = None) -> Code:
    return Code(
        template.format(*(part.ours for part in parts)),
        (python or template).format(*(part.python for part in parts)),
    )


def same(text: str) -> Code:
    return Code(text, text)


@dataclass
class Trial:
    """One run of a Python twin. `noise` stands for the rounding errors of a device."""

    noise: float = 0.0
    margin: float = math.inf
    largest: float = 0.0
    count: int = 0

    def near(self, distance: float) -> None:
        if distance != 0:  # else two names for one value, which stay equal
            self.margin = min(self.margin, abs(distance))

    def keep(self, x: float) -> float:
        self.count += 1
        self.largest = max(self.largest, abs(x))
        return x + self.noise * math.sin(self.count * self.count)

    def less(self, a: float, b: float) -> bool:
        self.margin = min(self.margin, abs(a - b))
        return a < b

    def lesser(self, a: float, b: float) -> float:
        self.near(a - b)
        return min(a, b)

    def floor(self, x: float) -> float:
        self.margin = min(self.margin, abs(x - round(x)))
        return math.floor(x)

    def remainder(self, a: float, b: float) -> float:
        self.floor(a / b)
        return math.fmod(a, b)

    def names(self) -> dict[str, Callable[..., object]]:
        def greater(a: float, b: float) -> float:
            return -self.lesser(-a, -b)

        def smoothstep(low: float, high: float, x: float) -> float:
            t = self.lesser(greater((x - low) / (high - low), 0), 1)
            return t * t * (3 - 2 * t)

        plain = ("sqrt", "sin", "cos", "tan", "tanh", "exp", "log", "log2", "pow", "atan2",
                 "asin", "acos", "atan", "sinh", "cosh", "erf", "erfc", "lgamma", "log10", "log1p",
                 "expm1", "hypot")
        return {name: getattr(math, name) for name in plain} | {
            "keep": self.keep,
            "less": self.less,
            "remainder": self.remainder,
            "min": self.lesser,
            "max": greater,
            "abs": lambda x: greater(x, -x),
            "clamp": lambda x, low, high: self.lesser(greater(x, low), high),
            "floor": self.floor,
            "ceil": lambda x: -self.floor(-x),
            "round": lambda x: self.floor(x + 0.5),
            "fract": lambda x: x - self.floor(x),
            "trunc": lambda x: self.floor(x) + (x < 0),
            "mod": lambda x, y: x - y * self.floor(x / y),
            "cbrt": lambda x: math.copysign(abs(x) ** (1 / 3), x),
            "rsqrt": lambda x: x**-0.5,
            "fma": lambda a, b, c: a * b + c,
            "sign": lambda x: -1.0 if self.less(x, 0) else 1.0,
            "step": lambda edge, x: 0.0 if self.less(x, edge) else 1.0,
            "exp2": lambda x: 2**x,
            "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
            "mix": lambda a, b, t: a * (1 - t) + b * t,
            "smoothstep": smoothstep,
        }


UNARY = (
    "(-{0})", "sin({0})", "cos({0})", "tanh({0})", "tan(tanh({0}))", "exp(sin({0}))",
    "exp2(cos({0}))", "log(1.5 + sin({0}))", "log2(0.5 + abs({0}))", "sqrt(0.5 + abs({0}))",
    "sqrt(max({0}, 0.0))", "sigmoid({0})", "abs({0})", "fract({0})", "floor({0})", "ceil({0})",
    "round({0})", "sign({0})", "pow(tanh({0}), 3)", "pow(sin({0}), 2)", "clamp({0}, -0.5, 0.75)",
    "smoothstep(-1.0, 1.0, {0})", "asin(sin({0}) * 0.9)", "acos(tanh({0}) * 0.9)", "atan({0})",
    "sinh(sin({0}))", "cosh(sin({0}))", "erf({0})", "erfc({0})", "lgamma(1.5 + sin({0}))",
    "lgamma(sin({0}) * 0.3 - 1.5)", "log10(1.5 + cos({0}))", "log1p(sin({0}) * 0.5)",
    "expm1(cos({0}))", "cbrt(sin({0}) - 1.5)", "rsqrt(1.5 + sin({0}))", "trunc({0})",
)  # fmt: skip
BINARY = (
    "({0} + {1})", "({0} - {1})", "({0} * {1})", "({0} * {1})", "({0} * sin({1}))",
    "({0} / (1.5 + cos({1})))", "min({0}, {1})", "max({0}, {1})", "atan2({0}, 1.5 + sin({1}))",
    "pow(1.5 + sin({0}), tanh({1}))", "mix({0}, {1}, 0.25)", "step({0}, {1})",
    "hypot({0}, 1.5 + sin({1}))", "mod({0}, sin({1}) - 1.5)", "fma({0}, {1}, 0.5)",
    "fma(0.5, {0}, {1})",
)  # fmt: skip


@dataclass
class Scope:
    floats: list[str]
    variables: list[str] = field(default_factory=list)
    counters: list[str] = field(default_factory=lambda: ["n"])
    arrays: list[str] = field(default_factory=list)
    in_loop: bool = False

    def inner(self, in_loop: bool = False) -> "Scope":
        lists = (self.floats, self.variables, self.counters, self.arrays)
        return Scope(*(list(names) for names in lists), self.in_loop or in_loop)


def indent(lines: list[Code]) -> list[Code]:
    return [both("    {0}", line) for line in lines]


@dataclass
class Writer:
    """Each function takes x, y and z, then `weights` floats in w, then n."""

    name: str
    chance: random.Random
    weights: int
    helpers: list[str] = field(default_factory=list)
    serial: int = 0

    def fresh(self, prefix: str) -> str:
        self.serial += 1
        return f"{prefix}{self.serial}"

    def index(self, scope: Scope, length: int) -> str:
        offset = self.chance.randrange(length)
        counter = self.chance.choice(scope.counters)
        return self.chance.choice([f"{offset}", f"({counter} + {offset}) % {length}"])

    def leaf(self, scope: Scope) -> Code:
        kind = self.chance.randrange(10)
        if kind == 0:
            return same(f"{self.chance.uniform(0.1, 2):.2f}")
        if kind == 1:
            return both("(({0} % 3) as float)", same(scope.counters[-1]), python="({0} % 3)")
        if kind < 4 and scope.arrays:
            return same(f"{self.chance.choice(scope.arrays)}[{self.index(scope, CELLS)}]")
        if kind < 6:
            return same(f"w[{self.index(scope, self.weights)}]")
        return same(self.chance.choice(scope.floats + 2 * scope.variables))

    def condition(self, scope: Scope) -> Code:
        by_count = same(f"{self.chance.choice(scope.counters)} % 3 == {self.chance.randrange(3)}")
        sides = self.expression(scope, 1), self.expression(scope, 1)
        by_value = both("{0} < {1}", *sides, python="less({0}, {1})")
        joined = both(self.chance.choice(["{0} and {1}", "{1} or {0}"]), by_value, by_count)
        return self.chance.choice([by_count, by_value, by_value, joined])

    def expression(self, scope: Scope, depth: int) -> Code:
        if depth == 0:
            return self.leaf(scope)
        kind = self.chance.randrange(20)
        a, b = (self.expression(scope, self.chance.randrange(depth)) for _ in range(2))
        if kind < 5:
            return both(self.chance.choice(UNARY), a)
        if kind == 5:
            return both("({0} % (1.5 + sin({1})))", a, b, python="remainder({0}, 1.5 + sin({1}))")
        if kind == 6:
            return both("({0} if {2} else {1})", a, b, self.condition(scope))
        if kind == 7:
            vector = "(Vec2<float>({0}, 0.5) * sin(Vec2<float>({1}, 1.0))).x"
            return both(vector, a, b, python="({0} * sin({1}))")
        if kind < 10 and self.helpers:
            return both(f"{self.chance.choice(self.helpers)}({{0}}, {{1}}, x, w, n)", a, b)
        return both(self.chance.choice(BINARY), a, b)

    def assignment(self, scope: Scope, target: str) -> list[Code]:
        value = self.expression(scope, 2)
        if self.chance.random() < 0.7:
            value = both("0.5 * {0} + sin({1})", same(target), value)
        return [both(f"{target} = {{0}}", value, python=f"{target} = keep({{0}})")]

    def declaration(self, scope: Scope) -> list[Code]:
        name, value = self.fresh("v"), self.expression(scope, 2)
        scope.variables.append(name)
        return [both(f"var {name} float = {{0}}", value, python=f"{name} = keep({{0}})")]

    def array(self, scope: Scope) -> list[Code]:
        name = self.fresh("a")
        sources = scope.arrays + ["w"] * (self.weights == CELLS)
        literal = both("[{0}, {1}, {2}, {3}]", *(self.leaf(scope) for _ in range(CELLS)))
        values = [Code(f"Array<float, {CELLS}>()", f"[0.0] * {CELLS}"), literal]
        value = self.chance.choice(values + [Code(other, f"list({other})") for other in sources])
        if scope.arrays and self.chance.random() < 0.4:
            target = self.chance.choice(scope.arrays)
            return [both(f"{target} = {{0}}", value)]
        scope.arrays.append(name)
        return [both(f"var {name} Array<float, {CELLS}> = {{0}}", value, python=f"{name} = {{0}}")]

    def loop(self, scope: Scope, depth: int) -> list[Code]:
        k, end = self.fresh("k"), self.chance.choice(["3", "n", f"{scope.counters[-1]} % 4"])
        if end == "3" and depth == 1 and not scope.in_loop:
            end = str(CHECKPOINTED_TRIPS + len(scope.variables) % 4)
        inner = scope.inner(in_loop=True)
        inner.counters.append(k)
        body = indent(self.block(inner, depth - 1))
        if self.chance.random() < 0.7:
            return [Code(f"for {k} in 0..{end}", f"for {k} in range({end}):"), *body]
        start = Code(f"var {k} = {end}", f"{k} = {end}")
        return [start, Code(f"while {k} > 0", f"while {k} > 0:"), same(f"    {k} -= 1"), *body]

    def branch(self, scope: Scope, depth: int) -> list[Code]:
        lines = [both("if {0}", self.condition(scope), python="if {0}:")]
        inner = scope.inner()
        lines += indent(self.block(inner, depth - 1))
        kind = self.chance.randrange(6)
        if kind == 0:
            return lines + indent([both("return {0}", self.result(inner))])
        if kind < 3 and scope.in_loop:
            return lines + indent([same("break" if kind == 1 else "continue")])
        return lines + [Code("else", "else:"), *indent(self.block(scope.inner(), depth - 1))]

    def statement(self, scope: Scope, depth: int) -> list[Code]:
        kind = self.chance.randrange(12)
        if kind < 3 and depth > 0:
            return self.loop(scope, depth)
        if kind < 5 and depth > 0:
            return self.branch(scope, depth)
        if kind == 5:
            return self.declaration(scope)
        if kind == 6:
            return self.array(scope)
        if kind < 9 and scope.arrays:
            array = self.chance.choice(scope.arrays)
            return self.assignment(scope, f"{array}[{self.index(scope, CELLS)}]")
        return self.assignment(scope, self.chance.choice(scope.variables))

    def block(self, scope: Scope, depth: int) -> list[Code]:
        count = self.chance.randint(1, 3)
        return [line for _ in range(count) for line in self.statement(scope, depth)]

    def result(self, scope: Scope) -> Code:
        cells = [f"{name}[{self.index(scope, CELLS)}]" for name in scope.arrays]
        return same(" + ".join(scope.variables + cells) + " * y")

    def long_loop(self, scope: Scope) -> list[Code]:
        """Its result forgets nothing of the early iterations."""
        end, v = f"n + {LONG_TRIPS}", self.chance.choice(scope.variables)
        step = f"{v} = {v} + sin({v} + w[k % {self.weights}]) * y / {LONG_TRIPS}"
        return [Code(f"for k in 0..{end}", f"for k in range({end}):"), same(f"    {step}")]

    def function(self, name: str, depth: int, is_long: bool = False) -> list[Code]:
        scope = Scope(["x", "y", "z"])
        body = self.declaration(scope) + self.declaration(scope)
        body += self.array(scope) if self.chance.random() < 0.5 else []
        body += self.block(scope, depth) + (self.long_loop(scope) if is_long else [])
        body += self.block(scope, depth) + [both("return {0}", self.result(scope))]
        ours = f"fn {name}(x float, y float, z float, w Array<float, {self.weights}>, n int) float"
        return [Code(ours, f"def {name}(x, y, z, w, n):"), *indent(body)]

    def program(self, is_long: bool) -> Code:
        lines = []
        if self.chance.random() < 0.4:
            lines += self.function(f"{self.name}_helper", 1)
            self.helpers.append(f"{self.name}_helper")
        lines += self.function(self.name, self.chance.randint(1, 3), is_long)
        return Code("\n".join(line.ours for line in lines), "\n".join(line.python for line in lines))
