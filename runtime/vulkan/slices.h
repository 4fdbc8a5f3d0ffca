// One dispatch, as the submissions that keep within the device's time budget.
#ifndef VULKAN_SLICES_H
#define VULKAN_SLICES_H

#include "vulkan/dispatch.h"

// A dispatch that needs slices has run when this returns, unless one of them faulted.
gpuc_status slices_dispatch(const Job *job, const gpuc_parameter_header *header,
                            const uint32_t groups[3]);

#endif
