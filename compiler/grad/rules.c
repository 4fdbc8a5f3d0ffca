// The derivative of each operation. Both modes multiply by it: forward mode an operand's tangent,
// and reverse mode the result's adjoint.
#include <assert.h>

#include "grad/grad.h"

#define LN_2 0.693147180559945309417

static bool is_number(const IrValue *value, double constant)
{
    return value->is_constant && value->constant.f == constant;
}

static IrValue *reciprocal(IrBuilder *b, double numerator, IrValue *x)
{
    return ir_binary(b, IR_DIV, ir_float_like(b, x, numerator), x);
}

static IrValue *square(IrBuilder *b, IrValue *x)
{
    return ir_binary(b, IR_MUL, x, x);
}

static IrValue *zero_if(IrBuilder *b, IrValue *condition, IrValue *x)
{
    return ir_select(b, condition, ir_float_like(b, x, 0), x);
}

static IrValue *fusable(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    IrValue *result = ir_binary(b, op, left, right);
    if (result->inst)
        result->inst->facts |= FACT_HAS_NO_WRITTEN_ORDER;
    return result;
}

IrValue *derivative_times(IrBuilder *b, IrValue *derivative, IrValue *factor)
{
    return is_number(derivative, 1) ? factor : fusable(b, IR_MUL, derivative, factor);
}

IrValue *derivative_add(IrBuilder *b, IrValue *left, IrValue *right)
{
    if (!left || is_number(left, 0))
        return right;
    if (!right || is_number(right, 0))
        return left;
    const IrInst *negation = ir_defined_by(right, IR_NEG);
    return negation ? fusable(b, IR_SUB, left, ir_operand(negation, 0))
                    : fusable(b, IR_ADD, left, right);
}

IrValue *derivative_or_zero(const IrBuilder *b, IrValue *derivative, ScalarType type)
{
    return derivative ? derivative : ir_integer(b->module, type, 0);
}

static IrValue *operand_of(Chain *chain, const IrInst *inst, size_t position)
{
    return tapes_recall(chain->tapes, ir_operand(inst, position));
}

static IrValue *result_of(Chain *chain, const IrInst *inst)
{
    return tapes_recall(chain->tapes, ir_result(inst));
}

// ---- Slopes ------------------------------------------------------------------------------------

// At a base of zero, x^0 is flat in x, and x^y in y.
static IrValue *slope_of_power(Chain *chain, const IrInst *inst, size_t operand)
{
    IrBuilder *b = &chain->b;
    IrValue *x = operand_of(chain, inst, 0);
    if (operand == 1) {
        IrValue *power = result_of(chain, inst);
        IrValue *slope = ir_binary(b, IR_MUL, power, ir_unary(b, IR_LOG, x));
        return zero_if(b, ir_binary_float(b, IR_EQ, x, 0), slope);
    }
    IrValue *y = operand_of(chain, inst, 1);
    IrValue *lower =
        is_number(y, 2) ? x : ir_binary(b, IR_POW, x, ir_binary_float(b, IR_SUB, y, 1));
    IrValue *slope = ir_binary(b, IR_MUL, y, lower);
    return zero_if(b, ir_binary_float(b, IR_EQ, y, 0), slope);
}

static IrValue *slope_of_angle(Chain *chain, const IrInst *inst, size_t operand)
{
    IrBuilder *b = &chain->b;
    IrValue *y = operand_of(chain, inst, 0);
    IrValue *x = operand_of(chain, inst, 1);
    IrValue *x_squared = square(b, x);
    IrValue *radius_squared = ir_binary(b, IR_ADD, x_squared, square(b, y));
    return ir_binary(b, IR_DIV, operand == 0 ? x : ir_unary(b, IR_NEG, y), radius_squared);
}

static IrValue *slope_of_division(Chain *chain, const IrInst *inst, size_t operand)
{
    IrBuilder *b = &chain->b;
    IrValue *divisor = operand_of(chain, inst, 1);
    if (operand == 0)
        return reciprocal(b, 1, divisor);
    IrValue *result = result_of(chain, inst);
    if (inst->op == IR_DIV)
        return ir_unary(b, IR_NEG, ir_binary(b, IR_DIV, result, divisor));
    IrValue *multiple = ir_binary(b, IR_SUB, result, operand_of(chain, inst, 0));
    return ir_unary(b, IR_ROUND, ir_binary(b, IR_DIV, multiple, divisor));
}

static IrValue *slope_of_magnitude(IrBuilder *b, IrValue *x)
{
    IrValue *is_zero = ir_binary_float(b, IR_EQ, x, 0);
    IrValue *is_negative = ir_binary_float(b, IR_LT, x, 0);
    IrValue *falling = ir_float_like(b, x, -1);
    return zero_if(b, is_zero, ir_select(b, is_negative, falling, ir_float_like(b, x, 1)));
}

