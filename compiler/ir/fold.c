// Every rewrite here is exact for all operands, wrap-around and NaN included. So float arithmetic
// is folded only when all of it is constant.
#include <math.h>

#include "ir/build.h"

// On a tie MIN and MAX give their left operand, and 0.0 ties with -0.0.
static bool is_commutative(IrOp op, ScalarType type)
{
    if (op == IR_MIN || op == IR_MAX)
        return !scalar_is_float(type);
    return op == IR_ADD || op == IR_MUL || op == IR_AND || op == IR_OR || op == IR_XOR ||
           op == IR_EQ || op == IR_NE;
}

static bool is_all_ones(const IrValue *value)
{
    return value->is_constant &&
           value->constant.u == scalar_normalize(value->type, (Scalar){.i = -1}).u;
}

static IrValue *fold_same_operands(IrBuilder *b, IrOp op, IrValue *value)
{
    if (op == IR_AND || op == IR_OR || op == IR_MIN || op == IR_MAX)
        return value;
    if (op == IR_SUB || op == IR_XOR)
        return ir_integer(b->module, value->type, 0);
    if (arith_is_comparison((ArithOp)op))
        return ir_bool(b->module, op == IR_EQ || op == IR_LE);
    return NULL;
}

static IrValue *fold_constant_right(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    if (ir_is_integer(right, 0)) {
        if (op == IR_ADD || op == IR_SUB || op == IR_OR || op == IR_XOR || op == IR_SHL ||
            op == IR_SHR)
            return left;
        if (op == IR_MUL || op == IR_MUL_HIGH || op == IR_AND)
            return right;
    }
    if (ir_is_integer(right, 1) && (op == IR_MUL || op == IR_DIV))
        return left;
    if (is_all_ones(right) && (op == IR_AND || op == IR_OR))
        return op == IR_AND ? left : right;

    // (x op c) op d is x op (c op d), since these wrap.
    const IrInst *inner = ir_defined_by(left, op);
    if ((op == IR_ADD || op == IR_MUL) && inner && ir_operand(inner, 1)->is_constant)
        return ir_binary(b, op, ir_operand(inner, 0),
                         ir_binary(b, op, ir_operand(inner, 1), right));
    return NULL;
}

static IrValue *fold_binary(IrBuilder *b, IrOp op, IrValue **operands)
{
    if (operands[0]->is_constant && !operands[1]->is_constant &&
        is_commutative(op, operands[0]->type)) {
        IrValue *constant = operands[0];
        operands[0] = operands[1];
        operands[1] = constant;
    }
    IrValue *left = operands[0];
    IrValue *right = operands[1];
    ScalarType type = left->type;

    // This one has to reach run time, where it faults.
    if ((op == IR_DIV || op == IR_REM) && ir_is_integer(right, 0))
        return NULL;
    if (left->is_constant && right->is_constant) {
        Scalar result = scalar_arith((ArithOp)op, type, left->constant, right->constant);
        return ir_constant(b->module, arith_is_comparison((ArithOp)op) ? SCALAR_BOOL : type,
                           result);
    }
    if (scalar_is_float(type))
        return NULL;
    if (left == right)
        return fold_same_operands(b, op, left);
    return right->is_constant ? fold_constant_right(b, op, left, right) : NULL;
}

static IrValue *fold_unary(IrBuilder *b, IrOp op, IrValue *value)
{
    if (value->is_constant) {
        Scalar result = scalar_arith((ArithOp)op, value->type, value->constant, value->constant);
        return ir_constant(b->module, value->type, result);
    }
    const IrInst *inner = value->inst;
    if (inner && inner->op == op && (op == IR_NOT || op == IR_NEG))
        return ir_operand(inner, 0);
    if (!inner || op != IR_NOT)
        return NULL;

    if (inner->op == IR_EQ || inner->op == IR_NE) {
        IrOp opposite = inner->op == IR_EQ ? IR_NE : IR_EQ;
        return ir_binary(b, opposite, ir_operand(inner, 0), ir_operand(inner, 1));
    }
    if ((inner->op == IR_LT || inner->op == IR_LE) &&
        scalar_is_integer(ir_operand(inner, 0)->type)) {
        IrOp opposite = inner->op == IR_LT ? IR_LE : IR_LT;
        return ir_binary(b, opposite, ir_operand(inner, 1), ir_operand(inner, 0));
    }
    return NULL;
}

static IrValue *fold_cast(IrBuilder *b, ScalarType type, IrValue *value)
{
    if (value->type == type)
        return value;
    if (value->is_constant)
        return ir_constant(b->module, type,
                           scalar_cast(type, value->type, value->constant, b->side));

    // Widening loses nothing, so narrowing back gives the first value.
    const IrInst *inner = ir_defined_by(value, IR_CAST);
    if (inner && ir_operand(inner, 0)->type == type &&
        scalar_bits(value->type) >= scalar_bits(type) &&
        scalar_is_float(value->type) == scalar_is_float(type))
        return ir_operand(inner, 0);
    return NULL;
}

