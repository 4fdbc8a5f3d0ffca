// Finds what a kernel's proofs assumed about its launch, as far as a foreign host can check it.
#ifndef EMIT_CONTRACT_H
#define EMIT_CONTRACT_H

#include "emit/emit.h"

// One for each of the module's kernels, by IrKernel.id.
const gpuc_contract *contracts_find(const IrModule *module);

#endif
