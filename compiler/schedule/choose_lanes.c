// Chooses what the lanes of the CPU device's vectors take: iterations of the `forall`, trips of its
// loops, or nothing. It estimates the time of each, and takes the least.
#include <math.h>
#include <stdlib.h>

#include "analysis/accumulators.h"
#include "analysis/uniformity.h"
#include "schedule/scheduler.h"
#include "schedule/splitting.h"
#include "schedule/traffic.h"

// Times are in instructions.
enum {
    PRESUMED_TRIPS = 32,
    SHUFFLE_TIME = 2,
    // For each lane.
    GATHER_TIME = 2,
    SCATTER_TIME = 4,
    UPDATE_TIME = 2,
    // Of a loop whose trips the lanes take.
    SPLIT_TIME = 8,
    FOLD_TIME = 10,
    SCAN_TIME = 12,       // for each vector
    MAX_SPLIT_SIZE = 160, // of the vectors that one pass of such a loop takes
    FEW_ELEMENTS = 8,
};

typedef struct {
    Scheduler *scheduler;
    Affine affine;
    uint32_t lanes;
    bool may_split;
    bool keeps_float_order;
    bool scans_floats;
    bool has_unknown_trips;
} LaneChooser;

// ---- Time --------------------------------------------------------------------------------------

static double likely_trips(LaneChooser *l, const IrInst *loop)
{
    const Scheduler *c = l->scheduler;
    uint64_t trips = estimate_trips(c->estimate, c->shader, c->launch, loop);
    l->has_unknown_trips |= trips == 0;
    return trips > 0 ? (double)trips : c->shader->kernel->has_tasks ? TASK_TRIPS : PRESUMED_TRIPS;
}

static double access_time(LaneChooser *l, const IrInst *access, Heading heading)
{
    double fields = (double)ir_access_field_count(access);
    if (access->op == IR_ATOMIC)
        return UPDATE_TIME * l->lanes;
    const IrArrayType *array = ir_access_array(access)->array;
    Poly stride = traffic_stride(&l->affine, access, heading);
    bool is_dense =
        array->space == SPACE_BUFFER ? array->field_count == 1 : array->contents != NULL;
    if (poly_is_constant(stride) && llabs(poly_offset(stride)) <= is_dense)
        return fields;
    int64_t step = traffic_interleaving(access, stride, l->lanes);
    if (step > 0)
        return fields * SHUFFLE_TIME + (double)step;
    return fields * l->lanes * (access->op == IR_LOAD ? GATHER_TIME : SCATTER_TIME);
}

// Without its regions. A null heading stands for scalar code.
static double own_time(LaneChooser *l, const IrInst *inst, const Heading *heading)
{
    if (!ir_is_access(inst->op))
        return (double)legalize_size(l->scheduler->shader, inst);
    return heading ? access_time(l, inst, *heading) : (double)ir_access_field_count(inst);
}

static double region_time(LaneChooser *l, const IrRegion *region, const Heading *heading);

static double inner_time(LaneChooser *l, const IrInst *inst, const Heading *heading)
{
    double time = 0;
    for (size_t k = 0; k < inst->region_count; k++)
        time += region_time(l, inst->regions[k], heading);
    return time;
}

static double region_time(LaneChooser *l, const IrRegion *region, const Heading *heading)
{
    double time = 0;
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        double runs = inst->op == IR_LOOP ? likely_trips(l, inst) : 1;
        time += own_time(l, inst, heading) + runs * inner_time(l, inst, heading);
    }
    return time;
}

static double vectors_for(const LaneChooser *l, double count)
{
    return ceil(count / l->lanes);
}

// ---- Along loops -------------------------------------------------------------------------------

static bool can_split(const LaneChooser *l, const IrInst *loop)
{
    if (!l->may_split || !splitting_is_possible(loop, l->keeps_float_order))
        return false;
    for (size_t k = 0; k < loop->results.count; k++) {
        IrOp op;
        CarriedKind kind = splitting_classify(loop, k, &op);
        bool folds = kind == CARRIED_ACCUMULATOR && (op == IR_ADD || op == IR_MIN || op == IR_MAX);
        if (kind != CARRIED_INDUCTION && !folds)
            return false;
    }
    return true;
}

