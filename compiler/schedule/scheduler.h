// What the files that choose a schedule share. They read the IR and never change it.
#ifndef SCHEDULE_SCHEDULER_H
#define SCHEDULE_SCHEDULER_H

#include "schedule/schedule.h"
#include "schedule/tuning.h"

enum {
    TASK_TRIPS = 1 << 14 // presumed of a loop in a task; see IrKernel.has_tasks
};

typedef struct {
    const Shader *shader;
    const gpuc_launch_desc *launch; // may be null
    Tuning tuning;
    LaunchEstimate *estimate;
    Schedule *schedule;
    IrInsts split_loops;
    const IrInst *staged_loop;   // may be null
    const IrInst *unrolled_nest; // a loop that goes altogether, with those in it; may be null
} Scheduler;

// ---- choose_teams.c ----------------------------------------------------------------------------

// Whether the mapping is to be MAPPING_TEAMS. If so it sets that, the group and `split_loops`.
bool scheduler_choose_teams(Scheduler *c, bool keeps_float_order);

// ---- choose_staging.c --------------------------------------------------------------------------

// Likewise for MAPPING_STAGED_TILES, with the tile and `staged_loop`.
bool scheduler_choose_staging(Scheduler *c);

// ---- choose_neighbours.c -----------------------------------------------------------------------

// Sets Staging.neighbours for a product, once the rest is chosen.
void scheduler_choose_neighbours(const Scheduler *c);

// ---- choose_panels.c ---------------------------------------------------------------------------

// For the CPU device: whether the kernel is a product whose operands are to be packed. If so it
// sets Schedule.staging, the tile and `staged_loop`.
bool scheduler_choose_panels(Scheduler *c, uint32_t lanes);

// ---- rotate.c ----------------------------------------------------------------------------------

// Sets Schedule.rotation, once tiles are chosen.
void scheduler_choose_rotation(const Scheduler *c);

// ---- choose_gangs.c, choose_lanes.c: the CPU device --------------------------------------------

// Makes every choice but whether to tune.
void scheduler_choose_gangs(Scheduler *c, bool keeps_float_order);

typedef struct {
    double instructions; // those of a vector count as shared between its lanes
    bool is_a_guess;     // data gives the trips of a loop
} IterationTime;

// Sets Gang.lanes and `lies_along_loops`, and in that case Schedule.loops.
IterationTime scheduler_choose_lanes(Scheduler *c, bool keeps_float_order);

// ---- choose_loops.c ----------------------------------------------------------------------------

// Leaves each loop's place in Schedule.loops in its `scratch`.
void scheduler_choose_loops(const Scheduler *c);

// ---- survey.c ----------------------------------------------------------------------------------

enum {
    AXIS_SETS = 1 << MAX_FORALL_AXES
};

// What one iteration of a `forall` will be like once it has its checks and its loops are unrolled.
typedef struct {
    bool has_loops;
    bool has_divergent_loop; // one that each iteration must go through alone
    bool hides_a_loop;       // one that legalising will add
    bool shares_loads;       // a loop loads something that does not vary along every axis
    bool reads_a_window;     // a buffer that is only read is loaded more than once
    bool is_streaming;       // much of the time goes on what neighbouring iterations can share
    bool is_idempotent;      // an iteration that is in a tile twice has the effect of one
    uint64_t trips;          // as in cost_trips

    // By the set of axes along which a tile repeats them.
    uint64_t size[AXIS_SETS];
    uint64_t branches[AXIS_SETS];
    uint64_t branches_in_loops[AXIS_SETS];
} Survey;

// The loops have their schedules.
Survey survey_iteration(const Scheduler *c);

// Of the code for a tile.
uint64_t survey_size(const Survey *survey, const uint32_t tile[MAX_FORALL_AXES]);

// ---- choose_updates.c --------------------------------------------------------------------------

// Lists the buffers that could be privatised, and gives how many elements they have in all.
uint64_t scheduler_find_privatisable(const Scheduler *c);

// Sets the form of each reduction's target, and the size of the group.
void scheduler_choose_reductions(const Scheduler *c);

#endif
