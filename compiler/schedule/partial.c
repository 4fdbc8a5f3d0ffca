// Partial results: 64-bit integers as pairs of words, f32 sums with Kahan's compensation, and f32
// products with an exponent of their own, so that they reach the range of an f64 target.
#include "schedule/reducer.h"

#include <math.h>

enum {
    FRACTION_BITS = 23,
    EXPONENT_MASK = 0xff,
    EXPONENT_BIAS = 127,
    MAX_PRODUCT_EXPONENT = 1 << 29, // far past any float, yet two of them add safely
};

static IrOp combining_op(gpuc_reduce_op op)
{
    static const IrOp OPS[] = {
        [GPUC_REDUCE_ADD] = IR_ADD, [GPUC_REDUCE_MUL] = IR_MUL, [GPUC_REDUCE_MIN] = IR_MIN,
        [GPUC_REDUCE_MAX] = IR_MAX, [GPUC_REDUCE_AND] = IR_AND, [GPUC_REDUCE_OR] = IR_OR,
        [GPUC_REDUCE_XOR] = IR_XOR,
    };
    return OPS[op];
}

static IrWords pair(IrValue *first, IrValue *second)
{
    return (IrWords){2, {first, second}};
}

// ---- Pairs of words as 64-bit integers ---------------------------------------------------------

static IrWords add_pairs(IrBuilder *b, IrWords x, IrWords y)
{
    IrValue *low = ir_binary(b, IR_ADD, x.at[0], y.at[0]);
    IrValue *carry = ir_select(b, ir_binary(b, IR_LT, low, y.at[0]), ir_u32(b, 1), ir_u32(b, 0));
    return pair(low, ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, x.at[1], y.at[1]), carry));
}

static IrWords negate_pair(IrBuilder *b, IrWords x)
{
    IrWords inverse = pair(ir_unary(b, IR_NOT, x.at[0]), ir_unary(b, IR_NOT, x.at[1]));
    return add_pairs(b, inverse, pair(ir_u32(b, 1), ir_u32(b, 0)));
}

static IrValue *multiply_add(IrBuilder *b, IrValue *x, IrValue *y, IrValue *addend)
{
    return ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, x, y), addend);
}

static IrWords multiply_pairs(IrBuilder *b, IrWords x, IrWords y)
{
    IrValue *high = ir_binary(b, IR_MUL_HIGH, x.at[0], y.at[0]);
    high = multiply_add(b, x.at[0], y.at[1], high);
    high = multiply_add(b, x.at[1], y.at[0], high);
    return pair(ir_binary(b, IR_MUL, x.at[0], y.at[0]), high);
}

static IrValue *is_pair_below(IrBuilder *b, bool is_signed, IrWords x, IrWords y)
{
    ScalarType high_type = scalar_integer(32, is_signed);
    IrValue *x_high = ir_cast(b, high_type, x.at[1]);
    IrValue *by_high = ir_binary(b, IR_LT, x_high, ir_cast(b, high_type, y.at[1]));
    IrValue *by_low = ir_binary(b, IR_LT, x.at[0], y.at[0]);
    return ir_select(b, ir_binary(b, IR_EQ, x.at[1], y.at[1]), by_low, by_high);
}

static IrWords combine_pairs(IrBuilder *b, IrOp op, bool is_signed, IrWords x, IrWords y)
{
    if (op == IR_ADD)
        return add_pairs(b, x, y);
    if (op == IR_MUL)
        return multiply_pairs(b, x, y);
    IrValue *takes_y = NULL;
    if (op == IR_MIN || op == IR_MAX)
        takes_y =
            op == IR_MIN ? is_pair_below(b, is_signed, y, x) : is_pair_below(b, is_signed, x, y);
    for (int k = 0; k < 2; k++)
        x.at[k] =
            takes_y ? ir_select(b, takes_y, y.at[k], x.at[k]) : ir_binary(b, op, x.at[k], y.at[k]);
    return x;
}

static IrWords extend_to_pair(IrBuilder *b, IrValue *integer)
{
    IrWords words = ir_split_words(b, integer);
    if (words.count == 2)
        return words;
    if (!scalar_is_signed(integer->type))
        return pair(words.at[0], ir_u32(b, 0));
    IrValue *sign = ir_binary_int(b, IR_SHR, ir_cast(b, SCALAR_I32, integer), 31);
    return pair(words.at[0], ir_as_unsigned(b, sign));
}

// ---- Pairs of words as f32 sums and products ---------------------------------------------------

static IrValue *as_f32(IrBuilder *b, IrValue *word)
{
    return ir_bitcast(b, SCALAR_F32, word);
}

static IrValue *exponent_field(IrBuilder *b, IrValue *word)
{
    return ir_binary_int(b, IR_AND, ir_binary_int(b, IR_SHR, word, FRACTION_BITS), EXPONENT_MASK);
}

// Reassociated, the compensation would cancel to zero.
static IrValue *exactly(IrBuilder *b, IrOp op, IrValue *x, IrValue *y)
{
    IrValue *result = ir_binary(b, op, x, y);
    if (result->inst)
        result->inst->facts |= FACT_ROUNDED_AS_WRITTEN;
    return result;
}

