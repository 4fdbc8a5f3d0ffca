// The rules for the writes of a `gpu fn`, whose launch shape is not known.
//
// Two kinds are refused: an index that comes from a buffer, and one that folds neighbouring threads
// together. The rest is left to the reference device.
#ifndef PROVE_THREAD_WRITES_H
#define PROVE_THREAD_WRITES_H

#include "diag/diag.h"
#include "prove/trial.h"

// `scratch` is for working memory.
void thread_writes_check(Arena *scratch, Diagnostics *diags, Trial *trial, const IrKernel *kernel);

#endif
