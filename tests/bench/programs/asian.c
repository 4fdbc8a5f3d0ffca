// Paths go through each loop in batches, so that it vectorises, with glibc's vector functions.
#include "asian.h"

#include <math.h>

enum {
    FIXINGS = 252,
    BATCH = 64
};

#define DT (1.0F / FIXINGS)

static void draw_four(uint32_t first_path, uint32_t block, float z[4][BATCH])
{
#pragma omp simd
    for (uint32_t lane = 0; lane < BATCH; lane++) {
        uint32_t c0 = first_path + lane, c1 = 0, c2 = block, c3 = 0x80000000;
#pragma GCC unroll 10
        for (uint32_t round = 0; round < 10; round++) {
            uint64_t first = (uint64_t)c0 * 0xD2511F53, second = (uint64_t)c2 * 0xCD9E8D57;
            c0 = (uint32_t)(second >> 32) ^ c1 ^ (7 + round * 0x9E3779B9);
            c2 = (uint32_t)(first >> 32) ^ c3 ^ (round * 0xBB67AE85);
            c1 = (uint32_t)second;
            c3 = (uint32_t)first;
        }
        float near = sqrtf(fabsf(2 * logf((float)(int32_t)(c0 >> 1 | 1) * 0x1p-31F)));
        float far = sqrtf(fabsf(2 * logf((float)(int32_t)(c2 >> 1 | 1) * 0x1p-31F)));
        const float radians = 3.14159265359F * 0x1p-31F;
        z[0][lane] = near * cosf((float)(int32_t)c1 * radians);
        z[1][lane] = near * cosf((float)(int32_t)(c1 - (1U << 30)) * radians);
        z[2][lane] = far * cosf((float)(int32_t)c3 * radians);
        z[3][lane] = far * cosf((float)(int32_t)(c3 - (1U << 30)) * radians);
    }
}

void openmp_asian(const float *market, uint32_t paths, double *sums)
{
    float spot = market[0], vol = market[1], rate = market[2];
    float drift = (rate - 0.5F * vol * vol) * DT, swing = vol * sqrtf(DT), discount = expf(-rate);
    for (int k = 0; k < 4; k++)
        sums[k] = 0;
#pragma omp parallel for reduction(+ : sums[:4])
    for (uint32_t first = 0; first < paths; first += BATCH) {
        float z[4][BATCH], walk[BATCH] = {0};
        float plain[BATCH] = {0}, by_walk[BATCH] = {0}, by_time[BATCH] = {0};
        for (uint32_t k = 0; k < FIXINGS; k++) {
            if (k % 4 == 0)
                draw_four(first, k / 4, z);
            float time = (float)(k + 1);
#pragma omp simd
            for (int lane = 0; lane < BATCH; lane++) {
                walk[lane] += z[k % 4][lane];
                float growth = expf(drift * time + swing * walk[lane]);
                plain[lane] += growth;
                by_walk[lane] += growth * walk[lane];
                by_time[lane] += growth * time;
            }
        }
        for (int lane = 0; lane < BATCH; lane++) {
            float value = discount * fmaxf(spot * plain[lane] * DT - 100, 0);
            float weight = value > 0 ? discount * DT : 0;
            sums[0] += value;
            sums[1] += weight * plain[lane];
            sums[2] += weight * spot * (sqrtf(DT) * by_walk[lane] - vol * DT * by_time[lane]);
            sums[3] += weight * spot * DT * by_time[lane] - value;
        }
    }
}
