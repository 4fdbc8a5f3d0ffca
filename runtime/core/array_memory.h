// The memory of arrays, on the host and on a device that works in the host's memory. It starts on
// a cache line, so that it can pass between the two, and `free` frees it.
#ifndef CORE_ARRAY_MEMORY_H
#define CORE_ARRAY_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ARRAY_ALIGNMENT = 64,
    MAX_SPARES = 16,
};

static inline bool array_memory_is_aligned(const void *data)
{
    return (uintptr_t)data % ARRAY_ALIGNMENT == 0;
}

// Always aligned. Null if there is no memory. Pages of zeros cost nothing until they are touched.
void *array_memory_create(size_t size, bool is_zeroed);

typedef struct {
    char *data;
    size_t size;
} ArrayBytes;

// Large arrays that have been freed, and whose pages the next array of about that size can have
// without a fault for each. Ready for use when zeroed.
typedef struct {
    ArrayBytes kept[MAX_SPARES]; // the oldest first
    size_t count;
    size_t missed[MAX_SPARES]; // the latest sizes for which there was no spare
    size_t misses;
} Spares;

// As array_memory_create. The size that it gives may be more than was asked for.
ArrayBytes spares_take(Spares *spares, size_t size, bool is_zeroed);

// Keeps or frees memory from malloc.
void spares_give(Spares *spares, ArrayBytes bytes);

void spares_clear(Spares *spares);

#endif
