// Kernels, and a launch as the dispatches that cover it. trace.c and reduce.c run a launch and
// collect what it leaves for the host, dispatch.c cuts it into dispatches, and slices.c or
// recording.c records each of those.
#ifndef VULKAN_DISPATCH_H
#define VULKAN_DISPATCH_H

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

// An element of a reduction's target, while records are folded into it.
typedef struct {
    gpuc_value value;
    int64_t exponent; // of a product, as in core/product.h
} Total;

typedef struct {
    Gpu *gpu;
    gpuc_kernel *kernel;
    const gpuc_launch_desc *launch;
    const GroupPipeline *pipeline;
    Resource *trace;    // if the kernel has traces
    Resource *partials; // if it has reductions
    Total *totals;      // likewise: the elements of every target, in order
} LaunchJob;

// Walks the tiles of a box: a `forall`'s iterations, or a `gpu fn`'s groups.
typedef struct {
    int64_t start[3];
    uint64_t size[3];
    uint64_t tile[3]; // the caller's to choose; at most MAX_TILE each
    uint64_t done[3];
} Tiling;

enum {
    MAX_TILE = 1 << 30
};

Tiling tiling_start(const LaunchJob *job);

// Sets the header's `first` and `count` to the next tile, or returns false.
bool tiling_next(Tiling *tiling, gpuc_parameter_header *header);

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

gpuc_status dispatch_record(const LaunchJob *job, gpuc_parameter_header header,
                            const uint32_t groups[3]);

// Records a launch in which each thread runs the kernel once.
gpuc_status dispatch_grid(const LaunchJob *job);

// ---- slices.c and recording.c ------------------------------------------------------------------

// Queues a dispatch, in slices if it would exceed the time budget. A sliced one has run when this
// returns, unless a slice faulted.
gpuc_status slices_dispatch(const LaunchJob *job, const gpuc_parameter_header *header,
                            const uint32_t groups[3]);

// Takes the place of slices_dispatch while job->gpu->recording is set.
gpuc_status recording_dispatch(const LaunchJob *job, const gpuc_parameter_header *header,
                               const uint32_t groups[3]);

// ---- reduce.c and trace.c ----------------------------------------------------------------------

// Runs a launch that has reductions. It changes the targets only if it succeeds.
gpuc_status reduce_launch(LaunchJob *job);

// Calls `run`. If the kernel has traces, it does so as often as it takes to learn the launch's
// first lines, logs them, and reports the launch's fault. The buffers end as after one run.
gpuc_status trace_launch(LaunchJob *job, gpuc_status (*run)(const LaunchJob *job));

#endif
