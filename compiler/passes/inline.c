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
    bool calls;
    bool has_exact; // or a WRAP
} Bulk;

typedef struct {
    IrModule *module;
    Diagnostics *diags;
    Bulk *func_bulks; // by id; a size of zero until measured
    size_t total_size;
    const bool *kept; // by id; null if no function is
} Inliner;

static Bulk measure(Inliner *in, const IrRegion *region);

static bool is_inlined(const Inliner *in, const IrInst *inst)
{
    return inst->op == IR_CALL && !(in->kept && in->kept[inst->callee->id]);
}

static void include(Bulk *whole, Bulk part, size_t nesting)
{
    whole->size += part.size;
    whole->calls |= part.calls;
    whole->has_exact |= part.has_exact;
    if (whole->size > MAX_INLINED_INSTRUCTIONS)
        whole->size = MAX_INLINED_INSTRUCTIONS + 1;
    if (part.depth + nesting > whole->depth)
        whole->depth = part.depth + nesting;
}

static Bulk measure(Inliner *in, const IrRegion *region)
{
    Bulk bulk = {0};
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        arena_prefetch(inst, 1);
        bulk.size++;
        bulk.has_exact |= inst->op == IR_EXACT || inst->op == IR_WRAP;
        for (size_t i = 0; i < inst->region_count; i++)
            include(&bulk, measure(in, inst->regions[i]), 1);
        if (is_inlined(in, inst)) {
            Bulk *callee = &in->func_bulks[inst->callee->id];
            if (callee->size == 0)
                *callee = measure(in, inst->callee->body);
            include(&bulk, *callee, 0);
            bulk.calls = true;
        }
    }
    return bulk;
}

static bool within_limits(Inliner *in, Span span, Bulk bulk)
{
    if (bulk.depth > MAX_KERNEL_DEPTH) {
        diag_report(in->diags, DIAG_LIMIT_EXCEEDED, span,
                    "with its helpers, this code nests more than %d deep, counting each early "
                    "exit as a level",
                    MAX_KERNEL_DEPTH);
        return false;
    }
    if (in->total_size + bulk.size > MAX_INLINED_INSTRUCTIONS) {
        Diagnostic *error =
            diag_report(in->diags, DIAG_LIMIT_EXCEEDED, span,
                        "with its helpers inlined, this code takes the program past %d operations",
                        MAX_INLINED_INSTRUCTIONS);
        diag_fix(in->diags, error, "call a helper in a loop, rather than from many places");
        return false;
    }
    in->total_size += bulk.size;
    return true;
}

static bool inline_within(Inliner *in, Span span, const IrRegion *body, Side side)
{
    Bulk bulk = measure(in, body);
    if (!within_limits(in, span, bulk))
        return false;
    in->diags->progress = span;
    for (IrInst *inst = body->first; inst && bulk.calls;) {
        ir_resolve_operands(inst);
        inst = is_inlined(in, inst) ? ir_inline_call(in->module, inst, inst->callee->side)
                                    : ir_next(body, inst);
    }
    if (bulk.has_exact && side == SIDE_DEVICE)
        settle_overflow_checks(in->module, body);
    return true;
}

bool inline_calls(IrModule *module, Diagnostics *diags, const IrFunc *func, const bool *kept)
{
    Inliner in = {module, diags, arena_array(module->arena, Bulk, module->func_count),
                  .kept = kept};
    return inline_within(&in, func->span, func->body, func->side);
}

void pass_inline(IrModule *module, Diagnostics *diags)
{
    Inliner in = {module, diags,
                  .func_bulks = arena_array(module->arena, Bulk, module->func_count)};
    for (size_t i = 0; i < module->kernels.count; i++) {
        const IrKernel *kernel = module->kernels.items[i];
        if (kernel->func)
            inline_within(&in, kernel->span, kernel->func->body, SIDE_DEVICE);
    }
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op == IR_FORALL)
            inline_within(&in, inst->kernel->span, inst->regions[0], SIDE_DEVICE);
    }
}
