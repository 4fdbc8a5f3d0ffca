#include "base/map.h"

#include <stdint.h>
#include <string.h>

struct MapEntry {
    const void *key; // null in a free entry
    void *value;
    uint32_t key_size;
    uint32_t hash;
};

static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = size;
    while (size > 0) {
        uint64_t word = 0;
        size_t taken = size < sizeof word ? size : sizeof word;
        if (taken == sizeof word)
            memcpy(&word, bytes, sizeof word);
        for (size_t i = 0; i < taken % sizeof word; i++)
            word = word << 8 | bytes[i];
        hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
        bytes += taken;
        size -= taken;
    }
    return (uint32_t)((hash * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
}

// The key's entry, or the free one where it belongs.
static MapEntry *probe(const Map *map, const void *key, size_t key_size, uint32_t hash)
{
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        MapEntry *entry = &map->entries[at];
        if (!entry->key)
            return entry;
        if (entry->hash == hash && entry->key_size == key_size &&
            memcmp(entry->key, key, key_size) == 0)
            return entry;
    }
}

static void grow(Arena *arena, Map *map)
{
    Map old = *map;
    size_t capacity = old.capacity > 0 ? old.capacity * 2 : 16;
    map->entries = arena_array(arena, MapEntry, capacity);
    map->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++) {
        const MapEntry *entry = &old.entries[i];
        if (entry->key)
            *probe(map, entry->key, entry->key_size, entry->hash) = *entry;
    }
}

void *map_get(const Map *map, const void *key, size_t key_size)
{
    if (map->count == 0)
        return NULL;
    return probe(map, key, key_size, hash_bytes(key, key_size))->value;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t key_size)
{
    if (4 * (map->count + 1) > 3 * map->capacity)
        grow(arena, map);
    uint32_t hash = hash_bytes(key, key_size);
    MapEntry *entry = probe(map, key, key_size, hash);
    if (!entry->key) {
        *entry = (MapEntry){arena_copy(arena, key, key_size), NULL, (uint32_t)key_size, hash};
        map->count++;
    }
    return &entry->value;
}

void *map_entry(Arena *arena, Map *map, const void *key, size_t key_size, size_t size)
{
    void **slot = map_slot(arena, map, key, key_size);
    if (!*slot)
        *slot = arena_alloc(arena, 1, size);
    return *slot;
}

void *map_get_string(const Map *map, const char *key)
{
    return map_get(map, key, strlen(key));
}

void **map_slot_string(Arena *arena, Map *map, const char *key)
{
    return map_slot(arena, map, key, strlen(key));
}
