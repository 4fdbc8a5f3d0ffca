// Decides which values are written inside the expression that uses them, so that generated code
// reads `a * x[i] + b` and not one operation a line.
//
// A value is nested if it has no name in the source, is used once, in its own region, and has the
// same value there: it is pure, or an unchecked load with nothing written in between.
#include "target/text/listing.h"

enum {
    MAX_OPERATIONS = 6 // in one nested expression, which keeps most lines short
};

static bool can_nest(const Listing *l, const IrValue *value, const IrInst *user, uint32_t writes)
{
    const IrInst *inst = value->inst;
    const ValueUse *use = &l->uses[value->id];
    if (!inst || inst->parent != user->parent || value->name || value->array || use->uses != 1 ||
        inst->results.count != 1 || use->operations > MAX_OPERATIONS ||
        (l->dialect->may_nest && !l->dialect->may_nest(inst)))
        return false;
    // A store's fields are written one by one, and the first may change what a later one loads.
    bool stores_in_turn = user->op == IR_STORE && ir_access_field_count(user) > 1;
    bool may_be_overwritten = use->writes != writes || stores_in_turn;
    if (ir_live_checks(inst) || (use->reads_memory && may_be_overwritten))
        return false;
    return ir_op_effect(inst->op) == EFFECT_NONE || inst->op == IR_LOAD;
}

static void nest_region(const Listing *l, const IrRegion *region)
{
    uint32_t writes = 0;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        ValueUse whole = {.operations = 1, .reads_memory = inst->op == IR_LOAD, .writes = writes};
        for (size_t k = 0; k < inst->operands.count; k++) {
            ValueUse *part = &l->uses[ir_operand(inst, k)->id];
            if (!can_nest(l, ir_operand(inst, k), inst, writes))
                continue;
            part->is_nested = true;
            whole.operations += part->operations;
            whole.reads_memory |= part->reads_memory;
        }
        for (size_t k = 0; k < inst->results.count; k++) {
            whole.uses = l->uses[inst->results.items[k]->id].uses;
            l->uses[inst->results.items[k]->id] = whole;
        }
        for (size_t k = 0; k < inst->region_count; k++)
            nest_region(l, inst->regions[k]);
        writes += ir_op_effect(inst->op) == EFFECT_WRITE || inst->region_count > 0;
    }
}

void nesting_find(Listing *l, const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        for (size_t k = 0; k < inst->operands.count; k++)
            l->uses[ir_operand(inst, k)->id].uses++;
    }
    nest_region(l, body);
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
