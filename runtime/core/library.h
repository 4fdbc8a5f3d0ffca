// Shared libraries that are loaded on first use, so that programs that need none start fast and
// link with none. A library stays loaded.
#ifndef CORE_LIBRARY_H
#define CORE_LIBRARY_H

#include "gpuc.h"

// A member of a table of functions, with the name and type of the library's own.
#define LIBRARY_POINTER(name) __typeof__(name) *name;
#define LIBRARY_SYMBOL(Table, name) {#name, offsetof(Table, name)},

typedef struct {
    const char *name;
    size_t offset;
} LibrarySymbol;

// Fills `table` from the first of `files` that loads. Both lists end with a null. Gives null, or
// the name of what is missing.
const char *library_load(const char *const *files, const LibrarySymbol *symbols, void *table);

#endif
