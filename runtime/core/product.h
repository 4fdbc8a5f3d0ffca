// A product of floats whose exponent is kept apart, since later factors may bring it back into
// range. Its value is the significand times two to the power of the exponent.
#ifndef CORE_PRODUCT_H
#define CORE_PRODUCT_H

#include <limits.h>
#include <math.h>

#include "gpuc.h"

static inline void product_fold(double *significand, int64_t *exponent, double factor)
{
    int first, second;
    *significand = frexp(*significand, &first) * frexp(factor, &second);
    *exponent += isfinite(*significand) ? first + second : 0;
}

// With an exponent of zero, the total may be of any type.
static inline gpuc_value product_finish(gpuc_value total, int64_t exponent)
{
    if (exponent != 0)
        total.f = ldexp(total.f, (int)fmax(INT_MIN, fmin((double)exponent, INT_MAX)));
    return total;
}

#endif
