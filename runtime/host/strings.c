// The VM's registers have no types, so reclaiming is conservative: any number that could be a
// handle keeps its string.
#include "host/host.h"

#include <string.h>

#include "core/utf8.h"

enum {
    BYTES_BETWEEN_SWEEPS = 1024 * 1024 // at least
};

bool strings_add(Strings *strings, const char *bytes, size_t length, uint64_t *handle)
{
    *handle = 0;
    if (length == 0)
        return true;
    if (!strings->first_free && !heap_reserve(&strings->slots, strings->slots.count + 1))
        return false;
    char *copy = malloc(length);
    if (!copy)
        return false;
    memcpy(copy, bytes, length);

    *handle = strings->first_free ? strings->first_free : ++strings->slots.count;
    String *slot = &strings->slots.items[*handle - 1];
    if (strings->first_free)
        strings->first_free = slot->next_free;
    *slot = (String){.bytes = copy, .length = length};
    strings->new_bytes += sizeof(String) + length;
    return true;
}

const String *strings_get(const Strings *strings, uint64_t handle)
{
    static const String EMPTY = {.bytes = ""};
    return handle ? &strings->slots.items[handle - 1] : &EMPTY;
}

bool strings_equal(const Strings *strings, uint64_t left, uint64_t right)
{
    const String *first = strings_get(strings, left);
    const String *second = strings_get(strings, right);
    return first->length == second->length &&
           memcmp(first->bytes, second->bytes, first->length) == 0;
}

void string_write(Writer *out, const String *string, int width)
{
    size_t characters = width > 0 ? utf8_count(string->bytes, string->length) : 0;
    if (width > 0 && characters < (size_t)width)
        writer_repeat(out, ' ', (size_t)width - characters);
    writer_bytes(out, string->bytes, string->length);
}

bool strings_want_sweep(const Strings *strings)
{
    return strings->new_bytes > BYTES_BETWEEN_SWEEPS + strings->sweep_cost;
}

void strings_mark(Strings *strings, uint64_t possible_handle)
{
    strings->marks_offered++;
    if (possible_handle - 1 < strings->slots.count)
        strings->slots.items[possible_handle - 1].marked = true;
}

void strings_sweep(Strings *strings)
{
    strings->sweep_cost = (strings->marks_offered + strings->slots.count) * sizeof(uint64_t);
    strings->new_bytes = strings->marks_offered = 0;
    for (size_t k = 0; k < strings->slots.count; k++) {
        String *slot = &strings->slots.items[k];
        if (slot->bytes && !slot->marked) {
            free(slot->bytes);
            *slot = (String){.next_free = strings->first_free};
            strings->first_free = k + 1;
        }
        slot->marked = false;
        strings->sweep_cost += slot->length;
    }
}

void strings_destroy(Strings *strings)
{
    for (size_t k = 0; k < strings->slots.count; k++)
        free(strings->slots.items[k].bytes);
    free(strings->slots.items);
}
