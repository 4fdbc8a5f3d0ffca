#!/usr/bin/env python3
"""Races the Python package against Numba and Warp: the start, a call, and memory over many calls.

usage: race.py PACKAGE_FOLDER [python]

Words that name other cases of the benchmark leave nothing to do.
"""
import compileall
import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
TURNS = 3
CACHES = ["GPUC_PIPELINE_CACHE", "NUMBA_CACHE_DIR", "WARP_CACHE_PATH", "XDG_CACHE_HOME"]

START = """
import time
start = time.perf_counter()
from with_{peer} import call, result
call()
assert result() == 3
print(time.perf_counter() - start)
"""

CALLS = """
import time
from with_{peer} import call, result

def lap():
    start, own = time.perf_counter(), time.thread_time()
    for _ in range(10_000):
        call()
    result()
    return (time.perf_counter() - start) / 10_000, (time.thread_time() - own) / 10_000

def resident():
    return int(open("/proc/self/statm").read().split()[1]) * 4096

for _ in range(5):
    lap()
before = resident()
fastest = min(lap() for _ in range(10))
assert result() == 1 + 2 * 150_000
print(*fastest, resident() - before)
"""


def measure(code: str, peer: str, device: str, cache: str, package: str) -> list[float]:
    environment = os.environ | dict.fromkeys(CACHES, cache)
    environment["PYTHONPATH"] = os.pathsep.join([package, str(FOLDER)])
    environment["PYTHONDONTWRITEBYTECODE"] = "1"
    done = subprocess.run([sys.executable, "-c", code.format(peer=peer), device], env=environment,
                          capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{peer} failed:\n{done.stderr}")
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


def row(peer: str, device: str, package: str) -> str:
    if peer != "gpuc" and not importlib.util.find_spec(peer):
        return "skipped: it is not installed | | | |"
    cold, warm = [], []
    for _ in range(TURNS):
        with tempfile.TemporaryDirectory() as cache:
            cold += measure(START, peer, device, cache, package)
            warm += measure(START, peer, device, cache, package)
    with tempfile.TemporaryDirectory() as cache:
        call, own, growth = measure(CALLS, peer, device, cache, package)
    return (f"{min(cold) * 1e3:.0f} ms | {min(warm) * 1e3:.0f} ms | {call * 1e6:.1f} µs | "
            f"{own * 1e6:.1f} µs | {growth / 1024:.0f} KB")


def main(package: str, *words: str) -> None:
    names = {word for word in words if not word.startswith("-") and "=" not in word}
    if names and "python" not in names:
        return
    compileall.compile_dir(package, quiet=1)  # as pip would have
    print("\n| | First result, cold | Warm | A call | Its caller's CPU time | Growth |")
    print("|---" * 6 + "|")
    rows = [(f"gpuc on `{device}`", "gpuc", device) for device in ("auto", "cpu", "vulkan")]
    for label, peer, device in [*rows, ("Numba", "numba", ""), ("Warp", "warp", "")]:
        print(f"| {label} | {row(peer, device, str(Path(package).resolve()))} |", flush=True)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
