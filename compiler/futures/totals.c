// Finds the reductions that are worth deferring: those after which another launch may come before
// the host needs their totals.
#include "futures/deferral.h"

enum {
    MAX_TOTALS = 64,      // of one launch
    MAX_LOOKAHEAD = 2000, // instructions
};

// ---- Targets -----------------------------------------------------------------------------------

// Notes a store before the launch, or a load after it. False for anything else.
static bool note_access(Deferral *d, IrInst *inst, bool is_after, DeferredTotal *elements)
{
    if (inst->op != (is_after ? IR_LOAD : IR_STORE) || inst->access.axes != 1 ||
        ir_live_checks(inst))
        return false;
    const IrValue *index = ir_access_index(inst, 0);
    if (!index->is_constant || index->constant.u >= ir_access_array(inst)->array->capacity)
        return false;
    DeferredTotal *total = &elements[index->constant.u];
    if (is_after)
        vec_push(&d->arena, &total->loads, inst);
    else if (total->store)
        return false;
    else
        total->store = inst;
    return true;
}

// The target's cell must be allocated, stored to, passed to the launch, loaded from and freed, in
// that order and in one region.
static bool describe_target(Deferral *d, const IrInst *launch, IrValue *handle,
                            DeferredTotals *totals)
{
    const IrArrayType *type = handle->array;
    if (!handle->inst || handle->inst->parent != launch->parent || type->field_count != 1 ||
        type->capacity == 0 || totals->count + type->capacity > MAX_TOTALS ||
        !deferral_takes_type(type->fields[0].type))
        return false;
    for (uint32_t k = 0; k < type->capacity; k++)
        vec_push(&d->arena, totals, (DeferredTotal){.handle = handle});
    DeferredTotal *elements = totals->items + totals->count - type->capacity;
    uint32_t uses = d->uses[handle->id], seen = 0;
    bool is_after = false;
    for (IrInst *inst = handle->inst->next; inst && seen < uses; inst = inst->next) {
        if (!ir_values_hold(&inst->operands, handle))
            continue;
        seen++;
        is_after |= inst == launch;
        bool is_at_an_end =
            inst->op == IR_ALLOCATE ? seen == 1 : inst->op == IR_FREE && seen == uses;
        if (inst != launch && !is_at_an_end && !note_access(d, inst, is_after, elements))
            return false;
    }
    return seen == uses;
}

// The host waits for all of a launch's targets or for none.
static DeferredTotals describe_targets(Deferral *d, const IrInst *launch)
{
    DeferredTotals totals = {0};
    for (size_t k = 0; k < launch->operands.count; k++) {
        IrValue *operand = ir_operand(launch, k);
        if (operand->array && operand->array->space == SPACE_HOST &&
            !describe_target(d, launch, operand, &totals))
            return (DeferredTotals){0};
    }
    return totals;
}

// ---- Looking ahead -----------------------------------------------------------------------------

typedef struct {
    Deferral *deferral;
    Map derived; // by IrValue.id: what follows from the launch's totals
    int budget;
} Lookahead;

static bool is_derived(const Lookahead *l, const IrValue *value)
{
    return map_get(&l->derived, &value->id, sizeof value->id);
}

static void derive(Lookahead *l, const IrValue *value)
{
    *map_slot(&l->deferral->arena, &l->derived, &value->id, sizeof value->id) = l;
}

// Its other operand may decide it.
static bool may_be_ready(const IrValue *condition)
{
    const IrInst *negation = ir_defined_by(condition, IR_NOT);
    condition = negation ? ir_operand(negation, 0) : condition;
    return ir_defined_by(condition, IR_AND) || ir_defined_by(condition, IR_OR);
}

static bool needs_number(const Lookahead *l, const IrInst *inst, size_t position)
{
    if (inst->op == IR_LAUNCH)
        return !deferral_may_pass(l->deferral, inst, position);
    if (inst->op == IR_IF)
        return inst->scratch && !may_be_ready(ir_operand(inst, position));
    return inst->op == IR_APPEND || inst->op == IR_ALLOCATE || inst->op == IR_RESIZE;
}

