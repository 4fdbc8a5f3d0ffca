#include "analysis/float_bounds.h"

#include <math.h>

enum {
    MAX_DEPTH = 6
};

// Well inside the normal range of an f32, and well above its rounding error.
#define LARGEST 1e30
#define ROUNDING 1e-6

static const FloatBounds UNKNOWN = {-INFINITY, INFINITY};

// Random numbers are made of a word's first bits, with the last one set if zero is unwelcome.
static FloatBounds of_integer(const IrValue *value, int depth)
{
    double end = ldexp(1, (int)scalar_bits(value->type) - scalar_is_signed(value->type));
    FloatBounds of_type = {scalar_is_signed(value->type) ? -end : 0, end - 1};
    const IrInst *inst = value->inst;
    if (!inst || depth == MAX_DEPTH)
        return of_type;
    if (inst->op == IR_CAST && scalar_is_integer(ir_operand(inst, 0)->type)) {
        FloatBounds source = of_integer(ir_operand(inst, 0), depth + 1);
        return source.least >= of_type.least && source.most < end ? source : of_type;
    }
    if (value->type != SCALAR_U32 || (inst->op != IR_SHR && inst->op != IR_OR) ||
        !ir_operand(inst, 1)->is_constant)
        return of_type;
    uint32_t most = (uint32_t)of_integer(ir_operand(inst, 0), depth + 1).most;
    uint32_t constant = (uint32_t)ir_operand(inst, 1)->constant.u;
    if (inst->op == IR_SHR)
        return (FloatBounds){0, most >> constant % 32};
    return (FloatBounds){constant, UINT32_MAX >> __builtin_clz(most | constant | 1)};
}

static FloatBounds bounds_of(const IrValue *value, int depth);

static FloatBounds hull(double a, double b, double c, double d)
{
    return (FloatBounds){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d))};
}

static FloatBounds of_product(FloatBounds a, FloatBounds b)
{
    return hull(a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most);
}

static FloatBounds rounded(FloatBounds bounds);

static FloatBounds of_mul_add(const IrInst *inst, int depth)
{
    FloatBounds a = bounds_of(ir_operand(inst, 0), depth);
    FloatBounds b = bounds_of(ir_operand(inst, 1), depth);
    FloatBounds c = bounds_of(ir_operand(inst, 2), depth);
    if (isinf(a.most) || isinf(b.most))
        return UNKNOWN;
    FloatBounds product = rounded(of_product(a, b));
    return (FloatBounds){product.least + c.least, product.most + c.most};
}

static FloatBounds of_result(const IrInst *inst, int depth)
{
    IrOp op = inst->op;
    if (op == IR_CAST)
        return bounds_of(ir_operand(inst, 0), depth);
    if (op == IR_MUL_ADD)
        return of_mul_add(inst, depth);
    if (op == IR_NEG) {
        FloatBounds opposite = bounds_of(ir_operand(inst, 0), depth);
        return (FloatBounds){-opposite.most, -opposite.least};
    }
    if (op != IR_ADD && op != IR_SUB && op != IR_MUL && op != IR_SELECT)
        return UNKNOWN;
    FloatBounds a = bounds_of(ir_operand(inst, op == IR_SELECT), depth);
    FloatBounds b = bounds_of(vec_last(&inst->operands), depth);
    if (isinf(a.most) || isinf(b.most))
        return UNKNOWN;
    if (op == IR_MUL)
        return of_product(a, b);
    if (op == IR_SELECT)
        return hull(a.least, a.most, b.least, b.most);
    return op == IR_ADD ? (FloatBounds){a.least + b.least, a.most + b.most}
                        : (FloatBounds){a.least - b.most, a.most - b.least};
}

// The value may have been rounded, or flushed to zero.
static double loosened(double bound, double direction)
{
    double moved = bound + direction * ROUNDING * fabs(bound);
    return fabs(bound) < 1 / LARGEST ? direction * 2 / LARGEST : moved;
}

static FloatBounds rounded(FloatBounds bounds)
{
    if (!(bounds.least > -LARGEST && bounds.most < LARGEST))
        return UNKNOWN;
    return (FloatBounds){loosened(bounds.least, -1), loosened(bounds.most, 1)};
}

static FloatBounds bounds_of(const IrValue *value, int depth)
{
    if (!scalar_is_float(value->type))
        return of_integer(value, 0);
    FloatBounds bounds = UNKNOWN;
    if (value->is_constant)
        bounds = (FloatBounds){value->constant.f, value->constant.f};
    else if (value->inst && value->type != SCALAR_F16 && depth < MAX_DEPTH)
        bounds = of_result(value->inst, depth + 1);
    return rounded(bounds);
}

FloatBounds float_bounds(const IrValue *value)
{
    return bounds_of(value, 0);
}
