// Has a subgroup begin at a cache line, in a range that does not, such as the inside of a grid. The
// threads of a row all move on by a few iterations, and the last of them take the first ones.
#include "schedule/scheduler.h"
#include "schedule/traffic.h"

enum {
    MIN_ROW = 8 * SUBGROUP_LANES, // in a shorter one, the subgroup that wraps round costs as much
    STORE_WEIGHT = 2,             // as in traffic_of
};

// An access votes for the values of the variable at which its index is a multiple of a subgroup,
// taking it that the rows of an array are aligned.
void scheduler_choose_rotation(const Scheduler *c)
{
    const Shader *s = c->shader;
    Schedule *schedule = c->schedule;
    if (!c->tuning.aligns_lanes || (schedule->tile[0] > 1 && !schedule->is_interleaved) ||
        (c->estimate->counts[0] < MIN_ROW && c->tuning.min_work > 0))
        return;
    Affine affine = affine_create(s->arena, SIDE_DEVICE);
    Heading across = {.variable = s->func->body->parameters.items[0]};
    uint32_t votes[SUBGROUP_LANES] = {0};
    IR_FOR_EACH (inst, s->func->body) {
        Poly stride = ir_accesses_buffer(inst) ? traffic_stride(&affine, inst, across) : POLY_LOST;
        if (poly_is_constant(stride) && poly_offset(stride) == 1)
            votes[-(uint64_t)poly_offset(affine_index(&affine, inst)) % SUBGROUP_LANES] +=
                inst->op == IR_LOAD ? 1 : STORE_WEIGHT;
    }
    uint32_t present = (uint32_t)c->estimate->start % SUBGROUP_LANES, best = present;
    for (uint32_t phase = 0; phase < SUBGROUP_LANES; phase++)
        best = votes[phase] > votes[best] ? phase : best;
    schedule->rotation = (best - present) % SUBGROUP_LANES;
}

void schedule_rotate(Shader *s, const Schedule *schedule)
{
    if (schedule->rotation == 0)
        return;
    IrInst *first = s->func->body->first;
    IrBuilder b = shader_start(s);
    IrValue *variable = s->func->body->parameters.items[0], *count = s->header.count[0];
    IrValue *offset = ir_as_unsigned(&b, ir_binary(&b, IR_SUB, variable, s->header.first[0]));
    offset = ir_binary(&b, IR_ADD, offset, ir_binary_int(&b, IR_MIN, count, schedule->rotation));
    IrValue *wrapped = ir_binary(&b, IR_SUB, offset, count);
    offset = ir_select(&b, ir_binary(&b, IR_LT, offset, count), offset, wrapped);
    IrValue *rotated = ir_binary(&b, IR_ADD, s->header.first[0], ir_cast(&b, SCALAR_I32, offset));
    rotated->name = variable->name;
    shader_replace_variable(s, 0, rotated, first, s->func->body->last);
}
