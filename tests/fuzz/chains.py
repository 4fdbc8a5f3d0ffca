"""Random chains of device loops over a few buffers, for fusion to join or to leave apart.

Each loop is independent by construction, but one loop may need any iteration of the loop before.
The program ends by printing its buffers and its counters, which must be those of the loops as
written. Some totals feed later loops, which a GPU's tuning has the device work out.
"""
import math
from dataclasses import dataclass, field
from random import Random
from typing import Any, Callable

from programs import Program
from values import I32, Fault

State = dict[str, Any]


@dataclass(frozen=True)
class Code:
    text: str
    run: Callable[[State], Any]
    buffers: frozenset[str] = frozenset()


def index(text: str, meaning: Callable[[int, int], int]) -> Code:
    return Code(text, lambda s: meaning(s["i"], s["n"]))


OWN = index("i", lambda i, n: i)
# The places of a buffer that one loop may write. Each buffer has 2n elements.
FAMILIES = [
    [OWN],
    [index("n - 1 - i", lambda i, n: n - 1 - i)],
    [index("2 * i", lambda i, n: 2 * i), index("2 * i + 1", lambda i, n: 2 * i + 1)],
    [OWN, index("i + n", lambda i, n: i + n)],
]
PLACES = [*(place for family in FAMILIES for place in family),
          index("i + 1", lambda i, n: i + 1), index("0", lambda i, n: 0)]


def block(header: str, body: list[Code], run: Callable[[State], Any]) -> Code:
    lines = [header, *("    " + line for code in body for line in code.text.splitlines())]
    return Code("\n".join(lines), run, frozenset().union(*(code.buffers for code in body)))


def run_all(body: list[Code], state: State) -> None:
    for code in body:
        code.run(state)


@dataclass
class Loop:
    """The body of one loop."""

    random: Random
    fields: list[str]
    readable: list[str]
    written: dict[str, list[Code]]
    risk: str | None

    def element(self, buffer: str, place: Code) -> Code:
        """Runs to the list and the position of one number."""
        slot = self.random.randrange(len(self.fields))

        def locate(s: State) -> tuple[list[int], int]:
            if not 0 <= (at := place.run(s)) < len(s[buffer]):
                raise Fault("MER_RT_011")
            return s[buffer][at], slot

        return Code(f"{buffer}[{place.text}]{self.fields[slot]}", locate, place.buffers | {buffer})

    def load(self) -> Code:
        buffer = self.random.choice(self.readable)
        anywhere = PLACES if self.random.random() < 0.25 else [OWN]
        if self.risk == "index" and self.random.random() < 0.5:
            anywhere = [index("2 * i + 2", lambda i, n: 2 * i + 2)]
        element = self.element(buffer, self.random.choice(self.written.get(buffer, anywhere)))

        def run(s: State) -> int:
            numbers, slot = element.run(s)
            return numbers[slot]

        return Code(element.text, run, element.buffers)

    def value(self) -> Code:
        a, b, k = self.load(), self.load(), self.random.randint(2, 9)

        def divide(s: State) -> int:
            if (divisor := a.run(s) & 7) == 0:
                raise Fault("MER_RT_001")
            return 1000 // divisor + b.run(s)

        code = Code(f"{a.text} * {k} + {b.text} + i + bias",
                    lambda s: a.run(s) * k + b.run(s) + s["i"] + s["bias"])
        if self.risk == "division":
            code = Code(f"1000 / ({a.text} & 7) + {b.text}", divide)
        return Code(code.text, lambda s: I32.wrap(code.run(s)), a.buffers | b.buffers)

    def store(self) -> Code:
        buffer = self.random.choice(list(self.written))
        element, value = self.element(buffer, self.random.choice(self.written[buffer])), self.value()

        def run(s: State) -> None:
            numbers, slot = element.run(s)
            numbers[slot] = value.run(s)

        return Code(f"{element.text} = {value.text}", run, element.buffers | value.buffers)

    def statement(self) -> Code:
        store, kind = self.store(), self.random.random()
        if kind < 0.15:
            return block("if i % 3 == 0", [store], lambda s: s["i"] % 3 == 0 and store.run(s))
        if kind < 0.25:
            body = [store, self.store()]
            return block("for k in 0..2", body, lambda s: run_all(body + body, s))
        return store


