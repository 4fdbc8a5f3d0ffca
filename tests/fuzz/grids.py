"""Random loops over grids, shaped so that tiles, pairs, unrolling and bins all apply to them.

Each statement is written twice, for gpuc and for Python. Numbers stay small and positive, so the
two languages agree on every operator and floats are exact.
"""
import itertools
from dataclasses import dataclass, field
from random import Random
from typing import Any, Callable

from programs import Program

MODULUS = 1009
MARGIN = 4  # inputs reach this far beyond the grid
NUMBERS = ("i32", "u32", "f32")
ELEMENTS = {**{name: "" for name in NUMBERS}, "u8": "", "Vec2<f32>": "xy", "Vec3<i32>": "xyz"}
Code = tuple[str, str]
Lines = list[Code]


def make_tunings(random: Random) -> list[str]:
    """One for each class of device, for which no loop is too small."""
    shapes = ("stream", "window_x", "window_y", "reuse_line", "reuse_x", "reuse_y", "joined_x", "joined_y",
              "predicated", "unroll", "fold_width", "product_tile", "slab_depth", "window_rows")

    def tuning(column: str) -> str:
        changes = [f"{name}={random.choice([1, 2, 4, 8])}" for name in random.sample(shapes, 4)]
        changes += random.choice([[], [], ["pairs=1"], ["pairs=0"], ["adjacent=4"], ["bin_run=8,bin_threads=32"]])
        changes += random.choice([[], ["fill_threads=256"], ["fill_threads=256,team_threads=16"]]) * (column == "gpu")
        return ",".join([column, "min_work=0,min_threads=1,fill_threads=1,max_code=400", *changes])

    return [tuning("cpu"), tuning("gpu")]


def both(text: str) -> Code:
    return text, text


def fill(template: str, *parts: Code) -> Code:
    return template.format(*(p[0] for p in parts)), template.format(*(p[1] for p in parts))


def block(head: Code, body: Lines) -> Lines:
    return [(head[0], head[1] + ":"), *((f"    {a}", f"    {b}") for a, b in body)]


def count(name: str, start: object, end: object) -> Code:
    return f"for {name} in {start}..{end}", f"for {name} in range({start}, {end})"


@dataclass
class Buffer:
    name: str
    element: str
    shape: tuple[str, ...]  # slowest axis first

    @property
    def fields(self) -> list[str]:
        return [f".{name}" for name in ELEMENTS[self.element]] or [""]

    @property
    def number(self) -> str:
        return self.element.partition("<")[2].rstrip(">") or self.element

    def place(self, indices: list[str], member: str, flat: bool) -> Code:
        offset = indices[0]
        for index, size in zip(indices[1:], self.shape[1:]):
            offset = f"({offset}) * ({size}) + {index}"
        written = offset if flat else ", ".join(indices)
        return f"{self.name}[{written}]{member}", f"{self.name}[{offset}, {member!r}]"

    def store(self, place: Code, value: Code) -> Code:
        return f"{place[0]} = ({value[0]} % 251) as {self.number}", f"{place[1]} = {value[1]} % 251"


