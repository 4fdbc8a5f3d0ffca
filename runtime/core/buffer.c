// Buffers. The contents stay on the host, or nowhere while they are zeros, until a kernel needs
// them, and for good if the backend works in place. `uploaded` follows the program as written, and
// is independent of where the bytes are.
#include <stdlib.h>
#include <string.h>

#include "core/backend.h"
#include "core/field.h"

enum {
    CHUNK_BYTES = 1 << 20, // converted at a time, so that no second copy of a whole array is made
};

static gpuc_status check_layout(gpuc_buffer *buffer, const gpuc_element *layout, const void *data,
                                size_t count)
{
    if (!element_is_valid(layout) || !element_converts(layout, &buffer->element))
        return device_fail(buffer->device, GPUC_INVALID_ARGUMENT,
                           "the data's fields do not match those of `%s`", buffer->label);
    if (!data && count > 0)
        return device_fail(buffer->device, GPUC_INVALID_ARGUMENT, "the data for `%s` is null",
                           buffer->label);
    return GPUC_OK;
}

// `first` is the place in the buffer of the first element converted.
static gpuc_status convert(gpuc_buffer *buffer, size_t first, size_t count,
                           const gpuc_element *to_layout, void *to, const gpuc_element *from_layout,
                           const void *from)
{
    Misfit misfit;
    if (element_convert(to_layout, to, from_layout, from, count, &misfit))
        return GPUC_OK;
    char value[VALUE_TEXT_SIZE];
    gpuc_format_value(value, sizeof value, (gpuc_format){misfit.from, .precision = -1},
                      misfit.value);
    return device_fail(buffer->device, GPUC_OUT_OF_RANGE,
                       "element %zu of `%s` is %s, which does not fit `%s`", first + misfit.index,
                       buffer->label, value, field_type_name(misfit.to));
}

static size_t chunk_count(const gpuc_buffer *buffer, size_t remaining)
{
    size_t most = buffer->layout.stride < CHUNK_BYTES ? CHUNK_BYTES / buffer->layout.stride : 1;
    return remaining < most ? remaining : most;
}

// ---- Reading -----------------------------------------------------------------------------------

static gpuc_status read_converted(gpuc_buffer *buffer, size_t first, size_t total,
                                  const gpuc_element *layout, char *data)
{
    const Backend *backend = buffer->device->backend;
    size_t stride = buffer->layout.stride;
    if (element_equals(layout, &buffer->layout))
        return backend->buffer_read(buffer, first * stride, total * stride, data);

    void *chunk = malloc(chunk_count(buffer, total) * stride);
    gpuc_status status = chunk ? GPUC_OK : device_out_of_memory(buffer->device);
    for (size_t done = 0, count; status == GPUC_OK && done < total; done += count) {
        count = chunk_count(buffer, total - done);
        status = backend->buffer_read(buffer, (first + done) * stride, count * stride, chunk);
        if (status == GPUC_OK)
            status = convert(buffer, first + done, count, layout, data + done * layout->stride,
                             &buffer->layout, chunk);
    }
    free(chunk);
    return status;
}

static gpuc_status read_on_host(gpuc_buffer *buffer, size_t first, size_t count,
                                const gpuc_element *layout, void *data)
{
    return convert(buffer, first, count, layout, data, &buffer->element,
                   (char *)buffer->contents + first * buffer->element.stride);
}

static gpuc_status read_contents(gpuc_buffer *buffer, size_t first, size_t count,
                                 const gpuc_element *layout, void *data)
{
    if (count == 0)
        return GPUC_OK;
    if (buffer->resident) {
        double start = gpuc_clock();
        gpuc_status status = buffer_is_on_host(buffer)
                                 ? read_on_host(buffer, first, count, layout, data)
                                 : read_converted(buffer, first, count, layout, data);
        device_report_since(buffer->device, GPUC_EVENT_READBACK, count * buffer->layout.stride,
                            start);
        return status;
    }
    if (buffer->contents)
        return read_on_host(buffer, first, count, layout, data);
    memset(data, 0, count * layout->stride);
    return GPUC_OK;
}

