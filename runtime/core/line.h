// Text that a running program is putting together, on the heap. A zeroed one is empty; free
// `items`. A call gives false if there is no memory.
#ifndef CORE_LINE_H
#define CORE_LINE_H

#include "core/strings.h"
#include "gpuc.h"

typedef struct {
    char *items;
    size_t count;
    size_t capacity;
} Line;

bool line_add_bytes(Line *line, const char *bytes, size_t length);
bool line_add_number(Line *line, gpuc_format format, gpuc_value value);

// Padded on the left to `width` characters.
bool line_add_string(Line *line, const String *string, int width);

#endif
