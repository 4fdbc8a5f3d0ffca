"""`save` replaces a file at once and whole, and the file outlives whatever ends the run."""
import os
import resource
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from harness import BAD_REQUEST, GPUC, PROGRAM_AT_FAULT, DataTest

DEVICES = ("--device auto", "--device reference")

KINDS = """\
struct Body implements Accelerable
    mass f32
    at Vec2<f32>
var list = List<int>()
save("empty.npy", list)
list.push(5000000000)
save("list.npy", list)
save("bools.npy", [true, false])
var deep = Array<Vec2<u8>, 2, 1, 1, 3>()
deep[1, 0, 0, 2] = Vec2<u8>(7, 9)
save("deep.npy", deep)
gpu var grid = Array<i16, 2, 3>()
forall y, x in 0..2, 0..3: grid[y, x] = x - 10 * y
save("grid.npy", grid)
gpu var count = Array<Atomic<u32>, 1>()
forall i in 0..5: atomic_add(count, 0, 1)
save("count.npy", count)
gpu let scores = [3, 1, 2]
save("sorted.npy", scores.sort())
gpu let bodies = [Body(1.5, Vec2<f32>(2.0, 3.0))]
save("bodies.npy", bodies)
save("bodies.csv", bodies)
"""

ENDLESS = """\
gpu var g = Array<i32, 64>()
var step = 0
forever
    forall i in 0..64: g[i] += 1
    save(f"u{step % 2}.EXTENSION", g)
    step += 1
    if step == 2: eprintln("saved")
"""


