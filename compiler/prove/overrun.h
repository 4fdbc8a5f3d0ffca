// Finds accesses that are certain to leave their array.
#ifndef PROVE_OVERRUN_H
#define PROVE_OVERRUN_H

#include "analysis/ranges.h"
#include "diag/diag.h"

// Warns if the access that `ranges` is visiting fails whenever it runs, or in an iteration of the
// loops around it that nothing can skip.
void overrun_check(Ranges *ranges, Diagnostics *diags, const IrInst *access);

#endif
