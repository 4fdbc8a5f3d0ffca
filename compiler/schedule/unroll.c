// Puts several rounds of a loop between two of its tests: for speed, and to stretch the budget of a
// driver that cuts long loops short. No loop makes more rounds than it did.
#include "ir/shorthand.h"
#include "passes/loop_body.h"
#include "passes/passes.h"
#include "schedule/estimate.h"
#include "schedule/loops.h"

enum {
    // A loop this short goes altogether, which makes its indices constants.
    MAX_FLAT_TRIPS = 9,
    MAX_FLAT_CODE = 600,
    MAX_UNROLLED_CODE = 64, // of one round; with more, the loop's own cost is small
    // A launch of so few threads gives a loop that depends on data the room for this many rounds.
    FEW_THREADS = 256,
    PRESUMED_TRIPS = 1000000,
    // The code that unrolling may add to a kernel. What rests on that presumption counts for more.
    MAX_ADDED_CODE = 6000,
    PRESUMED_PRICE = 6,
    OUT_OF_REACH = 2,
    SPARE_SHARE = 32, // of the budget, for the loops that later steps add
    TEST_ROUNDS = 2,  // a nested loop's last test, and the round of the loop around it
};

typedef struct {
    Shader *shader;
    uint64_t spare_code;
} Unroller;

static uint64_t divide_up(uint64_t count, uint64_t by)
{
    return count / by + (count % by != 0);
}

// ---- Three ways to unroll ----------------------------------------------------------------------

// Runs `factor` rounds at a time while the counter is below `limit`.
static void run_batches(IrBuilder *b, const IrInst *loop, const IrRegion *round, size_t counter,
                        IrValue *limit, uint32_t factor, IrValue **carried)
{
    IrInst *batches = ir_begin_loop(b, carried, loop->results.count);
    batches->max_trips = divide_up(loop->max_trips, factor);
    ir_loop_while(b, batches, ir_binary(b, IR_LT, carried[counter], limit));
    for (uint32_t k = 0; k < factor; k++)
        round_run(b, round, carried);
    ir_end_loop(b, batches, ir_bool(b->module, true), carried);
}

static void unroll_constant(Shader *s, IrInst *loop, const CountedLoop *counted, uint64_t trips,
                            uint32_t factor)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    const IrRegion *round = round_take(&b, loop, false);
    IrValue **carried = round_first_values(s->arena, loop, 0);
    uint64_t rest = trips <= factor ? trips : trips % factor;
    if (rest < trips) {
        IrValue *limit = ir_binary_int(&b, IR_ADD, carried[counted->position],
                                       (int64_t)(trips - rest) * counted->step);
        run_batches(&b, loop, round, counted->position, limit, factor, carried);
        carried[counted->position] = limit;
    }
    for (uint64_t k = 0; k < rest; k++)
        round_run(&b, round, carried);
    round_replace_loop(loop, carried);
}

// The rounds that are left over are branches, since a second loop would draw on the budget.
static void unroll_counted(Shader *s, IrInst *loop, const CountedLoop *counted, uint32_t factor)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    const IrRegion *round = round_take(&b, loop, false);
    IrValue **carried = round_first_values(s->arena, loop, 0);
    IrValue *end = counted->end;
    int64_t reach = (factor - 1) * counted->step;
    IrValue *limit = ir_binary_int(&b, IR_MAX, end, scalar_lowest(end->type).i + reach);
    limit = ir_binary_int(&b, IR_SUB, limit, reach);
    run_batches(&b, loop, round, counted->position, limit, factor, carried);
    for (uint32_t k = 1; k < factor; k++)
        round_run_if(&b, ir_binary(&b, IR_LT, carried[counted->position], end), round, carried);
    round_replace_loop(loop, carried);
}

static void unroll_guarded(Shader *s, IrInst *loop, uint32_t factor)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    const IrRegion *round = round_take(&b, loop, true);
    IrValue **carried = round_first_values(s->arena, loop, 0);
    IrInst *batches = ir_begin_loop(&b, carried, loop->results.count);
    batches->max_trips = loop->max_trips == 0 ? 0 : loop->max_trips / factor + 1;
    IrValue *again = ir_bool(s->module, true);
    ir_loop_while(&b, batches, again);
    for (uint32_t k = 0; k < factor; k++)
        again = round_run_if(&b, again, round, carried);
    ir_end_loop(&b, batches, again, carried);
    round_replace_loop(loop, carried);
}

// ---- Choosing ----------------------------------------------------------------------------------

static bool has_pure_header(const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    for (const IrInst *inst = header->first; inst != header->last; inst = inst->next) {
        if (!ir_is_pure(inst))
            return false;
    }
    return true;
}

static bool holds(const IrInst *inst, IrOp op)
{
    return ir_contains(inst->regions[0], op) || ir_contains(inst->regions[1], op);
}

