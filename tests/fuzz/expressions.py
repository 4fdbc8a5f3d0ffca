"""Random well-typed expressions. Each has its source text and a closure that evaluates it."""
import copy
import itertools
import math
from dataclasses import dataclass, field, replace
from random import Random
from typing import Callable, Iterator, Sequence

from values import (
    COMPARISONS, EDGE_FLOATS, EXACT, I32, I64, Array, Fault, Int, Record, Type, Value, apply,
    checked_index, f32_bits, f32_to_integer, integer_to_f32, round_to_f32, spell,
)

# A product that is written in a sum may or may not be rounded, so an inexact one gets a name.
NAMING_HELPER = ("fn named(x f32) f32", "    x")

Frame = dict[str, Value]  # the variables of one call; names are unique, so it needs no scopes
ON_DEVICE = "on device"  # a key of every frame
OPERATORS = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")
UNARY: dict[str, Callable[[int], int]] = {"(-{})": int.__neg__, "(~{})": int.__invert__, "abs({})": abs}


@dataclass(frozen=True)
class Expr:
    text: str
    evaluate: Callable[[Frame], Value]


@dataclass(frozen=True)
class Place:
    """A variable, or a part of one. `locate` gives its container and its key there."""

    text: str
    type: Type
    locate: Callable[[Frame], tuple[Value, Value]]
    mutable: bool = False
    may_be_buffer: bool = False  # device code cannot give a buffer a second name

    def get(self, frame: Frame) -> Value:
        container, key = self.locate(frame)
        return container[key]

    def read(self) -> Expr:
        return Expr(self.text, lambda frame: copy.copy(self.get(frame)))

    def part(self, text: str, type_: Type, key: Callable[[Frame], Value]) -> "Place":
        return Place(self.text + text, type_, lambda f: (self.get(f), key(f)), self.mutable)


def variable(name: str, type_: Type, mutable: bool = False) -> Place:
    return Place(name, type_, lambda frame: (frame, name), mutable)


@dataclass(frozen=True)
class Helper:
    name: str
    parameters: list[Place]  # the mutable ones are `out`
    result: Type | None
    run: Callable[[Frame], Value]

    @property
    def is_pure(self) -> bool:
        return not any(parameter.mutable for parameter in self.parameters)

    def call(self, arguments: Sequence[Expr | Place]) -> Expr:
        def evaluate(frame: Frame) -> Value:
            pairs = list(zip(self.parameters, arguments))
            callee = {ON_DEVICE: frame[ON_DEVICE]}
            for parameter, argument in pairs:
                value = argument.read() if isinstance(argument, Place) else argument
                callee[parameter.text] = value.evaluate(frame)
            result = self.run(callee)
            for parameter, argument in pairs:
                if isinstance(argument, Place):
                    frame[argument.text] = callee[parameter.text]
            return result

        return Expr(f"{self.name}({', '.join(argument.text for argument in arguments)})", evaluate)


