// Pieces of expressions that WGSL and JavaScript spell alike.
#ifndef TARGET_TEXT_PHRASES_H
#define TARGET_TEXT_PHRASES_H

#include "target/text/listing.h"

// Formatted text that needs no parentheses, and text that does.
Phrase phrase_simple(const Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);
Phrase phrase_compound(const Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);

// A number, which needs them if it is negative.
Phrase phrase_number(const char *text);

// The operator of a binary operation, as in C; null if it has none.
const char *phrase_operator(IrOp op);

// A short decimal that reads back as this finite float, directly or by way of an f64.
const char *phrase_decimal(Arena *arena, ScalarType type, double value);

#endif
