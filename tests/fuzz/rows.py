"""Random loops over the rows of a table, whose inner loops teams of threads can split.

Some of the statements forbid a split, or need a barrier. Floats are small integers, so any order of
a sum gives the same.
"""
from dataclasses import dataclass
from random import Random
from typing import Callable

from grids import Buffer, Code, Lines, as_program, block, both, count, digest, fill, upload
from programs import Program


@dataclass
class Row:
    """The body of `forall r`. `s` carries a number from each statement to the next."""
    random: Random
    table: Buffer
    written: Buffer
    totals: Buffer
    by_columns: bool
    serial: int = 0

    def fresh(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}{self.serial}"

    def place(self, buffer: Buffer, k: str) -> Code:
        flat = not self.by_columns and self.random.random() < 0.2
        return buffer.place([k, "r"] if self.by_columns else ["r", k], "", flat)

    def term(self, k: str) -> Code:
        place = self.place(self.random.choice([self.table, self.table, self.written]), k)
        form = self.random.choice(["{}", "({} + s) % 50", f"({{}} * {k}) % 31"])
        return fill(form, (f"({place[0]} as int)", place[1]))

    def loop(self, k: str, body: Lines) -> Lines:
        first, end = self.random.choice([(0, "n"), (0, "n"), (1, "n"),
                                         ("r % 5", "n - r % 3"), (3, "r % n")])
        step = self.random.choice([1, 1, 1, 1, 3, -1])
        if step == 1 and self.random.random() < 0.7:
            return block(count(k, first, end), body)
        start, test = (first, f"{k} < {end}") if step > 0 else (f"{end} - 1", f"{k} >= {first}")
        return [(f"var {k} = {start}", f"{k} = {start}"),
                *block(both(f"while {test}"), [*body, both(f"{k} += {step}")]),
                both(f"s = s + abs({k})")]

    def fold(self, name: str, type_: str, k: str) -> Lines:
        forms = ["{0} += {1}", "{0} += {1}", "{0} = {1} + {0}", "{0} -= {1}",
                 "{0} = max({0}, {1})", "{0} = min({1}, {0})"]
        form = self.random.choice(forms + ["{0} ^= {1}", "{0} |= {1}"] * (type_ == "i32"))
        term = self.term(k)
        lines = [fill(form, both(name), (f"(({term[0]}) as {type_})", f"({term[1]})"))]
        if self.random.random() < 0.25:
            lines = block(both(f"if {k} % 3 != 1"), lines)
        return block(count(self.fresh("j"), 0, 2), lines) if self.random.random() < 0.15 else lines

    def reduce(self) -> Lines:
        k, before, body, after = self.fresh("k"), [], [], []
        for _ in range(self.random.randint(1, 2)):
            name, type_ = self.fresh("total"), self.random.choice(["i32", "f32"])
            before.append((f"var {name} = (s % 9) as {type_}", f"{name} = s % 9"))
            body += self.fold(name, type_, k)
            after.append((f"s = (s + abs({name} as int)) % 1009", f"s = (s + abs({name})) % 1009"))
        if self.random.random() < 0.2:
            body.append(self.written.store(self.place(self.written, k), fill("({})", self.term(k))))
        return [*before, *self.loop(k, body), *after]

    def search(self) -> Lines:
        k, best, at = self.fresh("k"), self.fresh("best"), self.fresh("at")
        type_, term = self.random.choice(["i32", "f32"]), self.term(k)
        test = self.random.choice(["<", "<=", ">", ">="])
        found = [both(f"{best} = term"), both(f"{at} = {k}")]
        found += [both(f"{at} = {at} + 1")] * (self.random.random() < 0.1)
        body = [(f"let term = (({term[0]}) % 7) as {type_}", f"term = ({term[1]}) % 7"),
                *block(both(f"if term {test} {best}"), found)]
        return [(f"var {best} = (s % 7) as {type_}", f"{best} = s % 7"),
                (f"var {at} = 999", f"{at} = 999"), *self.loop(k, body),
                (f"s = s + {at} + ({best} as int)", f"s = s + {at} + {best}")]

    def write_row(self) -> Lines:
        k = self.fresh("k")
        target = self.random.choice([k, k, k, f"{k} + 1", f"{k} // 2"])
        place = self.place(self.written, target)
        place = place[0].replace("//", "/"), place[1]
        return self.loop(k, [self.written.store(place, fill("({})", self.term(k)))])

    def sum_in_place(self) -> Lines:
        k, place = self.fresh("k"), self.totals.place(["r"], "", False)
        first = self.random.choice([[], [self.totals.store(place, both("s"))]])
        term = self.term(k)
        body = [fill("{} += {}", place, (f"({term[0]}) as {self.totals.number}", term[1]))]
        if self.random.random() < 0.3:
            body = block(both(f"if {k} % 2 == 0"), body)
        return first + self.loop(k, body)

    def recur(self) -> Lines:
        k = self.fresh("k")
        return self.loop(k, [fill("s = (s * 3 + {}) % 1009", self.term(k))])

    def touch_one(self) -> Lines:
        place = self.place(self.written, self.random.choice(["0", "n - 1", "s % n"]))
        read = (f"s = s + ({place[0]} as int)", f"s = s + {place[1]}")
        return self.random.choice([[read], [self.written.store(place, both("s"))]])

    def statement(self) -> Lines:
        makers: list[Callable[[], Lines]] = [self.reduce] * 4 + [self.write_row, self.touch_one] * 2
        return self.random.choice([*makers, self.sum_in_place, self.recur, self.search])()


def make_rows(seed: int, _widths: list[int], _may_fault: bool) -> Program:
    random = Random(seed)
    sizes = {"rows": random.choice([1, 3, 16, 37]), "n": random.choice([5, 32, 64, 100, 300])}
    by_columns = random.random() < 0.3
    shape = ("n + 1", "rows") if by_columns else ("rows", "n + 1")
    shapes = {"table": shape, "written": shape, "totals": ("rows",)}
    table, written, totals = (Buffer(name, random.choice(["i32", "f32"]), size)
                              for name, size in shapes.items())
    row = Row(random, table, written, totals, by_columns)
    reduces = random.random() < 0.3
    body: Lines = [("var s = r", "s = r")]
    for _ in range(random.randint(1, 4)):
        body += row.statement()
        body += [both("digest += s % 7")] * (reduces and random.random() < 0.7)
        if random.random() < 0.15:
            test = random.choice(["r % 3 == 1", "s % 4 == 0"])
            body.append((f"return if {test}", f"if {test}: continue"))
    body.append(written.store(row.place(written, "n"), both("s")))

    lines = [line for salt, buffer in enumerate([table, written, totals])
             for line in upload(buffer, salt)]
    lines += [("var digest = 0", "digest = 0"), ("@independent", "pass"),
              *block(("gpu forall r in 0..rows", "for r in range(rows)"), body),
              *digest(written), *digest(totals)]
    return as_program(random, f"rows{seed}", sizes, lines)
