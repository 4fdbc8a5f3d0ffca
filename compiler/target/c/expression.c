// Expressions. C's own operators serve wherever they do what the language says for all operands,
// and the functions of gpuc_arith.h do the rest.
#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "target/c/writer.h"
#include "target/text/phrases.h"

static Phrase simple(const char *text)
{
    return (Phrase){text, false};
}

static Phrase compound(const char *text)
{
    return (Phrase){text, true};
}

static const char *value_at(CWriter *w, const IrInst *inst, size_t position)
{
    return listing_value(&w->listing, ir_operand(inst, position));
}

static const char *operand_at(CWriter *w, const IrInst *inst, size_t position)
{
    return listing_operand(&w->listing, ir_operand(inst, position));
}

const char *c_value_member(ScalarType type)
{
    return scalar_is_float(type) ? "f" : scalar_is_signed(type) ? "i" : "u";
}

// ---- Constants ---------------------------------------------------------------------------------

// The bits of a NaN can be seen through `to_bits`.
static Phrase float_constant(CWriter *w, ScalarType type, double value)
{
    bool is_single = type != SCALAR_F64;
    if (isnan(value)) {
        Scalar bits = scalar_bitcast(is_single ? SCALAR_U32 : SCALAR_U64,
                                     is_single ? SCALAR_F32 : SCALAR_F64, (Scalar){.f = value});
        return simple(
            c_printf(w, "gpuc_%s_of_bits(0x%" PRIX64 "u)", is_single ? "f32" : "f64", bits.u));
    }
    if (isinf(value))
        return (Phrase){
            c_printf(w, "%s%s", value < 0 ? "-" : "", is_single ? "HUGE_VALF" : "HUGE_VAL"),
            value < 0};
    return (Phrase){
        c_printf(w, "%s%s", phrase_decimal(w->listing.arena, type, value), is_single ? "f" : ""),
        signbit(value)};
}

Phrase c_constant(Listing *l, const IrValue *constant)
{
    CWriter *w = c_writer_of(l);
    ScalarType type = constant->type;
    Scalar value = constant->constant;
    if (scalar_is_float(type))
        return float_constant(w, type, value.f);
    if (type == SCALAR_BOOL)
        return simple(value.u ? "true" : "false");
    if (type == SCALAR_U32)
        return simple(c_printf(w, "%" PRIu64 "u", value.u));
    if (type == SCALAR_U64)
        return simple(c_printf(w, "UINT64_C(%" PRIu64 ")", value.u));
    if (scalar_is_signed(type) && scalar_bits(type) >= 32 && value.i == scalar_lowest(type).i)
        return simple(c_printf(w, "INT%u_MIN", scalar_bits(type)));
    return (Phrase){c_printf(w, "%" PRId64, value.i), value.i < 0};
}

// ---- Arithmetic --------------------------------------------------------------------------------

static const char *operator_of(IrOp op, ScalarType type)
{
    static const char *const OPERATORS[IR_CAST] = {
        [IR_ADD] = "+", [IR_SUB] = "-", [IR_MUL] = "*", [IR_DIV] = "/", [IR_REM] = "%",
        [IR_AND] = "&", [IR_OR] = "|",  [IR_XOR] = "^", [IR_EQ] = "==", [IR_NE] = "!=",
        [IR_LT] = "<",  [IR_LE] = "<=", [IR_NEG] = "-", [IR_NOT] = "~",
    };
    static const char *const LOGICAL[IR_CAST] = {
        [IR_AND] = "&&", [IR_OR] = "||", [IR_XOR] = "!=", [IR_NOT] = "!"};
    return type == SCALAR_BOOL && LOGICAL[op] ? LOGICAL[op] : OPERATORS[op];
}

static Phrase with_operator(CWriter *w, const IrInst *inst)
{
    const char *sign = operator_of(inst->op, ir_operand(inst, 0)->type);
    if (inst->operands.count == 1)
        return compound(c_printf(w, "%s%s", sign, operand_at(w, inst, 0)));
    return compound(c_printf(w, "%s %s %s", operand_at(w, inst, 0), sign, operand_at(w, inst, 1)));
}

// `cast` goes before each operand.
static const char *with_function(CWriter *w, const IrInst *inst, const char *function,
                                 const char *cast)
{
    Text arguments = {0};
    for (size_t k = 0; k < inst->operands.count; k++)
        c_list_add(w->listing.arena, &arguments, "%s%s", cast,
                   *cast ? operand_at(w, inst, k) : value_at(w, inst, k));
    return c_printf(w, "%s(%s)", function, text_string(&arguments));
}

static Phrase with_helper(CWriter *w, const IrInst *inst, ScalarType type)
{
    const char *name = c_printf(w, "gpuc_%s_%s", arith_name((ArithOp)inst->op), scalar_name(type));
    return simple(with_function(w, inst, name, ""));
}

