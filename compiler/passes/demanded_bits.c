// Decides which operations on the device's `int` need a check for overflow.
//
// The low bits of a sum, a product, a left shift or a bitwise operation depend only on the low bits
// of its operands, so 32-bit arithmetic has the host's low 32. Going backwards from each use gives
// how many low bits of a value are demanded, and an EXACT needs a check only if that is more
// than 32. A value's `scratch` is its place in the table of demands.
#include "ir/shorthand.h"
#include "passes/passes.h"

enum {
    WORD_BITS = 32,
    ALL_BITS = 64,
    MAX_MASK_DEPTH = 6,
};

typedef struct {
    unsigned bits;
    // If it is set, `bits` is 32, and the rest is demanded too unless (value >> shift) & mask lies
    // within those, which only the run can tell.
    IrValue *mask;
    unsigned shift;
} BitDemand;

typedef struct {
    BitDemand demand;
    IrValues stored; // in a private array: the values and the arrays that go into it
} DemandEntry;

typedef struct {
    Arena arena;
    VEC(DemandEntry) entries;
    IrValues pending;
} Demands;

static const BitDemand EVERYTHING = {ALL_BITS, NULL, 0};

// ---- Demands -----------------------------------------------------------------------------------

static bool is_word(const IrValue *value)
{
    return !value->array && scalar_is_integer(value->type) && scalar_bits(value->type) <= WORD_BITS;
}

static bool is_own_array(const IrValue *value)
{
    return value->array && value->array->space == SPACE_PRIVATE && value->inst;
}

// Only what the region itself defines has an entry.
static DemandEntry *entry_of(const Demands *d, const IrValue *value)
{
    bool has_entry = !value->is_constant && (is_word(value) || is_own_array(value));
    return has_entry ? &d->entries.items[value->scratch] : NULL;
}

static BitDemand low_bits(unsigned bits)
{
    return bits <= WORD_BITS ? (BitDemand){bits, NULL, 0} : EVERYTHING;
}

static BitDemand at_most(BitDemand demand, unsigned bits)
{
    return demand.bits < bits ? demand : low_bits(bits);
}

static BitDemand join(BitDemand a, BitDemand b)
{
    if (a.bits == ALL_BITS || b.bits == ALL_BITS || (a.mask && b.mask && a.mask != b.mask))
        return EVERYTHING;
    return (BitDemand){a.bits > b.bits ? a.bits : b.bits, a.mask ? a.mask : b.mask,
                       a.shift > b.shift ? a.shift : b.shift};
}

static void demand_of(Demands *d, IrValue *value, BitDemand demand)
{
    DemandEntry *entry = entry_of(d, value);
    if (!entry)
        return;
    BitDemand before = entry->demand, after = join(before, demand);
    if (after.bits != before.bits || after.mask != before.mask || after.shift != before.shift) {
        entry->demand = after;
        vec_push(&d->arena, &d->pending, value);
    }
}

// ---- From results to operands ------------------------------------------------------------------

static IrOp operation_of(const IrInst *inst)
{
    return inst->op == IR_EXACT ? inst->exact : inst->op;
}

// Whether the value can be computed again anywhere in its kernel.
static bool is_repeatable(const IrValue *value, unsigned depth)
{
    const IrInst *inst = value->inst;
    if (!inst)
        return value->is_constant || !value->region->owner || value->region->owner->op == IR_FORALL;
    bool is_plain = inst->op == IR_EXACT || ir_is_pure(inst);
    for (size_t i = 0; is_plain && inst->op != IR_CAPTURE && i < inst->operands.count; i++)
        is_plain = depth < MAX_MASK_DEPTH && is_repeatable(ir_operand(inst, i), depth + 1);
    return is_plain;
}

static void pass_through_and(Demands *d, const IrInst *inst, BitDemand demand)
{
    size_t place = is_repeatable(ir_operand(inst, 1), 0) && !ir_operand(inst, 0)->is_constant;
    IrValue *mask = ir_operand(inst, place), *masked = ir_operand(inst, 1 - place);
    demand_of(d, mask, demand);
    if (mask->is_constant && mask->constant.i >= 0)
        demand = at_most(demand, (unsigned)(ALL_BITS - __builtin_clzll(mask->constant.u | 1)));
    else if (demand.bits == ALL_BITS && !mask->is_constant && is_repeatable(mask, 0))
        demand = (BitDemand){WORD_BITS, mask, 0};
    demand_of(d, masked, demand);
}

