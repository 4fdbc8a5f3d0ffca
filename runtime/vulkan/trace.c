// Collects a launch's trace lines. Threads append records in any order to a bounded buffer. If it
// overflows, the last line that would be printed from it becomes the cut-off: the true first lines
// come no later. The launch then runs again from copies of its buffers, recording fewer each time.
#include <stdlib.h>

#include "core/fault.h"
#include "core/field.h"
#include "vulkan/dispatch.h"

enum {
    RECORD_CAPACITY = 32 * GPUC_TRACE_LINE_LIMIT
};

typedef struct {
    gpuc_trace_key key;
    uint32_t trace;
    uint32_t values[];
} Record;

static size_t record_bytes(const LaunchJob *job)
{
    const gpuc_kernel_desc *desc = job->kernel->desc;
    return gpuc_trace_record_words(desc->traces, desc->trace_count) * sizeof(uint32_t);
}

static Record *record_at(const LaunchJob *job, size_t place)
{
    char *records = (char *)job->trace->mapped + sizeof(gpuc_trace_header);
    return (Record *)(records + place * record_bytes(job));
}

static int compare_records(const void *left, const void *right)
{
    const gpuc_trace_key *a = left;
    const gpuc_trace_key *b = right;
    for (int axis = 0; axis < 3; axis++) {
        if (a->iteration[axis] != b->iteration[axis])
            return a->iteration[axis] < b->iteration[axis] ? -1 : 1;
    }
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

// ---- Printing ----------------------------------------------------------------------------------

static gpuc_status log_record(const LaunchJob *job, const Record *record)
{
    gpuc_device *device = job->gpu->owner;
    const gpuc_kernel_desc *desc = job->kernel->desc;
    if (record->trace >= desc->trace_count)
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "kernel `%s` recorded a trace that it does not have", desc->name);
    const gpuc_trace *trace = &desc->traces[record->trace];
    const uint32_t *values = record->values;
    Writer line = {0};
    for (uint32_t i = 0; i < trace->piece_count; i++) {
        const gpuc_trace_piece *piece = &trace->pieces[i];
        writer_bytes(&line, piece->text, piece->length);
        if (piece->has_value) {
            writer_value(&line, piece->format,
                         field_load(field_carrier(piece->format.type), values));
            values += field_words(piece->format.type);
        }
    }
    if (writer_is_whole(&line))
        device_log(device, GPUC_LOG_TRACE, line.text ? line.text : "", line.length);
    free(line.text);
    return writer_is_whole(&line) ? GPUC_OK : device_out_of_memory(device);
}

static gpuc_status log_lines(const LaunchJob *job)
{
    const gpuc_trace_header *header = job->trace->mapped;
    gpuc_status status = GPUC_OK;
    for (size_t i = 0; status == GPUC_OK && i < smaller(header->claimed, GPUC_TRACE_LINE_LIMIT);
         i++)
        status = log_record(job, record_at(job, i));
    if (status == GPUC_OK)
        trace_log_rest(job->gpu->owner, (uint64_t)header->total_high << 32 | header->total_low);
    return status;
}

// ---- Running -----------------------------------------------------------------------------------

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

static gpuc_status collect(const LaunchJob *job, gpuc_status (*run)(const LaunchJob *job),
                           Resource **copies)
{
    gpuc_trace_header *header = job->trace->mapped;
    gpuc_trace_key cutoff = {{INT32_MAX, INT32_MAX, INT32_MAX}, INT32_MAX};
    for (;;) {
        *header = (gpuc_trace_header){.capacity = RECORD_CAPACITY, .cutoff = cutoff};
        gpuc_status status = save_or_restore(job, copies);
        if (status == GPUC_OK)
            status = run(job);
        if (status == GPUC_OK)
            status = queue_drain(job->gpu);
        // A kernel that was cut short has traced wrong values.
        if (status != GPUC_OK || job->gpu->queue.fault.status == GPUC_LOOP_CUT_SHORT)
            return status;

        qsort(record_at(job, 0), smaller(header->claimed, RECORD_CAPACITY), record_bytes(job),
              compare_records);
        if (header->claimed <= RECORD_CAPACITY)
            return log_lines(job);

        cutoff = record_at(job, GPUC_TRACE_LINE_LIMIT - 1)->key;
        queue_forget_fault(job->gpu);
    }
}

gpuc_status trace_launch(LaunchJob *job, gpuc_status (*run)(const LaunchJob *job))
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
    status = queue_allocate(gpu, sizeof(gpuc_trace_header) + RECORD_CAPACITY * record_bytes(job),
                            FOR_HOST, desc->name, &job->trace);
    if (status == GPUC_OK)
        status = collect(job, run, copies);

    for (uint32_t i = 0; i < desc->buffer_count; i++)
        queue_discard(gpu, copies[i]);
    queue_discard(gpu, job->trace);
    free(copies);
    return status == GPUC_OK ? queue_report_fault(gpu) : status;
}
