// The sized scalar types, and the one definition of arithmetic on them. The checker's constants,
// the folder and the VM all compute through it.
#ifndef BASE_SCALAR_H
#define BASE_SCALAR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arith.h"
#include "gpuc.h"

typedef enum {
    SCALAR_BOOL = GPUC_BOOL,
    SCALAR_I8 = GPUC_I8,
    SCALAR_I16 = GPUC_I16,
    SCALAR_I32 = GPUC_I32,
    SCALAR_I64 = GPUC_I64,
    SCALAR_U8 = GPUC_U8,
    SCALAR_U16 = GPUC_U16,
    SCALAR_U32 = GPUC_U32,
    SCALAR_U64 = GPUC_U64,
    SCALAR_F16 = GPUC_F16,
    SCALAR_F32 = GPUC_F32,
    SCALAR_F64 = GPUC_F64,
    SCALAR_STRING, // an 8-byte handle to immutable text, on the host only; zero is ""
} ScalarType;

enum {
    SCALAR_TYPE_COUNT = SCALAR_STRING + 1
};

// Always canonical: an integer is extended to 64 bits by its own sign, a bool is 0 or 1, and a
// float of any width is the double with exactly its value.
typedef gpuc_value Scalar;

// Where code runs. It decides the width of `int` and `float`, and how floats saturate.
typedef enum {
    SIDE_HOST,
    SIDE_DEVICE
} Side;

static inline bool scalar_is_signed(ScalarType type)
{
    return type == SCALAR_I8 || type == SCALAR_I16 || type == SCALAR_I32 || type == SCALAR_I64;
}

static inline bool scalar_is_unsigned(ScalarType type)
{
    return type == SCALAR_U8 || type == SCALAR_U16 || type == SCALAR_U32 || type == SCALAR_U64;
}

static inline bool scalar_is_integer(ScalarType type)
{
    return scalar_is_signed(type) || scalar_is_unsigned(type);
}

static inline bool scalar_is_float(ScalarType type)
{
    return type == SCALAR_F16 || type == SCALAR_F32 || type == SCALAR_F64;
}

const char *scalar_name(ScalarType type);
unsigned scalar_size(ScalarType type); // in bytes; a bool takes one
unsigned scalar_bits(ScalarType type);
ScalarType scalar_integer(unsigned bits, bool is_signed);

// The ends of an integer type's range.
Scalar scalar_lowest(ScalarType type);
Scalar scalar_highest(ScalarType type);

// Whether one value of the integer type `from` is also one of `to`, and whether all of them are.
bool scalar_fits(ScalarType to, ScalarType from, Scalar value);
bool scalar_holds(ScalarType to, ScalarType from);

// The largest n for which both 2^n and 2^-n are normal numbers of a float type.
int scalar_normal_reach(ScalarType type);

// Wraps an integer, or rounds a float, to its type.
Scalar scalar_normalize(ScalarType type, Scalar value);

// A unary operation ignores `right`.
Scalar scalar_arith(ArithOp op, ScalarType type, Scalar left, Scalar right);

// a * b + c, rounded once. An f16 goes through f32.
Scalar scalar_fma(ScalarType type, Scalar a, Scalar b, Scalar c);

// Moves a result of ARITH_REM to the divisor's side of zero.
Scalar scalar_float_mod(ScalarType type, Scalar remainder, Scalar divisor);

// Integers wrap or extend. Floats round to nearest, or truncate and saturate with NaN as 0.
Scalar scalar_cast(ScalarType to, ScalarType from, Scalar value, Side side);

// The greatest value of `float_type` inside `integer_type`'s range: where the device saturates.
double scalar_last_float_inside(ScalarType integer_type, ScalarType float_type);

// Between types of one size.
Scalar scalar_bitcast(ScalarType to, ScalarType from, Scalar value);

// Whether every shading language can write it: of floats, only +0 and those of a normal f32's size.
bool scalar_has_literal(ScalarType type, Scalar value);

#endif
