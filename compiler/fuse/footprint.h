// What one iteration of a launched `forall` touches, and whether two loops over one range may
// become one, in which each iteration runs the first body and then the second.
#ifndef FUSE_FOOTPRINT_H
#define FUSE_FOOTPRINT_H

#include "analysis/numbering.h"

typedef struct {
    const IrValue *buffer; // the host's handle
    Number place;
    bool writes;
    bool distinct;  // no two iterations have the same place
    bool exclusive; // and no other iteration of its loop touches that element in any way
} BufferTouch;

typedef struct {
    Number check; // 0 for a division or an assertion
    bool certain; // every iteration makes it
} Check;

typedef struct {
    Number range[2 * MAX_FORALL_AXES]; // zeros for an axis that it lacks
    VEC(BufferTouch) touches;
    VEC(Check) checks; // that may fail
    IrValues buffers;  // among the arguments
    uint32_t reducing_loops;
    size_t size; // in instructions
    uint64_t trips;
} Footprint;

// The launch's operands have their numbers. False for a kernel that is never fused.
bool footprint_of(Numbering *n, const IrInst *launch, Footprint *out);

// Whether fusing keeps every result and every fault.
bool footprint_allows_fusion(const Footprint *first, const Footprint *second);

// Whether it saves memory traffic, and leaves a kernel that every device can run.
bool footprint_rewards_fusion(const Footprint *first, const Footprint *second);

void footprint_include(Arena *arena, Footprint *first, const Footprint *second);

#endif
