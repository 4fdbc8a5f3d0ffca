"""Random lattices and packed triangles for proofs.py, each safe or one small change from it.

Their sizes are known only at run time, so the proof cannot try every iteration.
"""
import random

TRIANGLES = (
    ("i * (i + 1) / 2 + j", "0", "i + 1"),
    ("((i * i - i) >> 1) + j", "0", "i"),
    ("(i + 1) * (i + 2) / 2 - 1 - j", "0", "i + 1"),
    ("i * i + j", "0", "2 * i + 1"),
    ("i * w - i * (i + 1) / 2 + j", "i", "w"),
    ("i * (2 * w - i - 1) / 2 + j - i - 1", "i + 1", "w"),
    ("j * (j + 1) / 2 + i", "i", "w"),
)
PLACES = ("{q}, {y}, {x}", "({q} * h + {y}) * w + {x}", "({y} * w + {x}) * 6 + {q}")
SOLIDS = ("solid[{y}, {x}] != 0", "solid[{y} * w + {x}] == 1", "{x} * {x} + {y} * {y} < 7")
EDGES = (
    ("let {new} = ({moved} + {size}) % {size}",),
    ("let {new} = mod({moved}, {size})",),
    ("var {new} = {moved}", "if {new} < 0: {new} += {size}", "if {new} >= {size}: {new} -= {size}"),
    ("let {new} = {moved}",),
)
# Each makes a race of most loops that have it.
CHANGES = (
    (" + 1", " + 2"), (" - 1", ""), (" < ", " <= "), (">= 0", ">= -1"), ("OPPOSITE[q]", "q"),
    ("OPPOSITE[q]", "OPPOSITE[OPPOSITE[q]]"), ("CX[q]", "CY[q]"), ("CY[q]", "-CY[q]"),
    ("% w", "% h"), ("* w", "* h"), ("* 6", "* 5"), ("!= 0", "> 1"), ("< 7", "< 9"),
    ("return if", "return unless"), ("/ 2", "/ 3"), ("-= w", "-= w - 1"), (", w)", ", w - 1)"),
    ("0..w", "-2..w"), ("2, 1", "2, 2"), ("[0, 1, -1", "[1, 1, -1"), ("and", "or"), ("nx", "x"),
)
SIGNATURE = "fn step(cells out Array<int, Q, H, W>, solid Array<i32, H, W>, w int, h int)"
LAUNCHES = """
for size in 0..12
    let w = 6 - size / 2
    let h = 3 + size % 2 * 4
    gpu var cells = Array<int, 12, h, w>()
    gpu var solid = Array<i32, h, w>()
    forall i in 0..w * h
        solid[i] = 1 if (i * 7 + size) % 5 == 0 else 0
    step(cells, solid, w, h)
"""


def triangle(chance: random.Random) -> list[str]:
    index, start, end = chance.choice(TRIANGLES)
    update = f"cells[{chance.choice(('{}', '({}) * 2 + i % 2')).format(index)}] += 1"
    if chance.random() < 0.5:
        return ["forall i in 0..w", f"    for j in {start}..{end}", f"        {update}"]
    return ["forall i, j in 0..w, 0..2 * w", f"    if j >= {start} and j < {end}: {update}"]


def lattice(chance: random.Random) -> list[str]:
    place, solid, edge = chance.choice(PLACES), chance.choice(SOLIDS), chance.choice(EDGES)
    lines = chance.choice((["forall x, y in 0..w, 0..h"],
                           ["forall i in 0..w * h", "    let x = i % w", "    let y = i / w"]))
    tests = ["nx >= 0 and nx < w and ny >= 0 and ny < h"] if edge == EDGES[-1] else []
    if chance.random() < 0.6:
        lines.append(f"    return if {solid.format(x='x', y='y')}")
        tests.append(f"not ({solid.format(x='nx', y='ny')})")
    lines.append("    for q in 0..6")
    for axis, size in ("xw", "yh"):
        moved = f"{axis} + C{axis.upper()}[q]"
        lines += ["        " + line.format(new=f"n{axis}", moved=moved, size=size) for line in edge]
    return lines + [f"        if {' and '.join(tests) or 'true'}",
                    f"            cells[{place.format(q='q', x='nx', y='ny')}] += 1",
                    "        else",
                    f"            cells[{place.format(q='OPPOSITE[q]', x='x', y='y')}] += 1"]


def program(seed: int) -> str:
    chance = random.Random(seed)
    loop = chance.choice((triangle, lattice, lattice))(chance)
    text = "\n".join(["use system.math", "const CX = [0, 1, -1, 0, 1, -1]",
                      "const CY = [0, 0, 0, 0, 1, -1]", "const OPPOSITE = [0, 2, 1, 3, 5, 4]",
                      SIGNATURE]
                     + ["    " + line for line in loop])
    for _ in range(chance.choice((0, 1, 1, 2))):
        old, new = chance.choice([change for change in CHANGES if change[0] in text])
        at = chance.choice([k for k in range(len(text)) if text.startswith(old, k)])
        text = text[:at] + new + text[at + len(old):]
    return text + LAUNCHES
