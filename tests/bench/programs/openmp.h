// The benchmark's kernels in C with OpenMP. Each takes the buffers of its GLSL.
#ifndef BENCH_OPENMP_H
#define BENCH_OPENMP_H

#include <stddef.h>

void openmp_saxpy(void *const *buffers, size_t n);
void openmp_stencil(void *const *buffers, size_t n);
void openmp_matmul(void *const *buffers, size_t n);
void openmp_mandelbrot(void *const *buffers, size_t n);
void openmp_sum(void *const *buffers, size_t n);
void openmp_histogram(void *const *buffers, size_t n);
void openmp_nbody(void *const *buffers, size_t n);

#endif
