// A slab is the part of a buffer that a group needs for a while, in shared memory. Its threads
// fetch it together, each working out the indices that other iterations would have used.
#ifndef SCHEDULE_SLABS_H
#define SCHEDULE_SLABS_H

#include "analysis/loops.h"
#include "schedule/schedule.h"

typedef struct {
    const StagedLoad *choice;
    SlabShape shape;
    IrInst *load;    // as it was written
    IrValue **cells; // one for each field
} Slab;

// The slabs of a kernel. All numbers are u32.
typedef struct {
    const Shader *shader;
    const Schedule *schedule;
    VEC(Slab) all;
    IrValue *thread;                  // its number in the group
    IrValue *origin[MAX_FORALL_AXES]; // the group's first iteration, from the dispatch's

    // The staged loop, if there is one, as it was written.
    const IrInst *loop;
    const IrRegion *header;
    IrValue *const *first_values;
    const LoopStep *steps;
    IrValue *trips; // not zero
} Slabs;

// Finds the staged loads of the loop, or of the iteration if that is null, and declares their
// slabs.
Slabs slabs_declare(const Shader *s, const Schedule *schedule, IrBuilder *b, const IrInst *loop,
                    IrValue *trips);

// Loads this thread's part of the slabs that begin at `trip`, which is null without a loop. Past
// the last trip or iteration, it takes the last again.
IrValues slabs_fetch(const Slabs *slabs, IrBuilder *b, IrValue *trip);

// How many values that gives.
size_t slabs_count_fetched(const Slabs *slabs);

// Stores what was fetched, and waits for the group.
void slabs_publish(const Slabs *slabs, IrBuilder *b, IrValue *const *fetched);

// Replaces the staged loads by loads from the slabs, through successors. `row` counts the loop's
// trips since the slab began, and is null without a loop.
void slabs_replace_loads(const Slabs *slabs, IrValue *row);

#endif
