""".npy files, against NumPy itself."""
import io
import os
import struct
import threading

import numpy as np

from harness import Array, DataTest

TYPES = {
    "bool": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "int": "i8", "u8": "u1",
    "u16": "u2", "u32": "u4", "u64": "u8", "f32": "f4", "f64": "f8", "float": "f8",
}


def encoded(array: Array, version: tuple[int, int] | None = None) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text: str, data: bytes = b"") -> bytes:
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + data


class Npy(DataTest):
    def test_every_type_is_written_as_numpy_writes_it(self) -> None:
        for name, code in TYPES.items():
            with self.subTest(name):
                bits = self.random.integers(0, 2 if name == "bool" else 256, 6 * np.dtype(code).itemsize)
                array = bits.astype("u1").view(code).reshape(2, 3)
                self.write("a.npy", encoded(array))
                self.copy(f"{name}, H, W", "a.npy", "b.NPY")
                self.assertEqual(self.read("b.NPY"), encoded(array))

    def test_versions_byte_orders_and_fortran_order(self) -> None:
        array = np.arange(2 * 3 * 5 * 211).reshape(2, 3, 5, 211)
        for version, code, order in [
            ((1, 0), ">f8", "C"), ((2, 0), "<f4", "F"), ((3, 0), ">i2", "F"), ((1, 0), "<u8", "C"),
        ]:
            with self.subTest((version, code, order)):
                self.write("a.npy", encoded(np.array(array, code, order=order), version))
                self.expect_equal(self.load("f32, A, B, C, D", "a.npy"), array)

    def test_a_column_or_a_row_fits_one_axis(self) -> None:
        for shape, order in [((3, 1), "C"), ((1, 3), "C"), ((3, 1), "F"), ((1, 1), "C"), ((0, 1), "C")]:
            with self.subTest((shape, order)):
                numbers = [5, 6, 7][: shape[0] * shape[1]]
                self.write("a.npy", encoded(np.array(numbers, order=order).reshape(shape)))
                self.expect_equal(self.load("f32, N", "a.npy"), numbers)
                self.assertEqual(self.load("f32, R, C", "a.npy").shape, shape)
        self.write("a.npy", encoded(np.zeros((3, 2))))
        self.expect_refusal("f32, N", "a.npy", "3 x 2")

    def test_floats_round_as_numpy_rounds_them(self) -> None:
        for array in [
            np.append(self.random.normal(size=99), [np.nan, -np.inf, -0.0, 1e-320]),
            np.array([0.1, 6e-8, 65504], "f2"), np.array([2**24 + 1, 2**60 + 2**36 + 1]),
        ]:
            self.write("a.npy", encoded(array))
            self.assertEqual(self.load("f32, N", "a.npy").tobytes(), array.astype("f4").tobytes())

    def test_complex_numbers(self) -> None:
        array = (self.random.normal(size=(2, 3, 5)) + 1j * self.random.normal(size=(2, 3, 5))).astype("c8")
        for name, code in [("f32", "c8"), ("f64", "c16"), ("float", "c16")]:
            for stored, order in [(code, "C"), (">c16", "F"), ("c8", "F")]:
                with self.subTest((name, stored, order)):
                    self.write("a.npy", encoded(np.array(array, stored, order=order)))
                    self.copy(f"Complex<{name}>, A, B, C", "a.npy", "b.npy")
                    self.assertEqual(self.read("b.npy"), encoded(array.astype(code)))
        self.write("a.npy", encoded(np.array([1e300j])))
        self.expect_refusal("Complex<f32>, N", "a.npy", "fit f32")
        self.write("a.npy", encoded(np.ones(4, "c8"))[:-4])
        self.expect_refusal("Complex<f32>, N", "a.npy", "truncated")

    def test_real_numbers_are_the_real_parts_of_a_complex_array(self) -> None:
        array = np.arange(6).reshape(3, 2)
        for code, order in [("f4", "C"), ("i2", "F")]:
            self.write("a.npy", encoded(np.array(array, code, order=order)))
            self.expect_equal(self.load("Complex<f32>, H, W", "a.npy"), array + 0j)
        self.expect_refusal("Complex<f32>, N", "a.npy", "3 x 2")

    def test_complex_numbers_in_other_files(self) -> None:
        array = np.array([1 + 2j, -3.5j], "c8")
        np.savez(self.folder / "a.npz", z=array)
        self.copy("Complex<f32>, N", "a.npz", "b.npz:w")
        self.assertEqual(encoded(np.load(self.folder / "b.npz")["w"]), encoded(array))
        self.copy("Complex<f32>, N", "b.npz", "c.csv")
        self.assertEqual(self.read("c.csv").split()[0], b"re,im")
        self.expect_equal(self.load("Complex<f32>, N", "c.csv"), array)

    def test_only_the_built_in_type_is_saved_as_complex(self) -> None:
        self.program("struct Complex\n    re f32\n    im f32\n"
                     'save("own.npy", [Complex(1.0, 2.0)])\nsave("built_in.npy", [Complex<f32>(1.0, 2.0)])\n')
        self.expect_equal(self.numpy("own.npy"), [[1, 2]])
        self.expect_equal(self.numpy("built_in.npy"), [1 + 2j])

    def test_an_array_may_be_empty(self) -> None:
        self.write("a.npy", encoded(np.zeros((0, 3))))
        self.assertEqual(self.load("f32, N, 3", "a.npy").shape, (0, 3))

    def test_a_value_that_would_change_is_named(self) -> None:
        for element, value, code, cause in [
            ("u8", 256, "i4", "fit u8"), ("u64", -1, "i1", "fit u64"), ("i64", 2**63, "u8", "fit i64"),
            ("i32", 2.5, "f4", "whole"), ("i32", np.nan, "f8", "whole"), ("i64", 2.0**63, "f8", "fit i64"),
            ("f32", 1e300, "f8", "fit f32"), ("bool", 2, "u1", "fit bool"), ("u8", np.inf, "f4", "fit u8"),
        ]:
            with self.subTest((element, value)):
                array = np.ones((2, 3), code, order="F")
                array[1, 2] = value
                self.write("a.npy", encoded(array))
                self.expect_refusal(f"{element}, H, W", "a.npy", "[1, 2]", cause)

    def test_what_is_not_an_array_of_numbers_is_named(self) -> None:
        archive = io.BytesIO()
        np.savez(archive, np.ones(2))
        for contents, cause in [
            (encoded(np.ones(2, "c8")), "Complex<f32>"), (encoded(np.array(["a"])), "strings"),
            (encoded(np.array([None])), "Python objects"), (encoded(np.ones(2, "f4,i4")), "records"),
            (encoded(np.array(1.0)), "no axes"), (encoded(np.ones((2, 2))), "2 x 2"),
            (archive.getvalue(), ".npz"), (b"", "empty"), (b"1,2,3,4,5,6\n", "start as a .npy"),
            (encoded(np.ones(2)) * 2, "more than one array"),
        ]:
            with self.subTest(cause):
                self.write("a.npy", contents)
                self.expect_refusal("f32, N", "a.npy", cause)

    def test_a_truncated_file_is_refused(self) -> None:
        whole = encoded(np.ones(4))
        for length in (3, 9, 40, 128, len(whole) - 1):
            self.write("a.npy", whole[:length])
            self.expect_refusal("f32, N", "a.npy", "truncated")

    def test_a_header_is_not_believed(self) -> None:
        for shape, cause in [
            ("(1000000, 1000000000)", "truncated"), (f"({2**62}, {2**62})", "more than any file"),
            (f"(0, {2**62})", "overflows"), (f"({2**64}, 1)", "byte"), ("(-1, 2)", "byte 61"),
        ]:
            with self.subTest(shape):
                self.write("a.npy", with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}"))
                self.expect_refusal("f32, H, W", "a.npy", cause)

    def test_headers_of_other_writers(self) -> None:
        self.write("a.npy", with_header('{"shape":(2L,),"fortran_order":False,"descr":"<u1"}\n', b"\7\t"))
        self.expect_equal(self.load("i32, N", "a.npy"), [7, 9])

    def test_a_pipe_is_read(self) -> None:
        os.mkfifo(self.folder / "a.npy")
        threading.Thread(target=self.write, args=("a.npy", encoded(np.arange(9000))), daemon=True).start()
        self.expect_equal(self.load("i32, N", "a.npy"), np.arange(9000))
