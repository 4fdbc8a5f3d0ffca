// Partial results: 64-bit integers as pairs of words, f32 sums with Kahan's compensation, and f32
// products with an exponent of their own, so that they reach the range of an f64 target.
//
// A sum that comes near overflowing goes on at a smaller scale, and so do all its later terms. What
// that flushes to zero is far below the sum's rounding error. The last bit of the compensation,
// which has no weight to speak of, tells the two scales apart.
#include "schedule/reducer.h"

#include <math.h>

enum {
    FRACTION_BITS = 23,
    EXPONENT_MASK = 0xff,
    EXPONENT_BIAS = 127,
    MAX_PRODUCT_EXPONENT = 1 << 29, // far past any float, yet two of them add safely
    SCALED_BIT = 1,
    LARGE_MAGNITUDE = (EXPONENT_BIAS + 126) << FRACTION_BITS, // two floats below it add safely
};

IrOp partial_combining_op(const gpuc_reduction *reduction)
{
    static const IrOp OPS[] = {
        [GPUC_REDUCE_ADD] = IR_ADD, [GPUC_REDUCE_MUL] = IR_MUL, [GPUC_REDUCE_MIN] = IR_MIN,
        [GPUC_REDUCE_MAX] = IR_MAX, [GPUC_REDUCE_AND] = IR_AND, [GPUC_REDUCE_OR] = IR_OR,
        [GPUC_REDUCE_XOR] = IR_XOR,
    };
    return OPS[reduction->op];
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

static IrValue *is_finite(IrBuilder *b, IrValue *word)
{
    return ir_binary_int(b, IR_NE, exponent_field(b, word), EXPONENT_MASK);
}

static IrValue *magnitude_bits(IrBuilder *b, IrValue *word)
{
    return ir_binary_int(b, IR_AND, word, INT32_MAX);
}

static IrValue *times_power_of_two(IrBuilder *b, IrValue *value, int exponent)
{
    return exactly(b, IR_MUL, value, ir_float_like(b, value, ldexp(1, exponent)));
}

static IrValue *scale_down(IrBuilder *b, IrValue *value)
{
    return times_power_of_two(b, value, -GPUC_LARGE_SUM_EXPONENT);
}

static IrValue *is_scaled(IrBuilder *b, IrWords sum)
{
    return ir_binary_int(b, IR_NE, ir_binary_int(b, IR_AND, sum.at[1], SCALED_BIT), 0);
}

static IrValue *excess_of(IrBuilder *b, IrWords sum)
{
    return as_f32(b, ir_binary_int(b, IR_AND, sum.at[1], ~SCALED_BIT));
}

// Whether adding to `sum` could overflow, or it has been scaled for that reason before.
static IrValue *needs_scaling(IrBuilder *b, IrWords sum, IrValue *term_word)
{
    IrValue *larger =
        ir_binary(b, IR_MAX, magnitude_bits(b, sum.at[0]), magnitude_bits(b, term_word));
    return ir_binary(b, IR_OR, is_scaled(b, sum),
                     ir_binary(b, IR_LE, ir_u32(b, LARGE_MAGNITUDE), larger));
}

typedef struct {
    IrValue *value;
    IrValue *excess;
} Compensated;

// The sum as it is, or scaled down if `scaled` asks for that anew.
static Compensated at_scale(IrBuilder *b, IrWords sum, IrValue *scaled)
{
    IrValue *value = as_f32(b, sum.at[0]);
    IrValue *one = ir_float_like(b, value, 1);
    IrValue *factor =
        ir_select(b, ir_binary(b, IR_XOR, scaled, is_scaled(b, sum)), scale_down(b, one), one);
    return (Compensated){exactly(b, IR_MUL, value, factor),
                         exactly(b, IR_MUL, excess_of(b, sum), factor)};
}

// Kahan's step.
static IrWords add_compensated(IrBuilder *b, Compensated before, IrValue *term, IrValue *scaled)
{
    term = exactly(b, IR_SUB, term, before.excess);
    IrValue *sum = exactly(b, IR_ADD, before.value, term);
    IrValue *excess = exactly(b, IR_SUB, exactly(b, IR_SUB, sum, before.value), term);

    // The excess of an infinite sum is NaN, and must not reach the next.
    IrValue *word = ir_bitcast(b, SCALAR_U32, sum);
    excess = ir_binary_int(b, IR_AND, ir_bitcast(b, SCALAR_U32, excess), ~SCALED_BIT);
    excess = ir_select(b, is_finite(b, word), excess, ir_u32(b, 0));
    return pair(word, ir_binary(b, IR_OR, excess,
                                ir_select(b, scaled, ir_u32(b, SCALED_BIT), ir_u32(b, 0))));
}

static IrWords add_sums(IrBuilder *b, IrWords x, IrWords y)
{
    IrValue *scaled = ir_binary(b, IR_OR, needs_scaling(b, x, y.at[0]), is_scaled(b, y));
    Compensated left = at_scale(b, x, scaled), right = at_scale(b, y, scaled);
    left.excess = exactly(b, IR_ADD, left.excess, right.excess);
    return add_compensated(b, left, right.value, scaled);
}

// Finite if all the terms are, even where their plain sum has overflowed.
static IrValue *add_scaled(IrBuilder *b, const Addend *addend)
{
    if (!addend->left)
        return scale_down(b, addend->value);
    IrValue *left = add_scaled(b, addend->left);
    return exactly(b, IR_ADD, left, add_scaled(b, addend->right));
}

// Scaling is rare, so it is under a branch.
IrWords partial_add(IrBuilder *b, IrWords sum, const Addend *addend, bool negated)
{
    IrValue *scaled = needs_scaling(b, sum, ir_bitcast(b, SCALAR_U32, addend->value));
    IrInst *branch = ir_emit(b, IR_IF, scaled);
    ir_enter(b, branch->regions[IR_THEN]);
    Compensated before = at_scale(b, sum, ir_bool(b->module, true));
    IrValue *term = add_scaled(b, addend);
    ir_emit(b, IR_YIELD, before.value, before.excess, term);
    ir_enter(b, branch->regions[IR_ELSE]);
    before.value = as_f32(b, sum.at[0]);
    ir_emit(b, IR_YIELD, before.value, as_f32(b, sum.at[1]), addend->value);
    ir_continue_after(b, branch);
    before.value = ir_add_result(b->module, branch, SCALAR_F32, NULL);
    before.excess = ir_add_result(b->module, branch, SCALAR_F32, NULL);
    term = ir_add_result(b->module, branch, SCALAR_F32, NULL);
    return add_compensated(b, before, negated ? ir_unary(b, IR_NEG, term) : term, scaled);
}

// A scaled sum that an f32 cannot hold is an infinity and then the scaled value, so a host that
// knows nothing of scaling still reads an overflow.
static IrWords sum_for_host(IrBuilder *b, IrWords sum)
{
    IrValue *excess = excess_of(b, sum);
    IrValue *whole = times_power_of_two(b, as_f32(b, sum.at[0]), GPUC_LARGE_SUM_EXPONENT);
    IrValue *whole_excess = times_power_of_two(b, excess, GPUC_LARGE_SUM_EXPONENT);
    IrValue *fits = ir_binary_int(b, IR_LT, exponent_field(b, sum.at[0]),
                                  EXPONENT_MASK - GPUC_LARGE_SUM_EXPONENT);
    IrValue *infinity = ir_binary_int(b, IR_OR, ir_binary_int(b, IR_AND, sum.at[0], 1U << 31),
                                      EXPONENT_MASK << FRACTION_BITS);
    IrValue *first = ir_select(b, fits, ir_bitcast(b, SCALAR_U32, whole), infinity);
    IrValue *second = ir_select(b, fits, ir_bitcast(b, SCALAR_U32, whole_excess), sum.at[0]);
    IrValue *converts = ir_binary(b, IR_AND, is_scaled(b, sum), is_finite(b, sum.at[0]));
    return pair(ir_select(b, converts, first, sum.at[0]),
                ir_select(b, converts, second, ir_bitcast(b, SCALAR_U32, excess)));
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

// A denormal is its fraction times a power of two, and as an integer no driver flushes it to zero.
static IrWords factor_of(IrBuilder *b, IrValue *term)
{
    IrValue *word = ir_bitcast(b, SCALAR_U32, term);
    IrValue *magnitude = magnitude_bits(b, word);
    IrValue *is_denormal = ir_binary_int(b, IR_LT, magnitude, 1 << FRACTION_BITS);
    IrValue *fraction =
        ir_bitcast(b, SCALAR_U32, ir_cast(b, SCALAR_F32, ir_cast(b, SCALAR_I32, magnitude)));
    fraction = ir_binary(b, IR_OR, fraction, ir_binary(b, IR_XOR, word, magnitude));
    IrWords factor = take_exponent(b, as_f32(b, ir_select(b, is_denormal, fraction, word)));
    IrValue *lowered = ir_binary_int(b, IR_SUB, factor.at[1], EXPONENT_BIAS + FRACTION_BITS - 1);
    return pair(factor.at[0], ir_select(b, is_denormal, lowered, factor.at[1]));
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
        return factor_of(b, value);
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
    if (scalar_is_integer(type) && scalar_bits((ScalarType)reduction->type) < 32)
        term = ir_cast(b, (ScalarType)reduction->type, term);
    term = ir_cast(b, type, term);
    return partial_of_value(b, reduction, negated ? ir_unary(b, IR_NEG, term) : term);
}

IrWords partial_combine(IrBuilder *b, const gpuc_reduction *reduction, IrWords left, IrWords right)
{
    ScalarType type = (ScalarType)reduction->partial_type;
    IrOp op = partial_combining_op(reduction);
    if (scalar_is_integer(type) && scalar_bits(type) == 64)
        return combine_pairs(b, op, scalar_is_signed(type), left, right);
    if (type == SCALAR_F32 && op == IR_ADD)
        return add_sums(b, left, right);
    if (type == SCALAR_F32 && op == IR_MUL)
        return multiply_scaled(b, left, right);
    IrValue *first = ir_join_words(b, type, left);
    return ir_split_words(b, ir_binary(b, op, first, ir_join_words(b, type, right)));
}

IrWords partial_for_host(IrBuilder *b, const gpuc_reduction *reduction, IrWords partial)
{
    return partial_is_compensated(reduction) ? sum_for_host(b, partial) : partial;
}
