// Spells constants, arithmetic and conversions.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/loops.h"
#include "target/js/writer.h"

static bool is_big(ScalarType type)
{
    return type == SCALAR_I64 || type == SCALAR_U64;
}

static Phrase float_constant(const Listing *l, ScalarType type, double value)
{
    if (isnan(value))
        return phrase_simple(l, "NaN");
    if (isinf(value))
        return phrase_number(value < 0 ? "-Infinity" : "Infinity");
    const char *exact = phrase_decimal(l->arena, SCALAR_F64, value);
    const char *nearest = phrase_decimal(l->arena, type, value);
    return strlen(nearest) < strlen(exact) ? phrase_simple(l, "f32(%s)", nearest)
                                           : phrase_number(exact);
}

Phrase js_constant(Listing *l, ScalarType type, Scalar value)
{
    if (type == SCALAR_STRING)
        return phrase_simple(l, "\"\"");
    if (scalar_is_float(type))
        return float_constant(l, type, value.f);
    const char *suffix = is_big(type) ? "n" : "";
    if (scalar_is_signed(type))
        return phrase_number(arena_printf(l->arena, "%" PRId64 "%s", value.i, suffix));
    return phrase_simple(l, "%" PRIu64 "%s", value.u, suffix);
}

const char *js_number(Listing *l, const IrValue *value)
{
    if (value->is_constant)
        return arena_printf(l->arena, "%" PRId64, value->constant.i);
    return arena_printf(l->arena, "low32(%s)", listing_value(l, value));
}

// Wraps or rounds to the type, with the helper of the type's name.
static Phrase as_type(const Listing *l, ScalarType type, Phrase exact)
{
    return type == SCALAR_F64 ? exact : phrase_simple(l, "%s(%s)", scalar_name(type), exact.text);
}

// ---- Arithmetic --------------------------------------------------------------------------------

// JavaScript's own `==` converts its operands.
static Phrase with_operator(Listing *l, const IrInst *inst)
{
    const char *symbol = phrase_operator(inst->op, ir_operand(inst, 0)->type);
    bool is_equality = strcmp(symbol, "==") == 0 || strcmp(symbol, "!=") == 0;
    return phrase_applied(l, inst, is_equality ? arena_printf(l->arena, "%s=", symbol) : symbol);
}

static Phrase float_arithmetic(Listing *l, const IrInst *inst)
{
    ScalarType type = ir_result(inst)->type;
    IrOp op = inst->op;
    if (ARITH_INFO[op].symbol)
        return op == IR_NEG ? with_operator(l, inst) : as_type(l, type, with_operator(l, inst));
    if (!arith_is_function((ArithOp)op))
        return phrase_call(l, inst, op == IR_ABS ? "Math.abs" : arith_name((ArithOp)op));
    Phrase result = phrase_call(l, inst, ARITH_INFO[op].in_javascript);
    return ARITH_INFO[op].kind == ARITH_TO_WHOLE ? result : as_type(l, type, result);
}

// A Number divided by zero wraps to 0, but a BigInt throws.
static Phrase division(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const IrValue *right = ir_operand(inst, 1);
    bool is_quotient = inst->op == IR_DIV;
    bool may_be_zero = !inst->waived && (!right->is_constant || ir_is_integer(right, 0));
    if (may_be_zero && inst->checks)
        return phrase_compound(l, "%s %s(%s, %s)", listing_operand_at(l, inst, 0),
                               is_quotient ? "/ divisor" : "% modulus", listing_value(l, right),
                               js_place(w, inst));
    if (may_be_zero && is_big(right->type))
        return phrase_call(l, inst, is_quotient ? "quotientOrZero" : "remainderOrZero");
    return with_operator(l, inst);
}

static Phrase shift(Listing *l, const IrInst *inst)
{
    const IrValue *count = ir_operand(inst, 1);
    Scalar mask = {.u = scalar_bits(count->type) - 1};
    const char *distance =
        count->is_constant
            ? js_constant(l, count->type, (Scalar){.u = count->constant.u & mask.u}).text
            : arena_printf(l->arena, "(%s & %s)", listing_operand(l, count),
                           js_constant(l, count->type, mask).text);
    const char *symbol = inst->op == IR_SHL ? "<<" : count->type == SCALAR_U32 ? ">>>" : ">>";
    return phrase_compound(l, "%s %s %s", listing_operand_at(l, inst, 0), symbol, distance);
}

