// Growable arrays in an arena. A zeroed one is empty.
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include "base/arena.h"

#define VEC(Item)        \
    struct {             \
        Item *items;     \
        size_t count;    \
        size_t capacity; \
    }

// Returns storage for at least `needed` items that begins with the first `count` of `items`.
void *vec_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t needed,
               size_t item_size) __attribute__((returns_nonnull));

#define vec_reserve(arena, vec, needed)                                                   \
    ((vec)->items = vec_grow(arena, (vec)->items, (vec)->count, &(vec)->capacity, needed, \
                             sizeof(*(vec)->items)))

// The item is evaluated first, so computing it may itself push to the same vec.
#define vec_push(arena, vec, ...)                           \
    do {                                                    \
        __typeof__(*(vec)->items) vec_item = (__VA_ARGS__); \
        if ((vec)->count >= (vec)->capacity)                \
            vec_reserve(arena, vec, (vec)->count + 1);      \
        (vec)->items[(vec)->count++] = vec_item;            \
    } while (0)

#define vec_append(arena, vec, more, number)             \
    for (size_t vec_at = 0; vec_at < (number); vec_at++) \
    vec_push(arena, vec, (more)[vec_at])

#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_pop(vec) ((vec)->items[--(vec)->count])

#endif