@dataclass
class Grid:
    random: Random
    axes: str  # the variables, fastest first
    inputs: list[Buffer] = field(default_factory=list)
    outputs: list[Buffer] = field(default_factory=list)
    serial: int = 0

    def shape(self, extra: int) -> tuple[str, ...]:
        return tuple(f"n{axis} + {extra}" for axis in reversed(self.axes))

    def fresh(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}{self.serial}"

    def index(self, axis: str, counters: list[str]) -> str:
        shift = self.random.randrange(MARGIN)
        near = [f"{axis} + {shift}"] * 5 + [f"min({axis} + {shift}, n{axis} - 1)", f"n{axis} - {axis}"]
        return self.random.choice(near + [f"{k} % n{axis}" for k in counters] * 3 + ["1"])

    def load(self, counters: list[str]) -> Code:
        buffer = self.random.choice(self.inputs)
        indices = [self.index(axis, counters) for axis in reversed(self.axes)]
        place = buffer.place(indices, self.random.choice(buffer.fields), self.random.random() < 0.3)
        return f"({place[0]} as int)", place[1]

    def value(self, counters: list[str], pure: bool = False) -> Code:
        names = [both(name) for name in ["s", "t", *self.axes, *counters, "3"]]
        a, b, c = (self.random.choice(names) if pure or self.random.random() < 0.4
                   else self.load(counters) for _ in range(3))
        form = self.random.choice(["{} * {} + {}", "{} + {} + {}", "max({}, {}) + {}", "({} ^ {}) * 2 + {}"])
        return fill(f"(({form}) % {MODULUS})", a, b, c)

    def update(self, counters: list[str], pure: bool = False) -> Lines:
        name = self.random.choice("st")
        return [fill(f"{name} = ({name} + {{}}) % {MODULUS}", self.value(counters, pure))]

    def own_element(self, buffer: Buffer, member: str) -> Code:
        return buffer.place(list(reversed(self.axes)), member, self.random.random() < 0.3)

    def store(self, counters: list[str]) -> Lines:
        buffer, lines = self.random.choice(self.outputs), []
        for member in self.random.choice([buffer.fields, buffer.fields[-1:]]):
            place, value = self.own_element(buffer, member), self.value(counters)
            if self.random.random() < 0.5:
                value = f"({value[0]} + ({place[0]} as int))", f"({value[1]} + {place[1]})"
            lines.append(buffer.store(place, value))
        return lines

    def branch(self, counters: list[str]) -> Lines:
        subject = self.random.choice([*self.axes, *counters, "s", "nx"])
        lines = block(both(f"if {subject} % 3 != 1"), self.statement(counters))
        return lines + (block(both("else"), self.update(counters)) if self.random.random() < 0.5 else [])

    def loop(self, counters: list[str]) -> Lines:
        k = self.fresh("k")
        ends = ["3", "11", "trips", "trips", f"{self.axes[-1]} % 4"] + ["70"] * (not counters)
        inner = [*counters, k]
        body = self.update(inner) + (self.statement(inner) if self.random.random() < 0.4 else [])
        return block(count(k, self.random.randrange(2), self.random.choice(ends)), body)

    def orbit(self, counters: list[str]) -> Lines:
        """Pure arithmetic, which each thread leaves after a trip count of its own."""
        k, limit = self.fresh("k"), self.random.choice(["8", "13", "72", "trips"])
        body = self.update([*counters, k], pure=True)
        if self.random.random() < 0.5:
            body += block(both("if t % 7 == 0"), [both("break")])
        head = both(f"while {k} < {limit} and s % 11 != 0")
        ending = self.random.choice([[], [both(f"t = t + {k}")]])
        return [(f"var {k} = 0", f"{k} = 0"), *block(head, [*body, both(f"{k} += 1")]), *ending]

    def local_array(self, counters: list[str]) -> Lines:
        name, where = self.fresh("local"), self.random.choice(["1", "s % 3", f"{self.axes[-1]} % 3"])
        return [(f"var {name} = Array<int, 3>()", f"{name} = [0] * 3"),
                fill(f"{name}[{where}] += {{}}", self.value(counters)), both(f"s = s + {name}[1]")]

    def statement(self, counters: list[str]) -> Lines:
        makers: list[Callable[[list[str]], Lines]] = [self.update, self.store, self.branch, self.local_array]
        makers += [self.loop, self.loop, self.orbit] if len(counters) < 2 else []
        return self.random.choice(makers)(counters)


@dataclass
class Folds:
    """Reductions and atomic counters, with the host code around them."""
    before: Lines = field(default_factory=list)
    inside: Lines = field(default_factory=list)
    after: Lines = field(default_factory=list)

    def add(self, grid: Grid) -> None:
        random, name = grid.random, grid.fresh("bins")
        size, value = random.choice([1, 3, 9, 20]), grid.value([])
        index, shown = f"(s + x) % {size}", name
        if random.random() < 0.4:
            op, python = random.choice([("add", "{} + {}"), ("max", "max({}, {})"), ("xor", "{} ^ {}")])
            self.before.append((f"gpu var {name} = Array<Atomic<i32>, {size}>()", f"{name} = [0] * {size}"))
            place, shown = f"{name}[{index}]", f"{name}_copy"
            self.inside.append((f"atomic_{op}({name}, {index}, {value[0]})",
                                f"{place} = {python.format(place, value[1])}"))
            self.after.append((f"let {shown} = {name}", f"{shown} = {name}"))
        else:
            type_, op, term = random.choice([
                ("int", "+=", both("1")), ("int", "+=", fill("{} * 2000003", value)), ("int", "-=", value),
                ("i32", "^=", value), ("f32", "+=", (f"{value[0]} as f32", value[1]))])
            self.before.append((f"var {name} = Array<{type_}, {size}>()", f"{name} = [0] * {size}"))
            self.inside.append(fill(f"{name}[{index}] {op} {{}}", term))
        show = f'println(f"{{{shown}[k] as int}}")', f"output.append(str({shown}[k]))"
        self.after += block(count("k", 0, size), [show])


def each_element(buffer: Buffer, body: Callable[[str, Code], Code]) -> Lines:
    length = " * ".join(f"({size})" for size in buffer.shape)
    places = [(m, (f"{buffer.name}_copy[e]{m}", f"{buffer.name}[e, {m!r}]")) for m in buffer.fields]
    return block(count("e", 0, length), [body(member, place) for member, place in places])


