// Gives a thread of a staged product four neighbouring iterations at a time, if all that it then
// moves along memory goes in wide accesses. Any that did not would touch four times the sectors.
#include "legalize/faults.h"
#include "schedule/scheduler.h"
#include "schedule/traffic.h"

// An index that is checked is also clamped, and then no longer known to be its neighbour's plus 1.
static bool goes_wide(const Scheduler *c, Affine *affine, const IrInst *access,
                      const IrValue *variable)
{
    const IrInst *owner = access->parent->owner;
    const IrArrayType *type = ir_access_array(access)->array;
    if ((owner && owner != c->staged_loop) || faults_are_possible(c->shader, access) ||
        type->atomic || type->field_count != 1 || scalar_bits(type->fields[0].type) != 32)
        return false;
    Poly row =
        poly_subtract(affine->arena, affine_index(affine, access), affine_of(affine, variable));
    return 1U << low_bits_zeros(affine_low_bits(affine, row)) >= MAX_VECTOR_COMPONENTS;
}

static bool has_aligned_rows(const Scheduler *c, uint32_t axis)
{
    const IrRegion *body = c->shader->func->body;
    Affine affine = affine_create(c->shader->arena, SIDE_DEVICE);
    Heading along = {.variable = body->parameters.items[axis]};
    uint32_t count = 0;
    IR_FOR_EACH (inst, body) {
        Poly stride = ir_accesses_buffer(inst) ? traffic_stride(&affine, inst, along) : POLY_LOST;
        int64_t step = poly_is_constant(stride) ? poly_offset(stride) : 0;
        if (step == 0 || step >= SUBGROUP_LANES / 4 || step <= -SUBGROUP_LANES / 4)
            continue;
        if (!goes_wide(c, &affine, inst, along.variable))
            return false;
        count++;
    }
    return count > 0;
}

static bool has_whole_vectors(const Staging *staging, uint32_t axis)
{
    for (size_t k = 0; k < staging->loads.count; k++) {
        const StagedLoad *load = &staging->loads.items[k];
        if (load->axis == axis && load->vector != MAX_VECTOR_COMPONENTS)
            return false;
    }
    return true;
}

void scheduler_choose_neighbours(const Scheduler *c)
{
    const Shader *s = c->shader;
    Schedule *schedule = c->schedule;
    // Under a condition of its own, each iteration makes its own accesses.
    if (schedule->access_words < MAX_VECTOR_COMPONENTS || s->kernel->starts_differ ||
        c->staged_loop->parent != s->func->body || !schedule_fills_groups(schedule, 0) ||
        !schedule_fills_groups(schedule, 1))
        return;
    for (uint32_t k = 0; k < 2; k++) {
        if (schedule->tile[k] >= MAX_VECTOR_COMPONENTS &&
            s->kernel->start[s->written_axis[k]] % MAX_VECTOR_COMPONENTS == 0 &&
            has_whole_vectors(&schedule->staging, k) && has_aligned_rows(c, k))
            schedule->staging.neighbours[k] = MAX_VECTOR_COMPONENTS;
    }
}
