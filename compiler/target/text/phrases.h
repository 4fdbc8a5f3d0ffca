// What C, WGSL and JavaScript spell alike.
#ifndef TARGET_TEXT_PHRASES_H
#define TARGET_TEXT_PHRASES_H

#include "target/text/listing.h"

// Formatted text that needs no parentheses, and text that does.
Phrase phrase_simple(const Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);
Phrase phrase_compound(const Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);

// A number, which needs them if it is negative.
Phrase phrase_number(const char *text);

// The operator for operands of the type, as in C; null if the operation has none.
const char *phrase_operator(IrOp op, ScalarType type);

// The instruction's operands: after or around a symbol, as a function's arguments, and as a choice
// between the last two.
Phrase phrase_applied(Listing *l, const IrInst *inst, const char *symbol);
Phrase phrase_call(Listing *l, const IrInst *inst, const char *function);
Phrase phrase_choice(Listing *l, const IrInst *select);

// Enumerators of libgpuc, in small letters and without their prefix.
const char *phrase_counter(gpuc_counter counter);
const char *phrase_frame_field(gpuc_frame_field field);
const char *phrase_argument_kind(gpuc_argument_kind kind);

static inline const char *phrase_bool(bool value)
{
    return value ? "true" : "false";
}

// A short decimal that reads back as this finite float, directly or by way of an f64.
const char *phrase_decimal(Arena *arena, ScalarType type, double value);

#endif
