// Lowers arithmetic and conversions. On the device, whatever could take an `int` past 32 bits
// becomes an EXACT, and an `int` that is cut to a sized type passes through a WRAP.
#include "lower/lowering.h"

// ---- The device's `int` ------------------------------------------------------------------------

static bool is_device_int(const Lowerer *l, const Type *type)
{
    const Type *component = type_component(type);
    return l->b.side == SIDE_DEVICE && type_is_integer(component) && type_is_unsized(component);
}

// The language defines the lowest `int` divided by -1 as itself.
static bool may_overflow(IrOp op)
{
    return op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_NEG || op == IR_ABS ||
           op == IR_SHL || op == IR_SHR;
}

// ---- Operands of different signs ---------------------------------------------------------------

// A negative operand is the lesser. Otherwise both are unsigned numbers.
static IrValue *compare_by_value(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    bool is_left_signed = scalar_is_signed(left->type);
    IrValue *is_negative = ir_binary_int(b, IR_LT, is_left_signed ? left : right, 0);
    IrValue *first = ir_as_unsigned(b, left);
    IrValue *if_natural = ir_binary(b, op, first, ir_as_unsigned(b, right));
    if (op == IR_NE || (op != IR_EQ && is_left_signed))
        return ir_binary(b, IR_OR, is_negative, if_natural);
    return ir_binary(b, IR_AND, ir_unary(b, IR_NOT, is_negative), if_natural);
}

static IrValue *negate_if(IrBuilder *b, IrValue *condition, IrValue *value)
{
    return ir_select(b, condition, ir_unary(b, IR_NEG, value), value);
}

static IrValue *divide_by_value(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    bool is_left_signed = scalar_is_signed(left->type);
    IrValue *with_sign = is_left_signed ? left : right;
    IrValue *magnitude = ir_as_unsigned(b, ir_unary(b, IR_ABS, with_sign));
    IrValue *result =
        ir_binary(b, op, is_left_signed ? magnitude : left, is_left_signed ? right : magnitude);
    result = ir_cast(b, left->type, result);
    if (op == IR_REM && !is_left_signed)
        return result;
    return negate_if(b, ir_binary_int(b, IR_LT, with_sign, 0), result);
}

static IrValue *by_value(IrBuilder *b, IrOp op, ScalarType type, IrValue *left, IrValue *right)
{
    if (op == IR_DIV || op == IR_REM)
        return divide_by_value(b, op, left, right);
    if (op != IR_MIN && op != IR_MAX)
        return compare_by_value(b, op, left, right);
    IrValue *is_left_less = compare_by_value(b, IR_LT, left, right);
    left = ir_cast(b, type, left);
    right = ir_cast(b, type, right);
    return ir_select(b, is_left_less, op == IR_MIN ? left : right, op == IR_MIN ? right : left);
}

// ---- mod ---------------------------------------------------------------------------------------

// Gives a zero that sign, by sums that keep its derivative. Drivers would drop a sum with zero.
static IrValue *sign_zero(IrBuilder *b, IrValue *x, IrValue *is_negative)
{
    IrValue *one_more = ir_binary_float(b, IR_ADD, negate_if(b, is_negative, x), 1);
    IrValue *zero = negate_if(b, is_negative, ir_binary_float(b, IR_SUB, one_more, 1));
    return ir_select(b, ir_binary_float(b, IR_EQ, x, 0), zero, x);
}

// Moves a remainder to the divisor's side of zero.
static IrValue *floor_remainder(IrBuilder *b, IrValue *rest, IrValue *divisor)
{
    IrValue *zero = ir_integer_like(b, rest, 0);
    IrValue *is_downward = ir_binary_int(b, IR_LT, divisor, 0);
    IrValue *is_opposite =
        ir_select(b, is_downward, ir_binary(b, IR_LT, zero, rest), ir_binary(b, IR_LT, rest, zero));
    rest = ir_cast(b, divisor->type, rest);
    return ir_select(b, is_opposite, ir_binary(b, IR_ADD, rest, divisor),
                     scalar_is_float(rest->type) ? sign_zero(b, rest, is_downward) : rest);
}

// ---- Products in sums --------------------------------------------------------------------------

static bool is_operation(const Expr *expr, ArithOp op)
{
    return expr->kind == EXPR_ARITH && expr->op == op;
}

// A conversion that changes the width is an instruction, and so hides the product.
void lower_mark_products(const Lowerer *l, const Expr *term, Value value)
{
    while (term->kind == EXPR_CONVERT || is_operation(term, ARITH_NEG))
        term = expr_operand(term, 0);
    if (l->b.side != SIDE_DEVICE || !is_operation(term, ARITH_MUL))
        return;
    for (size_t i = 0; i < value.type->leaves.count; i++) {
        const IrInst *negation = ir_defined_by(value.leaves[i], IR_NEG);
        IrInst *product =
            ir_defined_by(negation ? ir_operand(negation, 0) : value.leaves[i], IR_MUL);
        if (product && ir_has_mul_add(ir_result(product)->type))
            product->facts |= FACT_MAY_STAY_UNROUNDED;
    }
}

// ---- Operations --------------------------------------------------------------------------------

// `right` is null for a unary operation.
static IrValue *lower_operation(Lowerer *l, const Expr *expr, IrValue *left, IrValue *right)
{
    IrOp op = (IrOp)expr->op;
    if (!right && ARITH_INFO[op].kind == ARITH_ON_WORDS)
        return lower_bits(l, expr, left);
    if (right && left->type != right->type)
        return by_value(&l->b, op, width_of(l, type_component(expr->type)), left, right);
    if (is_device_int(l, expr->type) && may_overflow(op))
        return ir_exact(&l->b, op, left, right);
    return right ? ir_binary(&l->b, op, left, right) : ir_unary(&l->b, op, left);
}

