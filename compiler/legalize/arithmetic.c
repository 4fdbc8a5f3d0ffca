// Gives arithmetic the one answer of base/scalar.h, using only operations on which drivers agree.
//
// What is left: shifts by less than the width; integer division that neither overflows nor has a
// zero divisor; remainders of unsigned integers only; minimum and maximum of integers only; floats
// converted to integers of 32 or 64 bits that can hold them; and for f16 just + - *, signs,
// comparisons and conversion from and to f32. The functions and float division are math.c's.
// The CPU device keeps the minimum and maximum of floats too.
#include <float.h>
#include <math.h>

#include "ir/shorthand.h"
#include "legalize/shader.h"

// ---- Integers ----------------------------------------------------------------------------------

// Dividing by 1 instead gives the right quotient and remainder for the minimum over -1. A zero
// divisor has been reported, so any result will do.
static IrValue *safe_divisor(IrBuilder *b, const IrInst *division, bool may_overflow)
{
    IrValue *dividend = ir_operand(division, 0);
    IrValue *divisor = ir_operand(division, 1);
    IrValue *unsafe = ir_bool(b->module, false);
    if (!division->waived)
        unsafe = ir_binary_int(b, IR_EQ, divisor, 0);
    if (may_overflow && (!divisor->is_constant || divisor->constant.i == -1)) {
        IrValue *is_lowest = ir_binary_int(b, IR_EQ, dividend, scalar_lowest(divisor->type).i);
        IrValue *is_minus_one = ir_binary_int(b, IR_EQ, divisor, -1);
        unsafe = ir_binary(b, IR_OR, unsafe, ir_binary(b, IR_AND, is_lowest, is_minus_one));
    }
    return ir_select(b, unsafe, ir_integer_like(b, divisor, 1), divisor);
}

static IrValue *divide_integers(IrBuilder *b, const IrInst *division)
{
    IrValue *dividend = ir_operand(division, 0);
    bool is_signed = scalar_is_signed(dividend->type) && !(division->facts & FACT_NOT_NEGATIVE);
    IrValue *divisor = safe_divisor(b, division, is_signed);
    if (!is_signed) {
        IrValue *left = ir_as_unsigned(b, dividend);
        IrValue *result = ir_binary(b, division->op, left, ir_as_unsigned(b, divisor));
        return ir_cast(b, dividend->type, result);
    }
    IrValue *quotient = ir_binary(b, IR_DIV, dividend, divisor);
    if (division->op == IR_DIV)
        return quotient;
    return ir_binary(b, IR_SUB, dividend, ir_binary(b, IR_MUL, quotient, divisor));
}

static void lower_integer_arithmetic(IrBuilder *b, IrInst *inst)
{
    if (inst->op == IR_DIV || inst->op == IR_REM) {
        shader_replace(inst, divide_integers(b, inst));
    } else if (inst->op == IR_SHL || inst->op == IR_SHR) {
        IrValue **count = &inst->operands.items[1];
        *count = ir_binary_int(b, IR_AND, *count, scalar_bits((*count)->type) - 1);
    }
}

// ---- Floats ------------------------------------------------------------------------------------

static IrValue *is_above(IrBuilder *b, IrValue *x, double bound)
{
    return ir_binary(b, IR_LT, ir_float_like(b, x, bound), x);
}

// `constant` where `condition` holds, else `x`.
static IrValue *except(IrBuilder *b, IrValue *x, IrValue *condition, double constant)
{
    return ir_select(b, condition, ir_float_like(b, x, constant), x);
}

static IrValue *negate_if(IrBuilder *b, IrValue *condition, IrValue *x)
{
    return ir_select(b, condition, ir_unary(b, IR_NEG, x), x);
}

static IrValue *extreme(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    IrValue *right_wins =
        op == IR_MIN ? ir_binary(b, IR_LT, right, left) : ir_binary(b, IR_LT, left, right);
    return ir_select(b, ir_binary(b, IR_OR, right_wins, ir_test_nan(b, right)), right, left);
}

