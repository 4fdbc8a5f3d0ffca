// Chooses how far to unroll each loop: for speed, and to stretch the budget of a driver that cuts
// long loops short.
#include "analysis/cost.h"
#include "analysis/loops.h"
#include "analysis/promotable.h"
#include "legalize/faults.h"
#include "schedule/scheduler.h"

enum {
    // A loop this short goes altogether, which makes its indices constants.
    MAX_FULL_TRIPS = 9,
    MAX_FULL_SIZE = 600,
    // So does a longer one, if that lets a local array of up to so many words live in registers.
    MAX_REGISTER_WORDS = 128,
    MAX_FULL_SHARE = 16, // of a split loop, so that a row that is read again stays in registers
    MAX_SHARE_SIZE = 1600,
    MAX_BODY_SIZE = 64, // with more, the loop's own cost is small
    MAX_STEP = 1 << 16,
    // A launch of so few threads gives a loop that depends on data the room for this many
    // iterations.
    FEW_THREADS = 256,
    PRESUMED_TRIPS = 1000000,
    // The code that unrolling may add to a kernel. What rests on that presumption counts for more.
    MAX_ADDED_SIZE = 6000,
    PRESUMED_PRICE = 6,
    OUT_OF_REACH = 2,
    SPARE_SHARE = 32, // of the budget, for the loops that later steps add
    TEST_TRIPS = 2,   // a nested loop's last test, and the iteration of the loop around it
};

// Some code as it will be with its checks, and with its own loops unrolled.
typedef struct {
    uint64_t size;
    uint64_t branches;
    bool has_loop;
    bool has_barrier;
    bool has_warp_operation;
    bool is_speculable; // it can run on any operands, and is cheap enough to run for nothing
} CodeSummary;

typedef struct {
    const Scheduler *scheduler;
    uint64_t spare_size;
    IrInsts promoting_loops; // see promotable.h
} Unroller;

// ---- The factor --------------------------------------------------------------------------------

static uint64_t likely_trips(const Scheduler *c, const IrInst *loop)
{
    return estimate_trips(c->estimate, c->shader, c->launch, loop);
}

// The factor that keeps an innermost loop within its share of the driver's budget, as far as the
// limits on code allow. A module for an unseen device only detects a cap.
static uint32_t stretch_factor(Unroller *u, const IrInst *loop, CodeSummary code, uint64_t share)
{
    const Scheduler *c = u->scheduler;
    if (c->shader->options->profile.loop_cap == 0 || !c->launch)
        return 1;
    uint64_t trips = likely_trips(c, loop), price = code.size;
    // A bound that is far out of reach is either a mere safeguard or a lost cause.
    if (trips / OUT_OF_REACH > (share + 1) * (u->spare_size / price + 1))
        trips = 0;
    if (trips == 0 && c->estimate->iterations <= FEW_THREADS && !code.has_barrier) {
        trips = PRESUMED_TRIPS;
        price *= PRESUMED_PRICE;
    }
    uint32_t factor = 1;
    while (trips / factor >= share && factor < trips && price * (2 * factor - 1) <= u->spare_size)
        factor *= 2;
    u->spare_size -= price * (factor - 1);
    return factor;
}

// Gives the factor that is wanted for speed if there is room for it, and at least `stretch`.
static uint32_t afford(Unroller *u, CodeSummary code, uint64_t wanted, uint32_t stretch)
{
    if (!u->scheduler->schedule->is_tuned || wanted <= stretch ||
        wanted * code.branches > MAX_LOOP_BRANCHES ||
        (wanted - stretch) * code.size > u->spare_size)
        return stretch;
    u->spare_size -= (wanted - stretch) * code.size;
    return (uint32_t)wanted;
}

// ---- The kind ----------------------------------------------------------------------------------

// Whether a rising counter alone ends the loop, so that its header need not run.
static bool is_counted(const IrInst *loop, LoopCounter *counter)
{
    return loop_header_is_pure(loop) && !(loop->facts & FACT_STOPS_AT_FAULT) &&
           loop_counter(loop, counter) && counter->is_only_exit && counter->step > 0 &&
           counter->step <= MAX_STEP && scalar_bits(counter->value->type) >= 32;
}

