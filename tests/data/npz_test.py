""".npz files, against NumPy, SciPy and Python's zipfile."""
import io
import os
import resource
import struct
import subprocess
import threading
import time
import warnings
import zipfile
from typing import Any

import numpy as np
import scipy.sparse

from harness import BAD_REQUEST, GPUC, PROGRAM_AT_FAULT, DataTest

PAIR = """\
fn main(a out Array<i32, 2>, b out Array<f32, 1, 2>, n int = 7)
    a[0] = n
    b[0, 1] = (14 / n) as f32
"""

PRODUCT = """\
fn main(data Array<f64, K>, indices Array<int, K>, indptr Array<int, P>, shape Array<int, 2>, \
x Array<f64, N>, y out Array<f64, P - 1>)
    assert(shape[0] == P - 1 and shape[1] == N)
    for row in 0..P - 1
        for k in indptr[row]..indptr[row + 1]
            y[row] += data[k] * x[indices[k]]
"""

# Offsets in an entry of the central directory: APPNOTE.TXT, section 4.3.12.
FLAGS, STORED_SIZE, SIZE = 8, 20, 24


def npy(array: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def archive(members: list[tuple[str, bytes]], method: int = zipfile.ZIP_STORED) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(stream, "w", method) as zipped:
        warnings.simplefilter("ignore")  # of a name that comes twice
        for name, contents in members:
            zipped.writestr(name, contents)
    return stream.getvalue()


def with_entry_field(whole: bytes, offset: int, value: bytes) -> bytes:
    at = whole.rindex(b"PK\1\2") + offset
    return whole[:at] + value + whole[at + len(value):]


class NpzTest(DataTest):
    def members(self, name: str) -> dict[str, Any]:
        with zipfile.ZipFile(self.folder / name) as zipped:
            self.assertIsNone(zipped.testzip())
        with np.load(self.folder / name) as loaded:
            return {key: loaded[key].tolist() for key in loaded.files if key != "notes.txt"}

    def feed(self, name: str, contents: bytes) -> None:
        os.mkfifo(self.folder / name)
        threading.Thread(target=self.write, args=(name, contents), daemon=True).start()


class Reading(NpzTest):
    def test_the_member_is_the_part_the_parameter_or_the_only_one(self) -> None:
        for save in (np.savez, np.savez_compressed):
            with self.subTest(save.__name__):
                save(self.folder / "x.npz",
                     **{"other": [0, 9], "a": [1, 2], "größe": [3], "p/q:r": [4]})
                for part, wanted in [
                    ("", [1, 2]), (":other", [0, 9]), (":other.npy", [0, 9]), (":größe", [3]),
                    (":p/q:r", [4]),
                ]:
                    self.expect_equal(self.load("int, N", f"x.npz{part}"), wanted)
                save(self.folder / "x.npz", [5, 6])
                self.expect_equal(self.load("int, N", "x.npz"), [5, 6])

    def test_other_files_do_not_count_and_the_last_of_a_name_does(self) -> None:
        self.write("x.NPZ", archive([("notes.txt", b"text"), ("u.npy", npy([1]))]))
        self.expect_equal(self.load("int, N", "x.NPZ"), [1])
        self.write("x.npz", archive([("a.npy", npy([1])), ("a.npy", npy([2]))]))
        self.expect_equal(self.load("int, N", "x.npz"), self.members("x.npz")["a"])

    def test_a_member_that_is_not_there_gets_the_list(self) -> None:
        np.savez(self.folder / "x.npz", u=[1], v=[2])
        self.expect_refusal("int, N", "x.npz", "no member `a`", "`u`, `v`", "a=x.npz:MEMBER")
        np.savez(self.folder / "x.npz", u=[1])
        self.assertIn("no member `w`; it has `u`",
                      self.copy("int, N", "x.npz:w", "b.npy", BAD_REQUEST).stderr)
        np.savez(self.folder / "x.npz", **{f"m{k:03}": [k] for k in range(500)})
        self.expect_refusal("int, N", "x.npz", "`m000`, `m001`", " more with a=x.npz:MEMBER")
        np.savez(self.folder / "x.npz")
        self.expect_refusal("int, N", "x.npz", "no .npy file")

    def test_members_follow_the_rules_of_npy_files(self) -> None:
        grid = np.asfortranarray(self.random.integers(0, 999, (211, 307)).astype(">i2"))
        np.savez_compressed(self.folder / "x.npz", a=grid, column=[[1], [2]], half=[1, 2.5],
                            text=["x"])
        self.expect_equal(self.load("f32, R, C", "x.npz"), grid)
        self.expect_equal(self.load("u8, N", "x.npz:column"), [1, 2])
        self.expect_refusal("int, N", "x.npz:half", "element [1] is 2.5")
        self.expect_refusal("int, N", "x.npz:text", "strings")

    def test_a_sparse_matrix_of_scipy_from_a_file_and_from_a_pipe(self) -> None:
        dense = self.random.integers(-9, 9, (40, 30)) * (self.random.random((40, 30)) < 0.2)
        x = self.random.integers(-9, 9, 30)
        np.save(self.folder / "x.npy", x)
        scipy.sparse.save_npz(self.folder / "m.npz", scipy.sparse.csr_matrix(dense.astype(float)))
        self.feed("pipe.npz", self.read("m.npz"))
        for name in ("m.npz", "pipe.npz"):
            self.program(PRODUCT, f"data={name} indices={name} indptr={name} shape={name} "
                                  "x=x.npy y=y.npy")
            self.expect_equal(self.numpy("y.npy"), dense @ x)

    def test_zip64(self) -> None:
        limit = zipfile.ZIP64_LIMIT
        self.addCleanup(setattr, zipfile, "ZIP64_LIMIT", limit)
        setattr(zipfile, "ZIP64_LIMIT", 10)  # small files then get the records of large ones
        np.savez(self.folder / "x.npz", u=[0], a=[1, 2])
        self.assertIn(b"PK\6\6", self.read("x.npz"))
        self.expect_equal(self.load("int, N", "x.npz"), [1, 2])

    def test_damage_is_refused(self) -> None:
        contents = npy(self.random.integers(0, 99, 20000))
        stored = archive([("a.npy", contents)])
        deflated = archive([("a.npy", contents)], zipfile.ZIP_DEFLATED)

        def flipped(whole: bytes, at: int) -> bytes:
            return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]

        for damaged, cause in [
            (b"", "empty"), (contents, "but a .npy file"), (stored[:9], "truncated"),
            (stored[:-1], "truncated"),
            (deflated[:5000], "truncated"), (flipped(stored, 90003), "CRC"),
            (flipped(stored, 50), "CRC"),
            (flipped(deflated, 9000), "damaged"), (stored[:99] + stored[999:], "damaged"),
            (archive([("a.npy", contents[:-8])]), "truncated"),
            (archive([("a.npy", b"")]), "empty"),
            (archive([("a.npy", b"GIF89a, and so on")], zipfile.ZIP_DEFLATED), "GIF"),
            (archive([("a.npy", contents)], zipfile.ZIP_BZIP2), "method 12"),
            (with_entry_field(stored, FLAGS, b"\1"), "encrypted"),
        ]:
            with self.subTest(cause):
                self.write("x.npz", damaged)
                self.expect_refusal("int, N", "x.npz", cause)

    def test_a_false_size_is_refused_before_the_array_is_allocated(self) -> None:
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header,
                                             {"descr": "|u1", "fortran_order": False,
                                              "shape": (2**31,)})
        claim = struct.pack("<I", header.tell() + 2**31)
        self.write("p.mi", "fn main(a Array<f64, N>)\n    println(f\"{N}\")\n")
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            honest = archive([("a.npy", header.getvalue())], method)
            lying = with_entry_field(honest, SIZE, claim)
            for contents in (honest, lying, with_entry_field(lying, STORED_SIZE, claim)):
                self.write("x.npz", contents)
                self.assertIn("claims",
                              self.gpuc("run", "p.mi", "a=x.npz", status=BAD_REQUEST).stderr)


