// The steps of pass_fuse.
#ifndef FUSE_FUSION_H
#define FUSE_FUSION_H

#include "analysis/numbering.h"
#include "ir/build.h"

// What a launch of a `forall` passes for a parameter of its kernel, other than a variable.
static inline IrValue *fusion_argument(const IrInst *launch, const IrValue *parameter)
{
    return ir_operand(launch,
                      ir_launch_arguments(launch) + parameter->position - launch->kernel->axes);
}

// Whether a launch may move past such a host operation, if the two share no value.
bool fusion_may_pass(IrOp op);

// Inlines the calls of small host functions that launch a `forall`, where the launch before or
// after shares a buffer with them. An array method is such a call.
void fusion_inline_launchers(IrModule *module);

// Turns the last of `launches` into a launch of one kernel with all their bodies, and removes the
// rest. Messages take their names from `speaker`, unless it is null. Operands have their numbers.
void fusion_merge(IrModule *module, Numbering *n, const IrInsts *launches, const IrInst *speaker);

// Within a kernel, replaces each load of an element whose value is at hand, and removes each store
// that is overwritten unread. Gives the buffers for which a stored value stood in for a load.
IrValues fusion_forward_stores(Arena *arena, IrFunc *func);

// Removes the stores of fused kernels to intermediate buffers that nothing reads afterwards, and
// gives a buffer that is left unused no elements.
void fusion_drop_dead_stores(IrModule *module, IrFunc *func);

// ---- footprint.c -------------------------------------------------------------------------------

// What one iteration of a launched `forall` touches, and whether two loops over one range may
// become one, in which each iteration runs the first body and then the second.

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
    bool is_of_overflow;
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

// Faults must come out in the order of their loops. Nearly every loop over `int` can overflow, so
// that fault has no rank. The one that is reported is still true, since a thread keeps its first.
bool footprint_has_ranked_fault(const Footprint *loop);

// Whether fusing keeps every result and every fault.
bool footprint_allows_fusion(const Footprint *first, const Footprint *second);

// Whether it saves memory traffic, and leaves a kernel that every device can run.
bool footprint_rewards_fusion(const Footprint *first, const Footprint *second);

void footprint_include(Arena *arena, Footprint *first, const Footprint *second);

#endif
