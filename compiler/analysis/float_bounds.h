// Bounds on a float, from the few operations that make it. Unlike ranges.h, this knows nothing of
// branches and loops.
#ifndef ANALYSIS_FLOAT_BOUNDS_H
#define ANALYSIS_FLOAT_BOUNDS_H

#include "ir/ir.h"

typedef struct {
    double least;
    double most;
} FloatBounds;

// Both are infinite if the value may be infinite or NaN. The least is above zero only if the value
// is a normal number.
FloatBounds float_bounds(const IrValue *value);

#endif
