// Kernel fusion. fusion.h lists its steps.
#ifndef FUSE_FUSE_H
#define FUSE_FUSE_H

#include "ir/ir.h"

// Joins launches of `forall` over one range where no iteration needs another's results.
void pass_fuse(IrModule *module);

#endif
