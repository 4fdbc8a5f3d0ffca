// Collects a launch's trace lines. Threads append records in any order to a bounded buffer. If it
// overflows, the last line that would be printed from it becomes the cut-off: the true first lines
// come no later. The launch then runs again from copies of its buffers, recording fewer each time.
#include <stdlib.h>

#include "core/dispatcher.h"
#include "core/fault.h"
#include "core/field.h"

enum {
    RECORD_CAPACITY = 32 * GPUC_TRACE_LINE_LIMIT
};

typedef struct {
    gpuc_trace_key key;
    uint32_t trace;
    uint32_t values[];
} Record;

static size_t record_bytes(const gpuc_kernel_desc *desc)
{
    return gpuc_trace_record_words(desc->traces, desc->trace_count) * sizeof(uint32_t);
}

static Record *record_at(const gpuc_kernel_desc *desc, gpuc_trace_header *header, size_t place)
{
    return (Record *)((char *)(header + 1) + place * record_bytes(desc));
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

size_t trace_buffer_bytes(const gpuc_kernel_desc *desc)
{
    return sizeof(gpuc_trace_header) + RECORD_CAPACITY * record_bytes(desc);
}

void trace_start(gpuc_trace_header *header)
{
    *header = (gpuc_trace_header){RECORD_CAPACITY,
                                  .cutoff = {{INT32_MAX, INT32_MAX, INT32_MAX}, INT32_MAX}};
}

bool trace_sort(const gpuc_kernel_desc *desc, gpuc_trace_header *header)
{
    qsort(record_at(desc, header, 0), smaller(header->claimed, RECORD_CAPACITY), record_bytes(desc),
          compare_records);
    if (header->claimed <= RECORD_CAPACITY)
        return true;
    *header = (gpuc_trace_header){
        RECORD_CAPACITY, .cutoff = record_at(desc, header, GPUC_TRACE_LINE_LIMIT - 1)->key};
    return false;
}

// ---- Printing ----------------------------------------------------------------------------------

static gpuc_status log_record(const gpuc_kernel *kernel, const Record *record)
{
    gpuc_device *device = kernel->device;
    const gpuc_kernel_desc *desc = kernel->desc;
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

gpuc_status trace_log_lines(const gpuc_kernel *kernel, gpuc_trace_header *header)
{
    gpuc_status status = GPUC_OK;
    for (size_t i = 0; status == GPUC_OK && i < smaller(header->claimed, GPUC_TRACE_LINE_LIMIT);
         i++)
        status = log_record(kernel, record_at(kernel->desc, header, i));
    if (status == GPUC_OK)
        trace_log_rest(kernel->device, (uint64_t)header->total_high << 32 | header->total_low);
    return status;
}
