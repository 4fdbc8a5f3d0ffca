// Bounded text. Each call appends what fits, and counts all of it.
#include "core/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Writer writer_start(char *text, size_t size)
{
    if (size > 0)
        text[0] = '\0';
    return (Writer){text, size, 0};
}

// The bytes left, the terminator's included.
static size_t room(const Writer *writer)
{
    return writer->length < writer->size ? writer->size - writer->length : 0;
}

static char *end(const Writer *writer)
{
    return room(writer) > 0 ? writer->text + writer->length : NULL;
}

void writer_bytes(Writer *writer, const char *bytes, size_t count)
{
    char *to = end(writer);
    if (to) {
        size_t fitting = count < room(writer) ? count : room(writer) - 1;
        memcpy(to, bytes, fitting);
        to[fitting] = '\0';
    }
    writer->length += count;
}

void writer_repeat(Writer *writer, char byte, size_t count)
{
    for (; count > 0 && room(writer) > 0; count--)
        writer_bytes(writer, &byte, 1);
    writer->length += count;
}

void writer_printf(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(end(writer), room(writer), format, arguments);
    va_end(arguments);
    if (length > 0)
        writer->length += (size_t)length;
}

void writer_value(Writer *writer, gpuc_format format, gpuc_value value)
{
    writer->length += gpuc_format_value(end(writer), room(writer), format, value);
}
