"""Random products, loops over all pairs, transposes and filters, for a group to stage.

Floats are small integers, so any order of a sum gives the same.
"""
from dataclasses import dataclass, field
from random import Random

from grids import Buffer, Code, Lines, as_program, block, both, count, digest, fill, upload
from programs import Program

SIZES = {"x": "nx", "y": "ny", "z": "nz", "k": "nk"}


@dataclass
class Contraction:
    """The body of a `forall` over `axes`, which leaves its result in `s`."""
    random: Random
    axes: str
    number: str
    spare: int  # elements beyond the last of each axis, which decide how rows are aligned
    inputs: list[Buffer] = field(default_factory=list)

    def operand(self, variables: str, index: dict[str, str]) -> Code:
        """A load from a new array, which has an axis for each of the variables in any order."""
        order = self.random.sample(variables, len(variables))
        element = self.random.choice([self.number] * 4 + ["Vec2<f32>", "u8"])
        sizes = tuple(f"{SIZES[v]} + {self.spare}" for v in order)
        buffer = Buffer(f"in{len(self.inputs)}", element, sizes)
        self.inputs.append(buffer)
        indices = [index.get(v) or self.random.choice([v, v, v, f"{v} + 1", f"{SIZES[v]} - {v}"])
                   for v in order]
        place = buffer.place(indices, self.random.choice(buffer.fields), self.random.random() < 0.3)
        return f"({place[0]} as {self.number})", place[1]

    def batch(self) -> str:
        return "z" * ("z" in self.axes and self.random.random() < 0.7)

    def fold(self, left: Code, right: Code) -> Lines:
        form = self.random.choice(["s += {} * {}", "s += {} * {}", "s = min(s, {} + {})",
                                   "s += abs({} - {})", "s = max(s - {}, {})"])
        line = fill(form, left, right)
        return block(both("if k % 3 != 1"), [line]) if self.random.random() < 0.1 else [line]

    def loop(self, left: str, right: str) -> Lines:
        first = self.random.choice([0, 0, 1])
        body = self.fold(*(self.operand(side + self.batch(), {}) for side in (left, right)))
        if self.random.random() < 0.7:
            return block(count("k", first, "nk"), body)
        return [("var k = nk - 1", "k = nk - 1"),
                *block(both(f"while k >= {first}"), [*body, both("k -= 1")])]

    def product(self) -> Lines:
        return self.loop("yk", "xk") if "y" in self.axes else self.all_pairs()

    def all_pairs(self) -> Lines:
        return self.loop("x", "k")

    def transpose(self) -> Lines:
        return [fill("s += {} + {}", self.operand(self.axes, {}), self.operand(self.axes, {}))]

    def filter(self) -> Lines:
        random = self.random
        reach = {axis: random.choice([0, 1, 2, 5]) for axis in self.axes[:2]}
        edge = random.choice(["min(max({0}, 0), {1})", "max(min({0}, {1}), 0)",
                              "({0} + 19 * {1}) % {1}", "{0}"])
        sums = {axis: random.choice(["{0} + d{0} - {1}", "{0} + ({1} - d{0})", "{0} + 2 * d{0}",
                                     "2 * {0} + d{0}"]).format(axis, far)
                for axis, far in reach.items()}
        index = {axis: edge.format(sums[axis], SIZES[axis]) for axis in sums}
        weight = f"((dx + 2) as {self.number})", "(dx + 2)"
        lines = [fill("s += {} * {}", weight, self.operand(self.axes, index))]
        if edge == "{0}":
            tests = (f"{sums[axis]} >= 0 and {sums[axis]} < {SIZES[axis]}" for axis in sums)
            lines = block(both("if " + " and ".join(tests)), lines)
        if "y" in reach and random.random() < 0.2:
            width = 2 * reach["x"] + 1
            taps = [(f"let dx = t % {width}", f"dx = t % {width}"),
                    (f"let dy = t / {width}", f"dy = t // {width}")]
            return block(count("t", 0, width * (2 * reach["y"] + 1)), taps + lines)
        for axis, far in reach.items():
            lines = block(count(f"d{axis}", 0, 2 * far + 1), lines)
        return lines


def write_forall(random: Random, ranges: dict[str, range], body: Lines) -> Lines:
    """With a variable or an inner loop for each axis, or with one that the body takes apart."""
    variables = ", ".join(ranges)
    spans = [f"{r.start}..{SIZES[axis]}" for axis, r in ranges.items()]
    in_python = "for {}, in product({})".format(
        variables, ", ".join(f"range({r.start}, {r.stop})" for r in ranges.values()))
    if len(ranges) > 1 and random.random() < 0.25:
        *outer, last = ranges
        inner = block(count(last, ranges[last].start, SIZES[last]), body)
        return write_forall(random, {axis: ranges[axis] for axis in outer}, inner)
    if any(r.start for r in ranges.values()) or random.random() < 0.3:
        return block((f"gpu forall {variables} in {', '.join(spans)}", in_python), body)
    rest, parts = "i", []
    for axis in [*ranges][:-1]:
        parts.append((f"let {axis} = {rest} % {SIZES[axis]}", "pass"))
        rest += f" / {SIZES[axis]}"
    parts.append((f"let {[*ranges][-1]} = {rest}", "pass"))
    total = " * ".join(SIZES[axis] for axis in ranges)
    return block((f"gpu forall i in 0..{total}", in_python), parts + body)


def make_product(seed: int, _widths: list[int], _may_fault: bool) -> Program:
    random = Random(seed)
    c = Contraction(random, random.choice(["x", "xy", "xy", "xy", "xyz"]),
                    random.choice(["i32", "f32"]), random.choice([1, 4]))
    sizes = {"nx": random.choice([3, 32, 50, 64]), "ny": random.choice([2, 16, 37]), "nz": 2,
             "nk": random.choice([0, 5, 16, 21] + [300] * (c.axes == "x"))}
    result = Buffer("result", c.number, tuple(SIZES[axis] for axis in reversed(c.axes)))
    own = result.place(list(reversed(c.axes)), "", False)
    first = random.choice([(f"7 as {c.number}", "7"), own, c.operand("x", {})])
    body = [(f"var s = {first[0]}", f"s = {first[1]}"),
            *random.choice([c.product] * 4 + [c.all_pairs, c.transpose, c.filter, c.filter])(),
            result.store(own, ("(s as int)", "s"))]
    if "y" in c.axes and random.random() < 0.25:
        body = block(both(f"if x {random.choice(['<', '<=', '>', '>='])} y"), body)
    ranges = {axis: range(random.choice([0, 0, 1]), sizes[SIZES[axis]])
              for axis in random.sample(c.axes, len(c.axes))}
    lines = [line for salt, buffer in enumerate([*c.inputs, result])
             for line in upload(buffer, salt)]
    lines += [("var digest = 0", "digest = 0"), *write_forall(random, ranges, body),
              *digest(result)]
    return as_program(random, f"product{seed}", sizes, lines)
