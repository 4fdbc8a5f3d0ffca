// The allocator for all compiler data: memory comes zeroed and is freed all at once.
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_at, arguments_at) \
    __attribute__((format(printf, format_at, arguments_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct ArenaChunk ArenaChunk;

// Ready for use when zeroed.
typedef struct {
    ArenaChunk *chunks;
    char *next;
    size_t left;
    // Called when the system has no more memory, and must not return. Null means abort.
    void (*on_exhausted)(void);
} Arena;

// Never returns null.
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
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
