"""Runs the programs of several seeds as one language test, and finds which of them fail."""
from collections import Counter
from pathlib import Path
from typing import Callable

from calls import Failed, Skipped
from cases import read_program
from run import Runner


def run_batch(runner: Runner, stem: Path, source: Callable[[list[int]], str],
              seeds: list[int]) -> Counter[str]:
    """A program that fails is kept, named by `stem` and its seeds."""

    def attempt(some: list[int]) -> tuple[str, str]:
        """The verdict, and what to print for it."""
        name = f"seed {' '.join(map(str, some))}"
        path = Path(f"{stem}_{'_'.join(map(str, some))}.mi")
        path.write_text(source(some))
        outcome = "passed", ""
        try:
            runner.execute(read_program(path))
        except Failed as reason:
            return "failed", f"FAIL {name}, kept as {path}: {reason}\n"
        except Skipped as reason:
            outcome = "skipped", f"SKIP {name}: {reason}\n"
        path.unlink()
        return outcome

    together = attempt(seeds)
    if together[0] == "passed":
        return Counter(passed=len(seeds))
    outcomes = [attempt([seed]) for seed in seeds]
    if all(verdict != together[0] for verdict, _ in outcomes):
        outcomes.append(together)  # which no program shows by itself
    print("".join(text for _, text in outcomes), end="", flush=True)
    return Counter(verdict for verdict, _ in outcomes)
