// Where host code launches, and which of its instructions can take a future.
#include "analysis/steering.h"
#include "futures/deferral.h"

// ---- Launches ----------------------------------------------------------------------------------

static IrFunc *function_of(const Map *by_body, const IrInst *inst)
{
    const IrRegion *region = inst->parent;
    while (region->owner)
        region = region->owner->parent;
    return map_get(by_body, (const void *)&region, sizeof(void *));
}

void deferral_survey(Deferral *d)
{
    IrModule *module = d->module;
    Arena *arena = &d->arena;
    d->launches = arena_array(arena, bool, module->func_count);
    d->is_root = arena_array(arena, bool, module->func_count);
    d->calls = arena_array(arena, IrInsts, module->func_count);
    d->uses = arena_array(arena, uint32_t, module->value_count);
    d->is_future = arena_array(arena, bool, module->value_count);
    d->is_root[module->entry->id] = true;
    for (size_t i = 0; i < module->exports.count; i++) {
        if (module->exports.items[i].func)
            d->is_root[module->exports.items[i].func->id] = true;
    }
    Map by_body = {0};
    IrInsts launching = {0};
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IrFunc *func = module->host_funcs.items[i];
        *map_slot(arena, &by_body, (const void *)&func->body, sizeof(void *)) = func;
        IR_FOR_EACH (inst, func->body) {
            inst->scratch = false;
            for (size_t k = 0; k < inst->operands.count; k++)
                d->uses[ir_operand(inst, k)->id]++;
            if (inst->op == IR_CALL)
                vec_push(arena, &d->calls[inst->callee->id], inst);
            if (inst->op == IR_LAUNCH)
                vec_push(arena, &launching, inst);
        }
    }
    while (launching.count > 0) {
        IrInst *inst = vec_pop(&launching);
        uint32_t id = function_of(&by_body, inst)->id;
        for (; inst; inst = inst->parent->owner)
            inst->scratch = true;
        for (size_t k = 0; !d->launches[id] && k < d->calls[id].count; k++)
            vec_push(arena, &launching, d->calls[id].items[k]);
        d->launches[id] = true;
    }
}

IrInst *deferral_plain_loop(const IrInst *inst)
{
    IrInst *loop = NULL;
    for (IrInst *owner = inst->parent->owner; owner && !owner->scratch;
         owner = owner->parent->owner)
        loop = owner->op == IR_LOOP ? owner : loop;
    return loop;
}

// ---- Operations --------------------------------------------------------------------------------

bool deferral_takes_type(ScalarType type)
{
    return type != SCALAR_F16 && type != SCALAR_STRING;
}

// The other functions come from the C library, whose results no device can repeat.
bool deferral_operation(const IrInst *inst, gpuc_future_op *op)
{
    for (*op = 0; ir_deferred_op(*op) != inst->op; ++*op) {
        if (*op == GPUC_FUTURE_SELECT)
            return false;
    }
    ScalarType type = ir_result(inst)->type;
    return deferral_takes_type(type) && deferral_takes_type(ir_operand(inst, 0)->type) &&
           !(inst->op == IR_REM && scalar_is_float(type)) &&
           !(inst->op == IR_CAST && type == SCALAR_BOOL);
}

// ---- Arguments ---------------------------------------------------------------------------------

static bool may_not_end(const IrFunc *func)
{
    IR_FOR_EACH (inst, func->body) {
        if (inst->facts & FACT_MAY_NOT_END)
            return true;
    }
    return false;
}

// The kernel may run with a value that has failed its check, and must then still end and stay
// within its arrays. The schedule and the time budget also want the integers that bound its loops.
bool deferral_may_pass(Deferral *d, const IrInst *launch, size_t position)
{
    const IrKernel *kernel = launch->kernel;
    const IrValue *argument = ir_operand(launch, position);
    size_t first = ir_launch_arguments(launch);
    if (position < first || position - first >= MAX_FUTURE_PARAMETERS || argument->array ||
        !deferral_takes_type(argument->type))
        return false;
    bool steers = steering_find(&d->arena, kernel->func)[position - first + kernel->axes];
    if (scalar_is_integer(argument->type))
        return !steers && !ir_contains(kernel->func->body, IR_STORAGE);
    return !steers || !may_not_end(kernel->func);
}
