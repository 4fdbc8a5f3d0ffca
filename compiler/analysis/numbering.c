#include "analysis/numbering.h"

Number numbering_of_key(Numbering *n, const void *key, size_t size)
{
    void **slot = map_slot(n->arena, &n->by_key, key, size);
    if (!*slot) {
        Number number = ++n->last;
        *slot = arena_copy(n->arena, &number, sizeof number);
    }
    return *(const Number *)*slot;
}

Number numbering_of(Numbering *n, const IrValue *value)
{
    return value->is_constant ? numbering_key(n, KEY_CONSTANT, value->id) : value->scratch;
}

void numbering_define_unknown(Numbering *n, const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++)
        values->items[i]->scratch = ++n->last;
}

void numbering_define(Numbering *n, const IrInst *inst, Side side)
{
    for (size_t i = 0; i < inst->region_count; i++)
        numbering_define_unknown(n, &inst->regions[i]->parameters);
    if (!ir_is_arith(inst->op) && inst->op != IR_CAST && inst->op != IR_BITCAST &&
        inst->op != IR_SELECT && inst->op != IR_MUL_ADD && inst->op != IR_FMA) {
        numbering_define_unknown(n, &inst->results);
        return;
    }
    OperationKey key = numbering_operation_key(inst, side);
    for (size_t i = 0; i < inst->operands.count; i++)
        key.operands[i] = numbering_of(n, ir_operand(inst, i));
    ir_result(inst)->scratch = numbering_of_key(n, &key, sizeof key);
}
