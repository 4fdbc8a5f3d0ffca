// The operations on futures, as compiler/base/scalar.h defines them for host code.
#include <math.h>

#include "core/field.h"
#include "host/futures.h"

static gpuc_value real(double value)
{
    return (gpuc_value){.f = value};
}

static gpuc_value whole(uint64_t bits)
{
    return (gpuc_value){.u = bits};
}

// Rounds or wraps. For these operations, rounding a double again gives the nearest f32.
static gpuc_value narrow(gpuc_type type, gpuc_value value)
{
    unsigned char stored[sizeof value];
    field_store(type, stored, type == GPUC_BOOL ? whole(value.u & 1) : value);
    return field_load(type, stored);
}

static bool is_less(gpuc_type type, gpuc_value a, gpuc_value b)
{
    return field_is_float(type) ? a.f < b.f : field_is_signed(type) ? a.i < b.i : a.u < b.u;
}

static bool is_equal(gpuc_type type, gpuc_value a, gpuc_value b)
{
    return field_is_float(type) ? a.f == b.f : a.u == b.u;
}

// C traps on the minimum divided by -1.
static uint64_t quotient(gpuc_type type, gpuc_value a, gpuc_value b)
{
    if (!field_is_signed(type))
        return a.u / b.u;
    return b.i == -1 ? 0 - a.u : (uint64_t)(a.i / b.i);
}

static gpuc_value saturate(gpuc_type type, double value)
{
    bool is_signed = field_is_signed(type);
    int digits = 8 * (int)field_size(type) - is_signed;
    uint64_t highest = UINT64_MAX >> (64 - digits);
    if (fabs(value) >= ldexp(1, digits))
        return whole(value > 0 ? highest : is_signed ? ~highest : 0);
    if (value > 0)
        return whole((uint64_t)value);
    return whole(is_signed && !isnan(value) ? (uint64_t)(int64_t)value : 0);
}

// Going through a double to an f32 would round a 64-bit integer twice.
static gpuc_value cast(gpuc_type to, gpuc_type from, gpuc_value value)
{
    if (field_is_float(from) == field_is_float(to))
        return value;
    if (field_is_float(from))
        return saturate(to, value.f);
    if (to == GPUC_F32)
        return real(field_is_signed(from) ? (float)value.i : (float)value.u);
    return real(field_is_signed(from) ? (double)value.i : (double)value.u);
}

static gpuc_value compute_wide(gpuc_future_op op, gpuc_type to, gpuc_type type,
                               const gpuc_value *operands)
{
    gpuc_value a = operands[0], b = operands[1];
    bool is_float = field_is_float(type);
    uint64_t shift = b.u % (8 * (uint64_t)field_size(type));
    // clang-format off
    switch (op) {
    case GPUC_FUTURE_ADD:  return is_float ? real(a.f + b.f) : whole(a.u + b.u);
    case GPUC_FUTURE_SUB:  return is_float ? real(a.f - b.f) : whole(a.u - b.u);
    case GPUC_FUTURE_MUL:  return is_float ? real(a.f * b.f) : whole(a.u * b.u);
    case GPUC_FUTURE_DIV:  return is_float ? real(a.f / b.f) : whole(quotient(type, a, b));
    case GPUC_FUTURE_REM:  return whole(a.u - quotient(type, a, b) * b.u);
    case GPUC_FUTURE_MIN:  return is_less(type, b, a) || (is_float && isnan(b.f)) ? b : a;
    case GPUC_FUTURE_MAX:  return is_less(type, a, b) || (is_float && isnan(b.f)) ? b : a;
    case GPUC_FUTURE_AND:  return whole(a.u & b.u);
    case GPUC_FUTURE_OR:   return whole(a.u | b.u);
    case GPUC_FUTURE_XOR:  return whole(a.u ^ b.u);
    case GPUC_FUTURE_EQ:   return whole(is_equal(type, a, b));
    case GPUC_FUTURE_NE:   return whole(!is_equal(type, a, b));
    case GPUC_FUTURE_LT:   return whole(is_less(type, a, b));
    case GPUC_FUTURE_LE:   return whole(is_less(type, a, b) || is_equal(type, a, b));
    case GPUC_FUTURE_NEG:  return is_float ? real(-a.f) : whole(0 - a.u);
    case GPUC_FUTURE_NOT:  return whole(~a.u);
    case GPUC_FUTURE_SQRT: return real(sqrt(a.f));
    case GPUC_FUTURE_CEIL: return real(ceil(a.f));
    case GPUC_FUTURE_FLOOR: return real(floor(a.f));
    case GPUC_FUTURE_SHL:  return whole(a.u << shift);
    case GPUC_FUTURE_SHR:  return whole(field_is_signed(type) ? (uint64_t)(a.i >> shift) : a.u >> shift);
    case GPUC_FUTURE_CAST: return cast(to, type, a);
    case GPUC_FUTURE_ABS:
        return is_float ? real(fabs(a.f)) : whole(is_less(type, a, whole(0)) ? 0 - a.u : a.u);
    case GPUC_FUTURE_SELECT: break;
    }
    // clang-format on
    return a.u ? b : operands[2];
}

gpuc_value future_compute(gpuc_future_op op, gpuc_type type, gpuc_type operand_type,
                          const gpuc_value *operands)
{
    return narrow(type, compute_wide(op, type, operand_type, operands));
}
