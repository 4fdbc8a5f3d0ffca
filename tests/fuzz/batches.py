"""Runs the programs of several seeds as one language test, and finds which of them fail."""
from collections import Counter
from pathlib import Path
from typing import Callable

from calls import Failed
from cases import read_program
from run import Runner


def run_batch(runner: Runner, stem: Path, source: Callable[[list[int]], str],
              seeds: list[int]) -> Counter[str]:
    """A program that fails is kept, named by `stem` and its seeds."""

    def failure(some: list[int]) -> str | None:
        path = Path(f"{stem}_{'_'.join(map(str, some))}.mi")
        path.write_text(source(some))
        try:
            runner.execute(read_program(path))
        except Failed as reason:
            return f"FAIL seed {' '.join(map(str, some))}, kept as {path}: {reason}"
        path.unlink()
        return None

    failures = []
    if together := failure(seeds):
        failures = [alone for seed in seeds if (alone := failure([seed]))] or [together]
        print("\n".join(failures), flush=True)
    return Counter(passed=len(seeds) - len(failures), failed=len(failures))
