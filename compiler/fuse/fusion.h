// The steps of pass_fuse.
#ifndef FUSE_FUSION_H
#define FUSE_FUSION_H

#include "analysis/numbering.h"

typedef VEC(IrInst *) IrInsts;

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

#endif
