// A slice is a run of the dispatch's groups, started with vkCmdDispatchBase. Every group sees the
// same numbers and parameters as in one dispatch, so no result can depend on where slices fall.
#include "vulkan/dispatch.h"

#include <math.h>

typedef struct {
    const LaunchJob *job;
    const gpuc_parameter_header *header;
    const uint32_t *groups;
    Pace *pace;
    PacedDispatch load;
    // The dispatch's place in its launch, as fractions of that.
    double before;
    double share;
} Slicer;

static void describe_dispatch(Slicer *s)
{
    const LaunchJob *job = s->job;
    const gpuc_kernel_desc *desc = job->kernel->desc;
    Tiling launch = tiling_start(desc, job->launch);
    uint64_t threads = 1;
    double iterations = 1;
    s->load = (PacedDispatch){desc, job->launch->parameters, .groups = 1,
                              .target = queue_target_time(job->gpu)};
    s->share = 1;
    for (int axis = 0; axis < 3; axis++) {
        double size = (double)launch.size[axis];
        double count = desc->axes > 0 ? s->header->count[axis] : s->groups[axis];
        s->before =
            ((double)(s->header->first[axis] - launch.start[axis]) + s->before * count) / size;
        s->share *= count / size;
        s->load.groups *= s->groups[axis];
        threads *= job->pipeline->group_size[axis];
        iterations *= count;
    }
    s->load.wave = adapter_wave(job->gpu->adapter, threads);
    s->load.group_iterations =
        desc->axes > 0 ? iterations / (double)s->load.groups : (double)threads;
    if (job->kernel->share)
        s->load.group_iterations = fmin(iterations, (double)desc->group_size[0] * s->header->run);
}

// Groups are numbered with x fastest, so a run of them is at most five boxes.
static void record_groups(const Slicer *s, uint64_t first, uint64_t end)
{
    Gpu *gpu = s->job->gpu;
    while (first < end) {
        uint32_t base[3], count[3];
        uint64_t stride = 1, box = 1;
        for (int axis = 0; axis < 3; stride *= s->groups[axis++]) {
            base[axis] = (uint32_t)(first / stride % s->groups[axis]);
            uint64_t most = box == stride ? (end - first) / stride : 1;
            count[axis] = (uint32_t)smaller(most, s->groups[axis] - base[axis]);
            box *= count[axis];
        }
        if (s->job->kernel->share)
            base[0] += (uint32_t)s->job->kernel->share->skipped_groups;
        gpu->vk.CmdDispatchBase(queue_batch(gpu)->commands, base[0], base[1], base[2], count[0],
                                count[1], count[2]);
        first += box;
    }
}

// Reserves a command in the current batch, and binds all that the kernel needs.
static gpuc_status begin_command(const Slicer *s, double nanoseconds)
{
    const LaunchJob *job = s->job;
    Gpu *gpu = job->gpu;
    VulkanProgram *program = job->kernel->state;
    ResourceUse uses[MAX_KERNEL_BUFFERS];
    Scratch memory;
    gpuc_status status = queue_reserve(gpu, uses, dispatch_list_uses(job, uses), nanoseconds,
                                       dispatch_memory_bytes(job->kernel->desc), &memory);
    if (status != GPUC_OK)
        return status;

    CommandBatch *batch = queue_batch(gpu);
    DispatchSpace space = {batch->commands, memory, program->family->pool,
                           &program->family->sets[queue_command_place(gpu)]};
    program->batch = gpu->queue.current;
    if (job->kernel->desc->site_count > 0)
        batch->slots[batch->used.slots++] =
            (FaultSlot){job->kernel, memory.mapped, gpu->owner->launches};
    if (batch->used.pipeline != job->pipeline->handle)
        gpu->vk.CmdBindPipeline(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                job->pipeline->handle);
    batch->used.pipeline = job->pipeline->handle;
    return dispatch_bind(job, s->header, space);
}

// A slice is always timed, since it sizes the next one.
static gpuc_status record(const Slicer *s, uint64_t first, uint64_t end)
{
    Gpu *gpu = s->job->gpu;
    bool is_slice = end - first < s->load.groups;
    gpuc_status status =
        begin_command(s, is_slice ? s->load.target : pace_predict(s->pace, &s->load));
    if (status != GPUC_OK)
        return status;
    Pace *pace = !is_slice && pace_wants_timing(s->pace, &s->load) ? s->pace : NULL;
    if (pace)
        pace_start_timing(pace, &s->load);
    bool timed =
        stopwatch_start(gpu, (Timing){{.kind = GPUC_EVENT_KERNEL}, pace}, pace || is_slice);
    record_groups(s, first, end);
    stopwatch_stop(gpu, timed);
    return is_slice ? queue_drain(gpu) : GPUC_OK;
}

// Waiting for each slice costs microseconds, and lets the next be sized by it.
static gpuc_status run_slices(Slicer *s, uint64_t size)
{
    Gpu *gpu = s->job->gpu;
    double elapsed = 0;
    for (uint64_t done = 0; done < s->load.groups;) {
        device_report_progress(gpu->owner,
                               s->before + s->share * (double)done / (double)s->load.groups);
        gpuc_status status = device_check_interrupt(gpu->owner);
        if (status == GPUC_OK)
            status = record(s, done, done + size);
        // After a fault the results are void, but traces are still printed.
        if (status != GPUC_OK || (gpu->queue.fault.status != GPUC_OK && !s->job->trace))
            return status;
        done += size;
        elapsed += gpu->queue.last_timing;
        size =
            pace_next_slice(s->pace, &s->load, size, gpu->queue.last_timing, s->load.groups - done);
    }
    pace_start_timing(s->pace, &s->load);
    pace_finish_timing(s->pace, elapsed);
    return GPUC_OK;
}

gpuc_status slices_dispatch(const LaunchJob *job, const gpuc_parameter_header *header,
                            const uint32_t groups[3])
{
    VulkanProgram *program = job->kernel->state;
    Slicer s = {job, header, groups, .pace = &program->pace};
    describe_dispatch(&s);
    // A measurement that is on its way may show that no slices are needed.
    if (s.pace->timing &&
        (s.pace->cost == 0 || pace_first_slice(s.pace, &s.load) < s.load.groups)) {
        gpuc_status status = queue_drain(job->gpu);
        if (status != GPUC_OK)
            return status;
    }
    uint64_t size = pace_first_slice(s.pace, &s.load);
    gpuc_status status = size < s.load.groups ? run_slices(&s, size) : record(&s, 0, size);
    if (size < s.load.groups || s.share < 1)
        device_report_progress(job->gpu->owner, s.before + s.share);
    return status;
}
