// The language's arithmetic in C, for code that `gpuc emit --to c` has written. Every operation is
// defined for all operands, except that a divisor must not be zero.
#ifndef GPUC_ARITH_H
#define GPUC_ARITH_H

// A compiler may otherwise fuse a * b + c, and round once where the program rounds twice.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#elif defined __GNUC__
#pragma GCC optimize("fp-contract=off")
#endif

#include <math.h>
#include <stdint.h>
#include <string.h>

// clang-format off
#define GPUC_UNARY(name, t, T, result) \
    static inline T gpuc_##name##_##t(T a) { return (T)(result); }
#define GPUC_BINARY(name, t, T, result) \
    static inline T gpuc_##name##_##t(T a, T b) { return (T)(result); }

// Sums and products wrap. `end` is one more than the highest value, where a float saturates.
#define GPUC_INTEGER(t, T, lowest, highest, end)                           \
    GPUC_BINARY(add, t, T, (uint64_t)a + (uint64_t)b)                      \
    GPUC_BINARY(sub, t, T, (uint64_t)a - (uint64_t)b)                      \
    GPUC_BINARY(mul, t, T, (uint64_t)a * (uint64_t)b)                      \
    GPUC_BINARY(shl, t, T, (uint64_t)a << (uint64_t)b % (8 * sizeof a))    \
    GPUC_BINARY(shr, t, T, a >> (uint64_t)b % (8 * sizeof a))              \
    GPUC_BINARY(min, t, T, b < a ? b : a)                                  \
    GPUC_BINARY(max, t, T, a < b ? b : a)                                  \
    GPUC_UNARY(neg, t, T, 0 - (uint64_t)a)                                 \
    static inline T gpuc_to_##t(double a)                                  \
    {                                                                      \
        if (a >= (end))                                                    \
            return highest;                                                \
        return (T)(a > (double)(lowest) ? (T)a : isnan(a) ? 0 : (lowest)); \
    }

#define GPUC_SIGNED(t, T, lowest, highest)                    \
    GPUC_INTEGER(t, T, lowest, highest, -(double)(lowest))    \
    GPUC_BINARY(div, t, T, b == -1 ? gpuc_neg_##t(a) : a / b) \
    GPUC_BINARY(rem, t, T, b == -1 ? 0 : a % b)               \
    GPUC_UNARY(abs, t, T, a < 0 ? gpuc_neg_##t(a) : a)

#define GPUC_UNSIGNED(t, T, highest, end) \
    GPUC_INTEGER(t, T, 0, highest, end)   \
    GPUC_BINARY(div, t, T, a / b)         \
    GPUC_BINARY(rem, t, T, a % b)         \
    GPUC_UNARY(abs, t, T, a)

#define GPUC_FLOAT(t, T, Bits)                                                                   \
    GPUC_BINARY(min, t, T, b < a || isnan(b) ? b : a)                                            \
    GPUC_BINARY(max, t, T, a < b || isnan(b) ? b : a)                                            \
    static inline Bits gpuc_bits_of_##t(T a) { Bits b; memcpy(&b, &a, sizeof b); return b; }     \
    static inline T gpuc_##t##_of_bits(Bits b) { T a; memcpy(&a, &b, sizeof a); return a; }

GPUC_SIGNED(i8, int8_t, INT8_MIN, INT8_MAX)
GPUC_SIGNED(i16, int16_t, INT16_MIN, INT16_MAX)
GPUC_SIGNED(i32, int32_t, INT32_MIN, INT32_MAX)
GPUC_SIGNED(i64, int64_t, INT64_MIN, INT64_MAX)
GPUC_UNSIGNED(u8, uint8_t, UINT8_MAX, 0x1p8)
GPUC_UNSIGNED(u16, uint16_t, UINT16_MAX, 0x1p16)
GPUC_UNSIGNED(u32, uint32_t, UINT32_MAX, 0x1p32)
GPUC_UNSIGNED(u64, uint64_t, UINT64_MAX, 0x1p64)
GPUC_FLOAT(f32, float, uint32_t)
GPUC_FLOAT(f64, double, uint64_t)
GPUC_BINARY(mul_high, u32, uint32_t, (uint64_t)a * b >> 32)
// clang-format on

// Compilers know these spellings, and use an instruction where there is one.
static inline uint32_t gpuc_popcount_u32(uint32_t a)
{
    a -= a >> 1 & 0x55555555U;
    a = (a & 0x33333333U) + (a >> 2 & 0x33333333U);
    return ((a + (a >> 4)) & 0x0F0F0F0FU) * 0x01010101U >> 24;
}

static inline uint32_t gpuc_reverse_bits_u32(uint32_t a)
{
    a = (a >> 1 & 0x55555555U) | (a & 0x55555555U) << 1;
    a = (a >> 2 & 0x33333333U) | (a & 0x33333333U) << 2;
    a = (a >> 4 & 0x0F0F0F0FU) | (a & 0x0F0F0F0FU) << 4;
    return a >> 24 | (a >> 8 & 0xFF00U) | (a & 0xFF00U) << 8 | a << 24;
}

#ifdef __GNUC__
GPUC_UNARY(leading_zeros, u32, uint32_t, a ? __builtin_clz(a) : 32)
GPUC_UNARY(trailing_zeros, u32, uint32_t, a ? __builtin_ctz(a) : 32)
#else
GPUC_UNARY(trailing_zeros, u32, uint32_t, gpuc_popcount_u32(~a &(a - 1)))
GPUC_UNARY(leading_zeros, u32, uint32_t, gpuc_trailing_zeros_u32(gpuc_reverse_bits_u32(a)))
#endif

#undef GPUC_UNARY
#undef GPUC_BINARY
#undef GPUC_INTEGER
#undef GPUC_SIGNED
#undef GPUC_UNSIGNED
#undef GPUC_FLOAT

#endif
