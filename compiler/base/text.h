// A string under construction. A zeroed one is empty.
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/vec.h"

typedef VEC(char) Text;

void text_append(Arena *arena, Text *text, const char *bytes, size_t length);
void text_printf(Arena *arena, Text *text, const char *format, ...) PRINTF_LIKE(3, 4);

// The same, after a comma and a space unless the text is empty.
void text_add_item(Arena *arena, Text *list, const char *format, ...) PRINTF_LIKE(3, 4);

// Zero-terminated, and valid until the next change.
const char *text_string(const Text *text);

// Whether `word` is among `words`, which single spaces separate.
bool text_has_word(const char *words, const char *word);

// For an array of structs that each begin with such words: the first that has `word`, or null.
#define table_find(table, word) \
    ((__typeof__(&(table)[0]))table_find_row(table, COUNT_OF(table), sizeof((table)[0]), word))
const void *table_find_row(const void *rows, size_t count, size_t row_size, const char *word);

#endif
