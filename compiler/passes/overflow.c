// What becomes of a check for overflow: ranges rule it out, or it is spelt in 32-bit arithmetic.
#include "ir/shorthand.h"
#include "passes/passes.h"

// ---- Ruling it out -----------------------------------------------------------------------------

Poly overflow_subject(Ranges *ranges, const IrInst *check, Interval *allowed)
{
    Arena *scratch = &ranges->scratch;
    IrOp op = check->exact;
    IrValue *right = vec_last(&check->operands);
    Poly a = ranges_peek(ranges, ir_operand(check, 0)), b = ranges_peek(ranges, right);
    *allowed = op == IR_SHR ? (Interval){0, 31} : interval_of_type(SCALAR_I32);
    if (op == IR_ADD || op == IR_SUB)
        return poly_combine(scratch, a, 1, b, op == IR_ADD ? 1 : -1);
    if (op == IR_SHL && right->is_constant && right->constant.u < 32)
        return poly_scale(scratch, a, (int64_t)1 << right->constant.u);
    if (op == IR_SHL)
        return POLY_LOST;
    return op == IR_MUL                   ? poly_multiply(scratch, a, b)
           : op == IR_NEG || op == IR_ABS ? poly_scale(scratch, a, -1)
                                          : b;
}

static bool is_ruled_out(Ranges *ranges, const IrInst *check)
{
    Facts *facts = &ranges->facts;
    Interval allowed;
    Poly subject = overflow_subject(ranges, check, &allowed);
    if (!subject.lost && facts_prove_within(facts, subject, allowed))
        return true;
    Poly left = ranges_peek(ranges, ir_operand(check, 0));
    Poly right = ranges_peek(ranges, vec_last(&check->operands));
    if (left.lost || right.lost)
        return false;
    Interval a = facts_range(facts, left), b = facts_range(facts, right);
    if (check->exact == IR_SHL && b.low >= 0 && b.high < 32)
        b = (Interval){1, (Wide)1 << b.high};
    else if (check->exact != IR_MUL)
        return false;
    return interval_contains(allowed, interval_multiply(a, b));
}

// ---- Spelling it -------------------------------------------------------------------------------

static IrValue *is_between(IrBuilder *b, IrValue *value, int64_t low, int64_t high)
{
    low = low < INT32_MIN ? INT32_MIN : low;
    high = high > INT32_MAX ? INT32_MAX : high;
    if (low == INT32_MIN)
        return ir_binary_int(b, IR_LE, value, high);
    if (high == INT32_MAX)
        return ir_binary(b, IR_LE, ir_i32(b, low), value);
    IrValue *offset = ir_as_unsigned(b, ir_binary_int(b, IR_SUB, value, low));
    return ir_binary_int(b, IR_LE, offset, high - low);
}

// A sum has overflowed if its sign is that of neither operand.
static IrValue *sum_fits(IrBuilder *b, IrOp op, IrValue *x, IrValue *y)
{
    if (y->is_constant) {
        int64_t added = op == IR_ADD ? y->constant.i : -y->constant.i;
        return is_between(b, x, INT32_MIN - added, INT32_MAX - added);
    }
    IrValue *result = ir_binary(b, op, x, y);
    IrValue *first = ir_binary(b, IR_XOR, x, result);
    IrValue *second = ir_binary(b, IR_XOR, y, op == IR_ADD ? result : x);
    return ir_binary(b, IR_LE, ir_i32(b, 0), ir_binary(b, IR_AND, first, second));
}

static IrValue *sign_mask(IrBuilder *b, IrValue *x)
{
    return ir_binary_int(b, IR_SHR, x, 31);
}

// The high word of the signed product must repeat the low word's sign. It is that of the unsigned
// one, less each operand whose partner is negative.
static IrValue *product_fits(IrBuilder *b, IrValue *x, IrValue *y)
{
    if (y->is_constant) {
        int64_t factor = y->constant.i;
        if (factor == 0)
            return ir_bool(b->module, true);
        return is_between(b, x, (factor > 0 ? INT32_MIN : INT32_MAX) / factor,
                          (factor > 0 ? INT32_MAX : INT32_MIN) / factor);
    }
    IrValue *magnitude = ir_as_unsigned(b, x);
    IrValue *high =
        ir_cast(b, SCALAR_I32, ir_binary(b, IR_MUL_HIGH, magnitude, ir_as_unsigned(b, y)));
    high = ir_binary(b, IR_SUB, high, ir_binary(b, IR_AND, sign_mask(b, x), y));
    high = ir_binary(b, IR_SUB, high, ir_binary(b, IR_AND, sign_mask(b, y), x));
    return ir_binary(b, IR_EQ, high, sign_mask(b, ir_binary(b, IR_MUL, x, y)));
}

static IrValue *shift_fits(IrBuilder *b, IrValue *x, IrValue *count)
{
    if (count->is_constant && count->constant.u & 32)
        return ir_binary_int(b, IR_EQ, x, 0);
    return ir_binary(b, IR_EQ, ir_binary(b, IR_SHR, ir_binary(b, IR_SHL, x, count), count), x);
}

// The host reads a u64 as an `int` with the same bits.
static IrValue *conversion_fits(IrBuilder *b, IrValue *x)
{
    if (x->type == SCALAR_U32)
        return ir_binary_int(b, IR_LE, x, INT32_MAX);
    IrValue *offset = ir_binary_int(b, IR_SUB, ir_as_unsigned(b, x), INT32_MIN);
    return ir_binary_int(b, IR_LE, offset, UINT32_MAX);
}

static IrValue *fits(IrBuilder *b, IrOp op, IrValue *x, IrValue *y)
{
    if ((op == IR_ADD || op == IR_MUL) && x->is_constant && !y->is_constant)
        return fits(b, op, y, x);
    if (op == IR_ADD || op == IR_SUB)
        return sum_fits(b, op, x, y);
    if (op == IR_MUL)
        return product_fits(b, x, y);
    if (op == IR_SHL)
        return shift_fits(b, x, y);
    if (op == IR_SHR)
        return ir_binary_int(b, IR_LT, ir_as_unsigned(b, y), 32);
    if (op == IR_CAST)
        return conversion_fits(b, x);
    return ir_binary_int(b, IR_NE, x, INT32_MIN);
}

void overflow_resolve(IrModule *module, Ranges *ranges, IrInst *check)
{
    if (!is_ruled_out(ranges, check)) {
        IrBuilder b = ir_builder_before(module, check, SIDE_DEVICE);
        IrValue *condition =
            fits(&b, check->exact, ir_operand(check, 0), vec_last(&check->operands));
        if (!ir_is_integer(condition, true))
            ir_assert_no_overflow(&b, condition);
    }
    ir_remove(check);
}
