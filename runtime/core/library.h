// Shared libraries that are loaded on first use, so that programs that need none start fast and
// link with none. A library stays loaded.
#ifndef CORE_LIBRARY_H
#define CORE_LIBRARY_H

#include "gpuc.h"

// Given a list of functions, these make the members of a table, and the names to fill it by.
#define LIBRARY_POINTER(name) __typeof__(name) *name;
#define LIBRARY_NAME(name) #name,

// Fills `table`, which has a pointer for each name, from the first of `files` that loads. Both
// lists end with a null. Gives null, or the name of what is missing.
const char *library_load(const char *const *files, const char *const *names, void *table);

#endif
