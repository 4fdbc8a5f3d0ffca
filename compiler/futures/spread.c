// Follows totals through operations, branches, loops and calls.
#include "futures/deferral.h"
#include "ir/shorthand.h"

enum {
    MAX_HELPER_SIZE = 80, // instructions
    MAX_GROWTH = 20000,   // of the module, at a time
};

static bool takes_a_future(const Deferral *d, const IrInst *inst)
{
    for (size_t k = 0; k < inst->operands.count; k++) {
        if (d->is_future[ir_operand(inst, k)->id])
            return true;
    }
    return false;
}

// These give whether they have made a new future.
static bool flow(Deferral *d, const IrValue *from, const IrValue *to)
{
    bool is_new = d->is_future[from->id] && !d->is_future[to->id];
    d->is_future[to->id] |= is_new;
    return is_new;
}

static bool flow_through_call(Deferral *d, const IrInst *call)
{
    const IrRegion *body = call->callee->body;
    bool has_grown = false;
    for (size_t k = 0; k < call->operands.count; k++)
        has_grown |= flow(d, ir_operand(call, k), body->parameters.items[k]);
    for (size_t k = 0; k < call->results.count; k++)
        has_grown |= flow(d, ir_yielded(body, k), call->results.items[k]);
    return has_grown;
}

static bool flow_through(Deferral *d, const IrInst *inst)
{
    bool has_grown = false;
    gpuc_future_op op;
    if (inst->op == IR_CALL)
        return inst->scratch && !d->is_root[inst->callee->id] && flow_through_call(d, inst);
    for (size_t k = 0; inst->op == IR_IF && k < inst->results.count; k++) {
        has_grown |= flow(d, ir_yielded(inst->regions[IR_THEN], k), inst->results.items[k]);
        has_grown |= flow(d, ir_yielded(inst->regions[IR_ELSE], k), inst->results.items[k]);
    }
    for (size_t k = 0; inst->op == IR_LOOP && k < inst->results.count; k++) {
        const IrValue *carried = inst->regions[IR_HEADER]->parameters.items[k];
        has_grown |= flow(d, ir_operand(inst, k), carried);
        has_grown |= flow(d, ir_yielded(inst->regions[IR_BODY], 1 + k), carried);
        has_grown |= flow(d, carried, inst->results.items[k]);
    }
    for (size_t k = 0; k < inst->operands.count && deferral_operation(inst, &op); k++)
        has_grown |= flow(d, ir_operand(inst, k), ir_result(inst));
    return has_grown;
}

static IrInst *next_outside_plain_loops(const IrRegion *body, IrInst *inst)
{
    inst = inst ? ir_next(body, inst) : body->first;
    while (inst && inst->op == IR_LOOP && !inst->scratch)
        inst = ir_next_beyond(body, inst);
    return inst;
}

void deferral_spread(Deferral *d)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < d->module->host_funcs.count; i++) {
            const IrFunc *func = d->module->host_funcs.items[i];
            for (IrInst *inst = NULL;
                 d->launches[func->id] && (inst = next_outside_plain_loops(func->body, inst));)
                has_grown |= flow_through(d, inst);
        }
    }
}

// ---- Exposing ----------------------------------------------------------------------------------

// 0 unless it does little but arithmetic.
static size_t helper_size(const IrFunc *func)
{
    size_t size = 0;
    IR_FOR_EACH (inst, func->body) {
        IrOp op = inst->op;
        bool is_allowed = ir_op_effect(op) == EFFECT_NONE || op == IR_IF || op == IR_YIELD ||
                          op == IR_APPEND || op == IR_FAULT ||
                          (op == IR_CALL && inst->callee != func);
        if (!is_allowed || ++size > MAX_HELPER_SIZE)
            return 0;
    }
    return size;
}

static bool only_computes(const IrInst *branch)
{
    gpuc_future_op op;
    for (size_t k = 0; k < branch->results.count; k++) {
        if (!deferral_takes_type(branch->results.items[k]->type))
            return false;
    }
    for (size_t arm = 0; arm < branch->region_count; arm++) {
        for (const IrInst *inst = branch->regions[arm]->first; inst->next; inst = inst->next) {
            if (!ir_is_pure(inst) || !deferral_operation(inst, &op))
                return false;
        }
    }
    return true;
}

static IrInsts find_obstacles(Deferral *d, const IrFunc *func, size_t *growth)
{
    IrInsts found = {0};
    for (IrInst *inst = NULL; (inst = next_outside_plain_loops(func->body, inst));) {
        if (inst->scratch || !takes_a_future(d, inst))
            continue;
        size_t size = inst->op == IR_CALL && *growth < MAX_GROWTH ? helper_size(inst->callee) : 0;
        *growth += size;
        if (size > 0 || (inst->op == IR_IF && only_computes(inst)))
            vec_push(&d->arena, &found, inst);
    }
    return found;
}

bool deferral_expose(Deferral *d)
{
    size_t growth = 0;
    bool has_changed = false;
    for (size_t i = 0; i < d->module->host_funcs.count; i++) {
        const IrFunc *func = d->module->host_funcs.items[i];
        IrInsts obstacles = d->launches[func->id] ? find_obstacles(d, func, &growth) : (IrInsts){0};
        for (size_t k = 0; k < obstacles.count; k++) {
            if (obstacles.items[k]->op == IR_CALL)
                ir_inline_call(d->module, obstacles.items[k], SIDE_HOST);
            else
                ir_flatten_branch(d->module, obstacles.items[k]);
        }
        if (obstacles.count > 0)
            ir_resolve_region(func->body);
        has_changed |= obstacles.count > 0;
    }
    return has_changed;
}
