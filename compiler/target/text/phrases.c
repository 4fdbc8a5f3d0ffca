#include "target/text/phrases.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLAIN_WHOLE = 1000000000 // from here on a whole number may get an exponent
};

Phrase phrase_simple(const Listing *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Phrase phrase = {arena_vprintf(l->arena, format, arguments), false};
    va_end(arguments);
    return phrase;
}

Phrase phrase_compound(const Listing *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Phrase phrase = {arena_vprintf(l->arena, format, arguments), true};
    va_end(arguments);
    return phrase;
}

Phrase phrase_number(const char *text)
{
    return (Phrase){text, text[0] == '-'};
}

const char *phrase_operator(IrOp op)
{
    static const char *const OPERATORS[] = {
        [IR_ADD] = "+", [IR_SUB] = "-", [IR_MUL] = "*", [IR_DIV] = "/",  [IR_REM] = "%",
        [IR_AND] = "&", [IR_OR] = "|",  [IR_XOR] = "^", [IR_SHL] = "<<", [IR_SHR] = ">>",
        [IR_EQ] = "==", [IR_NE] = "!=", [IR_LT] = "<",  [IR_LE] = "<=",
    };
    return op < COUNT_OF(OPERATORS) ? OPERATORS[op] : NULL;
}

static bool reads_back(const char *text, ScalarType type, double value)
{
    double read = strtod(text, NULL);
    if (type == SCALAR_F64)
        return read == value;
    // WGSL refuses a literal above the largest f32, though it would round to that.
    return fabs(read) <= FLT_MAX && (float)read == value;
}

const char *phrase_decimal(Arena *arena, ScalarType type, double value)
{
    if (value == floor(value) && fabs(value) < MAX_PLAIN_WHOLE)
        return arena_printf(arena, "%.1f", value);
    const char *text = NULL;
    for (int digits = 1; !text || !reads_back(text, type, value); digits++)
        text = arena_printf(arena, "%.*g", digits, value);
    return strpbrk(text, ".e") ? text : arena_printf(arena, "%s.0", text);
}
