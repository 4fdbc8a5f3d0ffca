#include "base/text.h"

#include <string.h>

void text_append(Arena *arena, Text *text, const char *bytes, size_t length)
{
    vec_reserve(arena, text, text->count + length + 1);
    if (length > 0)
        memcpy(text->items + text->count, bytes, length);
    text->count += length;
    text->items[text->count] = '\0';
}

void text_printf(Arena *arena, Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *piece = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    text_append(arena, text, piece, strlen(piece));
}

void text_add_item(Arena *arena, Text *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *item = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    text_append(arena, list, ", ", list->count > 0 ? 2 : 0);
    text_append(arena, list, item, strlen(item));
}

const char *text_string(const Text *text)
{
    return text->count > 0 ? text->items : "";
}

bool text_has_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = words; length > 0 && (at = strstr(at, word)); at += length) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    }
    return false;
}

const void *table_find_row(const void *rows, size_t count, size_t row_size, const char *word)
{
    for (const char *row = rows; count > 0; count--, row += row_size) {
        if (text_has_word(*(const char *const *)row, word))
            return row;
    }
    return NULL;
}
