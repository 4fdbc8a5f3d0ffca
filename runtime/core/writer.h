// Builds text in a caller's array as snprintf does: what does not fit is only counted.
#ifndef CORE_WRITER_H
#define CORE_WRITER_H

#include "gpuc.h"

typedef struct {
    char *text;
    size_t size;
    size_t length; // of the whole text; what fits is always terminated
} Writer;

Writer writer_start(char *text, size_t size);
void writer_bytes(Writer *writer, const char *bytes, size_t count);
void writer_repeat(Writer *writer, char byte, size_t count);
void writer_printf(Writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void writer_value(Writer *writer, gpuc_format format, gpuc_value value);

#endif
