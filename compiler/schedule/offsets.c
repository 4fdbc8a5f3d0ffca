// Value numbering in which constants move outwards through sums and through products by constants.
#include "schedule/offsets.h"

enum {
    TRACKED_BITS = 8
};

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

LowBits low_bits_of(int64_t number)
{
    return (LowBits){TRACKED_BITS, (uint32_t)number};
}

uint32_t low_bits_zeros(LowBits x)
{
    return (uint32_t)__builtin_ctz(x.bits | 1U << x.count);
}

LowBits low_bits_sum(LowBits x, LowBits y)
{
    return (LowBits){least(x.count, y.count), x.bits + y.bits};
}

// What is unknown of each factor is shifted up by the other's zeros.
LowBits low_bits_product(LowBits x, LowBits y)
{
    uint32_t count = least(x.count + low_bits_zeros(y), y.count + low_bits_zeros(x));
    uint32_t x_bits = x.bits & ((1U << x.count) - 1), y_bits = y.bits & ((1U << y.count) - 1);
    return (LowBits){least(count, TRACKED_BITS), x_bits * y_bits};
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
        return (Offset){0, (uint32_t)value->constant.u, low_bits_of(value->constant.i)};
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
    LowBits added = {y.low_bits.count, op == IR_ADD ? y.low_bits.bits : -y.low_bits.bits};
    Offset sum = {x.base, op == IR_ADD ? x.offset + y.offset : x.offset - y.offset,
                  low_bits_sum(x.low_bits, added)};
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
                    low_bits_product(x.low_bits, low_bits_of(factor))};
}

static Offset other_result(OffsetTable *offsets, const IrInst *inst)
{
    uint32_t key[7] = {inst->op | ir_result(inst)->type << 8 | ir_operand(inst, 0)->type << 16};
    LowBits low[3] = {0}, result = {0};
    for (size_t k = 0; k < inst->operands.count; k++) {
        Offset operand = offsets_of(offsets, ir_operand(inst, k));
        key[1 + 2 * k] = operand.base;
        key[2 + 2 * k] = operand.offset;
        low[k] = operand.low_bits;
    }
    if (inst->op == IR_MUL)
        result = low_bits_product(low[0], low[1]);
    else if (inst->op == IR_AND)
        result.count = low_bits_zeros(low[1]);
    return (Offset){intern(offsets, key, sizeof key), 0, result};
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

// A counter keeps the low bits that its step does not reach.
static void note_counters(const OffsetTable *offsets, const IrInst *loop)
{
    for (size_t k = 0; k < loop->operands.count; k++) {
        const IrValue *counter = loop->regions[IR_HEADER]->parameters.items[k];
        const IrInst *next = ir_defined_by(ir_yielded(loop->regions[IR_BODY], 1 + k), IR_ADD);
        if (!is_word(counter) || !next || ir_operand(next, 0) != counter ||
            !ir_operand(next, 1)->is_constant)
            continue;
        LowBits steps = {low_bits_zeros(low_bits_of(ir_operand(next, 1)->constant.i)), 0};
        LowBits first = offsets_of(offsets, ir_operand(loop, k)).low_bits;
        *entry(offsets, counter) = (Offset){1 + counter->id, 0, low_bits_sum(first, steps)};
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
