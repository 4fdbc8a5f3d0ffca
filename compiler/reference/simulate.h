// Runs one launch on the interpreter, with every check made and every race looked for.
#ifndef REFERENCE_SIMULATE_H
#define REFERENCE_SIMULATE_H

#include "core/backend.h"
#include "vm/assemble.h"

enum {
    REFERENCE_WARP_SIZE = 32,
    MAX_WARP_SIZE = 128, // as in Vulkan
};

typedef struct {
    const gpuc_kernel *kernel;      // whose context is its KernelSource
    const gpuc_launch_desc *launch; // not empty
    void *const *contents;          // of each buffer, laid out as declared; null for its `state`
    uint32_t warp_size;
    bool backwards; // the last thread runs first
    bool silent;    // traces are dropped
    // Optional. For each element of each reduction's target: receives the sum of the magnitudes of
    // the terms of a float sum.
    double *const *magnitudes;
} Simulation;

// Stops at the first fault, reports it, and gives GPUC_FAULT.
gpuc_status simulate(const Simulation *simulation);

#endif
