"""Makes Vulkan calls fail in turn, through failing_loader.c.

Each function fails at its first call and at its last, or with EVERY_CALL=1 at each one.
"""
import os
from pathlib import Path

from harness import MACHINE_AT_FAULT, SUCCESS, ProgramTest, Result

OUT_OF_HOST_MEMORY, OUT_OF_DEVICE_MEMORY, DEVICE_LOST = -1, -2, -4
MESSAGES = {OUT_OF_HOST_MEMORY: "out of memory", OUT_OF_DEVICE_MEMORY: "out of device memory",
            DEVICE_LOST: "device was lost"}
MAY_LOSE_THE_DEVICE = {"CreateDevice", "QueueSubmit", "WaitForFences", "GetQueryPoolResults"}
OUTPUTS = ("result.bin", "t.json")


class Failures(ProgramTest):
    # Uploads, a copy, a trace, a sliced launch, a reduction and a readback.
    SOURCE = """\
fn main(result out Array<i32, 4>)
    gpu var g = [1 as i32, 2 as i32, 3 as i32, 4 as i32]
    gpu var twin = Array<i32, 4>()
    forall i in 0..4
        g[i] += 12 / g[i]
        if i == 0: trace("first")
    twin = g
    gpu var large = Array<i32, 1500000>()
    forall i in 0..2000
        large[i] = twin[i % 4]
    var total = 0
    forall i in 0..1000
        total += large[i]
    println(f"{total}")
    result = twin
"""

    def run_with(self, failure: str, status: int, staging: str) -> tuple[Result, dict[str, int]]:
        for name in OUTPUTS:
            (self.folder / name).write_text("old")
        log = self.folder / "log"
        result = self.gpuc(
            "run p.mi result=result.bin --trace t.json --max-dispatch-ms 1e9", status, FAILURE=failure,
            LOADER_LOG=str(log), GPUC_FORCE_STAGING=staging,
            LD_LIBRARY_PATH=str(Path(os.environ["FAILING_LOADER"]).resolve().parent))
        calls = {name: int(count) for name, count in map(str.split, log.read_text().splitlines())}
        log.unlink()
        self.assertEqual(calls.pop("alive"), 0)
        return result, calls

    def expect_failure(self, function: str, call: int, code: int, staging: str) -> str:
        result, _ = self.run_with(f"{function} {call} {code}", MACHINE_AT_FAULT, staging)
        self.assertIn(MESSAGES[code], result.stderr)
        self.assertIn(result.stdout, ("", "8750\n"))
        left = {path.name: path.read_bytes() for path in self.folder.iterdir() if path.name != "p.mi"}
        self.assertEqual(left, dict.fromkeys(OUTPUTS, b"old"))
        return result.stderr

    def test_each_failure_is_a_message_and_exit_3(self) -> None:
        every_call = os.environ.get("EVERY_CALL") == "1"
        for staging in "01" if every_call else "1":
            result, calls = self.run_with("", SUCCESS, staging)
            self.assertEqual(result.stdout, "8750\n")
            for function, count in calls.items():
                self.assertGreater(count, 0, function)
                last_code = DEVICE_LOST if function in MAY_LOSE_THE_DEVICE else OUT_OF_DEVICE_MEMORY
                plans = [(1, OUT_OF_HOST_MEMORY), (count, last_code)][count == 1:]
                if every_call:
                    plans = [(n + 1, code) for n in range(count) for code in (OUT_OF_HOST_MEMORY, last_code)]
                for call, code in plans:
                    with self.subTest(function=function, call=call, code=code, staging=staging):
                        self.expect_failure(function, call, code, staging)

    def test_a_lost_device_names_the_launch_that_was_running(self) -> None:
        # The host learns of it only at the readback.
        (self.folder / "p.mi").write_text(
            "fn main(result out Array<i32, 4>)\n    gpu var g = Array<i32, 4>()\n"
            "    forall i in 0..4: g[i] = i as i32\n    result = g\n")
        self.assertIn("p.mi:3:", self.expect_failure("WaitForFences", 1, DEVICE_LOST, "0"))
