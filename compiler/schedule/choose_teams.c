// Chooses whether a team of threads takes each iteration of a `forall`, and shares out its loops.
// That pays if the loops run along memory, or if the iterations alone cannot fill the device.
#include "analysis/cost.h"
#include "analysis/loops.h"
#include "analysis/uniformity.h"
#include "schedule/guards.h"
#include "schedule/scheduler.h"
#include "schedule/splitting.h"
#include "schedule/traffic.h"

enum {
    MIN_SPLIT_TRIPS = 16,
    MIN_MEMBERS = 4,
    MAX_TOTALS = 8,
    MIN_GROUP = 64, // threads; a processor holds too few smaller groups to be full
    SECTOR_LANES = SECTOR_BYTES / sizeof(float),
    // What a member is to have of each loop: as a rule, and if the device would be idle otherwise.
    USUAL_TRIPS = 8,
    FEWEST_TRIPS = 4,
    TRIPS_FOR_A_TOTAL = 64, // which repay its part in a reduction of the whole group
    KEPT_TRIPS = 16,        // as many as stay in registers, where several loops read one row
    // The trips that are presumed if data gives them: for each iteration, as in a sparse matrix, or
    // for all alike.
    RAGGED_TRIPS = 64,
    EVEN_TRIPS = 256,
};

// The loops that would be split, and what is left.
typedef struct {
    uint64_t trips; // of the longest
    uint64_t work;
    uint64_t other_work;
    uint64_t accumulator_bytes;
    uint64_t sectors_across; // if neighbouring threads take neighbouring iterations
    uint64_t sectors_along;  // and if they take neighbouring trips of a loop
    bool streams;            // some access is to another element in every iteration
} Split;

typedef struct {
    Scheduler *scheduler;
    Affine affine;
    Uniformity uniformity;
    Split split;
} TeamChooser;

// ---- The loops ---------------------------------------------------------------------------------

static uint64_t likely_trips(void *context, const IrInst *loop)
{
    const TeamChooser *t = context;
    const Scheduler *c = t->scheduler;
    uint64_t trips = estimate_trips(c->estimate, c->shader, c->launch, loop);
    if (trips > 0)
        return trips;
    return uniformity_of_exit(&t->uniformity, loop) != 0 ? RAGGED_TRIPS : EVEN_TRIPS;
}

static void add_loop(TeamChooser *t, const IrInst *loop, uint64_t trips)
{
    const Shader *s = t->scheduler->shader;
    const IrRegion *body = loop->regions[IR_BODY];
    Split *split = &t->split;
    split->trips = trips > split->trips ? trips : split->trips;
    Heading across = {.variable = s->func->body->parameters.items[0]}, along = {.loop = loop};
    split->sectors_across += cost_product(trips, traffic_of(&t->affine, body, across).sectors);
    split->sectors_along += cost_product(trips, traffic_of(&t->affine, body, along).sectors);
    IR_FOR_EACH (inst, body) {
        split->streams |= ir_accesses_buffer(inst) &&
                          uniformity_of_inst(&t->uniformity, inst) == (1U << s->kernel->axes) - 1;
    }
    bool searches = false;
    for (size_t k = 0; k < loop->results.count; k++) {
        IrOp op;
        CarriedKind kind = splitting_classify(loop, k, &op);
        if (kind != CARRIED_INDUCTION)
            split->accumulator_bytes += (uint64_t)scalar_bits(ir_operand(loop, k)->type) / 8;
        searches |= kind == CARRIED_EXTREME;
    }
    split->accumulator_bytes += searches ? sizeof(uint32_t) : 0; // the winner's trip
}

// Lists the loops that are worth splitting, at the top level of the iteration or under its guards.
// What follows the last of them is left to one member, and so can be anything.
static void find_loops(TeamChooser *t, bool keeps_float_order)
{
    Scheduler *c = t->scheduler;
    const IrRegion *body = c->shader->func->body;
    const CostModel model = {cost_size, likely_trips, t};
    const IrInst *unsplit = body->first;
    bool can_split = true;
    for (IrInst *inst = body->first; inst; inst = inst->next) {
        while (guard_region(inst))
            inst = guard_region(inst)->first;
        uint64_t trips = inst->op == IR_LOOP ? likely_trips(t, inst) : 0;
        bool is_split = can_split && trips >= (c->tuning.min_work > 0 ? MIN_SPLIT_TRIPS : 1) &&
                        splitting_is_possible(inst, keeps_float_order) &&
                        (can_split = splitting_can_repeat(c->shader, unsplit, inst));
        *(is_split ? &t->split.work : &t->split.other_work) += cost_of(&model, inst);
        if (is_split) {
            vec_push(c->shader->arena, &c->split_loops, inst);
            add_loop(t, inst, trips);
            unsplit = inst->next;
        }
    }
}

// ---- The team ----------------------------------------------------------------------------------

