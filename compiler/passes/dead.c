// Removes dead code by marking what effects depend on, so that a value that only feeds itself round
// a loop goes too. `scratch` says whether a value or an instruction is live.
#include "passes/passes.h"

#include "analysis/loops.h"
#include "ir/build.h"

typedef struct {
    Arena *arena;
    IrValues pending;
} Marker;

static void mark_value(Marker *m, IrValue *value)
{
    if (!value->is_constant && !value->scratch) {
        value->scratch = true;
        vec_push(m->arena, &m->pending, value);
    }
}

// Marks an instruction, what decides whether it runs, and the operands that it always needs.
static void mark_inst(Marker *m, IrInst *inst)
{
    for (; inst && !inst->scratch; inst = inst->parent->owner) {
        arena_prefetch(inst, -1);
        inst->scratch = true;
        if (inst->op == IR_LOOP) {
            mark_value(m, ir_yielded(inst->regions[IR_HEADER], 0));
            mark_value(m, ir_yielded(inst->regions[IR_BODY], 0));
            continue;
        }
        for (size_t i = 0; i < inst->operands.count; i++)
            mark_value(m, ir_operand(inst, i));
    }
}

static void mark_sources(Marker *m, const IrValue *value)
{
    IrInst *inst = value->inst ? value->inst : value->region->owner;
    if (!inst)
        return;
    mark_inst(m, inst);
    size_t at = value->position;
    if (inst->op == IR_IF) {
        mark_value(m, ir_yielded(inst->regions[IR_THEN], at));
        mark_value(m, ir_yielded(inst->regions[IR_ELSE], at));
    } else if (inst->op == IR_LOOP) {
        mark_value(m, ir_operand(inst, at));
        mark_value(m, ir_yielded(inst->regions[IR_BODY], 1 + at));
        mark_value(m, inst->results.items[at]);
    }
}

static void unmark(const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++)
        values->items[i]->scratch = false;
}

// A loop that may never end must stay, or what follows it would happen.
static bool may_not_end(IrInst *inst)
{
    if ((inst->facts & FACT_MAY_NOT_END) && loop_is_sure_to_end(inst))
        inst->facts ^= FACT_MAY_NOT_END;
    return inst->facts & FACT_MAY_NOT_END;
}

static void mark_live(Arena *arena, const IrRegion *body)
{
    VEC(IrInst *) effects = {0};
    unmark(&body->parameters);
    IR_FOR_EACH (inst, body) {
        inst->scratch = false;
        unmark(&inst->results);
        if (inst->region_count > 0)
            unmark(&inst->regions[0]->parameters);
        bool writes = ir_op_effect(inst->op) == EFFECT_WRITE && !ir_is_atomic_load(inst);
        bool has_effect = writes || inst->checks || may_not_end(inst);
        if (inst->op == IR_YIELD ? inst == body->last : has_effect)
            vec_push(arena, &effects, inst);
    }
    Marker m = {.arena = arena};
    while (effects.count > 0) {
        mark_inst(&m, vec_pop(&effects));
        while (m.pending.count > 0)
            mark_sources(&m, vec_pop(&m.pending));
    }
}

// Keeps the first `skip` of `values`, and of the rest those whose result is live.
static void keep_live(IrValues *values, size_t skip, const IrValues *results)
{
    size_t kept = skip;
    for (size_t i = 0; i < results->count; i++) {
        if (results->items[i]->scratch)
            values->items[kept++] = values->items[skip + i];
    }
    values->count = kept;
}

static void renumber(const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++)
        values->items[i]->position = (uint32_t)i;
}

static void drop_dead_results(IrInst *inst)
{
    if (inst->op == IR_IF) {
        keep_live(&inst->regions[IR_THEN]->last->operands, 0, &inst->results);
        keep_live(&inst->regions[IR_ELSE]->last->operands, 0, &inst->results);
    } else {
        keep_live(&inst->operands, 0, &inst->results);
        keep_live(&inst->regions[IR_BODY]->last->operands, 1, &inst->results);
        keep_live(&inst->regions[IR_HEADER]->parameters, 0, &inst->results);
        renumber(&inst->regions[IR_HEADER]->parameters);
    }
    keep_live(&inst->results, 0, &inst->results);
    renumber(&inst->results);
}

void pass_remove_dead(IrModule *module, IrFunc *func)
{
    Arena scratch = arena_scratch(module->arena);
    mark_live(&scratch, func->body);
    arena_destroy(&scratch);
    for (IrInst *inst = func->body->first; inst;) {
        if (!inst->scratch && inst->op != IR_YIELD) {
            ir_remove(inst);
            inst = inst->next;
            continue;
        }
        if (inst->op == IR_IF || inst->op == IR_LOOP)
            drop_dead_results(inst);
        inst = ir_next(func->body, inst);
    }
}
