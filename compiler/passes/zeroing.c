// Finds the new gpu arrays whose zeros nothing can see, because the first thing that uses them is a
// launch that stores to all of them. That launch may be in a function that the array is passed to.
#include "analysis/cost.h"
#include "passes/passes.h"
#include "passes/tracking.h"

typedef struct {
    IrModule *module;
    bool ends_at_faults; // see IrInst.is_overwritten_unless_fault
    bool *surveyed;      // by the function's id
    // The rest is by the handle's id. A parameter has an entry in `unused_in` until its first use.
    const IrRegion **unused_in; // where it got contents that nothing has used
    IrInst **allocation;        // that gave it those; null for a caller's
    bool *is_overwritten_first; // of a parameter
} Zeroing;

static void survey_func(const Zeroing *z, const IrFunc *func);

// A kernel's long loops could make a driver cut short the one that takes a thread through its
// iterations. Beside those, zeroing costs little.
static bool launch_replaces(const Zeroing *z, const IrInst *launch, size_t operand)
{
    const IrRegion *body = launch->kernel->func->body;
    const IrValue *array =
        body->parameters.items[operand - ir_launch_arguments(launch) + launch->kernel->axes];
    bool stores_all = z->ends_at_faults ? launch_stores_all(z->module, launch, array)
                                        : launch_always_stores_all(z->module, launch, array) &&
                                              cost_trips(body) <= LIGHT_TRIPS;
    if (!stores_all)
        return false;
    IR_FOR_EACH (inst, body) {
        if (inst->op != IR_STORE && ir_values_hold(&inst->operands, array))
            return false;
    }
    return true;
}

static bool replaces(const Zeroing *z, const IrInst *inst, size_t operand)
{
    for (size_t i = operand + 1; i < inst->operands.count; i++) {
        if (ir_operand(inst, i) == ir_operand(inst, operand))
            return false;
    }
    if (inst->op == IR_LAUNCH)
        return launch_replaces(z, inst, operand);
    if (inst->op != IR_CALL)
        return false;
    survey_func(z, inst->callee);
    return z->is_overwritten_first[inst->callee->body->parameters.items[operand]->id];
}

static void note_uses(const Zeroing *z, const IrInst *inst)
{
    for (size_t i = 0; i < inst->operands.count; i++) {
        const IrValue *handle = ir_operand(inst, i);
        if (!handle->array || !z->unused_in[handle->id])
            continue;
        bool is_replaced = z->unused_in[handle->id] == inst->parent && replaces(z, inst, i);
        z->unused_in[handle->id] = NULL;
        if (!z->allocation[handle->id])
            z->is_overwritten_first[handle->id] = is_replaced;
        else if (is_replaced && z->ends_at_faults)
            z->allocation[handle->id]->is_overwritten_unless_fault = true;
        else if (is_replaced)
            z->allocation[handle->id]->facts |= FACT_IS_OVERWRITTEN;
    }
}

static bool is_buffer(const IrValue *value)
{
    return value->array && value->array->space == SPACE_BUFFER;
}

// Only a function's own cells count as allocated: a fault before the launch frees those, whereas a
// caller from outside could still read its own.
static void survey_func(const Zeroing *z, const IrFunc *func)
{
    if (z->surveyed[func->id])
        return;
    z->surveyed[func->id] = true;
    const IrValues *parameters = &func->body->parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        if (is_buffer(parameters->items[i]))
            z->unused_in[parameters->items[i]->id] = func->body;
    }
    IR_FOR_EACH (inst, func->body) {
        note_uses(z, inst);
        const IrValue *handle = inst->op == IR_ALLOCATE ? ir_operand(inst, 0) : NULL;
        if (handle && is_buffer(handle) && ir_defined_by(handle, IR_STORAGE)) {
            z->unused_in[handle->id] = inst->parent;
            z->allocation[handle->id] = inst;
        }
    }
}

static void survey_module(IrModule *module, bool ends_at_faults)
{
    Arena arena = arena_scratch(module->arena);
    Zeroing z = {module,
                 ends_at_faults,
                 arena_array(&arena, bool, module->func_count),
                 arena_array(&arena, const IrRegion *, module->value_count),
                 arena_array(&arena, IrInst *, module->value_count),
                 arena_array(&arena, bool, module->value_count)};
    for (size_t i = 0; i < module->host_funcs.count; i++)
        survey_func(&z, module->host_funcs.items[i]);
    arena_destroy(&arena);
}

void pass_skip_zeroing(IrModule *module)
{
    survey_module(module, false);
    survey_module(module, true);
}
