#include "base/scalar.h"

#include <assert.h>
#include <math.h>

static const struct {
    const char *name;
    unsigned size;
} TYPES[SCALAR_TYPE_COUNT] = {
    [SCALAR_BOOL] = {"bool", 1},     [SCALAR_I8] = {"i8", 1},   [SCALAR_I16] = {"i16", 2},
    [SCALAR_I32] = {"i32", 4},       [SCALAR_I64] = {"i64", 8}, [SCALAR_U8] = {"u8", 1},
    [SCALAR_U16] = {"u16", 2},       [SCALAR_U32] = {"u32", 4}, [SCALAR_U64] = {"u64", 8},
    [SCALAR_F16] = {"f16", 2},       [SCALAR_F32] = {"f32", 4}, [SCALAR_F64] = {"f64", 8},
    [SCALAR_STRING] = {"String", 8},
};

static const struct {
    const char *name;
    unsigned operands;
} OPS[] = {
#define X(name, text, operands) {text, operands},
    ARITH_OPS(X)
#undef X
};

enum {
    HALF_DIGITS = 11,
    HALF_LOWEST_EXPONENT = -24, // of the last digit of a denormal
    HALF_HIGHEST = 65504,
};

const char *arith_name(ArithOp op)
{
    return OPS[op].name;
}

unsigned arith_operand_count(ArithOp op)
{
    return OPS[op].operands;
}

const char *scalar_name(ScalarType type)
{
    return TYPES[type].name;
}

unsigned scalar_size(ScalarType type)
{
    return TYPES[type].size;
}

unsigned scalar_bits(ScalarType type)
{
    return type == SCALAR_BOOL ? 1 : 8 * TYPES[type].size;
}

ScalarType scalar_integer(unsigned bits, bool is_signed)
{
    ScalarType type = is_signed ? SCALAR_I8 : SCALAR_U8;
    while (scalar_bits(type) < bits)
        type++;
    return type;
}

Scalar scalar_highest(ScalarType type)
{
    return (Scalar){.u = UINT64_MAX >> (64 - scalar_bits(type) + scalar_is_signed(type))};
}

Scalar scalar_lowest(ScalarType type)
{
    return (Scalar){.u = scalar_is_signed(type) ? ~scalar_highest(type).u : 0};
}

static double round_to_half(double value)
{
    if (!isfinite(value))
        return value;
    int exponent;
    frexp(value, &exponent);
    int last_digit = exponent - HALF_DIGITS;
    if (last_digit < HALF_LOWEST_EXPONENT)
        last_digit = HALF_LOWEST_EXPONENT;
    double rounded = ldexp(nearbyint(ldexp(value, -last_digit)), last_digit);
    return fabs(rounded) > HALF_HIGHEST ? copysign(INFINITY, value) : rounded;
}

Scalar scalar_normalize(ScalarType type, Scalar value)
{
    if (type == SCALAR_F16)
        return (Scalar){.f = round_to_half(value.f)};
    if (type == SCALAR_F32)
        return (Scalar){.f = (float)value.f};
    unsigned spare_bits = 64 - scalar_bits(type);
    value.u <<= spare_bits;
    if (scalar_is_signed(type))
        value.i >>= spare_bits;
    else
        value.u >>= spare_bits;
    return value;
}

static bool is_less(ScalarType type, Scalar left, Scalar right)
{
    if (scalar_is_float(type))
        return left.f < right.f;
    return scalar_is_signed(type) ? left.i < right.i : left.u < right.u;
}

static bool compare(ArithOp op, ScalarType type, Scalar left, Scalar right)
{
    bool equal = scalar_is_float(type) ? left.f == right.f : left.u == right.u;
    if (op == ARITH_EQ || op == ARITH_NE)
        return equal == (op == ARITH_EQ);
    return is_less(type, left, right) || (op == ARITH_LE && equal);
}

static uint64_t quotient(ScalarType type, Scalar left, Scalar right)
{
    if (right.u == 0)
        return 0;
    if (!scalar_is_signed(type))
        return left.u / right.u;
    // C traps on the minimum divided by -1.
    return right.i == -1 ? 0 - left.u : (uint64_t)(left.i / right.i);
}

static uint64_t integer_arith(ArithOp op, ScalarType type, Scalar left, Scalar right)
{
    uint64_t shift = right.u & (scalar_bits(type) - 1);
    switch (op) {
    case ARITH_ADD:
        return left.u + right.u;
    case ARITH_SUB:
        return left.u - right.u;
    case ARITH_MUL:
        return left.u * right.u;
    case ARITH_MUL_HIGH:
        return left.u * right.u >> 32;
    case ARITH_DIV:
        return quotient(type, left, right);
    case ARITH_REM:
        return right.u == 0 ? 0 : left.u - quotient(type, left, right) * right.u;
    case ARITH_AND:
        return left.u & right.u;
    case ARITH_OR:
        return left.u | right.u;
    case ARITH_XOR:
        return left.u ^ right.u;
    case ARITH_SHL:
        return left.u << shift;
    case ARITH_SHR:
        return scalar_is_signed(type) ? (uint64_t)(left.i >> shift) : left.u >> shift;
    case ARITH_MIN:
        return is_less(type, right, left) ? right.u : left.u;
    case ARITH_MAX:
        return is_less(type, left, right) ? right.u : left.u;
    case ARITH_NEG:
        return 0 - left.u;
    case ARITH_NOT:
        return ~left.u;
    default:
        assert(op == ARITH_ABS);
        return scalar_is_signed(type) && left.i < 0 ? 0 - left.u : left.u;
    }
}

