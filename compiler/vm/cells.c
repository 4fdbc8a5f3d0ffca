// The host's array cells. One of SPACE_HOST owns heap memory, and one of SPACE_BUFFER a buffer.
#include <inttypes.h>
#include <string.h>

#include "vm/heap.h"
#include "vm/machine.h"

static const IrArrayType *type_of(const Cell *cell)
{
    return cell->storage->handle->array;
}

static bool fail_to_allocate(Machine *m, const Cell *cell, size_t count)
{
    return machine_fail(m, DIAG_MACHINE_FAILURE,
                        "out of memory for an array of %zu elements of %" PRIu32 " bytes", count,
                        type_of(cell)->stride);
}

void cell_free(Cell *cell)
{
    free(cell->array.data);
    gpuc_buffer_destroy(cell->buffer);
    *cell = (Cell){.storage = cell->storage};
}

void cell_swap(Cell *left, Cell *right)
{
    Cell old_left = *left;
    *left = (Cell){right->array, right->capacity, right->buffer, left->storage};
    *right = (Cell){old_left.array, old_left.capacity, old_left.buffer, right->storage};
}

// `contents` is a host array of `count` elements, or null for zeros.
static bool create_buffer(Machine *m, Cell *cell, size_t count, const Cell *contents)
{
    gpuc_buffer_desc desc = {
        .label = cell->storage->handle->name,
        .element = cell->storage->element,
        .count = count,
    };
    if (contents) {
        desc.data = contents->array.data;
        desc.data_layout = contents->storage->element;
    }
    return machine_accept(m, gpuc_buffer_create(m->device, &desc, &cell->buffer));
}

bool cell_require_buffer(Machine *m, Cell *cell)
{
    return cell->buffer || create_buffer(m, cell, 0, NULL);
}

bool cell_allocate(Machine *m, Cell *cell, size_t count)
{
    cell_free(cell);
    if (type_of(cell)->space == SPACE_BUFFER)
        return create_buffer(m, cell, count, NULL);
    if (count == 0)
        return true;
    size_t stride = type_of(cell)->stride;
    char *data = count <= PTRDIFF_MAX / stride ? calloc(count, stride) : NULL;
    if (!data)
        return fail_to_allocate(m, cell, count);
    cell->array = (Array){data, count};
    cell->capacity = count;
    return true;
}

bool cell_resize(Machine *m, Cell *cell, size_t count)
{
    Array *array = &cell->array;
    size_t stride = type_of(cell)->stride;
    if (count > cell->capacity)
        array->data = heap_grow(array->data, &cell->capacity, count, stride);
    if (count > cell->capacity)
        return fail_to_allocate(m, cell, count);
    if (count > array->count)
        memset(array->data + array->count * stride, 0, (count - array->count) * stride);
    array->count = count;
    return true;
}

// Makes ready for new contents of `count` elements.
static bool prepare(Machine *m, Cell *cell, size_t count)
{
    if (type_of(cell)->space == SPACE_HOST)
        return cell->array.count == count || cell_allocate(m, cell, count);
    if (cell->buffer && gpuc_buffer_count(cell->buffer) == count)
        return true;
    // The program still has its binding, so it has released nothing.
    int64_t releases = gpuc_counter_get(m->device, GPUC_COUNTER_RELEASES);
    cell_free(cell);
    gpuc_counter_add(m->device, GPUC_COUNTER_RELEASES,
                     releases - gpuc_counter_get(m->device, GPUC_COUNTER_RELEASES));
    return create_buffer(m, cell, count, NULL);
}

bool cell_copy(Machine *m, Cell *to, Cell *from)
{
    if (to == from)
        return true;
    if (type_of(to)->space == SPACE_BUFFER) {
        return cell_require_buffer(m, from) && prepare(m, to, gpuc_buffer_count(from->buffer)) &&
               machine_accept(m, gpuc_buffer_copy(to->buffer, from->buffer));
    }
    if (!prepare(m, to, from->array.count))
        return false;
    if (from->array.count > 0)
        memcpy(to->array.data, from->array.data, from->array.count * type_of(to)->stride);
    return true;
}

bool cell_upload(Machine *m, Cell *to, const Cell *from)
{
    if (!to->buffer)
        return create_buffer(m, to, from->array.count, from);
    return prepare(m, to, from->array.count) &&
           machine_accept(m,
                          gpuc_buffer_write(to->buffer, &from->storage->element, from->array.data));
}

bool cell_read_back(Machine *m, Cell *to, Cell *from, size_t first, size_t count)
{
    return cell_require_buffer(m, from) && prepare(m, to, count) && machine_flush(m) &&
           machine_accept(m, gpuc_buffer_read(from->buffer, first, count, &to->storage->element,
                                              to->array.data));
}

void cell_mark_strings(const Cell *cell, Strings *strings)
{
    const IrArrayType *type = type_of(cell);
    for (size_t f = 0; f < type->field_count; f++) {
        if (type->fields[f].type != SCALAR_STRING)
            continue;
        for (size_t k = 0; k < cell->array.count; k++) {
            uint64_t handle;
            memcpy(&handle, cell->array.data + k * type->stride + type->fields[f].offset,
                   sizeof handle);
            strings_mark(strings, handle);
        }
    }
}
