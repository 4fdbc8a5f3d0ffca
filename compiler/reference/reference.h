// The reference device: a backend of libgpuc that runs kernels on the interpreter.
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#include "core/backend.h"
#include "diag/diag.h"
#include "vm/assemble.h"

// Each kernel's context must be its IrKernel. A fault goes to `diags`, with the spans of all that
// take part in it; the device then gives GPUC_FAULT without a site.
gpuc_status reference_device_create(const gpuc_device_desc *desc, const Bytecode *bytecode,
                                    Diagnostics *diags, gpuc_device **out);

#endif
