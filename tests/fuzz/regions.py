"""Random `gpu` regions over arrays of `float`, which must keep the digits that no loop stores to.

A number is a whole part and a fraction. The fraction 0.1 has more digits than an f32 holds, so the
program can tell, and prints, which numbers still have them.
"""
from dataclasses import dataclass
from random import Random
from typing import Callable

from programs import Program

NAMES = ("a", "b", "c")


@dataclass(frozen=True)
class Number:
    whole: int
    has_digits: bool


Arrays = dict[str, list[list[Number]]]


@dataclass(frozen=True)
class Statement:
    lines: list[str]
    run: Callable[[Arrays, int], None]  # also takes `step`


def indented(statements: list[Statement]) -> list[str]:
    return [f"    {line}" for statement in statements for line in statement.lines]


def make_loop(random: Random, n: int, fields: list[str]) -> Statement:
    name, k = random.choice(NAMES), random.randrange(len(fields))
    start, end, index, place = random.choice([
        (0, n, "i", lambda i, step: i),
        (0, n, "n - 1 - i", lambda i, step: n - 1 - i),
        (1, n - 1, "i", lambda i, step: i),
        (0, n // 3, "3 * i + step % 3", lambda i, step: 3 * i + step % 3),
        (0, n // 2, "2 * i", lambda i, step: 2 * i),
    ])
    own = f"{name}[{index}]{fields[k]}"
    condition, holds = random.choice([
        ("", lambda i, step, whole: True),
        ("", lambda i, step, whole: True),
        ("if i % 5 == step: ", lambda i, step, whole: i % 5 == step),
        (f"if {own} as int % 3 == 0: ", lambda i, step, whole: whole % 3 == 0),
    ])
    # Storing a number to itself rounds it, and changes nothing on the device.
    target, written, gain = random.choice([
        (own, [k], 0), (own, [k], 1), (f"{name}[{index}]", list(range(len(fields))), 0)])

    def run(arrays: Arrays, step: int) -> None:
        for i in range(start, end):
            element = arrays[name][place(i, step)]
            if holds(i, step, element[k].whole):
                for field in written:
                    element[field] = Number(element[field].whole + gain, False)

    value = f"{target} + 1.0" if gain else target
    bound = random.choice([str(end), f"n - {n - end}"])
    return Statement([f"forall i in {start}..{bound}", f"    {condition}{target} = {value}"], run)


def make_swap(random: Random) -> Statement:
    first, second = random.sample(NAMES, 2)

    def run(arrays: Arrays, step: int) -> None:
        arrays[first], arrays[second] = arrays[second], arrays[first]

    return Statement([f"swap({first}, {second})"], run)


def make_steps(random: Random, n: int, fields: list[str]) -> Statement:
    body = [make_swap(random) if random.random() < 0.3 else make_loop(random, n, fields)
            for _ in range(random.randint(1, 3))]
    count = random.randint(0, 4)

    def run(arrays: Arrays, _: int) -> None:
        for step in range(count):
            for statement in body:
                statement.run(arrays, step)

    if count == 1:
        return Statement([line for statement in body for line in statement.lines], run)
    return Statement([f"for step in 0..{count}", *indented(body)], run)


def make_region(seed: int, widths: list[int], may_fault: bool) -> Program:
    """Takes the arguments of make_program, but needs no device feature and never faults."""
    del widths, may_fault
    random = Random(seed)
    n = random.choice([3, 7, 33, 100])
    element, fields = random.choice([("float", [""]), ("Vec3<float>", [".x", ".y", ".z"])])
    size = random.choice([str(n), "n"])
    lines, arrays = ["let step = 0"], {}
    for offset, name in enumerate(NAMES):
        has_digits = random.random() < 0.75
        arrays[name] = [[Number(i + offset, has_digits) for _ in fields] for i in range(n)]
        lines += [f"var {name} = Array<{element}, {size}>()", "for i in 0..n"]
        lines += [f"    {name}[i]{field} = (i + {offset}) as float + {0.1 if has_digits else 0.5}"
                  for field in fields]

    region = [make_steps(random, n, fields) for _ in range(3)]
    lines += ["gpu", *indented(region)]
    for statement in region:
        statement.run(arrays, 0)

    output = []
    for name in NAMES:
        lines.append(f"for v in {name}")
        for field in fields:
            lines += [f'    print(f"{{v{field} as int}}")',
                      f'    print("," if v{field} as f32 as float == v{field} else "+,")']
        lines.append('println("end")')
        output.append("".join(f"{number.whole}{'+' * number.has_digits},"
                              for numbers in arrays[name] for number in numbers) + "end")
    function = [f"fn region{seed}(n int)", *(f"    {line}" for line in lines)]
    return Program([*function, "", f"region{seed}({n})"], output, None)
