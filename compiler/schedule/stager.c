#include "schedule/stager.h"

#include <stdlib.h>

#include "analysis/cost.h"
#include "analysis/loops.h"
#include "legalize/faults.h"
#include "schedule/guards.h"
#include "schedule/slabs.h"

enum {
    FUEL = 64 // the instructions that go into an index
};

Stager stager_begin(const Scheduler *c)
{
    const Shader *s = c->shader;
    return (Stager){
        c, array_uses_find(s->arena, s->func), affine_create(s->arena, SIDE_DEVICE),
        .uniformity = uniformity_find(s->arena, s->func->body, AMONG_ITERATIONS, s->kernel->axes)};
}

bool stager_is_forced(const Stager *g)
{
    return g->scheduler->tuning.min_work == 0;
}

// ---- Which loads -------------------------------------------------------------------------------

static unsigned inputs_of(const Stager *g, const IrValue *value, unsigned *fuel)
{
    const Shader *s = g->scheduler->shader;
    if (value->is_constant)
        return 0;
    if (value->region == s->func->body)
        return value->position < s->kernel->axes ? 1U << value->position : 0;
    if (*fuel == 0)
        return BY_OTHER;
    (*fuel)--;
    if (g->loop && value->region == g->loop->regions[IR_HEADER]) {
        LoopStep step = loop_step(g->loop, value->position);
        return step_is_linear(step) ? BY_TRIP | inputs_of(g, step.amount, fuel) |
                                          inputs_of(g, ir_operand(g->loop, value->position), fuel)
                                    : BY_OTHER;
    }
    if (!value->inst)
        return g->staging.kind == STAGED_WINDOW ? BY_TRIP : BY_OTHER;
    if (!ir_is_pure(value->inst))
        return BY_OTHER;
    unsigned inputs = 0;
    for (size_t k = 0; k < value->inst->operands.count; k++)
        inputs |= inputs_of(g, ir_operand(value->inst, k), fuel);
    return inputs;
}

unsigned stager_inputs_of_access(const Stager *g, const IrInst *access)
{
    if (access->op != IR_LOAD || g->uses[ir_access_array(access)->position].written)
        return BY_OTHER;
    unsigned inputs = 0, fuel = FUEL;
    for (size_t k = 1; k < access->operands.count; k++)
        inputs |= inputs_of(g, ir_operand(access, k), &fuel);
    return inputs;
}

// Of those before it in program order.
static uint32_t count_like(const Stager *g, const IrInst *inst)
{
    const IrRegion *body = g->scheduler->shader->func->body;
    uint32_t count = 0;
    for (const IrInst *other = body->first; other != inst; other = ir_next(body, other))
        count += other->op == inst->op && ir_accesses_buffer(other) == ir_accesses_buffer(inst);
    return count;
}

bool stager_add_load(Stager *g, const IrInst *load, StagedLoad staged)
{
    uint32_t bytes = 0;
    for (size_t k = 0; k < load->results.count; k++)
        bytes += (uint32_t)scalar_size(slabs_cell_type(load->results.items[k]->type));
    if (g->staging.loads.count == MAX_STAGED)
        return false;
    staged.load = count_like(g, load);
    g->staged_bytes[g->staging.loads.count] = bytes;
    vec_push(g->scheduler->shader->kept, &g->staging.loads, staged);
    return true;
}

bool stager_runs_along_memory(Stager *g, const IrInst *load, Heading direction)
{
    Poly stride = traffic_stride(&g->affine, load, direction);
    return poly_is_constant(stride) && llabs(poly_offset(stride)) == 1;
}

Heading stager_along_axis(const Stager *g, uint32_t axis)
{
    return (Heading){.variable = g->scheduler->shader->func->body->parameters.items[axis]};
}

bool stager_list_loads_of_loop(Stager *g)
{
    const IrRegion *body = g->loop->regions[IR_BODY];
    IR_FOR_EACH (inst, body) {
        if (inst->op == IR_LOOP)
            return false;
        if (!ir_accesses_buffer(inst))
            continue;
        unsigned inputs = stager_inputs_of_access(g, inst);
        if (inst->parent != body || inputs & BY_OTHER)
            return false;
        StagedLoad staged = {.axis = inputs & ALONG_X ? 0 : inputs & ALONG_Y ? 1 : NO_AXIS};
        if (!(inputs & BY_TRIP))
            continue;
        staged.is_fetched_across =
            staged.axis == NO_AXIS ||
            !stager_runs_along_memory(g, inst, stager_along_axis(g, staged.axis));
        if ((inputs & ALONG_X && inputs & ALONG_Y) || !stager_add_load(g, inst, staged))
            return false;
        g->inputs |= inputs;
    }
    return g->staging.loads.count > 0;
}

// ---- Which loop --------------------------------------------------------------------------------

uint64_t stager_likely_trips(void *context, const IrInst *loop)
{
    const Scheduler *c = ((const Stager *)context)->scheduler;
    uint64_t trips = estimate_trips(c->estimate, c->shader, c->launch, loop);
    return trips > 0 ? trips : MIN_STREAM_TRIPS;
}

bool stager_is_uniform_count(const Stager *g)
{
    LoopCounter counter;
    unsigned fuel = FUEL;
    return loop_is_plain_count(g->loop, &counter) &&
           (inputs_of(g, counter.first, &fuel) | inputs_of(g, counter.end, &fuel)) == 0;
}

bool stager_can_fault(const Shader *s, const IrRegion *region)
{
    IR_FOR_EACH (inst, region) {
        if (faults_are_possible(s, inst))
            return true;
    }
    return false;
}

bool stager_find_loop(Stager *g)
{
    const Shader *s = g->scheduler->shader;
    const CostModel model = {cost_size, stager_likely_trips, g};
    uint64_t work = cost_of_region(&model, s->func->body);
    for (const IrInst *inst = s->func->body->first; inst;) {
        if (inst->op == IR_LOOP && 2 * cost_of(&model, inst) > work) {
            g->loop = inst;
            g->staging.loop = count_like(g, inst);
            return true;
        }
        const IrRegion *guarded = inst->parent->owner ? NULL : guard_region(inst);
        inst =
            guarded && guard_is_triangular(s, inst, &(Triangle){0}) && !stager_can_fault(s, guarded)
                ? guarded->first
                : inst->next;
    }
    return false;
}

uint64_t stager_jammed_size(const Stager *g, const IrRegion *region, const uint32_t *tile)
{
    const Shader *s = g->scheduler->shader;
    uint64_t size = 0;
    for (const IrInst *inst = region->first; inst;
         inst = inst == g->loop ? ir_next_beyond(region, inst) : ir_next(region, inst)) {
        bool is_repeated = inst->parent != region && uniformity_axes(&g->uniformity, inst->parent);
        Axes axes = is_repeated || faults_are_possible(s, inst)
                        ? ALONG_X | ALONG_Y
                        : uniformity_of_inst(&g->uniformity, inst);
        size += (legalize_size(s, inst) + faults_cost(s, inst).size) *
                (axes & ALONG_X ? tile[0] : 1) * (axes & ALONG_Y ? tile[1] : 1);
    }
    return size;
}
