// Unrolls a counted loop in which much is computed from `counter >> n` alone, so that neighbouring
// rounds compute it once. Random numbers that come four to a block, and data that is packed into
// words, are read like that.
//
// The unrolled loop counts whole groups of rounds, and the original finishes the rest. In a group,
// the low bits of an integer that is linear in the counter are constants, which is what lets
// equal shifts merge.
#include "passes/passes.h"

#include "ir/build.h"

enum {
    MAX_GROUP_SHIFT = 2, // of the rounds in a group
    MIN_SHARED = 16,     // instructions in a round, for unrolling to be worth its code
    MAX_ROUND_SIZE = 1000,
};

// slope * counter + offset, wrapping at 32 bits.
typedef struct {
    uint32_t slope;
    uint32_t offset;
} Line;

typedef struct {
    Arena *arena;
    Map by_value;
} Lines;

// ---- Lines -------------------------------------------------------------------------------------

static void set_line(Lines *lines, const IrValue *value, Line line)
{
    *map_slot(lines->arena, &lines->by_value, &value->id, sizeof value->id) =
        arena_copy(lines->arena, &line, sizeof line);
}

static bool is_word(const IrValue *value)
{
    return !value->array && (value->type == SCALAR_I32 || value->type == SCALAR_U32);
}

static bool find_line(const Lines *lines, const IrValue *value, Line *line)
{
    const Line *known = map_get(&lines->by_value, &value->id, sizeof value->id);
    *line = known ? *known : (Line){0, (uint32_t)value->constant.u};
    return known || (value->is_constant && is_word(value));
}

static void extend_lines(Lines *lines, const IrInst *inst)
{
    Line a, b;
    if (ir_op_effect(inst->op) != EFFECT_NONE || inst->operands.count == 0 ||
        !is_word(ir_result(inst)) || !find_line(lines, ir_operand(inst, 0), &a) ||
        !find_line(lines, vec_last(&inst->operands), &b))
        return;
    uint32_t factor = inst->op == IR_SHL ? 1U << (b.offset & 31) : b.offset;
    if (inst->op == IR_CAST)
        set_line(lines, ir_result(inst), a);
    else if (inst->op == IR_ADD)
        set_line(lines, ir_result(inst), (Line){a.slope + b.slope, a.offset + b.offset});
    else if (inst->op == IR_SUB)
        set_line(lines, ir_result(inst), (Line){a.slope - b.slope, a.offset - b.offset});
    else if ((inst->op == IR_MUL || inst->op == IR_SHL) && b.slope == 0)
        set_line(lines, ir_result(inst), (Line){a.slope * factor, a.offset * factor});
}

// If `inst` is `op` of a line and a constant, gives both.
static bool is_on_line(const Lines *lines, const IrInst *inst, IrOp op, Line *line,
                       uint32_t *constant)
{
    if (inst->op != op || !ir_operand(inst, 1)->is_constant)
        return false;
    *constant = (uint32_t)ir_operand(inst, 1)->constant.u;
    return find_line(lines, ir_operand(inst, 0), line) && line->slope != 0;
}

// ---- Choosing ----------------------------------------------------------------------------------

// The i32 that counts up by one from a constant, if that alone ends the loop. Else null.
static IrValue *find_counter(const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    const IrInst *test = ir_defined_by(ir_yielded(header, 0), IR_LT);
    if (!test || test != header->first || test->next != header->last ||
        !ir_is_integer(ir_yielded(body, 0), 1))
        return NULL;
    IrValue *counter = ir_operand(test, 0);
    if (counter->region != header || counter->type != SCALAR_I32 ||
        ir_operand(test, 1)->region == header)
        return NULL;
    const IrValue *first = ir_operand(loop, counter->position);
    const IrInst *next = ir_defined_by(ir_yielded(body, 1 + counter->position), IR_ADD);
    bool counts = next && ir_operand(next, 0) == counter && ir_is_integer(ir_operand(next, 1), 1);
    return counts && first->is_constant && first->constant.i >= 0 ? counter : NULL;
}

// An instruction's `scratch` says whether it has been found to stay the same for several rounds.
static bool stays_for_rounds(const IrInst *inst, const IrInst *loop)
{
    for (size_t i = 0; i < inst->operands.count; i++) {
        const IrValue *operand = ir_operand(inst, i);
        if (operand->region == loop->regions[IR_HEADER] ||
            (ir_defined_within(operand, loop->regions[IR_BODY]) && !operand->inst->scratch))
            return false;
    }
    return ir_op_effect(inst->op) == EFFECT_NONE;
}

// The logarithm of the rounds that a group should have; 0 if the loop is better left alone.
static uint32_t choose_group(Arena *arena, const IrInst *loop, const IrValue *counter)
{
    Lines lines = {.arena = arena};
    set_line(&lines, counter, (Line){1, 0});
    uint32_t group_shift = 0;
    size_t size = 0;
    size_t shared = 0;
    IR_FOR_EACH (inst, loop->regions[IR_BODY]) {
        if (inst->op == IR_LOOP || ++size > MAX_ROUND_SIZE)
            return 0;
        extend_lines(&lines, inst);
        inst->scratch = stays_for_rounds(inst, loop);
        Line line;
        uint32_t count;
        if (is_on_line(&lines, inst, IR_SHR, &line, &count)) {
            int wanted = (int)(count & 31) - __builtin_ctz(line.slope);
            if (wanted > 0 && wanted <= MAX_GROUP_SHIFT) {
                inst->scratch = true;
                group_shift = (uint32_t)wanted > group_shift ? (uint32_t)wanted : group_shift;
            }
        }
        shared += inst->scratch;
    }
    bool is_long = loop->max_trips == 0 || loop->max_trips >> group_shift > 0;
    return shared >= MIN_SHARED && is_long ? group_shift : 0;
}

