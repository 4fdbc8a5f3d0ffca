// Finds what a kernel's proofs assumed about its launch, as far as a foreign host can check it.
#ifndef TARGET_CONTRACT_H
#define TARGET_CONTRACT_H

#include "target/emit.h"

// One for each of the module's kernels, by IrKernel.id.
const gpuc_contract *contracts_find(const IrModule *module);

#endif
