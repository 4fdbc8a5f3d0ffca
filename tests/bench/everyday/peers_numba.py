#!/usr/bin/env python3
"""The loops of this folder as one would write them for Numba. It is used as peers.c is."""
import sys
import time

import numpy as np
from numba import njit, prange

from loops import LAPS

F = np.float32
parallel = njit(parallel=True, fastmath=True, error_model="numpy", cache=False)


def scrambled(count, seed=0):
    bits = (np.arange(count, dtype=np.uint32) + np.uint32(seed + 1)) * np.uint32(2891336453)
    return (((bits ^ bits >> 16) * np.uint32(747796405)) >> 20).astype(F) / F(4096)


def inputs(*shapes):
    return [scrambled(np.prod(shape), seed).reshape(shape) for seed, shape in enumerate(shapes)]


@parallel
def axpy(x, y, out):
    for i in prange(len(x)):
        out[i] = F(1.5) * x[i] + y[i]


@parallel
def add_matrices(a, b, out):
    for i in prange(len(a)):
        for j in range(len(a)):
            out[i, j] = a[i, j] + b[i, j]


@parallel
def temporary(x, out):
    n = len(x)
    squares = np.empty_like(x)
    for i in prange(n):
        squares[i] = x[i] * x[i]
    for i in prange(n):
        out[i] = squares[i] + squares[n - 1 - i]


@parallel
def log_likelihood(score, label, out):
    for i in prange(len(score)):
        p = F(1) / (F(1) + np.exp(F(4) - F(8) * score[i]))
        out[i] = -label[i] * np.log(p) - (F(1) - label[i]) * np.log(F(1) - p)


@parallel
def jacobi(a, out):
    for i in prange(1, len(a) - 1):
        for j in range(1, len(a) - 1):
            out[i, j] = F(0.25) * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]) + a[i, j]


@parallel
def heat(a, out):
    for i in prange(1, len(a) - 1):
        for j in range(1, len(a) - 1):
            for k in range(1, len(a) - 1):
                out[i, j, k] = F(0.4) * a[i, j, k] + F(0.1) * (
                    a[i - 1, j, k] + a[i + 1, j, k] + a[i, j - 1, k] + a[i, j + 1, k]
                    + a[i, j, k - 1] + a[i, j, k + 1])


@parallel
def blur(a, weights, out):
    last = len(a) - 1
    for y in prange(len(a)):
        for x in range(len(a)):
            total = F(0)
            for v in range(9):
                row = min(max(np.int64(y) + v - 4, 0), last)
                for u in range(9):
                    total += weights[v, u] * a[row, min(max(x + u - 4, 0), last)]
            out[y, x] = total


@parallel
def fir(signal, taps, out):
    for i in prange(len(out)):
        total, window = F(0), signal[i:]
        for k in range(64):
            total += taps[k] * window[k]
        out[i] = total


@parallel
def transpose(a, out):
    for i in prange(len(a)):
        for j in range(len(a)):
            out[i, j] = a[j, i]


@njit(fastmath=True)
def multiply_row(row, a, b):
    row[:] = 0
    for k in range(len(a)):
        factor = a[k]
        for j in range(len(row)):
            row[j] += factor * b[k, j]


@njit(fastmath=True)
def inner(x, y):
    total = F(0)
    for k in range(len(x)):
        total += x[k] * y[k]
    return total


@parallel
def product(a, b, out):
    for i in prange(len(a)):
        multiply_row(out[i], a[i], b)


@parallel
def batched_product(a, b, out):
    for batch in prange(len(a)):
        for i in range(a.shape[1]):
            row = out[batch, i]
            multiply_row(row, a[batch, i], b[batch])
            for j in range(len(row)):
                row[j] = max(row[j] - F(1), F(0))


@parallel
def gram(a, out):
    for i in prange(len(a)):
        for j in range(len(a)):
            out[i, j] = inner(a[i], a[j])


@parallel
def matrix_vector(a, x, out):
    for i in prange(len(a)):
        out[i] = inner(a[i], x)


@parallel
def column_means(a, out):
    sums = np.zeros_like(out)
    for i in prange(len(a)):
        sums += a[i]
    out[:] = sums / F(len(a))


@parallel
def softmax(a, out):
    for i in prange(len(a)):
        highest, total = F(-1e30), F(0)
        for j in range(len(a)):
            highest = max(highest, a[i, j])
        for j in range(len(a)):
            total += np.exp(a[i, j] - highest)
        for j in range(len(a)):
            out[i, j] = np.exp(a[i, j] - highest) / total


