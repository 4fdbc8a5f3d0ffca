// Unrolls a counted loop in which much is computed from `counter >> n` alone, so that neighbouring
// iterations compute it once. Random numbers that come four to a block, and data that is packed
// into words, are read like that. This pays on any device, so it is no part of a schedule.
//
// The unrolled loop counts whole groups of iterations, and the original finishes the rest. In a
// group, the low bits of an integer that is linear in the counter are constants, which is what lets
// equal shifts merge.
#include "passes/passes.h"

#include "analysis/affine.h"
#include "analysis/loops.h"
#include "ir/shorthand.h"
#include "passes/loop_body.h"

enum {
    MAX_GROUP_SHIFT = 2, // of the iterations in a group
    MIN_SHARED = 16,     // instructions in the body, for unrolling to be worth its code
    MAX_BODY_SIZE = 1000,
    // For pass_group_iterations.
    MIN_GROUPED_TRIPS = 32,
    MAX_GROUPED_SIZE = 250,
};

// An operation on slope * counter + offset, wrapping at 32 bits, and on a constant.
typedef struct {
    uint32_t slope;
    uint32_t offset;
    uint32_t constant;
} LinearUse;

static bool is_linear_use(Affine *affine, const IrValue *counter, const IrInst *inst, IrOp op,
                          LinearUse *use)
{
    if (inst->op != op || !ir_operand(inst, 1)->is_constant)
        return false;
    Poly operand = affine_of(affine, ir_operand(inst, 0));
    int64_t slope, one;
    if (!poly_ratio(poly_without_offset(operand), affine_of(affine, counter), &slope, &one))
        return false;
    *use = (LinearUse){(uint32_t)slope, (uint32_t)poly_offset(operand),
                       (uint32_t)ir_operand(inst, 1)->constant.u};
    return true;
}

// ---- Choosing ----------------------------------------------------------------------------------

// Whether it is an i32 that counts up by one from a constant, and the header does nothing else.
static bool is_simple_count(const IrInst *loop, LoopCounter *counter)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    return loop_counter(loop, counter) && counter->is_only_exit && counter->step == 1 &&
           !counter->includes_end && counter->value->type == SCALAR_I32 &&
           counter->first->is_constant && counter->first->constant.i >= 0 &&
           header->first->next == header->last;
}

// An instruction's `scratch` says whether it has been found to stay the same for several
// iterations.
static bool stays_the_same(const IrInst *inst, const IrInst *loop)
{
    for (size_t i = 0; i < inst->operands.count; i++) {
        const IrValue *operand = ir_operand(inst, i);
        if (operand->region == loop->regions[IR_HEADER] ||
            (ir_defined_within(operand, loop->regions[IR_BODY]) && !operand->inst->scratch))
            return false;
    }
    return ir_op_effect(inst->op) == EFFECT_NONE;
}

// The logarithm of the iterations that a group should have; 0 if the loop is better left alone.
typedef uint32_t GroupChooser(Affine *affine, const IrInst *loop, const IrValue *counter);

