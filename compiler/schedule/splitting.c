#include "schedule/splitting.h"

#include "analysis/accumulators.h"
#include "analysis/loops.h"

enum {
    MAX_CARRIED = 32,
    MAX_STORES = 16,
};

CarriedKind splitting_classify(const IrInst *loop, size_t position, IrOp *op)
{
    LoopStep step = loop_step(loop, position);
    if (step_is_linear(step) || step.kind == STEP_NONE)
        return CARRIED_INDUCTION;
    if (scalar_bits(ir_operand(loop, position)->type) < 32)
        return CARRIED_OTHER;
    ExtremeSearch search;
    if (loop_finds_extreme(loop, &search) && search.kept >> position & 1)
        return CARRIED_EXTREME;
    return loop_accumulates(loop, position, op) ? CARRIED_ACCUMULATOR : CARRIED_OTHER;
}

// ---- Memory ------------------------------------------------------------------------------------

// Whether it is the counter, with or without its sign, plus something that the loop leaves alone.
static bool is_unique_to_iteration(const IrInst *loop, const IrValue *counter, const IrValue *index)
{
    while (index != counter && (ir_defined_by(index, IR_ADD) || ir_defined_by(index, IR_SUB))) {
        size_t moving = loop_is_invariant(loop, ir_operand(index->inst, 0)) ? 1 : 0;
        if (!loop_is_invariant(loop, ir_operand(index->inst, 1 - moving)))
            return false;
        index = ir_operand(index->inst, moving);
    }
    return index == counter;
}

static bool agree_on_axis(const IrInst *a, const IrInst *b, size_t axis)
{
    if (a->access.axes != b->access.axes)
        return false;
    for (size_t k = 1; k < a->access.axes; k++) {
        if (ir_access_size(a, k) != ir_access_size(b, k))
            return false;
    }
    return ir_access_index(a, axis) == ir_access_index(b, axis);
}

// Whether no other iteration touches what the store writes.
static bool is_private_to_iteration(const IrInst *loop, const IrValue *counter, const IrInst *store)
{
    size_t axis = 0;
    while (axis < store->access.axes &&
           !is_unique_to_iteration(loop, counter, ir_access_index(store, axis)))
        axis++;
    for (size_t k = 1; k < store->access.axes; k++) {
        if (!loop_is_invariant(loop, ir_access_size(store, k)))
            return false;
    }
    if (axis == store->access.axes)
        return false;
    IR_FOR_EACH (inst, loop->regions[IR_BODY]) {
        if (ir_values_hold(&inst->operands, ir_access_array(store)) &&
            !(ir_is_access(inst->op) && agree_on_axis(inst, store, axis)))
            return false;
    }
    return true;
}

static bool writes_apart(const IrInst *loop, const IrValue *counter)
{
    const IrRegion *body = loop->regions[IR_BODY];
    size_t stores = 0;
    IR_FOR_EACH (inst, body) {
        if (ir_op_effect(inst->op) != EFFECT_WRITE || inst->op == IR_YIELD || inst->op == IR_ASSERT)
            continue;
        bool writes_an_array = inst->op == IR_STORE || inst->op == IR_CLEAR || inst->op == IR_COPY;
        if (writes_an_array && ir_defined_within(ir_operand(inst, 0), body))
            continue;
        if (inst->op != IR_STORE || !ir_accesses_buffer(inst) || ++stores > MAX_STORES ||
            !is_private_to_iteration(loop, counter, inst))
            return false;
    }
    return true;
}

// ---- The questions -----------------------------------------------------------------------------

bool splitting_suits_accesses(const IrInst *loop)
{
    LoopCounter counter;
    return loop_is_plain_count(loop, &counter) && loop->results.count <= MAX_CARRIED &&
           writes_apart(loop, counter.value);
}

bool splitting_is_possible(const IrInst *loop, bool keeps_float_order)
{
    if (!splitting_suits_accesses(loop))
        return false;
    for (size_t k = 0; k < loop->results.count; k++) {
        IrOp op;
        CarriedKind kind = splitting_classify(loop, k, &op);
        if (kind == CARRIED_OTHER || (keeps_float_order && kind != CARRIED_EXTREME &&
                                      scalar_is_float(ir_operand(loop, k)->type)))
            return false;
    }
    return true;
}

bool splitting_can_repeat(const Shader *s, const IrInst *first, const IrInst *end)
{
    IrValues loaded = {0}, stored = {0};
    for (const IrInst *inst = first; inst != end; inst = ir_next(s->func->body, inst)) {
        if (!ir_accesses_buffer(inst))
            continue;
        IrValue *buffer = ir_access_array(inst);
        IrValues *these = inst->op == IR_LOAD ? &loaded : &stored;
        if (inst->op == IR_ATOMIC || ir_values_hold(these == &loaded ? &stored : &loaded, buffer))
            return false;
        if (!ir_values_hold(these, buffer))
            vec_push(s->arena, these, buffer);
    }
    return true;
}
