// A thread's loop over a long run of iterations along x, several of them to a round.
#ifndef SCHEDULE_RUNS_H
#define SCHEDULE_RUNS_H

#include "schedule/jam.h"

typedef struct {
    IrValue *start[MAX_FORALL_AXES]; // u32 offsets from the dispatch's first iteration
    IrValue *end;                    // along x
    uint32_t step;
    uint32_t max_iterations;
} Run;

// The most iterations for a run, if its thread's loops are to fit the budget of any driver.
uint32_t run_limit(const Jam *jam);

void run_write(const Jam *jam, IrBuilder *b, const Run *run);

#endif
