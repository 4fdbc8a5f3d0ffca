// Sums and products of derivatives, arranged to stay within the range of their type.
//
// The adjoint of a divisor may be out of range where the derivative that it leads to is not: in
// 1 / (1 + exp(-x)) at -60 it is 1e-52, and the exponential brings it back. So an adjoint may be
// *deferred*: it is the product of a number in range and a factor that is 1 unless it was needed.
// Later slopes multiply the number, and the factor comes last.
#include <math.h>

#include "grad/grad.h"

static IrValue *with_fact(IrValue *value, IrFact fact)
{
    if (value->inst)
        value->inst->facts |= (uint8_t)fact;
    return value;
}

static IrValue *fusable(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    return with_fact(ir_binary(b, op, left, right), FACT_HAS_NO_WRITTEN_ORDER);
}

// A product that no driver may regroup with its neighbours.
static IrValue *in_order(IrBuilder *b, IrValue *left, IrValue *right)
{
    return with_fact(ir_binary(b, IR_MUL, left, right), FACT_ROUNDED_AS_WRITTEN);
}

// Whether both `x` and its reciprocal are normal numbers.
static IrValue *is_in_range(IrBuilder *b, IrValue *x)
{
    double limit = ldexp(1, scalar_normal_reach(x->type));
    IrValue *size = ir_unary(b, IR_ABS, x);
    IrValue *is_large_enough = ir_binary(b, IR_LE, ir_float_like(b, x, 1 / limit), size);
    return ir_binary(b, IR_AND, is_large_enough, ir_binary_float(b, IR_LE, size, limit));
}

// ---- Deferred factors --------------------------------------------------------------------------

// Any product may be taken apart like this, so one that only looks deferred does no harm.
Factors derivative_factors(IrValue *derivative)
{
    const IrInst *product = ir_defined_by(derivative, IR_MUL);
    if (product && (product->facts & FACT_ROUNDED_AS_WRITTEN))
        return (Factors){ir_operand(product, 0), ir_operand(product, 1)};
    return (Factors){derivative, NULL};
}

IrValue *derivative_defer(IrBuilder *b, IrValue *derivative, IrValue *factor)
{
    if (!factor)
        return derivative;
    Factors own = derivative_factors(derivative);
    IrValue *last = own.second ? in_order(b, own.second, factor) : factor;
    return in_order(b, own.first, last);
}

IrValue *derivative_defer_if_lost(IrBuilder *b, IrValue *product, IrValue *seed, Factors slope)
{
    IrValue *partial = is_number(seed, 1) ? slope.first : in_order(b, seed, slope.first);
    IrValue *helps = ir_binary(b, IR_AND, is_in_range(b, partial), is_in_range(b, slope.second));
    IrValue *defers = ir_binary(b, IR_AND, helps, ir_unary(b, IR_NOT, is_in_range(b, product)));
    IrValue *factor = ir_select(b, defers, slope.second, ir_float_like(b, seed, 1));
    return derivative_defer(b, ir_select(b, defers, partial, product), factor);
}

// An f64 holds the product of any two f32. The other way, a power of two is deferred.
IrValue *derivative_cast(IrBuilder *b, ScalarType type, IrValue *adjoint)
{
    Factors own = derivative_factors(adjoint);
    if (adjoint->type == SCALAR_F32 && type == SCALAR_F64 && own.second)
        return ir_binary(b, IR_MUL, ir_cast(b, type, own.first), ir_cast(b, type, own.second));
    const IrInst *widening = ir_defined_by(adjoint, IR_CAST);
    if (adjoint->type != SCALAR_F64 || type != SCALAR_F32 || adjoint->is_constant || widening)
        return ir_cast(b, type, adjoint);
    double least = ldexp(1, -scalar_normal_reach(type));
    IrValue *is_lost = ir_binary_float(b, IR_LT, ir_unary(b, IR_ABS, adjoint), least);
    IrValue *raised =
        ir_select(b, is_lost, ir_binary_float(b, IR_MUL, adjoint, 1 / least), adjoint);
    IrValue *narrow = ir_cast(b, type, raised);
    IrValue *factor =
        ir_select(b, is_lost, ir_float_like(b, narrow, least), ir_float_like(b, narrow, 1));
    return derivative_defer(b, narrow, factor);
}

// ---- Arithmetic --------------------------------------------------------------------------------

// If the product of the two factors is out of range, both move the derivative the same way, so
// taking them one at a time leaves the range only if the answer does.
IrValue *derivative_times(IrBuilder *b, IrValue *derivative, Factors slope)
{
    IrValue *whole = slope.second ? in_order(b, slope.first, slope.second) : slope.first;
    if (is_number(derivative, 1))
        return whole;
    if (!slope.second)
        return fusable(b, IR_MUL, derivative, whole);
    IrValue *fits = is_in_range(b, whole);
    IrValue *partial = in_order(b, derivative, ir_select(b, fits, whole, slope.first));
    return in_order(b, partial, ir_select(b, fits, ir_float_like(b, whole, 1), slope.second));
}

IrValue *derivative_add(IrBuilder *b, IrValue *left, IrValue *right)
{
    if (!left || is_number(left, 0))
        return right;
    if (!right || is_number(right, 0))
        return left;
    Factors of_left = derivative_factors(left), of_right = derivative_factors(right);
    if (of_left.second && of_left.second == of_right.second)
        return derivative_defer(b, derivative_add(b, of_left.first, of_right.first),
                                of_left.second);
    const IrInst *negation = ir_defined_by(right, IR_NEG);
    return negation ? fusable(b, IR_SUB, left, ir_operand(negation, 0))
                    : fusable(b, IR_ADD, left, right);
}

IrValue *derivative_or_zero(const IrBuilder *b, IrValue *derivative, ScalarType type)
{
    return derivative ? derivative : ir_integer(b->module, type, 0);
}
