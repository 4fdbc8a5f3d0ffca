// Bytes that are worth keeping between runs, in a folder with a file for each key.
//
// Nothing here fails: an entry that cannot be read or written is simply not there. Any number of
// processes may share a folder, and may be killed at any time.
#ifndef CORE_DISK_CACHE_H
#define CORE_DISK_CACHE_H

#include <stddef.h>
#include <stdint.h>

enum {
    DISK_CACHE_BYTES = 64 << 20, // of a folder. The entries that have gone unused longest make room
    DISK_CACHE_ENTRY_BYTES = DISK_CACHE_BYTES / 8,
};

// Continues a hash, which starts as DISK_CACHE_SEED. It is 64-bit FNV-1a.
#define DISK_CACHE_SEED UINT64_C(0xcbf29ce484222325)
uint64_t disk_cache_hash(uint64_t hash, const void *bytes, size_t size);

// Gives bytes from malloc, or null and a size of 0.
void *disk_cache_load(const char *folder, uint64_t key, size_t *size);

// Makes the folder if need be.
void disk_cache_store(const char *folder, uint64_t key, const void *bytes, size_t size);

#endif