// As in scalar_arith, an f32 goes through the function for doubles.
static Phrase float_arithmetic(CWriter *w, const IrInst *inst, bool is_single)
{
    if (inst->op == IR_MIN || inst->op == IR_MAX)
        return with_helper(w, inst, is_single ? SCALAR_F32 : SCALAR_F64);
    if (inst->op != IR_REM && operator_of(inst->op, SCALAR_F64))
        return with_operator(w, inst);
    const char *function = inst->op == IR_REM   ? "fmod"
                           : inst->op == IR_ABS ? "fabs"
                                                : ARITH_INFO[inst->op].in_c;
    return simple(c_printf(w, "%s%s", is_single ? "(float)" : "",
                           with_function(w, inst, function, is_single ? "(double)" : "")));
}

// Whether it adds 1 to a value that the loop around it has just found to be below another.
static bool steps_a_counter(const IrInst *inst)
{
    const IrInst *loop = inst->parent->owner;
    if (inst->op != IR_ADD || !ir_is_integer(ir_operand(inst, 1), 1) || !loop ||
        loop->op != IR_LOOP || inst->parent != loop->regions[IR_BODY])
        return false;
    const IrInst *test = ir_defined_by(ir_yielded(loop->regions[IR_HEADER], 0), IR_LT);
    return test && ir_operand(test, 0) == ir_operand(inst, 0);
}

static bool has_plain_operator(const IrInst *inst, ScalarType type)
{
    if (type == SCALAR_BOOL)
        return true;
    if (scalar_bits(type) < 32)
        return false;
    const IrValue *last = vec_last(&inst->operands);
    if (inst->op == IR_DIV || inst->op == IR_REM)
        return last->is_constant && last->constant.i > 0;
    if (inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_MUL)
        return scalar_is_unsigned(type) || steps_a_counter(inst);
    return inst->op != IR_NEG && operator_of(inst->op, type);
}

// C has widened the operands of a narrow integer's operation to `int`.
static Phrase narrowed(CWriter *w, ScalarType type, const char *text)
{
    bool is_narrow = scalar_is_integer(type) && scalar_bits(type) < 32;
    return is_narrow ? simple(c_printf(w, "(%s)(%s)", c_type(type), text)) : compound(text);
}

static Phrase integer_arithmetic(CWriter *w, const IrInst *inst, ScalarType type)
{
    IrOp op = inst->op;
    if (has_plain_operator(inst, type))
        return with_operator(w, inst);
    if (op == IR_AND || op == IR_OR || op == IR_XOR || op == IR_NOT)
        return narrowed(w, type, with_operator(w, inst).text);
    if ((op == IR_DIV || op == IR_REM) && !inst->checks)
        return narrowed(w, type,
                        c_printf(w, "%s == 0 ? 0 : %s", operand_at(w, inst, 1),
                                 with_helper(w, inst, type).text));
    return with_helper(w, inst, type);
}

static Phrase arithmetic(CWriter *w, const IrInst *inst)
{
    ScalarType type = ir_operand(inst, 0)->type;
    if (type == SCALAR_STRING)
        return (Phrase){c_printf(w, "%sgpuc_string_equals(host, %s, %s)",
                                 inst->op == IR_NE ? "!" : "", value_at(w, inst, 0),
                                 value_at(w, inst, 1)),
                        inst->op == IR_NE};
    if (arith_is_comparison((ArithOp)inst->op))
        return with_operator(w, inst);
    if (!scalar_is_float(type))
        return integer_arithmetic(w, inst, type);
    Phrase result = float_arithmetic(w, inst, type != SCALAR_F64);
    return type == SCALAR_F16 ? simple(c_printf(w, "gpuc_to_f16(%s)", result.text)) : result;
}

static Phrase cast(CWriter *w, const IrInst *inst)
{
    ScalarType to = ir_result(inst)->type, from = ir_operand(inst, 0)->type;
    if (to == SCALAR_F16 || (scalar_is_float(from) && scalar_is_integer(to)))
        return simple(with_function(w, inst, c_printf(w, "gpuc_to_%s", scalar_name(to)),
                                    from == SCALAR_F64 ? "" : "(double)"));
    if (to == SCALAR_BOOL)
        return compound(c_printf(w, "(%s & 1) != 0", operand_at(w, inst, 0)));
    return simple(c_printf(w, "(%s)%s", c_type(to), operand_at(w, inst, 0)));
}

static Phrase bitcast(CWriter *w, const IrInst *inst)
{
    ScalarType to = ir_result(inst)->type, from = ir_operand(inst, 0)->type;
    const char *bits = scalar_is_float(from) ? c_printf(w, "gpuc_bits_of_%s(%s)", scalar_name(from),
                                                        value_at(w, inst, 0))
                                             : operand_at(w, inst, 0);
    if (scalar_is_float(to))
        return simple(
            c_printf(w, "gpuc_%s_of_bits((uint%u_t)%s)", scalar_name(to), scalar_bits(to), bits));
    return simple(c_printf(w, "(%s)%s", c_type(to), bits));
}

static Phrase choice(CWriter *w, const IrInst *inst)
{
    const char *text = c_printf(w, "%s ? %s : %s", operand_at(w, inst, 0), operand_at(w, inst, 1),
                                operand_at(w, inst, 2));
    return narrowed(w, ir_result(inst)->type, text);
}

