// The array variables of host code. Whatever writes a whole cell gives it the length that it needs.
#include <inttypes.h>
#include <string.h>

#include "core/field.h"
#include "host/host.h"

enum {
    SMALL_ARRAY_BYTES = 1024 // up to here, alignment would take longer than a copy
};

static _Noreturn void fail_to_allocate(gpuc_host *host, const gpuc_place *place,
                                       const gpuc_cell *cell, size_t count)
{
    host_refuse(host, place, GPUC_OUT_OF_MEMORY,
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

void host_free(gpuc_host *host, gpuc_cell *cell)
{
    if (!cell->contents.borrowed && cell->contents.items.data) {
        device_return_memory(host->device, host_items_of(cell));
        cell->contents.items.data = NULL;
    }
    gpuc_free(cell);
}

void gpuc_swap(gpuc_cell *left, gpuc_cell *right)
{
    gpuc_contents old_left = left->contents;
    left->contents = right->contents;
    right->contents = old_left;
}

// `source` is a host array of `count` elements, or null for zeros.
static void create_buffer(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, size_t count,
                          const gpuc_cell *source)
{
    gpuc_buffer_desc desc = {.label = cell->label, .element = *cell->element, .count = count};
    if (source) {
        desc.data = source->contents.items.data;
        desc.data_layout = *source->element;
    }
    host_accept(host, place, gpuc_buffer_create(host->device, &desc, &cell->contents.buffer));
}

gpuc_buffer *host_require_buffer(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell)
{
    if (!cell->contents.buffer)
        create_buffer(host, place, cell, 0, NULL);
    return cell->contents.buffer;
}

static void create_items(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, size_t length,
                         bool is_zeroed)
{
    size_t stride = cell->element->stride, size = length * stride;
    if (length > PTRDIFF_MAX / stride)
        fail_to_allocate(host, place, cell, length);
    ArrayBytes bytes = size > SMALL_ARRAY_BYTES ? device_take_memory(host->device, size, is_zeroed)
                                                : (ArrayBytes){calloc(length, stride), size};
    if (!bytes.data)
        fail_to_allocate(host, place, cell, length);
    cell->contents = (gpuc_contents){{bytes.data, length}, .capacity = bytes.size / stride};
}

static void allocate(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, size_t length,
                     bool is_zeroed)
{
    host_free(host, cell);
    if (cell->on_device)
        create_buffer(host, place, cell, length, NULL);
    else if (length > 0)
        create_items(host, place, cell, length, is_zeroed);
}

void gpuc_allocate(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, int64_t count)
{
    allocate(host, place, cell, (size_t)count, true);
}

void gpuc_allocate_overwritten(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell,
                               int64_t count)
{
    gpuc_allocate(host, place, cell, count);
    host_require_buffer(host, place, cell)->is_overwritten = true;
}

// Only a list is resized, and none is borrowed to be written.
void gpuc_resize(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, int64_t count)
{
    gpuc_items *items = &cell->contents.items;
    size_t *capacity = &cell->contents.capacity;
    size_t length = (size_t)count, stride = cell->element->stride;
    if (length > *capacity)
        items->data = heap_grow(items->data, capacity, length, stride);
    if (length > *capacity)
        fail_to_allocate(host, place, cell, length);
    if (length > items->count)
        memset(items->data + items->count * stride, 0, (length - items->count) * stride);
    items->count = length;
}

void host_prepare(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, size_t count)
{
    const gpuc_buffer *buffer = cell->contents.buffer;
    if (cell->on_device ? buffer && buffer->count == count : cell->contents.items.count == count)
        return;
    // The program still has its binding, so it has released nothing.
    int64_t releases = host->device->counters[GPUC_COUNTER_RELEASES];
    allocate(host, place, cell, count, element_has_gaps(cell->element));
    host->device->counters[GPUC_COUNTER_RELEASES] = releases;
}

void gpuc_copy(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from)
{
    if (to == from)
        return;
    if (to->on_device) {
        host_tag(host, place);
        host_prepare(host, place, to, host_require_buffer(host, place, from)->count);
        host_accept(host, place, gpuc_buffer_copy(to->contents.buffer, from->contents.buffer));
        return;
    }
    gpuc_items source = from->contents.items;
    host_prepare(host, place, to, source.count);
    if (to->contents.items.data && source.count > 0)
        memcpy(to->contents.items.data, source.data, source.count * to->element->stride);
}

void gpuc_upload(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from)
{
    gpuc_items source = from->contents.items;
    host_tag(host, place);
    if (!to->contents.buffer) {
        create_buffer(host, place, to, source.count, from);
        return;
    }
    host_prepare(host, place, to, source.count);
    host_accept(host, place, gpuc_buffer_write(to->contents.buffer, from->element, source.data));
}

void gpuc_readback(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from,
                   int64_t first, int64_t count)
{
    host_flush(host);
    futures_settle(host);
    host_tag(host, place);
    gpuc_buffer *buffer = host_require_buffer(host, place, from);
    host_prepare(host, place, to, (size_t)count);
    host_accept(host, place,
                gpuc_buffer_read(buffer, (size_t)first, (size_t)count, to->element,
                                 to->contents.items.data));
}
