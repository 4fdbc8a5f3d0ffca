// Inlines every call in device code, so that proofs and back ends see a kernel whole.
//
// The checker has refused recursion, but a chain of helpers that each call the next twice still
// doubles at every link. So each kernel is measured before anything is copied.
#include "passes/passes.h"

#include "ir/build.h"

// Of a region once its calls are inlined. Sizes stop growing just past the limit.
typedef struct {
    size_t size;
    size_t depth;
} Bulk;

typedef struct {
    IrModule *module;
    Diagnostics *diags;
    Bulk *func_bulks; // by id; a size of zero until measured
    size_t total_size;
} Inliner;

static Bulk measure(Inliner *in, const IrRegion *region);

static void include(Bulk *whole, Bulk part, size_t nesting)
{
    whole->size += part.size;
    if (whole->size > MAX_INLINED_INSTRUCTIONS)
        whole->size = MAX_INLINED_INSTRUCTIONS + 1;
    if (part.depth + nesting > whole->depth)
        whole->depth = part.depth + nesting;
}

static Bulk measure(Inliner *in, const IrRegion *region)
{
    Bulk bulk = {0};
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        bulk.size++;
        for (size_t i = 0; i < inst->region_count; i++)
            include(&bulk, measure(in, inst->regions[i]), 1);
        if (inst->op == IR_CALL) {
            Bulk *callee = &in->func_bulks[inst->callee->id];
            if (callee->size == 0)
                *callee = measure(in, inst->callee->body);
            include(&bulk, *callee, 0);
        }
    }
    return bulk;
}

static bool within_limits(Inliner *in, const IrKernel *kernel, const IrRegion *body)
{
    Bulk bulk = measure(in, body);
    if (bulk.depth > MAX_KERNEL_DEPTH) {
        diag_report(in->diags, DIAG_LIMIT_EXCEEDED, kernel->span,
                    "with its helpers, this kernel nests more than %d deep, counting each early "
                    "exit as a level",
                    MAX_KERNEL_DEPTH);
        return false;
    }
    if (in->total_size + bulk.size > MAX_INLINED_INSTRUCTIONS) {
        Diagnostic *error = diag_report(
            in->diags, DIAG_LIMIT_EXCEEDED, kernel->span,
            "with its helpers inlined, this kernel takes the device code past %d operations",
            MAX_INLINED_INSTRUCTIONS);
        diag_fix(in->diags, error, "call a helper in a loop, rather than from many places");
        return false;
    }
    in->total_size += bulk.size;
    return true;
}

static void inline_kernel(Inliner *in, const IrKernel *kernel, const IrRegion *body)
{
    if (!within_limits(in, kernel, body))
        return;
    for (IrInst *inst = body->first; inst;) {
        ir_resolve_operands(inst);
        inst = inst->op == IR_CALL ? ir_inline_call(in->module, inst, SIDE_DEVICE)
                                   : ir_next(body, inst);
    }
}

void pass_inline(IrModule *module, Diagnostics *diags)
{
    Inliner in = {module, diags, arena_array(module->arena, Bulk, module->func_count), 0};
    for (size_t i = 0; i < module->kernels.count; i++) {
        const IrKernel *kernel = module->kernels.items[i];
        if (kernel->func)
            inline_kernel(&in, kernel, kernel->func->body);
    }
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IR_FOR_EACH (inst, module->host_funcs.items[i]->body) {
            if (inst->op == IR_FORALL)
                inline_kernel(&in, inst->kernel, inst->regions[0]);
        }
    }
}
