// Builds the kernel of a chain. It takes every argument of the launches that it replaces, even one
// that it ends up not using, so each buffer's first use is counted as written.
#include <string.h>

#include "fuse/fusion.h"
#include "passes/passes.h"

typedef struct {
    IrModule *module;
    Numbering *numbering;
    IrRegion *body;
    IrValues operands; // of the new launch
    Map parameters;    // by the number of the argument
} KernelMerger;

static IrValue *parameter_for(KernelMerger *m, IrValue *argument, const IrValue *old)
{
    Number number = numbering_of(m->numbering, argument);
    void **slot = map_slot(m->numbering->arena, &m->parameters, &number, sizeof number);
    if (!*slot) {
        IrValue *parameter = *slot = ir_add_parameter(m->module, m->body, old->type, old->array);
        parameter->name = argument->array ? argument->name : NULL;
        vec_push(m->module->arena, &m->operands, argument);
    }
    return *slot;
}

static void append_body(KernelMerger *m, const IrInst *launch, bool gives_names)
{
    const IrKernel *kernel = launch->kernel;
    const IrValues *old = &kernel->func->body->parameters;
    IrValue **arguments = arena_array(m->numbering->arena, IrValue *, old->count);
    for (size_t i = 0; i < old->count; i++) {
        arguments[i] = i < kernel->axes ? m->body->parameters.items[i]
                                        : parameter_for(m, fusion_argument(launch, old->items[i]),
                                                        old->items[i]);
        if (gives_names || !arguments[i]->name)
            arguments[i]->name = old->items[i]->name;
    }
    IrBuilder b = {m->module, m->body, .side = SIDE_DEVICE, .span = kernel->span};
    ir_clone_into(&b, kernel->func->body, arguments);
}

static IrKernel *add_kernel(IrModule *module, const IrInsts *launches)
{
    const IrKernel *first = launches->items[0]->kernel;
    IrKernel *kernel = arena_new(module->arena, IrKernel);
    *kernel = (IrKernel){
        .name = ir_claim_kernel_name(module, arena_printf(module->arena, "%s_fused", first->name)),
        .function = first->function,
        .span = first->span,
        .id = (uint32_t)module->kernels.count,
        .axes = first->axes,
    };
    kernel->func = ir_func_create(module, kernel->name, kernel->span, SIDE_DEVICE);
    for (size_t i = 0; i < launches->count; i++) {
        IrKernel *part = launches->items[i]->kernel;
        vec_push(module->arena, &kernel->fused, part);
        if (part->extent[0] != 0)
            memcpy(kernel->extent, part->extent, sizeof kernel->extent);
        memcpy(kernel->start, part->start, sizeof kernel->start);
    }
    vec_push(module->arena, &module->kernels, kernel);
    return kernel;
}

void fusion_merge(IrModule *module, Numbering *n, const IrInsts *launches, const IrInst *speaker)
{
    IrKernel *kernel = add_kernel(module, launches);
    IrInst *last = vec_last(launches);
    KernelMerger m = {module, n, .body = kernel->func->body};
    vec_append(module->arena, &m.operands, last->operands.items, ir_launch_arguments(last));
    for (size_t axis = 0; axis < kernel->axes; axis++)
        ir_add_parameter(module, m.body, SCALAR_I32, NULL);
    for (size_t i = 0; i < launches->count; i++)
        append_body(&m, launches->items[i], launches->items[i] == speaker);
    ir_emit_list(&(IrBuilder){module, m.body, .side = SIDE_DEVICE, .span = kernel->span}, IR_YIELD,
                 NULL, 0);

    last->kernel = kernel;
    last->operands = m.operands;
    last->span = launches->items[0]->span;
    for (size_t i = 0; i + 1 < launches->count; i++)
        ir_remove(launches->items[i]);

    // Equal indexes must be one value before stores can be matched with loads.
    pass_simplify(module, kernel->func);
    kernel->forwarded = fusion_forward_stores(module->arena, kernel->func);
    pass_tidy(module, kernel->func);
}
