// NOLINTNEXTLINE(bugprone-reserved-identifier): the C library's switch for madvise.
#define _DEFAULT_SOURCE
#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

// Chunks grow with the arena: a pass over one small function clears little memory, and a large
// program gets huge pages, which save it a third of its time.
enum {
    SMALLEST_CHUNK = 8 << 10,
    LARGEST_CHUNK = 32 << 20,
    HUGE_PAGE = 2 << 20,
};

struct ArenaChunk {
    ArenaChunk *older;
    size_t size;
    char *bytes; // further on in the same allocation
};

// Moves the chunk's bytes up to the start of a huge page, for which it has room to spare.
static void use_huge_pages(ArenaChunk *chunk)
{
    chunk->bytes += -(uintptr_t)chunk->bytes % HUGE_PAGE;
#ifdef MADV_HUGEPAGE
    madvise(chunk->bytes, chunk->size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
}

static void *add_chunk(Arena *arena, size_t size)
{
    if (arena->limit && (size > arena->limit || arena->size > arena->limit - size))
        guard_fail(arena->guard, GUARD_PAST_LIMIT);
    bool is_huge = size >= HUGE_PAGE;
    ArenaChunk *chunk = guard_allocate(
        arena->guard, sizeof(ArenaChunk) + size + (is_huge ? HUGE_PAGE : 0), arena->birth);
    *chunk = (ArenaChunk){arena->chunks, size, (char *)(chunk + 1)};
    if (is_huge)
        use_huge_pages(chunk);
    arena->chunks = chunk;
    arena->size += size;
    return chunk->bytes;
}

void *arena_grow(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        guard_fail(arena->guard, GUARD_OUT_OF_MEMORY);
    bytes = arena_aligned(bytes);
    size_t usual = arena->size < SMALLEST_CHUNK  ? SMALLEST_CHUNK
                   : arena->size > LARGEST_CHUNK ? LARGEST_CHUNK
                                                 : arena->size;
    if (usual > HUGE_PAGE)
        usual -= usual % HUGE_PAGE;
    // A large request gets a chunk of its own, so that the rest of the current one is not lost.
    if (bytes > usual / 4 || (arena->guard && arena->guard->failing_allocation))
        return add_chunk(arena, bytes);
    char *memory = add_chunk(arena, usual);
    arena->current = arena->chunks;
    arena->next = memory + bytes;
    arena->left = usual - bytes;
    return memory;
}

static void free_all_but(Arena *arena, ArenaChunk *kept)
{
    for (ArenaChunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        if (chunk != kept)
            guard_free(arena->guard, chunk);
    }
    arena->chunks = arena->current = kept;
    arena->next = kept ? kept->bytes : NULL;
    arena->size = arena->left = kept ? kept->size : 0;
}

void arena_destroy(Arena *arena)
{
    free_all_but(arena, NULL);
}

void arena_clear(Arena *arena)
{
    ArenaChunk *kept = arena->current;
    size_t used = kept ? kept->size - arena->left : 0;
    free_all_but(arena, kept);
    if (kept) {
        kept->older = NULL;
        memset(kept->bytes, 0, used);
    }
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size + 1, 1);
    if (size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0)
        guard_fail(arena->guard, GUARD_OUT_OF_MEMORY);

    size_t size = (size_t)length + 1;
    char *text = arena_alloc(arena, size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}
