// `run --verify`: repeats each launch of a device on the interpreter, and compares the results.
#ifndef REFERENCE_VERIFY_H
#define REFERENCE_VERIFY_H

#include "core/backend.h"
#include "diag/diag.h"
#include "vm/assemble.h"

typedef struct {
    const Bytecode *bytecode;
    Diagnostics *diags;
    double tolerance;
    const Span *span; // of the launch being made

    uint64_t launches;
    Map excused; // the arrays that the user has been told are not compared
} Verifier;

// Kernels and faults are as in reference.h, and a difference is a fault.
void verify_launches(gpuc_device *device, Verifier *verifier);

#endif
