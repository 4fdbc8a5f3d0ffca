// Gives futures their own operations. A number that one of those takes is made ready, and a future
// that anything else takes is awaited, as late as can be.
#include "futures/deferral.h"

typedef struct {
    Deferral *deferral;
    IrModule *module;
    const IrFunc *func;
    uint32_t old_values; // those with a lower id have been surveyed
    IrValues futures;    // which get their new type last
} FutureRewriter;

static bool is_future(const FutureRewriter *r, const IrValue *value)
{
    return value->id < r->old_values ? r->deferral->is_future[value->id]
                                     : value->type == SCALAR_STRING;
}

static IrBuilder builder_before(const FutureRewriter *r, IrInst *inst)
{
    return ir_builder_before(r->module, inst, SIDE_HOST);
}

static IrValue *as_future(const FutureRewriter *r, IrInst *user, IrValue *value)
{
    if (is_future(r, value))
        return value;
    IrBuilder b = builder_before(r, user);
    return ir_add_result(r->module, ir_emit(&b, IR_READY, value), SCALAR_STRING, NULL);
}

static IrValue *as_number(const FutureRewriter *r, IrInst *user, IrValue *value)
{
    if (!is_future(r, value))
        return value;
    IrInst *loop = deferral_plain_loop(user);
    IrBuilder b = builder_before(r, loop ? loop : user);
    IrValue *number = ir_add_result(r->module, ir_emit(&b, IR_AWAIT, value), value->type, NULL);
    number->name = value->name;
    return number;
}

// What takes the operand's value on, if anything does: a result or a parameter.
static const IrValue *heir_of(const FutureRewriter *r, const IrInst *inst, size_t position)
{
    const IrInst *owner = inst->parent->owner;
    if (inst->op == IR_CALL)
        return inst->callee->body->parameters.items[position];
    if (inst->op == IR_LOOP)
        return inst->results.items[position];
    if (inst->op != IR_YIELD)
        return NULL;
    if (!owner)
        return r->deferral->is_root[r->func->id] ? NULL : ir_operand(inst, position);
    if (owner->op == IR_IF)
        return owner->results.items[position];
    return position > 0 ? owner->results.items[position - 1] : NULL;
}

static void convert_operands(const FutureRewriter *r, IrInst *inst)
{
    for (size_t k = 0; k < inst->operands.count; k++) {
        const IrValue *heir = heir_of(r, inst, k);
        IrValue *operand = ir_operand(inst, k);
        inst->operands.items[k] =
            heir && is_future(r, heir) ? as_future(r, inst, operand) : as_number(r, inst, operand);
    }
}

static void defer_operation(const FutureRewriter *r, IrInst *inst, gpuc_future_op op)
{
    inst->deferred = (IrDeferred){op, ir_result(inst)->type, ir_operand(inst, 0)->type};
    inst->op = IR_DEFER;
    inst->checks = inst->waived = 0;
    for (size_t k = 0; k < inst->operands.count; k++)
        inst->operands.items[k] = as_future(r, inst, ir_operand(inst, k));
}

static bool defer_check(const FutureRewriter *r, IrInst *branch)
{
    DeferredCheck check;
    if (branch->op != IR_IF || !is_future(r, ir_operand(branch, 0)) ||
        deferral_plain_loop(branch) || !deferral_check(r->module->arena, branch, &check))
        return false;
    IrBuilder b = builder_before(r, branch);
    b.span = check.span;
    IrValue *operands[] = {ir_operand(branch, 0),
                           check.shown ? as_future(r, branch, ir_resolve(check.shown)) : NULL};
    if (!check.fails_if) {
        IrInst *negation = ir_emit(&b, IR_DEFER, operands[0]);
        negation->deferred = (IrDeferred){GPUC_FUTURE_NOT, SCALAR_BOOL, SCALAR_BOOL};
        operands[0] = ir_add_result(r->module, negation, SCALAR_STRING, NULL);
    }
    ir_emit_list(&b, IR_DEFER_CHECK, operands, check.shown ? 2 : 1)->complaint =
        arena_copy(r->module->arena, &check.complaint, sizeof check.complaint);
    ir_remove(branch);
    return true;
}

// ---- Launches ----------------------------------------------------------------------------------

static void note_parameters(const FutureRewriter *r, const IrInst *launch)
{
    for (size_t k = ir_launch_arguments(launch), scalars = 0; k < launch->operands.count; k++) {
        if (is_future(r, ir_operand(launch, k)) && deferral_may_pass(r->deferral, launch, k))
            launch->kernel->future_parameters |= 1U << scalars;
        scalars += !ir_operand(launch, k)->array;
    }
}

