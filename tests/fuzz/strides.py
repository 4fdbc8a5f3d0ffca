"""Random loops whose neighbouring iterations lie a few numbers apart, as with fields and channels.

An iteration owns `stride` elements of each buffer that is written. It stores to some of them and
reads them back, so a device that merges such accesses must keep their order and leave the gaps.
"""
from dataclasses import dataclass, field
from random import Random
from typing import Callable

from grids import Buffer, Code, Lines, as_program, block, both, count, digest, fill, upload
from programs import Program

MARGIN = 20  # elements beyond those that iterations own
STRIDES = [1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 12, 16]


@dataclass
class Strided(Buffer):
    stride: int = 1
    members: dict[str, str] = field(default_factory=dict)  # their types; "" is a plain number

    @property
    def fields(self) -> list[str]:
        return list(self.members)

    def store(self, place: Code, value: Code) -> Code:
        type_ = self.members[place[0].rpartition("]")[2]]
        return f"{place[0]} = ({value[0]} % 127) as {type_}", f"{place[1]} = {value[1]} % 127"


def make_buffer(random: Random, name: str, types: list[str]) -> Strided:
    if random.random() < 0.5:
        element, stride = random.choice(types), random.choice(STRIDES)
        members = {"": element}
    else:
        kinds = random.sample(types, random.randint(1, 3))
        element, stride = name.title(), random.choice([1, 1, 1, 2, 3])
        members = {f".m{k}": random.choice(kinds) for k in range(random.randint(2, 6))}
    return Strided(name, element, (f"rows * n * {stride} + {MARGIN}",), stride, members)


def declare(buffer: Strided) -> list[str]:
    members = [f"    {name[1:]} {type_}" for name, type_ in buffer.members.items() if name]
    return [f"struct {buffer.element} implements Accelerable", *members] if members else []


@dataclass
class Walk:
    """The code for position `i` of row `r`. `s` carries a number between its statements."""
    random: Random
    source: Strided
    targets: list[Strided]
    is_in_order: bool  # the positions of a row follow each other, so one may read the one before

    def place(self, buffer: Strided, shift: object = None, member: str | None = None) -> Code:
        shift = self.random.randrange(buffer.stride) if shift is None else shift
        member = self.random.choice(buffer.fields) if member is None else member
        return buffer.place([f"(r * n + i) * {buffer.stride} + {shift}"], member, True)

    def load(self) -> Code:
        buffer = self.random.choice([self.source, *self.targets])
        is_far = buffer is self.source and self.random.random() < 0.5
        place = self.place(buffer, self.random.choice([*range(MARGIN), "lead"]) if is_far else None)
        return f"({place[0]} as int)", place[1]

    def value(self) -> Code:
        return fill("({} + {} * 3 + s)", self.load(), self.random.choice([self.load(), both("i")]))

    def update(self, _depth: int) -> Lines:
        return [fill("s = {} % 1009", self.value())]

    def store(self, _depth: int) -> Lines:
        buffer = self.random.choice(self.targets)
        every = [self.place(buffer, k, member)
                 for k in range(buffer.stride) for member in buffer.fields]
        wanted = self.random.choice([1, 2, len(every)])
        return [buffer.store(place, self.value())
                for place in self.random.sample(every, min(wanted, len(every)))]

    def look_back(self, _depth: int) -> Lines:
        """The first positions skip it, and their indices would be negative."""
        buffer = self.random.choice([self.source, *self.targets * self.is_in_order])
        back = self.random.choice(["1", "2", "lead"])
        shift = f"{self.random.randrange(buffer.stride)} - {back} * {buffer.stride}"
        place = self.place(buffer, shift)
        read = f"s = s + ({place[0]} as int)", f"s = s + {place[1]}"
        return block(both(f"if i >= {back}"), [read])

    def branch(self, depth: int) -> Lines:
        test = self.random.choice(["i % 3 != 1", "s % 2 == 0", "i > lead", "i < 37", "lead > 1"])
        arms = [self.statement(depth + 1), self.statement(depth + 1)]
        if self.random.random() < 0.5:
            buffer = self.random.choice(self.targets)
            place = self.place(buffer)
            arms = [[*arm, buffer.store(place, self.value())] for arm in arms]
        otherwise = block(both("else"), arms[1]) * (self.random.random() < 0.7)
        return block(both(f"if {test}"), arms[0]) + otherwise

    def statement(self, depth: int) -> Lines:
        makers: list[Callable[[int], Lines]] = [self.update, self.store, self.store, self.look_back]
        return self.random.choice(makers + [self.branch] * (2 - depth))(depth)

    def body(self) -> Lines:
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(0)]
        last = self.targets[0].store(self.place(self.targets[0]), both("s"))
        return [("var s = i", "s = i"), *lines, last]


def make_strides(seed: int, widths: list[int], _may_fault: bool) -> Program:
    random = Random(seed)
    types = ["u8", "i8", "i16", "u16", "i32", "f32", "f32"]
    types += ["i64", "f64"] * (64 in widths and random.random() < 0.4)
    source, *targets = (make_buffer(random, f"{stem}{seed}", types)
                        for stem in ["source", "first", "second"][:random.randint(2, 3)])
    sizes = {"rows": random.choice([1, 2, 5]), "n": random.choice([7, 16, 64, 83, 150]),
             "lead": random.randint(0, 5)}
    form = random.choice(["positions", "positions", "rows", "channels"])
    walk = Walk(random, source, [] if form == "channels" else targets, form == "rows")
    if form == "channels":
        place = walk.place(targets[0], "c")
        body = [("var s = c", "s = c"), *walk.update(0), targets[0].store(place, walk.value())]
        ends = {"r": "rows", "i": "n", "c": str(targets[0].stride)}
    elif form == "rows":
        body, ends = block(count("i", 0, "n"), walk.body()), {"r": "rows"}
    else:
        body, ends = walk.body(), {"r": "rows", "i": "n"}
        body += [both("digest += s")] * (random.random() < 0.2)
    axes = random.sample(sorted(ends), len(ends))
    names, limits = ", ".join(axes), [ends[axis] for axis in axes]
    head = (f"gpu forall {names} in {', '.join(f'0..{end}' for end in limits)}",
            f"for {names}, in product({', '.join(f'range({end})' for end in limits)})")
    buffers = [source, *targets]

    lines = [line for salt, buffer in enumerate(buffers) for line in upload(buffer, salt)]
    lines += [("var digest = 0", "digest = 0"), ("@independent", "pass"), *block(head, body)]
    lines += [line for buffer in targets for line in digest(buffer)]
    program = as_program(random, f"strides{seed}", sizes, lines)
    structs = [line for buffer in buffers for line in declare(buffer)]
    return Program(structs + program.lines, program.output, None)
