"""Whole random programs, each a function of its seed, with the output that they must print.

A program has helpers, one device loop and some host code. Both sides call the helpers, with values
from buffers and with constants that fold. Its names carry the seed, so programs can share a file.
"""
import functools
import itertools
from dataclasses import dataclass, field, replace
from random import Random
from typing import Callable

from expressions import (
    ON_DEVICE, Expr, Frame, Place, Scope, Vocabulary, array_of, bare, binary, constant,
    element_of, operation, variable, zeros,
)
from statements import (
    HASH, START_HASH, Body, Stmt, assign, declare, indented, loop, make_helper, result_of,
    returning, sequence,
)
from values import I32, I64, U32, Array, Fault, Int, Record, Value, apply, spell, vector

OUTPUT = "output"  # the key of the printed lines in the frame of a program
THREAD = variable("i", I32).read()
ATOMICS = {"add": "+", "sub": "-", "min": "min", "max": "max", "and": "&", "or": "|", "xor": "^"}
FOLDS = ("+", "*", "&", "|", "^", "min", "max")
INPUT_LENGTH = 7


@dataclass
class Program:
    lines: list[str]
    output: list[str]
    fault: str | None


def printing(lines: list[str], text: Callable[[Frame], str]) -> Stmt:
    return Stmt(lines, lambda frame: frame[OUTPUT].append(text(frame)))


def print_value(e: Expr) -> Stmt:
    """Python spells integers and lists of them as gpuc does."""
    return printing([f'println(f"{{{e.text}}}")'], lambda frame: str(e.evaluate(frame)))


def print_elements(array: Expr, element: Int | Record) -> Stmt:
    """Reads an array back from wherever it lives, and prints its scalars on one line."""
    holes = [f"v.{name}" for name, _ in element.fields] if isinstance(element, Record) else ["v"]

    def text(frame: Frame) -> str:
        values = array.evaluate(frame)
        scalars = itertools.chain(*values) if isinstance(element, Record) else values
        return "".join(f"{scalar}," for scalar in scalars) + "end"

    template = "".join(f"{{{hole}}}," for hole in holes)
    return printing([f'for v in {array.text}: print(f"{template}")', 'println("end")'], text)


def array_method(words: Vocabulary, array: Expr, type_: Int) -> Stmt:
    op, start, pivot = words.random.choice(FOLDS), words.number(type_), words.number(type_)
    fold = f"{constant(start, type_).text}, fn(p {type_}, q {type_}) {type_}: {spell(op, 'p', 'q')}"
    test = f"fn(p {type_}) bool: p < {constant(pivot, type_).text}"
    combine = functools.partial(apply, op, type_)
    to_scalar: dict[str, Callable[[list[int]], Value]] = {
        "sum()": lambda xs: (type_ if type_.bits == 64 else I64).wrap(sum(xs)),
        "min()": min,
        "max()": max,
        f"reduce({fold})": lambda xs: functools.reduce(combine, xs, start),
    }
    to_array: dict[str, Callable[[list[int]], Value]] = {
        f"scan({fold})": lambda xs: list(itertools.accumulate(xs[:-1], combine, initial=start)),
        f"filter({test})": lambda xs: [x for x in xs if x < pivot],
        "sort()": sorted,
        "argsort()": lambda xs: sorted(range(len(xs)), key=xs.__getitem__),
    }
    call, meaning = words.random.choice([*to_scalar.items(), *to_array.items()])
    result = Expr(f"{array.text}.{call}", lambda frame: meaning(array.evaluate(frame)))
    return print_value(result) if call in to_scalar else print_elements(result, type_)


