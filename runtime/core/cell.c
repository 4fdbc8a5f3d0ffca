#include "core/cell.h"

#include <inttypes.h>
#include <string.h>

#include "core/backend.h"
#include "core/heap.h"

static gpuc_status fail_to_allocate(gpuc_device *device, const gpuc_cell *cell, size_t count)
{
    return device_fail(device, GPUC_OUT_OF_MEMORY,
                       "out of memory for an array of %zu elements of %" PRIu32 " bytes", count,
                       cell->element->stride);
}

void gpuc_free(gpuc_cell *cell)
{
    if (!cell->contents.borrowed) {
        free(cell->contents.items.data);
        gpuc_buffer_destroy(cell->contents.buffer);
    }
    cell->contents = (gpuc_contents){0};
}

void gpuc_swap(gpuc_cell *left, gpuc_cell *right)
{
    gpuc_contents old_left = left->contents;
    left->contents = right->contents;
    right->contents = old_left;
}

void cell_adopt(gpuc_cell *cell, const gpuc_array *array)
{
    gpuc_free(cell);
    size_t count = 1;
    for (uint32_t axis = 0; axis < array->axes; axis++)
        count *= (size_t)array->sizes[axis];
    cell->contents = (gpuc_contents){{array->data, count}, .capacity = count};
}

// `source` is a host array of `count` elements, or null for zeros.
static gpuc_status create_buffer(gpuc_device *device, gpuc_cell *cell, size_t count,
                                 const gpuc_cell *source)
{
    gpuc_buffer_desc desc = {.label = cell->label, .element = *cell->element, .count = count};
    if (source) {
        desc.data = source->contents.items.data;
        desc.data_layout = *source->element;
    }
    return gpuc_buffer_create(device, &desc, &cell->contents.buffer);
}

gpuc_status cell_require_buffer(gpuc_device *device, gpuc_cell *cell)
{
    return cell->contents.buffer ? GPUC_OK : create_buffer(device, cell, 0, NULL);
}

gpuc_status cell_allocate(gpuc_device *device, gpuc_cell *cell, size_t count)
{
    gpuc_free(cell);
    if (cell->on_device)
        return create_buffer(device, cell, count, NULL);
    if (count == 0)
        return GPUC_OK;
    size_t stride = cell->element->stride;
    char *data = count <= PTRDIFF_MAX / stride ? calloc(count, stride) : NULL;
    if (!data)
        return fail_to_allocate(device, cell, count);
    cell->contents = (gpuc_contents){{data, count}, .capacity = count};
    return GPUC_OK;
}

// Only a list is resized, and none is borrowed to be written.
gpuc_status cell_resize(gpuc_device *device, gpuc_cell *cell, size_t count)
{
    gpuc_items *items = &cell->contents.items;
    size_t *capacity = &cell->contents.capacity;
    size_t stride = cell->element->stride;
    if (count > *capacity)
        items->data = heap_grow(items->data, capacity, count, stride);
    if (count > *capacity)
        return fail_to_allocate(device, cell, count);
    if (count > items->count)
        memset(items->data + items->count * stride, 0, (count - items->count) * stride);
    items->count = count;
    return GPUC_OK;
}

// Makes ready for new contents of `count` elements.
static gpuc_status prepare(gpuc_device *device, gpuc_cell *cell, size_t count)
{
    if (!cell->on_device)
        return cell->contents.items.count == count ? GPUC_OK : cell_allocate(device, cell, count);
    if (cell->contents.buffer && cell->contents.buffer->count == count)
        return GPUC_OK;
    // The program still has its binding, so it has released nothing.
    int64_t releases = device->counters[GPUC_COUNTER_RELEASES];
    gpuc_free(cell);
    device->counters[GPUC_COUNTER_RELEASES] = releases;
    return create_buffer(device, cell, count, NULL);
}

static gpuc_status copy_buffer(gpuc_device *device, gpuc_cell *to, gpuc_cell *from)
{
    gpuc_status status = cell_require_buffer(device, from);
    if (status == GPUC_OK)
        status = prepare(device, to, from->contents.buffer->count);
    return status == GPUC_OK ? gpuc_buffer_copy(to->contents.buffer, from->contents.buffer)
                             : status;
}

gpuc_status cell_copy(gpuc_device *device, gpuc_cell *to, gpuc_cell *from)
{
    if (to == from)
        return GPUC_OK;
    if (to->on_device)
        return copy_buffer(device, to, from);
    gpuc_items source = from->contents.items;
    gpuc_status status = prepare(device, to, source.count);
    if (status == GPUC_OK && to->contents.items.data && source.count > 0)
        memcpy(to->contents.items.data, source.data, source.count * to->element->stride);
    return status;
}

gpuc_status cell_upload(gpuc_device *device, gpuc_cell *to, const gpuc_cell *from)
{
    gpuc_items source = from->contents.items;
    if (!to->contents.buffer)
        return create_buffer(device, to, source.count, from);
    gpuc_status status = prepare(device, to, source.count);
    return status == GPUC_OK ? gpuc_buffer_write(to->contents.buffer, from->element, source.data)
                             : status;
}

gpuc_status cell_read_back(gpuc_device *device, gpuc_cell *to, gpuc_cell *from, size_t first,
                           size_t count)
{
    gpuc_status status = cell_require_buffer(device, from);
    if (status == GPUC_OK)
        status = prepare(device, to, count);
    if (status != GPUC_OK)
        return status;
    return gpuc_buffer_read(from->contents.buffer, first, count, to->element,
                            to->contents.items.data);
}

void cell_mark_strings(const gpuc_cell *cell, Strings *strings)
{
    const gpuc_element *element = cell->element;
    const gpuc_items *items = &cell->contents.items;
    for (size_t f = 0; f < element->field_count; f++) {
        if (element->fields[f].type != GPUC_STRING)
            continue;
        for (size_t k = 0; k < items->count; k++) {
            gpuc_string string;
            memcpy(&string, items->data + k * element->stride + element->fields[f].offset,
                   sizeof string);
            strings_mark(strings, string);
        }
    }
}
