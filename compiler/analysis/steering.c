// A backward slice from indices and conditions. It passes through memory a whole array at a time.
#include "analysis/steering.h"

typedef struct {
    Arena *arena;
    Map marked; // by IrValue.id
    VEC(const IrValue *) pending;
} SteeringSlice;

static bool is_marked(const SteeringSlice *slice, const IrValue *value)
{
    return map_get(&slice->marked, &value->id, sizeof value->id);
}

static void mark(SteeringSlice *slice, const IrValue *value)
{
    if (value->is_constant || is_marked(slice, value))
        return;
    *map_slot(slice->arena, &slice->marked, &value->id, sizeof value->id) = slice;
    vec_push(slice->arena, &slice->pending, value);
}

static void mark_operands(SteeringSlice *slice, const IrInst *inst)
{
    for (size_t k = 0; k < inst->operands.count; k++)
        mark(slice, ir_operand(inst, k));
}

static void mark_branches_around(SteeringSlice *slice, const IrInst *inst)
{
    for (const IrInst *owner = inst->parent->owner; owner; owner = owner->parent->owner) {
        if (owner->op == IR_IF)
            mark_operands(slice, owner);
    }
}

static void mark_sources(SteeringSlice *slice, const IrValue *value)
{
    const IrInst *inst = value->inst ? value->inst : value->region->owner;
    if (inst && inst->op == IR_LOOP) {
        mark(slice, ir_operand(inst, value->position));
        mark(slice, ir_yielded(inst->regions[IR_BODY], 1 + value->position));
    } else if (inst) {
        mark_operands(slice, inst);
        for (size_t k = 0; k < inst->region_count; k++)
            mark(slice, ir_yielded(inst->regions[k], value->position));
    }
}

static void mark_if_it_steers(SteeringSlice *slice, const IrInst *inst)
{
    bool writes = inst->op == IR_STORE || inst->op == IR_ATOMIC || inst->op == IR_COPY ||
                  inst->op == IR_CLEAR;
    if (writes && is_marked(slice, ir_operand(inst, 0))) {
        mark_operands(slice, inst);
        mark_branches_around(slice, inst);
    }
    if (inst->op == IR_LOOP) {
        mark(slice, ir_yielded(inst->regions[IR_HEADER], 0));
        mark(slice, ir_yielded(inst->regions[IR_BODY], 0));
        mark_branches_around(slice, inst);
    }
    if (!ir_is_access(inst->op) || ir_access_array(inst)->array->space == SPACE_PRIVATE)
        return;
    for (size_t axis = 0; axis < inst->access.axes; axis++)
        mark(slice, ir_access_index(inst, axis));
    // A term of a reduction goes to a register.
    if (inst->op != IR_ACCUMULATE)
        mark_branches_around(slice, inst);
}

bool *steering_find(Arena *arena, const IrFunc *func)
{
    Arena scratch = arena_scratch(arena);
    SteeringSlice slice = {.arena = &scratch};
    for (bool has_grown = true; has_grown;) {
        IR_FOR_EACH (inst, func->body)
            mark_if_it_steers(&slice, inst);
        has_grown = slice.pending.count > 0;
        while (slice.pending.count > 0)
            mark_sources(&slice, vec_pop(&slice.pending));
    }
    const IrValues *parameters = &func->body->parameters;
    bool *steers = arena_array(arena, bool, parameters->count);
    for (size_t k = 0; k < parameters->count; k++)
        steers[k] = is_marked(&slice, parameters->items[k]);
    arena_destroy(&scratch);
    return steers;
}
