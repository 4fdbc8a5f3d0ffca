#include "target/text/nesting.h"

enum {
    MAX_OPERATIONS = 6 // in one nested expression, which keeps most lines short
};

typedef struct {
    ValueUse *uses;
    bool (*may_nest)(const IrInst *inst);
} Nester;

// Its fields are written one by one, and the first may change what a later one would load.
static bool stores_in_turn(const IrInst *inst)
{
    return inst->op == IR_STORE && ir_access_field_count(inst) > 1;
}

static bool can_nest(const Nester *n, const IrValue *value, const IrInst *user, uint32_t writes)
{
    const IrInst *inst = value->inst;
    const ValueUse *use = &n->uses[value->id];
    if (!inst || inst->parent != user->parent || value->name || value->array || use->uses != 1 ||
        inst->results.count != 1 || use->operations > MAX_OPERATIONS ||
        (n->may_nest && !n->may_nest(inst)))
        return false;
    bool may_be_overwritten = use->writes != writes || stores_in_turn(user);
    if (ir_live_checks(inst) || (use->reads_memory && may_be_overwritten))
        return false;
    return ir_op_effect(inst->op) == EFFECT_NONE || inst->op == IR_LOAD;
}

static void nest_region(const Nester *n, const IrRegion *region)
{
    uint32_t writes = 0;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        ValueUse whole = {.operations = 1, .reads_memory = inst->op == IR_LOAD, .writes = writes};
        for (size_t k = 0; k < inst->operands.count; k++) {
            ValueUse *part = &n->uses[ir_operand(inst, k)->id];
            if (!can_nest(n, ir_operand(inst, k), inst, writes))
                continue;
            part->is_nested = true;
            whole.operations += part->operations;
            whole.reads_memory |= part->reads_memory;
        }
        for (size_t k = 0; k < inst->results.count; k++) {
            whole.uses = n->uses[inst->results.items[k]->id].uses;
            n->uses[inst->results.items[k]->id] = whole;
        }
        for (size_t k = 0; k < inst->region_count; k++)
            nest_region(n, inst->regions[k]);
        writes += ir_op_effect(inst->op) == EFFECT_WRITE || inst->region_count > 0;
    }
}

void nesting_find(ValueUse *uses, const IrRegion *body, bool (*may_nest)(const IrInst *inst))
{
    IR_FOR_EACH (inst, body) {
        for (size_t k = 0; k < inst->operands.count; k++)
            uses[ir_operand(inst, k)->id].uses++;
    }
    nest_region(&(Nester){uses, may_nest}, body);
}

bool nesting_mentions(const ValueUse *uses, const IrValue *value, const IrValue *part)
{
    if (!uses[value->id].is_nested)
        return value == part;
    for (size_t k = 0; k < value->inst->operands.count; k++) {
        if (nesting_mentions(uses, ir_operand(value->inst, k), part))
            return true;
    }
    return false;
}
