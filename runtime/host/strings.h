// The strings of a running program. A handle is 1 + a slot's number, and zero is "".
//
// The VM's registers have no types, so reclaiming is conservative: any number that could be a
// handle keeps its string.
#ifndef HOST_STRINGS_H
#define HOST_STRINGS_H

#include "core/heap.h"
#include "core/writer.h"

typedef struct {
    char *bytes; // null in a free slot
    size_t length;
    uint64_t next_free;
    bool marked;
} String;

// Ready for use when zeroed.
typedef struct {
    HEAP_LIST(String) slots;
    uint64_t first_free;
    size_t new_bytes;     // since the last sweep
    size_t sweep_cost;    // in bytes: what the last one kept or looked at
    size_t marks_offered; // since the last sweep
} Strings;

// False if there is no memory.
bool strings_add(Strings *strings, const char *bytes, size_t length, uint64_t *handle);

const String *strings_get(const Strings *strings, uint64_t handle);
bool strings_equal(const Strings *strings, uint64_t left, uint64_t right);

// Padded on the left to `width` characters.
void string_write(Writer *out, const String *string, int width);

// Whether enough has been added to pay for marking and sweeping.
bool strings_want_sweep(const Strings *strings);
void strings_mark(Strings *strings, uint64_t possible_handle);
void strings_sweep(Strings *strings);

void strings_destroy(Strings *strings);

#endif
