// Lays the lanes of a gang along a loop with running totals. Each lane takes one trip, and gets its
// total by a scan of the terms in the lanes before it. The last few trips stay scalar.
#include "passes/loop_body.h"
#include "schedule/schedule.h"
#include "schedule/splitting.h"

typedef struct {
    IrValue *first;
    bool is_total;
    LoopStep step; // of an induction variable
} ScannedValue;

typedef struct {
    IrBuilder b;
    Arena *arena;
    uint32_t lanes;
    const IrRegion *iteration;
    ScannedValue *values;
    size_t count;
    // What the new loops carry: the trips that are done, then a place for each of the values. Only
    // the totals use theirs.
    IrValue **carried;
} LoopScanner;

// `combined`, but `own` in the lanes below `distance`.
static IrValue *from_lane_on(IrBuilder *b, uint32_t distance, IrValue *combined, IrValue *own)
{
    IrValue *lane = ir_thread(b, THREAD_LANE_ID, 0);
    return ir_select(b, ir_binary_int(b, IR_LT, lane, distance), own, combined);
}

// The lanes below `distance` get any other's.
static IrValue *from_earlier_lane(IrBuilder *b, IrValue *value, uint32_t distance, uint32_t lanes)
{
    IrValue *lane = ir_binary_int(b, IR_SUB, ir_thread(b, THREAD_LANE_ID, 0), distance);
    return ir_warp(b, WARP_SHUFFLE, value, ir_binary_int(b, IR_AND, lane, lanes - 1));
}

// `step` combines the stand-in for a lane's total with its term. This puts the total in its place,
// and gives the one that follows the last lane.
static IrValue *scan_terms(const LoopScanner *l, IrValue *stand_in, IrInst *step, IrValue *start)
{
    IrValue *sums = ir_operand(step, ir_operand(step, 0) == stand_in);
    IrInst *first_use = stand_in->inst->next;
    for (IrInst *inst = first_use; inst != step; inst = inst->next)
        first_use = inst == sums->inst ? inst->next : first_use;
    IrBuilder before = ir_builder_before(l->b.module, first_use, SIDE_DEVICE), *b = &before;
    for (uint32_t distance = 1; distance < l->lanes; distance *= 2) {
        IrValue *earlier = from_earlier_lane(b, sums, distance, l->lanes);
        sums = from_lane_on(b, distance, ir_binary(b, step->op, earlier, sums), sums);
    }
    IrValue *earlier = from_earlier_lane(b, sums, 1, l->lanes);
    stand_in->successor = from_lane_on(b, 1, ir_binary(b, step->op, start, earlier), start);
    ir_remove(stand_in->inst);
    IrValue *last = ir_integer(b->module, SCALAR_I32, l->lanes - 1);
    return ir_binary(b, step->op, start, ir_warp(b, WARP_SHUFFLE, sums, last));
}

static IrValue *value_at(LoopScanner *l, size_t k, IrValue *trip)
{
    const ScannedValue *value = &l->values[k];
    return value->is_total ? l->carried[1 + k]
           : value->step.kind == STEP_NONE
               ? value->first
               : induction_advance(&l->b, value->first, value->step, trip);
}

static IrValue **values_at(LoopScanner *l, IrValue *trip)
{
    IrValue **state = arena_array(l->arena, IrValue *, l->count);
    for (size_t k = 0; k < l->count; k++)
        state[k] = value_at(l, k, trip);
    return state;
}

// A lane's totals are not known until the trip has its terms, so it is written with stand-ins.
static void run_vector(LoopScanner *l)
{
    IrBuilder *b = &l->b;
    IrValue *lane = ir_as_unsigned(b, ir_thread(b, THREAD_LANE_ID, 0));
    IrValue **before = values_at(l, ir_binary(b, IR_ADD, l->carried[0], lane));
    IrValue **after = arena_array(l->arena, IrValue *, l->count);
    for (size_t k = 0; k < l->count; k++)
        after[k] = before[k] =
            l->values[k].is_total ? ir_warp(b, WARP_MAX, before[k], NULL) : before[k];
    iteration_run(b, l->iteration, after);
    for (size_t k = 0; k < l->count; k++) {
        if (l->values[k].is_total)
            l->carried[1 + k] = scan_terms(l, before[k], after[k]->inst, l->carried[1 + k]);
    }
    l->carried[0] = ir_binary_int(b, IR_ADD, l->carried[0], l->lanes);
}

static void write_whole_vectors(LoopScanner *l, IrValue *trips)
{
    IrBuilder *b = &l->b;
    IrValue *end = ir_binary_int(b, IR_AND, trips, -(int64_t)l->lanes);
    IrInst *loop = ir_begin_loop(b, l->carried, 1 + l->count);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, l->carried[0], end));
    run_vector(l);
    ir_end_loop(b, loop, ir_bool(b->module, true), l->carried);
    // The lanes agree on a total, and this makes a scalar of it.
    for (size_t k = 0; k < l->count; k++) {
        if (l->values[k].is_total)
            l->carried[1 + k] = ir_warp(b, WARP_MAX, l->carried[1 + k], NULL);
    }
}

static void write_rest(LoopScanner *l, IrValue *trips)
{
    IrBuilder *b = &l->b;
    IrInst *loop = ir_begin_loop(b, l->carried, 1 + l->count);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, l->carried[0], trips));
    IrValue **state = values_at(l, l->carried[0]);
    iteration_run(b, l->iteration, state);
    for (size_t k = 0; k < l->count; k++)
        l->carried[1 + k] = l->values[k].is_total ? state[k] : l->carried[1 + k];
    l->carried[0] = ir_binary_int(b, IR_ADD, l->carried[0], 1);
    ir_end_loop(b, loop, ir_bool(b->module, true), l->carried);
}

void schedule_scan_between_lanes(Shader *s, IrInst *loop, uint32_t lanes)
{
    size_t count = loop->results.count;
    LoopScanner l = {ir_builder_before(s->module, loop, SIDE_DEVICE),
                     s->arena,
                     lanes,
                     .values = arena_array(s->arena, ScannedValue, count),
                     count,
                     loop_first_values(s->arena, loop, 1)};
    LoopCounter counter;
    loop_counter(loop, &counter);
    IrValue *trips = loop_count_trips(&l.b, &counter);
    for (size_t k = 0; k < count; k++) {
        IrOp op;
        l.values[k] = (ScannedValue){ir_operand(loop, k),
                                     splitting_classify(loop, k, &op) != CARRIED_INDUCTION,
                                     loop_step(loop, k)};
    }
    l.carried[0] = ir_u32(&l.b, 0);
    l.iteration = loop_take_iteration(&l.b, loop, false);
    write_whole_vectors(&l, trips);
    write_rest(&l, trips);
    loop_replace(loop, values_at(&l, trips));
}
