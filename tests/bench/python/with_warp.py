import os

import warp as wp

wp.config.quiet = True
wp.config.enable_backward = False
wp.config.kernel_cache_dir = os.environ["WARP_CACHE_PATH"]


@wp.kernel
def saxpy(a: float, x: wp.array(dtype=float), y: wp.array(dtype=float)):
    i = wp.tid()
    y[i] += a * x[i]


x, y = wp.ones(64, dtype=float), wp.ones(64, dtype=float)


def call():
    wp.launch(saxpy, 64, [2.0, x, y])


def result():
    return y.numpy()[0]
