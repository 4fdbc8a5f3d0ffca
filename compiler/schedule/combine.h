// Combines what the members of a team each have of a split loop's results. It goes through shared
// memory, which needs nothing of the device's subgroups, and its order is fixed.
#ifndef SCHEDULE_COMBINE_H
#define SCHEDULE_COMBINE_H

#include "schedule/mapping.h"

typedef struct {
    IrValue *value; // a result of the loop
    IrOp op;        // SELECT for what a search keeps
} Partial;

typedef struct {
    VEC(Partial) all;
    // The rest is about an ExtremeSearch, for which the last of all is the trip that won.
    const IrInst *test; // null if there is none
    size_t key;         // among `all`
    size_t key_operand; // its side of the test
} Partials;

// `values` has one for each, and goes from this member's parts to the totals. Every thread of the
// group must come here.
void combine_partials(const Partials *partials, const Schedule *schedule, const TeamPlace *place,
                      IrBuilder *b, IrValue **values);

#endif