// ---- Unrolling ---------------------------------------------------------------------------------

// Bits below the lowest one of the slope come from the offset alone, and carry nothing upwards.
static void fold_low_bits(IrModule *module, Arena *arena, const IrRegion *body, IrValue *group)
{
    Lines lines = {.arena = arena};
    set_line(&lines, group, (Line){1, 0});
    IR_FOR_EACH (inst, body) {
        extend_lines(&lines, inst);
        Line line;
        uint32_t constant;
        bool is_shift = is_on_line(&lines, inst, IR_SHR, &line, &constant);
        if (!is_shift && !is_on_line(&lines, inst, IR_AND, &line, &constant))
            continue;
        uint32_t mask = is_shift ? (1U << (constant & 31)) - 1 : constant;
        if (mask >> __builtin_ctz(line.slope) != 0)
            continue;
        IrBuilder b = ir_builder_before(module, inst, SIDE_DEVICE);
        ScalarType type = ir_result(inst)->type;
        IrValue *equivalent = ir_integer(module, type, line.offset & (is_shift ? ~mask : mask));
        if (is_shift) {
            IrValue *slope = ir_integer(module, type, line.slope);
            IrValue *rise = ir_binary(&b, IR_MUL, ir_cast(&b, type, group), slope);
            equivalent = ir_binary(&b, IR_ADD, rise, equivalent);
        }
        inst->operands.items[0] = equivalent;
    }
}

// Copies one round to the builder, and takes `carried` from its start to its end.
static void copy_round(IrBuilder *b, const IrInst *loop, IrValue **carried)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    ir_yielded(header, 0)->successor = ir_bool(b->module, true);
    for (size_t i = 0; i < header->parameters.count; i++)
        header->parameters.items[i]->successor = carried[i];
    IrValues yielded = ir_clone_into(b, loop->regions[IR_BODY], NULL);
    ir_yielded(header, 0)->successor = NULL;
    for (size_t i = 0; i < header->parameters.count; i++) {
        header->parameters.items[i]->successor = NULL;
        carried[i] = yielded.items[1 + i];
    }
}

static void skip(IrInst *loop)
{
    for (size_t i = 0; i < loop->results.count; i++)
        loop->results.items[i]->successor = ir_operand(loop, i);
    ir_remove(loop);
}

static void unroll(IrModule *module, Arena *arena, IrInst *loop, const IrValue *counter,
                   uint32_t group_shift)
{
    IrBuilder b = ir_builder_before(module, loop, SIDE_DEVICE);
    IrValue *shift = ir_integer(module, SCALAR_I32, group_shift);
    IrValue *first = ir_operand(loop, counter->position);
    IrValue *end = ir_binary(&b, IR_MAX, ir_operand(loop->regions[IR_HEADER]->first, 1), first);
    IrValue *groups = ir_binary(&b, IR_SHR, ir_binary(&b, IR_SUB, end, first), shift);

    IrValue *group;
    IrInst *unrolled = ir_begin_count(&b, ir_integer(module, SCALAR_I32, 0), groups, &group);
    unrolled->max_trips = loop->max_trips >> group_shift;
    IrValue **carried = arena_array(arena, IrValue *, loop->operands.count);
    for (size_t i = 0; i < loop->operands.count; i++)
        carried[i] = ir_carry(module, unrolled, ir_operand(loop, i));
    carried[counter->position] = ir_binary(&b, IR_ADD, ir_binary(&b, IR_SHL, group, shift), first);
    for (uint32_t round = 0; round < 1U << group_shift; round++)
        copy_round(&b, loop, carried);
    ir_end_count(&b, unrolled, ir_integer(module, SCALAR_I32, 1));
    for (size_t i = 0; i < loop->operands.count; i++) {
        ir_add_operand(module, unrolled->regions[IR_BODY]->last, carried[i]);
        loop->operands.items[i] = unrolled->results.items[1 + i];
    }
    fold_low_bits(module, arena, unrolled->regions[IR_BODY], group);

    IrValue *rest = ir_binary(&b, IR_ADD, ir_binary(&b, IR_SHL, groups, shift), first);
    loop->operands.items[counter->position] = rest;
    loop->max_trips = (1U << group_shift) - 1;
    if (rest == end)
        skip(loop);
}

void pass_share_iterations(IrModule *module, IrFunc *func)
{
    Arena arena = arena_scratch(module->arena);
    bool changed = false;
    for (IrInst *inst = func->body->first; inst;) {
        ir_resolve_operands(inst);
        const IrValue *counter = inst->op == IR_LOOP ? find_counter(inst) : NULL;
        uint32_t group_shift = counter ? choose_group(&arena, inst, counter) : 0;
        if (group_shift == 0) {
            inst = ir_next(func->body, inst);
            continue;
        }
        unroll(module, &arena, inst, counter, group_shift);
        changed = true;
        inst = inst->next;
    }
    arena_destroy(&arena);
    if (changed)
        pass_tidy(module, func);
}