class Save(DataTest):
    def test_every_kind_of_array(self) -> None:
        deep = np.zeros((2, 1, 1, 3, 2), np.uint8)
        deep[1, 0, 0, 2] = 7, 9
        wanted = {
            "empty": np.zeros(0, np.int64), "list": np.array([5000000000]),
            "bools": np.array([True, False]),
            "deep": deep, "grid": np.array([[0, 1, 2], [-10, -9, -8]], np.int16),
            "count": np.array([5], np.uint32), "sorted": np.array([1, 2, 3]),
            "bodies": np.array([[1.5, 2, 3]], np.float32),
        }
        for device in DEVICES:
            self.program(KINDS, device)
            for name, array in wanted.items():
                with self.subTest(device=device, name=name):
                    self.expect_equal(self.numpy(f"{name}.npy"), array)
                    self.assertEqual(self.numpy(f"{name}.npy").dtype, array.dtype)
                    (self.folder / f"{name}.npy").unlink()

    def test_a_table_of_structs_has_their_fields_as_its_header(self) -> None:
        self.program(KINDS, "--device reference")
        header, row = self.read("bodies.csv").decode().splitlines()
        self.assertEqual((header, [float(cell) for cell in row.split(",")]),
                         ("mass,at.x,at.y", [1.5, 2, 3]))

    def test_halves_are_saved_as_f32(self) -> None:
        self.program('gpu let h Array<f16, 2> = [0.1, 1000.0]\nsave("h.npy", h)\n',
                     "--device reference")
        self.expect_equal(self.numpy("h.npy"), np.array([0.1, 1000], np.float16).astype(np.float32))

    def test_every_format(self) -> None:
        self.program("let a Array<u8, 2, 2> = [[1, 2], [3, 4]]\n"
                     'save("a.csv", a)\nsave("a.bin", a)\nsave("a.png", a)\n'
                     'save("a.npz:first", a)\nsave("a.npz:second", [0.5])\n')
        self.assertEqual((self.read("a.csv"), self.read("a.bin")), (b"1,2\n3,4\n", b"\1\2\3\4"))
        self.expect_equal(self.pixels("a.png", (2, 2, 1))[..., 0], [[1, 2], [3, 4]])
        with np.load(self.folder / "a.npz") as archive:
            self.assertEqual({name: archive[name].tolist() for name in archive},
                             {"first": [[1, 2], [3, 4]], "second": [0.5]})

    def test_a_region_saves_what_its_loops_have_written(self) -> None:
        self.program('var u = [0.1, 0.5]\ngpu\n    for step in 0..2\n'
                     '        forall i in 1..2: u[i] += 1.0\n'
                     '        save(f"u{step}.npy", u)\n')
        self.expect_equal([self.numpy("u0.npy"), self.numpy("u1.npy")], [[0.1, 1.5], [0.1, 2.5]])

    def test_it_outlives_a_later_fault(self) -> None:
        source = 'use system.io\ngpu let u = [1.0, 2.0]\nsave(f"u{7}.npy", u)\n'
        for device in DEVICES:
            for fault in ('panic("stop")', "forall i in 0..2: assert(u[i] < 0.0)"):
                self.program(f"{source}{fault}\n", device, PROGRAM_AT_FAULT)
                self.expect_equal(self.numpy("u7.npy"), [1, 2])
                (self.folder / "u7.npy").unlink()

    def test_an_earlier_fault_on_the_device_outranks_it(self) -> None:
        self.write("u.csv", "old")
        for device in DEVICES:
            for call in ('save("u.csv", g)', 'save("u.csv", [1])', 'save("no/u.tiff", [1])'):
                source = f"gpu var g = [0, 5]\nforall i in 0..2: g[i] = 10 / g[i]\n{call}\n"
                self.assertIn("p.mi:2:", self.program(source, device, PROGRAM_AT_FAULT).stderr)
                self.assertEqual(self.read("u.csv"), b"old")

    def test_it_may_replace_the_input_that_it_resumed_from(self) -> None:
        self.write("u.csv", "1\n")
        self.program('fn main(u Array<int, N>)\n    save("u.csv", [u[0] + 1])\n', "u=u.csv")
        self.assertEqual(self.read("u.csv"), b"2\n")

    def test_what_cannot_be_saved_ends_the_run(self) -> None:
        (self.folder / "link.csv").symlink_to("p.mi")
        for path, cause in [
            ("link.csv", "same file as the source p.mi"), ("run.txt", "same file as --trace"),
            ("no/a.npy", "folder does not exist"), ("a.tiff", "must end in"),
            ("a.npy:x", "no parts"),
            ("", "is empty"), ("a.npy\\0.npy", "zero byte"), ("a" * 9000, "too long"),
        ]:
            with self.subTest(path[:20]):
                source = f'save("{path}", [1])\nprintln("after")\n'
                result = self.program(source, "--trace run.txt", BAD_REQUEST)
                self.assertIn(cause, result.stderr)
                self.assertEqual((result.stdout, self.names()), ("", ["link.csv", "p.mi"]))
                self.assertEqual(self.read("p.mi").decode(), source)

    def test_a_full_disk_leaves_the_last_checkpoint(self) -> None:
        self.write("p.mi", 'save("u.bin", Array<u8, 10>())\nsave("u.bin", Array<u8, 9000>())\n')
        self.gpuc("run", "p.mi", status=BAD_REQUEST,
                  limit=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual((self.read("u.bin"), self.names()), (bytes(10), ["p.mi", "u.bin"]))

    def test_a_signal_ends_the_run_and_leaves_whole_files(self) -> None:
        for attempt in range(12):
            number = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)[attempt % 3]
            extension = ("npy", "npz")[attempt % 2]
            self.write("p.mi", ENDLESS.replace("EXTENSION", extension))
            with subprocess.Popen([GPUC, "run", "p.mi"], cwd=self.folder,
                                  stderr=subprocess.PIPE) as process:
                self.addCleanup(process.kill)
                self.assertIn(b"saved\n", process.stderr or [])
                time.sleep(attempt / 1000)
                process.send_signal(number)
                self.assertEqual(process.wait(60), -number)
            names = [f"u0.{extension}", f"u1.{extension}"]
            self.assertEqual(self.names(), ["p.mi", *names])
            even, odd = (self.load("i32, 64", name) for name in names)
            self.expect_equal(abs(even - odd), np.ones(64))
            for name in (*names, "seen.npy"):
                (self.folder / name).unlink()

    def peak_kilobytes(self, saves: int) -> int:
        self.write("p.mi", f'let u = Array<f32, 256>()\nfor step in 0..{saves}\n'
                           '    save(f"u{step % 3}.npy" if step % 10 > 0 else "u.npz", u)\n')
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
        with subprocess.Popen(
            [GPUC, "run", "p.mi"], cwd=self.folder,
            env=os.environ | {"ASAN_OPTIONS": sanitizer},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)),
        ) as process:
            peak = 0
            while process.poll() is None:
                # The peak that `wait4` gives would include that of this process, before the `exec`.
                with open(f"/proc/{process.pid}/status", encoding="ascii") as status:
                    found = [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
                peak = max([peak, *found])
                time.sleep(0.002)
        self.assertEqual(process.returncode, 0)
        return peak

    def test_ten_thousand_saves_keep_no_memory_and_no_descriptor(self) -> None:
        if os.access("/dev/shm", os.W_OK):  # where no save waits for a disk
            self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm")))
        self.assertLess(self.peak_kilobytes(10000), self.peak_kilobytes(1000) + 2048)
