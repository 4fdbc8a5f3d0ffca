// Turns each `forall` into a launch of a function whose parameters are what the body took from the
// host code around it.
#include "passes/passes.h"

#include "base/limits.h"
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

// ---- The limit, which is checked before any of that --------------------------------------------

static size_t count_inputs(const IrModule *module, const IrRegion *body)
{
    Arena scratch = arena_scratch(module->arena);
    Map seen = {0};
    size_t count = 0;
    IR_FOR_EACH (inst, body) {
        for (size_t i = 0; i < inst->operands.count; i++) {
            IrValue *operand = ir_operand(inst, i);
            bool is_capture = inst->op == IR_CAPTURE;
            if (!is_capture && (!operand->array || ir_defined_within(operand, body)))
                continue;
            const uint32_t key[] = {operand->id, (is_capture ? ir_result(inst) : operand)->type};
            void **slot = map_slot(&scratch, &seen, key, sizeof key);
            count += !*slot;
            *slot = operand;
        }
    }
    arena_destroy(&scratch);
    return count;
}

static void limit_inputs(Diagnostics *diags, const IrKernel *kernel, size_t count)
{
    if (count <= MAX_KERNEL_INPUTS)
        return;
    Diagnostic *error =
        diag_report(diags, DIAG_LIMIT_EXCEEDED, kernel->span,
                    "this kernel takes %zu numbers and arrays from host code, and the limit is %d",
                    count, MAX_KERNEL_INPUTS);
    diag_fix(diags, error, "put the numbers in a gpu array");
}

void pass_limit_kernel_inputs(const IrModule *module, Diagnostics *diags)
{
    for (size_t i = 0; i < module->kernels.count; i++) {
        const IrKernel *kernel = module->kernels.items[i];
        if (kernel->func)
            limit_inputs(diags, kernel, kernel->func->body->parameters.count);
    }
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IR_FOR_EACH (inst, module->host_funcs.items[i]->body) {
            if (inst->op == IR_FORALL)
                limit_inputs(diags, inst->kernel, count_inputs(module, inst->regions[0]));
        }
    }
}