class Writing(NpzTest):
    def test_outputs_share_an_archive(self) -> None:
        self.program(PAIR, "a=r.npz b=./r.npz")
        self.assertEqual(self.members("r.npz"), {"a": [7, 0], "b": [[0, 2]]})
        self.program(PAIR, "a=s.npz:größe b=t.npz:y.npy")
        self.assertEqual(self.members("s.npz") | self.members("t.npz"),
                         {"größe": [7, 0], "y": [[0, 2]]})
        with zipfile.ZipFile(self.folder / "r.npz") as zipped:
            self.assertEqual(zipped.read("a.npy"), npy(np.array([7, 0], "i4")))
        self.assertEqual(self.names(), ["p.mi", "r.npz", "s.npz", "t.npz"])

    def test_the_same_arrays_give_the_same_bytes(self) -> None:
        self.program(PAIR, "a=r.npz b=r.npz")
        first = self.read("r.npz")
        time.sleep(2)  # the step of zip's clock
        for name in ("r.npz", "s.npz"):
            subprocess.run([GPUC, "run", "p.mi", f"a={name}", f"b={name}"], cwd=self.folder,
                           env=os.environ | {"TZ": "EAST-13"}, check=True)
            self.assertEqual(self.read(name), first)

    def test_the_other_members_stay(self) -> None:
        old = [("kept.npy", npy([1.5] * 99)), ("a.npy", npy([3])), ("notes.txt", b"mine")]
        self.write("r.npz", archive(old, zipfile.ZIP_DEFLATED))
        self.program(PAIR, "a=r.npz b=r.npz:new")
        self.assertEqual(self.members("r.npz"), {"kept": [1.5] * 99, "a": [7, 0], "new": [[0, 2]]})
        with zipfile.ZipFile(self.folder / "r.npz") as zipped:
            self.assertEqual(zipped.read("notes.txt"), b"mine")
        np.savez_compressed(self.folder / "r.npz", u=[4, 5], v=[6])
        self.copy("int, N", "r.npz:u", "r.npz:v")
        self.assertEqual(self.members("r.npz"), {"u": [4, 5], "v": [4, 5]})

    def test_runs_at_once_keep_each_other_s_members(self) -> None:
        self.write("p.mi", PAIR)
        np.savez(self.folder / "r.npz", slow_to_copy=np.zeros(10**6, "u1"))
        runs = [subprocess.Popen([GPUC, "run", "p.mi", f"a=r.npz:{n}", f"b=s.npz:{n}", f"n={n}"],
                                 cwd=self.folder)
                for n in range(1, 13)]
        self.assertEqual([run.wait() for run in runs], [0] * 12)
        found = self.members("r.npz")
        self.assertEqual([found.get(str(n)) for n in range(1, 13)], [[n, 0] for n in range(1, 13)])
        self.assertEqual(len(self.members("s.npz")), 12)
        self.assertEqual(self.names(), ["p.mi", "r.npz", "s.npz"])

    def test_what_would_lose_something_is_refused_before_the_run(self) -> None:
        loud = PAIR + '    println("ran")\n'
        self.write("cut.npz", archive([("u.npy", npy([1]))])[:-30])
        self.write("other.npz", npy([1]))
        before = self.read("cut.npz"), self.read("other.npz")
        for words, cause in [
            ("a=r.npz b=r.npz:a", "same member"), ("a=r.npz b=cut.npz", "truncated"),
            ("a=r.npz b=other.npz:u", "remove the file"), ("a=r.npz: b=r.npz", "colon"),
        ]:
            with self.subTest(words):
                result = self.program(loud, words, BAD_REQUEST)
                self.assertIn(cause, result.stderr)
                self.assertEqual(result.stdout, "")
        self.assertEqual((self.read("cut.npz"), self.read("other.npz")), before)
        self.write("r.npz", b"")
        self.program(PAIR, "a=r.npz b=r.npz")
        self.assertEqual(list(self.members("r.npz")), ["a", "b"])

    def test_a_fault_or_a_full_disk_leaves_the_archive(self) -> None:
        np.savez(self.folder / "r.npz", u=np.zeros(9000))
        before = self.read("r.npz")
        self.program(PAIR, "a=r.npz b=r.npz n=0", PROGRAM_AT_FAULT)
        for size in (100, 50000):  # too little for the members, and for the archive
            def limit(size: int = size) -> None:
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

            result = self.gpuc("run", "p.mi", "a=r.npz", "b=r.npz", status=BAD_REQUEST, limit=limit)
            self.assertRegex(result.stderr, "cannot write .*r.npz: File too large")
        self.assertEqual((self.read("r.npz"), self.names()), (before, ["p.mi", "r.npz"]))

    def test_a_pipe_gets_one_archive(self) -> None:
        os.mkfifo(self.folder / "pipe.npz")
        reader = threading.Thread(target=lambda: self.write("r.npz", self.read("pipe.npz")),
                                  daemon=True)
        reader.start()
        self.program(PAIR, "a=pipe.npz b=pipe.npz")
        reader.join()
        self.assertEqual(self.members("r.npz"), {"a": [7, 0], "b": [[0, 2]]})
