// Finds the plain accumulators of a loop: the carried values into which it only folds terms, as in
// `s += e`, and which it does not otherwise look at. The terms can be folded in any order.
#ifndef ANALYSIS_ACCUMULATORS_H
#define ANALYSIS_ACCUMULATORS_H

#include "ir/ir.h"

// Whether the carried value is one. `op` becomes ADD, which stands for SUB too, or MIN, MAX, AND,
// OR or XOR. Terms may be folded in under conditions, and in inner loops.
bool loop_accumulates(const IrInst *loop, size_t position, IrOp *op);

#endif
