// Lays the lanes of a gang along the loops of an iteration, whose other code stays scalar. Each
// lane takes one trip, and has its own part of every accumulator. The parts are folded after the
// loop, in a fixed order.
#include "passes/loop_body.h"
#include "schedule/schedule.h"
#include "schedule/splitting.h"
#include "schedule/traffic.h"

enum {
    FEW_TRIPS = 10
};

// What the loop carried.
typedef struct {
    IrValue *first;
    LoopStep step; // of an induction variable
    IrOp op;       // of an accumulator
    size_t part;   // 1 + its place among the accumulators; 0 for an induction variable
} SplitValue;

typedef struct {
    IrBuilder b;
    uint32_t lanes;
    const IrRegion *iteration;
    SplitValue *values;
    size_t value_count;
    size_t accumulators;
    IrValue *trips;
    // What the new loops carry: the trips that are done, then each vector's accumulators.
    IrValue **carried;
} LoopSplitter;

static IrValue **part_of(const LoopSplitter *l, const SplitValue *value, uint32_t vector)
{
    return &l->carried[vector * l->accumulators + value->part];
}

static IrValue *induction_after(LoopSplitter *l, const SplitValue *value, IrValue *trips)
{
    return value->step.kind == STEP_NONE
               ? value->first
               : induction_advance(&l->b, value->first, value->step, trips);
}

// Runs a trip in each lane, or in each for which `condition` holds if there is one.
static void run_vector(LoopSplitter *l, uint32_t vector, IrValue *condition)
{
    IrBuilder *b = &l->b;
    IrValue *lane = ir_as_unsigned(b, ir_thread(b, THREAD_LANE_ID, 0));
    IrValue *trip = ir_binary_int(b, IR_ADD, ir_binary(b, IR_ADD, l->carried[0], lane),
                                  (int64_t)vector * l->lanes);
    IrValue **state = arena_array(b->module->arena, IrValue *, l->value_count);
    for (size_t k = 0; k < l->value_count; k++) {
        const SplitValue *value = &l->values[k];
        state[k] = value->part ? *part_of(l, value, vector) : induction_after(l, value, trip);
    }
    if (condition)
        iteration_run_if(b, condition, l->iteration, state);
    else
        iteration_run(b, l->iteration, state);
    for (size_t k = 0; k < l->value_count; k++) {
        if (l->values[k].part)
            *part_of(l, &l->values[k], vector) = state[k];
    }
}

// Several vectors hide the latency of an accumulator. Afterwards the first has all their parts.
static void write_whole_vectors(LoopSplitter *l, uint32_t vectors)
{
    IrBuilder *b = &l->b;
    uint32_t width = vectors * l->lanes;
    IrValue *end = ir_binary_int(b, IR_AND, l->trips, -(int64_t)width);
    IrInst *loop = ir_begin_loop(b, l->carried, 1 + vectors * l->accumulators);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, l->carried[0], end));
    for (uint32_t vector = 0; vector < vectors; vector++)
        run_vector(l, vector, NULL);
    l->carried[0] = ir_binary_int(b, IR_ADD, l->carried[0], width);
    ir_end_loop(b, loop, ir_bool(b->module, true), l->carried);

    for (const SplitValue *value = l->values; value < l->values + l->value_count; value++) {
        for (uint32_t half = vectors / 2; value->part && half > 0; half /= 2) {
            for (uint32_t k = 0; k < half; k++)
                *part_of(l, value, k) =
                    ir_binary(b, value->op, *part_of(l, value, k), *part_of(l, value, k + half));
        }
    }
}

static void write_rest(LoopSplitter *l)
{
    IrBuilder *b = &l->b;
    IrInst *loop = ir_begin_loop(b, l->carried, 1 + l->accumulators);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, l->carried[0], l->trips));
    IrValue *left = ir_binary(b, IR_SUB, l->trips, l->carried[0]);
    left = ir_binary_int(b, IR_MIN, left, l->lanes);
    run_vector(l, 0,
               ir_binary(b, IR_LT, ir_thread(b, THREAD_LANE_ID, 0), ir_cast(b, SCALAR_I32, left)));
    l->carried[0] = ir_binary(b, IR_ADD, l->carried[0], left);
    ir_end_loop(b, loop, ir_bool(b->module, true), l->carried);
}

// The value from before the loop must count once in a sum.
static IrValue *first_part(const IrBuilder *b, const SplitValue *value)
{
    if (value->op != IR_ADD)
        return value->first;
    return scalar_is_float(value->first->type) ? ir_float_like(b, value->first, -0.0)
                                               : ir_integer_like(b, value->first, 0);
}

