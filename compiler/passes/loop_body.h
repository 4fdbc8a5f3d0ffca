// One iteration of a loop as straight code, for the steps that repeat it.
#ifndef PASSES_LOOP_BODY_H
#define PASSES_LOOP_BODY_H

#include "analysis/loops.h"
#include "ir/build.h"

// An iteration is a region that takes the carried values, and yields these and then the next ones.
enum {
    ITERATION_RUNS,  // what the header yields
    ITERATION_AGAIN, // what the body yields first; false if a guarded iteration did not run
    ITERATION_NEXT,
};

// Takes the code out of `loop`, which the caller must replace. A guarded iteration runs the body
// only if the header says so. Any other runs it regardless.
IrRegion *loop_take_iteration(IrBuilder *b, IrInst *loop, bool guarded);

// Runs an unguarded iteration, and updates `carried`.
void iteration_run(IrBuilder *b, const IrRegion *iteration, IrValue **carried);

// Runs an iteration if `condition` holds, and updates `carried`. Gives whether to go round again.
IrValue *iteration_run_if(IrBuilder *b, IrValue *condition, const IrRegion *iteration,
                          IrValue **carried);

// The first values of `loop`, after `extra` places that the caller fills.
IrValue **loop_first_values(Arena *arena, const IrInst *loop, size_t extra);

// Removes `loop`. Later uses of its results are to be resolved to `results`.
void loop_replace(IrInst *loop, IrValue *const *results);

// Works out how often a loop that loop_is_plain_count accepts will run, as a u32.
IrValue *loop_count_trips(IrBuilder *b, const LoopCounter *counter);

// Has the loop carry the trips that it has made, as a u32, and gives that.
IrValue *loop_add_trip_counter(IrModule *module, IrInst *loop);

// What a linear step makes of `value` in so many trips.
IrValue *induction_advance(IrBuilder *b, IrValue *value, LoopStep step, IrValue *trips);

#endif
