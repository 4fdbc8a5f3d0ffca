// Finds what it would gain and cost to jam several iterations of a `forall` together.
#include <stdlib.h>

#include "analysis/affine.h"
#include "analysis/cost.h"
#include "analysis/loops.h"
#include "analysis/uniformity.h"
#include "legalize/faults.h"
#include "schedule/scheduler.h"

enum {
    // In arithmetic instructions.
    THREAD_TIME = 16,
    ACCESS_TIME = 32,
    WORTHWHILE_SHARE = 5,
    MAX_NEAR_STRIDE = 4,
    SIZE_OF_PREDICATION = 4, // in each copy of a loop's body
};

typedef struct {
    const Scheduler *scheduler;
    Uniformity uniformity;
    Affine affine;
    Axes all_axes;
    bool *loaded; // by the function's parameter
    bool may_fault;
    uint64_t time;
    uint64_t saved_time; // by a tile
    Survey survey;
} Surveyor;

// Where a region stands.
typedef struct {
    Axes axes;       // along which it differs whether the region runs
    uint64_t copies; // that unrolling makes of it
    uint64_t runs;   // at most, in one iteration of the `forall`
    bool in_loop;
    bool in_branch;
    bool is_predicated;
} Nesting;

static void survey_region(Surveyor *v, const IrRegion *region, Nesting at);

static void add_branches(Surveyor *v, Nesting at, Axes axes, uint64_t count)
{
    v->survey.branches[axes] += at.copies * count;
    v->survey.branches_in_loops[axes] += at.in_loop ? at.copies * count : 0;
}

// ---- Accesses ----------------------------------------------------------------------------------

// Whether neighbours along the first axis touch one element, or elements that are close together.
static bool is_near(Surveyor *v, const IrInst *access)
{
    const Shader *s = v->scheduler->shader;
    Axes axes = 0;
    for (size_t k = 1; k < ir_access_values(access); k++)
        axes |= uniformity_axes(&v->uniformity, ir_operand(access, k));
    if (!(axes & 1))
        return true;
    Poly stride = affine_stride(&v->affine, affine_index(&v->affine, access),
                                s->func->body->parameters.items[0], poly_constant(s->arena, 1));
    return !faults_are_possible(s, access) && poly_is_constant(stride) &&
           llabs(poly_offset(stride)) <= MAX_NEAR_STRIDE;
}

// A tile saves about half of the accesses that are next to each other.
static void survey_buffer_access(Surveyor *v, const IrInst *access, Nesting at)
{
    Survey *survey = &v->survey;
    v->time += at.copies * ACCESS_TIME;
    if (!at.in_loop && !at.in_branch && is_near(v, access))
        v->saved_time += at.copies * ACCESS_TIME / 2;
    if (access->op != IR_LOAD)
        return;
    const IrValue *buffer = ir_access_array(access);
    if (uniformity_axes(&v->uniformity, buffer) != 0) {
        // It is written too. Out of step, the second of two equal iterations would read what the
        // first has written.
        survey->is_idempotent &= at.axes == 0;
        return;
    }
    survey->shares_loads |=
        at.in_loop && (at.axes | uniformity_of_inst(&v->uniformity, access)) != v->all_axes;
    survey->reads_a_window |= v->loaded[buffer->position] || at.copies > 1;
    v->loaded[buffer->position] = true;
}

// ---- Loops -------------------------------------------------------------------------------------

static uint64_t count_copies(const IrInst *loop, LoopSchedule unroll)
{
    switch (unroll.kind) {
    case UNROLL_CONSTANT:
        return unroll.factor + loop_trip_count(loop).most % unroll.factor;
    case UNROLL_COUNTED:
        return 2 * (uint64_t)unroll.factor - 1;
    case UNROLL_NONE:
    case UNROLL_FULLY:
    case UNROLL_PREDICATED:
    case UNROLL_GUARDED:
        break;
    }
    return unroll.factor;
}

