"""system.fft, against SciPy in a wider type."""
import numpy as np
import scipy.fft

from harness import Array, DataTest

# One run takes all the shapes, each from the start of one list of numbers.
PROGRAM = """use system.fft
fn main(numbers Array<{element}, N>, shapes Array<int, S, 3>)
    for k in 0..S
        var x = Array<{element}, shapes[k, 0], shapes[k, 1]>()
        for i in 0..x.length()
            x[i] = numbers[i]
        {side}let a = x
        let axis = shapes[k, 2]
        save(f"forward{{k}}.npy", fft(a) if axis == 2 else fft(a, axis: axis))
        save(f"backward{{k}}.npy", ifft(a) if axis == 2 else ifft(a, axis: axis))
"""

BOTH = 2
LINES = [(1, n, 1) for n in [*range(1, 18), 32, 60, 64, 77, 143, 199, 211, 343, 512, 1000, 2 * 211]]
GRIDS = [(12, 20, BOTH), (13, 33, BOTH), (32, 3, 0), (3, 32, -1),
         (211, 3, 0), (3, 211, 1), (17, 192, 1)]
LARGE = [(1, 1 << 16, 1), (1, 44100, 1), (1, 70001, 1), (397, 14, 0)]


class Fft(DataTest):
    def expect_near(self, name: str, wanted: Array, code: str) -> None:
        found = self.numpy(name)
        self.assertEqual((found.dtype, found.shape), (np.dtype(code), wanted.shape))
        error = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
        self.assertLess(error, 4 * np.finfo(code).eps)

    def compare(self, element: str, device: str, shapes: list[tuple[int, int, int]],
                side: str = "gpu ") -> None:
        code = "c8" if "32" in element else "c16"
        count = max(height * width for height, width, _ in shapes)
        numbers = self.random.normal(size=2 * count).view("c16").astype(code)
        numbers = numbers if "Complex" in element else numbers.real
        np.savez(self.folder / "in.npz", numbers=numbers, shapes=shapes)
        self.program(PROGRAM.format(element=element, side=side),
                     f"numbers=in.npz shapes=in.npz --device {device}")
        for k, (height, width, axis) in enumerate(shapes):
            with self.subTest(element=element, shape=(height, width), axis=axis):
                x = numbers[:height * width].reshape(height, width).astype(np.clongdouble)
                axes = (0, 1) if axis == BOTH else (axis,)
                self.expect_near(f"forward{k}.npy", scipy.fft.fftn(x, axes=axes), code)
                self.expect_near(f"backward{k}.npy", scipy.fft.ifftn(x, axes=axes), code)

    def test_on_the_cpu_device(self) -> None:
        self.compare("Complex<f64>", "cpu", LINES + GRIDS + LARGE)

    def test_on_vulkan(self) -> None:
        self.compare("Complex<f32>", "vulkan", LINES + GRIDS + LARGE)

    def test_real_numbers_with_every_index_checked(self) -> None:
        self.compare("f32", "reference", LINES + GRIDS)

    def test_on_the_host(self) -> None:
        self.compare("float", "reference", LINES + GRIDS, side="")
        self.compare("Complex<f32>", "reference", LINES + GRIDS, side="")
