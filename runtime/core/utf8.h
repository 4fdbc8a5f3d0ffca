// Reads UTF-8 from text that may not be.
#ifndef CORE_UTF8_H
#define CORE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Not a code point: stands for one byte that begins no valid sequence.
enum {
    UTF8_INVALID = 0x110000
};

#define UTF8_BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define UTF8_REPLACEMENT "\xEF\xBF\xBD"

typedef struct {
    uint32_t code;
    uint32_t size; // in bytes, at least 1
} Utf8Character;

// The first character of a text that is not empty.
Utf8Character utf8_decode(const char *text, size_t length);

size_t utf8_count(const char *text, size_t length);

// Also those that reorder text: a source file must not be able to steer the terminal.
bool utf8_is_control(uint32_t code);

#endif
