// WGSL refuses a barrier unless its own analysis finds the conditions around it uniform. That one
// knows less than ours, which has already accepted the kernel. This repeats WGSL's, erring towards
// "varies", to find the conditions that it must be told about.
#include "target/wgsl/writer.h"

typedef struct {
    const Shader *shader;
    bool *varies; // by IrValue.id, from the shader's first
    bool changed;
} Uniformity;

static bool varies(const Uniformity *u, const IrValue *value)
{
    return !value->is_constant && u->varies[value->id - u->shader->first_value];
}

static void mark(Uniformity *u, const IrValue *value, bool does_vary)
{
    if (!does_vary || varies(u, value))
        return;
    u->varies[value->id - u->shader->first_value] = true;
    u->changed = true;
}

static bool is_read_only_buffer(const Shader *s, const IrValue *handle)
{
    for (uint32_t k = 0; k < s->desc.buffer_count; k++) {
        if (s->buffers.items[k] == handle)
            return !s->desc.buffers[k].written;
    }
    return false;
}

static bool results_vary(const Uniformity *u, const IrInst *inst)
{
    if (inst->op == IR_THREAD)
        return inst->thread.value != THREAD_BLOCK_IDX && inst->thread.value != THREAD_BLOCK_DIM;
    if (inst->op == IR_LOAD && !is_read_only_buffer(u->shader, ir_access_array(inst)))
        return true;
    for (size_t k = 0; k < inst->operands.count; k++) {
        if (varies(u, ir_operand(inst, k)))
            return true;
    }
    return inst->op == IR_ATOMIC || inst->op == IR_WARP;
}

static void visit_if(Uniformity *u, const IrInst *branch)
{
    for (size_t k = 0; k < branch->results.count; k++) {
        mark(u, branch->results.items[k],
             varies(u, ir_operand(branch, 0)) ||
                 varies(u, ir_yielded(branch->regions[IR_THEN], k)) ||
                 varies(u, ir_yielded(branch->regions[IR_ELSE], k)));
    }
}

static void visit_loop(Uniformity *u, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER], *body = loop->regions[IR_BODY];
    bool trips_vary = varies(u, ir_yielded(header, 0)) || varies(u, ir_yielded(body, 0));
    for (size_t k = 0; k < loop->results.count; k++) {
        bool does_vary =
            trips_vary || varies(u, ir_operand(loop, k)) || varies(u, ir_yielded(body, 1 + k));
        mark(u, header->parameters.items[k], does_vary);
        mark(u, loop->results.items[k], does_vary);
    }
}

// A branch or a loop is visited at its yields, when what flows out of it is known.
static void visit(Uniformity *u, const IrInst *inst)
{
    const IrInst *owner = inst->op == IR_YIELD ? inst->parent->owner : inst;
    if (owner && owner->op == IR_IF) {
        visit_if(u, owner);
    } else if (owner && owner->op == IR_LOOP) {
        visit_loop(u, owner);
    } else {
        for (size_t k = 0; k < inst->results.count; k++)
            mark(u, inst->results.items[k], results_vary(u, inst));
    }
}

// The condition is the first operand of `user`.
static void agree_on(const Uniformity *u, IrInst *user)
{
    if (!varies(u, ir_operand(user, 0)))
        return;
    IrBuilder b = ir_builder_before(u->shader->module, user, SIDE_DEVICE);
    IrInst *vote = ir_emit(&b, IR_CAST, ir_operand(user, 0));
    user->operands.items[0] = ir_add_result(b.module, vote, SCALAR_BOOL, NULL);
}

// Gives whether the region holds a barrier.
static bool guard_barriers(const Uniformity *u, const IrRegion *region)
{
    bool has_barrier = false;
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        bool guards_one = false;
        for (size_t k = 0; k < inst->region_count; k++)
            guards_one |= guard_barriers(u, inst->regions[k]);
        if (guards_one && inst->op == IR_IF) {
            agree_on(u, inst);
        } else if (guards_one) {
            agree_on(u, inst->regions[IR_HEADER]->last);
            agree_on(u, inst->regions[IR_BODY]->last);
        }
        has_barrier |= guards_one || inst->op == IR_BARRIER;
    }
    return has_barrier;
}

void wgsl_mark_agreements(Shader *s)
{
    if (!ir_contains(s->func->body, IR_BARRIER))
        return;
    Uniformity u = {s, arena_array(s->arena, bool, s->module->value_count - s->first_value), true};
    while (u.changed) {
        u.changed = false;
        IR_FOR_EACH (inst, s->func->body)
            visit(&u, inst);
    }
    guard_barriers(&u, s->func->body);
}