Value lower_arith(Lowerer *l, const Expr *expr)
{
    bool is_binary = expr->operands.count == 2;
    Value operands[2];
    operands[expr->reversed] = lower_expr(l, expr_operand(expr, expr->reversed));
    operands[!expr->reversed] =
        is_binary ? lower_expr(l, expr_operand(expr, !expr->reversed)) : operands[0];
    lower_at(l, expr->span);
    for (size_t i = 0; i < 2 && (expr->op == ARITH_ADD || expr->op == ARITH_SUB); i++)
        lower_mark_products(l, expr_operand(expr, i), operands[i]);

    Value result = value_create(l, expr->type);
    for (size_t i = 0; i < expr->type->leaves.count; i++) {
        IrValue *last = value_component(operands[1], i);
        IrValue *value =
            lower_operation(l, expr, value_component(operands[0], i), is_binary ? last : NULL);
        result.leaves[i] = expr->is_floored ? floor_remainder(&l->b, value, last) : value;
    }
    // Only a comparison of compounds has fewer leaves than its operands.
    for (size_t i = expr->type->leaves.count; i < operands[0].type->leaves.count; i++)
        result.leaves[0] =
            ir_binary(&l->b, expr->op == ARITH_EQ ? IR_AND : IR_OR, result.leaves[0],
                      lower_operation(l, expr, operands[0].leaves[i], operands[1].leaves[i]));
    return result;
}

// The halves of up to 128 lanes add up without overflow.
IrValue *lower_warp_sum(Lowerer *l, const Type *type, IrValue *value)
{
    IrBuilder *b = &l->b;
    if (!is_device_int(l, type))
        return ir_warp(b, WARP_SUM, value, NULL);
    IrValue *low = ir_warp(b, WARP_SUM, ir_binary_int(b, IR_AND, value, UINT16_MAX), NULL);
    IrValue *high = ir_warp(b, WARP_SUM, ir_binary_int(b, IR_SHR, value, 16), NULL);
    high = ir_binary(b, IR_ADD, high, ir_binary_int(b, IR_SHR, low, 16));
    high = ir_exact(b, IR_SHL, high, ir_i32(b, 16));
    return ir_binary(b, IR_OR, high, ir_binary_int(b, IR_AND, low, UINT16_MAX));
}

// Nothing may use the sum, so this is a check at once.
void lower_atomic_check(Lowerer *l, const Type *type, const IrInst *atomic)
{
    AtomicOp op = atomic->access.atomic;
    if (is_device_int(l, type) && (op == ATOMIC_ADD || op == ATOMIC_SUB))
        ir_emit(&l->b, IR_EXACT, ir_result(atomic), vec_last(&atomic->operands))->exact =
            (IrOp)atomic_arith(op);
}

// ---- Conversions -------------------------------------------------------------------------------

static IrValue *convert_number(Lowerer *l, const Type *to, const Type *from, IrValue *value)
{
    ScalarType width = width_of(l, to);
    if (is_device_int(l, to) && type_is_integer(from) && !scalar_holds(width, value->type))
        return ir_exact(&l->b, IR_CAST, value, NULL);
    if (is_device_int(l, from) && to != from && type_is_integer(to) && scalar_bits(width) <= 32 &&
        !value->is_constant)
        value = ir_add_result(l->module, ir_emit(&l->b, IR_WRAP, value), value->type, NULL);
    return ir_cast(&l->b, width, value);
}

Value lower_convert(Lowerer *l, const Expr *expr)
{
    Value from = lower_expr(l, expr_operand(expr, 0));
    Value to = value_create(l, expr->type);
    lower_at(l, expr->span);
    const Type *type = type_component(to.type);
    for (size_t i = 0; i < expr->type->leaves.count; i++) {
        if (expr->conversion.if_too_large)
            require_finite_as(&l->b, width_of(l, type), from.leaves[i],
                              expr->conversion.if_too_large);
        to.leaves[i] = convert_number(l, type, type_component(from.type), from.leaves[i]);
    }
    return to;
}

static IrValue *fit_number(Lowerer *l, const Type *type, IrValue *value)
{
    IrBuilder *b = &l->b;
    ScalarType to = width_of(l, type);
    Scalar lowest = scalar_lowest(to), highest = scalar_highest(to);
    IrValue *outside = ir_bool(l->module, false);
    if (!scalar_fits(to, value->type, scalar_lowest(value->type)))
        outside = ir_binary_int(b, IR_LT, value, lowest.i);
    if (!scalar_fits(to, value->type, scalar_highest(value->type)))
        outside =
            ir_binary(b, IR_OR, outside,
                      ir_binary(b, IR_LT, ir_constant(l->module, value->type, highest), value));
    if (b->side == SIDE_HOST)
        ir_fault_if(b, outside, DIAG_INTEGER_OVERFLOW,
                    arena_printf(l->arena, "{} does not fit %s; `as %s` would keep its low bits",
                                 type->name, type->name),
                    &value);
    else if (!ir_is_integer(outside, false))
        ir_assert_no_overflow(b, ir_unary(b, IR_NOT, outside));
    return ir_cast(b, to, value);
}

Value lower_fit(Lowerer *l, const Expr *expr)
{
    Value from = lower_expr(l, expr_operand(expr, 0));
    Value to = value_create(l, expr->type);
    lower_at(l, expr->span);
    for (size_t i = 0; i < expr->type->leaves.count; i++)
        to.leaves[i] = fit_number(l, type_component(to.type), from.leaves[i]);
    return to;
}
