// Has the host test, before a launch, what the independence proof could not decide without the
// run-time sizes.
#ifndef PROVE_SIZE_CHECKS_H
#define PROVE_SIZE_CHECKS_H

#include "prove/independence.h"

// Inserts a fault before the `forall` for the verdict's cases, whose atoms are those of `facts`.
void size_checks_insert(IrModule *module, const Facts *facts, IrInst *forall,
                        const Verdict *verdict);

#endif