static IrValue *final_value(LoopSplitter *l, const SplitValue *value)
{
    if (!value->part)
        return induction_after(l, value, l->trips);
    WarpOp op = value->op == IR_ADD ? WARP_SUM : value->op == IR_MIN ? WARP_MIN : WARP_MAX;
    IrValue *folded = ir_warp(&l->b, op, *part_of(l, value, 0), NULL);
    return op == WARP_SUM ? ir_binary(&l->b, IR_ADD, value->first, folded) : folded;
}

static IrValue **write_split(LoopSplitter *l, uint32_t vectors)
{
    l->carried[0] = ir_u32(&l->b, 0);
    for (const SplitValue *value = l->values; value < l->values + l->value_count; value++) {
        for (uint32_t vector = 0; value->part && vector < vectors; vector++)
            *part_of(l, value, vector) = first_part(&l->b, value);
    }
    write_whole_vectors(l, vectors);
    write_rest(l);
    IrValue **results = arena_array(l->b.module->arena, IrValue *, l->value_count);
    for (size_t k = 0; k < l->value_count; k++)
        results[k] = final_value(l, &l->values[k]);
    return results;
}

static IrValue **write_unsplit(LoopSplitter *l)
{
    IrBuilder *b = &l->b;
    IrValue **carried = arena_array(b->module->arena, IrValue *, 1 + l->value_count);
    carried[0] = ir_u32(b, 0);
    for (size_t k = 0; k < l->value_count; k++)
        carried[1 + k] = l->values[k].first;
    IrInst *loop = ir_begin_loop(b, carried, 1 + l->value_count);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, carried[0], l->trips));
    iteration_run(b, l->iteration, carried + 1);
    carried[0] = ir_binary_int(b, IR_ADD, carried[0], 1);
    ir_end_loop(b, loop, ir_bool(b->module, true), carried);
    return carried + 1;
}

// A few trips, as in a short row of a sparse matrix, do not repay a gather and the fold.
static IrValue **write_either(LoopSplitter *l, uint32_t vectors)
{
    IrBuilder *b = &l->b;
    IrInst *branch = ir_emit(b, IR_IF, ir_binary_int(b, IR_LE, l->trips, FEW_TRIPS));
    IrValue **results = NULL;
    for (size_t arm = IR_THEN; arm <= IR_ELSE; arm++) {
        ir_enter(b, branch->regions[arm]);
        results = arm == IR_THEN ? write_unsplit(l) : write_split(l, vectors);
        ir_emit_list(b, IR_YIELD, results, l->value_count);
    }
    ir_continue_after(b, branch);
    for (size_t k = 0; k < l->value_count; k++)
        results[k] = ir_add_result(b->module, branch, results[k]->type, NULL);
    return results;
}

static bool has_gather(const Shader *s, const IrInst *loop)
{
    Affine affine = affine_create(s->arena, SIDE_DEVICE);
    IR_FOR_EACH (inst, loop->regions[IR_BODY]) {
        if (ir_accesses_buffer(inst) &&
            !poly_is_constant(traffic_stride(&affine, inst, (Heading){.loop = loop})))
            return true;
    }
    return false;
}

static void split_loop(Shader *s, IrInst *loop, uint32_t lanes, uint32_t vectors)
{
    size_t count = loop->results.count;
    LoopSplitter l = {ir_builder_before(s->module, loop, SIDE_DEVICE), lanes,
                      .values = arena_array(s->arena, SplitValue, count), count,
                      .carried = arena_array(s->arena, IrValue *, 1 + vectors * count)};
    LoopCounter counter;
    loop_counter(loop, &counter);
    l.trips = loop_count_trips(&l.b, &counter);
    for (size_t k = 0; k < count; k++) {
        SplitValue *value = &l.values[k];
        *value = (SplitValue){ir_operand(loop, k), .step = loop_step(loop, k)};
        if (splitting_classify(loop, k, &value->op) == CARRIED_ACCUMULATOR)
            value->part = ++l.accumulators;
    }
    bool gathers = has_gather(s, loop);
    l.iteration = loop_take_iteration(&l.b, loop, false);
    loop_replace(loop, gathers && !l.trips->is_constant ? write_either(&l, vectors)
                                                        : write_split(&l, vectors));
}

void schedule_split_between_lanes(Shader *s, const Schedule *schedule)
{
    IrInsts loops = {0};
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_LOOP)
            vec_push(s->arena, &loops, inst);
    }
    for (size_t k = 0; k < loops.count; k++) {
        const LoopSchedule *choice = &schedule->loops.items[k];
        if (!choice->is_split)
            continue;
        if (choice->is_scanned)
            schedule_scan_between_lanes(s, loops.items[k], schedule->gang.lanes);
        else
            split_loop(s, loops.items[k], schedule->gang.lanes, choice->factor);
        ir_resolve_region(s->func->body);
    }
}