@dataclass
class Launch:
    """Builds a device loop, the host code that declares its data, and the code that prints it."""

    words: Vocabulary
    threads: int
    in_region: bool
    before: list[Stmt] = field(default_factory=list)
    after: list[Stmt] = field(default_factory=list)

    def storable(self) -> Int | Record:
        type_ = self.words.any_type()
        return type_.element if isinstance(type_, Array) else type_

    def buffer(self, stem: str, value: Expr) -> Place:
        place = variable(self.words.name(stem), I32, mutable=True)
        self.before.append(declare(place, value, "var" if self.in_region else "gpu var"))
        return place

    def input(self, element: Callable[[], Expr]) -> Expr:
        """An element of a new buffer, which differs from thread to thread."""
        data = self.buffer("input", array_of([element() for _ in range(INPUT_LENGTH)]))
        slowed = binary("/", I32, THREAD, bare(self.words.random.randint(1, 3)))
        index = binary("%", I32, slowed, bare(INPUT_LENGTH))
        return data.part(f"[{index.text}]", I32, index.evaluate).read()

    def loaded(self, type_: Int | Record) -> tuple[Stmt, Place]:
        place = variable(self.words.name("v"), type_, mutable=self.words.chance(0.3))
        return declare(place, self.input(lambda: self.words.literal(type_))), place

    def table(self) -> Place:
        type_ = next(t for t in self.words.aggregates if isinstance(t, Array) and len(t.shape) == 1)
        place = self.buffer("table", self.words.literal(type_))
        return replace(place, type=type_, mutable=False, may_be_buffer=True)

    def capture(self) -> Place:
        place = variable(self.words.name("captured"), self.storable())
        self.before.append(declare(place, self.words.literal(place.type)))
        return place

    def own_row(self) -> list[Place]:
        """The elements of a new two-axis buffer that belong to one thread."""
        type_, width = self.storable(), self.words.random.randint(1, 3)
        cells = self.buffer("cells", zeros(type_, (self.threads, width)))
        self.after.append(print_elements(cells.read(), type_))
        if isinstance(type_, Int) and self.words.chance(0.4):
            self.after.append(array_method(self.words, cells.read(), type_))

        def cell(column: int) -> Place:
            flat = binary("+", I32, binary("*", I32, THREAD, bare(width)), bare(column))
            text = self.words.random.choice([f"[i, {column}]", f"[{flat.text}]"])
            return cells.part(text, type_, flat.evaluate)

        return [cell(column) for column in range(width)]

    def reduction(self) -> Callable[[Scope], Stmt]:
        words = self.words
        op, term = words.random.choice([*FOLDS, "+", "-"]), words.integer()
        is_exact_sum = op == "+" and term.bits <= 32 and words.chance(0.5)
        type_ = I64 if is_exact_sum else term
        bins = Array(type_, (words.random.randint(1, 5),)) if not op.isalpha() and words.chance(0.3) else None
        total = variable(words.name("total"), bins or type_, mutable=True)
        self.before.append(declare(total, words.literal(total.type)))
        self.after.append(print_value(total.read()))

        def contribute(scope: Scope) -> Stmt:
            target = element_of(total, bins, [scope.index(bins.length, 2)]) if bins else total
            if op.isalpha():
                return assign(target, operation(op, type_, target.read(), scope.value(term, 2)))
            return assign(target, scope.value(term, 2), op)

        return contribute

    def atomic(self) -> Callable[[Scope], Stmt]:
        """One operation to a buffer, and no use of the old value, so the order cannot matter."""
        words = self.words
        name, op = words.random.choice(list(ATOMICS.items()))
        type_ = Array(words.random.choice([I32, U32]), (words.random.randint(1, 4),))
        counters = variable(words.name("counters"), type_, mutable=True)
        fresh = Expr(f"Array<Atomic<{type_.element}>, {type_.length}>()", lambda _: [0] * type_.length)
        self.before.append(declare(counters, fresh, "gpu var"))
        self.after.append(print_elements(counters.read(), type_.element))

        def update(scope: Scope) -> Stmt:
            index, value = scope.index(type_.length, 2), scope.value(type_.element, 2)
            line = f"atomic_{name}({counters.text}, {index.text}, {value.text})"
            return Stmt([line], assign(element_of(counters, type_, [index]), value, op).run)

        return update

    def thread(self) -> Stmt:
        words = self.words
        hashes = self.buffer("hashes", zeros(U32, (self.threads,)))
        self.after.append(print_elements(hashes.read(), U32))
        store = assign(hashes.part("[i]", U32, THREAD.evaluate), HASH.read())
        loads = [self.loaded(type_) for type_ in (words.integer(), words.integer(), self.storable())]
        row = self.own_row()
        places = (*(place for _, place in loads), self.table(), self.capture(), *row)
        scope = Scope(words, places, ((THREAD, self.threads),), (self.input(words.edge_float),))
        makers = words.random.choices([self.reduction, self.atomic], k=words.random.randrange(3))
        effects = tuple(make() for make in makers)
        words.calls_left = 2
        block = Body(scope, lambda _: sequence([store, returning(None)]), effects).block(6)
        opening = [START_HASH, *(load for load, _ in loads)]
        opening += [assign(cell, scope.value(cell.type, 2)) for cell in row]
        return sequence([*opening, *(effect(scope) for effect in effects), block, store])

    def build(self) -> Stmt:
        thread = self.thread()

        def run(frame: Frame) -> None:
            frame[ON_DEVICE] = True
            for i in range(self.threads):
                frame[THREAD.text] = i
                result_of(thread, frame)
            frame[ON_DEVICE] = False

        launch = Stmt([f"forall i in 0..{self.threads}", *indented(thread)], run)
        if self.words.chance(0.2):
            launch = loop("for again in 0..2", lambda _: [{}, {}], launch)
        if self.in_region:
            launch = Stmt(["gpu", *indented(launch)], launch.run)
        return sequence([*self.before, launch, *self.after])


