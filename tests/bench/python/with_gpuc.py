import sys

import gpuc
import numpy as np

SOURCE = """
public fn saxpy(a f32, x Array<f32, N>, y out Array<f32, N>)
    forall i in 0..N
        y[i] += a * x[i]
"""
saxpy = gpuc.compile(SOURCE, device=sys.argv[1]).saxpy
x, y = gpuc.array(np.ones(64, "f4")), gpuc.array(np.ones(64, "f4"))


def call():
    saxpy(2.0, x, y)


def result():
    return np.asarray(y)[0]