static bool has_few_threads(const Shader *s)
{
    const gpuc_launch_desc *launch = s->options->launch;
    if (s->kernel->axes > 0 || !launch)
        return s->kernel->axes > 0 && s->forecast.iterations <= FEW_THREADS;
    double threads = 1;
    for (size_t k = 0; k < MAX_FORALL_AXES; k++)
        threads *= (double)launch->grid[k] * (double)launch->block[k];
    return threads <= FEW_THREADS;
}

// The factor that keeps an innermost loop within its share of the driver's budget, as far as the
// limits on code allow. A module for an unseen device only detects a cap.
static uint32_t stretch_factor(Unroller *u, const IrInst *loop, uint64_t share)
{
    Shader *s = u->shader;
    if (s->options->profile.loop_cap == 0 || !s->options->launch)
        return 1;
    uint64_t trips = forecast_trips(s, loop), price = forecast_code(loop);
    // A bound that is far out of reach is either a mere safeguard or a lost cause.
    if (trips / OUT_OF_REACH > (share + 1) * (u->spare_code / price + 1))
        trips = 0;
    if (trips == 0 && has_few_threads(s) && !holds(loop, IR_BARRIER)) {
        trips = PRESUMED_TRIPS;
        price *= PRESUMED_PRICE;
    }
    uint32_t factor = 1;
    while (trips / factor >= share && factor < trips && price * (2 * factor - 1) <= u->spare_code)
        factor *= 2;
    u->spare_code -= price * (factor - 1);
    return factor;
}

static uint64_t count_branches(const IrInst *loop)
{
    uint64_t count = 0;
    for (size_t k = 0; k < loop->region_count; k++) {
        IR_FOR_EACH (inst, loop->regions[k])
            count += inst->op == IR_IF;
    }
    return count;
}

// Gives the factor that is wanted for speed if there is room for it, and at least `stretch`.
static uint32_t afford(Unroller *u, const IrInst *loop, uint64_t wanted, uint32_t stretch)
{
    if (!u->shader->is_heavy || wanted <= stretch ||
        wanted * count_branches(loop) > MAX_LOOP_BRANCHES ||
        (wanted - stretch) * forecast_code(loop) > u->spare_code)
        return stretch;
    u->spare_code -= (wanted - stretch) * forecast_code(loop);
    return (uint32_t)wanted;
}

static void unroll(Unroller *u, IrInst *loop, uint64_t share)
{
    Shader *s = u->shader;
    uint32_t stretch = stretch_factor(u, loop, share), factor = stretch;
    uint64_t code = forecast_code(loop), trips;
    uint64_t for_speed = code <= MAX_UNROLLED_CODE ? s->tuning.unroll : 1;
    CountedLoop counted;
    bool is_counted = forecast_is_counted(loop, &counted) && has_pure_header(loop);
    if (is_counted && forecast_constant_trips(loop, &counted, &trips)) {
        bool is_short = trips <= MAX_FLAT_TRIPS && trips * code <= MAX_FLAT_CODE;
        factor = afford(u, loop, is_short ? trips : for_speed, stretch);
        if (factor > 1)
            unroll_constant(s, loop, &counted, trips, factor);
    } else if (is_counted && !counted.inclusive && stretch == 1) {
        factor = afford(u, loop, for_speed, stretch);
        if (factor > 1)
            unroll_counted(s, loop, &counted, factor);
    } else if (loop_can_idle(loop)) {
        factor = afford(u, loop, s->tuning.idle_rounds, stretch);
        if (factor > 1)
            loop_make_idle(s, loop, factor);
    } else if (factor > 1) {
        unroll_guarded(s, loop, factor);
    }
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

static uint64_t divide_among(uint64_t budget, uint64_t loops)
{
    return loops > 1 ? budget / loops : budget;
}

// `share` is the number of rounds that each of those loops may spend.
static void unroll_region(Unroller *u, IrRegion *region, uint64_t share)
{
    for (IrInst *inst = region->first, *next; inst; inst = next) {
        next = inst->next;
        ir_resolve_operands(inst);
        uint64_t inner = share;
        if (inst->op == IR_LOOP) {
            uint64_t loops =
                count_loops(inst->regions[IR_HEADER]) + count_loops(inst->regions[IR_BODY]);
            inner = divide_among(divide_among(share, forecast_trips(u->shader, inst)), loops);
            inner -= inner < TEST_ROUNDS ? inner : TEST_ROUNDS;
        }
        for (size_t k = 0; k < inst->region_count; k++)
            unroll_region(u, inst->regions[k], inner);
        if (inst->op == IR_LOOP && !holds(inst, IR_LOOP))
            unroll(u, inst, share);
    }
}

void shader_unroll_loops(Shader *s)
{
    uint32_t cap = s->options->profile.loop_cap;
    IrRegion *body = s->func->body;
    unroll_region(&(Unroller){s, MAX_ADDED_CODE}, body,
                  divide_among(cap - cap / SPARE_SHARE, count_loops(body)));
    pass_remove_dead(s->module, s->func);
}
