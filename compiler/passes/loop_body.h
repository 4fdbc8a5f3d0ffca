// The rounds of a loop as straight code, for the steps that repeat them.
#ifndef PASSES_LOOP_BODY_H
#define PASSES_LOOP_BODY_H

#include "ir/build.h"

// One round is a region that takes the carried values, and yields these and then the next ones.
enum {
    ROUND_RUNS,  // what the header yields
    ROUND_AGAIN, // what the body yields first; false if a guarded round did not run
    ROUND_NEXT,
};

// Takes the code out of `loop`, which the caller must replace. A guarded round runs the body only
// if the header says so. Any other runs it regardless.
IrRegion *round_take(IrBuilder *b, IrInst *loop, bool guarded);

// Runs an unguarded round, and updates `carried`.
void round_run(IrBuilder *b, const IrRegion *round, IrValue **carried);

// Runs a round if `condition` holds, and updates `carried`. Gives whether to go round again.
IrValue *round_run_if(IrBuilder *b, IrValue *condition, const IrRegion *round, IrValue **carried);

// The first values of `loop`, after `extra` places that the caller fills.
IrValue **round_first_values(Arena *arena, const IrInst *loop, size_t extra);

// Removes `loop`. Later uses of its results are to be resolved to `results`.
void round_replace_loop(IrInst *loop, IrValue *const *results);

#endif
