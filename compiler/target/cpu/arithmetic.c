// The expression for each operation. An operation that C has no operator for is a function of the
// preludes, whose name is that of the operation and then that of the type.
#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "target/cpu/writer.h"

// An instruction with its operands in the form of its result.
typedef struct {
    GangWriter *w;
    const IrInst *inst;
    bool is_vector;
    const char *suffix; // of the preludes' names for that form
    ScalarType from;    // the first operand's type
    ScalarType to;
    const char *operands[3];
} GangOperation;

static const char *call(const GangOperation *o, const char *name)
{
    Text arguments = {0};
    for (size_t k = 0; k < o->inst->operands.count; k++)
        text_add_item(o->w->arena, &arguments, "%s", o->operands[k]);
    return gang_text(o->w, "%s_%s(%s)", name, gang_type(o->w, o->to, o->is_vector),
                     text_string(&arguments));
}

// ---- Arithmetic --------------------------------------------------------------------------------

// The C compiler turns a constant divisor into a product.
static const char *divide_integers(const GangOperation *o)
{
    GangWriter *w = o->w;
    const IrValue *by = ir_operand(o->inst, 1);
    const char *type = gang_type(w, o->to, o->is_vector), *left = o->operands[0];
    const char *symbol = ARITH_INFO[o->inst->op].symbol;
    if (by->is_constant && by->constant.i != 0 && by->constant.i != -1)
        return gang_text(w, "%s %s %s", left, symbol, gang_name(w, by));
    const char *right = call(o, "divisor");
    if (!o->is_vector || scalar_bits(o->to) == 64)
        return gang_text(w, "%s %s %s", left, symbol, right);
    const char *quotient = gang_text(w, "quotient_%s(%s, %s)", type, left, right);
    return o->inst->op == IR_DIV ? quotient : gang_text(w, "%s - %s * %s", left, quotient, right);
}

static bool is_float_number(const IrValue *value)
{
    return value->is_constant && scalar_is_float(value->type) && !isnan(value->constant.f);
}

static const char *arithmetic(const GangOperation *o)
{
    GangWriter *w = o->w;
    IrOp op = o->inst->op;
    const char *symbol = ARITH_INFO[op].symbol, *left = o->operands[0], *right = o->operands[1];
    assert(!arith_is_transcendental((ArithOp)op));
    if ((op == IR_MIN || op == IR_MAX) && is_float_number(ir_operand(o->inst, 1)))
        return call(o, op == IR_MIN ? "at_most" : "at_least");
    if (!symbol)
        return call(o, arith_name((ArithOp)op));
    if (!right)
        return gang_text(w, "%s%s", symbol, left);
    if (arith_is_comparison((ArithOp)op))
        return gang_text(w, "%s_%s(%s, %s)", arith_name((ArithOp)op),
                         gang_type(w, gang_carrier(o->from), o->is_vector),
                         gang_numbers(w, ir_operand(o->inst, 0), o->is_vector),
                         gang_numbers(w, ir_operand(o->inst, 1), o->is_vector));
    if ((op == IR_DIV || op == IR_REM) && scalar_is_integer(o->to))
        return divide_integers(o);
    // SSE2 shifts all lanes by one count only.
    if ((op == IR_SHL || op == IR_SHR) && gang_is_uniform(w, ir_operand(o->inst, 1)))
        right = gang_name(w, ir_operand(o->inst, 1));
    return gang_text(w, "%s %s %s", left, symbol, right);
}

static const char *choice(const GangOperation *o)
{
    const IrValue *condition = ir_operand(o->inst, 0);
    if (gang_is_vector(o->w, condition))
        return call(o, "select");
    return gang_text(o->w, "%s ? %s : %s", gang_name(o->w, condition), o->operands[1],
                     o->operands[2]);
}

// ---- Conversions -------------------------------------------------------------------------------

static const char *convert(const GangOperation *o, ScalarType to, const char *value)
{
    return gang_convert(o->w, scalar_name(gang_carrier(to)), o->is_vector, value);
}

static const char *reinterpret(const GangOperation *o, ScalarType to, const char *value)
{
    return gang_text(o->w, "BITCAST(%s, %s)", gang_type(o->w, to, o->is_vector), value);
}

