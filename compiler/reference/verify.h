// `run --verify`: repeats each launch of a device on the interpreter, and compares the results.
#ifndef REFERENCE_VERIFY_H
#define REFERENCE_VERIFY_H

#include "base/map.h"
#include "core/backend.h"

#define DEFAULT_TOLERANCE 1e-4

typedef struct {
    double tolerance; // docs/reference-device.md says how it is applied
    uint64_t launches;
    Map excused; // the arrays that the user has been told are not compared
} LaunchVerifier;

// Kernels and faults are as in reference.h, and a difference is a fault.
void verify_launches(gpuc_device *device, LaunchVerifier *verifier);

#endif
