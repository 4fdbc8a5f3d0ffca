// Kernels, and a launch as the dispatches that cover it. collect.c runs a launch and collects what
// it leaves for the host, core/dispatcher.h cuts it into dispatches, and slices.c or recording.c
// records each of those.
#ifndef VULKAN_DISPATCH_H
#define VULKAN_DISPATCH_H

#include "core/dispatcher.h"
#include "vulkan/gpu.h"

// ---- pipeline.c: the backend's kernels, each with a VulkanProgram as its state -----------------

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

// ---- subgroups.c -------------------------------------------------------------------------------

enum {
    SPIRV_HEADER_WORDS = 5
};

// Completes `stage`, which may then point to `required`.
void subgroups_pin(const gpuc_kernel *kernel, const uint64_t group_size[3],
                   VkPipelineShaderStageCreateInfo *stage,
                   VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT *required);

// ---- dispatch.c --------------------------------------------------------------------------------

typedef struct {
    Gpu *gpu;
    gpuc_kernel *kernel;
    const gpuc_launch_desc *launch;
    const GroupPipeline *pipeline;
    Resource *trace;    // if the kernel has traces
    Resource *partials; // if it has reductions
    Total *totals;      // likewise, unless their records are kept
    Resource *spilled;  // if it has spilled words
} LaunchJob;

// What one dispatch is recorded with: parts of the current batch, or of a recording.
typedef struct {
    VkCommandBuffer commands;
    Scratch memory; // of dispatch_memory_bytes: the fault record, then the parameter block
    VkDescriptorPool pool;
    VkDescriptorSet *set; // taken from the pool if it is null
} DispatchSpace;

static inline size_t dispatch_memory_bytes(const gpuc_kernel_desc *desc)
{
    return SCRATCH_ALIGNMENT + align_up(desc->parameter_bytes, UNIFORM_UNIT);
}

// Lists the job's storage buffers, and gives their number.
size_t dispatch_list_uses(const LaunchJob *job, ResourceUse uses[MAX_KERNEL_BUFFERS]);

// Binds the kernel's buffers, fault record and parameters.
gpuc_status dispatch_bind(const LaunchJob *job, const gpuc_parameter_header *header,
                          DispatchSpace space);

// Records the dispatches of a job, whose buffers are all there.
Dispatcher dispatch_recorder(LaunchJob *job);

// ---- slices.c and recording.c ------------------------------------------------------------------

// Queues a dispatch, in slices if it would exceed the time budget. A sliced one has run when this
// returns, unless a slice faulted.
gpuc_status slices_dispatch(const LaunchJob *job, const gpuc_parameter_header *header,
                            const uint32_t groups[3]);

// Takes the place of slices_dispatch while job->gpu->recording is set.
gpuc_status recording_dispatch(const LaunchJob *job, const gpuc_parameter_header *header,
                               const uint32_t groups[3]);

// ---- collect.c ---------------------------------------------------------------------------------

// Runs the launch. With traces, it does so as often as it takes to learn the first lines, and logs
// them; the buffers end as after one run. A reduction's targets change only if it succeeds.
gpuc_status collect_launch(LaunchJob *job);

#endif
