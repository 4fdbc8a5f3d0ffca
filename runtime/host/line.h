// Text that a running program is putting together, on the heap. A zeroed one is empty; free
// `items`. A call gives false if there is no memory.
#ifndef HOST_LINE_H
#define HOST_LINE_H

#include "gpuc.h"
#include "host/strings.h"

typedef HEAP_LIST(char) HeapLine;

bool line_add_bytes(HeapLine *line, const char *bytes, size_t length);
bool line_add_number(HeapLine *line, gpuc_format format, gpuc_value value);

// Padded on the left to `width` characters.
bool line_add_string(HeapLine *line, const String *string, int width);

#endif
