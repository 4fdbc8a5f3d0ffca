// Local rewrites of pure operations, shared by the builder and the simplifier.
#ifndef IR_FOLD_H
#define IR_FOLD_H

#include "ir/build.h"

// A simpler value equal to `op` of `operands` as a `type`, built where `b` points, or null.
// Either way the operands may be put in canonical order: a constant goes on the right.
IrValue *ir_fold(IrBuilder *b, IrOp op, ScalarType type, IrValue **operands);

// The checks of `inst` that its constant operands do not already settle.
uint8_t ir_unsettled_checks(const IrInst *inst);

#endif
