// Which loops of a `forall`'s iteration the threads of a team may share out between them.
#ifndef SCHEDULE_SPLITTING_H
#define SCHEDULE_SPLITTING_H

#include "legalize/shader.h"

typedef enum {
    CARRIED_INDUCTION,   // it moves by the same amount in each iteration, or not at all
    CARRIED_ACCUMULATOR, // of 32 or 64 bits
    CARRIED_EXTREME,     // likewise; kept by an ExtremeSearch
    CARRIED_OTHER,
} CarriedKind;

// `op` is set for an accumulator, as by loop_accumulates.
CarriedKind splitting_classify(const IrInst *loop, size_t position, IrOp *op);

// Whether the loop is counted, and its iterations may run at once and in any order.
bool splitting_is_possible(const IrInst *loop, bool keeps_float_order);

// Whether the loop is counted, and its iterations may run at once but for what it carries.
bool splitting_suits_accesses(const IrInst *loop);

// Whether the code from `first` up to `end` may run in every thread of a team, if only one of them
// makes its stores to buffers.
bool splitting_can_repeat(const Shader *s, const IrInst *first, const IrInst *end);

#endif