// Whether the host is sure to wait there. If not, it notes what the instruction derives.
static bool waits_at(Lookahead *l, const IrInst *inst)
{
    IrOp op = inst->op;
    if (op == IR_PRINT || op == IR_READBACK || op == IR_SAVE || op == IR_OUTPUT)
        return true;
    gpuc_future_op unused;
    for (size_t k = 0; k < inst->operands.count; k++) {
        if (!is_derived(l, ir_operand(inst, k)))
            continue;
        if (deferral_operation(inst, &unused))
            derive(l, ir_result(inst));
        else if (needs_number(l, inst, k))
            return true;
    }
    return false;
}

static bool is_overtaken(Lookahead *l, const IrInst *start, const IrFunc *func);

static bool is_overtaken_outside(Lookahead *l, const IrInst *yield, const IrInst *owner,
                                 const IrFunc *func)
{
    for (size_t k = 0; k < yield->operands.count; k++) {
        if (is_derived(l, ir_operand(yield, k)))
            derive(l, owner->results.items[k]);
    }
    return is_overtaken(l, owner, func);
}

static const IrFunc *caller_at(const IrModule *module, const IrInst *call)
{
    const IrRegion *region = call->parent;
    while (region->owner)
        region = region->owner->parent;
    size_t i = 0;
    while (module->host_funcs.items[i]->body != region)
        i++;
    return module->host_funcs.items[i];
}

// Whether a launch may follow `start` with no wait between them.
static bool is_overtaken(Lookahead *l, const IrInst *start, const IrFunc *func)
{
    const IrInst *inst = start->next;
    for (; inst->op != IR_YIELD; inst = inst->next) {
        if (--l->budget < 0 || waits_at(l, inst))
            return false;
        if (inst->scratch)
            return true;
    }
    const IrInst *owner = inst->parent->owner;
    if (owner)
        return owner->op == IR_LOOP || is_overtaken_outside(l, inst, owner, func);
    const IrInsts *calls = &l->deferral->calls[func->id];
    for (size_t k = 0; k < calls->count && --l->budget >= 0; k++) {
        const IrInst *call = calls->items[k];
        if (is_overtaken_outside(l, inst, call, caller_at(l->deferral->module, call)))
            return true;
    }
    return false;
}

// ---- The module --------------------------------------------------------------------------------

static bool consider(Deferral *d, const IrInst *launch, const IrFunc *func)
{
    DeferredTotals totals = describe_targets(d, launch);
    Lookahead l = {d, .budget = MAX_LOOKAHEAD};
    IrValues loaded = {0};
    for (size_t k = 0; k < totals.count; k++) {
        for (size_t i = 0; i < totals.items[k].loads.count; i++) {
            vec_push(&d->arena, &loaded, ir_result(totals.items[k].loads.items[i]));
            derive(&l, vec_last(&loaded));
        }
    }
    if (totals.count == 0 || !is_overtaken(&l, launch, func))
        return false;
    for (size_t k = 0; k < loaded.count; k++)
        d->is_future[loaded.items[k]->id] = true;
    *map_slot(&d->arena, &d->totals, (const void *)&launch, sizeof(void *)) =
        arena_copy(&d->arena, &totals, sizeof totals);
    return true;
}

bool deferral_find_totals(Deferral *d)
{
    bool has_any = false;
    for (size_t i = 0; i < d->module->host_funcs.count; i++) {
        const IrFunc *func = d->module->host_funcs.items[i];
        IR_FOR_EACH (inst, func->body)
            has_any |= inst->op == IR_LAUNCH && consider(d, inst, func);
    }
    return has_any;
}

const DeferredTotals *deferral_totals_of(const Deferral *d, const IrInst *launch)
{
    return map_get(&d->totals, (const void *)&launch, sizeof(void *));
}