// Only an array method's own loops may group floats anew. A scan keeps neighbours together, so that
// they still cancel.
static bool can_scan(const LaneChooser *l, const IrInst *loop)
{
    const Shader *s = l->scheduler->shader;
    bool regroups = l->scans_floats && loop->parent == s->func->body;
    if (!l->may_split || !splitting_suits_accesses(loop))
        return false;
    for (size_t k = 0; k < loop->results.count; k++) {
        IrOp op;
        ScalarType type = ir_operand(loop, k)->type;
        if (splitting_classify(loop, k, &op) != CARRIED_INDUCTION &&
            (!loop_running_total(loop, k) || scalar_bits(type) < 32 ||
             (scalar_is_float(type) && !regroups)))
            return false;
    }
    return true;
}

// Infinite if it cannot be split.
static double time_if_split(LaneChooser *l, const IrInst *loop, double runs)
{
    bool folds = can_split(l, loop);
    if (!folds && !can_scan(l, loop))
        return INFINITY;
    double totals = (double)(loop->results.count - 1);
    double pass = inner_time(l, loop, &(Heading){.loop = loop});
    if (folds)
        return vectors_for(l, runs) * pass + SPLIT_TIME + FOLD_TIME * totals;
    return vectors_for(l, runs) * (pass + SCAN_TIME * totals) + SPLIT_TIME +
           inner_time(l, loop, NULL) * l->lanes / 2;
}

// The time of scalar code in which the loops that gain by it are split. Those go to `split_loops`.
static double time_along_loops(LaneChooser *l, const IrRegion *region)
{
    Scheduler *c = l->scheduler;
    double time = 0;
    for (IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        size_t earlier = c->split_loops.count;
        double runs = inst->op == IR_LOOP ? likely_trips(l, inst) : 1, inside = 0;
        for (size_t k = 0; k < inst->region_count; k++)
            inside += runs * time_along_loops(l, inst->regions[k]);
        if (inst->op == IR_LOOP) {
            double split = time_if_split(l, inst, runs);
            if (split < inside) {
                c->split_loops.count = earlier;
                vec_push(c->shader->arena, &c->split_loops, inst);
                inside = split;
            }
        }
        time += own_time(l, inst, NULL) + inside;
    }
    return time;
}

static uint32_t count_vectors(LaneChooser *l, const IrInst *loop)
{
    const Scheduler *c = l->scheduler;
    uint64_t size = 0;
    IR_FOR_EACH (inst, loop->regions[IR_BODY])
        size += legalize_size(c->shader, inst);
    uint32_t vectors = c->tuning.split_vectors;
    while (vectors > 1 &&
           (vectors * size > MAX_SPLIT_SIZE || vectors * l->lanes > likely_trips(l, loop)))
        vectors /= 2;
    return vectors;
}

static void list_loops(LaneChooser *l)
{
    const Scheduler *c = l->scheduler;
    size_t split = 0;
    IR_FOR_EACH (inst, c->shader->func->body) {
        if (inst->op != IR_LOOP)
            continue;
        bool is_split = split < c->split_loops.count && c->split_loops.items[split] == inst;
        split += is_split;
        vec_push(c->shader->kept, &c->schedule->loops,
                 (LoopSchedule){inst->span, UNROLL_NONE, is_split ? count_vectors(l, inst) : 1,
                                is_split, is_split && !can_split(l, inst)});
    }
}

// ---- The choice --------------------------------------------------------------------------------

// Whether one has 64 bits and may differ between lanes, as it may in any loop that they share.
static bool has_wide_vector(const Uniformity *u, const IrRegion *body, const IrValues *values)
{
    for (size_t k = 0; k < values->count; k++) {
        const IrValue *value = values->items[k];
        bool is_nested = value->inst && value->inst->parent != body;
        if (!value->array && scalar_bits(value->type) == 64 &&
            (is_nested || uniformity_axes(u, value)))
            return true;
    }
    return false;
}

