#include "cluster/plans.h"

#include <math.h>
#include <string.h>

enum {
    PLANS_FOR_A_KERNEL = 32 // enough for the levels and colours of a multigrid cycle
};

typedef struct {
    KernelNature nature;
    Account account;
    VEC(LaunchPlan *) plans; // the latest first
} PlannedKernel;

void planner_destroy(Planner *planner)
{
    for (size_t k = 0; k < planner->plans.count; k++) {
        arena_destroy(&planner->plans.items[k]->arena);
        arena_destroy(&planner->plans.items[k]->route_arena);
    }
}

// ---- Finding a plan ----------------------------------------------------------------------------

static IterationBox box_of(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch)
{
    IterationBox box = {.end = {1, 1, 1}};
    memcpy(box.start, launch->start, desc->axes * sizeof *box.start);
    memcpy(box.end, launch->end, desc->axes * sizeof *box.end);
    return box;
}

static bool holds_for(const LaunchPlan *plan, const gpuc_kernel *kernel,
                      const gpuc_launch_desc *launch)
{
    if (plan->kernel != kernel)
        return false;
    const LaunchNumbers *numbers = &plan->launch.numbers;
    for (size_t k = 0; k < kernel->desc->parameter_count; k++) {
        if (numbers->is_needed[k] && numbers->scalars[k].u != launch->parameters[k].u)
            return false;
    }
    for (size_t k = 0; k < kernel->desc->buffer_count; k++) {
        if (plan->lengths[k] != launch->buffers[k]->count)
            return false;
    }
    IterationBox box = box_of(kernel->desc, launch);
    return memcmp(&box, &plan->launch.box, sizeof box) == 0;
}

// Puts first the plan that holds, or else one that is new or has been unused for the longest.
static LaunchPlan *bring_forward(Planner *planner, PlannedKernel *known, const gpuc_kernel *kernel,
                                 const gpuc_launch_desc *launch)
{
    size_t place = 0;
    while (place < known->plans.count && !holds_for(known->plans.items[place], kernel, launch))
        place++;
    if (place == PLANS_FOR_A_KERNEL) {
        known->plans.items[--place]->kernel = NULL;
    } else if (place == known->plans.count) {
        LaunchPlan *added = arena_new(planner->arena, LaunchPlan);
        added->arena = added->route_arena = (Arena){.guard = planner->arena->guard};
        vec_push(planner->arena, &planner->plans, added);
        vec_push(planner->arena, &known->plans, added);
    }
    LaunchPlan *plan = known->plans.items[place];
    for (; place > 0; place--)
        known->plans.items[place] = known->plans.items[place - 1];
    return known->plans.items[0] = plan;
}

// A partition that is worked out later may need numbers that nothing has needed so far.
static void take_arguments(SharedLaunch *shared, const gpuc_launch_desc *launch)
{
    for (size_t k = 0; k < shared->desc->parameter_count; k++)
        shared->numbers.scalars[k] = launch->parameters[k];
    shared->buffers = launch->buffers;
}

static void start_plan(LaunchPlan *plan, const IrKernel *source, const gpuc_kernel *kernel,
                       const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    Arena *arena = &plan->arena;
    arena_clear(arena);
    *plan = (LaunchPlan){plan->arena, kernel, .route_arena = plan->route_arena};
    SharedLaunch *shared = &plan->launch;
    *shared = (SharedLaunch){arena,
                             {source, arena_array(arena, gpuc_value, desc->parameter_count),
                              arena_array(arena, bool, desc->parameter_count)},
                             box_of(desc, launch),
                             .desc = desc};
    take_arguments(shared, launch);
    if (desc->axes > 0)
        shared->cuts = kernel->device->backend->find_cuts(kernel, launch);
    plan->lengths = arena_array(arena, size_t, desc->buffer_count);
    for (size_t k = 0; k < desc->buffer_count; k++)
        plan->lengths[k] = launch->buffers[k]->count;
    plan->work =
        (double)footprint_time(arena, &shared->numbers, shared->box) * box_iterations(shared->box);
}

static void read_books(LaunchPlan *plan)
{
    const SharedLaunch *launch = &plan->launch;
    size_t count = launch->desc->buffer_count;
    bool are_known = plan->before;
    for (size_t k = 0; are_known && k < count; k++)
        are_known = holdings_describe(&plan->before[k], launch->buffers[k]);
    if (are_known)
        return;
    arena_clear(&plan->route_arena);
    plan->whole_route = (Route){0};
    memset(plan->split_routes, 0, sizeof plan->split_routes);
    plan->before = arena_array(&plan->route_arena, Holdings, count);
    for (size_t k = 0; k < count; k++)
        plan->before[k] = holdings_read(&plan->route_arena, launch->buffers[k], launch->rank_count);
}

