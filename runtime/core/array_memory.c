#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for madvise
#include "core/array_memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LAZY_BYTES = 1 << 20,
    LEAST_SPARE_BYTES = 64 << 10, // malloc itself reuses what is smaller
    SPARE_SLACK = 8,              // a spare may be larger than wanted by this part
};

// What calloc does for large blocks, but it cannot align them.
static void clear_lazily(char *data, size_t size)
{
#ifdef __linux__
    if (size >= LAZY_BYTES) {
        size_t page = (size_t)sysconf(_SC_PAGESIZE), head = -(uintptr_t)data % page;
        size_t whole = (size - head) / page * page;
        if (madvise(data + head, whole, MADV_DONTNEED) == 0) {
            memset(data + head + whole, 0, size - head - whole);
            size = head;
        }
    }
#endif
    memset(data, 0, size);
}

void *array_memory_create(size_t size, bool is_zeroed)
{
    void *data;
    if (posix_memalign(&data, ARRAY_ALIGNMENT, size > 0 ? size : 1) != 0)
        return NULL;
    if (is_zeroed)
        clear_lazily(data, size);
    return data;
}

// ---- Spares ------------------------------------------------------------------------------------

static bool suits(size_t size, size_t wanted)
{
    return size >= wanted && size - wanted <= wanted / SPARE_SLACK;
}

static ArrayBytes remove_spare(Spares *spares, size_t k)
{
    ArrayBytes bytes = spares->kept[k];
    spares->count--;
    memmove(&spares->kept[k], &spares->kept[k + 1], (spares->count - k) * sizeof bytes);
    return bytes;
}

static bool has_missed(const Spares *spares, size_t size)
{
    for (size_t k = 0; k < MAX_SPARES; k++) {
        if (spares->missed[k] == size)
            return true;
    }
    return false;
}

// New memory takes the place of as much in spares, so they add nothing to the peak. But a size that
// misses again is part of a loop, whose temporaries would keep pushing each other out.
static void make_room(Spares *spares, size_t size)
{
    if (has_missed(spares, size))
        return;
    spares->missed[spares->misses++ % MAX_SPARES] = size;
    for (size_t freed = 0; freed < size && spares->count > 0;) {
        ArrayBytes oldest = remove_spare(spares, 0);
        freed += oldest.size;
        free(oldest.data);
    }
}

ArrayBytes spares_take(Spares *spares, size_t size, bool is_zeroed)
{
    // The latest is the most likely to be in the cache.
    for (size_t k = spares->count; k-- > 0;) {
        if (!suits(spares->kept[k].size, size))
            continue;
        ArrayBytes bytes = remove_spare(spares, k);
        if (is_zeroed)
            memset(bytes.data, 0, size);
        return bytes;
    }
    if (size >= LEAST_SPARE_BYTES)
        make_room(spares, size);
    void *data = array_memory_create(size, is_zeroed);
    if (!data) {
        spares_clear(spares);
        data = array_memory_create(size, is_zeroed);
    }
    return (ArrayBytes){data, size};
}

void spares_give(Spares *spares, ArrayBytes bytes)
{
    if (!bytes.data || bytes.size < LEAST_SPARE_BYTES || !array_memory_is_aligned(bytes.data)) {
        free(bytes.data);
        return;
    }
    if (spares->count == MAX_SPARES)
        free(remove_spare(spares, 0).data);
    spares->kept[spares->count++] = bytes;
}

void spares_clear(Spares *spares)
{
    while (spares->count > 0)
        free(remove_spare(spares, 0).data);
}
