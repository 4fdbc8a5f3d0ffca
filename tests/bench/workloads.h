// The kernels that the benchmark times, each as a `forall`, as GLSL and as C.
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "baseline.h"

enum {
    MAX_TUNED = 6,
    MAX_SWEPT = 16,
};

// programs/NAME.comp. Its specialization constants are the size, then `tile`, then `group`.
typedef struct {
    const char *name;
    uint32_t tile[2]; // the iterations of one thread
    uint32_t group[2];
    uint32_t features; // that it needs
} Glsl;

typedef struct {
    uint32_t n[2];                // along each axis: for the usual size, and for ten times the work
    Glsl tuned[MAX_TUNED];        // the fastest counts
    const char *swept[MAX_SWEPT]; // what --sweep tries in place of the compiler's choices
} DeviceClass;

typedef struct {
    const char *name;
    bool in_mean; // counts towards the geometric mean
    uint32_t axes;
    uint32_t border; // elements at each end that are left alone
    // In the order of the GLSL's bindings. The result is last, and may be a reduction's target.
    const char *buffers[MAX_BUFFERS];
    uint32_t element_words; // 0 for 1
    uint32_t result_words;  // if the result has a size of its own; it then starts as zeros
    bool of_integers;       // u32, and not f32 from 0 to 1
    float tolerance;        // as a share of the expected value, or of 1 if that is more
    // The share of results that may differ. Fused arithmetic changes when a chaotic orbit escapes.
    double may_differ;
    void (*in_c)(void *const *buffers, size_t n); // also the source of the expected results
    Glsl plain;
    DeviceClass software, hardware;
} Workload;

extern const Workload WORKLOADS[];
extern const size_t WORKLOAD_COUNT;

#endif
