// What has been worked out about launches. That takes time in proportion to the ranks, on every
// rank, while a program's launches mostly repeat. So all of it is kept, and made when first needed.
#ifndef CLUSTER_PLANS_H
#define CLUSTER_PLANS_H

#include "cluster/partition.h"

// One way to run a launch, from where its arrays lie. The lists are by buffer.
typedef struct {
    const Partition *partition; // null if every rank runs all of it
    double *missing_bytes;      // the most that one rank lacks
    double all_missing_bytes;
    Transfers *fetches; // this and the next are null before plan_complete_route
    Holdings *after;
} Route;

// It holds for all launches of a kernel that agree in their ranges, the lengths of their buffers,
// and those of their numbers that the footprints have needed.
typedef struct {
    Arena arena;
    const gpuc_kernel *kernel;
    SharedLaunch launch;
    size_t *lengths;
    double work; // of the whole launch, in cost_time's additions
    Account *account;
    Partition alone;
    Partition splits[MAX_FORALL_AXES];

    // These last only while launches find their buffers as `before` has them.
    Arena route_arena;
    Holdings *before;
    Route whole_route;
    Route split_routes[MAX_FORALL_AXES];
} LaunchPlan;

// One for each kernel. See choice.c.
struct Account {
    double debt;            // in nanoseconds
    uint64_t latest_launch; // by the device's count
};

typedef struct {
    Arena *arena;
    uint32_t rank_count;
    Map kernels; // by IrKernel.id
    VEC(LaunchPlan *) plans;
} Planner;

void planner_destroy(Planner *planner);

// The plan holds until the next call.
LaunchPlan *planner_find(Planner *planner, const IrKernel *source, const EmittedKernel *emitted,
                         const gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// All of the launch on each rank, or on rank 0 alone. A plan is always asked for the same.
Route *plan_whole_route(LaunchPlan *plan, bool is_on_root_alone);

// `way` is as in partition_split.
Route *plan_split_route(LaunchPlan *plan, size_t way);

void plan_complete_route(LaunchPlan *plan, Route *route);

#endif