// Binary long division of a finite `x` >= 0 by `y` > 0. Each subtraction is of numbers within a
// factor of two, so it is exact.
static IrValue *long_remainder(IrBuilder *b, IrValue *x, IrValue *y)
{
    uint64_t binades = x->type == SCALAR_F64 ? DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG
                                             : FLT_MAX_EXP - FLT_MIN_EXP + FLT_MANT_DIG;
    IrValue *again = ir_bool(b->module, true);
    IrValue *half = ir_binary_float(b, IR_MUL, x, 0.5);
    IrValue *multiple = y;
    IrInst *doubling = ir_begin_loop(b, &multiple, 1);
    ir_loop_while(b, doubling, ir_binary(b, IR_LE, multiple, half));
    multiple = ir_binary(b, IR_ADD, multiple, multiple);
    ir_end_loop(b, doubling, again, &multiple);

    IrValue *carried[] = {x, multiple};
    IrValue **rest = &carried[0], **step = &carried[1];
    IrInst *halving = ir_begin_loop(b, carried, COUNT_OF(carried));
    ir_loop_while(b, halving, ir_binary(b, IR_LE, y, *rest));
    IrValue *fits = ir_binary(b, IR_LE, *step, *rest);
    *rest = ir_select(b, fits, ir_binary(b, IR_SUB, *rest, *step), *rest);
    *step = ir_binary_float(b, IR_MUL, *step, 0.5);
    ir_end_loop(b, halving, ir_binary(b, IR_LE, y, *step), carried);

    doubling->max_trips = halving->max_trips = binades;
    return *rest;
}

// Whether dividing by `y` and multiplying back can neither round nor overflow.
static bool scales_exactly(const IrValue *y)
{
    int exponent;
    return y->is_constant && frexp(y->constant.f, &exponent) == 0.5 && exponent > 0 &&
           exponent < FLT_MAX_EXP;
}

static IrValue *remainder_of_magnitudes(const Shader *s, IrBuilder *b, IrValue *x, IrValue *y)
{
    if (s->options->fast_math || scales_exactly(y)) {
        IrValue *quotient = scales_exactly(y) ? ir_binary_float(b, IR_MUL, x, 1 / y->constant.f)
                                              : ir_binary(b, IR_DIV, x, y);
        return ir_binary(b, IR_SUB, x, ir_binary(b, IR_MUL, ir_unary(b, IR_FLOOR, quotient), y));
    }
    IrValue *is_finite = ir_binary_float(b, IR_LT, x, INFINITY);
    IrValue *undefined = ir_unary(b, IR_NOT, ir_binary(b, IR_AND, is_finite, is_above(b, y, 0)));
    IrValue *safe_x = except(b, x, undefined, 0);
    IrValue *rest = long_remainder(b, safe_x, except(b, y, undefined, 1));
    return except(b, rest, undefined, NAN);
}

static IrValue *float_remainder(const Shader *s, IrBuilder *b, IrValue *x, IrValue *y)
{
    IrValue *magnitude = ir_unary(b, IR_ABS, x);
    IrValue *modulus = ir_unary(b, IR_ABS, y);
    IrValue *rest = remainder_of_magnitudes(s, b, magnitude, modulus);
    rest = negate_if(b, ir_binary_float(b, IR_LT, x, 0), rest);
    return ir_select(b, ir_binary(b, IR_LT, magnitude, modulus), x, rest);
}

// For an f32 or f64. `y` is null for a unary operation. Gives null if drivers have it right.
static IrValue *expand_float(const Shader *s, IrBuilder *b, IrOp op, IrValue *x, IrValue *y)
{
    if (!y)
        return NULL;
    if (op == IR_MIN || op == IR_MAX)
        return shader_is_native(s) ? NULL : extreme(b, op, x, y);
    return op == IR_REM ? float_remainder(s, b, x, y) : NULL;
}

static bool has_f16_form(IrOp op)
{
    return op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_NEG || op == IR_ABS ||
           arith_is_comparison((ArithOp)op);
}

// NVIDIA's driver skips the rounding if the result is widened again, even under NoContraction.
static IrValue *round_to_f16(const Shader *s, IrBuilder *b, IrValue *x)
{
    IrValue *one = ir_cast(b, SCALAR_F32, ir_binary_int(b, IR_ADD, shader_hidden_zero(s, b), 1));
    return ir_binary(b, IR_MUL, ir_cast(b, SCALAR_F16, x), ir_cast(b, SCALAR_F16, one));
}

static IrValue *through_f32(const Shader *s, IrBuilder *b, IrOp op, IrValue *x, IrValue *y)
{
    x = ir_cast(b, SCALAR_F32, x);
    y = y ? ir_cast(b, SCALAR_F32, y) : NULL;
    IrValue *result = expand_float(s, b, op, x, y);
    if (!result)
        result = y ? ir_binary(b, op, x, y) : ir_unary(b, op, x);
    return round_to_f16(s, b, result);
}