def upload(buffer: Buffer, salt: int) -> Lines:
    made = f"var {buffer.name}_copy = Array<{buffer.element}, {', '.join(buffer.shape)}>()"
    fills = each_element(buffer, lambda member, place: buffer.store(
        place, both(f"(e * e + e * {salt + sum(member.encode())})")))
    return [(made, f"{buffer.name} = {{}}"), *fills, (f"gpu var {buffer.name} = {buffer.name}_copy", "pass")]


def digest(buffer: Buffer) -> Lines:
    mixes = each_element(buffer, lambda _, place: (
        f"digest = (digest * 31 + ({place[0]} as int)) % 1000003", f"digest = (digest * 31 + {place[1]}) % 1000003"))
    return [(f"{buffer.name}_copy = {buffer.name}", "pass"), *mixes,
            ('println(f"{digest}")', "output.append(str(digest))")]


def as_program(random: Random, name: str, sizes: dict[str, int], lines: Lines) -> Program:
    """A function and its call. The sizes that are arguments are unknown to the compiler."""
    passed = dict(random.sample(sorted(sizes.items()), random.randint(0, len(sizes))))
    output: list[str] = []
    exec("\n".join(python for _, python in lines), {**sizes, "output": output, "product": itertools.product})
    source = [f"fn {name}({', '.join(f'{size} int' for size in passed)})",
              *(f"    const {size} = {value}" for size, value in sizes.items() if size not in passed),
              *(f"    {text}" for text, _ in lines), f"{name}({', '.join(map(str, passed.values()))})"]
    return Program(source, output, None)


def plant_fault(grid: Grid, written: list[tuple[str, range]]) -> tuple[Code, list[str]]:
    """Exactly one iteration reads out of range, so the message is known."""
    culprit = [f"{axis} = {grid.random.choice(r)}" for axis, r in written]
    test = " and ".join(part.replace("=", "==") for part in culprit)
    line = f"s = s + ({grid.inputs[0].name}[77777 if {test} else s % 2]{grid.inputs[0].fields[0]} as int)"
    marks = ["// stderr: index 77777 is out", f"// stderr: in iteration {', '.join(culprit)}"]
    return (f"{line} // fault: MER_RT_011", "pass"), marks


def make_grid(seed: int, _widths: list[int], may_fault: bool) -> Program:
    random = Random(seed)
    grid = Grid(random, random.choice(["x", "x", "xy", "xy", "xy", "xyz"]))
    longest = {"x": [300], "xy": [45, 20], "xyz": [20, 9, 3]}[grid.axes]
    ranges = [range(random.choice([0, 0, 1, 2]), random.choice([n // 4 * 4, random.randint(1, n)]) + 3)
              for n in longest]
    types = random.choices([*ELEMENTS, *NUMBERS], k=4)
    grid.inputs = [Buffer(f"in{k}", types[k], grid.shape(MARGIN + k)) for k in range(2)]
    grid.outputs = [Buffer(f"out{k}", types[2 + k], grid.shape(k)) for k in range(2)]

    body: Lines = [(f"var {name} = {axis}", f"{name} = {axis}") for name, axis in zip("st", ("x", grid.axes[-1]))]
    for _ in range(random.randint(1, 2)):
        body += random.choice([grid.statement, grid.loop, grid.orbit, grid.update])([])
    faults = may_fault and random.random() < 0.6
    written = random.sample(list(zip(grid.axes, ranges)), len(ranges))
    planted, marks = plant_fault(grid, written)
    folds = Folds()
    for _ in range(random.choice([0, 0, 0, 1, 2])):
        folds.add(grid)
    body += [planted] * faults + folds.inside + grid.store([])
    loops = ", ".join(f"{r.start}..n{axis}" for axis, r in written)
    head = (f"gpu forall {', '.join(axis for axis, _ in written)} in {loops}",
            f"for {', '.join(grid.axes)}, in product(*ranges)")

    # Sizes that are arguments are unknown to the compiler.
    sizes = {**{f"n{axis}": r.stop for axis, r in zip(grid.axes, ranges)}, "trips": random.randint(0, 9)}
    passed = dict(random.sample(sorted(sizes.items()), random.randint(0, len(sizes))))
    lines: Lines = [(f"const {name} = {size}", "pass") for name, size in sizes.items() if name not in passed]
    for salt, buffer in enumerate([*grid.inputs, *grid.outputs]):
        lines += upload(buffer, salt)
    lines += [("var digest = 0", "digest = 0"), *folds.before, *block(head, body)]
    lines += [line for buffer in grid.outputs for line in digest(buffer)] + folds.after

    output: list[str] = []
    names: dict[str, Any] = {**sizes, "output": output, "ranges": ranges, "product": itertools.product}
    if not faults:
        exec("\n".join(python for _, python in lines), names)
    source = [f"fn grid{seed}({', '.join(f'{name} int' for name in passed)})"]
    source += [f"    {text}" for text, _ in lines]
    source += [f"grid{seed}({', '.join(map(str, passed.values()))})", *(marks if faults else [])]
    return Program(source, output, None)
