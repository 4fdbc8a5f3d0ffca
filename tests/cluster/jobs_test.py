"""A cluster as a job: who reads and writes, and how it ends."""
import os
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from ranks import (ENVIRONMENT, FORCED, GPUC, MACHINE_AT_FAULT, PROGRAM_AT_FAULT, RUN, SAMPLES,
                   TESTS, WRONG_USAGE, ClusterTest)

LAVAPIPE = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))

PRINT_PEAK_BYTES = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""

DOUBLING = """fn main(numbers Array<i32, N>, doubled out Array<i32, N>, by int = 2)
    gpu var values = numbers
    forall i in 0..N
        values[i] *= by
    doubled = values
    save("saved.csv", doubled)
    println(f"{doubled.sum()}")
    eprintln("done")
"""

FAULTY = """const N = 3000
const FIRST = N
const SECOND = N
gpu var a = Array<int, N>()
gpu var b = Array<int, N>()
gpu let zero = [0]
forall i in 0..N
    a[i] = 1 / (i - FIRST + zero[0])
forall i in 0..N
    b[i] = 1 % (i - SECOND + zero[0])
var small = 0
forall i in 0..1
    small += zero[i]
println(f"{small}")
save("saved.csv", [small])
"""


class Jobs(ClusterTest):
    def on_two_kinds(self, first, second, status=0, **variables):
        """Rank 0 gets the first words, and two more ranks get the second."""
        return self.call(["mpirun", "-n", "1", *first, ":", "-n", "2", *second], status,
                         **variables)

    def test_only_rank_0_has_files_and_prints(self):
        self.write(DOUBLING)
        self.write("".join(f"{k}\n" for k in range(1000)), "in.csv")
        elsewhere = self.folder / "elsewhere"
        elsewhere.mkdir()
        words = [*RUN, str(self.folder / "p.mi"), "numbers=in.csv", "doubled=out.csv", "by=3"]
        result = self.on_two_kinds(words, ["-wdir", str(elsewhere), *words], **FORCED)
        self.assertEqual((result.stdout, result.stderr), (f"{3 * 999 * 500}\n", "done\n"))
        for name in ("out.csv", "saved.csv"):
            self.assertEqual((self.folder / name).read_text().split(),
                             [str(3 * k) for k in range(1000)])
        self.assertEqual(list(elsewhere.iterdir()), [])

    def test_standard_input_is_rank_0s(self):
        self.assertEqual(self.on_ranks(3, "-", given='println("piped")\n').stdout, "piped\n")
        self.write(DOUBLING)
        (self.folder / "in.csv").symlink_to("/dev/stdin")
        result = self.on_ranks(3, "p.mi numbers=in.csv doubled=out.csv", given="1\n20\n")
        self.assertEqual(result.stdout, "42\n")

    def test_frames(self):
        self.write("index,mouse_x,mouse_y,mouse_down\n1,30,40,1\n", "input.csv")
        words = f"{SAMPLES}/life.mi --frames 4 --input input.csv --image"
        self.alone(f"{words} alone.png", **FORCED)
        self.on_ranks(3, f"{words} shared.png", **FORCED)
        self.assertEqual((self.folder / "shared.png").read_bytes(),
                         (self.folder / "alone.png").read_bytes())

    def test_the_earliest_fault_is_reported_once(self):
        self.write(FAULTY)
        for device in ("cpu", "vulkan"):
            for first, second, line in ((2999, 3000, 8), (2999, 5, 8), (3000, 1500, 10)):
                with self.subTest(device=device, first=first, second=second):
                    words = f"p.mi --no-fuse --device {device} -D FIRST={first} -D SECOND={second}"
                    result = self.on_ranks(3, words, PROGRAM_AT_FAULT, **FORCED)
                    self.assertEqual(result.stderr,
                                     self.alone(words, PROGRAM_AT_FAULT, **FORCED).stderr)
                    self.assertIn(f"p.mi:{line}:", result.stderr)
                    self.assertEqual(result.stdout, "")
                    self.assertFalse((self.folder / "saved.csv").exists())

    def test_other_failures_are_reported_once(self):
        for source, words, status in (
                ("let a = [1]\nvar k = 1\nk += 1\nprintln(f\"{a[k]}\")\n", "", PROGRAM_AT_FAULT),
                ("unknown()\n", "", PROGRAM_AT_FAULT),
                (DOUBLING, "numbers=absent.csv doubled=out.csv", WRONG_USAGE),
                (DOUBLING, "by=x", WRONG_USAGE),
                ('save("absent/a.csv", [1])\nprintln("on")\n', "", WRONG_USAGE)):
            with self.subTest(source=source, words=words):
                self.write(source)
                shared = self.on_ranks(3, f"p.mi {words}", status)
                alone = self.alone(f"p.mi {words}", status)
                self.assertEqual((shared.stdout, shared.stderr), (alone.stdout, alone.stderr))

    def test_ranks_that_differ(self):
        self.write('const N = 1\nfn main(by int = 1)\n    println(f"{by * N}")\n')
        self.write('const N = 2\nfn main(by int = 1)\n    println(f"{by * N}")\n', "q.mi")
        for words, status, text in (
                (["q.mi"], WRONG_USAGE, "different programs"),
                (["absent.mi"], WRONG_USAGE, "cannot read absent.mi"),
                (["p.mi", "by=2"], WRONG_USAGE, "rank 1 has `gpuc run FILE by=2`"),
                (["p.mi", "-D", "N=3"], WRONG_USAGE, "different arguments"),
                (["p.mi", "--device", "absent"], MACHINE_AT_FAULT, "rank 1 has no device"),
                (["p.mi", "--device", "software"], MACHINE_AT_FAULT, "features or limits"),
                (["p.mi", "--device", "reference"], WRONG_USAGE, "leave out --cluster")):
            with self.subTest(words=words):
                result = self.on_two_kinds([*RUN, "p.mi"], [*RUN, *words], status)
                self.assertEqual((result.stdout, result.stderr.count("error")), ("", 1),
                                 result.stderr)
                self.assertIn(text, result.stderr)

    def test_a_killed_rank_ends_the_job(self):
        self.write("""fn main(result out Array<f32, 9000>)
    gpu var a = Array<f32, 9000>()
    var total f32 = 0.0
    println("started")
    while total >= 0.0
        forall i in 0..9000
            total += a[i]
    result = a
""")
        note_process = 'echo $$ > "rank$OMPI_COMM_WORLD_RANK$PMI_RANK"; exec "$@"'
        words = ["mpirun", "-n", "3", "sh", "-c", note_process, "sh", *RUN, "p.mi",
                 "result=out.npy"]
        with subprocess.Popen(words, cwd=self.folder, env=ENVIRONMENT | FORCED, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
            self.addCleanup(job.kill)
            self.assertEqual(job.stdout.readline(), "started\n")
            os.kill(int((self.folder / "rank2").read_text()), signal.SIGKILL)
            self.assertNotEqual(job.wait(60), 0)
        self.assertEqual(sorted(each.name for each in self.folder.iterdir()),
                         ["p.mi", "rank0", "rank1", "rank2"])

    def test_ranks_share_out_the_cores(self):
        cores = len(os.sched_getaffinity(0))
        for ranks in (1, 2):
            profile = self.on_ranks(ranks, f"{SAMPLES}/heat.mi --profile").stderr
            self.assertIn(f", {-(-cores // ranks)} thread", profile)

    def test_a_rank_touches_only_its_own_part_of_memory(self):
        self.write("""const N = 16
gpu var a = Array<i32, N>()
gpu var b = Array<i32, N>()
forall i in 0..N
    a[i] = 1
b = a
println(f"{a.sum()} {b.sum()}")
""")
        measure = [sys.executable, "-c", PRINT_PEAK_BYTES, "mpirun", "-n", "3", *RUN, "p.mi"]
        count = 30_000_000
        small, large = (self.call([*measure, f"-DN={n}"]).stdout.split() for n in (3000, count))
        self.assertEqual(large[:2], [str(count)] * 2)
        self.assertLess(int(large[2]) - int(small[2]), 0.5 * 2 * count * 4)

    def test_an_installed_command_finds_its_library(self):
        library = Path(GPUC).parent / "lib/libgpuc-mpi.so"
        for source, folder in ((GPUC, "bin"), (library, "lib/gpuc")):
            (self.folder / folder).mkdir(parents=True)
            shutil.copy(source, self.folder / folder)
        (self.folder / "link").symlink_to("bin/gpuc")
        self.write('println("found")\n')
        self.assertEqual(self.call(["mpirun", "-n", "2", "./link", *RUN[1:], "p.mi"]).stdout,
                         "found\n")

    @unittest.skipUnless(LAVAPIPE, "lavapipe is not installed")
    def test_ranks_take_the_devices_in_turn(self):
        """Unlike devices might disagree, so then rank 0 alone runs a small loop, and sends."""
        drivers = [shutil.copy(LAVAPIPE[0], self.folder / name) for name in ("a.json", "b.json")]
        variables = {"VK_DRIVER_FILES": ":".join(map(str, drivers)),
                     "LD_LIBRARY_PATH": str(Path(os.environ["NAMING_LOADER"]).resolve().parent)}
        self.write("gpu var a = Array<i32, 10>()\nforall i in 0..10\n    a[i] = i\n"
                   'let b = a\nprintln(f"{b}")\n')
        self.assertEqual(self.bytes_sent(2, "p.mi --device vulkan", **variables), {4: 40})
        self.assertEqual(self.bytes_sent(2, "p.mi --device 1", **variables), {})

    @unittest.skipUnless(shutil.which("mpicc.mpich"), "MPICH is not installed")
    def test_mpich(self):
        library = self.folder / "libgpuc-mpi.so"
        self.call(["make", "-s", "-C", str(TESTS.parent), "MPICC=mpicc.mpich", str(library)],
                  MAKEFLAGS="")
        words = f"{SAMPLES}/asian.mi paths=3000"
        launch = ["mpirun.mpich", "-n", "2", *RUN, *words.split()]
        self.assertEqual(self.call(launch, GPUC_MPI_LIBRARY=str(library)).stdout,
                         self.alone(words).stdout)
        mismatched = self.call(["mpirun.openmpi", *launch[1:]], MACHINE_AT_FAULT,
                               GPUC_MPI_LIBRARY=str(library))
        self.assertIn("MPICH does not see them", mismatched.stderr)


class WithoutMpi(unittest.TestCase):
    def test_it_says_what_to_install(self):
        result = subprocess.run([*RUN, str(SAMPLES / "heat.mi")], capture_output=True, text=True,
                                check=False,
                                env=ENVIRONMENT | {"GPUC_MPI_LIBRARY": "/absent.so"})
        self.assertEqual((result.returncode, result.stdout), (MACHINE_AT_FAULT, ""))
        self.assertIn("libopenmpi-dev", result.stderr)

    def test_the_command_does_not_link_it(self):
        self.assertNotIn(b"libmpi", Path(GPUC).read_bytes().replace(b"libmpich-dev", b""))