static void lower_float_arithmetic(const Shader *s, IrBuilder *b, IrInst *inst)
{
    IrValue *x = ir_operand(inst, 0);
    IrValue *y = inst->operands.count > 1 ? ir_operand(inst, 1) : NULL;
    IrValue *result = x->type == SCALAR_F16 && !has_f16_form(inst->op)
                          ? through_f32(s, b, inst->op, x, y)
                          : expand_float(s, b, inst->op, x, y);
    if (result)
        shader_replace(inst, result);
}

// For a driver that would split it anyway. Then its folding of constants cannot round otherwise,
// and equal products are merged.
static void split_mul_add(IrBuilder *b, IrInst *inst)
{
    IrValue *product = ir_binary(b, IR_MUL, ir_operand(inst, 0), ir_operand(inst, 1));
    if (product->inst)
        product->inst->facts = inst->facts;
    inst->op = IR_ADD;
    inst->operands.items[0] = product;
    inst->operands.items[1] = vec_pop(&inst->operands);
}

// ---- Conversions -------------------------------------------------------------------------------

static IrValue *saturate_to_integer(const Shader *s, IrBuilder *b, ScalarType to, IrValue *x)
{
    double lowest = (double)scalar_lowest(to).i;
    double highest = scalar_last_float_inside(to, x->type);
    if (x->type == SCALAR_F16)
        x = ir_cast(b, SCALAR_F32, x);
    IrValue *inside = except(b, x, ir_test_nan(b, x), 0);
    if (shader_is_native(s)) {
        inside = ir_binary_float(b, IR_MIN, ir_binary_float(b, IR_MAX, inside, lowest), highest);
    } else {
        inside = except(b, inside, ir_binary_float(b, IR_LT, x, lowest), lowest);
        inside = except(b, inside, is_above(b, x, highest), highest);
    }
    return ir_cast(b, to, ir_cast(b, scalar_bits(to) < 32 ? SCALAR_I32 : to, inside));
}

// On NVIDIA's driver a sign-extended value shifted left by 31 comes out negated, as if multiplied
// by a 32-bit 2^31. Hiding the extension covers products and counts that only the driver folds.
static IrValue *extend_sign(const Shader *s, IrBuilder *b, ScalarType to, IrValue *x)
{
    return ir_binary(b, IR_ADD, ir_cast(b, to, x), ir_cast(b, to, shader_hidden_zero(s, b)));
}

static void lower_cast(const Shader *s, IrBuilder *b, IrInst *cast)
{
    IrValue **value = &cast->operands.items[0];
    ScalarType from = (*value)->type;
    ScalarType to = ir_result(cast)->type;
    if (scalar_is_float(from) && !scalar_is_float(to))
        shader_replace(cast, saturate_to_integer(s, b, to, *value));
    else if (to == SCALAR_F16)
        shader_replace(cast, round_to_f16(s, b, ir_cast(b, SCALAR_F32, *value)));
    else if (scalar_is_integer(from) && scalar_is_signed(from) && scalar_is_integer(to) &&
             scalar_bits(to) > scalar_bits(from))
        shader_replace(cast, extend_sign(s, b, to, *value));
    else if (from == SCALAR_F16)
        *value = to == SCALAR_F32 ? *value : ir_cast(b, SCALAR_F32, *value);
}

// legalize_math has left it only to a device that is known to fuse.
static void keep_fused(IrInst *fma)
{
    fma->op = IR_MUL_ADD;
    fma->facts |= FACT_ROUNDED_AS_WRITTEN;
}

static void lower_instruction(Shader *s, IrBuilder *b, IrInst *inst)
{
    if (inst->op == IR_CAST)
        lower_cast(s, b, inst);
    else if (inst->op == IR_FMA)
        keep_fused(inst);
    else if (inst->op == IR_MUL_ADD && s->options->profile.splits_mul_add)
        split_mul_add(b, inst);
    else if (ir_is_arith(inst->op) && scalar_is_float(ir_operand(inst, 0)->type))
        lower_float_arithmetic(s, b, inst);
    else if (ir_is_arith(inst->op))
        lower_integer_arithmetic(b, inst);
}

void legalize_arithmetic(Shader *s)
{
    shader_rewrite(s, lower_instruction);
}
