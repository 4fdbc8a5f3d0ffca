// The backend's kernels. A kernel's state is its VulkanProgram.
#ifndef VULKAN_PIPELINE_H
#define VULKAN_PIPELINE_H

#include "vulkan/descriptors.h"

typedef struct GroupPipeline {
    uint32_t group_size[3];
    VkPipeline handle;
    struct GroupPipeline *next;
} GroupPipeline;

typedef struct {
    VkShaderModule module;
    SetFamily *family;
    VkPipelineLayout layout;
    GroupPipeline *pipelines; // one for each group size so far
    uint64_t batch;           // the last that uses it
    Pace pace;
} VulkanProgram;

gpuc_status program_create(gpuc_kernel *kernel);
void program_destroy(gpuc_kernel *kernel);

// Checks the group's size against the device's limits.
gpuc_status program_pipeline(gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                             const GroupPipeline **out);

static inline bool program_pushes_parameters(const gpuc_kernel_desc *desc)
{
    return desc->parameter_bytes <= GPUC_MAX_PUSH_BYTES;
}

#endif