gpuc_status buffer_begin_readback(gpuc_buffer *buffer)
{
    gpuc_device *device = buffer->device;
    gpuc_status status = gpuc_device_wait(device);
    if (status == GPUC_OK) {
        device->counters[GPUC_COUNTER_READBACKS] += buffer->uploaded;
        device->counters[GPUC_COUNTER_FENCES] += buffer->uploaded;
    }
    return status;
}

gpuc_status gpuc_buffer_read(gpuc_buffer *buffer, size_t first, size_t count,
                             const gpuc_element *layout, void *data)
{
    gpuc_device *device = buffer->device;
    if (first > buffer->count || count > buffer->count - first)
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "cannot read %zu elements from element %zu of `%s`, which has %zu",
                           count, first, buffer->label, buffer->count);
    layout = layout ? layout : &buffer->element;
    gpuc_status status = check_layout(buffer, layout, data, count);
    if (status == GPUC_OK)
        status = buffer_begin_readback(buffer);
    return status == GPUC_OK ? read_contents(buffer, first, count, layout, data) : status;
}

// ---- Contents on the host ----------------------------------------------------------------------

void buffer_set_contents(gpuc_buffer *buffer, ArrayBytes bytes, bool is_lent)
{
    if (!buffer->is_lent)
        device_return_memory(buffer->device, (ArrayBytes){buffer->contents, buffer->room});
    buffer->contents = bytes.data;
    buffer->room = bytes.size;
    buffer->is_lent = is_lent;
    buffer->is_callers = buffer->is_copied = false;
}

static void drop_contents(gpuc_buffer *buffer)
{
    buffer_set_contents(buffer, (ArrayBytes){0}, false);
}

void buffer_adopt(gpuc_buffer *buffer, ArrayBytes bytes, bool is_lent)
{
    buffer_set_contents(buffer, bytes, is_lent);
    buffer->resident = buffer->is_overwritten = buffer->is_overwritten_unless_fault = false;
}

ArrayBytes buffer_surrender(gpuc_buffer *buffer)
{
    ArrayBytes bytes = {buffer->contents, buffer->room};
    buffer->contents = NULL;
    buffer->resident = false;
    return bytes;
}

// ---- Writing -----------------------------------------------------------------------------------

// Null `data` stands for zeros.
static gpuc_status write_converted(gpuc_buffer *buffer, const gpuc_element *layout,
                                   const char *data)
{
    const Backend *backend = buffer->device->backend;
    if (buffer->count == 0)
        return GPUC_OK;
    if (data && element_equals(layout, &buffer->layout))
        return backend->buffer_write(buffer, 0, buffer_bytes(buffer), data);

    size_t stride = buffer->layout.stride;
    void *chunk = calloc(chunk_count(buffer, buffer->count), stride);
    gpuc_status status = chunk ? GPUC_OK : device_out_of_memory(buffer->device);
    for (size_t done = 0, count; status == GPUC_OK && done < buffer->count; done += count) {
        count = chunk_count(buffer, buffer->count - done);
        if (data)
            status = convert(buffer, done, count, &buffer->layout, chunk, layout,
                             data + done * layout->stride);
        if (status == GPUC_OK)
            status = backend->buffer_write(buffer, done * stride, count * stride, chunk);
    }
    free(chunk);
    return status;
}

// Null `data` stands for zeros.
static gpuc_status write_on_host(gpuc_buffer *buffer, const gpuc_element *layout, const void *data)
{
    if (!data) {
        buffer_adopt(buffer, (ArrayBytes){0}, false);
        return GPUC_OK;
    }
    if (!buffer->contents) {
        ArrayBytes bytes =
            device_take_memory(buffer->device, buffer->count * buffer->element.stride,
                               element_has_gaps(&buffer->element));
        if (!bytes.data)
            return device_out_of_memory(buffer->device);
        buffer_adopt(buffer, bytes, false);
    }
    return convert(buffer, 0, buffer->count, &buffer->element, buffer->contents, layout, data);
}

