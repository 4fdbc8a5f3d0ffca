// Expressions. C's own operators serve wherever they do what the language says for all operands,
// and the functions of gpuc_arith.h do the rest.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/loops.h"
#include "target/c/writer.h"

const char *c_value_member(ScalarType type)
{
    return scalar_is_float(type) ? "f" : scalar_is_signed(type) ? "i" : "u";
}

// ---- Constants ---------------------------------------------------------------------------------

// The bits of a NaN can be seen through `to_bits`.
static Phrase float_constant(Listing *l, ScalarType type, double value)
{
    bool is_single = type != SCALAR_F64;
    if (isnan(value)) {
        Scalar bits = scalar_bitcast(is_single ? SCALAR_U32 : SCALAR_U64,
                                     is_single ? SCALAR_F32 : SCALAR_F64, (Scalar){.f = value});
        return phrase_simple(l, "gpuc_%s_of_bits(0x%" PRIX64 "u)", is_single ? "f32" : "f64",
                             bits.u);
    }
    if (isinf(value))
        return phrase_number(
            arena_printf(l->arena, "%sHUGE_VAL%s", value < 0 ? "-" : "", is_single ? "F" : ""));
    return phrase_number(arena_printf(l->arena, "%s%s", phrase_decimal(l->arena, type, value),
                                      is_single ? "f" : ""));
}

Phrase c_constant(Listing *l, ScalarType type, Scalar value)
{
    if (scalar_is_float(type))
        return float_constant(l, type, value.f);
    if (type == SCALAR_U32)
        return phrase_simple(l, "%" PRIu64 "u", value.u);
    if (type == SCALAR_U64)
        return phrase_simple(l, "UINT64_C(%" PRIu64 ")", value.u);
    if (scalar_is_signed(type) && scalar_bits(type) >= 32 && value.i == scalar_lowest(type).i)
        return phrase_simple(l, "INT%u_MIN", scalar_bits(type));
    return phrase_number(arena_printf(l->arena, "%" PRId64, value.i));
}

// ---- Arithmetic --------------------------------------------------------------------------------

static Phrase with_operator(Listing *l, const IrInst *inst)
{
    return phrase_applied(l, inst, phrase_operator(inst->op, ir_operand(inst, 0)->type));
}

static Phrase with_helper(Listing *l, const IrInst *inst, ScalarType type)
{
    return phrase_simple(l, "gpuc_%s_%s(%s)", arith_name((ArithOp)inst->op), scalar_name(type),
                         listing_arguments(l, inst));
}

static const char *as_doubles(Listing *l, const IrInst *inst)
{
    if (ir_operand(inst, 0)->type == SCALAR_F64)
        return listing_arguments(l, inst);
    Text arguments = {0};
    for (size_t k = 0; k < inst->operands.count; k++)
        text_add_item(l->arena, &arguments, "(double)%s", listing_operand_at(l, inst, k));
    return text_string(&arguments);
}

// As in scalar_arith, an f32 goes through the function for doubles.
static Phrase float_arithmetic(Listing *l, const IrInst *inst, bool is_single)
{
    IrOp op = inst->op;
    if (op == IR_MIN || op == IR_MAX)
        return with_helper(l, inst, is_single ? SCALAR_F32 : SCALAR_F64);
    if (op != IR_REM && ARITH_INFO[op].symbol)
        return with_operator(l, inst);
    const char *function = op == IR_REM ? "fmod" : op == IR_ABS ? "fabs" : ARITH_INFO[op].in_c;
    return phrase_simple(l, "%s%s(%s)", is_single ? "(float)" : "", function, as_doubles(l, inst));
}

static bool has_plain_operator(const IrInst *inst, ScalarType type)
{
    if (scalar_bits(type) < 32)
        return false;
    const IrValue *last = vec_last(&inst->operands);
    if (inst->op == IR_DIV || inst->op == IR_REM)
        return last->is_constant && last->constant.i > 0;
    return (inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_MUL) &&
           (scalar_is_unsigned(type) || loop_increment_cannot_wrap(inst));
}

// C has widened the operands of a narrow integer's operation to `int`.
Phrase c_narrowed(Listing *l, ScalarType type, Phrase wide)
{
    bool is_narrow = scalar_is_integer(type) && scalar_bits(type) < 32;
    return is_narrow ? phrase_simple(l, "(%s)(%s)", c_type(type), wide.text) : wide;
}

static Phrase integer_arithmetic(CWriter *w, const IrInst *inst, ScalarType type)
{
    Listing *l = &w->listing;
    IrOp op = inst->op;
    if (ir_live_checks(inst)) {
        listing_line(l, "if (%s == 0)", listing_operand_at(l, inst, 1));
        listing_line(l, "    gpuc_bad_divisor(host, %s, GPUC_SITE_%s);", c_place(w, inst->span),
                     op == IR_DIV ? "DIVISION" : "REMAINDER");
    }
    if (has_plain_operator(inst, type) || arith_is_bitwise((ArithOp)op))
        return c_narrowed(l, type, with_operator(l, inst));
    if ((op == IR_DIV || op == IR_REM) && !inst->checks)
        return c_narrowed(l, type,
                          phrase_compound(l, "%s == 0 ? 0 : %s", listing_operand_at(l, inst, 1),
                                          with_helper(l, inst, type).text));
    return with_helper(l, inst, type);
}