// The stores of first values, which come before their launch, are only moved here.
static void defer_totals(const FutureRewriter *r, IrInst *launch, const DeferredTotals *totals)
{
    IrBuilder b = builder_before(r, launch);
    IrValue **firsts = arena_array(&r->deferral->arena, IrValue *, totals->count);
    for (size_t k = 0; k < totals->count; k++) {
        const DeferredTotal *t = &totals->items[k];
        IrValue *first = t->store ? ir_resolve(vec_last(&t->store->operands))
                                  : ir_integer(r->module, t->handle->array->fields[0].type, 0);
        firsts[k] = as_future(r, launch, first);
    }
    for (size_t k = 0; k < totals->count; k++) {
        const IrInsts *loads = &totals->items[k].loads;
        IrInst *deferral = ir_emit(&b, IR_DEFER_TOTAL, firsts[k]);
        // The first load's result moves here, and keeps its place in the survey.
        if (loads->count == 0)
            ir_add_result(r->module, deferral, SCALAR_STRING, NULL);
        else
            vec_push(r->module->arena, &deferral->results, ir_result(loads->items[0]));
        ir_result(deferral)->inst = deferral;
        ir_result(deferral)->name = totals->items[k].handle->name;
        for (size_t i = 0; i < loads->count; i++) {
            if (i > 0)
                ir_result(loads->items[i])->successor = ir_result(deferral);
            ir_remove(loads->items[i]);
        }
    }
}

// A twin takes all of its kernel's future parameters so, or none.
static void rewrite_launch(const FutureRewriter *r, IrInst *launch)
{
    uint32_t mask = launch->kernel->future_parameters;
    IrValue *passed[MAX_FUTURE_PARAMETERS] = {0};
    IrValue **places[MAX_FUTURE_PARAMETERS] = {0};
    bool passes_any = false;
    for (size_t k = ir_launch_arguments(launch), scalars = 0; k < launch->operands.count; k++) {
        if (ir_operand(launch, k)->array)
            continue;
        if (scalars < MAX_FUTURE_PARAMETERS && mask >> scalars & 1) {
            places[scalars] = &launch->operands.items[k];
            passes_any |= is_future(r, ir_operand(launch, k));
        }
        scalars++;
    }
    for (size_t k = 0; passes_any && k < MAX_FUTURE_PARAMETERS; k++) {
        if (!places[k])
            continue;
        passed[k] = as_future(r, launch, *places[k]);
        *places[k] = ir_integer(r->module, (*places[k])->type, 0);
    }
    convert_operands(r, launch);
    const DeferredTotals *totals = deferral_totals_of(r->deferral, launch);
    if (totals)
        defer_totals(r, launch, totals);
    IrBuilder b = builder_before(r, launch);
    for (uint32_t k = 0; k < MAX_FUTURE_PARAMETERS; k++) {
        if (passed[k])
            ir_emit(&b, IR_PASS_FUTURE, passed[k])->argument = k;
    }
}

// ---- The module --------------------------------------------------------------------------------

static void note_futures(FutureRewriter *r, const IrValues *values)
{
    for (size_t k = 0; k < values->count; k++) {
        if (is_future(r, values->items[k]))
            vec_push(&r->deferral->arena, &r->futures, values->items[k]);
    }
}

static void prepare(FutureRewriter *r, const IrFunc *func)
{
    note_futures(r, &func->body->parameters);
    IR_FOR_EACH (inst, func->body) {
        note_futures(r, &inst->results);
        if (inst->op == IR_LOOP)
            note_futures(r, &inst->regions[IR_HEADER]->parameters);
        if (inst->op != IR_LAUNCH)
            continue;
        note_parameters(r, inst);
        const DeferredTotals *totals = deferral_totals_of(r->deferral, inst);
        for (size_t k = 0; totals && k < totals->count; k++) {
            if (totals->items[k].store)
                ir_remove(totals->items[k].store);
        }
    }
}

static void rewrite_function(FutureRewriter *r, const IrFunc *func)
{
    r->func = func;
    for (IrInst *inst = func->body->first, *next; inst; inst = next) {
        ir_resolve_operands(inst);
        next = ir_next_beyond(func->body, inst);
        if (defer_check(r, inst))
            continue;
        gpuc_future_op op;
        if (inst->op == IR_LAUNCH)
            rewrite_launch(r, inst);
        else if (deferral_operation(inst, &op) && is_future(r, ir_result(inst)))
            defer_operation(r, inst, op);
        else
            convert_operands(r, inst);
        next = ir_next(func->body, inst);
    }
}

void deferral_rewrite(Deferral *d)
{
    IrModule *module = d->module;
    FutureRewriter r = {d, module, .old_values = module->value_count};
    for (size_t i = 0; i < module->host_funcs.count; i++)
        prepare(&r, module->host_funcs.items[i]);
    for (size_t i = 0; i < module->host_funcs.count; i++)
        rewrite_function(&r, module->host_funcs.items[i]);
    for (size_t k = 0; k < r.futures.count; k++)
        r.futures.items[k]->type = SCALAR_STRING;
}
