"""The package as a guest in a process: errors, printing, notebooks, threads, signals and fork."""
import contextlib
import io
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gpuc
import numpy as np
from numpy.testing import assert_array_equal

SOURCE = """
public fn pick(table Array<f32, N>, places Array<i32, M>, picked out Array<f32, M>)
    forall i in 0..M
        picked[i] = table[places[i]]

public fn bump(values out Array<i32, N>) int
    values += 1
    values.sum()

public fn talk(values Array<i32, N>)
    println("before")
    forall i in 0..N
        trace(f"at {values[i]}")
    eprintln("after")

// It prints between two launches, and the second reads what the first has written.
public fn watched(values out Array<i32, N>)
    values += 1
    println("between")
    values *= 2

public fn spin_on_the_host()
    println("started")
    forever
        let _ = 0

public fn spin_in_a_kernel(values out Array<i32, N>)
    println("started")
    forall i in 0..N
        while values[i] == 0
            let _ = 0

public fn launch_for_ever(values out Array<i32, N>)
    println("started")
    forever
        values += 1
"""


class Hook(io.StringIO):
    """A stream that does something at each write."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def write(self, text):
        self.action()
        return super().write(text)


def python(code):
    return [sys.executable, "-u", "-c",
            f"import gpuc, numpy as np\nSOURCE = {SOURCE!r}\n{textwrap.dedent(code)}"]


class Process(unittest.TestCase):
    def output_of(self, code):
        result = subprocess.run(python(code), capture_output=True, text=True, timeout=120)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_a_mistake_has_its_code_line_and_caret(self):
        with self.assertRaises(gpuc.CompileError) as caught:
            gpuc.compile("public fn f() int\n    1 + unknown\n", path="typo.mi")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.path, error.line, error.column), ("typo.mi", 2, 9))
        self.assertIn(f"typo.mi:2:9: error[{error.code}]", str(error))
        self.assertRegex(str(error), r"1 \+ unknown\n.* \^~~~~~~")
        with self.assertWarnsRegex(gpuc.CompileWarning, "GPUC_023"):
            gpuc.compile("public fn f(a int) int: a & 1 + 2")
        with self.assertRaisesRegex(gpuc.DeviceError, "no such card"):
            gpuc.compile(SOURCE, device="no such card").bump(np.zeros(1, "i4"))

    def test_a_fault_belongs_to_its_call(self):
        for device in ("vulkan", "cpu", "reference"):
            kernels = gpuc.compile(SOURCE, device=device)
            table, picked = gpuc.array([5], "f4"), gpuc.array([0], "f4")
            with self.assertRaisesRegex(gpuc.Fault, r"index 1 is out of range(.|\n)*\^~~"):
                kernels.pick(table, gpuc.array([1], "i4"), picked)
            kernels.pick(table, gpuc.array([0], "i4"), picked)
            assert_array_equal(picked, [5])

    def test_files_modules_and_constants(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "lib").mkdir()
            (folder / "lib/units.mi").write_text("const KILO = 1000\n")
            (folder / "main.mi").write_text(
                'use units\nconst TIMES = 1\nconst NAME = ""\nconst RATES = [0.0]\n'
                'public fn show<T>(x T) String: f"{NAME} {x * TIMES * KILO} {RATES}"\n'
                'fn main(count int)\n    println(f"{count}")\n', "utf-8-sig")
            constants = {"TIMES": np.array(2), "NAME": '"{\\}\n', "RATES": [-1e-7, 2.5]}
            program = gpuc.load(folder / "main.mi", constants=constants,
                                module_folders=[folder / "lib"])
            with self.assertRaisesRegex(ValueError, "did you mean `TIMES`"):
                gpuc.load(folder / "main.mi", constants={"TIME": 2}, module_folders=folder / "lib")
        self.assertEqual(program.show(3), '"{\\}\n 6000 [-0.0000001, 2.5]')
        with contextlib.redirect_stdout(io.StringIO()) as out:
            gpuc.run(program, "count=4")
        self.assertEqual(out.getvalue(), "4\n")
        self.assertRaises(FileNotFoundError, gpuc.load, folder / "main.mi")

    def test_printing(self):
        kernels = gpuc.compile(SOURCE, device="cpu")
        values = np.array([7], "i4")
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
            kernels.talk(values)
        self.assertEqual(out.getvalue(), "before\nat 7\nafter\n")
        with contextlib.redirect_stdout(Hook(lambda: 1 / 0)):
            self.assertRaises(ZeroDivisionError, kernels.talk, values)
        with contextlib.redirect_stdout(Hook(lambda: kernels.bump(values))):
            self.assertRaisesRegex(gpuc.DeviceError, "in the middle of a call", kernels.talk,
                                   values)

    def test_the_cpu_device_works_in_the_callers_memory(self):
        kernels = gpuc.compile(SOURCE, device="cpu")
        values = np.zeros(100003, "i4")[3:]
        with contextlib.redirect_stdout(Hook(lambda: values.__iadd__(10 * values))):
            kernels.watched(values)
        assert_array_equal(values, 22)

    def test_threads(self):
        for device in ("vulkan", "cpu"):
            kernels = gpuc.compile(SOURCE, device=device)

            def work(size):
                values = gpuc.array(np.zeros(size, "i4"))
                return [kernels.bump(gpuc.array(values)) + kernels.bump(values)
                        for _ in range(30)][-1]

            with ThreadPoolExecutor(4) as pool:
                self.assertEqual(list(pool.map(work, range(1, 9))),
                                 [60 * size for size in range(1, 9)])

    def test_threads_that_move_one_array_agree_on_its_buffer(self):
        kernels = gpuc.compile(SOURCE, device="cpu")
        values, start = gpuc.array([0], "i4"), threading.Barrier(3)

        def work():
            start.wait()
            kernels.bump(values)

        def hold_the_device():
            start.wait(60)
            # Both threads now find the array on the host, and wait to upload it.
            time.sleep(0.1)

        with ThreadPoolExecutor(2) as pool:
            working = [pool.submit(work) for _ in range(2)]
            with contextlib.redirect_stdout(Hook(hold_the_device)):
                kernels.watched(np.zeros(1, "i4"))
            for each in working:
                each.result()
        assert_array_equal(values, [2])

    def test_other_threads_run_while_the_device_works(self):
        waiter = gpuc.compile("""
