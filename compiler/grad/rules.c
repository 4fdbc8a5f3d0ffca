// The derivative of each operation. Both modes multiply by it: forward mode an operand's tangent,
// and reverse mode the result's adjoint. Those of the math functions are in stdlib/math/.
#include <assert.h>
#include <math.h>

#include "grad/grad.h"
#include "passes/math_library.h"

static IrValue *zero_if(IrBuilder *b, IrValue *condition, IrValue *x)
{
    return ir_select(b, condition, ir_float_like(b, x, 0), x);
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

static Factors slope_of_division(Chain *chain, const IrInst *inst, size_t operand)
{
    IrBuilder *b = &chain->b;
    IrValue *divisor = operand_of(chain, inst, 1);
    if (inst->op == IR_REM) {
        IrValue *result = result_of(chain, inst);
        IrValue *multiple = ir_binary(b, IR_SUB, result, operand_of(chain, inst, 0));
        return (Factors){ir_unary(b, IR_ROUND, ir_binary(b, IR_DIV, multiple, divisor)), NULL};
    }
    IrValue *reciprocal = ir_binary(b, IR_DIV, ir_float_like(b, divisor, 1), divisor);
    return (Factors){reciprocal, operand == 0 ? NULL : ir_unary(b, IR_NEG, result_of(chain, inst))};
}

static IrValue *slope_of_magnitude(IrBuilder *b, IrValue *x)
{
    IrValue *is_zero = ir_binary_float(b, IR_EQ, x, 0);
    IrValue *is_negative = ir_binary_float(b, IR_LT, x, 0);
    IrValue *falling = ir_float_like(b, x, -1);
    return zero_if(b, is_zero, ir_select(b, is_negative, falling, ir_float_like(b, x, 1)));
}

// The rule takes the operands and the result. Only those that it reads are asked for, since they
// may have to be kept.
static Factors slope_of_function(Chain *chain, const IrInst *inst, size_t operand)
{
    IrBuilder *b = &chain->b;
    const char *role = operand == 0 ? "slope" : "second_slope";
    const IrFunc *rule = math_library_find(b->module, inst->op, role, ir_result(inst)->type);
    if (!rule) {
        assert(ARITH_INFO[inst->op].kind == ARITH_TO_WHOLE || b->module->violation);
        return (Factors){ir_float_like(b, ir_result(inst), 0), NULL};
    }
    IrValue *arguments[3] = {0};
    size_t count = inst->operands.count;
    for (size_t i = 0; i <= count; i++) {
        if (math_library_uses(rule, i))
            arguments[i] = i < count ? operand_of(chain, inst, i) : result_of(chain, inst);
    }
    IrValues factors = math_library_inline(b, rule, arguments);
    IrValue *last = vec_last(&factors);
    return (Factors){factors.items[0], factors.count > 1 && !is_number(last, 1) ? last : NULL};
}

static Factors slope_of(Chain *chain, const IrInst *inst, size_t operand)
{
    if (inst->op == IR_MUL || inst->op == IR_FMA)
        return (Factors){operand_of(chain, inst, 1 - operand), NULL};
    if (inst->op == IR_DIV || inst->op == IR_REM)
        return slope_of_division(chain, inst, operand);
    if (inst->op == IR_ABS)
        return (Factors){slope_of_magnitude(&chain->b, operand_of(chain, inst, 0)), NULL};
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
    bool is_tame = op == IR_MUL || op == IR_FMA || op == IR_REM || op == IR_ABS || op == IR_SIN ||
                   op == IR_COS || op == IR_TAN || op == IR_EXP || op == IR_EXP2;
    return !is_tame;
}

static IrValue *or_is_zero(IrBuilder *b, IrValue *condition, IrValue *x)
{
    return x ? ir_binary(b, IR_OR, condition, ir_binary_float(b, IR_EQ, x, 0)) : condition;
}

// Zero times anything is zero here: the adjoint of a value that was dropped must stay zero, though
// the value and its slopes be NaN. Forward mode drops a tangent with its value.
//
// For a derivative of this one, a product that is zero already must be left as it is.
static IrValue *guarded_product(Chain *chain, const IrInst *inst, IrValue *seed, Factors slope)
{
    IrBuilder *b = &chain->b;
    IrValue *product = derivative_times(b, seed, slope);
    const IrValue *factor = slope.first;
    bool is_scaling = !slope.second && factor->is_constant && isnormal(factor->constant.f);
    bool may_be_infinite = may_meet_infinity(chain, inst);
    bool may_be_dropped = chain->tapes && has_marks(ir_result(inst), MARK_DROPPABLE);
    if (is_number(seed, 1) || is_scaling || !(may_be_infinite || may_be_dropped))
        return product;
    IrValue *has_zero = ir_binary_float(b, IR_EQ, seed, 0);
    if (may_be_infinite)
        has_zero = or_is_zero(b, or_is_zero(b, has_zero, slope.first), slope.second);
    if (chain->g->is_differentiated_again)
        has_zero = ir_binary(b, IR_AND, has_zero, ir_binary_float(b, IR_NE, product, 0));
    return zero_if(b, has_zero, product);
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

static IrValue *through(Chain *chain, const IrInst *inst, size_t operand, IrValue *seed)
{
    IrBuilder *b = &chain->b;
    if (inst->op == IR_NEG || inst->op == IR_SUB)
        return ir_unary(b, IR_NEG, seed);
    IrValue *takes_last = chain_takes_last(chain, inst);
    if (takes_last)
        return operand + 1 < inst->operands.count
                   ? zero_if(b, takes_last, seed)
                   : ir_select(b, takes_last, seed, ir_float_like(b, seed, 0));
    Factors slope = slope_of(chain, inst, operand);
    IrValue *product = guarded_product(chain, inst, seed, slope);
    return chain->tapes && slope.second ? derivative_defer_if_lost(b, product, seed, slope)
                                        : product;
}

IrValue *chain_through(Chain *chain, const IrInst *inst, size_t operand, IrValue *seed)
{
    IrOp op = inst->op;
    if (op == IR_ADD || op == IR_CAST || ((op == IR_SUB || op == IR_REM) && operand == 0) ||
        (op == IR_FMA && operand == 2))
        return seed;
    Factors factors = chain->tapes ? derivative_factors(seed) : (Factors){seed, NULL};
    return derivative_defer(&chain->b, through(chain, inst, operand, factors.first),
                            factors.second);
}
