// Whether a kernel's iterations are short whatever the input.
#ifndef ANALYSIS_COST_H
#define ANALYSIS_COST_H

#include "ir/ir.h"

enum {
    LIGHT_TRIPS = 64
};

// The most rounds that the region's loops make in all, or just above LIGHT_TRIPS if that may be
// more. Clearing or copying a local array counts as a loop.
uint64_t trips_count(const IrRegion *region);

#endif
