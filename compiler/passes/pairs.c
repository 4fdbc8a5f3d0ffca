// Decides which pairs of a `gpu frame` block swap between frames: those of a ping-pong, in which
// the next frame would otherwise begin by reading the older array.
//
// A value's `scratch` is a set of Origin.
#include "passes/passes.h"

#include "ir/build.h"

enum {
    NEITHER = 2 // of a pair's two variables
};

typedef struct {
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
// does need the swap. It alone only ever subtracts the old value.
typedef enum {
    FROM_OLD_ADDED = 1 << 0,
    FROM_OLD_SUBTRACTED = 1 << 1,
    FROM_OLD = FROM_OLD_ADDED | FROM_OLD_SUBTRACTED,
    FROM_DATA = 1 << 2, // any array's element, or an input of the frame
} Origin;

typedef struct {
    const IrValue *array;
    bool is_replaced; // in this frame, on every way here
    bool is_updated;
} UpdateSearch;

static unsigned negated(unsigned origin)
{
    return (origin & FROM_DATA) | (origin & FROM_OLD_ADDED ? FROM_OLD_SUBTRACTED : 0) |
           (origin & FROM_OLD_SUBTRACTED ? FROM_OLD_ADDED : 0);
}

static unsigned origin_of_operands(const IrInst *inst)
{
    unsigned origin = 0;
    for (size_t i = 0; i < inst->operands.count; i++) {
        const IrValue *operand = ir_operand(inst, i);
        bool is_subtracted = inst->op == IR_NEG || (inst->op == IR_SUB && i == 1);
        if (!operand->is_constant && !operand->array)
            origin |= is_subtracted ? negated(operand->scratch) : operand->scratch;
    }
    return origin;
}

static void mark_values(const IrValues *values, unsigned origin)
{
    for (size_t i = 0; i < values->count; i++)
        values->items[i]->scratch = origin;
}

static void search_region(UpdateSearch *search, const IrRegion *region, unsigned control);

// A branch on the indices alone only guards the edges, so a store in either arm counts.
static unsigned search_regions(UpdateSearch *search, const IrInst *inst, unsigned control)
{
    unsigned origin = origin_of_operands(inst), yielded = 0;
    bool before = search->is_replaced, in_all = true, in_any = false;
    for (size_t r = 0; r < inst->region_count; r++) {
        search->is_replaced = before;
        mark_values(&inst->regions[r]->parameters, origin);
        search_region(search, inst->regions[r], inst->op == IR_IF ? control | origin : control);
        yielded |= origin_of_operands(inst->regions[r]->last);
        in_all &= search->is_replaced;
        in_any |= search->is_replaced;
    }
    search->is_replaced = inst->op == IR_IF && (origin & FROM_DATA) ? in_all : in_any;
    return origin | yielded;
}

// `control` is the origin of the conditions around the region.
static void search_region(UpdateSearch *search, const IrRegion *region, unsigned control)
{
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        unsigned origin = inst->region_count > 0 ? search_regions(search, inst, control)
                                                 : origin_of_operands(inst);
        bool is_own = ir_is_access(inst->op) && ir_access_array(inst) == search->array;
        if (inst->op == IR_LOAD || inst->op == IR_FRAME_INPUT)
            origin |= FROM_DATA | (is_own && !search->is_replaced ? FROM_OLD_ADDED : 0);
        if (inst->op == IR_STORE && is_own) {
            search->is_updated |= (origin & FROM_OLD_ADDED) || (control & FROM_OLD);
            search->is_replaced = true;
        }
        mark_values(&inst->results, origin);
    }
}

static bool is_updated_in_place(const PairSurvey *s, size_t side)
{
    size_t count = s->question->operands.count / 2;
    bool is_updated = false;
    for (size_t i = 0; i < count && !is_updated; i++) {
        IR_FOR_EACH (inst, s->frame) {
            for (size_t k = 0; k < inst->operands.count; k++)
                ir_operand(inst, k)->scratch = 0;
        }
        UpdateSearch search = {.array = ir_operand(s->question, side * count + i)};
        search_region(&search, s->frame, 0);
        is_updated = search.is_updated;
    }
    return is_updated;
}

// ---- The verdict -------------------------------------------------------------------------------

static void settle(IrModule *module, IrInst *question)
{
    PairSurvey s = {question, question->parent};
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
