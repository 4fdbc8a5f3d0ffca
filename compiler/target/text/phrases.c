// What C, WGSL and JavaScript spell alike.
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "target/text/listing.h"

Phrase phrase_number(const char *text)
{
    return (Phrase){text, text[0] == '-'};
}

const char *phrase_operator(IrOp op, ScalarType type)
{
    if (type != SCALAR_BOOL || !arith_is_bitwise((ArithOp)op))
        return ARITH_INFO[op].symbol;
    return op == IR_AND ? "&&" : op == IR_OR ? "||" : op == IR_XOR ? "!=" : "!";
}

Phrase phrase_applied(Listing *l, const IrInst *inst, const char *symbol)
{
    const char *first = listing_operand_at(l, inst, 0);
    // Two minus signs in a row would be another operator.
    if (inst->operands.count == 1)
        return (Phrase){arena_printf(l->arena, "%s%s", symbol, first), inst->op == IR_NEG};
    return phrase_compound(l, "%s %s %s", first, symbol, listing_operand_at(l, inst, 1));
}

Phrase phrase_call(Listing *l, const IrInst *inst, const char *function)
{
    return phrase_simple(l, "%s(%s)", function, listing_arguments(l, inst));
}

Phrase phrase_choice(Listing *l, const IrInst *select)
{
    return phrase_compound(l, "%s ? %s : %s", listing_operand_at(l, select, 0),
                           listing_operand_at(l, select, 1), listing_operand_at(l, select, 2));
}

const char *const PHRASE_COUNTERS[] = {
    [GPUC_COUNTER_UPLOADS] = "uploads",     [GPUC_COUNTER_LAUNCHES] = "launches",
    [GPUC_COUNTER_READBACKS] = "readbacks", [GPUC_COUNTER_FENCES] = "fences",
    [GPUC_COUNTER_RELEASES] = "releases",
};

const char *const PHRASE_FRAME_FIELDS[] = {
#define X(name, text, type) text,
    GPUC_FRAME_FIELDS(X)
#undef X
};

const char *const PHRASE_ARGUMENT_KINDS[] = {
    [GPUC_ARGUMENT_VALUE] = "value",
    [GPUC_ARGUMENT_TEXT] = "text",
    [GPUC_ARGUMENT_INPUT] = "input",
    [GPUC_ARGUMENT_OUTPUT] = "output",
};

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