// A double has more than twice the digits of an f32, so rounding its result once more gives the
// correctly rounded narrow result for + - * / and sqrt.
static double float_arith(ArithOp op, double left, double right)
{
    static double (*const UNARY[])(double) = {
        [ARITH_ABS] = fabs,        [ARITH_SQRT] = sqrt, [ARITH_FLOOR] = floor, [ARITH_CEIL] = ceil,
        [ARITH_ROUND] = nearbyint, [ARITH_SIN] = sin,   [ARITH_COS] = cos,     [ARITH_TAN] = tan,
        [ARITH_TANH] = tanh,       [ARITH_EXP] = exp,   [ARITH_EXP2] = exp2,   [ARITH_LOG] = log,
        [ARITH_LOG2] = log2,
    };
    switch (op) {
    case ARITH_ADD:
        return left + right;
    case ARITH_SUB:
        return left - right;
    case ARITH_MUL:
        return left * right;
    case ARITH_DIV:
        return left / right;
    case ARITH_REM:
        return fmod(left, right);
    case ARITH_MIN:
        return right < left || isnan(right) ? right : left;
    case ARITH_MAX:
        return left < right || isnan(right) ? right : left;
    case ARITH_NEG:
        return -left;
    case ARITH_POW:
        return pow(left, right);
    case ARITH_ATAN2:
        return atan2(left, right);
    default:
        assert(op >= ARITH_ABS && op <= ARITH_LOG2);
        return UNARY[op](left);
    }
}

Scalar scalar_arith(ArithOp op, ScalarType type, Scalar left, Scalar right)
{
    if (arith_is_comparison(op))
        return (Scalar){.u = compare(op, type, left, right)};
    if (scalar_is_float(type))
        return scalar_normalize(type, (Scalar){.f = float_arith(op, left.f, right.f)});
    return scalar_normalize(type, (Scalar){.u = integer_arith(op, type, left, right)});
}

// One more than the type's highest value: a power of two, so exact as a double.
static double integer_range_end(ScalarType type)
{
    return ldexp(1, (int)(scalar_bits(type) - scalar_is_signed(type)));
}

double scalar_last_float_inside(ScalarType integer_type, ScalarType float_type)
{
    int digits = float_type == SCALAR_F64 ? 53 : float_type == SCALAR_F32 ? 24 : HALF_DIGITS;
    double end = integer_range_end(integer_type);
    double last = end - fmax(1, ldexp(end, -digits));
    return float_type == SCALAR_F16 ? fmin(last, HALF_HIGHEST) : last;
}

static Scalar float_to_integer(ScalarType to, ScalarType from, double value, Side side)
{
    Scalar lowest = scalar_lowest(to);
    if (isnan(value))
        return (Scalar){.u = 0};
    if (value <= (double)lowest.i)
        return lowest;
    if (value >= integer_range_end(to)) {
        if (side == SIDE_HOST)
            return scalar_highest(to);
        value = scalar_last_float_inside(to, from);
    }
    return scalar_is_signed(to) ? (Scalar){.i = (int64_t)value} : (Scalar){.u = (uint64_t)value};
}

static double integer_to_float(ScalarType to, ScalarType from, Scalar value)
{
    // Going through a double would round a 64-bit integer twice.
    if (to == SCALAR_F32)
        return scalar_is_signed(from) ? (float)value.i : (float)value.u;
    return scalar_is_signed(from) ? (double)value.i : (double)value.u;
}

Scalar scalar_cast(ScalarType to, ScalarType from, Scalar value, Side side)
{
    if (scalar_is_float(from) && !scalar_is_float(to))
        return float_to_integer(to, from, value.f, side);
    if (scalar_is_float(to) && !scalar_is_float(from))
        value.f = integer_to_float(to, from, value);
    return scalar_normalize(to, value);
}

Scalar scalar_bitcast(ScalarType to, ScalarType from, Scalar value)
{
    assert(scalar_size(to) == scalar_size(from) && to != SCALAR_F16 && from != SCALAR_F16);
    union {
        float value;
        uint32_t bits;
    } single;
    if (from == SCALAR_F32) {
        single.value = (float)value.f;
        value.u = single.bits;
    }
    if (to == SCALAR_F32) {
        single.bits = (uint32_t)value.u;
        value.f = single.value;
    }
    return scalar_normalize(to, value);
}
