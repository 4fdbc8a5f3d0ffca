// Loads and stores of single numbers, with IEEE binary16 done by hand since C11 has no such type.
#include "core/field.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    uint32_t size;
} TYPES[] = {
    [GPUC_BOOL] = {"bool", 1}, [GPUC_I8] = {"i8", 1},   [GPUC_I16] = {"i16", 2},
    [GPUC_I32] = {"i32", 4},   [GPUC_I64] = {"i64", 8}, [GPUC_U8] = {"u8", 1},
    [GPUC_U16] = {"u16", 2},   [GPUC_U32] = {"u32", 4}, [GPUC_U64] = {"u64", 8},
    [GPUC_F16] = {"f16", 2},   [GPUC_F32] = {"f32", 4}, [GPUC_F64] = {"f64", 8},
};

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_FRACTION_BITS = 10,
    HALF_LEADING_ONE = 1 << HALF_FRACTION_BITS,
    HALF_LOWEST_EXPONENT = -24, // of the last digit of a denormal
};

uint32_t field_size(gpuc_type type)
{
    return TYPES[type].size;
}

const char *field_type_name(gpuc_type type)
{
    return TYPES[type].name;
}

gpuc_type field_carrier(gpuc_type type)
{
    if (field_size(type) >= sizeof(uint32_t))
        return type;
    return field_is_float(type) ? GPUC_F32 : field_is_signed(type) ? GPUC_I32 : GPUC_U32;
}

static double from_half(uint16_t bits)
{
    int exponent = (bits & HALF_INFINITY) >> HALF_FRACTION_BITS;
    int fraction = bits & (HALF_LEADING_ONE - 1);
    double magnitude;
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexp(fraction, HALF_LOWEST_EXPONENT);
    else
        magnitude = ldexp(HALF_LEADING_ONE + fraction, HALF_LOWEST_EXPONENT + exponent - 1);
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

static uint16_t to_half(double value)
{
    int sign = signbit(value) ? HALF_SIGN : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return HALF_NAN;
    if (magnitude >= 0x1p16)
        return (uint16_t)(sign | HALF_INFINITY);

    // The leading one, and a carry out of rounding, each add one to the exponent field.
    int last_digit =
        magnitude < 0x1p-14 ? HALF_LOWEST_EXPONENT : ilogb(magnitude) - HALF_FRACTION_BITS;
    int digits = (int)nearbyint(ldexp(magnitude, -last_digit));
    return (uint16_t)(sign |
                      (((last_digit - HALF_LOWEST_EXPONENT) << HALF_FRACTION_BITS) + digits));
}

#define LOAD(Type, address) (*(Type *)memcpy(&(Type){0}, address, sizeof(Type)))
#define STORE(Type, address, value) memcpy(address, &(Type){(Type)(value)}, sizeof(Type))

// The types that C converts as the language does: as they are in memory, and in a gpuc_value.
// clang-format off
#define PLAIN_TYPES(X)                                                            \
    X(I8, int8_t, i)  X(I16, int16_t, i)  X(I32, int32_t, i)  X(I64, int64_t, i)  \
    X(U8, uint8_t, u) X(U16, uint16_t, u) X(U32, uint32_t, u) X(U64, uint64_t, u) \
    X(F32, float, f)  X(F64, uint64_t, u)

gpuc_value field_load(gpuc_type type, const void *address)
{
    gpuc_value value = {0};
    switch (type) {
#define X(name, Stored, member) \
    case GPUC_##name: value.member = (__typeof__(value.member))LOAD(Stored, address); break;
    PLAIN_TYPES(X)
#undef X
    case GPUC_BOOL: value.u = LOAD(uint8_t, address) != 0; break;
    case GPUC_F16:  value.f = from_half(LOAD(uint16_t, address)); break;
    }
    return value;
}

void field_store(gpuc_type type, void *address, gpuc_value value)
{
    switch (type) {
#define X(name, Stored, member) case GPUC_##name: STORE(Stored, address, value.member); break;
    PLAIN_TYPES(X)
#undef X
    case GPUC_BOOL: STORE(uint8_t, address, value.u); break;
    case GPUC_F16:  STORE(uint16_t, address, to_half(value.f)); break;
    }
}
// clang-format on

bool field_fits(gpuc_type to, gpuc_type from, gpuc_value value)
{
    if (field_is_float(to))
        return !isfinite(value.f) || isfinite(field_round(to, value.f));
    uint32_t value_bits = to == GPUC_BOOL ? 1 : 8 * field_size(to) - field_is_signed(to);
    uint64_t highest = UINT64_MAX >> (64 - value_bits);
    if (field_is_signed(from) && value.i < 0)
        return field_is_signed(to) && ~value.u <= highest;
    return value.u <= highest;
}
