#include "passes/axes.h"

#include <string.h>

#include "passes/passes.h"

enum {
    MAX_HOST_DEPTH = 4
};

// ---- The host's view ---------------------------------------------------------------------------

static IrValue *argument_for(const IrInst *launch, const IrValue *value)
{
    uint32_t axes = launch->kernel->axes;
    return value->region == launch->kernel->func->body && value->position >= axes
               ? ir_operand(launch, ir_launch_arguments(launch) + value->position - axes)
               : NULL;
}

static bool host_knows(const IrInst *launch, const IrValue *value, unsigned depth)
{
    if (value->array || value->type != SCALAR_I32)
        return false;
    if (!value->inst)
        return value->is_constant || argument_for(launch, value);
    const IrInst *inst = value->inst;
    return (inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_MUL) && depth > 0 &&
           host_knows(launch, ir_operand(inst, 0), depth - 1) &&
           host_knows(launch, ir_operand(inst, 1), depth - 1);
}

bool axes_host_knows(const IrInst *launch, const IrValue *value)
{
    return host_knows(launch, value, MAX_HOST_DEPTH);
}

// As an i32, which wraps as the kernel's does.
static IrValue *repeat_on_host(IrBuilder *host, const IrInst *launch, IrValue *value)
{
    if (!value->inst)
        return value->is_constant ? value : argument_for(launch, value);
    IrValue *left = repeat_on_host(host, launch, ir_operand(value->inst, 0));
    return ir_binary(host, value->inst->op, left,
                     repeat_on_host(host, launch, ir_operand(value->inst, 1)));
}

IrValue *axes_on_host(IrModule *module, IrInst *launch, IrValue *value)
{
    IrBuilder host = ir_builder_before(module, launch, SIDE_HOST);
    return ir_cast(&host, SCALAR_I64, repeat_on_host(&host, launch, value));
}

// ---- Adding an axis ----------------------------------------------------------------------------

static void insert_values(Arena *arena, IrValues *values, size_t place, IrValue *const *items,
                          size_t count)
{
    vec_append(arena, values, items, count);
    memmove(values->items + place + count, values->items + place,
            (values->count - count - place) * sizeof(IrValue *));
    memcpy(values->items + place, items, count * sizeof(IrValue *));
}

IrValue *axes_add(IrModule *module, IrInst *launch, IrValue *start, IrValue *end)
{
    IrKernel *kernel = launch->kernel;
    insert_values(module->arena, &launch->operands, 2 * (size_t)kernel->axes,
                  (IrValue *[]){start, end}, 2);
    IrValues *parameters = &kernel->func->body->parameters;
    IrValue *variable = ir_add_parameter(module, kernel->func->body, SCALAR_I32, NULL);
    parameters->count--;
    insert_values(module->arena, parameters, kernel->axes++, &variable, 1);
    for (uint32_t k = 0; k < parameters->count; k++)
        parameters->items[k]->position = k;
    return variable;
}

// ---- The pass ----------------------------------------------------------------------------------

static bool add_axes(IrModule *module, IrInst *launch)
{
    const IrKernel *kernel = launch->kernel;
    uint32_t written = kernel->axes;
    for (uint32_t axis = 0; axis < kernel->axes && kernel->axes < MAX_FORALL_AXES; axis++)
        axes_delinearize(module, launch, axis);
    while (kernel->axes < MAX_FORALL_AXES && axes_collapse(module, launch))
        continue;
    return kernel->axes > written;
}

// The reference device tests an @independent promise, and names the iterations as they are written.
void pass_add_axes(IrModule *module)
{
    uint32_t *launches = arena_array(module->arena, uint32_t, module->kernels.count);
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op == IR_LAUNCH)
            launches[inst->kernel->id]++;
    }
    bool has_added = false;
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        const IrKernel *kernel = inst->op == IR_LAUNCH ? inst->kernel : NULL;
        if (kernel && kernel->axes > 0 && launches[kernel->id] == 1 && !kernel->in_library &&
            !kernel->promised && !ir_contains(kernel->func->body, IR_TRACE))
            has_added |= add_axes(module, inst);
    }
    if (has_added)
        pass_find_extents(module);
}
