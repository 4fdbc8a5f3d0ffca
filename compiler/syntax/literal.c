#include "syntax/literal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static unsigned radix_of(const char *text, size_t length)
{
    if (length < 2 || text[0] != '0')
        return 10;
    int prefix = tolower(text[1]);
    return prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
}

static unsigned digit_value(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : tolower(digit) - 'a' + 10);
}

bool literal_magnitude(const SourceFile *source, Span span, uint64_t *magnitude)
{
    const char *text = source_text(source, span.start);
    size_t length = span.end - span.start;
    unsigned radix = radix_of(text, length);
    *magnitude = 0;
    for (size_t i = radix == 10 ? 0 : 2; i < length; i++) {
        if (text[i] == '_')
            continue;
        if (__builtin_mul_overflow(*magnitude, radix, magnitude) ||
            __builtin_add_overflow(*magnitude, digit_value(text[i]), magnitude))
            return false;
    }
    return true;
}

int64_t literal_integer(const SourceFile *source, Span span)
{
    uint64_t magnitude;
    literal_magnitude(source, span, &magnitude);
    return (int64_t)magnitude;
}

double literal_float(Arena *arena, const SourceFile *source, Span span)
{
    const char *text = source_text(source, span.start);
    size_t length = span.end - span.start;
    char *digits = arena_array(arena, char, length + 1);
    for (size_t i = 0, count = 0; i < length; i++) {
        if (text[i] != '_')
            digits[count++] = text[i];
    }
    return strtod(digits, NULL);
}

// False if the backslash before `letter` stands for itself.
static bool resolve_escape(char letter, char *meaning)
{
    static const char LETTERS[] = "ntr0\\'\"{}";
    static const char MEANINGS[] = "\n\t\r\0\\'\"{}";
    const char *found = memchr(LETTERS, letter, sizeof LETTERS - 1);
    if (found)
        *meaning = MEANINGS[found - LETTERS];
    return found;
}

Text literal_string(Arena *arena, const SourceFile *source, Span span)
{
    const char *text = source_text(source, span.start);
    size_t length = span.end - span.start;
    Text value = {0};
    vec_reserve(arena, &value, length + 1);
    for (size_t i = 0; i < length; i++) {
        char byte = text[i];
        if (byte == '\r' && text[i + 1] == '\n')
            continue;
        if (byte == '\\' && resolve_escape(text[i + 1], &byte))
            i++;
        value.items[value.count++] = byte;
    }
    return value;
}
