// The reference device: a backend of libgpuc that runs kernels on the interpreter.
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#include "vm/vm.h"

// Each kernel's context must be its KernelSource. A fault goes to the diagnostics there, with the
// spans of all that take part in it; the device then gives GPUC_FAULT without a site.
gpuc_status reference_device_create(const gpuc_device_desc *desc, gpuc_device **out);

bool reference_is_device(const gpuc_device *device);

// ---- simulate.c: runs one launch, with every check made and every race looked for --------------

enum {
    REFERENCE_WARP_SIZE = 32,
    MAX_WARP_SIZE = 128, // as in Vulkan
};

typedef struct {
    const gpuc_kernel *kernel;      // whose context is its KernelSource
    const gpuc_launch_desc *launch; // not empty
    void *const *contents;          // of each buffer, laid out as declared; null for its `state`
    uint32_t warp_size;
    bool backwards;      // the last thread runs first
    bool silent;         // traces are dropped
    bool splits_mul_add; // as in gpuc_profile
    // Optional. For each element of each reduction's target: receives the sum of the magnitudes of
    // the terms of a float sum.
    double *const *magnitudes;
} Simulation;

// Stops at the first fault, reports it, and gives GPUC_FAULT.
gpuc_status simulate(const Simulation *simulation);

// ---- verify.c: `run --verify` repeats a device's launches here, and compares the results -------

#define DEFAULT_TOLERANCE 1e-4

typedef struct {
    double tolerance; // docs/reference-device.md says how it is applied
    uint64_t launches;
    Map excused; // the arrays that the user has been told are not compared
} LaunchVerifier;

// Kernels and faults are as above, and a difference is a fault.
void verify_launches(gpuc_device *device, LaunchVerifier *verifier);

#endif
