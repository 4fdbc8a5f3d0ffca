// A hash table in an arena, from byte strings to pointers. A zeroed one is empty.
//
// It cannot be iterated, so no output ever depends on the order of hashes or addresses.
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/arena.h"

typedef struct MapEntry MapEntry;

typedef struct {
    MapEntry *entries;
    size_t count;
    size_t capacity;
} Map;

// Null if the key is absent.
void *map_get(const Map *map, const void *key, size_t key_size);

// Where the key's value is kept, null at first. The key is copied. Valid until the next map_slot.
void **map_slot(Arena *arena, Map *map, const void *key, size_t key_size);

// The key's value: a block of `size` bytes, which is made and zeroed when it is first asked for.
void *map_entry(Arena *arena, Map *map, const void *key, size_t key_size, size_t size);

void *map_get_string(const Map *map, const char *key);
void **map_slot_string(Arena *arena, Map *map, const char *key);

#endif