// ---- Elements ----------------------------------------------------------------------------------

static bool checks_axis(const IrInst *access, uint32_t axis)
{
    return (access->checks & ~access->waived) >> axis & 1;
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

// C leaves the order of two checks in one expression open.
const char *c_flat_index(CWriter *w, const IrInst *access)
{
    const char *flat = axis_index(w, access, 0);
    bool has_check = checks_axis(access, 0);
    for (uint32_t axis = 1; axis < access->access.axes; axis++) {
        if (has_check && checks_axis(access, axis))
            flat = c_keep_index(w, flat);
        else if (axis > 1)
            flat = c_printf(w, "(%s)", flat);
        has_check |= checks_axis(access, axis);
        flat = c_printf(w, "%s * (size_t)%s + %s", flat,
                        listing_operand(&w->listing, ir_access_size(access, axis)),
                        axis_index(w, access, axis));
    }
    return flat;
}

const char *c_keep_index(CWriter *w, const char *index)
{
    const char *name = names_claim(&w->listing.names, "at");
    listing_line(&w->listing, "const size_t %s = (size_t)(%s);", name, index);
    return name;
}

const char *c_field(CWriter *w, const IrInst *access, const char *index, size_t position)
{
    const IrArrayType *array = ir_access_array(access)->array;
    IrField field = array->fields[access->access.first_field + position];
    const char *cell = listing_value(&w->listing, ir_access_array(access));
    if (array->stride == scalar_size(field.type))
        return c_printf(w, "GPUC_AT(%s, %s, %s)", c_type(field.type), cell, index);
    return c_printf(w, "GPUC_FIELD(%s, %s, %s, %" PRIu32 ", %" PRIu32 ")", c_type(field.type), cell,
                    index, array->stride, field.offset);
}

// ---- Any instruction with one result -----------------------------------------------------------

// A string that no variable holds could be reclaimed while it is still an argument.
bool c_may_nest(const IrInst *inst)
{
    return ir_result(inst)->type != SCALAR_STRING;
}

static const char *from_value(CWriter *w, ScalarType type, const char *value)
{
    return c_printf(w, "(%s)%s.%s", c_type(type), value, c_value_member(type));
}

const char *c_main_value(CWriter *w, const IrInst *inst, size_t field)
{
    ScalarType type = inst->results.items[field]->type;
    if (type == SCALAR_STRING)
        return c_printf(w, "gpuc_main_text(host, %" PRIu32 ")", inst->argument);
    return from_value(
        w, type, c_printf(w, "gpuc_main_value(host, %" PRIu32 ", %zu)", inst->argument, field));
}

const char *c_counter(gpuc_counter counter)
{
    static const char *const NAMES[] = {
        [GPUC_COUNTER_UPLOADS] = "GPUC_COUNTER_UPLOADS",
        [GPUC_COUNTER_LAUNCHES] = "GPUC_COUNTER_LAUNCHES",
        [GPUC_COUNTER_READBACKS] = "GPUC_COUNTER_READBACKS",
        [GPUC_COUNTER_FENCES] = "GPUC_COUNTER_FENCES",
        [GPUC_COUNTER_RELEASES] = "GPUC_COUNTER_RELEASES",
    };
    return NAMES[counter];
}

static const char *from_runtime(CWriter *w, const IrInst *inst)
{
    static const char *const FRAME_FIELDS[] = {
#define X(name, text, type) "GPUC_FRAME_" #name,
        GPUC_FRAME_FIELDS(X)
#undef X
    };
    switch (inst->op) {
    case IR_STRING_LENGTH:
        return c_printf(w, "gpuc_string_length(host, %s)", value_at(w, inst, 0));
    case IR_TAKE_TEXT:
        return "gpuc_take_text(host)";
    case IR_FRAME_NEXT:
        return c_printf(w, "gpuc_next_frame(host, %s)", c_place(w, inst->span));
    case IR_FRAME_INPUT:
        return from_value(
            w, ir_result(inst)->type,
            c_printf(w, "gpuc_frame_input(host, %s)", FRAME_FIELDS[inst->frame_field]));
    case IR_COUNTER:
        return c_printf(w, "gpuc_counter_get(gpuc_host_device(host), %s)",
                        c_counter(inst->counter));
    case IR_ARGUMENT_GIVEN:
        return c_printf(w, "gpuc_main_has(host, %" PRIu32 ")", inst->argument);
    default:
        assert(inst->op == IR_GPU_AVAILABLE);
        return "(gpuc_device_open(gpuc_host_device(host), NULL) == GPUC_OK)";
    }
}

Phrase c_expression(Listing *l, const IrInst *inst)
{
    CWriter *w = c_writer_of(l);
    if (ir_is_arith(inst->op))
        return arithmetic(w, inst);
    switch (inst->op) {
    case IR_CAST:
        return cast(w, inst);
    case IR_BITCAST:
        return bitcast(w, inst);
    case IR_SELECT:
        return choice(w, inst);
    case IR_LOAD:
        return simple(c_field(w, inst, c_flat_index(w, inst), 0));
    default:
        return simple(from_runtime(w, inst));
    }
}
