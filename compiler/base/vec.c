#include "base/vec.h"

#include <string.h>

void *vec_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t needed,
               size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    size_t doubled = *capacity < 2 ? 2 : *capacity * 2;
    size_t larger = needed > doubled ? needed : doubled;
    void *grown = arena_alloc(arena, larger, item_size);
    *capacity = larger;
    if (items)
        memcpy(grown, items, count * item_size);
    return grown;
}