static gpuc_status write_resident(gpuc_buffer *buffer, const gpuc_element *layout, const char *data)
{
    double start = gpuc_clock();
    gpuc_status status = buffer->device->backend->works_in_place
                             ? write_on_host(buffer, layout, data)
                             : write_converted(buffer, layout, data);
    device_report_since(buffer->device, GPUC_EVENT_UPLOAD, buffer_bytes(buffer), start);
    return status;
}

static gpuc_status write_contents(gpuc_buffer *buffer, const gpuc_element *layout, const void *data)
{
    if (buffer->count == 0)
        return GPUC_OK;
    if (buffer->resident)
        return write_resident(buffer, layout, data);
    gpuc_status status = write_on_host(buffer, layout, data);
    buffer->is_copied = data != NULL;
    return status;
}

static gpuc_status write_checked(gpuc_buffer *buffer, const gpuc_element *layout, const void *data)
{
    if (!layout || layout->field_count == 0)
        layout = &buffer->element;
    gpuc_status status = check_layout(buffer, layout, data, buffer->count);
    return status == GPUC_OK ? write_contents(buffer, layout, data) : status;
}

void buffer_count_upload(gpuc_buffer *buffer)
{
    buffer->uploaded = true;
    buffer->device->counters[GPUC_COUNTER_UPLOADS]++;
}

gpuc_status gpuc_buffer_write(gpuc_buffer *buffer, const gpuc_element *layout, const void *data)
{
    gpuc_status status = write_checked(buffer, layout, data);
    if (status == GPUC_OK)
        buffer_count_upload(buffer);
    return status;
}

void buffer_count_first_use(gpuc_buffer *buffer)
{
    if (buffer->uncounted)
        return;
    buffer->device->counters[GPUC_COUNTER_UPLOADS] += !buffer->uploaded;
    buffer->uploaded = true;
}

// Whether the resident layout is the one that `widened` asks for.
static bool is_laid_out_for(const gpuc_buffer *buffer, uint32_t widened)
{
    uint32_t differing = (buffer->widened ^ widened) & buffer->device->info.profile.features;
    for (uint32_t i = 0; differing && i < buffer->element.field_count; i++) {
        if (differing & field_storage_feature(buffer->element.fields[i].type))
            return false;
    }
    return true;
}

// Takes the contents back to the host.
static gpuc_status evict(gpuc_buffer *buffer)
{
    if (buffer->pinned) {
        device_fail(buffer->device, GPUC_INVALID_ARGUMENT,
                    "`%s` holds narrow integers, which the kernel was compiled to widen",
                    buffer->label);
        buffer->device->error.fix = "emit it with `--features storage8,storage16`";
        return GPUC_INVALID_ARGUMENT;
    }
    void *contents = calloc(buffer->count + 1, buffer->element.stride);
    gpuc_status status =
        contents ? gpuc_device_wait(buffer->device) : device_out_of_memory(buffer->device);
    if (status == GPUC_OK)
        status = read_contents(buffer, 0, buffer->count, &buffer->element, contents);
    if (status != GPUC_OK) {
        free(contents);
        return status;
    }
    buffer->device->backend->buffer_destroy(buffer);
    buffer_adopt(buffer, (ArrayBytes){contents, buffer->count * buffer->element.stride}, false);
    return GPUC_OK;
}

gpuc_status buffer_make_resident(gpuc_buffer *buffer, uint32_t widened)
{
    if (buffer->resident && (buffer_is_on_host(buffer) || is_laid_out_for(buffer, widened)))
        return GPUC_OK;
    gpuc_status status = buffer->resident ? evict(buffer) : GPUC_OK;
    if (status != GPUC_OK)
        return status;
    gpuc_device *device = buffer->device;
    buffer->widened = widened;
    buffer->layout =
        gpuc_element_on_device(&buffer->element, device->info.profile.features & ~widened,
                               buffer->fields + buffer->element.field_count);
    status = device->backend->buffer_create(buffer);
    if (status != GPUC_OK || device->backend->works_in_place) {
        buffer->resident = status == GPUC_OK;
        return status;
    }

    if (buffer->contents)
        status = write_resident(buffer, &buffer->element, buffer->contents);
    if (status != GPUC_OK) {
        device->backend->buffer_destroy(buffer);
        return status;
    }
    drop_contents(buffer);
    buffer->resident = true;
    return GPUC_OK;
}

