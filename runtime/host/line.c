#include "host/line.h"

#include <string.h>

enum {
    USUAL_NUMBER_SIZE = 32
};

bool line_add_bytes(HeapLine *line, const char *bytes, size_t length)
{
    if (length == 0)
        return true;
    if (!heap_reserve(line, line->count + length))
        return false;
    memcpy(line->items + line->count, bytes, length);
    line->count += length;
    return true;
}

bool line_add_number(HeapLine *line, gpuc_format format, gpuc_value value)
{
    for (size_t size = USUAL_NUMBER_SIZE; heap_reserve(line, line->count + size);) {
        size_t length = gpuc_format_value(line->items + line->count, size, format, value);
        if (length < size) {
            line->count += length;
            return true;
        }
        size = length + 1;
    }
    return false;
}

bool line_add_string(HeapLine *line, const String *string, int width)
{
    if (width > 0) {
        for (size_t filled = string_characters(string); filled < (size_t)width; filled++) {
            if (!line_add_bytes(line, " ", 1))
                return false;
        }
    }
    return line_add_bytes(line, string->bytes, string->length);
}
