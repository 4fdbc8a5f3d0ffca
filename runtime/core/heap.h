// Growth of a list on the heap: any struct with `items`, `count` and `capacity`. Running out of
// memory is a failure that the caller can report. Free `items`.
#ifndef CORE_HEAP_H
#define CORE_HEAP_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define HEAP_LIST(Type)  \
    struct {             \
        Type *items;     \
        size_t count;    \
        size_t capacity; \
    }

// Gives `items` back, with `*capacity` unchanged, if there is no memory for `needed` of them.
static inline void *heap_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t wanted = needed > *capacity * 2 ? needed : *capacity * 2;
    size_t bytes;
    if (__builtin_mul_overflow(wanted, item_size, &bytes) || bytes > PTRDIFF_MAX)
        return items;
    void *grown = realloc(items, bytes > 0 ? bytes : 1);
    if (!grown)
        return items;
    *capacity = wanted;
    return grown;
}

// Whether there is now room for `needed` items.
#define heap_reserve(vec, needed)                                                              \
    ((needed) <= (vec)->capacity ||                                                            \
     ((vec)->items = heap_grow((vec)->items, &(vec)->capacity, needed, sizeof(*(vec)->items)), \
      (needed) <= (vec)->capacity))

#endif
