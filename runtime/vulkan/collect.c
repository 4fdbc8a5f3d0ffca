// Runs a launch with the buffers in which it leaves traces and partial records for the host.
#include <stdlib.h>

#include "vulkan/dispatch.h"

static gpuc_status run(LaunchJob *job)
{
    Dispatcher dispatcher = dispatch_recorder(job);
    return job->partials ? reduce_run(&dispatcher, job->partials->mapped, job->totals)
                         : dispatcher_cover_grid(&dispatcher);
}

// Saves the written buffers in `copies`, which has a place for each buffer. Once they are saved, it
// restores them instead.
static gpuc_status save_or_restore(const LaunchJob *job, Resource **copies)
{
    gpuc_status status = GPUC_OK;
    for (uint32_t i = 0; status == GPUC_OK && i < job->kernel->desc->buffer_count; i++) {
        const gpuc_buffer *buffer = job->launch->buffers[i];
        Resource *original = buffer->state;
        if (copies[i]) {
            status = transfer_copy(job->gpu, original, copies[i]);
        } else if (job->kernel->desc->buffers[i].written) {
            status =
                queue_allocate(job->gpu, original->size, FOR_KERNELS, buffer->label, &copies[i]);
            if (status == GPUC_OK)
                status = transfer_copy(job->gpu, copies[i], original);
        }
    }
    return status;
}

static gpuc_status collect_lines(LaunchJob *job, Resource **copies)
{
    gpuc_trace_header *header = job->trace->mapped;
    trace_start(header);
    for (;;) {
        gpuc_status status = save_or_restore(job, copies);
        if (status == GPUC_OK)
            status = run(job);
        if (status == GPUC_OK)
            status = queue_drain(job->gpu);
        // A kernel that was cut short has traced wrong values.
        if (status != GPUC_OK || job->gpu->queue.fault.status == GPUC_LOOP_CUT_SHORT)
            return status;
        if (trace_sort(job->kernel->desc, header))
            return trace_log_lines(job->kernel, header);
        queue_forget_fault(job->gpu);
    }
}

static gpuc_status run_with_traces(LaunchJob *job)
{
    Gpu *gpu = job->gpu;
    const gpuc_kernel_desc *desc = job->kernel->desc;
    if (desc->trace_count == 0)
        return run(job);
    // Nothing that depends on an earlier fault may be printed.
    gpuc_status status = gpuc_device_wait(gpu->owner);
    if (status != GPUC_OK)
        return status;

    Resource **copies = calloc(desc->buffer_count + 1, sizeof *copies);
    if (!copies)
        return device_out_of_memory(gpu->owner);
    status = queue_allocate(gpu, trace_buffer_bytes(desc), FOR_HOST, desc->name, &job->trace);
    if (status == GPUC_OK)
        status = collect_lines(job, copies);

    for (uint32_t i = 0; i < desc->buffer_count; i++)
        queue_discard(gpu, copies[i]);
    queue_discard(gpu, job->trace);
    free(copies);
    return status == GPUC_OK ? queue_report_fault(gpu) : status;
}

gpuc_status collect_launch(LaunchJob *job)
{
    const gpuc_kernel_desc *desc = job->kernel->desc;
    if (desc->reduction_count == 0)
        return run_with_traces(job);
    if (job->kernel->kept_records) {
        job->partials = job->kernel->kept_records->state;
        Dispatcher dispatcher = dispatch_recorder(job);
        return reduce_run_keeping(&dispatcher);
    }
    job->totals = reduce_create_totals(desc);
    if (!job->totals)
        return device_out_of_memory(job->gpu->owner);

    gpuc_status status = queue_allocate(job->gpu, reduce_buffer_bytes(job->kernel, job->launch),
                                        FOR_READBACK, desc->name, &job->partials);
    if (status == GPUC_OK)
        status = run_with_traces(job);
    if (status == GPUC_OK)
        status = queue_report_fault(job->gpu);
    if (status == GPUC_OK)
        reduce_store_totals(desc, job->launch, job->totals);
    queue_discard(job->gpu, job->partials);
    free(job->totals);
    return status;
}