@dataclass
class Chain:
    random: Random
    name: str
    fields: list[str]
    may_fault: bool
    buffers: list[str] = field(default_factory=list)
    helpers: list[str] = field(default_factory=list)
    names: int = 0

    @property
    def element(self) -> str:
        return "i32" if len(self.fields) == 1 else "Vec2<i32>"

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def declare(self) -> Code:
        self.buffers.append(buffer := self.fresh("g"))
        return Code(f"gpu var {buffer} = Array<{self.element}, size>()",
                    lambda s: s.update({buffer: [[0] * len(self.fields) for _ in range(2 * s["n"])]}))

    def new_loop(self, writes: int) -> Loop:
        readable = self.random.sample(self.buffers, 2)
        written = {buffer: self.random.choices(FAMILIES, [8, 1, 2, 1])[0]
                   for buffer in self.random.sample(self.buffers, writes)}
        risk = self.random.choice(["index", "division", None, None]) if self.may_fault else None
        return Loop(self.random, self.fields, readable + list(written), written, risk)

    def forall(self, body: list[Code], reduces: bool = False) -> Code:
        start = self.random.choices([0, 1], [12, 1])[0]

        def run(s: State) -> None:
            s["launches"] += 1
            s["readbacks"] += reduces
            s["uploaded"] |= {id(s[buffer]) for buffer in loop.buffers}
            for s["i"] in range(start, s["n"]):
                run_all(body, s)

        loop = block(f"forall i in {start}..n", body, run)
        return loop

    def map(self) -> Code:
        loop = self.new_loop(self.random.choice([1, 1, 2]))
        code = self.forall([loop.statement() for _ in range(self.random.randint(1, 3))])
        if self.random.random() < 0.75:
            return code
        name, buffers = self.fresh(f"{self.name}_step"), sorted(code.buffers)
        parameters = [f"{b} {'out ' * (b in loop.written)}Array<{self.element}, S>" for b in buffers]
        header = f"fn {name}({', '.join(parameters)}, bias i32)"
        self.helpers += [*block(header, [Code("let n = S / 2", id), code], id).text.splitlines(), ""]
        return Code(f"{name}({', '.join(buffers)}, bias)", code.run)

    def reduction(self) -> Code:
        loop, total = self.new_loop(self.random.randint(0, 1)), self.fresh("total")
        term = loop.value()
        add = Code(f"{total} += {term.text}",
                   lambda s: s.update({total: I32.wrap(s[total] + term.run(s))}), term.buffers)
        code = self.forall([*(loop.statement() for _ in loop.written), add], reduces=True)
        feeds_back = self.random.random() < 0.3

        def run(s: State) -> None:
            s[total] = 0
            code.run(s)
            s["bias" if feeds_back else "digest"] ^= s[total]

        use = f"{'bias' if feeds_back else 'digest'} ^= {total}"
        return Code(f"var {total} i32 = 0\n{code.text}\n{use}", run)

    def solver_step(self) -> Code:
        """A total that reaches the next loop through host arithmetic in 64 bits."""
        loop, total, scale = self.new_loop(0), self.fresh("sum"), self.fresh("scale")
        term, k = loop.load(), self.random.randint(2, 9)
        add = Code(f"{total} += ({term.text} & 255) as f32",
                   lambda s: s.update({total: s[total] + (term.run(s) & 255)}), term.buffers)
        summing = self.forall([add], reduces=True)
        text, formula = self.random.choice([
            (f"sqrt({total} + {k}.0) * 1000.0", lambda x: math.sqrt(x + k) * 1000),
            (f"1e8 / ({total} + 0.{k})", lambda x: 1e8 / (x + k / 10)),
            (f"min({total} / {k}.0, 900.0) - 0.1 * {total}", lambda x: min(x / k, 900) - 0.1 * x),
            (f"({total} if {total} > 3000.0 else -{k}.5)", lambda x: x if x > 3000 else -k - 0.5),
        ])
        # An `int` must fit the device's 32 bits, and a divisor must not be zero.
        risk = self.random.choice(["fit", "divisor", None]) if self.may_fault else None
        ending = {"fit": " * 3000", "divisor": f" / ({total} as int % {k})", None: ""}[risk]
        element = loop.element(self.random.choice(self.buffers), OWN)

        def store(s: State) -> None:
            numbers, slot = element.run(s)
            numbers[slot] ^= s[scale]

        using = self.forall([Code(f"{element.text} ^= {scale} as i32", store, element.buffers)])

        def run(s: State) -> None:
            s[total] = 0
            summing.run(s)
            divisor = s[total] % k if risk == "divisor" else 1
            if divisor == 0:
                raise Fault("MER_RT_001")
            s[scale] = int(int(formula(s[total])) / divisor) * (3000 if risk == "fit" else 1)
            if I32.wrap(s[scale]) != s[scale]:
                raise Fault("MER_RT_003")
            using.run(s)

        return Code(f"var {total} = 0.0\n{summing.text}\nlet {scale} = ({text}) as int{ending}\n{using.text}", run)

    def swap(self) -> Code:
        a, b = self.random.sample(self.buffers, 2)
        return Code(f"swap({a}, {b})", lambda s: s.update({a: s[b], b: s[a]}))

    def show(self, buffer: str) -> Code:
        def run(s: State) -> None:
            s["readbacks"] += id(s[buffer]) in s["uploaded"]
            s["output"].append("".join(f"{x}," for numbers in s[buffer] for x in numbers) + "end")

        holes = "".join(f"{{v{name}}}," for name in self.fields)
        copy = self.fresh("copy")
        return Code(f'let {copy} = {buffer}\nfor v in {copy}: print(f"{holes}")\nprintln("end")', run)

    def step(self) -> Code:
        makers: list[Callable[[], Code]] = [
            self.map, self.reduction, self.solver_step, self.swap, self.declare,
            lambda: self.show(self.random.choice(self.buffers))]
        return self.random.choices(makers, [16, 5, 3, 1, 1, 1])[0]()

    def host_loop(self) -> Code:
        body = [self.random.choice([self.map, self.map, self.reduction, self.solver_step])() for _ in range(3)]
        return block("for again in 0..2", body, lambda s: run_all(body + body, s))


