// Follows values through a kernel, to find all that one kind of source can affect.
#ifndef ANALYSIS_UNIFORMITY_H
#define ANALYSIS_UNIFORMITY_H

#include "ir/ir.h"

typedef enum {
    // What may differ between the threads of a group. It spreads through conditions too, to the
    // regions that only some threads run.
    FLOW_FROM_THREADS,
    // What is computed from the contents of a buffer.
    FLOW_FROM_BUFFERS,
} FlowKind;

typedef struct {
    Arena *arena;
    FlowKind kind;
    Map nodes;
} Flow;

Flow flow_trace(Arena *arena, const IrRegion *body, FlowKind kind);

// An instruction from which the flow reaches an IrValue or an IrRegion; null if it does not.
const IrInst *flow_source(const Flow *flow, const void *value_or_region);

// The same for any index of an access.
const IrInst *flow_index_source(const Flow *flow, const IrInst *access);

#endif