// A member's share is counted from 0 by ones, and is a constant if the trips fall evenly.
static LoopSchedule choose_for_share(Unroller *u, const IrInst *loop, CodeSummary code)
{
    const Scheduler *c = u->scheduler;
    uint32_t members = c->schedule->team.members;
    TripCount trips = loop_trip_count(loop);
    uint64_t wanted = code.size <= MAX_BODY_SIZE ? c->tuning.unroll : 1;
    uint64_t share = likely_trips(c, loop) / members;
    LoopSchedule choice = {loop->span, UNROLL_COUNTED, 1, .is_split = true};
    if (trips.is_exact && trips.most % members == 0) {
        choice.kind = UNROLL_CONSTANT;
        wanted = share <= MAX_FULL_SHARE && share * code.size <= MAX_SHARE_SIZE ? share : wanted;
    }
    while (share > 0 && wanted > share)
        wanted /= 2;
    if (!(loop->facts & FACT_STOPS_AT_FAULT))
        choice.factor = afford(u, code, wanted, 1);
    if (choice.kind == UNROLL_CONSTANT && choice.factor == share)
        choice.kind = UNROLL_FULLY;
    choice.kind = choice.factor > 1 ? choice.kind : UNROLL_NONE;
    return choice;
}

static LoopSchedule choose_for_innermost(Unroller *u, const IrInst *loop, CodeSummary code,
                                         uint64_t share)
{
    const Tuning *tuning = &u->scheduler->tuning;
    uint32_t stretch = stretch_factor(u, loop, code, share);
    bool is_small = code.size <= MAX_BODY_SIZE;
    // Lanes whose trips differ would meet in different copies of a warp operation.
    bool keeps_step = code.has_barrier || code.has_warp_operation;
    uint64_t for_speed = is_small && !keeps_step ? tuning->unroll : 1, trips;
    LoopSchedule choice = {loop->span, UNROLL_GUARDED, .factor = stretch};
    LoopCounter counter;
    bool counts = is_counted(loop, &counter);
    if (counts && loop_constant_trips(&counter, &trips)) {
        bool is_short = trips <= MAX_FULL_TRIPS && trips * code.size <= MAX_FULL_SIZE;
        choice.factor = afford(u, code, is_short ? trips : for_speed, stretch);
        choice.kind = UNROLL_CONSTANT;
        if (choice.factor > 1 && trips <= choice.factor)
            return (LoopSchedule){loop->span, UNROLL_FULLY, .factor = (uint32_t)trips};
    } else if (counts && !counter.includes_end && stretch == 1) {
        choice.factor = afford(u, code, for_speed, stretch);
        choice.kind = UNROLL_COUNTED;
    } else if (code.is_speculable && is_small) {
        choice.factor = afford(u, code, tuning->predicated, stretch);
        choice.kind = UNROLL_PREDICATED;
    }
    choice.kind = choice.factor > 1 ? choice.kind : UNROLL_NONE;
    return choice;
}

static bool lies_in_a_loop(const IrInst *inst)
{
    const IrInst *around = inst->parent->owner;
    while (around && around->op != IR_LOOP)
        around = around->parent->owner;
    return around != NULL;
}

// Whether the loop goes altogether for the sake of a local array, even if loops are left inside it.
static bool choose_for_registers(Unroller *u, const IrInst *loop, CodeSummary code,
                                 LoopSchedule *choice)
{
    const Scheduler *c = u->scheduler;
    LoopCounter counter;
    uint64_t trips;
    if (choice->is_split || !promotable_lists(&u->promoting_loops, loop) ||
        !is_counted(loop, &counter) || !loop_constant_trips(&counter, &trips) || trips == 0 ||
        trips * code.size > 2 * (uint64_t)c->tuning.max_code)
        return false;
    code.branches = lies_in_a_loop(loop) ? code.branches : 0;
    if (afford(u, code, trips, 1) != trips)
        return false;
    *choice = (LoopSchedule){loop->span, UNROLL_FULLY, .factor = (uint32_t)trips};
    return true;
}

// ---- The walk ----------------------------------------------------------------------------------

static bool is_speculable(const Shader *s, const IrInst *inst)
{
    if (inst->op == IR_LOAD) {
        bool is_fixed = ir_access_array(inst)->array->space == SPACE_PRIVATE;
        for (size_t axis = 0; axis < inst->access.axes; axis++)
            is_fixed &= ir_access_index(inst, axis)->is_constant;
        return is_fixed && !faults_are_possible(s, inst);
    }
    if (ir_is_arith(inst->op) && arith_is_transcendental((ArithOp)inst->op))
        return !inst->parent->owner || inst->parent->owner->op == IR_LOOP;
    if (inst->op == IR_REM && scalar_is_float(ir_result(inst)->type))
        return false;
    return inst->region_count > 0 || inst->op == IR_YIELD || ir_is_pure(inst);
}

