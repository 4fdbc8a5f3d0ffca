// The proofs that decide whether a program is accepted.
#ifndef PROVE_PROVE_H
#define PROVE_PROVE_H

#include "diag/diag.h"
#include "ir/ir.h"

// Proves each `forall` independent and each barrier uniform, or reports why not, and warns of
// overruns. Adds the checks of run-time sizes that a proof needs, and cuts a `forall` whose
// iterations all do the same down to one.
void pass_prove(IrModule *module, Diagnostics *diags);

#endif
