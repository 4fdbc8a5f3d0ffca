#!/usr/bin/env python3
"""Checks `grad` of seeded random functions against central differences in f64.

Each function is differentiated on the host, where `float` has 64 bits, and in a `forall` on the
reference device and on Vulkan. A function with few inputs tends to get forward mode, and one with
many gets reverse mode; a long loop overflows its tape.
"""
import argparse
import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "lang"))

from batches import run_batch
from run import Runner, summarise
from smooth import CELLS, Trial, Writer

BATCH_SIZE = 4
MANY_WEIGHTS = 15
LONG_ONE_IN = 8
STEP = 1e-6
HOST_TOLERANCE = 1e-5
DEVICE_NOISE = 5e-7  # 4 ulp of an f32, the error of a math function
MARGIN = 0.02  # from any kink or jump
LARGEST = 50


@dataclass
class Point:
    inputs: list[float]
    n: int
    expected: list[float]
    device_tolerance: float


def differences(python: str, name: str, inputs: list[float], n: int, noise: float) -> list[float]:
    """The value and its derivatives, or nothing if they cannot be trusted."""
    code = compile(python, name, "exec")

    def evaluate(moved: int, by: float) -> tuple[float, Trial]:
        trial = Trial(noise)
        names = trial.names()
        exec(code, names)
        at = [x + by * (i == moved) for i, x in enumerate(inputs)]
        value = names[name](*at[:3], at[3:], n)
        assert isinstance(value, float | int)
        return value, trial

    value, trial = evaluate(0, 0)
    if trial.margin < MARGIN or trial.largest > LARGEST:
        return []
    steps = range(len(inputs))
    return [value] + [(evaluate(i, STEP)[0] - evaluate(i, -STEP)[0]) / (2 * STEP) for i in steps]


def find_point(python: str, name: str, count: int, chance: random.Random) -> Point | None:
    for _ in range(20):
        inputs = [chance.randint(-1500, 1500) / 1024 for _ in range(count)]
        n = chance.randint(0, 5)
        exact = differences(python, name, inputs, n, 0)
        noisy = differences(python, name, inputs, n, DEVICE_NOISE) if exact else []
        if not noisy or max(map(abs, exact)) > LARGEST:
            continue
        drift = max(abs(a - b) for a, b in zip(exact, noisy))
        if drift < 0.005:
            return Point(inputs, n, exact, 0.002 * max(1, *map(abs, exact)) + 10 * drift)
    return None


def make_case(seed: int) -> list[str]:
    chance = random.Random(seed)
    name, is_long = f"f{seed}", seed % LONG_ONE_IN == 0
    weights = MANY_WEIGHTS if is_long or seed % 3 else chance.choice([1, CELLS])
    point = None
    while not point:
        code = Writer(name, chance, weights).program(is_long)
        point = find_point(code.python, name, 3 + weights, chance)
    count = len(point.expected)

    def call(at: str, n: str) -> str:
        w = ", ".join(f"{at}[{3 + i}]" for i in range(weights))
        return f"grad({name}, {at}[0], {at}[1], {at}[2], [{w}], {n})"

    on_device = call(f"gpu_at{seed}", f"gpu_n{seed}[0]" if seed % 2 else f"{point.n}")
    return [
        code.ours,
        f"let at{seed} = {point.inputs}",
        f"gpu let gpu_at{seed} = at{seed}",
        f"gpu let gpu_n{seed} = [{point.n}]",
        f"gpu var found{seed} = Array<float, {count}>()",
        "forall i in 0..1",
        f"    let g = {on_device}",
        f"    for k in 0..{count}: found{seed}[k] = g[k]",
        f"let read{seed} = found{seed}",
        f'for g in {call(f"at{seed}", f"{point.n}")}: println(f"{{g}}")',
        f'for g in read{seed}: println(f"{{g}}")',
        *(f"// near: {x} {HOST_TOLERANCE * max(1, abs(x))}" for x in point.expected),
        *(f"// near: {x} {point.device_tolerance}" for x in point.expected),
    ]


@dataclass
class Checker:
    runner: Runner
    folder: Path

    def source(self, seeds: list[int]) -> str:
        lines = ["use system.math", *(line for seed in seeds for line in make_case(seed))]
        return "\n".join(lines) + "\n"

    def test(self, seeds: list[int]) -> Counter[str]:
        return run_batch(self.runner, self.folder / "grad", self.source, seeds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--seed", type=int, default=0, help="of the first function")
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--only", choices=("reference", "vulkan", "model", "cpu"), help="one device")
    parser.add_argument("-j", "--jobs", type=int, default=2)
    options = parser.parse_args()
    folder = Path(options.gpuc).parent / "fuzz"
    folder.mkdir(exist_ok=True)
    checker = Checker(Runner(options.gpuc, options.only), folder)
    seeds = list(range(options.seed, options.seed + options.count))
    print(f"Seeds {options.seed} to {options.seed + options.count - 1}", flush=True)
    batches = [seeds[i : i + BATCH_SIZE] for i in range(0, len(seeds), BATCH_SIZE)]
    with ProcessPoolExecutor(options.jobs) as pool:
        return summarise(sum(pool.map(checker.test, batches), Counter[str]()))


if __name__ == "__main__":
    sys.exit(main())