static void pass_through_shift(Demands *d, const IrInst *inst, BitDemand demand)
{
    const IrValue *count = ir_operand(inst, 1);
    unsigned modulus = inst->op == IR_EXACT ? ALL_BITS : WORD_BITS;
    unsigned distance = count->is_constant ? (unsigned)(count->constant.u % modulus) : 0;
    demand_of(d, ir_operand(inst, 1), EVERYTHING);
    if (operation_of(inst) == IR_SHL) {
        if (demand.bits <= WORD_BITS && !demand.mask)
            demand.bits -= distance < demand.bits ? distance : demand.bits;
    } else if (count->is_constant && demand.mask && demand.shift + distance < WORD_BITS) {
        demand.shift += distance;
    } else {
        demand = count->is_constant ? low_bits(demand.bits + distance) : EVERYTHING;
    }
    demand_of(d, ir_operand(inst, 0), demand);
}

// Whether its results decide what is demanded of its operands. Any other demands all of them.
static bool is_transparent(const IrInst *inst)
{
    IrOp op = inst->op;
    if (op == IR_EXACT)
        return inst->results.count > 0;
    return (op == IR_WRAP || op == IR_CAST || op == IR_SELECT || op == IR_NOT || op == IR_AND ||
            op == IR_OR || op == IR_XOR || op == IR_SHR) &&
           is_word(ir_result(inst));
}

static void pass_through_operation(Demands *d, const IrInst *inst, BitDemand demand)
{
    IrOp op = operation_of(inst);
    if (op == IR_AND) {
        pass_through_and(d, inst, demand);
        return;
    }
    if (op == IR_SHL || op == IR_SHR) {
        pass_through_shift(d, inst, demand);
        return;
    }
    if (op == IR_ABS)
        demand = EVERYTHING;
    else if (op == IR_WRAP || op == IR_CAST)
        demand =
            at_most(demand, inst->op == IR_EXACT ? ALL_BITS : scalar_bits(ir_result(inst)->type));
    for (size_t i = 0; i < inst->operands.count; i++)
        demand_of(d, ir_operand(inst, i), demand);
}

static void pass_to_sources(Demands *d, IrValue *value)
{
    DemandEntry entry = *entry_of(d, value);
    IrInst *inst = value->inst ? value->inst : value->region->owner;
    size_t at = value->position;
    for (size_t i = 0; i < entry.stored.count; i++)
        demand_of(d, entry.stored.items[i], entry.demand);
    if (!inst)
        return;
    if (inst->op == IR_IF) {
        demand_of(d, ir_yielded(inst->regions[IR_THEN], at), entry.demand);
        demand_of(d, ir_yielded(inst->regions[IR_ELSE], at), entry.demand);
    } else if (inst->op == IR_LOOP) {
        demand_of(d, inst->regions[IR_HEADER]->parameters.items[at], entry.demand);
        demand_of(d, ir_operand(inst, at), entry.demand);
        demand_of(d, ir_yielded(inst->regions[IR_BODY], 1 + at), entry.demand);
    } else if (inst->op == IR_LOAD) {
        demand_of(d, ir_access_array(inst), entry.demand);
    } else if (is_transparent(inst)) {
        pass_through_operation(d, inst, entry.demand);
    }
}

// ---- The uses ----------------------------------------------------------------------------------

static void add_entries(Demands *d, const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++) {
        values->items[i]->scratch = (uint32_t)d->entries.count;
        vec_push(&d->arena, &d->entries, (DemandEntry){0});
    }
}

static void note_uses(Demands *d, const IrRegion *body, const IrInst *inst)
{
    IrOp op = inst->op;
    if (op == IR_LOOP || op == IR_CAPTURE || op == IR_CLEAR || is_transparent(inst) ||
        (op == IR_YIELD && inst != body->last))
        return;
    bool is_local =
        (op == IR_LOAD || op == IR_STORE || op == IR_COPY) && is_own_array(ir_operand(inst, 0));
    size_t first_stored = !is_local ? SIZE_MAX : op == IR_COPY ? 1 : ir_access_values(inst);
    for (size_t i = is_local; i < inst->operands.count; i++) {
        if (i >= first_stored)
            vec_push(&d->arena, &entry_of(d, ir_operand(inst, 0))->stored, ir_operand(inst, i));
        else
            demand_of(d, ir_operand(inst, i), EVERYTHING);
    }
}

static void find_demands(Demands *d, const IrRegion *body)
{
    add_entries(d, &body->parameters);
    IR_FOR_EACH (inst, body) {
        add_entries(d, &inst->results);
        if (inst->op == IR_LOOP)
            add_entries(d, &inst->regions[IR_HEADER]->parameters);
        note_uses(d, body, inst);
    }
    while (d->pending.count > 0)
        pass_to_sources(d, vec_pop(&d->pending));
}