Phrase c_arithmetic(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    ScalarType type = ir_operand(inst, 0)->type;
    if (type == SCALAR_STRING)
        return phrase_simple(l, "%sgpuc_string_equals(host, %s)", inst->op == IR_NE ? "!" : "",
                             listing_arguments(l, inst));
    if (arith_is_comparison((ArithOp)inst->op))
        return with_operator(l, inst);
    if (!scalar_is_float(type))
        return integer_arithmetic(w, inst, type);
    Phrase result = float_arithmetic(l, inst, type != SCALAR_F64);
    return type == SCALAR_F16 ? phrase_simple(l, "gpuc_to_f16(%s)", result.text) : result;
}

Phrase c_cast(Listing *l, const IrInst *inst)
{
    ScalarType to = ir_result(inst)->type, from = ir_operand(inst, 0)->type;
    if (to == SCALAR_F16 || (scalar_is_float(from) && scalar_is_integer(to)))
        return phrase_simple(l, "gpuc_to_%s(%s)", scalar_name(to), as_doubles(l, inst));
    if (to == SCALAR_BOOL)
        return phrase_compound(l, "(%s & 1) != 0", listing_operand_at(l, inst, 0));
    return phrase_simple(l, "(%s)%s", c_type(to), listing_operand_at(l, inst, 0));
}

Phrase c_bitcast(Listing *l, const IrInst *inst)
{
    ScalarType to = ir_result(inst)->type, from = ir_operand(inst, 0)->type;
    const char *bits = scalar_is_float(from)
                           ? arena_printf(l->arena, "gpuc_bits_of_%s(%s)", scalar_name(from),
                                          listing_arguments(l, inst))
                           : listing_operand_at(l, inst, 0);
    if (scalar_is_float(to))
        return phrase_simple(l, "gpuc_%s_of_bits((uint%u_t)%s)", scalar_name(to), scalar_bits(to),
                             bits);
    return phrase_simple(l, "(%s)%s", c_type(to), bits);
}

// ---- Elements ----------------------------------------------------------------------------------

static bool checks_axis(const IrInst *access, uint32_t axis)
{
    return ir_live_checks(access) >> axis & 1;
}

static const char *axis_index(CWriter *w, const IrInst *access, uint32_t axis)
{
    Listing *l = &w->listing;
    const IrValue *index = ir_access_index(access, axis);
    bool is_flat = access->access.axes == 1;
    if (!checks_axis(access, axis))
        return is_flat ? listing_value(l, index)
                       : c_printf(w, "(size_t)%s", listing_operand(l, index));
    const char *start = c_printf(w, "host, %s, %s", c_place(w, access->span),
                                 c_string(l->arena, ir_access_array(access)->name));
    const char *end = c_printf(w, "%s, %s", listing_value(l, index),
                               listing_value(l, ir_access_size(access, axis)));
    if (is_flat && index->type != SCALAR_U64)
        return c_printf(w, "gpuc_index(%s, %s)", start, end);
    return c_printf(w, "gpuc_%s_index(%s, %d, %s)", index->type == SCALAR_U64 ? "unsigned" : "axis",
                    start, is_flat ? -1 : (int)axis, end);
}

// Writes a variable for the index, and gives its name.
static const char *keep_index(CWriter *w, const char *index)
{
    const char *name = names_claim(&w->listing.names, "at");
    listing_line(&w->listing, "const size_t %s = (size_t)(%s);", name, index);
    return name;
}

// C leaves the order of two checks in one expression open.
static const char *flat_index(CWriter *w, const IrInst *access)
{
    const char *flat = axis_index(w, access, 0);
    bool has_check = checks_axis(access, 0);
    for (uint32_t axis = 1; axis < access->access.axes; axis++) {
        if (has_check && checks_axis(access, axis))
            flat = keep_index(w, flat);
        else if (axis > 1)
            flat = c_printf(w, "(%s)", flat);
        has_check |= checks_axis(access, axis);
        flat = c_printf(w, "%s * (size_t)%s + %s", flat,
                        listing_operand(&w->listing, ir_access_size(access, axis)),
                        axis_index(w, access, axis));
    }
    return flat;
}

static const char *field_at(Listing *l, const IrInst *access, const char *index, size_t position,
                            const char *stored)
{
    const IrArrayType *array = ir_access_array(access)->array;
    IrField field = array->fields[access->access.first_field + position];
    const char *type = c_type(field.type), *cell = listing_value(l, ir_access_array(access));
    const char *place = array->stride == scalar_size(field.type)
                            ? arena_printf(l->arena, "GPUC_AT(%s, %s, %s)", type, cell, index)
                            : arena_printf(l->arena, "GPUC_FIELD(%s, %s, %s, %u, %u)", type, cell,
                                           index, array->stride, field.offset);
    return stored ? arena_printf(l->arena, "%s = %s", place, stored) : place;
}

Phrase c_access(CWriter *w, const IrInst *access)
{
    size_t count = ir_access_field_count(access);
    const char *index = flat_index(w, access);
    if (count != 1 && strchr(index, '('))
        index = keep_index(w, index);
    return count > 0 ? listing_access(&w->listing, access, index, field_at)
                     : phrase_simple(&w->listing, "(void)%s", index);
}