@dataclass
class Vocabulary:
    """What all parts of one program draw on."""

    random: Random
    integers: list[Int]
    aggregates: list[Record | Array]
    risk: str | None  # the one operation that may go unguarded, and fault: `/`, `%`, `[]` or `int`
    helpers: list[Helper] = field(default_factory=list)
    calls_left: int = 0  # in the body being written; calls are inlined, so they multiply its size
    numbers: Iterator[int] = field(default_factory=itertools.count)

    def name(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def integer(self) -> Int:
        return self.random.choice(self.integers)

    def any_type(self) -> Type:
        return self.integer() if self.chance(0.6) else self.random.choice(self.aggregates)

    def risks(self, operation: str) -> bool:
        return self.risk == operation and self.chance(0.3)

    def number(self, type_: Int) -> int:
        if self.chance(0.5):
            return self.random.choice(type_.edges())
        return type_.wrap(self.random.choice([1, -1]) * self.random.getrandbits(
            self.random.choice([3, 3, type_.bits])))

    def literal(self, type_: Type) -> Expr:
        if isinstance(type_, Int):
            return constant(self.number(type_), type_)
        if isinstance(type_, Record):
            return record_of(type_, [self.literal(part) for _, part in type_.fields])
        if len(type_.shape) > 1:
            return zeros(type_.element, type_.shape)
        return array_of([self.literal(type_.element) for _ in range(type_.length)])

    def edge_float(self) -> Expr:
        x = self.random.choice(EDGE_FLOATS)
        text = f"(({x!r}) as f32)" if math.isfinite(x) else f"from_bits({f32_bits(x):#x})"
        return Expr(text, lambda _: x)


def bare(n: int) -> Expr:
    return Expr(str(n), lambda _: n)


def constant(n: int, type_: Int) -> Expr:
    digits = f"({n})" if n < 0 else hex(n) if n >> 63 else str(n)
    return Expr(f"({digits} as {type_})", lambda _: n)


def cast(e: Expr, type_: Int) -> Expr:
    return Expr(f"({e.text} as {type_})", lambda f: type_.wrap(e.evaluate(f)))


def keeping_type(e: Expr, type_: Int) -> Expr:
    """An operation on a narrow type gives an `int`."""
    return e if type_ == type_.promoted else cast(e, type_)


def operation(op: str, type_: Int, a: Expr, b: Expr) -> Expr:
    return Expr(spell(op, a.text, b.text), lambda f: apply(op, type_, a.evaluate(f), b.evaluate(f)))


def binary(op: str, type_: Int, a: Expr, b: Expr) -> Expr:
    return keeping_type(operation(op, type_, a, b), type_)


def must_fit_device(e: Expr) -> Expr:
    def evaluate(frame: Frame) -> Value:
        n = e.evaluate(frame)
        if frame[ON_DEVICE] and n != I32.wrap(n):
            raise Fault("MER_RT_003")
        return n

    return Expr(e.text, evaluate)


def as_int(e: Expr) -> Expr:
    return Expr(f"({e.text} as int)", lambda f: I64.wrap(e.evaluate(f)))


def unary(form: str, type_: Int, e: Expr) -> Expr:
    return Expr(form.format(e.text), lambda f: type_.wrap(UNARY[form](e.evaluate(f))))


def compare(op: str, a: Expr, b: Expr) -> Expr:
    return Expr(spell(op, a.text, b.text), lambda f: COMPARISONS[op](a.evaluate(f), b.evaluate(f)))


def both(a: Expr, b: Expr) -> Expr:
    return Expr(f"({a.text} and {b.text})", lambda f: a.evaluate(f) and b.evaluate(f))


def choose(test: Expr, a: Expr, b: Expr) -> Expr:
    text = f"({a.text} if {test.text} else {b.text})"
    return Expr(text, lambda f: (a if test.evaluate(f) else b).evaluate(f))


def listed(opening: str, parts: list[Expr], closing: str) -> Expr:
    text = opening + ", ".join(part.text for part in parts) + closing
    return Expr(text, lambda f: [part.evaluate(f) for part in parts])


def array_of(elements: list[Expr]) -> Expr:
    return listed("[", elements, "]")


def zeros(element: Int | Record, shape: tuple[int, ...]) -> Expr:
    zero = [0] * len(element.fields) if isinstance(element, Record) else 0
    text = f"Array<{element}, {', '.join(map(str, shape))}>()"
    return Expr(text, lambda _: [copy.copy(zero) for _ in range(math.prod(shape))])


def record_of(type_: Record, fields: list[Expr]) -> Expr:
    return listed(f"{type_}(", fields, ")")


def field_of(place: Place, type_: Record, position: int) -> Place:
    name, field_type = type_.fields[position]
    return place.part(f".{name}", field_type, lambda _: position)


def element_of(place: Place, type_: Array, indexes: list[Expr]) -> Place:
    extents = type_.shape if len(indexes) > 1 else (type_.length,)

    def flat(frame: Frame) -> int:
        position = 0
        for index, extent in zip(indexes, extents):
            position = position * extent + checked_index(index.evaluate(frame), extent)
        return position

    return place.part(f"[{', '.join(index.text for index in indexes)}]", type_.element, flat)


@dataclass(frozen=True)
class Scope:
    """Makes expressions over what is visible at one point. There is always an integer place."""

    words: Vocabulary
    places: tuple[Place, ...]
    counters: tuple[tuple[Expr, int], ...] = ()  # `int` loop variables, each below its bound
    floats: tuple[Expr, ...] = ()

    def adding(self, place: Place) -> "Scope":
        return replace(self, places=(*self.places, place))

    def scalar_in(self, place: Place, depth: int) -> tuple[Place, Int]:
        type_, random = place.type, self.words.random
        if isinstance(type_, Record):
            position = random.randrange(len(type_.fields))
            return field_of(place, type_, position), type_.fields[position][1]
        if isinstance(type_, Array):
            extents = type_.shape if self.words.chance(0.7) else (type_.length,)
            return element_of(place, type_, [self.index(n, depth) for n in extents]), type_.element
        return place, type_

    def scalar_variable(self) -> tuple[Expr, Int]:
        scalars = [(p.read(), p.type) for p in self.places if isinstance(p.type, Int)]
        return self.words.random.choice(scalars)

    def index(self, length: int, depth: int) -> Expr:
        words, random = self.words, self.words.random
        if words.risks("[]"):
            return self.risky_index(length)
        counters = [counter for counter, bound in self.counters if bound <= length]
        if counters and words.chance(0.5):
            return random.choice(counters)
        if depth <= 0 or words.chance(0.3):
            return bare(random.randrange(length))
        type_ = words.integer()
        e, last = self.value(type_, depth - 1), bare(length - 1)
        if words.chance(0.3):
            return binary("min", type_, binary("max", type_, e, bare(0)), last)
        return binary("&", type_, e, last) if type_.signed else binary("%", type_, e, bare(length))

    def risky_index(self, length: int) -> Expr:
        """An index that just misses being safe, where a careless range analysis drops the check."""
        e, type_ = self.scalar_variable()
        return self.words.random.choice([
            binary("%", type_, e, bare(length if type_.signed else length + 1)),
            binary("&", type_, e, bare(length)),
            binary("min", type_, e, bare(length - type_.signed)),
            binary("%", type_, binary("*", type_, e, e), bare(length)),
        ])

    def value(self, type_: Type, depth: int) -> Expr:
        words = self.words
        helpers = [helper for helper in words.helpers if helper.result == type_ and helper.is_pure]
        if helpers and depth > 0 and words.calls_left > 0 and words.chance(0.4):
            words.calls_left -= 1
            helper = words.random.choice(helpers)
            return helper.call([self.argument(p.type, depth - 1) for p in helper.parameters])
        if not isinstance(type_, Int):
            return self.aggregate(type_, depth)
        if depth <= 0:
            return self.leaf(type_, depth)
        forms = [self.leaf, self.arithmetic, self.unary, self.conversion, self.conditional,
                 self.from_float, self.guarded_read, self.by_value, self.through_int]
        return words.random.choices(forms, [4, 10, 1, 2, 1, 1, 1, 2, 2])[0](type_, depth - 1)

    def argument(self, type_: Type, depth: int) -> Expr:
        named = [place for place in self.places if place.type == type_]
        if named and self.words.chance(0.6):
            return self.words.random.choice(named).read()
        return self.words.literal(type_) if self.words.chance(0.3) else self.value(type_, depth)

    def leaf(self, type_: Int, depth: int) -> Expr:
        words = self.words
        if words.chance(0.25):
            return words.literal(type_)
        if self.counters and words.chance(0.15):
            return cast(words.random.choice(self.counters)[0], type_)
        place, found = self.scalar_in(words.random.choice(self.places), depth)
        return place.read() if found == type_ else cast(place.read(), type_)

    def right_operand(self, op: str, type_: Int, depth: int) -> Expr:
        words = self.words
        if words.risks(op):
            return cast(self.scalar_variable()[0], type_)
        if words.chance(0.2):
            return bare(words.random.choice([1, 2, 3, 7, 8, 10, 31, 32, 64, 127]))
        if op == ">>" and type_ != type_.promoted:  # a longer shift of an `int` faults on the device
            return binary("&", type_, self.value(type_, depth), bare(31))
        if op in ("/", "%"):
            return binary("|", type_, self.value(type_, depth), bare(words.random.choice([1, 2])))
        narrower = Int(max(8, type_.bits // 2), type_.signed)
        converts = op in ("+", "-", "*") and words.chance(0.15)
        return self.value(narrower if converts else type_, depth)

    def arithmetic(self, type_: Int, depth: int) -> Expr:
        op = self.words.random.choice([*OPERATORS, "min", "max"])
        return binary(op, type_, self.value(type_, depth), self.right_operand(op, type_, depth))

    def unary(self, type_: Int, depth: int) -> Expr:
        form = self.words.random.choice(list(UNARY))
        return keeping_type(unary(form, type_, self.value(type_, depth)), type_)

    def by_value(self, type_: Int, depth: int) -> Expr:
        """An operation on any two integer types, whose answer is that of the numbers themselves."""
        words = self.words
        op, left, right = words.random.choice(["min", "max", "/", "%"]), words.integer(), words.integer()
        if op in ("min", "max"):
            a, b = self.value(left, depth), self.value(right, depth)
            # Of an i32 and a u32, the result is an `int`, which may not hold it on the device.
            exact = Expr(spell(op, a.text, b.text), lambda f: EXACT[op](a.evaluate(f), b.evaluate(f)))
            return cast(exact if 64 in (left.bits, right.bits) else cast(exact, I32), type_)
        left, right = sorted([left, right], key=lambda t: -t.bits)
        divisor = binary("|", right, self.value(right, depth), bare(1))
        return cast(operation(op, left.promoted, self.value(left, depth), divisor), type_)

    def through_int(self, type_: Int, depth: int) -> Expr:
        """Arithmetic on `int`, whose 32 bits on the device must give the host's answer or fault."""
        words = self.words
        if words.risks("int"):
            return cast(operation("/", I64, self.may_overflow(2), bare(3)), type_)
        if words.chance(0.5):
            return cast(self.never_overflows(depth + 1)[0], type_)
        if type_.bits <= 32 and words.chance(0.5):
            return cast(self.low_bits(3), type_)
        shift = words.random.choice([0, 0, 7, 16])
        field_ = operation(">>", I64, self.low_bits(3), bare(shift))
        return cast(operation("&", I64, field_, bare(words.random.choice([1, 0xff, 0xffff]))), type_)

    def low_bits(self, depth: int) -> Expr:
        """An `int` whose low 32 bits depend only on those of its operands."""
        random = self.words.random
        if depth == 0 or self.words.chance(0.2):
            return as_int(self.scalar_variable()[0])
        if self.words.chance(0.15):
            return unary(random.choice(["(-{})", "(~{})"]), I64, self.low_bits(depth - 1))
        op = random.choice(["+", "-", "*", "*", "&", "|", "^", "<<"])
        if op == "<<":
            count = random.choice([as_int(cast(self.scalar_variable()[0], I32)), bare(random.randrange(40))])
            return operation(op, I64, self.low_bits(depth - 1), count)
        right = bare(random.choice([3, 1103515245])) if self.words.chance(0.3) else self.low_bits(depth - 1)
        return operation(op, I64, self.low_bits(depth - 1), right)

    def never_overflows(self, depth: int) -> tuple[Expr, int]:
        """Arithmetic on narrow types, and a bound on its magnitude."""
        random = self.words.random
        if depth <= 0:
            type_ = Int(random.choice([8, 16]), self.words.chance(0.5))
            return cast(self.scalar_variable()[0], type_), 1 << type_.bits
        (a, most_a), (b, most_b) = self.never_overflows(depth - 1), self.never_overflows(0)
        bounds = {"+": most_a + most_b, "-": most_a + most_b, "*": most_a * most_b, "/": most_a,
                  "min": max(most_a, most_b), "max": max(most_a, most_b)}
        op = random.choice([op for op, bound in bounds.items() if bound <= I32.high])
        return operation(op, I64, a, operation("|", I64, b, bare(1)) if op == "/" else b), bounds[op]

    def may_overflow(self, depth: int) -> Expr:
        random = self.words.random
        if depth == 0:
            e, type_ = self.scalar_variable()
            return must_fit_device(as_int(e if type_.bits <= 32 else cast(e, I32)))
        e = self.may_overflow(depth - 1)
        if self.words.chance(0.2):
            return must_fit_device(unary(random.choice(["(-{})", "abs({})"]), I64, e))
        op = random.choice(["+", "-", "*", "<<"])
        is_constant = op == "<<" or self.words.chance(0.3)
        right = bare(random.choice([1, 2, 24])) if is_constant else self.may_overflow(0)
        return must_fit_device(operation(op, I64, e, right))

    def conversion(self, type_: Int, depth: int) -> Expr:
        return cast(self.value(self.words.integer(), depth), type_)

    def conditional(self, type_: Type, depth: int) -> Expr:
        return choose(self.condition(depth), self.value(type_, depth), self.value(type_, depth))

    def guarded_read(self, type_: Int, depth: int) -> Expr:
        """A read or a division that would fault, were its guard not evaluated first."""
        e, e_type = self.scalar_variable()
        place, otherwise = self.words.random.choice(self.places), self.leaf(type_, 0)
        if not isinstance(place.type, Array):
            op = self.words.random.choice("/%")
            result = binary(op, e_type, self.value(e_type, depth), e)
            return choose(compare("!=", e, bare(0)), cast(result, type_), otherwise)
        below = compare("<=" if self.words.risks("[]") else "<", e, bare(place.type.length))
        element = cast(element_of(place, place.type, [e]).read(), type_)
        return choose(both(compare(">=", e, bare(0)), below), element, otherwise)

    def from_float(self, type_: Int, depth: int) -> Expr:
        x = self.any_float(depth)
        text = f"({x.text} as {type_})"
        return Expr(text, lambda f: f32_to_integer(x.evaluate(f), type_, f[ON_DEVICE]))

    def any_float(self, depth: int) -> Expr:
        words = self.words
        if words.chance(0.5):
            return self.finite_float(depth)
        from_buffer = self.floats and words.chance(0.7)
        return words.random.choice(self.floats) if from_buffer else words.edge_float()

    def finite_float(self, depth: int) -> Expr:
        """Arithmetic on infinities and denormals is the driver's, so this stays far from both."""
        n = self.value(self.words.integer(), depth)
        x = Expr(f"({n.text} as f32)", lambda f: integer_to_f32(n.evaluate(f)))
        for op in self.words.random.choices("+-*", k=self.words.random.randrange(3)):
            x = self.float_step(op, x)
        return x

    def float_step(self, op: str, x: Expr) -> Expr:
        y = round_to_f32(self.words.random.choice([0.1, 0.5, 1.0, 3.0, 1000.25, 16777216.0]))
        text = spell(op, x.text, f"({y!r} as f32)")
        if op == "*" and y not in (0.5, 1.0, 16777216.0):
            text = f"named{text}"
        return Expr(text, lambda f: round_to_f32(EXACT[op](x.evaluate(f), y)))

    def condition(self, depth: int) -> Expr:
        words = self.words
        if depth > 0 and words.chance(0.3):
            a, b = self.condition(depth - 1), self.condition(depth - 1)
            return words.random.choice([
                both(a, b),
                Expr(f"({a.text} or {b.text})", lambda f: a.evaluate(f) or b.evaluate(f)),
                Expr(f"(not {a.text})", lambda f: not a.evaluate(f)),
                compare("!=", a, b),
            ])
        op = words.random.choice(list(COMPARISONS))
        if words.chance(0.1):
            return compare(op, self.any_float(0), self.any_float(0))
        type_ = words.integer()
        other = words.integer() if words.chance(0.4) else type_
        return compare(op, self.value(type_, depth), self.value(other, 0))

    def aggregate(self, type_: Record | Array, depth: int) -> Expr:
        words = self.words
        named = [place for place in self.places if place.type == type_ and not place.may_be_buffer]
        if named and words.chance(0.4):
            return words.random.choice(named).read()
        if depth <= 0 or (isinstance(type_, Array) and len(type_.shape) > 1):
            return words.literal(type_)
        if words.chance(0.15):
            return self.conditional(type_, depth - 1)
        if isinstance(type_, Array):
            return array_of([self.value(type_.element, 0) for _ in range(type_.length)])
        if type_.is_vector and words.chance(0.6):
            return self.vector_arithmetic(type_, depth - 1)
        return record_of(type_, [self.value(part, depth - 1) for _, part in type_.fields])

    def vector_arithmetic(self, type_: Record, depth: int) -> Expr:
        element, op = type_.fields[0][1], self.words.random.choice(["+", "-", "*", "min", "max"])
        operands = [self.value(type_, depth), self.value(type_, depth)]
        if not op.isalpha() and self.words.chance(0.5):
            scalar = self.value(element, depth)
            splat = Expr(scalar.text, lambda f: [scalar.evaluate(f)] * len(type_.fields))
            operands[self.words.random.randrange(2)] = splat
        a, b = operands
        return Expr(
            spell(op, a.text, b.text),
            lambda f: [apply(op, element, *pair) for pair in zip(a.evaluate(f), b.evaluate(f))],
        )
