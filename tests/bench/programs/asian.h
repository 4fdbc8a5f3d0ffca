// The Asian call of asian.comp, in C with OpenMP.
#ifndef BENCH_ASIAN_H
#define BENCH_ASIAN_H

#include <stdint.h>

// `market` is spot, volatility and rate. `paths` is a multiple of 64. Sets four sums.
void openmp_asian(const float *market, uint32_t paths, double *sums);

#endif
