// What decides which elements of an array a launch stores to.
//
// This is a backward slice from the places of the stores, and from the conditions around them.
#include "passes/tracking.h"

typedef struct {
    Arena arena;
    Map seen; // by IrValue.id
    IrValues pending;
} WriteSlice;

static void include(WriteSlice *slice, IrValue *value)
{
    void **slot = map_slot(&slice->arena, &slice->seen, &value->id, sizeof value->id);
    if (!*slot && !value->is_constant)
        vec_push(&slice->arena, &slice->pending, value);
    *slot = value;
}

static void include_conditions(WriteSlice *slice, const IrInst *control)
{
    if (control->op == IR_IF) {
        include(slice, ir_operand(control, 0));
        return;
    }
    include(slice, ir_yielded(control->regions[IR_HEADER], 0));
    include(slice, ir_yielded(control->regions[IR_BODY], 0));
}

// False if the value comes from memory or from other threads. `source` gives it or carries it.
static bool include_sources(WriteSlice *slice, const IrInst *source, uint32_t position)
{
    if (source->op == IR_IF) {
        include(slice, ir_yielded(source->regions[IR_THEN], position));
        include(slice, ir_yielded(source->regions[IR_ELSE], position));
    } else if (source->op == IR_LOOP) {
        include(slice, ir_operand(source, position));
        include(slice, ir_yielded(source->regions[IR_BODY], 1 + position));
    } else {
        for (size_t k = 0; k < source->operands.count; k++)
            include(slice, ir_operand(source, k));
        return ir_op_effect(source->op) == EFFECT_NONE;
    }
    include_conditions(slice, source);
    return true;
}

static void include_store(WriteSlice *slice, const IrInst *store)
{
    for (size_t k = 1; k < ir_access_values(store); k++)
        include(slice, ir_operand(store, k));
    for (const IrInst *around = store->parent->owner; around; around = around->parent->owner)
        include_conditions(slice, around);
}

bool launch_find_write_set(IrModule *module, const IrInst *launch, const IrValue *array,
                           IrValues *deciders)
{
    WriteSlice slice = {.arena = arena_scratch(module->arena)};
    IR_FOR_EACH (inst, array->region) {
        if (inst->op == IR_STORE && ir_access_array(inst) == array)
            include_store(&slice, inst);
    }
    vec_append(module->arena, deciders, launch->operands.items, ir_launch_arguments(launch));
    bool is_decided = true;
    while (is_decided && slice.pending.count > 0) {
        IrValue *value = vec_pop(&slice.pending);
        const IrInst *source = value->inst ? value->inst : value->region->owner;
        if (source) {
            is_decided = include_sources(&slice, source, value->position);
        } else if (value->position >= launch->kernel->axes) {
            vec_push(module->arena, deciders, tracking_argument(launch, value));
            is_decided = scalar_is_integer(value->type);
        }
    }
    arena_destroy(&slice.arena);
    return is_decided;
}
