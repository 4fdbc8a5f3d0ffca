// Turns each `forall` into a launch of a function whose parameters are what the body took from the
// host code around it.
#include "passes/passes.h"

#include "ir/build.h"

typedef struct {
    IrBuilder host; // just before the launch
    IrInst *launch;
    IrRegion *body;
    Map parameters; // by the host value's id
} Outliner;

static IrValue *parameter_for(Outliner *o, IrValue *outside, const IrValue *inside)
{
    IrModule *module = o->host.module;
    const uint32_t key[] = {outside->id, inside->type};
    void **slot = map_slot(module->arena, &o->parameters, key, sizeof key);
    if (!*slot) {
        IrValue *parameter = ir_add_parameter(module, o->body, inside->type, inside->array);
        parameter->name = inside->name ? inside->name : outside->name;
        ir_add_operand(module, o->launch,
                       outside->array ? outside : ir_cast(&o->host, inside->type, outside));
        *slot = parameter;
    }
    return *slot;
}

static void outline(IrModule *module, IrInst *forall)
{
    IrKernel *kernel = forall->kernel;
    kernel->func = ir_func_create(module, kernel->name, kernel->span, SIDE_DEVICE);
    IrRegion *body = kernel->func->body = forall->regions[0];
    body->owner = NULL;
    forall->op = IR_LAUNCH;
    forall->region_count = 0;

    Outliner o = {ir_builder_before(module, forall, SIDE_HOST), forall, body, {0}};
    IR_FOR_EACH (inst, body) {
        if (inst->op == IR_CAPTURE) {
            ir_result(inst)->successor = parameter_for(&o, ir_operand(inst, 0), ir_result(inst));
            ir_remove(inst);
            continue;
        }
        ir_resolve_operands(inst);
        for (size_t i = 0; i < inst->operands.count; i++) {
            IrValue *operand = ir_operand(inst, i);
            if (operand->array && !ir_defined_within(operand, body))
                inst->operands.items[i] = parameter_for(&o, operand, operand);
        }
    }
}

// A `forall` on a branch that is never taken has gone, and its kernel goes with it.
static void drop_unreachable_kernels(IrModule *module)
{
    size_t kept = 0;
    for (size_t i = 0; i < module->kernels.count; i++) {
        IrKernel *kernel = module->kernels.items[i];
        if (kernel->func) {
            kernel->id = (uint32_t)kept;
            module->kernels.items[kept++] = kernel;
        }
    }
    module->kernels.count = kept;
}

void pass_outline(IrModule *module)
{
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IR_FOR_EACH (inst, module->host_funcs.items[i]->body) {
            if (inst->op == IR_FORALL)
                outline(module, inst);
        }
    }
    drop_unreachable_kernels(module);
}
