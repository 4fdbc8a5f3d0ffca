// Decides which pairs of a `gpu frame` block swap between frames: those of a ping-pong, in which
// the next frame would otherwise begin by reading the older array.
#include "passes/passes.h"

#include <math.h>

#include "ir/build.h"

enum {
    NEITHER = 2 // of a pair's two variables
};

typedef struct {
    const IrModule *module;
    const IrInst *question;
    const IrRegion *frame; // the body of the block's loop
} PairSurvey;

// Which of the two variables the instruction accesses.
static size_t side_of(const PairSurvey *s, const IrInst *inst)
{
    const IrValues *handles = &s->question->operands;
    for (size_t i = 0; ir_is_access(inst->op) && i < handles->count; i++) {
        if (handles->items[i] == ir_access_array(inst))
            return i >= handles->count / 2;
    }
    return NEITHER;
}

// ---- The order of reads and writes -------------------------------------------------------------

typedef struct {
    size_t first_read; // by a pass that does not write it
    size_t last_written;
} PairOrder;

static void follow_pass(const PairSurvey *s, const IrRegion *pass, PairOrder *order)
{
    bool is_written[NEITHER] = {false, false};
    IR_FOR_EACH (inst, pass) {
        size_t side = side_of(s, inst);
        if (side != NEITHER && !ir_only_reads(inst))
            is_written[order->last_written = side] = true;
    }
    IR_FOR_EACH (inst, pass) {
        size_t side = side_of(s, inst);
        if (order->first_read == NEITHER && side != NEITHER && !is_written[side])
            order->first_read = side;
    }
}

static PairOrder find_order(const PairSurvey *s)
{
    PairOrder order = {NEITHER, NEITHER};
    IR_FOR_EACH_ON_HOST (inst, s->frame) {
        if (inst->op == IR_FORALL)
            follow_pass(s, inst->regions[0], &order);
    }
    return order;
}

// ---- Updates in place --------------------------------------------------------------------------

// `b[i] += a[i]` and `b[i] = max(b[i], a[i])` build on what the last frame left in `b`, so they
// must find it there. A leapfrog scheme, `b[i] = 2 * a[i] - b[i]`, wants the step before last and
// does need the swap. It alone gives the old value a negative weight, damped or not.
typedef struct {
    bool from_old;
    bool from_data; // any array's element, or an input of the frame
    double weight;  // of the old value in this one
    double guess;   // at the value itself
} Origin;

// What a number counts as if only the run can tell it. As a factor it is mostly a rate or a step.
#define SMALL 1e-6

typedef struct {
    const IrValue *array;
    Origin *origins;  // by the value's id
    bool is_replaced; // in this frame, on every way here
    bool is_updated;
} UpdateSearch;

static Origin origin_of(const UpdateSearch *search, const IrValue *value)
{
    if (!value->is_constant)
        return search->origins[value->id];
    return (Origin){.guess = scalar_is_float(value->type) ? value->constant.f
                                                          : (double)value->constant.i};
}

// Of a value that may follow either of them.
static Origin either(Origin a, Origin b)
{
    double weight = !a.from_old ? b.weight : !b.from_old ? a.weight : fmax(a.weight, b.weight);
    return (Origin){a.from_old || b.from_old, a.from_data || b.from_data, weight, SMALL};
}

static Origin sum(Origin a, Origin b)
{
    Origin both = either(a, b);
    both.weight = a.weight + b.weight;
    both.guess = a.guess + b.guess;
    return both;
}

static Origin product(Origin a, Origin b)
{
    Origin both = either(a, b);
    both.weight = a.weight * b.guess + a.guess * b.weight;
    both.guess = a.guess * b.guess;
    return both;
}

static Origin origin_of_operands(const UpdateSearch *search, const IrInst *inst)
{
    const Origin minus = {.guess = -1};
    Origin any = {.guess = SMALL}, of[3] = {0};
    for (size_t i = 0; i < inst->operands.count; i++) {
        Origin operand = origin_of(search, ir_operand(inst, i));
        any = either(any, operand);
        if (i < COUNT_OF(of))
            of[i] = operand;
    }
    IrOp op = inst->op == IR_EXACT ? inst->exact : inst->op;
    if (op == IR_CAST || op == IR_WRAP)
        return of[0];
    if (op == IR_NEG)
        return product(of[0], minus);
    if (op == IR_ADD || op == IR_SUB)
        return sum(of[0], op == IR_SUB ? product(of[1], minus) : of[1]);
    if (op == IR_MUL || op == IR_FMA)
        return sum(product(of[0], of[1]), of[2]);
    if (op != IR_DIV)
        return any;
    // A divisor is mostly a count or a mass, and so no small number.
    of[1].guess = ir_operand(inst, 1)->is_constant ? 1 / of[1].guess : SMALL;
    return product(of[0], of[1]);
}

