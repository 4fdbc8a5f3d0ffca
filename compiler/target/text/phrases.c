#include "target/text/phrases.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"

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

static const char *with_exponent(Arena *arena, gpuc_type type, double value)
{
    ShortestDecimal shortest = format_shortest(type, fabs(value));
    const char *digits = arena_printf(arena, "%" PRIu64, shortest.digits);
    return arena_printf(arena, "%s%c%s%se%+03d", value < 0 ? "-" : "", digits[0],
                        digits[1] ? "." : "", digits + 1,
                        (int)strlen(digits) - 1 - shortest.places);
}

static const char *without_exponent(Arena *arena, gpuc_type type, double value)
{
    char text[64];
    gpuc_format_value(text, sizeof text, (gpuc_format){type, 0, -1}, (gpuc_value){.f = value});
    return arena_copy(arena, text, strlen(text));
}

const char *phrase_decimal(Arena *arena, ScalarType type, double value)
{
    gpuc_type width = type == SCALAR_F64 ? GPUC_F64 : GPUC_F32;
    bool is_moderate = value == 0 || (fabs(value) >= 1e-4 && fabs(value) < 1e15);
    const char *text = (is_moderate ? without_exponent : with_exponent)(arena, width, value);
    // WGSL and JavaScript read an f32 by way of an f64, and rounding twice can miss it. WGSL also
    // refuses a literal above the largest f32, though it would round to that.
    double read = strtod(text, NULL);
    if (width == GPUC_F32 && (fabs(read) > FLT_MAX || (float)read != value))
        return with_exponent(arena, GPUC_F64, value);
    return text;
}
