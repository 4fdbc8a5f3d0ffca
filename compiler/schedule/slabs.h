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

// The first and the last value that a variable has in the running group, as i32.
IrValue *slabs_group_first(const Shader *s, const Schedule *schedule, IrBuilder *b, uint32_t axis);
IrValue *slabs_group_last(const Shader *s, const Schedule *schedule, IrBuilder *b, uint32_t axis);

// Finds the staged loads, and declares their slabs. `loop` is null unless one is staged.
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

// ---- For windows and panels too ----------------------------------------------------------------

IrInst *slabs_find_load(const Shader *s, const StagedLoad *choice);
IrInst *slabs_find_loop(const Shader *s, const Staging *staging);

// Shared memory holds narrow numbers only with a feature, so a slab widens them.
ScalarType slabs_cell_type(ScalarType field);

// Stores the fields of an element, and replaces a load by one from the slab.
void slab_store(const Slab *slab, IrBuilder *b, IrValue *index, IrValue *const *fields);
void slab_replace_load(const Slab *slab, IrBuilder *b, IrValue *index);

// The running iteration's place in its group.
IrValue *slabs_own_place(const Slabs *slabs, IrBuilder *b, uint32_t axis);

#endif