static void add_copies(CodeSummary *sum, CodeSummary part, uint64_t copies)
{
    sum->size += part.size * copies;
    sum->branches += part.branches * copies;
    sum->has_loop |= part.has_loop;
    sum->has_barrier |= part.has_barrier;
    sum->has_warp_operation |= part.has_warp_operation;
    sum->is_speculable &= part.is_speculable;
}

// Those that no other loop of the region holds. Threads in step may run both arms of a branch.
static uint64_t count_loops(const IrRegion *region)
{
    uint64_t count = 0;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        if (inst->op == IR_IF)
            count += count_loops(inst->regions[IR_THEN]) + count_loops(inst->regions[IR_ELSE]);
        count += inst->op == IR_LOOP;
    }
    return count;
}

static uint64_t divide_among(uint64_t budget, uint64_t takers)
{
    return takers > 1 ? budget / takers : budget;
}

static CodeSummary choose_in_region(Unroller *u, const IrRegion *region, uint64_t share);

static CodeSummary choose_in_inst(Unroller *u, const IrInst *inst, uint64_t share)
{
    const Shader *s = u->scheduler->shader;
    FaultCost checks = faults_cost(s, inst);
    CodeSummary code = {legalize_size(s, inst) + checks.size, (inst->op == IR_IF) + checks.branches,
                        .has_barrier = inst->op == IR_BARRIER,
                        .has_warp_operation = inst->op == IR_WARP,
                        .is_speculable = is_speculable(s, inst)};
    for (size_t k = 0; k < inst->region_count; k++)
        add_copies(&code, choose_in_region(u, inst->regions[k], share), 1);
    return code;
}

static void choose_for_loop(Unroller *u, IrInst *loop, uint64_t share, CodeSummary *sum)
{
    const Scheduler *c = u->scheduler;
    loop->scratch = (uint32_t)c->schedule->loops.count;
    bool is_split = false;
    for (size_t k = 0; k < c->split_loops.count; k++)
        is_split |= c->split_loops.items[k] == loop;
    vec_push(c->shader->kept, &c->schedule->loops,
             (LoopSchedule){loop->span, UNROLL_NONE, 1, .is_split = is_split});
    uint64_t loops = count_loops(loop->regions[IR_HEADER]) + count_loops(loop->regions[IR_BODY]);
    uint64_t inner = divide_among(divide_among(share, likely_trips(c, loop)), loops);
    CodeSummary code = choose_in_inst(u, loop, inner - (inner < TEST_TRIPS ? inner : TEST_TRIPS));

    LoopSchedule *choice = &c->schedule->loops.items[loop->scratch];
    const IrInst *nest = c->unrolled_nest;
    if (nest && (loop == nest || ir_defined_within(ir_result(loop), nest->regions[IR_BODY])))
        *choice = (LoopSchedule){loop->span, UNROLL_FULLY,
                                 .factor = (uint32_t)loop_trip_count(loop).most};
    else if (!choose_for_registers(u, loop, code, choice) && !code.has_loop)
        *choice =
            is_split ? choose_for_share(u, loop, code) : choose_for_innermost(u, loop, code, share);
    code.has_loop |= choice->kind != UNROLL_FULLY;
    code.size -= cost_size(loop);
    add_copies(sum, code, choice->factor);
}

// `share` is the number of iterations that each of the region's loops may spend.
static CodeSummary choose_in_region(Unroller *u, const IrRegion *region, uint64_t share)
{
    CodeSummary sum = {.is_speculable = true};
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        if (inst == u->scheduler->staged_loop)
            continue;
        if (inst->op == IR_LOOP)
            choose_for_loop(u, inst, share, &sum);
        else
            add_copies(&sum, choose_in_inst(u, inst, share), 1);
    }
    return sum;
}

void scheduler_choose_loops(const Scheduler *c)
{
    uint32_t cap = c->shader->options->profile.loop_cap;
    const IrRegion *body = c->shader->func->body;
    Unroller u = {c, .spare_size = MAX_ADDED_SIZE};
    if (c->schedule->is_tuned)
        u.promoting_loops = promotable_find_loops(c->shader->arena, body, MAX_REGISTER_WORDS);
    choose_in_region(&u, body, divide_among(cap - cap / SPARE_SHARE, count_loops(body)));
}