// Where the result tells the slope, the operand is not asked for: it may have to be kept.
static IrValue *slope_of_function(Chain *chain, const IrInst *inst, size_t operand)
{
    IrBuilder *b = &chain->b;
    switch ((MathFunction)inst->op) {
    case MATH_SQRT:
        return reciprocal(b, 0.5, result_of(chain, inst));
    case MATH_SIN:
        return ir_unary(b, IR_COS, operand_of(chain, inst, 0));
    case MATH_COS:
        return ir_unary(b, IR_NEG, ir_unary(b, IR_SIN, operand_of(chain, inst, 0)));
    case MATH_TAN:
        return ir_binary_float(b, IR_ADD, square(b, result_of(chain, inst)), 1);
    case MATH_TANH:
        return ir_binary_float(b, IR_ADD, ir_unary(b, IR_NEG, square(b, result_of(chain, inst))),
                               1);
    case MATH_EXP:
        return result_of(chain, inst);
    case MATH_EXP2:
        return ir_binary_float(b, IR_MUL, result_of(chain, inst), LN_2);
    case MATH_LOG:
        return reciprocal(b, 1, operand_of(chain, inst, 0));
    case MATH_LOG2:
        return reciprocal(b, 1 / LN_2, operand_of(chain, inst, 0));
    case MATH_POW:
        return slope_of_power(chain, inst, operand);
    case MATH_ATAN2:
        return slope_of_angle(chain, inst, operand);
    case MATH_FLOOR:
    case MATH_CEIL:
    case MATH_ROUND:
        break;
    }
    return ir_float_like(b, ir_result(inst), 0);
}

static IrValue *slope_of(Chain *chain, const IrInst *inst, size_t operand)
{
    if (inst->op == IR_MUL)
        return operand_of(chain, inst, 1 - operand);
    if (inst->op == IR_DIV || inst->op == IR_REM)
        return slope_of_division(chain, inst, operand);
    if (inst->op == IR_ABS)
        return slope_of_magnitude(&chain->b, operand_of(chain, inst, 0));
    assert(arith_is_function((ArithOp)inst->op));
    return slope_of_function(chain, inst, operand);
}

// ---- Products ----------------------------------------------------------------------------------

// Whether a factor can be infinite where the function as a whole is smooth, as sqrt's slope is in
// sqrt(max(v, 0)). An adjoint meets an overflowed `exp` after the operation that tamed it.
static bool may_meet_infinity(const Chain *chain, const IrInst *inst)
{
    IrOp op = inst->op;
    if (chain->tapes &&
        (op == IR_EXP || op == IR_EXP2 || has_marks(ir_result(inst), MARK_UNDER_ROOT)))
        return true;
    bool is_tame = op == IR_MUL || op == IR_REM || op == IR_ABS || op == IR_SIN || op == IR_COS ||
                   op == IR_TAN || op == IR_EXP || op == IR_EXP2;
    return !is_tame;
}

// Zero times anything is zero here. A product that is zero already is left as it is, so that it
// can be differentiated again.
static IrValue *guard_product(IrBuilder *b, IrValue *product, IrValue *seed, IrValue *slope)
{
    IrValue *has_zero = ir_binary_float(b, IR_EQ, seed, 0);
    has_zero = ir_binary(b, IR_OR, has_zero, ir_binary_float(b, IR_EQ, slope, 0));
    return zero_if(b, ir_binary(b, IR_AND, has_zero, ir_binary_float(b, IR_NE, product, 0)),
                   product);
}

// On a tie `min` and `max` give their first operand.
IrValue *chain_takes_last(Chain *chain, const IrInst *inst)
{
    if (inst->op == IR_SELECT)
        return ir_unary(&chain->b, IR_NOT, operand_of(chain, inst, 0));
    if (inst->op != IR_MIN && inst->op != IR_MAX)
        return NULL;
    IrValue *lesser = operand_of(chain, inst, inst->op == IR_MIN);
    return ir_binary(&chain->b, IR_LT, lesser, operand_of(chain, inst, inst->op == IR_MAX));
}

IrValue *chain_through(Chain *chain, const IrInst *inst, size_t operand, IrValue *seed)
{
    IrBuilder *b = &chain->b;
    IrOp op = inst->op;
    if (op == IR_NEG || (op == IR_SUB && operand == 1))
        return ir_unary(b, IR_NEG, seed);
    if (op == IR_ADD || op == IR_SUB || op == IR_CAST || (op == IR_REM && operand == 0))
        return seed;
    IrValue *takes_last = chain_takes_last(chain, inst);
    if (takes_last)
        return operand + 1 < inst->operands.count
                   ? zero_if(b, takes_last, seed)
                   : ir_select(b, takes_last, seed, ir_float_like(b, seed, 0));
    IrValue *slope = slope_of(chain, inst, operand);
    IrValue *product = derivative_times(b, seed, slope);
    bool is_plain = is_number(seed, 1) || (slope->is_constant && slope->constant.f != 0) ||
                    !may_meet_infinity(chain, inst);
    return is_plain ? product : guard_product(b, product, seed, slope);
}
