#include "core/utf8.h"

Utf8Character utf8_decode(const char *text, size_t length)
{
    static const uint32_t LOWEST_OF_SIZE[] = {0, 0, 0x80, 0x800, 0x10000};
    const Utf8Character invalid = {UTF8_INVALID, 1};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return (Utf8Character){bytes[0], 1};

    uint32_t size = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8 || size > length)
        return invalid;
    uint32_t code = bytes[0] & (0x7FU >> size);
    for (uint32_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    if (code < LOWEST_OF_SIZE[size] || code >= UTF8_INVALID || (code >= 0xD800 && code <= 0xDFFF))
        return invalid;
    return (Utf8Character){code, size};
}

size_t utf8_count(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t at = 0; at < length; at += utf8_decode(text + at, length - at).size)
        count++;
    return count;
}

bool utf8_is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069) || code == UTF8_INVALID;
}
