"""What a call takes and gives, and what it refuses, on each kind of device."""
import array
import collections
import contextlib
import ctypes
import inspect
import io
import pickle
import unittest
import warnings
from types import SimpleNamespace

import gpuc
import numpy as np
from numpy.testing import assert_array_equal

SOURCE = """
use system.math

struct Particle implements Accelerable
    mass f32
    place Vec3<f32>
    age int

struct Sparse implements Accelerable
    data List<f32>
    indices List<int>
    indptr List<int>

// Adds `a` times `x`
// to `y`.
@independent
gpu fn add(a f32, x Array<f32, N>, y out Array<f32, N>)
    let i = kernel.global_idx.x
    if i < N: y[i] += a * x[i]

public fn saxpy(a f32, x Array<f32, N>, y out Array<f32, N>)
    y += a * x

public fn number(grid out Array<f32, H, W>)
    forall x, y in 0..W, 0..H
        grid[y, x] += (10 * y + x) as f32

public fn doubled(counts Array<int, N>, levels Array<float, N>) Array<int, N>
    counts * 2 + levels as int

public fn count_up(counts out Array<int, N>, times int)
    gpu var next = Array<int, N>()
    for _ in 0..times
        next = counts + 1
        swap(counts, next)

public fn clear(values out Array<f32, N>)
    gpu let zeros = Array<f32, N>()
    values = zeros

public fn shift(points out Array<Vec3<f32>, N>, by Vec3<f32> = Vec3<f32>(1.0, 2.0, 3.0))
    points += by

public fn age(particles out Array<Particle, N>)
    forall i in 0..N
        particles[i].age += 1
        particles[i].place.z = particles[i].mass

public fn older(p Particle, years out int, lambda int = 2 * 3) Particle
    years += lambda
    Particle(p.mass, p.place, p.age + years)

public fn turned(m Mat2<f32>, ms Array<Mat2<f32>, N>) Array<Mat2<f32>, N>
    m * ms

public fn squares(zs Array<Complex<f32>, N>, by Complex<f32>) Array<Complex<f32>, N>
    zs * zs * by

public fn row_sums(m Sparse) Array<f32, R>
    gpu var sums = Array<f32, m.indptr.length() - 1>()
    forall row in 0..sums.length()
        for k in m.indptr[row]..m.indptr[row + 1]
            sums[row] += m.data[k]
    sums

public fn reverse(values out Array<i16, N>) Array<bool, N>
    var moved = Array<bool, N>()
    for i in 0..N / 2
        let kept = values[i]
        values[i] = values[N - 1 - i]
        values[N - 1 - i] = kept
        moved[i] = true
    moved

public fn describe(name String, small u8, large u64, flag bool, half f32) String
    f"{name} {small} {large} {flag} {half}"

public fn total<T>(values Array<T, N>, start T) T
    start + values.sum()

public fn copied<T>(values Array<T, N>, extra int = 1) Array<T, M>
    gpu var copy = Array<T, N + extra>()
    forall i in 0..N
        copy[i] = values[i]
    copy

struct Summary
    mean f32
    size int
    spread Mat2<f32>

public fn summary(m Mat2<f32>) Summary
    Summary(1.5, 5, m)

public fn sum_of<T>(a T, b T) T
    a + b

public fn with_null() String
    "a\\0b"

public fn negated(mask Array<bool, N>, result out host Array<bool, N>)
    forall i in 0..N
        result[i] = not mask[i]

public fn last(values Array<f32, N>) f32
    values[N - 1]

public fn last_on_host(values host Array<f32, N>) f32
    values[N - 1]

public fn first_half(values Array<f16, N>) f16
    values[0]

fn announced() int
    println("worked out")
    3

public fn tally(counts out Array<int, 2> = [1, 2], by int = announced()) int
    counts += by
    counts.sum()

public fn apply(f fn(f32) f32) f32
    f(1.0)
"""

PARTICLE = np.dtype([("age", "i8"), ("place", "f4", 3), ("mass", "f4")])


class OnlyDLPack:
    """As a tensor of PyTorch is, with DLPack's first version."""

    def __init__(self, values):
        self.values = values
        self.ndim = values.ndim

    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


