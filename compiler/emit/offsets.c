// Value numbering in which constants move outwards through sums and through products by constants.
#include "emit/offsets.h"

static Parity parity_of_number(int64_t number)
{
    return number & 1 ? PARITY_ODD : PARITY_EVEN;
}

Parity parity_after_adding(Parity parity, int64_t amount)
{
    return parity == PARITY_UNKNOWN ? parity
                                    : parity_of_number((amount & 1) + (parity == PARITY_ODD));
}

static bool is_word(const IrValue *value)
{
    return !value->array && (value->type == SCALAR_I32 || value->type == SCALAR_U32);
}

static Offset *entry(const OffsetTable *offsets, const IrValue *value)
{
    return &offsets->known[value->id - offsets->shader->first_value];
}

Offset offsets_of(const OffsetTable *offsets, const IrValue *value)
{
    if (value->is_constant && is_word(value))
        return (Offset){0, (uint32_t)value->constant.u, parity_of_number(value->constant.i)};
    if (!value->is_constant && entry(offsets, value)->base != 0)
        return *entry(offsets, value);
    return (Offset){.base = 1 + value->id};
}

// The number of the base that `op` makes of what `key` describes.
static uint32_t intern(OffsetTable *offsets, const uint32_t *key, size_t key_size)
{
    Arena *arena = offsets->shader->arena;
    uint32_t **number = (uint32_t **)map_slot(arena, &offsets->bases, key, key_size);
    if (!*number) {
        *number = arena_new(arena, uint32_t);
        **number = ++offsets->base_count;
    }
    return **number;
}

static Offset sum_of(OffsetTable *offsets, IrOp op, Offset x, Offset y)
{
    Offset sum = {x.base, op == IR_ADD ? x.offset + y.offset : x.offset - y.offset, PARITY_UNKNOWN};
    if (y.parity != PARITY_UNKNOWN)
        sum.parity = parity_after_adding(x.parity, y.parity == PARITY_ODD);
    bool swaps = op == IR_ADD && y.base < x.base;
    const uint32_t key[] = {op, swaps ? y.base : x.base, swaps ? x.base : y.base};
    if (y.base != 0)
        sum.base = intern(offsets, key, sizeof key);
    return sum;
}

static Offset multiple_of(OffsetTable *offsets, Offset x, uint32_t factor)
{
    const uint32_t key[] = {IR_MUL, x.base, factor};
    return (Offset){intern(offsets, key, sizeof key), x.offset * factor,
                    factor & 1 ? x.parity : PARITY_EVEN};
}

static Offset other_result(OffsetTable *offsets, const IrInst *inst)
{
    uint32_t key[7] = {inst->op | ir_result(inst)->type << 8 | ir_operand(inst, 0)->type << 16};
    bool is_even = false;
    for (size_t k = 0; k < inst->operands.count; k++) {
        Offset operand = offsets_of(offsets, ir_operand(inst, k));
        key[1 + 2 * k] = operand.base;
        key[2 + 2 * k] = operand.offset;
        is_even |= operand.parity == PARITY_EVEN && (inst->op == IR_MUL || inst->op == IR_AND);
    }
    return (Offset){intern(offsets, key, sizeof key), 0, is_even ? PARITY_EVEN : PARITY_UNKNOWN};
}

static Offset result_of(OffsetTable *offsets, const IrInst *inst)
{
    const IrValue *left = ir_operand(inst, 0), *right = vec_last(&inst->operands);
    if (!is_word(ir_result(inst)) || !is_word(left))
        return other_result(offsets, inst);
    Offset x = offsets_of(offsets, left), y = offsets_of(offsets, right);
    if (inst->op == IR_CAST)
        return x;
    if (inst->op == IR_ADD || inst->op == IR_SUB)
        return sum_of(offsets, inst->op, x, y);
    if (inst->op == IR_MUL && right->is_constant)
        return multiple_of(offsets, x, y.offset);
    if (inst->op == IR_SHL && right->is_constant)
        return multiple_of(offsets, x, 1U << (y.offset & 31));
    return other_result(offsets, inst);
}

// A counter that goes up in even steps keeps the parity that it starts with.
static void note_counters(const OffsetTable *offsets, const IrInst *loop)
{
    for (size_t k = 0; k < loop->operands.count; k++) {
        const IrValue *counter = loop->regions[IR_HEADER]->parameters.items[k];
        const IrInst *next = ir_defined_by(ir_yielded(loop->regions[IR_BODY], 1 + k), IR_ADD);
        if (is_word(counter) && next && ir_operand(next, 0) == counter &&
            ir_operand(next, 1)->is_constant && ir_operand(next, 1)->constant.i % 2 == 0)
            *entry(offsets, counter) =
                (Offset){1 + counter->id, 0, offsets_of(offsets, ir_operand(loop, k)).parity};
    }
}

OffsetTable offsets_find(const Shader *s)
{
    uint32_t values = s->module->value_count;
    OffsetTable offsets = {s, arena_array(s->arena, Offset, values - s->first_value),
                           .base_count = values};
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_LOOP)
            note_counters(&offsets, inst);
        else if (ir_is_arith(inst->op) || inst->op == IR_CAST || inst->op == IR_SELECT)
            *entry(&offsets, ir_result(inst)) = result_of(&offsets, inst);
    }
    return offsets;
}
