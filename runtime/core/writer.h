// Builds text as snprintf does: what does not fit is only counted.
#ifndef CORE_WRITER_H
#define CORE_WRITER_H

#include <stdarg.h>

#include "gpuc.h"

// A zeroed one grows on the heap for as long as there is memory. Free its `text`.
typedef struct {
    char *text;
    size_t size;
    size_t length; // of the whole text; what fits is always terminated
    bool is_fixed;
} Writer;

// Writes into the caller's array.
Writer writer_start(char *text, size_t size);

void writer_bytes(Writer *writer, const char *bytes, size_t count);
void writer_repeat(Writer *writer, char byte, size_t count);
void writer_printf(Writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void writer_vprintf(Writer *writer, const char *format, va_list arguments);
void writer_value(Writer *writer, gpuc_format format, gpuc_value value);

// Whether everything has fitted.
bool writer_is_whole(const Writer *writer);

// Gives the text of a writer on the heap, or frees it and gives null if memory has run out.
char *writer_finish(Writer *writer);

#endif