// Each thread has a place in shared memory for each accumulator. Reductions need most of it.
static uint32_t most_threads(const Scheduler *c, const Split *split)
{
    const gpuc_profile *profile = &c->shader->options->profile;
    uint32_t threads = c->tuning.team_threads;
    bool reduces = c->shader->desc.reduction_count > 0;
    while (threads > profile->max_group_invocations || threads > profile->max_group_size[reduces] ||
           threads > profile->max_group_size[0] ||
           threads * split->accumulator_bytes > profile->max_shared_bytes / (reduces ? 4 : 1))
        threads /= 2;
    return threads;
}

static bool is_short_of_threads(const Scheduler *c)
{
    return 2 * c->estimate->iterations <= c->tuning.fill_threads;
}

// A product is better served by tiles, which use each element many times.
static bool lies_along_loops(const Scheduler *c, const Split *split)
{
    return 2 * split->sectors_along <= split->sectors_across &&
           (split->streams || is_short_of_threads(c));
}

// The teams of a group that lie side by side, so that together they read whole sectors.
static uint32_t fewest_teams(const Scheduler *c, const Team *team)
{
    uint32_t teams = 1;
    while (!team->lies_along_loops && teams < SECTOR_LANES && teams < c->estimate->counts[0])
        teams *= 2;
    return teams;
}

static bool rereads_a_row(const Scheduler *c, const Team *team)
{
    return team->lies_along_loops && c->split_loops.count > 1;
}

static uint32_t count_members(const Scheduler *c, const Split *split, const Team *team)
{
    const Tuning *tuning = &c->tuning;
    uint32_t members = team->lies_along_loops ? SECTOR_LANES : 1;
    uint64_t usual = c->shader->desc.reduction_count > 0 ? TRIPS_FOR_A_TOTAL : USUAL_TRIPS;
    while (team->lies_along_loops && members < tuning->group_threads &&
           2 * (uint64_t)members * usual <= split->trips)
        members *= 2;
    bool can_keep_row =
        rereads_a_row(c, team) && split->trips <= (uint64_t)KEPT_TRIPS * most_threads(c, split);
    while (can_keep_row && (uint64_t)members * KEPT_TRIPS < split->trips)
        members *= 2;
    while (is_short_of_threads(c) && c->estimate->iterations * members < tuning->fill_threads &&
           2 * (uint64_t)members * FEWEST_TRIPS <= split->trips)
        members *= 2;
    // Every member repeats what is not split.
    while (members > 1 && cost_product(members, split->other_work) > 2 * split->work)
        members /= 2;
    bool is_wanted = team->lies_along_loops || is_short_of_threads(c);
    if (tuning->min_work == 0 && is_wanted && members < MIN_MEMBERS)
        members = MIN_MEMBERS;
    uint32_t most = most_threads(c, split) / fewest_teams(c, team);
    return members < most ? members : most;
}

static uint32_t count_teams(const Scheduler *c, const Split *split, const Team *team)
{
    uint32_t teams = fewest_teams(c, team), most = most_threads(c, split);
    // A team that may be beyond the last iteration runs under branches, which loads do not outlive.
    if (rereads_a_row(c, team) && team->members >= MIN_GROUP && c->shader->kernel->extent[0] == 0)
        return teams;
    while (2 * teams * team->members <= most && teams < c->estimate->counts[0] &&
           (teams * team->members < c->tuning.group_threads ||
            (!team->lies_along_loops && teams < SUBGROUP_LANES)))
        teams *= 2;
    return teams;
}

// Every member has its own partial result for each element of a target.
static bool has_few_totals(const Scheduler *c)
{
    const Shader *s = c->shader;
    uint64_t totals = 0;
    for (uint32_t k = 0; k < s->desc.reduction_count; k++)
        totals += s->desc.reductions[k].count;
    return totals <= MAX_TOTALS && s->kernel->axes == 1 && c->schedule->gathers_by_group;
}

bool scheduler_choose_teams(Scheduler *c, bool keeps_float_order)
{
    const Shader *s = c->shader;
    if (c->tuning.team_threads < MIN_MEMBERS || (s->desc.reduction_count > 0 && !has_few_totals(c)))
        return false;
    TeamChooser t = {c, affine_create(s->arena, SIDE_DEVICE),
                     uniformity_find(s->arena, s->func->body, AMONG_ITERATIONS, s->kernel->axes),
                     .split = {0}};
    find_loops(&t, keeps_float_order);
    Team team = {.lies_along_loops = lies_along_loops(c, &t.split)};
    team.members = c->split_loops.count > 0 ? count_members(c, &t.split, &team) : 1;
    if (team.members < MIN_MEMBERS) {
        c->split_loops.count = 0;
        return false;
    }
    c->schedule->mapping = MAPPING_TEAMS;
    c->schedule->team = team;
    c->schedule->group[0] = count_teams(c, &t.split, &team) * team.members;
    return true;
}
