// Drops the stores that only carried a value from one loop of a chain to the next.
//
// A buffer handle's `scratch` says how its function uses it.
#include "fuse/fusion.h"
#include "passes/passes.h"

enum {
    READ = 1 << 0, // or it escapes: it is a parameter, is passed on or is swapped
    WRITTEN = 1 << 1,
    LOOKAHEAD = 200, // instructions
};

static unsigned kernel_use(const IrValue *parameter)
{
    unsigned use = 0;
    IR_FOR_EACH (inst, parameter->region) {
        for (size_t i = 0; i < inst->operands.count; i++) {
            if (ir_operand(inst, i) == parameter)
                use |= inst->op == IR_STORE ? WRITTEN : READ;
        }
    }
    return use;
}

static unsigned operand_use(const IrInst *inst, size_t position)
{
    if (inst->op == IR_ALLOCATE || inst->op == IR_FREE)
        return 0;
    if (inst->op == IR_UPLOAD)
        return WRITTEN;
    if (inst->op != IR_LAUNCH || inst->kernel->fused.count == 0)
        return READ | WRITTEN;
    const IrValues *parameters = &inst->kernel->func->body->parameters;
    return kernel_use(parameters->items[position - ir_launch_arguments(inst) + inst->kernel->axes]);
}

static void find_uses(const IrFunc *func)
{
    for (size_t i = 0; i < func->body->parameters.count; i++)
        func->body->parameters.items[i]->scratch = READ | WRITTEN;
    IR_FOR_EACH (inst, func->body) {
        if (inst->op == IR_STORAGE)
            ir_result(inst)->scratch = 0;
        for (size_t i = 0; i < inst->operands.count; i++) {
            IrValue *operand = ir_operand(inst, i);
            if (operand->array && operand->array->space == SPACE_BUFFER)
                operand->scratch |= operand_use(inst, i);
        }
    }
}

static bool is_discarded_next(const IrInst *launch, const IrValue *buffer)
{
    const IrInst *inst = launch;
    for (int seen = 0; seen < LOOKAHEAD && (inst = ir_next(launch->parent, inst)); seen++) {
        if (ir_values_hold(&inst->operands, buffer))
            return inst->parent == launch->parent &&
                   (inst->op == IR_FREE || inst->op == IR_ALLOCATE);
    }
    return false;
}

static void drop_stores(IrModule *module, const IrInst *launch)
{
    const IrKernel *kernel = launch->kernel;
    for (size_t i = 0; i < kernel->forwarded.count; i++) {
        const IrValue *parameter = kernel->forwarded.items[i];
        const IrValue *buffer = fusion_argument(launch, parameter);
        if ((kernel_use(parameter) & READ) ||
            ((buffer->scratch & READ) && !is_discarded_next(launch, buffer)))
            continue;
        IR_FOR_EACH (inst, kernel->func->body) {
            if (inst->op == IR_STORE && ir_access_array(inst) == parameter && !ir_live_checks(inst))
                ir_remove(inst);
        }
    }
    pass_remove_dead(module, kernel->func);
}

void fusion_drop_dead_stores(IrModule *module, IrFunc *func)
{
    find_uses(func);
    IR_FOR_EACH (inst, func->body) {
        if (inst->op == IR_LAUNCH && inst->kernel->fused.count > 0)
            drop_stores(module, inst);
    }
    find_uses(func);
    IR_FOR_EACH (inst, func->body) {
        const IrValue *handle = inst->op == IR_ALLOCATE ? ir_operand(inst, 0) : NULL;
        if (handle && handle->array->space == SPACE_BUFFER && handle->scratch == 0)
            inst->operands.items[1] = ir_integer(module, SCALAR_I64, 0);
    }
}
