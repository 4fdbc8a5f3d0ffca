#include "openmp.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

void openmp_saxpy(void *const *buffers, size_t n)
{
    const float *restrict xs = buffers[0];
    float *restrict ys = buffers[1];
#pragma omp parallel for simd
    for (size_t i = 0; i < n; i++)
        ys[i] = 2.5F * xs[i] + ys[i];
}

void openmp_stencil(void *const *buffers, size_t n)
{
    const float *restrict src = buffers[0];
    float *restrict dst = buffers[1];
#pragma omp parallel for
    for (size_t y = 1; y < n - 1; y++) {
        for (size_t i = y * n + 1; i < y * n + n - 1; i++)
            dst[i] = 0.2F * (src[i] + src[i - 1] + src[i + 1] + src[i - n] + src[i + n]);
    }
}

// The order of loops that a C programmer would choose, in which the innermost vectorises.
void openmp_matmul(void *const *buffers, size_t n)
{
    const float *restrict a = buffers[0], *restrict b = buffers[1];
    float *restrict c = buffers[2];
#pragma omp parallel for
    for (size_t y = 0; y < n; y++) {
        memset(&c[y * n], 0, n * sizeof *c);
        for (size_t k = 0; k < n; k++) {
            for (size_t x = 0; x < n; x++)
                c[y * n + x] += a[y * n + k] * b[k * n + x];
        }
    }
}

void openmp_mandelbrot(void *const *buffers, size_t n)
{
    float *steps = buffers[0];
    float step = (float)(3.0 / (double)n);
#pragma omp parallel for schedule(dynamic)
    for (size_t y = 0; y < n; y++) {
        for (size_t x = 0; x < n; x++) {
            float cr = (float)x * step - 2, ci = (float)y * step - 1.5F;
            float zr = 0, zi = 0;
            int k = 0;
            for (; k < 256 && zr * zr + zi * zi <= 4; k++) {
                float next = zr * zr - zi * zi + cr;
                zi = 2 * zr * zi + ci;
                zr = next;
            }
            steps[y * n + x] = (float)k;
        }
    }
}

void openmp_sum(void *const *buffers, size_t n)
{
    const float *xs = buffers[0];
    double total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (size_t i = 0; i < n; i++)
        total += xs[i];
    *(float *)buffers[1] += (float)total;
}

void openmp_histogram(void *const *buffers, size_t n)
{
    const uint32_t *data = buffers[0];
    uint32_t *bins = buffers[1];
#pragma omp parallel for reduction(+ : bins[:256])
    for (size_t i = 0; i < n; i++)
        bins[data[i] >> 24]++;
}

void openmp_nbody(void *const *buffers, size_t n)
{
    const float(*bodies)[4] = buffers[0];
    float(*pulls)[4] = buffers[1];
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) {
        float x = 0, y = 0, z = 0;
#pragma omp simd reduction(+ : x, y, z)
        for (size_t j = 0; j < n; j++) {
            float dx = bodies[j][0] - bodies[i][0], dy = bodies[j][1] - bodies[i][1];
            float dz = bodies[j][2] - bodies[i][2];
            float squared = dx * dx + dy * dy + dz * dz + 0.01F;
            float scale = bodies[j][3] / (squared * sqrtf(squared));
            x += dx * scale;
            y += dy * scale;
            z += dz * scale;
        }
        float share = 1 / (float)n;
        memcpy(pulls[i], (float[]){x * share, y * share, z * share, 0}, sizeof pulls[i]);
    }
}
