// Keeps one form of each array method, where the class of device is known before the run.
#include "ir/shorthand.h"
#include "passes/passes.h"

// Gives whether the function asked. A user's may, where `grad` has inlined the library into it.
static bool answer(IrModule *module, const IrFunc *func, MethodForm form)
{
    bool asked = false;
    for (IrInst *inst = func->body->first, *next; inst; inst = next) {
        next = ir_next(func->body, inst);
        ir_resolve_operands(inst);
        if (inst->op != IR_TAKES_FORM)
            continue;
        ir_result(inst)->successor = ir_bool(module, inst->form == form);
        ir_remove(inst);
        asked = true;
    }
    return asked;
}

typedef struct {
    bool *funcs; // by id
    bool *kernels;
} Reached;

static void reach(const Reached *reached, const IrFunc *func)
{
    reached->funcs[func->id] = true;
    IR_FOR_EACH_ON_HOST (inst, func->body) {
        if (inst->op == IR_LAUNCH || inst->op == IR_FORALL)
            reached->kernels[inst->kernel->id] = true;
        if (inst->op == IR_CALL && inst->callee->in_library && !reached->funcs[inst->callee->id])
            reach(reached, inst->callee);
    }
}

static void drop_unreached(IrModule *module)
{
    Reached reached = {arena_array(module->arena, bool, module->func_count),
                       arena_array(module->arena, bool, module->kernels.count)};
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        if (!module->host_funcs.items[i]->in_library)
            reach(&reached, module->host_funcs.items[i]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        if (reached.funcs[module->host_funcs.items[i]->id])
            module->host_funcs.items[kept++] = module->host_funcs.items[i];
    }
    module->host_funcs.count = kept;

    kept = 0;
    for (size_t i = 0; i < module->kernels.count; i++) {
        IrKernel *kernel = module->kernels.items[i];
        if (reached.kernels[i] || !kernel->in_library) {
            kernel->id = (uint32_t)kept;
            module->kernels.items[kept++] = kernel;
        }
    }
    module->kernels.count = kept;
}

void pass_choose_method_forms(IrModule *module, MethodForm form)
{
    bool asked = false;
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IrFunc *func = module->host_funcs.items[i];
        if (answer(module, func, form)) {
            pass_tidy(module, func);
            asked = true;
        }
    }
    if (asked)
        drop_unreached(module);
}
