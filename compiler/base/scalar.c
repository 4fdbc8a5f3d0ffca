#include "base/scalar.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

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

const ArithInfo ARITH_INFO[] = {
#define OPERATOR(name, text, operands, kind, symbol) \
    {text, operands, ARITH_##kind, symbol, .parameters = NULL},
#define FUNCTION(name, text, operands, kind, parameters, c, spirv, wgsl, javascript, module) \
    {text, operands, ARITH_##kind, NULL, parameters, #c, wgsl, javascript, "math/" module},
    ARITH_OPERATORS(OPERATOR) MATH_FUNCTIONS(FUNCTION)
#undef OPERATOR
#undef FUNCTION
};

enum {
    HALF_DIGITS = 11,
    HALF_LOWEST_EXPONENT = -24, // of the last digit of a denormal
    HALF_HIGHEST = 65504,
};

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
    if (bits <= 8)
        return is_signed ? SCALAR_I8 : SCALAR_U8;
    if (bits <= 16)
        return is_signed ? SCALAR_I16 : SCALAR_U16;
    if (bits <= 32)
        return is_signed ? SCALAR_I32 : SCALAR_U32;
    return is_signed ? SCALAR_I64 : SCALAR_U64;
}

Scalar scalar_highest(ScalarType type)
{
    return (Scalar){.u = UINT64_MAX >> (64 - scalar_bits(type) + scalar_is_signed(type))};
}

Scalar scalar_lowest(ScalarType type)
{
    return (Scalar){.u = scalar_is_signed(type) ? ~scalar_highest(type).u : 0};
}

bool scalar_fits(ScalarType to, ScalarType from, Scalar value)
{
    if (scalar_is_signed(from) && value.i < 0)
        return value.i >= scalar_lowest(to).i;
    return value.u <= scalar_highest(to).u;
}

bool scalar_holds(ScalarType to, ScalarType from)
{
    return scalar_fits(to, from, scalar_lowest(from)) &&
           scalar_fits(to, from, scalar_highest(from));
}

int scalar_normal_reach(ScalarType type)
{
    return type == SCALAR_F64 ? 1022 : type == SCALAR_F32 ? 126 : 14;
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

static uint64_t quotient(ScalarType type, Scalar left, Scalar right)
{
    if (right.u == 0)
        return 0;
    if (!scalar_is_signed(type))
        return left.u / right.u;
    // C traps on the minimum divided by -1.
    return right.i == -1 ? 0 - left.u : (uint64_t)(left.i / right.i);
}

static bool is_equal(ScalarType type, Scalar left, Scalar right)
{
    return scalar_is_float(type) ? left.f == right.f : left.u == right.u;
}

static uint64_t reversed(uint64_t bits, unsigned width)
{
    uint64_t result = 0;
    for (unsigned k = 0; k < width; k++)
        result = result << 1 | (bits >> k & 1);
    return result;
}

static Scalar real(double value)
{
    return (Scalar){.f = value};
}

static Scalar whole(uint64_t bits)
{
    return (Scalar){.u = bits};
}

// Before the result is wrapped or rounded. A double has more than twice the digits of an f32, so
// rounding its result once more gives the correctly rounded narrow result for + - * / and sqrt.
static Scalar wide_arith(ArithOp op, ScalarType type, Scalar a, Scalar b)
{
    bool is_float = scalar_is_float(type);
    unsigned width = scalar_bits(type);
    uint64_t shift = b.u & (width - 1), bits = a.u & UINT64_MAX >> (64 - width);
    // clang-format off
    switch (op) {
    case ARITH_ADD: return is_float ? real(a.f + b.f) : whole(a.u + b.u);
    case ARITH_SUB: return is_float ? real(a.f - b.f) : whole(a.u - b.u);
    case ARITH_MUL: return is_float ? real(a.f * b.f) : whole(a.u * b.u);
    case ARITH_MUL_HIGH: return whole(a.u * b.u >> 32);
    case ARITH_DIV: return is_float ? real(a.f / b.f) : whole(quotient(type, a, b));
    case ARITH_REM:
        return is_float ? real(fmod(a.f, b.f)) : whole(b.u ? a.u - quotient(type, a, b) * b.u : 0);
    case ARITH_AND: return whole(a.u & b.u);
    case ARITH_OR:  return whole(a.u | b.u);
    case ARITH_XOR: return whole(a.u ^ b.u);
    case ARITH_SHL: return whole(a.u << shift);
    case ARITH_SHR: return whole(scalar_is_signed(type) ? (uint64_t)(a.i >> shift) : a.u >> shift);
    case ARITH_MIN: return is_less(type, b, a) || (is_float && isnan(b.f)) ? b : a;
    case ARITH_MAX: return is_less(type, a, b) || (is_float && isnan(b.f)) ? b : a;
    case ARITH_EQ:  return whole(is_equal(type, a, b));
    case ARITH_NE:  return whole(!is_equal(type, a, b));
    case ARITH_LT:  return whole(is_less(type, a, b));
    case ARITH_LE:  return whole(is_less(type, a, b) || is_equal(type, a, b));
    case ARITH_NEG: return is_float ? real(-a.f) : whole(0 - a.u);
    case ARITH_NOT: return whole(~a.u);
    case ARITH_ABS:
        return is_float ? real(fabs(a.f)) : whole(is_less(type, a, whole(0)) ? 0 - a.u : a.u);
    case ARITH_POPCOUNT: return whole((unsigned)__builtin_popcountll(bits));
    case ARITH_LEADING_ZEROS:
        return whole(bits ? (unsigned)__builtin_clzll(bits) - (64 - width) : width);
    case ARITH_TRAILING_ZEROS: return whole(bits ? (unsigned)__builtin_ctzll(bits) : width);
    case ARITH_REVERSE_BITS: return whole(reversed(bits, width));
#define CALL_WITH_1(function) function(a.f)
#define CALL_WITH_2(function) function(a.f, b.f)
#define X(name, text, operands, kind, parameters, function, ...) \
    case ARITH_##name: return real(CALL_WITH_##operands(function));
    MATH_FUNCTIONS(X)
#undef X
    }
    // clang-format on
    abort();
}

Scalar scalar_arith(ArithOp op, ScalarType type, Scalar left, Scalar right)
{
    Scalar result = wide_arith(op, type, left, right);
    return arith_is_comparison(op) ? result : scalar_normalize(type, result);
}

Scalar scalar_fma(ScalarType type, Scalar a, Scalar b, Scalar c)
{
    double sum = type == SCALAR_F64 ? fma(a.f, b.f, c.f) : fmaf((float)a.f, (float)b.f, (float)c.f);
    return scalar_normalize(type, real(sum));
}

Scalar scalar_float_mod(ScalarType type, Scalar remainder, Scalar divisor)
{
    if (remainder.f == 0)
        return real(copysign(0, divisor.f));
    bool is_opposite = (remainder.f < 0) != (divisor.f < 0);
    return is_opposite ? scalar_arith(ARITH_ADD, type, remainder, divisor) : remainder;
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

bool scalar_has_literal(ScalarType type, Scalar value)
{
    double x = value.f;
    return !scalar_is_float(type) || (x == 0 && !signbit(x)) ||
           (fabs(x) >= FLT_MIN && fabs(x) <= FLT_MAX);
}