def make_chain(seed: int, widths: list[int], may_fault: bool) -> Program:
    """Takes the arguments of make_program, but uses no type that needs a device feature."""
    del widths
    random = Random(seed)
    chain = Chain(random, f"chain{seed}", random.choice([[""], [""], [".x", ".y"]]), may_fault)
    n = random.choice([2, 5, 19, 70])
    body = [chain.declare() for _ in range(3)]
    body += [chain.host_loop() if random.random() < 0.1 else chain.step() for _ in range(8)]
    body += [chain.show(b) for b in random.sample(chain.buffers, random.randint(1, 2))]
    counters = "{digest} {gpu_launches()} {gpu_uploads()} {gpu_readbacks()} {gpu_fences()}"
    body.append(Code(f'println(f"{counters}")', lambda s: s["output"].append(
        f"{s['digest']} {s['launches']} {len(s['uploaded'])} {s['readbacks']} {s['readbacks']}")))
    sizes = random.choice([f"let n = {n}\nlet size = {2 * n}", "let size = given\nlet n = size / 2"])
    opening = Code(f"gpu_reset_telemetry()\n{sizes}\nvar bias i32 = 1\nvar digest i32 = 0", id)
    function = block(f"fn {chain.name}(given int)", [opening, *body], id)

    program = Program([*chain.helpers, *function.text.splitlines(), "", f"{chain.name}({2 * n})"], [], None)
    try:
        run_all(body, {"n": n, "bias": 1, "digest": 0, "launches": 0, "readbacks": 0,
                       "uploaded": set(), "output": program.output})
    except Fault as fault:
        program.fault = fault.args[0]
    return program