LaunchPlan *planner_find(Planner *planner, const IrKernel *source, const EmittedKernel *emitted,
                         const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    PlannedKernel *known =
        map_entry(planner->arena, &planner->kernels, &source->id, sizeof source->id, sizeof *known);
    if (known->plans.count == 0)
        known->nature = nature_of(planner->arena, source);
    LaunchPlan *plan = bring_forward(planner, known, kernel, launch);
    if (!plan->kernel) {
        start_plan(plan, source, kernel, launch);
        plan->account = &known->account;
        plan->launch.nature = &known->nature;
        plan->launch.rank_count = planner->rank_count;
        plan->launch.emitted = emitted;
    }
    take_arguments(&plan->launch, launch);
    read_books(plan);
    return plan;
}

// ---- Routes ------------------------------------------------------------------------------------

static const Partition *alone(LaunchPlan *plan)
{
    if (!plan->alone.shares)
        plan->alone = partition_alone(&plan->launch);
    return &plan->alone;
}

// What the rank may touch of buffer `k`, as far as anybody owns it.
static IntervalSet wanted_by(LaunchPlan *plan, const Route *route, uint32_t rank, size_t k)
{
    if (plan->before[k].owners.ranks.count == 0)
        return (IntervalSet){0};
    const RankShare *share =
        route->partition ? &route->partition->shares[rank] : &alone(plan)->shares[0];
    return share->footprints[k].touched;
}

// Where all ranks want the same, the first and the last stand for all.
static Route start_route(LaunchPlan *plan, const Partition *partition)
{
    const SharedLaunch *launch = &plan->launch;
    size_t count = launch->desc->buffer_count;
    Route route = {partition, .missing_bytes = arena_array(&plan->route_arena, double, count)};
    uint32_t step = partition ? 1 : launch->rank_count - 1;
    for (size_t k = 0; k < count; k++) {
        double most = 0;
        for (uint32_t rank = 0; rank < launch->rank_count; rank += step)
            most = fmax(most, holdings_count_missing(&plan->before[k], rank,
                                                     wanted_by(plan, &route, rank, k)));
        route.missing_bytes[k] = most * launch->buffers[k]->layout.stride;
        route.all_missing_bytes += route.missing_bytes[k];
    }
    return route;
}

Route *plan_whole_route(LaunchPlan *plan, bool is_on_root_alone)
{
    if (!plan->whole_route.missing_bytes)
        plan->whole_route = start_route(plan, is_on_root_alone ? alone(plan) : NULL);
    return &plan->whole_route;
}

Route *plan_split_route(LaunchPlan *plan, size_t way)
{
    if (!plan->splits[way].shares)
        plan->splits[way] = partition_split(&plan->launch, way);
    if (!plan->split_routes[way].missing_bytes)
        plan->split_routes[way] = start_route(plan, &plan->splits[way]);
    return &plan->split_routes[way];
}

// Stores can be told only from originals that are the same on both sides.
static void level_originals(const Holdings *h, Transfers merges, Transfers *fetches)
{
    for (const Transfer *t = merges.items; t < merges.items + merges.count; t++) {
        IntervalSet elements = intervals_between(h->arena, t->first, (Wide)t->first + t->count - 1);
        elements = intervals_without(h->arena, elements, h->owners.elements);
        for (const Interval *x = elements.items; x < elements.items + elements.count; x++)
            vec_push(h->arena, fetches,
                     (Transfer){NULL, (size_t)x->low, (size_t)(x->high - x->low + 1), t->to,
                                t->from, .rule = MERGE_REPLACE});
    }
}

void plan_complete_route(LaunchPlan *plan, Route *route)
{
    if (route->fetches)
        return;
    const SharedLaunch *launch = &plan->launch;
    const Partition *p = route->partition;
    size_t count = launch->desc->buffer_count;
    route->fetches = arena_array(&plan->route_arena, Transfers, count);
    route->after = arena_array(&plan->route_arena, Holdings, count);
    for (size_t k = 0; k < count; k++) {
        Holdings *h = &route->after[k];
        *h = holdings_read(&plan->route_arena, launch->buffers[k], launch->rank_count);
        for (uint32_t rank = 0; rank < launch->rank_count; rank++)
            holdings_fetch(h, rank, wanted_by(plan, route, rank, k), &route->fetches[k]);
        if (p && h->may_be_unzeroed && launch->nature->merges[k].rule == MERGE_STORES)
            level_originals(h, p->merges[k], &route->fetches[k]);
        transfers_sort(route->fetches[k]);
        if (p)
            holdings_change(h, &p->written[k], plan->account);
    }
}
