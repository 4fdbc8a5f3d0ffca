// Ranges of mathematical integers, wide enough for every machine type.
//
// Arithmetic saturates at WIDE_INFINITY, which stands for "no bound" and absorbs whatever is added
// to it, so a result always contains the true one.
#ifndef ANALYSIS_INTERVAL_H
#define ANALYSIS_INTERVAL_H

#include "base/scalar.h"

// Arenas align to eight bytes.
typedef __int128 Wide __attribute__((aligned(8)));

#define WIDE_INFINITY ((Wide)1 << 120)

// Both ends belong to it.
typedef struct {
    Wide low;
    Wide high;
} Interval;

static inline Wide wide_min(Wide a, Wide b)
{
    return a < b ? a : b;
}

static inline Wide wide_max(Wide a, Wide b)
{
    return a < b ? b : a;
}

// Rounds down. The divisor is positive.
static inline Wide wide_floor_divide(Wide dividend, Wide divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline bool interval_contains(Interval outer, Interval inner)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}

static inline Interval interval_hull(Interval a, Interval b)
{
    return (Interval){wide_min(a.low, b.low), wide_max(a.high, b.high)};
}

static inline Interval interval_meet(Interval a, Interval b)
{
    return (Interval){wide_max(a.low, b.low), wide_min(a.high, b.high)};
}

static inline Interval interval_negate(Interval a)
{
    return (Interval){-a.high, -a.low};
}

// Of an integer type or bool.
Interval interval_of_type(ScalarType type);
Wide wide_of_scalar(ScalarType type, Scalar value);

Interval interval_add(Interval a, Interval b);
Interval interval_multiply(Interval a, Interval b);

#endif