// ---- Rewriting ---------------------------------------------------------------------------------

// The low 32 bits of what the host would give.
static IrValue *compute(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    if (op == IR_CAST)
        return ir_cast(b, SCALAR_I32, left);
    if (!right)
        return ir_unary(b, op, left);
    if ((op == IR_SHL || op == IR_SHR) && right->is_constant && right->constant.u & WORD_BITS)
        return op == IR_SHL ? ir_i32(b, 0) : ir_binary_int(b, IR_SHR, left, WORD_BITS - 1);
    return ir_binary(b, op, left, right);
}

// The host takes the count modulo 64, so that it can shift all of the low bits out.
static IrValue *shift_left_by_any(IrBuilder *b, IrValue *value, IrValue *count)
{
    IrValue *distance = ir_binary_int(b, IR_AND, count, ALL_BITS - 1);
    IrValue *is_short = ir_binary_int(b, IR_LT, distance, WORD_BITS);
    return ir_select(b, is_short, ir_binary(b, IR_SHL, value, count), ir_i32(b, 0));
}

static IrValue *repeat(IrBuilder *b, IrValue *value)
{
    const IrInst *inst = value->inst;
    if (!inst)
        return value;
    if (inst->op == IR_CAPTURE)
        return ir_result(ir_clone_operation(b, inst));
    IrValue *operands[3] = {0};
    for (size_t i = 0; i < inst->operands.count; i++)
        operands[i] = repeat(b, ir_operand(inst, i));
    if (inst->op == IR_EXACT || inst->op == IR_WRAP)
        return inst->op == IR_WRAP ? operands[0]
                                   : compute(b, inst->exact, operands[0], operands[1]);
    IrInst *copy = ir_clone_operation(b, inst);
    for (size_t i = 0; i < inst->operands.count; i++)
        copy->operands.items[i] = operands[i];
    return ir_result(copy);
}

// Whether the mask takes in a bit that the shift has brought from beyond the low 32, or the sign.
static IrValue *reaches_high_bits(IrBuilder *b, BitDemand demand)
{
    IrValue *mask = ir_as_unsigned(b, repeat(b, demand.mask));
    int64_t sound_bits = WORD_BITS - (demand.shift > 0 ? demand.shift : 1);
    return ir_binary_int(b, IR_NE, ir_binary_int(b, IR_SHR, mask, sound_bits), 0);
}

static void add_check(IrBuilder *b, const IrInst *exact, IrOp op)
{
    ir_emit_list(b, IR_EXACT, exact->operands.items, exact->operands.count)->exact = op;
}

static void settle(IrBuilder *b, IrInst *exact, BitDemand demand)
{
    IrOp op = exact->exact;
    IrValue *right = exact->operands.count > 1 ? ir_operand(exact, 1) : NULL;
    if ((op == IR_SHL || op == IR_SHR) && right && !right->is_constant) {
        if (op == IR_SHL && demand.bits < ALL_BITS && !demand.mask) {
            ir_result(exact)->successor = shift_left_by_any(b, ir_operand(exact, 0), right);
            return;
        }
        if (demand.bits > 0)
            add_check(b, exact, IR_SHR);
    }
    if (op != IR_SHR && demand.bits == ALL_BITS) {
        add_check(b, exact, op);
    } else if (op != IR_SHR && demand.mask) {
        IrInst *branch = ir_begin_if(b, reaches_high_bits(b, demand));
        add_check(b, exact, op);
        ir_end_if(b, branch);
    }
    ir_result(exact)->successor = compute(b, op, ir_operand(exact, 0), right);
}

void settle_overflow_checks(IrModule *module, const IrRegion *body)
{
    Demands d = {.arena = arena_scratch(module->arena)};
    find_demands(&d, body);
    for (IrInst *inst = body->first, *next; inst; inst = next) {
        next = ir_next(body, inst);
        ir_resolve_operands(inst);
        if (inst->op != IR_WRAP && (inst->op != IR_EXACT || inst->results.count == 0))
            continue;
        IrBuilder b = ir_builder_before(module, inst, SIDE_DEVICE);
        if (inst->op == IR_WRAP)
            ir_result(inst)->successor = ir_operand(inst, 0);
        else
            settle(&b, inst, entry_of(&d, ir_result(inst))->demand);
        ir_remove(inst);
    }
    arena_destroy(&d.arena);
}
