// The reference device: a backend of libgpuc that runs kernels on the interpreter.
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#include "core/backend.h"

// Each kernel's context must be its KernelSource. A fault goes to the diagnostics there, with the
// spans of all that take part in it; the device then gives GPUC_FAULT without a site.
gpuc_status reference_device_create(const gpuc_device_desc *desc, gpuc_device **out);

bool reference_is_device(const gpuc_device *device);

#endif