// A vector that is wider than a register is slower than scalar code, unless it is only a term that
// is widened for a sum. The size of a warp is the device's, though, whatever the kernel's types.
static uint32_t count_lanes(const Shader *s)
{
    const IrRegion *body = s->func->body;
    uint32_t lanes = s->options->profile.subgroup_size, axes = s->kernel->axes;
    if (shader_sees_warps(s))
        return lanes;
    Uniformity u = uniformity_find(s->arena, body, axes ? AMONG_ITERATIONS : AMONG_THREADS, axes);
    IR_FOR_EACH (inst, body) {
        bool is_sum = inst->op == IR_ACCUMULATE &&
                      (inst->access.reduction == ARITH_ADD || inst->access.reduction == ARITH_SUB);
        if ((!is_sum && has_wide_vector(&u, body, &inst->operands)) ||
            (inst->op != IR_CAST && has_wide_vector(&u, body, &inst->results)))
            return lanes / 2;
    }
    return lanes;
}

// Every lane would need a copy of its own.
static bool has_large_float_target(const Shader *s)
{
    for (uint32_t k = 0; k < s->desc.reduction_count; k++) {
        const gpuc_reduction *target = &s->desc.reductions[k];
        if (target->count > FEW_ELEMENTS && scalar_is_float((ScalarType)target->type))
            return true;
    }
    return false;
}

static double time_across(LaneChooser *l)
{
    const Scheduler *c = l->scheduler;
    const IrRegion *body = c->shader->func->body;
    double row = (double)c->estimate->counts[0];
    return region_time(l, body, &(Heading){.variable = body->parameters.items[0]}) *
           vectors_for(l, row) / row;
}

// Tasks go their own ways, and each is worth a block.
static IterationTime choose_for_tasks(LaneChooser *l)
{
    Scheduler *c = l->scheduler;
    Gang *gang = &c->schedule->gang;
    l->scans_floats = !l->keeps_float_order;
    l->keeps_float_order = true;
    time_along_loops(l, c->shader->func->body);
    gang->lies_along_loops = c->split_loops.count > 0;
    if (gang->lies_along_loops) {
        gang->lanes = l->lanes;
        list_loops(l);
    }
    c->split_loops.count = 0;
    return (IterationTime){c->tuning.block_work + 1.0, false};
}

IterationTime scheduler_choose_lanes(Scheduler *c, bool keeps_float_order)
{
    const Shader *s = c->shader;
    const IrRegion *body = s->func->body;
    Gang *gang = &c->schedule->gang;
    LaneChooser l = {c, affine_create(s->arena, SIDE_DEVICE), count_lanes(s),
                     !ir_contains(body, IR_ATOMIC), .keeps_float_order = keeps_float_order};
    double scalar = region_time(&l, body, NULL) + 1;
    gang->lanes = s->kernel->axes == 0 ? l.lanes : 1;
    if (!c->schedule->is_tuned || s->kernel->axes == 0)
        return (IterationTime){scalar / gang->lanes, l.has_unknown_trips};

    if (s->kernel->has_tasks)
        return choose_for_tasks(&l);
    if (scheduler_choose_panels(c, l.lanes)) {
        gang->lanes = l.lanes;
        return (IterationTime){scalar / l.lanes, l.has_unknown_trips};
    }
    bool forces_lanes = c->tuning.min_work == 0;
    double across = has_large_float_target(s) && !forces_lanes ? scalar : time_across(&l);
    double along = time_along_loops(&l, body) + 1, time = scalar;
    // Iterations side by side keep the order of sums and can be tiled, so they win a close race.
    gang->lies_along_loops = c->split_loops.count > 0 && along < 0.75 * across;
    if (gang->lies_along_loops || across < scalar || forces_lanes) {
        gang->lanes = l.lanes;
        time = gang->lies_along_loops ? along : across;
    }
    if (gang->lies_along_loops)
        list_loops(&l);
    c->split_loops.count = 0;
    return (IterationTime){time, l.has_unknown_trips};
}
