// Lowers the built-in functions that look closely at floats: fma, isnan, isinf and assert_near's
// test.
#include <math.h>

#include "lower/lowering.h"

Value lower_fma(Lowerer *l, const Expr *expr)
{
    IrBuilder *b = &l->b;
    Value operands[3];
    for (size_t k = 0; k < COUNT_OF(operands); k++)
        operands[k] = lower_expr(l, expr_operand(expr, k));
    lower_at(l, expr->span);
    ScalarType type = width_of(l, type_component(expr->type));
    Value result = value_create(l, expr->type);
    for (size_t i = 0; i < expr->type->leaves.count; i++) {
        IrValue *terms[COUNT_OF(operands)];
        for (size_t k = 0; k < COUNT_OF(terms); k++)
            terms[k] =
                ir_cast(b, type == SCALAR_F16 ? SCALAR_F32 : type, value_component(operands[k], i));
        result.leaves[i] = ir_cast(b, type, ir_fma(b, terms[0], terms[1], terms[2]));
    }
    return result;
}

IrValue *lower_word_of_float(Lowerer *l, IrValue *value, bool is_high)
{
    if (value->type == SCALAR_F32)
        return is_high ? ir_bitcast(&l->b, SCALAR_U32, value)
                       : ir_integer(l->module, SCALAR_U32, 0);
    IrInst *word = ir_emit(&l->b, is_high ? IR_HIGH_WORD : IR_LOW_WORD, value);
    return ir_add_result(l->module, word, SCALAR_U32, NULL);
}

// Tells NaN for LT, and an infinity for EQ. A kernel looks at the bits, since a driver
// may assume that no float is NaN or infinite.
static IrValue *compare_with_infinity(Lowerer *l, IrOp op, IrValue *value)
{
    IrBuilder *b = &l->b;
    if (b->side == SIDE_HOST)
        return op == IR_LT ? ir_test_nan(b, value)
                           : ir_binary_float(b, IR_EQ, ir_unary(b, IR_ABS, value), INFINITY);
    bool is_wide = value->type == SCALAR_F64;
    value = ir_cast(b, is_wide ? SCALAR_F64 : SCALAR_F32, value);
    IrValue *high = ir_binary_int(b, IR_AND, lower_word_of_float(l, value, true), INT32_MAX);
    IrValue *has_low_bits = ir_binary_int(b, IR_MIN, lower_word_of_float(l, value, false), 1);
    IrValue *infinity = ir_u32(b, is_wide ? 0x7FF00000 : 0x7F800000);
    return ir_binary(b, op, infinity, ir_binary(b, IR_OR, high, has_low_bits));
}

static IrValue *is_finite(Lowerer *l, IrValue *value)
{
    IrValue *is_nan = compare_with_infinity(l, IR_LT, value);
    IrValue *is_infinite = compare_with_infinity(l, IR_EQ, value);
    return ir_unary(&l->b, IR_NOT, ir_binary(&l->b, IR_OR, is_nan, is_infinite));
}

IrValue *lower_classify(Lowerer *l, const Expr *expr)
{
    IrValue *value = lower_scalar(l, expr_operand(expr, 0));
    lower_at(l, expr->span);
    return compare_with_infinity(l, expr->builtin.kind == BUILTIN_IS_NAN ? IR_LT : IR_EQ, value);
}

// ---- Nearness ----------------------------------------------------------------------------------

// The size of the largest finite component.
static IrValue *size_of(Lowerer *l, Value value, ScalarType type)
{
    IrBuilder *b = &l->b;
    IrValue *largest = ir_integer(l->module, type, 0);
    for (size_t i = 0; i < value.type->leaves.count; i++) {
        IrValue *size = ir_unary(b, IR_ABS, ir_cast(b, type, value.leaves[i]));
        largest = ir_select(b, is_finite(l, size), ir_binary(b, IR_MAX, largest, size), largest);
    }
    return largest;
}

// Integers are subtracted before they are rounded, so that large ones stay apart.
static IrValue *difference_of(IrBuilder *b, ScalarType type, IrValue *x, IrValue *y)
{
    IrValue *rough = ir_binary(b, IR_SUB, ir_cast(b, type, x), ir_cast(b, type, y));
    if (!scalar_is_integer(x->type) || !scalar_is_integer(y->type))
        return rough;
    IrValue *low = ir_binary(b, IR_SUB, ir_cast(b, SCALAR_I32, x), ir_cast(b, SCALAR_I32, y));
    IrValue *fits = ir_binary_float(b, IR_LT, ir_unary(b, IR_ABS, rough), INT32_MAX / 2);
    return ir_select(b, fits, ir_cast(b, type, low), rough);
}

// An infinity is near itself alone, and NaN near nothing.
static IrValue *is_within(Lowerer *l, IrValue *x, IrValue *y, IrValue *tolerance)
{
    IrBuilder *b = &l->b;
    ScalarType type = tolerance->type;
    IrValue *distance = ir_unary(b, IR_ABS, difference_of(b, type, x, y));
    x = ir_cast(b, type, x);
    y = ir_cast(b, type, y);
    IrValue *are_infinite = ir_binary(b, IR_AND, compare_with_infinity(l, IR_EQ, x),
                                      compare_with_infinity(l, IR_EQ, y));
    return ir_select(b, ir_binary(b, IR_AND, is_finite(l, x), is_finite(l, y)),
                     ir_binary(b, IR_LE, distance, tolerance),
                     ir_binary(b, IR_AND, are_infinite, ir_binary(b, IR_EQ, x, y)));
}

IrValue *lower_is_near(Lowerer *l, const Expr *expr)
{
    IrBuilder *b = &l->b;
    Value actual = lower_expr(l, expr_operand(expr, 0));
    Value expected = lower_expr(l, expr_operand(expr, 1));
    IrValue *absolute = lower_scalar(l, expr_operand(expr, 2));
    IrValue *relative = lower_scalar(l, expr_operand(expr, 3));
    IrValue *share = ir_binary(b, IR_MUL, relative, size_of(l, expected, relative->type));
    IrValue *tolerance = ir_binary(b, IR_MAX, absolute, share);
    IrValue *all = ir_bool(l->module, true);
    for (size_t i = 0; i < actual.type->leaves.count; i++)
        all = ir_binary(b, IR_AND, all,
                        is_within(l, actual.leaves[i], value_component(expected, i), tolerance));
    return all;
}
