import numba
import numpy as np


@numba.njit(parallel=True, cache=True)
def saxpy(a, x, y):
    for i in numba.prange(len(x)):
        y[i] += a * x[i]


x, y = np.ones(64, "f4"), np.ones(64, "f4")


def call():
    saxpy(2.0, x, y)


def result():
    return y[0]
