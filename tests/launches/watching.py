"""The time budget, --profile, --trace, progress and Ctrl-C, through the command."""
import json
import os
import pty
import re
import select
import signal
import subprocess
import time

from harness import ENVIRONMENT, GPUC, PROGRAM_AT_FAULT, WRONG_USAGE, ProgramTest


class Profile(ProgramTest):
    SOURCE = """\
const DIVISOR = 1
let ones = [1, 1, 1, 1, 1]
gpu var g = ones
for iteration in 0..3
    forall i in 0..5
        g[i] += i / (DIVISOR * g[i])
gpu var twin = Array<int, 5>()
twin = g
let h = twin
println(f"{h[4]}")
"""

    def test_each_line_has_its_launches_and_bytes(self) -> None:
        for device in ("auto", "reference"):
            result = self.gpuc(f"run p.mi --profile --device {device}")
            self.assertEqual(result.stdout, "5\n")
            for row in [r"p\.mi:5 +3 +[\d.]+ +\d+% +20 B +- +- ", r"p\.mi:8 +- .* - +- +20 B ",
                        r"p\.mi:9 +- +- +- +- +20 B +- ", r"total +3 .* 20 B +20 B +20 B "]:
                self.assertRegex(result.stderr, row)

    def test_the_trace_has_every_event_in_order_within_the_run(self) -> None:
        name = 'a"b.mi'
        (self.folder / "p.mi").rename(self.folder / name)
        self.gpuc(f"run {name} --trace t.json")
        trace = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        run, *events = sorted((e for e in trace if e["ph"] == "X"), key=lambda e: e["ts"])
        self.assertEqual([(e["cat"], e["args"]["source"]) for e in events], [
            ("upload", f"{name}:5"), *[("kernel", f"{name}:5")] * 3, ("copy", f"{name}:8"),
            ("readback", f"{name}:9")])
        self.assertLess(events[-1]["ts"] + events[-1]["dur"], run["dur"])

    def test_a_failed_run_leaves_the_old_trace(self) -> None:
        (self.folder / "t.json").write_text("old")
        self.gpuc("run p.mi --trace t.json -D DIVISOR=0", PROGRAM_AT_FAULT)
        self.assertEqual((self.folder / "t.json").read_text(), "old")

    def test_a_bad_value_is_refused_before_the_run(self) -> None:
        for words, variables, culprit in [
            ("--trace absent/t.json", {}, "absent/t.json"), ("--trace .", {}, "directory"),
            ("--max-dispatch-ms 0", {}, "--max-dispatch-ms"), ("--max-dispatch-ms nan", {}, "`nan`"),
            ("", {"GPUC_MAX_DISPATCH_MS": "5s"}, "GPUC_MAX_DISPATCH_MS"),
        ]:
            result = self.gpuc(f"run p.mi {words}", WRONG_USAGE, **variables)
            self.assertIn(culprit, result.stderr)
            self.assertEqual(result.stdout, "")


class Budget(ProgramTest):
    SOURCE = """\
var total = 0.0
var count = 0
gpu forall x, y in 0..600, 0..500
    total += 1.0 / (1 + x + y) as f32
    count += 1
println(f"{total} {count}")
"""

    def test_slices_change_no_bit_of_a_float_sum(self) -> None:
        for staging in "01":
            outputs, slices = set(), []
            for budget in ("1e9", "1e-6"):
                result = self.gpuc("run p.mi --trace t.json", GPUC_MAX_DISPATCH_MS=budget,
                                   GPUC_FORCE_STAGING=staging)
                outputs.add(result.stdout)
                slices.append((self.folder / "t.json").read_text().count('"kernel"'))
            (output,) = outputs
            total, count = output.split()
            self.assertEqual(int(count), 600 * 500)
            exact = sum(min(d + 1, 500, 1099 - d) / (1 + d) for d in range(1099))
            self.assertAlmostEqual(float(total) / exact, 1, places=5)
            self.assertGreaterEqual(slices[1], slices[0])
            if "software driver" in result.stderr and (os.cpu_count() or 1) <= 8:
                self.assertGreater(slices[1], slices[0])


class Terminal(ProgramTest):
    SOURCE = """\
gpu var g = Array<u32, 4096>()
println("started")
forever
    forall i in 0..2000000000
        if i < 4096: g[i] += 1
"""

    def test_progress_appears_after_two_seconds_and_ctrl_c_ends_the_run(self) -> None:
        (self.folder / "t.json").write_text("old")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        started = time.monotonic()
        process = subprocess.Popen(
            [GPUC, "run", "p.mi", "--trace", "t.json"], cwd=self.folder, env=ENVIRONMENT,
            stdout=theirs, stderr=theirs)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        os.close(theirs)
        screen = ""
        while not re.search(r"\rgpuc: \d+ s, launch \d+ on line 4", screen):
            self.assertTrue(select.select([ours], [], [], 60)[0], screen)
            screen += os.read(ours, 4096).decode()
        self.assertGreaterEqual(time.monotonic() - started, 2)
        self.assertTrue(screen.startswith("started\r\n"))

        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(10), -signal.SIGINT)
        self.assertEqual({p.name for p in self.folder.iterdir()}, {"p.mi", "t.json"})
        self.assertEqual((self.folder / "t.json").read_text(), "old")