static IrWords add_compensated(IrBuilder *b, IrWords x, IrWords y)
{
    IrValue *excess = as_f32(b, x.at[1]);
    if (!ir_is_integer(y.at[1], 0))
        excess = exactly(b, IR_ADD, excess, as_f32(b, y.at[1]));
    IrValue *before = as_f32(b, x.at[0]);
    IrValue *term = exactly(b, IR_SUB, as_f32(b, y.at[0]), excess);
    IrValue *sum = exactly(b, IR_ADD, before, term);
    excess = exactly(b, IR_SUB, exactly(b, IR_SUB, sum, before), term);

    // The excess of an infinite sum is NaN, and must not reach the next.
    IrValue *word = ir_bitcast(b, SCALAR_U32, sum);
    IrValue *is_finite = ir_binary_int(b, IR_NE, exponent_field(b, word), EXPONENT_MASK);
    return pair(word, ir_select(b, is_finite, ir_bitcast(b, SCALAR_U32, excess), ir_u32(b, 0)));
}

// A significand from 1 to 2, and its exponent. Zero, a denormal, infinity and NaN stay as they are.
static IrWords take_exponent(IrBuilder *b, IrValue *value)
{
    IrValue *word = ir_bitcast(b, SCALAR_U32, value);
    IrValue *field = exponent_field(b, word);
    IrValue *is_normal =
        ir_binary_int(b, IR_LT, ir_binary_int(b, IR_SUB, field, 1), EXPONENT_MASK - 1);
    IrValue *exponent = ir_binary_int(b, IR_SUB, field, EXPONENT_BIAS);
    exponent = ir_select(b, is_normal, exponent, ir_u32(b, 0));
    IrValue *in_place = ir_binary_int(b, IR_SHL, exponent, FRACTION_BITS);
    return pair(ir_binary(b, IR_SUB, word, in_place), exponent);
}

static IrWords multiply_scaled(IrBuilder *b, IrWords x, IrWords y)
{
    IrValue *significand = as_f32(b, x.at[0]);
    IrWords product = take_exponent(b, ir_binary(b, IR_MUL, significand, as_f32(b, y.at[0])));
    IrValue *exponent = ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, x.at[1], y.at[1]), product.at[1]);
    exponent = ir_binary_int(b, IR_MIN, ir_cast(b, SCALAR_I32, exponent), MAX_PRODUCT_EXPONENT);
    exponent = ir_binary_int(b, IR_MAX, exponent, -MAX_PRODUCT_EXPONENT);
    return pair(product.at[0], ir_as_unsigned(b, exponent));
}

// ---- Any reduction -----------------------------------------------------------------------------

static Scalar identity_of(gpuc_reduce_op op, ScalarType type)
{
    bool is_float = scalar_is_float(type);
    switch (op) {
    case GPUC_REDUCE_ADD:
        return is_float ? (Scalar){.f = -0.0} : (Scalar){.i = 0};
    case GPUC_REDUCE_MUL:
        return is_float ? (Scalar){.f = 1} : (Scalar){.i = 1};
    case GPUC_REDUCE_MIN:
        return is_float ? (Scalar){.f = INFINITY} : scalar_highest(type);
    case GPUC_REDUCE_MAX:
        return is_float ? (Scalar){.f = -INFINITY} : scalar_lowest(type);
    case GPUC_REDUCE_AND:
        return scalar_normalize(type, (Scalar){.i = -1});
    case GPUC_REDUCE_OR:
    case GPUC_REDUCE_XOR:
        break;
    }
    return (Scalar){.i = 0};
}

// `value` has the reduction's partial type.
static IrWords partial_of_value(IrBuilder *b, const gpuc_reduction *reduction, IrValue *value)
{
    if (value->type == SCALAR_F32 && reduction->op == GPUC_REDUCE_ADD)
        return pair(ir_bitcast(b, SCALAR_U32, value), ir_u32(b, 0));
    if (value->type == SCALAR_F32 && reduction->op == GPUC_REDUCE_MUL)
        return take_exponent(b, value);
    return ir_split_words(b, value);
}

// A 64-bit constant folds into its words, so it asks for no feature.
IrWords partial_identity(IrBuilder *b, const gpuc_reduction *reduction)
{
    ScalarType type = (ScalarType)reduction->partial_type;
    return partial_of_value(b, reduction,
                            ir_constant(b->module, type, identity_of(reduction->op, type)));
}

IrWords partial_of_term(IrBuilder *b, const gpuc_reduction *reduction, IrValue *term, bool negated)
{
    ScalarType type = (ScalarType)reduction->partial_type;
    if (scalar_is_integer(type) && scalar_bits(type) == 64) {
        IrWords words = extend_to_pair(b, term);
        return negated ? negate_pair(b, words) : words;
    }
    if (scalar_is_integer(type))
        term = ir_cast(b, (ScalarType)reduction->type, term);
    term = ir_cast(b, type, term);
    return partial_of_value(b, reduction, negated ? ir_unary(b, IR_NEG, term) : term);
}

IrWords partial_combine(IrBuilder *b, const gpuc_reduction *reduction, IrWords left, IrWords right)
{
    ScalarType type = (ScalarType)reduction->partial_type;
    IrOp op = combining_op(reduction->op);
    if (scalar_is_integer(type) && scalar_bits(type) == 64)
        return combine_pairs(b, op, scalar_is_signed(type), left, right);
    if (type == SCALAR_F32 && op == IR_ADD)
        return add_compensated(b, left, right);
    if (type == SCALAR_F32 && op == IR_MUL)
        return multiply_scaled(b, left, right);
    IrValue *first = ir_join_words(b, type, left);
    return ir_split_words(b, ir_binary(b, op, first, ir_join_words(b, type, right)));
}