static gpuc_status copy_in_place(gpuc_buffer *to, const gpuc_buffer *from)
{
    double start = gpuc_clock();
    gpuc_status status =
        to->count > 0 ? write_on_host(to, &from->element, from->contents) : GPUC_OK;
    device_report_since(to->device, GPUC_EVENT_COPY, buffer_bytes(from), start);
    return status == GPUC_OK ? buffer_make_resident(to, from->widened) : status;
}

gpuc_status gpuc_buffer_copy(gpuc_buffer *to, gpuc_buffer *from)
{
    if (to->device != from->device || to->count != from->count ||
        !element_equals(&to->element, &from->element))
        return device_fail(to->device, GPUC_INVALID_ARGUMENT,
                           "cannot copy `%s` to `%s`: their device, element or length differs",
                           from->label, to->label);
    if (to == from)
        return GPUC_OK;

    to->uploaded |= from->uploaded;
    if (!from->resident)
        return write_contents(to, &from->element, from->contents);
    if (buffer_is_on_host(from))
        return copy_in_place(to, from);
    gpuc_status status = buffer_make_resident(to, from->widened);
    return status == GPUC_OK && to->count > 0 ? to->device->backend->buffer_copy(to, from) : status;
}

// ---- Lifetime ----------------------------------------------------------------------------------

gpuc_status gpuc_buffer_create(gpuc_device *device, const gpuc_buffer_desc *desc, gpuc_buffer **out)
{
    *out = NULL;
    if (!reserved_is_clear(desc))
        return reserved_fail(device, "gpuc_buffer_desc");
    const char *label = desc->label ? desc->label : "buffer";
    if (!element_is_valid(&desc->element))
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "the element of `%s` needs fields, all inside its stride", label);
    // Leaves room for every field to be widened and aligned.
    if (desc->count > SIZE_MAX / sizeof(uint64_t) / desc->element.stride)
        return device_fail(device, GPUC_OUT_OF_MEMORY, "`%s` cannot hold %zu elements", label,
                           desc->count);

    size_t field_bytes = desc->element.field_count * sizeof(gpuc_field);
    size_t label_size = strlen(label) + 1;
    gpuc_buffer *buffer = calloc(1, sizeof *buffer + 2 * field_bytes + label_size);
    if (!buffer)
        return device_out_of_memory(device);
    buffer->device = device;
    buffer->label = memcpy((char *)buffer->fields + 2 * field_bytes, label, label_size);
    buffer->birth = device->era;
    buffer->count = desc->count;
    buffer->element = desc->element;
    buffer->element.fields = memcpy(buffer->fields, desc->element.fields, field_bytes);

    gpuc_status status =
        desc->data ? write_checked(buffer, &desc->data_layout, desc->data) : GPUC_OK;
    if (status != GPUC_OK) {
        gpuc_buffer_destroy(buffer);
        return status;
    }
    *out = buffer;
    return GPUC_OK;
}

void gpuc_buffer_destroy(gpuc_buffer *buffer)
{
    if (!buffer)
        return;
    buffer->device->counters[GPUC_COUNTER_RELEASES] += buffer->uploaded;
    if (!buffer_is_on_host(buffer))
        buffer->device->backend->buffer_destroy(buffer);
    drop_contents(buffer);
    free(buffer->holdings);
    free(buffer);
}

size_t gpuc_buffer_count(const gpuc_buffer *buffer)
{
    return buffer->count;
}

bool gpuc_buffer_needs_address(const gpuc_buffer *buffer, uint32_t widened)
{
    const gpuc_profile *profile = &buffer->device->info.profile;
    return profile->max_addressed_bytes > 0 &&
           buffer->count *
                   gpuc_element_on_device(&buffer->element, profile->features & ~widened, NULL)
                       .stride >
               profile->max_buffer_bytes;
}
