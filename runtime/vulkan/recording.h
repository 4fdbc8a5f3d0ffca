// Records into a caller's command buffer, as gpuc_vulkan.h describes.
#ifndef VULKAN_RECORDING_H
#define VULKAN_RECORDING_H

#include "vulkan/dispatch.h"

// Takes the place of slices_dispatch while job->gpu->recording is set.
gpuc_status recording_dispatch(const Job *job, const gpuc_parameter_header *header,
                               const uint32_t groups[3]);

#endif