static IrValue *fold_select(IrBuilder *b, IrValue *condition, IrValue *then, IrValue *otherwise)
{
    if (condition->is_constant)
        return condition->constant.u ? then : otherwise;
    if (then == otherwise)
        return then;
    if (then->type != SCALAR_BOOL)
        return NULL;

    if (ir_is_integer(otherwise, 0))
        return ir_binary(b, IR_AND, condition, then);
    if (ir_is_integer(then, 1))
        return ir_binary(b, IR_OR, condition, otherwise);
    if (then->is_constant)
        return ir_binary(b, IR_AND, ir_unary(b, IR_NOT, condition), otherwise);
    if (otherwise->is_constant)
        return ir_binary(b, IR_OR, ir_unary(b, IR_NOT, condition), then);
    return NULL;
}

static IrValue *fold_bitcast(IrBuilder *b, ScalarType type, IrValue *value)
{
    if (value->is_constant)
        return ir_constant(b->module, type, scalar_bitcast(type, value->type, value->constant));
    const IrInst *inner = ir_defined_by(value, IR_BITCAST);
    return inner && ir_operand(inner, 0)->type == type ? ir_operand(inner, 0) : NULL;
}

static IrValue *fold_word(IrBuilder *b, bool is_high, const IrValue *value)
{
    if (value->is_constant)
        return ir_integer(b->module, SCALAR_U32, (uint32_t)(value->constant.u >> 32 * is_high));
    const IrInst *inner = ir_defined_by(value, IR_FROM_WORDS);
    return inner ? ir_operand(inner, is_high) : NULL;
}

// An infinity or a NaN stays as its words, since as a constant it would need int64 in GLSL.
static IrValue *fold_from_words(IrBuilder *b, const IrValue *low, const IrValue *high)
{
    if (!low->is_constant || !high->is_constant)
        return NULL;
    Scalar value = {.u = low->constant.u | high->constant.u << 32};
    return isfinite(value.f) ? ir_constant(b->module, SCALAR_F64, value) : NULL;
}

// A MUL_ADD only where it makes no difference whether the driver would round the product.
static IrValue *fold_mul_add(IrBuilder *b, IrOp op, ScalarType type, IrValue *const *operands)
{
    if (!operands[0]->is_constant || !operands[1]->is_constant || !operands[2]->is_constant)
        return NULL;
    Scalar x = operands[0]->constant, y = operands[1]->constant, addend = operands[2]->constant;
    Scalar split = scalar_arith(ARITH_ADD, type, scalar_arith(ARITH_MUL, type, x, y), addend);
    Scalar fused = scalar_fma(type, x, y, addend);
    return op == IR_FMA || fused.u == split.u ? ir_constant(b->module, type, fused) : NULL;
}

IrValue *ir_fold(IrBuilder *b, IrOp op, ScalarType type, IrValue **operands)
{
    if (ir_is_arith(op)) {
        return arith_operand_count((ArithOp)op) == 2 ? fold_binary(b, op, operands)
                                                     : fold_unary(b, op, operands[0]);
    }
    if (op == IR_MUL_ADD || op == IR_FMA)
        return fold_mul_add(b, op, type, operands);
    if (op == IR_SELECT)
        return fold_select(b, operands[0], operands[1], operands[2]);
    if (op == IR_CAST || (op == IR_CAPTURE && operands[0]->is_constant))
        return fold_cast(b, type, operands[0]);
    if (op == IR_BITCAST)
        return fold_bitcast(b, type, operands[0]);
    if (op == IR_LOW_WORD || op == IR_HIGH_WORD)
        return fold_word(b, op == IR_HIGH_WORD, operands[0]);
    if (op == IR_FROM_WORDS)
        return fold_from_words(b, operands[0], operands[1]);
    return NULL;
}

uint8_t ir_unsettled_checks(const IrInst *inst)
{
    if (inst->checks == 0)
        return 0;
    if (!ir_is_access(inst->op)) {
        const IrValue *divisor = ir_operand(inst, 1);
        return divisor->is_constant && divisor->constant.u != 0 ? 0 : inst->checks;
    }
    unsigned checks = inst->checks;
    for (unsigned axis = 0; axis < inst->access.axes; axis++) {
        const IrValue *index = ir_access_index(inst, axis);
        const IrValue *size = ir_access_size(inst, axis);
        if (index->is_constant && size->is_constant && index->constant.u < size->constant.u)
            checks &= ~(1U << axis);
    }
    return (uint8_t)checks;
}
