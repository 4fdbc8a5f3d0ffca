"""How long `gpuc lsp` takes on programs of 5,000 lines, as a table for `make bench`.

Usage: latency.py [NAME...]. With names, it runs only if one of them is part of `lsp`.
"""
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

from client import Client

LINES = 5000
ROUNDS = 21
HEAD = "use system.math\nstruct Cell implements Accelerable: heat f32, flow Vec2<f32>\n" \
       "gpu var cells = Array<Cell, 4096>()\ngpu var sums = Array<f32, 4096>()\n"
LOOP = """\
forall i in 1..4092
    let v = cells[i - 1].heat * {k}.5
    var s = 0.0
    for k in 0..4
        s += cells[i + k].heat * v
    if s > 1.0
        s = sqrt(s)
    let t = clamp(s, 0.0, 1.0)
    sums[i] += t

"""
FUNCTION = """\
// Step {k}.
fn step_{k}(cells Array<Cell, N>, sums out Array<f32, N>, rate f32)
    forall i in 0..N
        let v = cells[i].heat * {k}.5
        var s = length(cells[i].flow)
        if s > 1.0
            s = sqrt(s)
        sums[i] += clamp(s * v, 0.0, rate)
step_{k}(cells, sums, rate: 0.5)

"""
SHAPES = {"500 loops": LOOP, "500 functions": FUNCTION}


def seconds(client: Client) -> float:
    """With BENCH_CLOCK=cpu, the CPU time of both sides, which take turns."""
    if os.environ.get("BENCH_CLOCK") != "cpu":
        return time.perf_counter()
    time.sleep(0.001)  # the kernel adds up a process's time when it stops running
    nanoseconds = Path(f"/proc/{client.process.pid}/schedstat").read_text().split()[0]
    return time.process_time() + int(nanoseconds) / 1e9


def measure(folder: Path, part: str) -> dict[str, str]:
    client = Client(folder)
    client.initialize()
    client.open("main.mi",
                HEAD + "".join(part.format(k=k) for k in range(LINES // 10)) + "println()\n")
    client.await_diagnostics("main.mi")
    digit = client.texts["main.mi"].index("250.5") + 4

    def milliseconds(action: Callable[[], Any], prepare: Callable[[], Any] = lambda: None) -> str:
        times = []
        for _ in range(ROUNDS):
            prepare()
            start = seconds(client)
            action()
            times.append(seconds(client) - start)
        return f"{statistics.median(times) * 1000:.1f} ms"

    def keystroke() -> bytes:
        return client.change("main.mi", digit, digit + 1, str(client.versions["main.mi"] % 9 + 1))

    def check(data: bytes) -> None:
        client.write(data)
        client.await_diagnostics("main.mi")
        assert client.shown[client.uri("main.mi")] == []

    def asking(method: str, marked: str, **more: Any) -> Callable[[], Any]:
        params = {**client.at("main.mi", marked), **more}
        assert client.request(f"textDocument/{method}", params) is not None
        return lambda: client.request(f"textDocument/{method}", params)

    prepared: list[bytes] = []
    complete = asking("completion", "|println")
    row = {
        "Diagnostics after an edit":
        milliseconds(lambda: check(prepared.pop()), lambda: prepared.append(keystroke())),
        "The same after 100 edits at once":
        milliseconds(lambda: check(prepared.pop()),
                     lambda: prepared.append(b"".join(keystroke() for _ in range(100)))),
        "Completion straight after an edit":
        milliseconds(lambda: (client.write(prepared.pop()), complete()),
                     lambda: prepared.append(keystroke())),
        "Hover over a name":
        milliseconds(asking("hover", "|sqrt")),
        "Hover over a `forall`, first after an edit":
        milliseconds(asking("hover", "|forall"), lambda: check(keystroke())),
        "References to a field":
        milliseconds(asking("references", "|heat")),
        "Renaming it":
        milliseconds(asking("rename", "|heat", newName="warmth")),
        "Document symbols":
        milliseconds(asking("documentSymbol", "|")),
        "Formatting":
        milliseconds(asking("formatting", "|"))}
    check(keystroke())
    before = client.megabytes()
    for _ in range(200):
        check(keystroke())
    row["Memory, and after 200 more edits"] = f"{before:.0f} MB, {client.megabytes():.0f} MB"
    client.end()
    return row


def main(words: list[str]) -> None:
    names = [word for word in words if word.isidentifier()]
    if names and not any(name in "lsp" for name in names):
        return
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(Path(folder), part) for part in SHAPES.values()]
    print("\n| `gpuc lsp` on 5,000 lines | " + " | ".join(SHAPES) + " |\n|---" +
          "|---" * len(SHAPES) + "|")
    for case in columns[0]:
        print(f"| {case} | " + " | ".join(column[case] for column in columns) + " |")


if __name__ == "__main__":
    main(sys.argv[1:])
