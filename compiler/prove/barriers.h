// Barrier uniformity: all the threads of a group reach a barrier, or none does.
#ifndef PROVE_BARRIERS_H
#define PROVE_BARRIERS_H

#include "diag/diag.h"
#include "ir/ir.h"

// Reports the barriers of a `gpu fn` that some threads may skip. `scratch` is for working memory.
void barriers_check(Arena *scratch, Diagnostics *diags, const IrKernel *kernel);

#endif
