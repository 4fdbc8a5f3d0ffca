// WGSL refuses a barrier unless its own analysis finds the conditions around it uniform. That one
// knows less than ours, which has already accepted the kernel. This finds the conditions that it
// must be told about.
#include "analysis/uniformity.h"
#include "target/wgsl/writer.h"

// The condition is the first operand of `user`.
static void agree_on(IrModule *module, const Uniformity *u, IrInst *user)
{
    if (!uniformity_axes(u, ir_operand(user, 0)))
        return;
    IrBuilder b = ir_builder_before(module, user, SIDE_DEVICE);
    IrInst *vote = ir_emit(&b, IR_CAST, ir_operand(user, 0));
    user->operands.items[0] = ir_add_result(module, vote, SCALAR_BOOL, NULL);
}

// Gives whether the region holds a barrier.
static bool guard_barriers(IrModule *module, const Uniformity *u, const IrRegion *region)
{
    bool has_barrier = false;
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        bool guards_one = false;
        for (size_t k = 0; k < inst->region_count; k++)
            guards_one |= guard_barriers(module, u, inst->regions[k]);
        if (guards_one && inst->op == IR_IF) {
            agree_on(module, u, inst);
        } else if (guards_one) {
            agree_on(module, u, inst->regions[IR_HEADER]->last);
            agree_on(module, u, inst->regions[IR_BODY]->last);
        }
        has_barrier |= guards_one || inst->op == IR_BARRIER;
    }
    return has_barrier;
}

void wgsl_mark_agreements(Shader *s)
{
    if (!ir_contains(s->func->body, IR_BARRIER))
        return;
    Uniformity u = uniformity_find(s->arena, s->func->body, AMONG_THREADS_IN_WGSL, 0);
    guard_barriers(s->module, &u, s->func->body);
}
