"""Random statements and helper functions.

Every body keeps a `hash` variable and mixes values into it as it goes, so that a wrong value or a
wrong path changes what the program prints. All loops are short.
"""
from dataclasses import dataclass, replace
from typing import Callable, Iterable

from expressions import (
    OPERATORS, Expr, Frame, Helper, Place, Scope, Vocabulary, bare, binary, both, cast, compare,
    element_of, field_of, variable,
)
from values import I32, U32, Array, Int, Record, Value, apply

HASH = variable("hash", U32, mutable=True)
EXPRESSION_DEPTH = 3
MAX_TRIPS = 4


class Break(Exception):
    pass


class Continue(Exception):
    pass


class Return(Exception):
    """The argument is the result."""


@dataclass(frozen=True)
class Stmt:
    lines: list[str]
    run: Callable[[Frame], object]


def sequence(statements: list[Stmt]) -> Stmt:
    def run(frame: Frame) -> None:
        for statement in statements:
            statement.run(frame)

    return Stmt([line for statement in statements for line in statement.lines], run)


def indented(body: Stmt) -> list[str]:
    return ["    " + line for line in body.lines]


def declare(place: Place, value: Expr, keyword: str = "") -> Stmt:
    line = f"{keyword or ('var' if place.mutable else 'let')} {place.text} = {value.text}"
    return Stmt([line], lambda frame: frame.update({place.text: value.evaluate(frame)}))


def assign(place: Place, value: Expr, op: str = "") -> Stmt:
    def run(frame: Frame) -> None:
        container, key = place.locate(frame)
        new = value.evaluate(frame)
        if op:
            assert isinstance(place.type, Int)
            new = apply(op, place.type, container[key], new)
        container[key] = new

    return Stmt([f"{place.text} {op}= {value.text}"], run)


def jump(text: str, make: Callable[[Frame], Exception]) -> Stmt:
    def run(frame: Frame) -> None:
        raise make(frame)

    return Stmt([text], run)


def returning(value: Expr | None) -> Stmt:
    result = value or Expr("", lambda _: None)
    return jump(f"return {result.text}".rstrip(), lambda frame: Return(result.evaluate(frame)))


def result_of(body: Stmt, frame: Frame) -> Value:
    try:
        body.run(frame)
    except Return as leaving:
        return leaving.args[0]
    return None


def branch(test: Expr, then: Stmt, otherwise: Stmt = sequence([])) -> Stmt:
    lines = [f"if {test.text}", *indented(then)]
    lines += ["else", *indented(otherwise)] if otherwise.lines else []
    return Stmt(lines, lambda frame: (then if test.evaluate(frame) else otherwise).run(frame))


def loop(header: str, trips: Callable[[Frame], Iterable[Frame]], body: Stmt) -> Stmt:
    """`trips` yields the variables that each trip sets."""

    def run(frame: Frame) -> None:
        for variables in trips(frame):
            frame.update(variables)
            try:
                body.run(frame)
            except Continue:
                continue
            except Break:
                break

    return Stmt([header, *indented(body)], run)


def while_loop(test: Expr, body: Stmt) -> Stmt:
    def trips(frame: Frame) -> Iterable[Frame]:
        while test.evaluate(frame):
            yield {}

    return loop(f"while {test.text}", trips, body)


def mix(value: Expr, type_: Int) -> Stmt:
    if type_.bits == 64:
        value = binary("+", type_, value, binary(">>", type_, value, bare(31)))
    return assign(HASH, binary("+", U32, binary("*", U32, HASH.read(), bare(31)), cast(value, U32)))


def observe(place: Place) -> Stmt:
    """Mixes all of a variable into the hash."""
    type_ = place.type
    if isinstance(type_, Record):
        return sequence([observe(field_of(place, type_, k)) for k in range(len(type_.fields))])
    if isinstance(type_, Array):
        element = element_of(place, type_, [variable("each", I32).read()])
        trips = [{"each": k} for k in range(type_.length)]
        return loop(f"for each in 0..{type_.length}", lambda _: trips, observe(element))
    return mix(place.read(), type_)