static const char *cast(const GangOperation *o)
{
    const char *value = gang_numbers(o->w, ir_operand(o->inst, 0), o->is_vector);
    if (o->to == SCALAR_BOOL)
        return gang_text(o->w, "AS_MASK%s(%s != 0)", o->suffix, value);
    if (o->from == SCALAR_BOOL)
        value = gang_text(o->w, "%s & 1", value);
    if (o->is_vector && scalar_bits(o->from) <= 32 && scalar_bits(o->to) == 64)
        return gang_text(o->w, "%s_of_%sv(%s)", scalar_name(o->to),
                         scalar_name(gang_carrier(o->from)), value);
    return convert(o, o->to, value);
}

static const char *bitcast(const GangOperation *o)
{
    const char *value = o->operands[0];
    if (o->to == SCALAR_F16)
        return gang_text(o->w, "unpack_f16%s(%s)", o->suffix, convert(o, SCALAR_U32, value));
    if (o->from == SCALAR_F16)
        value = gang_text(o->w, "pack_f16%s(%s)", o->suffix, value);
    return reinterpret(o, o->to, value);
}

static const char *word_of(const GangOperation *o, int shift)
{
    const char *bits = reinterpret(o, SCALAR_U64, o->operands[0]);
    return convert(o, SCALAR_U32, gang_text(o->w, "%s >> %d", bits, shift));
}

// ---- Threads -----------------------------------------------------------------------------------

// Legalising has left no others.
static const char *thread_value(GangWriter *w, const IrInst *inst)
{
    ThreadValue value = inst->thread.value;
    if (value == THREAD_BLOCK_DIM)
        return gang_text(w, "call->block_dim[%" PRIu32 "]", inst->thread.axis);
    assert(value == THREAD_WARP_ID || value == THREAD_LANE_ID);
    return value == THREAD_WARP_ID ? "warp" : "0";
}

static const char *warp_operation(GangWriter *w, const IrInst *inst)
{
    const IrValue *value = ir_operand(inst, 0);
    const char *type = gang_type(w, gang_carrier(value->type), true), *mask = gang_mask(w);
    const char *vector = gang_vector(w, value);
    if (inst->warp == WARP_ANY)
        return gang_text(w, "-any(%s & %s)", vector, mask);
    if (inst->warp == WARP_ALL)
        return gang_text(w, "-!any(~%s & %s)", vector, mask);
    if (inst->warp == WARP_SHUFFLE && !gang_is_vector(w, ir_result(inst)))
        return gang_name(w, value);
    if (inst->warp == WARP_SHUFFLE)
        return gang_from_numbers(w, ir_result(inst),
                                 gang_text(w, "warp_shuffle_%s(%s, %s, %s)", type,
                                           gang_numbers(w, value, true),
                                           gang_vector(w, ir_operand(inst, 1)), mask));
    const char *name = inst->warp == WARP_SUM ? "sum" : arith_name(warp_arith(inst->warp));
    return gang_narrow(w, value->type, false,
                       gang_text(w, "warp_%s_%s(%s, %s)", name, type, vector, mask));
}

// ---- Any instruction ---------------------------------------------------------------------------

static const char *in_carrier(const GangOperation *o)
{
    IrOp op = o->inst->op;
    if (op == IR_CAST)
        return cast(o);
    if (op == IR_BITCAST)
        return bitcast(o);
    if (op == IR_LOW_WORD || op == IR_HIGH_WORD)
        return word_of(o, op == IR_HIGH_WORD ? 32 : 0);
    return ir_is_arith(op) ? arithmetic(o) : call(o, ir_op_name(op));
}

const char *gang_expression(GangWriter *w, const IrInst *inst)
{
    if (inst->op == IR_THREAD)
        return thread_value(w, inst);
    if (inst->op == IR_WARP)
        return warp_operation(w, inst);
    bool is_vector = gang_is_vector(w, ir_result(inst));
    GangOperation o = {w,
                       inst,
                       is_vector,
                       is_vector ? "v" : "",
                       ir_operand(inst, 0)->type,
                       .to = ir_result(inst)->type};
    for (size_t k = 0; k < inst->operands.count; k++)
        o.operands[k] = gang_value(w, ir_operand(inst, k), is_vector);
    return inst->op == IR_SELECT ? choice(&o) : gang_narrow(w, o.to, is_vector, in_carrier(&o));
}
