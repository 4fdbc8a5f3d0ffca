// Text that a running program is putting together, on the heap. A zeroed one is empty; free
// `items`. A call gives false if there is no memory.
#ifndef HOST_LINE_H
#define HOST_LINE_H

#include "gpuc.h"
#include "host/strings.h"

typedef HEAP_LIST(char) Line;

bool line_add_bytes(Line *line, const char *bytes, size_t length);
bool line_add_number(Line *line, gpuc_format format, gpuc_value value);

// Padded on the left to `width` characters.
bool line_add_string(Line *line, const String *string, int width);

#endif
