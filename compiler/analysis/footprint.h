// Footprints: the elements that some iterations of one launch may read and write.
//
// The launch's numbers are known by then, so this evaluates the kernel's integers on sets, and
// needs no form of index in particular. An index that comes from data may be any.
#ifndef ANALYSIS_FOOTPRINT_H
#define ANALYSIS_FOOTPRINT_H

#include "analysis/interval_set.h"
#include "ir/ir.h"

// From `start` up to `end`. An axis without a variable has one iteration.
typedef struct {
    int64_t start[MAX_FORALL_AXES];
    int64_t end[MAX_FORALL_AXES];
} IterationBox;

typedef struct {
    const IrKernel *kernel;
    gpuc_value *scalars; // those that the kernel takes, in order; null if they are unknown
    bool *is_needed;     // for each of those: set when an answer depends on it
} LaunchNumbers;

// They may reach beyond the buffer.
typedef struct {
    IntervalSet touched;
    IntervalSet written; // a part of that
} BufferFootprint;

// Adds to `footprints`, which has one for each of the kernel's buffers, in order.
void footprint_add(Arena *arena, const LaunchNumbers *launch, IterationBox box,
                   BufferFootprint *footprints);

// As cost_time for the iteration in the middle, with the trips that its loops can make.
uint64_t footprint_time(Arena *arena, const LaunchNumbers *launch, IterationBox box);

#endif