static void survey_loop(Surveyor *v, const IrInst *loop, Nesting at)
{
    Survey *survey = &v->survey;
    LoopSchedule unroll = v->scheduler->schedule->loops.items[loop->scratch];
    uint64_t trips = loop->max_trips > 0 ? cost_product(loop->max_trips, 1) : COST_LIMIT;
    Nesting inside = at;
    inside.copies *= count_copies(loop, unroll);
    inside.runs = cost_product(at.runs, trips);
    if (unroll.kind != UNROLL_FULLY) {
        Axes exit = at.axes | uniformity_of_exit(&v->uniformity, loop);
        inside.in_loop = true;
        inside.is_predicated = unroll.kind == UNROLL_PREDICATED;
        inside.axes = inside.is_predicated ? at.axes : exit;
        survey->has_loops = true;
        survey->has_divergent_loop |= inside.axes != 0;
        survey->trips += cost_product(at.runs, (trips + unroll.factor - 1) / unroll.factor);
        survey->size[exit] +=
            inside.is_predicated ? inside.copies * SIZE_OF_PREDICATION : at.copies;
        if (unroll.kind == UNROLL_COUNTED)
            add_branches(v, at, exit, unroll.factor - 1);
        if (unroll.kind == UNROLL_GUARDED)
            add_branches(v, inside, exit, 2);
    }
    survey_region(v, loop->regions[IR_HEADER], inside);
    survey_region(v, loop->regions[IR_BODY], inside);
}

// ---- The walk ----------------------------------------------------------------------------------

static void survey_inst(Surveyor *v, const IrInst *inst, Nesting at)
{
    const Shader *s = v->scheduler->shader;
    Survey *survey = &v->survey;
    Axes axes = at.axes | uniformity_of_inst(&v->uniformity, inst);
    // Each iteration has its own note of faults, so it repeats even the checks that all share.
    FaultCost checks = faults_cost(s, inst);
    bool may_fault = faults_are_possible(s, inst);
    v->may_fault |= may_fault;
    v->time += at.copies * checks.size;
    survey->size[may_fault ? v->all_axes : axes] += at.copies * checks.size;
    uint64_t size = legalize_size(s, inst);
    survey->size[axes] += at.copies * size;
    add_branches(v, at, axes, checks.branches + (inst->op == IR_IF && !at.is_predicated));

    survey->hides_a_loop |=
        (inst->op == IR_REM || inst->op == IR_ATOMIC) && scalar_is_float(ir_result(inst)->type);
    survey->is_idempotent &= inst->op != IR_ATOMIC && inst->op != IR_ACCUMULATE;
    if (inst->op == IR_CLEAR || inst->op == IR_COPY)
        survey->trips += cost_product(at.runs, ir_operand(inst, 0)->array->capacity);
    if (ir_accesses_buffer(inst))
        survey_buffer_access(v, inst, at);
    else if (inst->op != IR_IF)
        v->time += at.copies * size;

    at.axes = axes;
    at.in_branch = true;
    for (size_t k = 0; k < inst->region_count; k++)
        survey_region(v, inst->regions[k], at);
}

static void survey_region(Surveyor *v, const IrRegion *region, Nesting at)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        if (inst->op == IR_LOOP)
            survey_loop(v, inst, at);
        else
            survey_inst(v, inst, at);
    }
}

Survey survey_iteration(const Scheduler *c)
{
    const Shader *s = c->shader;
    const IrRegion *body = s->func->body;
    // A tile saves the starting of threads in any case.
    Surveyor v = {c,
                  uniformity_find(s->arena, body, AMONG_ITERATIONS, s->kernel->axes),
                  affine_create(s->arena, SIDE_DEVICE),
                  (1U << s->kernel->axes) - 1,
                  arena_array(s->arena, bool, body->parameters.count),
                  .time = THREAD_TIME,
                  .saved_time = THREAD_TIME,
                  .survey.is_idempotent = true};
    const Nesting top = {.copies = 1, .runs = 1};
    survey_region(&v, body, top);
    if (v.may_fault) {
        v.time += FAULT_REPORT_SIZE;
        v.survey.size[v.all_axes] += FAULT_REPORT_SIZE;
        v.survey.trips += FAULT_REPORT_TRIPS;
        add_branches(&v, top, v.all_axes, 1);
    }
    v.survey.has_divergent_loop |= v.survey.hides_a_loop;
    v.survey.is_streaming = v.saved_time * WORTHWHILE_SHARE >= v.time || c->tuning.min_work == 0;
    return v.survey;
}

uint64_t survey_size(const Survey *survey, const uint32_t tile[MAX_FORALL_AXES])
{
    uint64_t size = 0;
    for (unsigned axes = 0; axes < AXIS_SETS; axes++) {
        uint64_t copies = 1;
        for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
            copies *= axes >> k & 1 ? tile[k] : 1;
        size += copies * survey->size[axes];
    }
    return size;
}
