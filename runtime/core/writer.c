#include "core/writer.h"

#include <stdio.h>
#include <string.h>

#include "core/heap.h"

Writer writer_start(char *text, size_t size)
{
    if (size > 0)
        text[0] = '\0';
    return (Writer){text, size, .is_fixed = true};
}

bool writer_is_whole(const Writer *writer)
{
    return writer->length == 0 || writer->length < writer->size;
}

char *writer_finish(Writer *writer)
{
    if (writer_is_whole(writer))
        return writer->text ? writer->text : strdup("");
    free(writer->text);
    return NULL;
}

// Tries to make room for `count` more bytes. Gives the bytes left, the terminator's included.
static size_t reserve(Writer *writer, size_t count)
{
    if (writer->length + count >= writer->size && !writer->is_fixed && writer_is_whole(writer))
        writer->text = heap_grow(writer->text, &writer->size, writer->length + count + 1, 1);
    return writer->length < writer->size ? writer->size - writer->length : 0;
}

static char *end(const Writer *writer)
{
    return writer->length < writer->size ? writer->text + writer->length : NULL;
}

void writer_bytes(Writer *writer, const char *bytes, size_t count)
{
    size_t room = count > 0 ? reserve(writer, count) : 0;
    if (room > 0) {
        size_t fitting = count < room ? count : room - 1;
        memcpy(writer->text + writer->length, bytes, fitting);
        writer->text[writer->length + fitting] = '\0';
    }
    writer->length += count;
}

void writer_repeat(Writer *writer, char byte, size_t count)
{
    for (; count > 0 && writer_is_whole(writer); count--)
        writer_bytes(writer, &byte, 1);
    writer->length += count;
}

void writer_vprintf(Writer *writer, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    if (length < 0)
        return;
    size_t room = reserve(writer, (size_t)length);
    writer->length += (size_t)vsnprintf(end(writer), room, format, arguments);
}

void writer_printf(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    writer_vprintf(writer, format, arguments);
    va_end(arguments);
}

// Finding a float's digits is slow, so it is done twice only if the first try does not fit.
void writer_value(Writer *writer, gpuc_format format, gpuc_value value)
{
    size_t room = reserve(writer, 0);
    size_t length = gpuc_format_value(end(writer), room, format, value);
    if (length >= room && reserve(writer, length) > length)
        gpuc_format_value(end(writer), length + 1, format, value);
    writer->length += length;
}