// Before it is wrapped. A product of two 32-bit Numbers would be rounded.
static Phrase exact_integer(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    IrOp op = inst->op;
    if (op == IR_DIV || op == IR_REM)
        return division(w, inst);
    if (op == IR_SHL || op == IR_SHR)
        return shift(l, inst);
    if (op == IR_MUL && scalar_bits(ir_result(inst)->type) == 32)
        return phrase_call(l, inst, "Math.imul");
    if (ARITH_INFO[op].symbol)
        return with_operator(l, inst);
    static const char *const RENAMED[ARITH_OP_COUNT] = {
        [IR_ABS] = "magnitude",
        [IR_MUL_HIGH] = "mulHigh",
        [IR_LEADING_ZEROS] = "Math.clz32",
        [IR_TRAILING_ZEROS] = "trailingZeros",
        [IR_REVERSE_BITS] = "reverseBits",
    };
    return phrase_call(l, inst, RENAMED[op] ? RENAMED[op] : arith_name((ArithOp)op));
}

static bool needs_wrapping(const IrInst *inst)
{
    IrOp op = inst->op;
    ScalarType type = ir_result(inst)->type;
    if (op == IR_AND || op == IR_OR || op == IR_XOR)
        return type == SCALAR_U32; // JavaScript gives an i32
    if (op == IR_REM)
        return !is_big(type); // a Number may be -0
    return op != IR_MIN && op != IR_MAX && op != IR_SHR && ARITH_INFO[op].kind != ARITH_ON_WORDS &&
           !loop_increment_cannot_wrap(inst);
}

Phrase js_library_call(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const IrFunc *func = *js_library_slot(w, inst);
    return as_type(l, ir_result(inst)->type, phrase_call(l, inst, w->functions[func->id].name));
}

Phrase js_arithmetic(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    ScalarType type = ir_operand(inst, 0)->type;
    if (arith_is_comparison((ArithOp)inst->op) || type == SCALAR_BOOL)
        return with_operator(l, inst);
    if (js_lacks(inst->op))
        return js_library_call(w, inst);
    if (scalar_is_float(type))
        return float_arithmetic(l, inst);
    Phrase exact = exact_integer(w, inst);
    return needs_wrapping(inst) ? as_type(l, type, exact) : exact;
}

// ---- Conversions -------------------------------------------------------------------------------

static Phrase saturated(Listing *l, const IrInst *cast)
{
    ScalarType to = ir_result(cast)->type, from = ir_operand(cast, 0)->type;
    Scalar highest = scalar_cast(to, from, (Scalar){.f = INFINITY}, cast->cast_side);
    return phrase_simple(l, "saturate(%s, %s, %s)", listing_value_at(l, cast, 0),
                         js_constant(l, to, scalar_lowest(to)).text,
                         js_constant(l, to, highest).text);
}

static Phrase from_big(Listing *l, ScalarType to, const IrInst *cast)
{
    if (is_big(to))
        return phrase_call(l, cast, scalar_name(to));
    if (to == SCALAR_F32)
        return phrase_call(l, cast, "wideToF32");
    if (scalar_is_integer(to))
        return as_type(l, to, phrase_call(l, cast, "low32"));
    bool is_signed = scalar_is_signed(ir_operand(cast, 0)->type);
    return as_type(l, to, phrase_call(l, cast, is_signed ? "i64ToF64" : "Number"));
}

Phrase js_cast(Listing *l, const IrInst *cast)
{
    const IrValue *value = ir_operand(cast, 0);
    ScalarType to = ir_result(cast)->type, from = value->type;
    if (to == SCALAR_BOOL)
        return phrase_simple(l, "Boolean(%s & 1%s)", listing_operand(l, value),
                             is_big(from) ? "n" : "");
    if (scalar_is_float(from) && !scalar_is_float(to))
        return saturated(l, cast);
    if (is_big(from))
        return from_big(l, to, cast);
    if (from == SCALAR_BOOL)
        return phrase_call(l, cast, is_big(to) ? "BigInt" : "Number");
    if (to == SCALAR_F64)
        return (Phrase){listing_operand(l, value), false};
    if (!is_big(to))
        return phrase_call(l, cast, scalar_name(to));
    Phrase big = phrase_call(l, cast, "BigInt");
    return to == SCALAR_U64 && scalar_is_signed(from) ? as_type(l, to, big) : big;
}

Phrase js_bitcast(Listing *l, const IrInst *bitcast)
{
    ScalarType to = ir_result(bitcast)->type, from = ir_operand(bitcast, 0)->type;
    if (scalar_is_float(from) == scalar_is_float(to))
        return js_cast(l, bitcast);
    if (scalar_is_float(to))
        return phrase_call(l, bitcast, to == SCALAR_F32 ? "f32OfBits" : "f64OfBits");
    Phrase bits = phrase_call(l, bitcast, from == SCALAR_F32 ? "bitsOfF32" : "bitsOfF64");
    return scalar_is_signed(to) ? as_type(l, to, bits) : bits;
}
