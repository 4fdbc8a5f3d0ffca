"""system.linalg, whole arrays and the samples that rest on them, against NumPy and SciPy."""
import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import scipy.special

from harness import PROGRAM_AT_FAULT, SAMPLES, Array, DataTest

DEVICES = ("vulkan", "cpu")

SOLVE = """use system.linalg
fn main(a Array<{0}, N, N>, b Array<{0}, N, R>, x out Array<{0}, N, R>)
    {2}let matrix = a
    {2}let sides = b
    x = {1}(matrix, sides)
"""

ALONG = """fn main(a Array<f32, A, B, C, D>, {outputs})
    gpu let values = a
{body}"""


class LinearAlgebra(DataTest):
    def save(self, **arrays: Array) -> str:
        np.savez(self.folder / "in.npz", **arrays)
        return " ".join(f"{name}=in.npz" for name in arrays)

    def expect_solved(self, function: str, element: str, a: Array, b: Array, error: float) -> None:
        for device, side in [("vulkan", "gpu "), ("reference", "gpu "), ("reference", "")]:
            with self.subTest(device=device, side=side, size=len(a)):
                self.program(SOLVE.format(element, function, side),
                             f"{self.save(a=a, b=b)} x=x.npy --device {device}")
                np.testing.assert_allclose(self.numpy("x.npy"), np.linalg.solve(a, b), 0, error)

    def test_lu_pivots_across_bands(self) -> None:
        for size, sides in [(1, 1), (64, 40), (75, 2)]:
            rotation = np.linalg.qr(self.random.normal(size=(size, size)))[0]
            b = self.random.normal(size=(size, sides))
            self.expect_solved("solve", "f64", rotation, b, 1e-12)

    def test_cholesky_across_bands(self) -> None:
        root = self.random.normal(size=(70, 70))
        a = root @ root.T / 70 + np.eye(70)
        self.expect_solved("solve_cholesky", "f32", a, self.random.normal(size=(70, 3)), 1e-5)

    def test_methods_along_each_axis(self) -> None:
        a = self.random.integers(-9, 9, size=(3, 5, 2, 7)).astype(np.float32)
        cases = [(name, axis) for name in ("sum", "mean", "min", "argmax") for axis in range(4)]
        outputs = ", ".join(
            f"{method}{axis} out Array<{'int' if method == 'argmax' else 'f32'}, "
            f"{', '.join('ABCD'.replace('ABCD'[axis], ''))}>" for method, axis in cases)
        body = "".join(f"    {name}{axis} = values.{name}(axis: {axis})\n" for name, axis in cases)
        files = " ".join(f"{method}{axis}=out.npz" for method, axis in cases)
        self.program(ALONG.format(outputs=outputs, body=body), f"{self.save(a=a)} {files}")
        found = np.load(self.folder / "out.npz")
        for method, axis in cases:
            wanted = getattr(a, method)(axis=axis)
            np.testing.assert_allclose(found[f"{method}{axis}"], wanted, atol=1e-6)

    def test_conjugate_gradient_sample(self) -> None:
        line = scipy.sparse.diags([-1, 2.1, -1], [-1, 0, 1], shape=(20, 20))
        matrix = scipy.sparse.kronsum(line, line, format="csr")
        b = self.random.normal(size=400)
        scipy.sparse.save_npz(self.folder / "a.npz", matrix)
        np.save(self.folder / "b.npy", b)
        words = ["run", str(SAMPLES / "conjugate_gradient.mi"), "data=a.npz", "indices=a.npz",
                 "indptr=a.npz", "b=b.npy", "x=x.npy"]
        wanted = scipy.sparse.linalg.spsolve(matrix, b)
        for device in DEVICES:
            self.gpuc(*words, "--device", device)
            np.testing.assert_allclose(self.numpy("x.npy"), wanted, atol=2e-5)
        self.assertIn("no solution", self.gpuc(*words, "limit=3", status=PROGRAM_AT_FAULT).stderr)

    def test_transformer_sample(self) -> None:
        length, width, hidden, heads = 19, 24, 40, 4
        shapes = {"attend": (width, 3 * width), "merge": (width, width),
                  "expand": (width, hidden), "shrink": (hidden, width)}
        weights = {name: self.random.normal(size=shape) / np.sqrt(shape[0])
                   for name, shape in shapes.items()}
        x = self.random.normal(size=(length, width))
        inputs = self.save(tokens=x, **weights)

        def norm(rows: Array) -> Array:
            centred = rows - rows.mean(1, keepdims=True)
            return centred / np.sqrt(rows.var(1, keepdims=True) + 1e-5)

        q, k, v = (norm(x) @ weights["attend"]).reshape(length, 3, heads, -1).transpose(1, 2, 0, 3)
        scores = q @ k.transpose(0, 2, 1) / np.sqrt(width / heads)
        mixed = scipy.special.softmax(np.where(np.tri(length), scores, -np.inf), axis=2) @ v
        x = x + mixed.transpose(1, 0, 2).reshape(x.shape) @ weights["merge"]
        inner = norm(x) @ weights["expand"]
        x = x + inner * scipy.special.ndtr(inner) @ weights["shrink"]
        for device in DEVICES:
            self.gpuc("run", str(SAMPLES / "transformer.mi"), *inputs.split(), "result=out.npy",
                      "--device", device)
            np.testing.assert_allclose(self.numpy("out.npy"), x, atol=1e-5)
