// What the files that map a `forall` onto threads share.
#ifndef SCHEDULE_MAPPING_H
#define SCHEDULE_MAPPING_H

#include "analysis/uniformity.h"
#include "schedule/schedule.h"

typedef struct {
    Shader *shader;
    const Schedule *schedule;
    IrRegion *iteration; // the body, taken out of the function; its parameters are the variables
    IrBuilder *b;        // where the thread's code goes
} Mapper;

// ---- map.c -------------------------------------------------------------------------------------

// Moves the iteration's code to the builder, so it is the last use of Mapper.iteration. `offsets`
// count from the dispatch's first iteration, as u32.
void mapper_place_iteration(const Mapper *m, IrValue *const *offsets);

void map_teams(const Mapper *m);

// ---- jam.c -------------------------------------------------------------------------------------

// Writes an iteration for each combination of the `size[k]` values in `variables[k]`. `uniformity`
// is that of Mapper.iteration.
void jam_write(const Mapper *m, const Uniformity *uniformity, const uint32_t size[MAX_FORALL_AXES],
               IrValue **const variables[MAX_FORALL_AXES]);

// ---- runs.c ------------------------------------------------------------------------------------

typedef struct {
    IrValue *start[MAX_FORALL_AXES]; // u32 offsets from the dispatch's first iteration
    IrValue *end;                    // along x
    uint32_t step;
} Run;

// For MAPPING_RUNS. The second serves MAPPING_FLAT_RUNS, where `start[0]` and `end` number the
// iterations as if they all lay along x.
void run_write(const Mapper *m, const Run *run);
void run_write_flat(const Mapper *m, const Run *run);

// ---- teams.c -----------------------------------------------------------------------------------

// Where a thread stands under MAPPING_TEAMS, as u32.
typedef struct {
    IrValue *thread;    // in its group
    IrValue *member;    // in its team
    IrValue *iteration; // the team's offset from the dispatch's first; perhaps beyond its last
    uint32_t stride;    // of threads, from one member to the next
} TeamPlace;

TeamPlace team_place(const Schedule *schedule, IrBuilder *b);

// ---- tiles.c, gangs.c, reductions.c ------------------------------------------------------------

void map_tiles(const Mapper *m);
void map_gang(const Mapper *m);
void map_reductions(const Mapper *m);

// ---- bins.c ------------------------------------------------------------------------------------
//
// Bins are a copy of a small array of integers that is cheap to reach: one for each group in shared
// memory, or one for each thread.

// Every place starts as `identity`.
IrValue *bins_declare(const Mapper *m, IrValue *identity, uint32_t count, const char *name);

// A loop in which the owners of a copy visit each of its `count` places once, between them. Every
// thread must come to it. Shared memory has barriers before and after.
IrInst *bins_begin_visit(const Mapper *m, uint32_t count, IrValue **place);
void bins_end_visit(const Mapper *m, IrInst *visit);

// Gives what the place held.
IrValue *bins_update(IrBuilder *b, IrValue *bins, IrValue *place, AtomicOp op, IrValue *value);

// Sends the atomic operations on the buffer to bins, which it adds to the buffer at the end. The
// thread's code has been written.
void bins_privatise(const Mapper *m, const PrivatisedBuffer *privatised);

#endif