public fn wait(flags out Array<Atomic<i32>, 2>)
    forall _ in 0..1
        atomic_store(flags, 0, 1)
        while atomic_load(flags, 1) == 0
            let _ = 0
""", device="cpu")
        flags = np.zeros(2, "i4")
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(waiter.wait, flags)
            while not flags[0] and not waiting.done():
                os.sched_yield()
            flags[1] = 1
            waiting.result()
        assert_array_equal(flags, [1, 1])

    def test_ctrl_c(self):
        cases = [("cpu", "spin_on_the_host()"), ("cpu", "spin_in_a_kernel(zeros)"),
                 ("reference", "spin_in_a_kernel(zeros)"), ("vulkan", "launch_for_ever(zeros)")]
        code = f"""
            import sys, threading
            for device, call in {cases}:
                kernels, zeros = gpuc.compile(SOURCE, device=device), np.zeros(100000, "i4")
                kernels.spin_in_a_kernel(zeros + 1)
                print("ready")
                try:
                    eval("kernels." + call)
                except KeyboardInterrupt:
                    print("carried on", kernels.bump(zeros[:1] * 0))
        """
        with subprocess.Popen(python(code), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              text=True) as child:
            watchdog = threading.Timer(120, child.kill)
            watchdog.start()
            self.addCleanup(watchdog.cancel)
            for case in cases:
                self.assertEqual([child.stdout.readline() for _ in range(3)],
                                 ["started\n", "ready\n", "started\n"])
                self.assertRaises(subprocess.TimeoutExpired, child.wait, 0.1)
                child.send_signal(signal.SIGINT)
                self.assertEqual(child.stdout.readline(), "carried on 1\n", case)

    def test_fork(self):
        for device in ("vulkan", "cpu"):
            self.assertEqual(self.output_of(f"""
                import os, sys
                used = gpuc.compile(SOURCE, device="{device}")
                unused = gpuc.compile(SOURCE, device="reference")
                values = gpuc.array(np.zeros(100000, "i4"))
                used.bump(values)
                if os.fork() == 0:
                    for action in (lambda: used.bump(np.zeros(1, "i4")), values.numpy):
                        try:
                            action()
                        except gpuc.DeviceError as error:
                            print("fork" in str(error))
                    print(unused.bump(np.zeros(2, "i4")),
                          gpuc.compile(SOURCE, device="cpu").bump(np.zeros(3, "i4")))
                    sys.exit()
                print(os.wait()[1], used.bump(values))
            """), "True\nTrue\n2 3\n0 200000\n")

    def test_a_notebook(self):
        with tempfile.TemporaryDirectory() as folder:
            cells = ["import gpuc",
                     '%%gpuc reference\npublic fn twice(x int) int: 2 * x\nprintln("ran")',
                     "print(twice(21))", "%%gpuc\nunknown()"]
            code = ("from IPython import InteractiveShell\nshell = InteractiveShell.instance()\n"
                    f"for cell in {cells}: shell.run_cell(cell)")
            output = subprocess.run([sys.executable, "-c", code],
                                    env=os.environ | {"IPYTHONDIR": folder},
                                    capture_output=True, text=True).stdout
        self.assertTrue(output.startswith("ran\n42\n"), output)
        self.assertIn("<cell>:2:1: error", output)
        self.assertNotIn("Traceback", output)

    def test_arrays_may_die_while_the_device_is_busy(self):
        kernels = gpuc.compile(SOURCE)
        doomed = [gpuc.array([1], "i4"), gpuc.compile(SOURCE)]
        doomed[1].bump(doomed[0])
        values = np.array([1], "i4")
        with contextlib.redirect_stdout(Hook(doomed.clear)):
            kernels.watched(values)
        assert_array_equal(values, [4])