static void mark_values(const UpdateSearch *search, const IrValues *values, Origin origin)
{
    for (size_t i = 0; i < values->count; i++)
        search->origins[values->items[i]->id] = origin;
}

static void search_region(UpdateSearch *search, const IrRegion *region, bool old_decides);

// A branch on the indices alone only guards the edges, so a store in either arm counts.
static Origin search_regions(UpdateSearch *search, const IrInst *inst, bool old_decides)
{
    Origin given = origin_of_operands(search, inst), result = given;
    bool before = search->is_replaced, in_all = true, in_any = false;
    for (size_t r = 0; r < inst->region_count; r++) {
        search->is_replaced = before;
        mark_values(search, &inst->regions[r]->parameters, given);
        search_region(search, inst->regions[r],
                      old_decides || (inst->op == IR_IF && given.from_old));
        result = either(result, origin_of_operands(search, inst->regions[r]->last));
        in_all &= search->is_replaced;
        in_any |= search->is_replaced;
    }
    search->is_replaced = inst->op == IR_IF && given.from_data ? in_all : in_any;
    return result;
}

// With `old_decides`, a condition around the region depends on the old value.
static void search_region(UpdateSearch *search, const IrRegion *region, bool old_decides)
{
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        Origin origin = inst->region_count > 0 ? search_regions(search, inst, old_decides)
                                               : origin_of_operands(search, inst);
        bool is_own = ir_is_access(inst->op) && ir_access_array(inst) == search->array;
        origin.from_data |= inst->op == IR_LOAD || inst->op == IR_FRAME_INPUT;
        if (inst->op == IR_LOAD && is_own && !search->is_replaced)
            origin = (Origin){true, true, .weight = 1, .guess = SMALL};
        if (inst->op == IR_STORE && is_own) {
            search->is_updated |= old_decides || (origin.from_old && !(origin.weight < 0));
            search->is_replaced = true;
        }
        mark_values(search, &inst->results, origin);
    }
}

static bool is_updated_in_place(const PairSurvey *s, size_t side)
{
    Arena arena = arena_scratch(s->module->arena);
    Origin *origins = arena_array(&arena, Origin, s->module->value_count);
    for (size_t id = 0; id < s->module->value_count; id++)
        origins[id].guess = SMALL;
    size_t count = s->question->operands.count / 2;
    bool is_updated = false;
    for (size_t i = 0; i < count && !is_updated; i++) {
        UpdateSearch search = {ir_operand(s->question, side * count + i), .origins = origins};
        search_region(&search, s->frame, false);
        is_updated = search.is_updated;
    }
    arena_destroy(&arena);
    return is_updated;
}

// ---- The verdict -------------------------------------------------------------------------------

static void settle(IrModule *module, IrInst *question)
{
    PairSurvey s = {module, question, question->parent};
    while (s.frame->owner->op != IR_LOOP)
        s.frame = s.frame->owner->parent;
    PairOrder order = find_order(&s);
    IrFramePair *pair = question->pair;
    pair->last_written = order.last_written;
    if (order.first_read == NEITHER || order.last_written == NEITHER ||
        order.first_read == order.last_written)
        pair->verdict = PAIR_ENDS_WHERE_IT_BEGAN;
    else if (is_updated_in_place(&s, order.last_written))
        pair->verdict = PAIR_IS_UPDATED_IN_PLACE;
    else
        pair->verdict = PAIR_SWAPS;
    ir_result(question)->successor = ir_bool(module, pair->verdict == PAIR_SWAPS);
}

void pass_settle_pairs(IrModule *module)
{
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        ir_resolve_operands(inst);
        if (inst->op == IR_FRAME_SWAPS) {
            settle(module, inst);
            ir_remove(inst);
        }
    }
}
