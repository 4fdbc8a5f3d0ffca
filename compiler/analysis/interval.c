#include "analysis/interval.h"

static Wide saturate(Wide value)
{
    return wide_max(-WIDE_INFINITY, wide_min(value, WIDE_INFINITY));
}

Wide wide_of_scalar(ScalarType type, Scalar value)
{
    return scalar_is_signed(type) ? (Wide)value.i : (Wide)value.u;
}

Interval interval_of_type(ScalarType type)
{
    return (Interval){wide_of_scalar(type, scalar_lowest(type)),
                      wide_of_scalar(type, scalar_highest(type))};
}

Interval interval_add(Interval a, Interval b)
{
    bool no_low = a.low == -WIDE_INFINITY || b.low == -WIDE_INFINITY;
    bool no_high = a.high == WIDE_INFINITY || b.high == WIDE_INFINITY;
    return (Interval){no_low ? -WIDE_INFINITY : saturate(a.low + b.low),
                      no_high ? WIDE_INFINITY : saturate(a.high + b.high)};
}

static Wide multiply(Wide a, Wide b)
{
    Wide product;
    if (a == (int64_t)a && b == (int32_t)b)
        return (Wide)(int64_t)a * (int32_t)b;
    if (__builtin_mul_overflow(a, b, &product))
        return (a < 0) == (b < 0) ? WIDE_INFINITY : -WIDE_INFINITY;
    return saturate(product);
}

static Interval scale(Interval a, Wide factor)
{
    Wide low = multiply(a.low, factor);
    Wide high = multiply(a.high, factor);
    return factor < 0 ? (Interval){high, low} : (Interval){low, high};
}

Interval interval_multiply(Interval a, Interval b)
{
    if (a.low == a.high)
        return a.low == 1 ? b : scale(b, a.low);
    return interval_hull(scale(b, a.low), scale(b, a.high));
}