static uint32_t choose_group(Affine *affine, const IrInst *loop, const IrValue *counter)
{
    uint32_t group_shift = 0;
    size_t size = 0;
    size_t shared = 0;
    IR_FOR_EACH (inst, loop->regions[IR_BODY]) {
        if (inst->op == IR_LOOP || ++size > MAX_BODY_SIZE)
            return 0;
        inst->scratch = stays_the_same(inst, loop);
        LinearUse use;
        if (is_linear_use(affine, counter, inst, IR_SHR, &use)) {
            int wanted = (int)(use.constant & 31) - __builtin_ctz(use.slope);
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

static uint32_t choose_for_any_long_loop(Affine *affine, const IrInst *loop, const IrValue *counter)
{
    (void)affine, (void)counter;
    size_t size = 0;
    IR_FOR_EACH (inst, loop->regions[IR_BODY]) {
        if (inst->op == IR_LOOP || ++size > MAX_GROUPED_SIZE)
            return 0;
    }
    TripCount trips = loop_trip_count(loop);
    return trips.is_exact && trips.most >= MIN_GROUPED_TRIPS ? MAX_GROUP_SHIFT : 0;
}

// ---- Unrolling ---------------------------------------------------------------------------------

// Bits below the lowest one of the slope come from the offset alone, and carry nothing upwards.
static void fold_low_bits(IrModule *module, Affine *affine, const IrRegion *body, IrValue *group)
{
    IR_FOR_EACH (inst, body) {
        LinearUse use;
        bool is_shift = is_linear_use(affine, group, inst, IR_SHR, &use);
        if (!is_shift && !is_linear_use(affine, group, inst, IR_AND, &use))
            continue;
        uint32_t mask = is_shift ? (1U << (use.constant & 31)) - 1 : use.constant;
        if (mask >> __builtin_ctz(use.slope) != 0)
            continue;
        IrBuilder b = ir_builder_before(module, inst, SIDE_DEVICE);
        ScalarType type = ir_result(inst)->type;
        IrValue *equivalent = ir_integer(module, type, use.offset & (is_shift ? ~mask : mask));
        if (is_shift) {
            IrValue *rise = ir_binary_int(&b, IR_MUL, ir_cast(&b, type, group), use.slope);
            equivalent = ir_binary(&b, IR_ADD, rise, equivalent);
        }
        inst->operands.items[0] = equivalent;
    }
}

// Copies one iteration to the builder, and takes `carried` from its start to its end.
static void copy_iteration(IrBuilder *b, const IrInst *loop, IrValue **carried)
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

static void unroll(IrModule *module, Affine *affine, IrInst *loop, const LoopCounter *counter,
                   uint32_t group_shift)
{
    IrBuilder b = ir_builder_before(module, loop, SIDE_DEVICE);
    IrValue *shift = ir_integer(module, SCALAR_I32, group_shift);
    IrValue *first = counter->first;
    IrValue *end = ir_binary(&b, IR_MAX, counter->end, first);
    IrValue *groups = ir_binary(&b, IR_SHR, ir_binary(&b, IR_SUB, end, first), shift);

    IrValue *group;
    IrInst *unrolled = ir_begin_count(&b, ir_integer(module, SCALAR_I32, 0), groups, &group);
    unrolled->max_trips = loop->max_trips >> group_shift;
    IrValue **carried = arena_array(affine->arena, IrValue *, loop->operands.count);
    for (size_t i = 0; i < loop->operands.count; i++)
        carried[i] = ir_carry(module, unrolled, ir_operand(loop, i));
    carried[counter->value->position] =
        ir_binary(&b, IR_ADD, ir_binary(&b, IR_SHL, group, shift), first);
    for (uint32_t k = 0; k < 1U << group_shift; k++)
        copy_iteration(&b, loop, carried);
    ir_end_count(&b, unrolled, ir_integer(module, SCALAR_I32, 1));
    for (size_t i = 0; i < loop->operands.count; i++) {
        ir_add_operand(module, unrolled->regions[IR_BODY]->last, carried[i]);
        loop->operands.items[i] = unrolled->results.items[1 + i];
    }
    fold_low_bits(module, affine, unrolled->regions[IR_BODY], group);

    IrValue *rest = ir_binary(&b, IR_ADD, ir_binary(&b, IR_SHL, groups, shift), first);
    loop->operands.items[counter->value->position] = rest;
    loop->max_trips = (1U << group_shift) - 1;
    if (rest == end)
        loop_replace(loop, loop->operands.items);
}

// Gives whether it changed anything.
static bool unroll_chosen(IrModule *module, IrFunc *func, GroupChooser *choose)
{
    Arena arena = arena_scratch(module->arena);
    Affine affine = affine_create(&arena, SIDE_DEVICE);
    bool changed = false;
    for (IrInst *inst = func->body->first; inst;) {
        ir_resolve_operands(inst);
        LoopCounter counter;
        bool counts = inst->op == IR_LOOP && is_simple_count(inst, &counter);
        uint32_t group_shift = counts ? choose(&affine, inst, counter.value) : 0;
        if (group_shift == 0) {
            inst = ir_next(func->body, inst);
            continue;
        }
        unroll(module, &affine, inst, &counter, group_shift);
        changed = true;
        inst = inst->next;
    }
    arena_destroy(&arena);
    return changed;
}

void pass_share_iterations(IrModule *module, IrFunc *func)
{
    if (unroll_chosen(module, func, choose_group))
        pass_tidy(module, func);
}

bool pass_group_iterations(IrModule *module, IrFunc *func)
{
    if (!unroll_chosen(module, func, choose_for_any_long_loop))
        return false;
    pass_simplify_in_place(module, func);
    pass_remove_dead(module, func);
    return true;
}
