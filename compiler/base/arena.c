#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_SIZE = 256 * 1024,
    ALIGNMENT = alignof(uint64_t)
};

struct ArenaChunk {
    ArenaChunk *older;
    uint64_t bytes[];
};

static _Noreturn void exhausted(const Arena *arena)
{
    if (arena->on_exhausted)
        arena->on_exhausted();
    abort();
}

static void *add_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = calloc(1, sizeof(ArenaChunk) + size);
    if (!chunk)
        exhausted(arena);
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        exhausted(arena);
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);

    // A large request gets a chunk of its own, so that the rest of the current one is not lost.
    if (bytes > CHUNK_SIZE / 4)
        return add_chunk(arena, bytes);
    if (!arena->next || bytes > arena->left) {
        arena->next = add_chunk(arena, CHUNK_SIZE);
        arena->left = CHUNK_SIZE;
    }
    void *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

void arena_destroy(Arena *arena)
{
    while (arena->chunks) {
        ArenaChunk *older = arena->chunks->older;
        free(arena->chunks);
        arena->chunks = older;
    }
    arena->next = NULL;
    arena->left = 0;
}

void arena_clear(Arena *arena)
{
    size_t used = arena->next ? CHUNK_SIZE - arena->left : 0;
    char *start = arena->next ? arena->next - used : NULL;
    for (ArenaChunk **link = &arena->chunks; *link;) {
        ArenaChunk *chunk = *link;
        if ((char *)chunk->bytes == start) {
            memset(start, 0, used);
            link = &chunk->older;
        } else {
            *link = chunk->older;
            free(chunk);
        }
    }
    arena->next = start;
    arena->left += used;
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
        exhausted(arena);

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