@parallel
def layer_norm(x, gain, out):
    for i in prange(len(x)):
        mean, variance = F(0), F(0)
        for j in range(768):
            mean += x[i, j]
        centre = mean / F(768)
        for j in range(768):
            variance += (x[i, j] - centre) * (x[i, j] - centre)
        scale = F(1) / np.sqrt(variance / F(768) + F(1e-5))
        for j in range(768):
            out[i, j] = (x[i, j] - centre) * scale * gain[j] + F(1)


@parallel
def sparse_product(starts, columns, entries, x, out):
    for i in prange(len(x)):
        total = F(0)
        for k in range(starts[i], starts[i + 1]):
            total += entries[k] * x[columns[k]]
        out[i] = total


@parallel
def dot(x, y, out):
    total = 0.0
    for i in prange(len(x)):
        total += x[i] * y[i]
    out[0] = total


@parallel
def normalise(x):
    squares = 0.0
    for i in prange(len(x)):
        squares += x[i] * x[i]
    length = F(np.sqrt(squares))
    for i in prange(len(x)):
        x[i] /= length


@parallel
def histogram(x, out):
    parts = np.zeros((16, len(out)), np.int32)
    for part in prange(16):
        for value in x[part * len(x) // 16:(part + 1) * len(x) // 16]:
            parts[part, np.uint32(value * F(4096))] += 1
    out[:] = parts.sum(0)


@parallel
def gravity(x, y, z, out):
    for i in prange(len(x)):
        total = F(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            total += F(1) / np.sqrt(dx * dx + dy * dy + dz * dz + F(0.01))
        out[i] = total


@parallel
def nearest_centre(x, y, centres, out):
    for i in prange(len(x)):
        least, choice = F(1e30), 0
        for k in range(256):
            distance = abs(x[i] - centres[k, 0]) + abs(y[i] - centres[k, 1])
            if distance < least:
                least, choice = distance, k
        out[i] = choice


@parallel
def julia(out):
    n = len(out)
    for row in prange(n):
        for column in range(n):
            re, im, count = F(3) * F(column) / F(n) - F(1.5), F(2) * F(row) / F(n) - F(1), 0
            while count < 256 and re * re + im * im < F(4):
                re, im = re * re - im * im - F(0.8), F(2) * re * im + F(0.156)
                count += 1
            out[row, column] = count


def sparse_matrix(n):
    entries = np.arange(32 * n + 16)
    starts = 32 * np.arange(n + 1) + (scrambled(n + 1) * 16).astype(int)
    columns = (entries // 32 + (scrambled(len(entries)) * 1024).astype(int)) % n
    return starts.astype(np.uint32), columns.astype(np.uint32)


def arguments(name, n):
    """The last is the result."""
    square, cube, batch = (n, n), (n, n, n), (16, n, n)
    if name == "normalise":
        return inputs(n)
    *shapes, result = {
        "add_matrices": [square] * 3, "axpy": [n] * 3, "batched_product": [batch] * 3,
        "blur": [square, (9, 9), square], "column_means": [square, n], "dot": [n, n, 1],
        "fir": [n + 63, 64, n], "gram": [square] * 2, "gravity": [n] * 4, "heat": [cube] * 2,
        "histogram": [n, 4096], "jacobi": [square] * 2, "julia": [square],
        "layer_norm": [(n, 768), 768, (n, 768)], "log_likelihood": [n] * 3,
        "matrix_vector": [square, n, n], "nearest_centre": [n, n, (256, 2), n],
        "product": [square] * 3, "softmax": [square] * 2, "sparse_product": [32 * n + 16, n, n],
        "temporary": [n] * 2, "transpose": [square] * 2,
    }[name]
    first = sparse_matrix(n) if name == "sparse_product" else ()
    return [*first, *inputs(*shapes), np.zeros(result, F)]


def main(name, size, rounds):
    step, arrays = globals()[name], arguments(name, int(size))
    laps = []
    for _ in range(LAPS):
        start = time.perf_counter()
        for _ in range(int(rounds)):
            step(*arrays)
        laps.append(time.perf_counter() - start)
    result = arrays[-1].ravel().astype(np.float64)
    print(min(laps) / int(rounds) * 1e3, result @ (np.arange(len(result)) % 5 + 1))


if __name__ == "__main__":
    main(*sys.argv[1:])