@dataclass(frozen=True)
class Body:
    """Makes the statements of one block."""

    scope: Scope
    leave: Callable[[Scope], Stmt]  # returns from the function or thread
    effects: tuple[Callable[[Scope], Stmt], ...] = ()  # further kinds of statement
    nesting_left: int = 2
    in_loop: bool = False

    @property
    def words(self) -> Vocabulary:
        return self.scope.words

    def block(self, size: int) -> Stmt:
        body, statements, declared = self, [], []
        for _ in range(size):
            if self.words.chance(0.3):
                statement, place = body.declaration()
                body = replace(body, scope=body.scope.adding(place))
                declared.append(place)
            else:
                statement = body.statement()
            statements.append(statement)
        return sequence(statements + [observe(place) for place in declared])

    def nested(self, scope: Scope, is_loop: bool = False) -> Stmt:
        inner = Body(scope, self.leave, self.effects, self.nesting_left - 1, is_loop or self.in_loop)
        return inner.block(self.words.random.randint(1, 3))

    def statement(self) -> Stmt:
        may_nest = int(self.nesting_left > 0)
        weights = {
            self.assignment: 5, self.effect: 3 * bool(self.effects), self.early_exit: 2,
            self.conditional: 3 * may_nest, self.for_loop: 2 * may_nest, self.counted_while: may_nest,
        }
        return self.words.random.choices(list(weights), list(weights.values()))[0]()

    def declaration(self) -> tuple[Stmt, Place]:
        words = self.words
        if words.helpers and words.calls_left > 0 and words.chance(0.6):
            return self.call(words.random.choice(words.helpers))
        place = variable(words.name("v"), words.any_type(), mutable=words.chance(0.7))
        return declare(place, self.scope.value(place.type, EXPRESSION_DEPTH)), place

    def call(self, helper: Helper) -> tuple[Stmt, Place]:
        """Declares the helper's `out` arguments and calls it. The place is one thing it gave back."""
        self.words.calls_left -= 1
        before, arguments, results = [], list[Expr | Place](), []
        for parameter in helper.parameters:
            if parameter is HASH:
                arguments.append(HASH)
            elif parameter.mutable:
                results.append(variable(self.words.name("v"), parameter.type, mutable=True))
                before.append(declare(results[-1], self.scope.value(parameter.type, 1)))
                arguments.append(results[-1])
            else:
                arguments.append(self.scope.argument(parameter.type, 1))
        call = helper.call(arguments)
        statement = Stmt([call.text], call.evaluate)
        if helper.result:
            results.append(variable(self.words.name("v"), helper.result))
            statement = declare(results[-1], call)
        return sequence([*before, statement, *map(observe, results[:-1])]), results[-1]

    def assignment(self) -> Stmt:
        words, scope = self.words, self.scope
        targets = [place for place in scope.places if place.mutable]
        if not targets or words.chance(0.2):
            type_ = words.integer()
            return mix(scope.value(type_, EXPRESSION_DEPTH), type_)
        target = words.random.choice(targets)
        if words.chance(0.3):
            return assign(target, scope.value(target.type, EXPRESSION_DEPTH))
        target, type_ = scope.scalar_in(target, 2)
        op = words.random.choice(OPERATORS)
        return assign(target, scope.right_operand(op, type_, 2), op)

    def effect(self) -> Stmt:
        return self.words.random.choice(self.effects)(self.scope)

    def early_exit(self) -> Stmt:
        ways = [jump("break", lambda _: Break()), jump("continue", lambda _: Continue())]
        in_loop = self.in_loop and self.words.chance(0.8)
        way = self.words.random.choice(ways) if in_loop else self.leave(self.scope)
        # One condition would be true too often for the rest of the body to be reached.
        return branch(both(self.scope.condition(1), self.scope.condition(0)), way)

    def conditional(self) -> Stmt:
        arms = [self.nested(self.scope) for _ in range(self.words.random.randint(1, 2))]
        return branch(self.scope.condition(2), *arms)

    def for_loop(self) -> Stmt:
        words, scope = self.words, self.scope
        name, type_ = words.name("k"), words.integer()
        start, last = words.random.randrange(2), words.random.randrange(1, MAX_TRIPS)
        end = bare(last) if words.chance(0.5) else binary("&", type_, scope.value(type_, 1), bare(last))
        inclusive = words.chance(0.5)
        counter = (variable(name, I32).read(), last + inclusive)
        body = self.nested(replace(scope, counters=(*scope.counters, counter)), is_loop=True)
        return loop(
            f"for {name} in {start}..{'=' * inclusive}{end.text}",
            lambda frame: ({name: k} for k in range(start, end.evaluate(frame) + inclusive)), body,
        )

    def counted_while(self) -> Stmt:
        """A loop that the compiler may raise to a `for`, from any start, so its counter may wrap."""
        words, type_ = self.words, self.words.integer()
        counter, end = variable(words.name("w"), type_, True), variable(words.name("end"), type_)
        op, ordering = words.random.choice([("+", "<"), ("-", ">")])
        distance = bare(words.random.randint(1, MAX_TRIPS))
        test = compare(words.random.choice([ordering, "!="]), counter.read(), end.read())
        step, scope = assign(counter, bare(1), op), self.scope.adding(replace(counter, mutable=False))
        if words.chance(0.4):
            body = [step, self.nested(scope, is_loop=True)]
        else:  # A `continue` would skip the step.
            body = [replace(self, in_loop=False).nested(scope), step]
        return sequence([
            declare(counter, self.scope.value(type_, 1)),
            declare(end, binary(op, type_, counter.read(), distance)),
            while_loop(test, sequence(body)),
            observe(counter),
        ])


START_HASH = declare(HASH, cast(bare(1), U32))


def make_helper(words: Vocabulary, name: str) -> tuple[Helper, list[str]]:
    """A pure function that folds its hash into its result, or one that has `out` parameters."""
    is_pure = words.chance(0.5)
    inputs = [words.integer(), *(words.any_type() for _ in range(words.random.randrange(3)))]
    parameters = [
        replace(variable(words.name("p"), type_), may_be_buffer=isinstance(type_, Array))
        for type_ in inputs
    ]
    if not is_pure:
        parameters.append(variable(words.name("p"), words.any_type(), mutable=True))
    result = words.integer() if is_pure else words.any_type() if words.chance(0.6) else None

    def leave(scope: Scope) -> Stmt:
        value = scope.value(result, 2) if result else None
        if value and isinstance(result, Int):
            value = binary("^", result, value, cast(HASH.read(), result))
        return returning(value)

    words.calls_left = 1
    scope = Scope(words, tuple(parameters))
    block = Body(scope, leave).block(words.random.randint(2, 4))
    body = sequence([START_HASH] * is_pure + [block, leave(scope)])
    parameters += [] if is_pure else [HASH]
    signature = ", ".join(f"{p.text} {'out ' * p.mutable}{p.type}" for p in parameters)
    lines = [f"fn {name}({signature}) {result or ''}".rstrip(), *indented(body), ""]
    return Helper(name, parameters, result, lambda frame: result_of(body, frame)), lines