def host_code(words: Vocabulary) -> Stmt:
    places = [variable(words.name("v"), t, mutable=True) for t in (words.integer(), words.any_type())]
    report = print_value(HASH.read())
    words.calls_left = 4
    block = Body(Scope(words, tuple(places)), lambda _: sequence([report, returning(None)])).block(8)
    return sequence([START_HASH, *(declare(p, words.literal(p.type)) for p in places), block, report])


def make_vocabulary(seed: int, widths: list[int], may_fault: bool) -> tuple[Vocabulary, Record]:
    random = Random(seed)
    every = [Int(bits, signed) for bits in widths for signed in (True, False)]
    integers = [I32, *random.sample(every, 3)]
    record = Record(f"Record{seed}", tuple((name, random.choice(integers)) for name in "abc"))
    aggregates: list[Record | Array] = [
        record,
        vector(random.choice([t for t in every if t.bits >= 32]), random.randint(2, 4)),
        Array(random.choice(integers), (random.randint(1, 5),)),
        Array(random.choice(integers), (2, random.randint(1, 3))),
    ]
    risk = random.choice(["/", "%", "[]", "[]", "int", "int"]) if may_fault else None
    return Vocabulary(random, integers, aggregates, risk), record


def make_program(seed: int, widths: list[int], may_fault: bool, launches: bool = True) -> Program:
    words, record = make_vocabulary(seed, widths, may_fault)
    lines = [f"struct {record} implements Accelerable"]
    lines += [f"    {name} {type_}" for name, type_ in record.fields] + [""]
    for number in range(words.random.randint(1, 3)):
        helper, definition = make_helper(words, f"helper{seed}_{number}")
        words.helpers.append(helper)
        lines += definition
    threads = words.random.choices([1, 9, 21, 270], [2, 10, 7, 1])[0]
    device_code = [Launch(words, threads, in_region=words.chance(0.2)).build()] if launches else []
    body = sequence([*device_code, host_code(words)])
    program = Program([*lines, f"fn program{seed}()", *indented(body), "", f"program{seed}()"], [], None)
    try:
        result_of(body, {ON_DEVICE: False, OUTPUT: program.output})
    except Fault as fault:
        program.fault = fault.args[0]
    return program
