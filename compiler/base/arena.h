// The allocator for all compiler data: memory comes zeroed and is freed all at once.
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/guard.h"

#define PRINTF_LIKE(format_at, arguments_at) \
    __attribute__((format(printf, format_at, arguments_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct ArenaChunk ArenaChunk;

// A long-lived arena is zeroed but for its guard, whose run fails if a request cannot be met.
typedef struct {
    Guard *guard;
    ArenaChunk *chunks;
    ArenaChunk *current; // the one that `next` points into
    char *next;
    size_t left;
    size_t size;    // of all its chunks
    size_t limit;   // on `size`; 0 for none
    uint64_t birth; // see guard_allocate; 0 outlives every run
} Arena;

// An empty arena for temporary data, under the guard of `other`. The caller destroys it, unless the
// run in which it was made fails: then it has been freed, and must not be touched.
static inline Arena arena_scratch(const Arena *other)
{
    return (Arena){.guard = other->guard, .birth = other->guard ? other->guard->runs_begun : 0};
}

// For a request that the current chunk has no room for.
void *arena_grow(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

static inline size_t arena_aligned(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
}

// Never returns null.
static inline void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes >= arena->left)
        return arena_grow(arena, count, size);
    void *memory = arena->next;
    arena->next += arena_aligned(bytes);
    arena->left -= arena_aligned(bytes);
    return memory;
}

// What is built in order lies in order, but at strides too uneven for the processor to foresee. A
// walk calls this on each node, so that those it comes to next are in the cache by then.
// `direction` is 1 towards newer nodes and -1 towards older ones.
static inline void arena_prefetch(const void *node, ptrdiff_t direction)
{
    const ptrdiff_t line_size = 64;
    for (ptrdiff_t line = 32; line < 37; line++)
        __builtin_prefetch((const char *)node + direction * line * line_size);
}

void arena_destroy(Arena *arena);

// Frees everything too, but keeps a block for what comes next. Takes time in proportion to use.
void arena_clear(Arena *arena);

#define arena_new(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

// The copy is followed by a zero byte, so a piece of a string comes back as a string.
void *arena_copy(Arena *arena, const void *bytes, size_t size);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#endif