def floats(*values):
    return np.array(values, "f4")


class Arguments(unittest.TestCase):
    device = "vulkan"

    @classmethod
    def setUpClass(cls):
        cls.k = gpuc.compile(SOURCE, device=cls.device)

    def refuses(self, kind, text, function, *arguments, **named):
        with self.assertRaises(kind) as caught:
            function(*arguments, **named)
        self.assertIn(text, str(caught.exception))

    def test_arrays_of_every_library(self):
        x = floats(1, 2)
        for y in (floats(10, 20), array.array("f", [10, 20]), (ctypes.c_float * 2)(10, 20),
                  OnlyDLPack(floats(10, 20)), floats(10, 20).astype(">f4"),
                  gpuc.array(floats(10, 20)),
                  np.frombuffer(bytearray(b"." + floats(10, 20).tobytes()), "f4", offset=1)):
            with self.subTest(type(y)):
                self.k.saxpy(2, OnlyDLPack(x), y)
                assert_array_equal(getattr(y, "values", y), [12, 24])

    def test_views(self):
        whole = np.zeros((3, 4), "f4")
        self.k.number(whole.T[::-2])
        assert_array_equal(whole, [[0, 10, 0, 0], [0, 11, 0, 1], [0, 12, 0, 2]])
        self.k.saxpy(1.0, np.broadcast_to(np.float32(5), 4), whole[1])
        self.k.saxpy(1.0, whole[1, 1::2], whole[1, ::2])
        assert_array_equal(whole[1], [21, 16, 11, 6])
        self.k.saxpy(1.0, floats(), floats())

    def test_a_function_may_swap_or_replace_an_out_array(self):
        for times in (2, 3):
            for counts in (np.array([1, 5], "i4"), np.array([1, 5]), gpuc.array([1, 5])):
                self.k.count_up(counts, times)
                assert_array_equal(counts, [1 + times, 5 + times])
        values = floats(1, 2)
        self.k.clear(values)
        assert_array_equal(values, [0, 0])

    def test_a_resident_array_keeps_its_dtype_and_shape_in_every_layout(self):
        source = np.zeros((2, 3), "f4")
        points = gpuc.array(source)
        source[:] = 100
        self.k.shift(points)
        self.k.number(points)
        self.k.shift(points, by=[0, 0, 0.5])
        self.assertEqual((points.shape, points.dtype, len(points)), ((2, 3), np.float32, 2))
        assert_array_equal(pickle.loads(pickle.dumps(points)), [[1, 3, 5.5], [11, 13, 15.5]])
        points.assign(source)
        gpuc.compile(SOURCE, device="reference").shift(points)
        assert_array_equal(points.numpy()[1], [101, 102, 103])

    def test_a_result_is_where_the_arguments_are(self):
        on_host = self.k.doubled(np.array([1, 2]), np.array([0.5, 1.0]))
        resident = self.k.doubled(gpuc.array([1, 2]), floats(0.5, 1))
        self.assertEqual((type(on_host), type(resident)), (np.ndarray, gpuc.Array))
        assert_array_equal(on_host, [2, 5])
        assert_array_equal(self.k.doubled(resident, floats(0, 0)), [4, 10])

    def test_structs(self):
        particles = np.array([(7, (1, 2, 3), 0.5)], PARTICLE)
        resident = gpuc.array(particles)
        for given in (particles, resident):
            self.k.age(given)
            self.assertEqual(np.asarray(given).tobytes(),
                             np.array([(8, (1, 2, 0.5), 0.5)], PARTICLE).tobytes())
        fields = {"age": 8, "mass": 0.5, "place": (1, 2, 0.5)}
        record = collections.namedtuple("Record", fields)(**fields)
        for given in (particles[0], fields, SimpleNamespace(**fields), record,
                      (0.5, [1, 2, 0.5], 8)):
            result, years = self.k.older(given, 1)
            self.assertEqual((result.age, result.mass, list(result.place), years),
                             (15, 0.5, [1, 2, 0.5], 7))
        matrix = SimpleNamespace(data=floats(1, 2, 4), indices=np.array([0, 1, 1]),
                                 indptr=np.array([0, 2, 3]))
        for given in (matrix, vars(matrix), tuple(vars(matrix).values())):
            assert_array_equal(self.k.row_sums(given), [3, 4])

    def test_a_result_may_have_fields_with_the_names_of_numpys_methods(self):
        summary = pickle.loads(pickle.dumps(self.k.summary([[1, 2], [3, 4]])))
        self.assertEqual((summary.mean, summary.size, summary.spread.tolist()),
                         (1.5, 5, [[1, 2], [3, 4]]))

    def test_a_default_is_worked_out_for_each_call_that_needs_it(self):
        with contextlib.redirect_stdout(io.StringIO()) as out:
            tally = gpuc.compile(SOURCE, device=self.device).tally
            self.assertEqual([tally(), tally(by=1), tally()], [9, 5, 9])
        self.assertEqual(out.getvalue(), "worked out\n" * 2)

    def test_any_byte_but_zero_is_true(self):
        result = np.zeros(4, bool)
        self.k.negated(np.array([255, 2, 1, 0], "u1").view(bool), result)
        self.assertEqual(result.tobytes(), bytes([0, 0, 0, 1]))

    def test_a_large_array_that_falls_back_to_the_host_is_a_warning(self):
        large = np.ones(10**5, "f4")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.k.last(large[:10])
            self.k.last_on_host(large)
            self.assertEqual(self.k.last(large), 1)
        self.assertEqual([(each.category, each.filename) for each in caught],
                         [(gpuc.PerformanceWarning, __file__)])

    def test_a_function_that_host_code_cannot_run_says_why(self):
        self.refuses(gpuc.CompileError, "f16", self.k.first_half, np.ones(1, "f2"))

    def test_matrices_and_complex_numbers_are_numpys(self):
        m, ms = np.array([[1, 2], [3, 4]]), np.arange(8, dtype="f4").reshape(2, 2, 2)
        assert_array_equal(self.k.turned(m, ms), m @ ms)
        zs = np.array([1 + 2j, 3j], "c8")
        squares = self.k.squares(zs, 1j)
        self.assertEqual(squares.dtype, np.complex64)
        assert_array_equal(squares, zs * zs * 1j)

    def test_host_arrays(self):
        for values in (np.array([1, 2, 3], "i2"), gpuc.array([1, 2, 3], "i2")):
            assert_array_equal(self.k.reverse(values), [True, False, False])
            assert_array_equal(values, [3, 2, 1])

    def test_values(self):
        self.assertEqual(self.k.describe("é{x}", np.int64(255), 2**64 - 1, np.True_, half=0.1),
                         f"é{{x}} 255 {2**64 - 1} true 0.1")
        self.assertEqual(self.k.with_null(), "a\0b")
        points = np.zeros((1, 3), "f4")
        self.k.shift(points, OnlyDLPack(floats(4, 5, 6)))
        self.k.saxpy(OnlyDLPack(np.array(0.5)), floats(2, 2, 2), points[0])
        assert_array_equal(points, [[5, 6, 7]])

    def test_generic_functions(self):
        self.assertEqual(self.k.total(floats(1, 2), 1), 4)
        self.assertEqual(self.k.total(np.array([2**40, 1]), start=1), 2**40 + 2)
        assert_array_equal(self.k.total(np.ones((5, 2), "f4"), (0, 1)), [5, 6])
        self.assertEqual(self.k.copied(np.array([200], "u1")).tobytes(), bytes([200, 0]))
        copy = self.k.copied(np.array([(7, (1, 2, 3), 0.5)], PARTICLE), T="Particle", extra=0)
        assert_array_equal(copy["place"], [[1, 2, 3]])
        assert_array_equal(self.k.sum_of((1, 2), (0.5, 0)), [1.5, 2])
        self.refuses(TypeError, "`T`", self.k.copied, np.zeros(1, PARTICLE))
        self.refuses(gpuc.CompileError, "bool", self.k.total, np.array([True]), True)

    def test_a_gpu_fn(self):
        y = floats(1, 1, 1)
        self.k.add(2.0, floats(1, 2, 3), y, grid=2, block=(2, 1))
        assert_array_equal(y, [3, 5, 7])
        self.refuses(TypeError, "`grid=`", self.k.add, 2.0, y, y.copy(), block=1)

    def test_signatures(self):
        self.assertEqual(str(inspect.signature(self.k.older)),
                         "(p: Particle, years: int, lambda_: int = 2 * 3)")
        self.assertEqual(self.k.add.__doc__, "Adds `a` times `x`\nto `y`.")
        self.assertEqual(self.k.older((1, (0, 0, 0), 0), lambda_=1, years=2)[1], 3)
        self.refuses(TypeError, "`y`", self.k.saxpy, 1.0, floats())
        self.refuses(TypeError, "`z`", self.k.saxpy, 1.0, z=floats())
        self.refuses(TypeError, "`a` twice", self.k.saxpy, 1.0, a=1.0)
        self.refuses(TypeError, "takes a function", self.k.apply, abs)
        self.refuses(AttributeError, "`saxby`", getattr, self.k, "saxby")

    def test_wrong_arrays(self):
        x, y = floats(1, 2), floats(3, 4, 5)
        frozen = floats(1, 2)
        frozen.flags.writeable = False
        resident, negated = gpuc.array(x), OnlyDLPack(frozen)
        negated.is_neg = lambda: True
        for kind, text, arguments in [
            (TypeError, "`x` takes f32 (float32), not float64", (np.ones(2), x)),
            (TypeError, "`x` takes f32", (gpuc.array([1, 2]), x)),
            (TypeError, "`x` takes an array, not list", ([1.0, 2.0], x)),
            (TypeError, "`x` has a mask", (np.ma.array(frozen), x)),
            (TypeError, "`x` is a negated view", (negated, x)),
            (ValueError, "`x` has the shape (1, 2)", (frozen[None], x)),
            (ValueError, "`y` has size 3 where 2", (x, y)),
            (ValueError, "`y` is an `out` parameter, but its array is read-only", (x, frozen)),
            (ValueError, "read-only", (x, memoryview(frozen))),
            (ValueError, "`y` is an `out` parameter, and shares elements with `x`", (y[:2], y[1:])),
            (ValueError, "shares elements", (resident, resident)),
            (ValueError, "elements overlap", (x, np.lib.stride_tricks.as_strided(y, (2,), (0,)))),
        ]:
            with self.subTest(text):
                self.refuses(kind, text, self.k.saxpy, 1.0, *arguments)
        assert_array_equal(y, [3, 4, 5])
        self.refuses(OverflowError, "`counts[1]` is 4294967296", self.k.doubled,
                     np.array([0, 2**32]), x)
        self.refuses(ValueError, "`levels[0]` is 0.1", self.k.doubled, np.array([0]),
                     np.array([0.1]))
        self.refuses(TypeError, "`particles` has the fields mass", self.k.age,
                     np.zeros(1, [("mass", "f4")]))
        self.refuses(ValueError, "`points`", self.k.shift, np.zeros((2, 4), "f4"))
        self.refuses(TypeError, "`m` needs the field `data`", self.k.row_sums, {})

    def test_wrong_values(self):
        good = {"name": "", "small": 0, "large": 0, "flag": True, "half": 0.0}
        for kind, name, value in [
            (OverflowError, "small", 256), (OverflowError, "large", -1), (TypeError, "small", 1.0),
            (TypeError, "flag", 1), (TypeError, "half", "1"), (TypeError, "half", 1j),
            (OverflowError, "half", 1e39), (OverflowError, "half", 2**24 + 1),
            (TypeError, "half", np.longdouble(2) ** 2000),
            (TypeError, "name", b""), (ValueError, "name", "\udc80"),
            (ValueError, "name", "a\0b"),
        ]:
            with self.subTest(name=name, value=value):
                self.refuses(kind, f"`{name}`", self.k.describe, **good | {name: value})
        self.refuses(ValueError, "`by` takes Vec3<f32>", self.k.shift, np.zeros((1, 3), "f4"),
                     (1, 2))


class OnTheProcessor(Arguments):
    device = "cpu"


class OnTheReference(Arguments):
    device = "reference"
