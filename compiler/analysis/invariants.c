// Bounds on the values that a loop carries, found by guessing and then checking by induction.
//
// This covers what no counter describes: the place of the largest element so far, a position in a
// ring, the ends of a binary search. The guesses come from the numbers that the loop itself names.
#include "analysis/conditions.h"
#include "analysis/values.h"

enum {
    MAX_CARRIED = 6,
    MAX_LANDMARKS = 8,
    MAX_BRANCHES = 3, // followed back from the end of a trip
    INSTRUCTIONS_SEARCHED = 256,
};

// The numbers that a carried value may stop at, or just short of.
typedef struct {
    Poly items[MAX_LANDMARKS];
    size_t count;
} Landmarks;

static void add_landmark(Ranges *r, Landmarks *landmarks, IrValue *value)
{
    if (landmarks->count == MAX_LANDMARKS || !value_is_integer(value))
        return;
    Poly poly = ranges_exact(r, value);
    for (size_t i = 0; i < landmarks->count; i++) {
        if (poly_equal(landmarks->items[i], poly))
            return;
    }
    landmarks->items[landmarks->count++] = poly;
}

// How many of the first operands can limit the result, or what a condition lets through.
static size_t limiting_operands(const IrInst *inst)
{
    IrOp op = inst->op;
    bool compares = ir_is_arith(op) && arith_is_comparison((ArithOp)op);
    if (compares || op == IR_REM || op == IR_AND || op == IR_XOR || op == IR_MIN || op == IR_MAX)
        return 2;
    return op == IR_SUB;
}

static void search_region(Ranges *r, const IrInst *loop, size_t part, Landmarks *landmarks)
{
    size_t searched = 0;
    IR_FOR_EACH (inst, loop->regions[part]) {
        if (++searched > INSTRUCTIONS_SEARCHED)
            return;
        for (size_t i = 0; i < limiting_operands(inst); i++) {
            if (loop_is_invariant(loop, ir_operand(inst, i)))
                add_landmark(r, landmarks, ir_operand(inst, i));
        }
    }
}

static Poly room(Ranges *r, const Invariant *invariant, IrValue *value)
{
    return poly_combine(&r->scratch, invariant->limit, invariant->direction, ranges_exact(r, value),
                        -invariant->direction);
}

static void guess(Ranges *r, const IrInst *loop, Invariant invariant, Invariants *invariants)
{
    IrValue *first = ir_operand(loop, invariant.carried->position);
    if (!facts_prove(&r->facts, room(r, &invariant, first)) ||
        facts_range(&r->facts, room(r, &invariant, invariant.carried)).low >= 0)
        return;
    invariant.limit = poly_copy(&r->arena, invariant.limit);
    vec_push(&r->arena, invariants, invariant);
}

Invariants invariants_guess(Ranges *r, const IrInst *loop, IrValues carried)
{
    Landmarks landmarks = {.count = 1}; // zero
    search_region(r, loop, IR_HEADER, &landmarks);
    search_region(r, loop, IR_BODY, &landmarks);
    carried.count = carried.count < MAX_CARRIED ? carried.count : MAX_CARRIED;
    for (size_t i = 0; i < carried.count; i++)
        add_landmark(r, &landmarks, ir_operand(loop, carried.items[i]->position));

    Invariants invariants = {0};
    for (size_t i = 0; i < carried.count; i++) {
        for (size_t k = 0; k < landmarks.count; k++) {
            Poly at = landmarks.items[k];
            Poly before = poly_shift(&r->scratch, at, -1);
            guess(r, loop, (Invariant){carried.items[i], before, 1}, &invariants);
            guess(r, loop, (Invariant){carried.items[i], at, 1}, &invariants);
            guess(r, loop, (Invariant){carried.items[i], at, -1}, &invariants);
            guess(r, loop, (Invariant){carried.items[i], before, -1}, &invariants);
        }
    }
    return invariants;
}

void invariants_assume(Ranges *r, const Invariants *invariants)
{
    for (size_t i = 0; i < invariants->count; i++) {
        const Invariant *invariant = &invariants->items[i];
        facts_assume(&r->facts, room(r, invariant, invariant->carried), IS_NOT_NEGATIVE);
    }
}

// Where one branch decides both the next value and whether there is a next trip, as a `break` in it
// does, each arm is judged by itself.
static bool holds_next(Ranges *r, const Invariant *invariant, IrValue *next, Literal again,
                       unsigned branches)
{
    if (facts_prove(&r->facts, room(r, invariant, next)))
        return true;
    while (ir_defined_by(again.value, IR_NOT))
        again = (Literal){ir_operand(again.value->inst, 0), .truth = !again.truth};
    Pick value;
    Pick repeat;
    bool holds = branches < MAX_BRANCHES && value_is_pick(next, &value) &&
                 value_is_pick(again.value, &repeat) && value.condition == repeat.condition;
    for (size_t arm = IR_THEN; holds && arm <= IR_ELSE; arm++) {
        FactsMark start = facts_mark(&r->facts);
        value_assume(r, value.condition, arm == IR_THEN);
        again.value = repeat.arms[arm];
        value_assume(r, again.value, again.truth);
        holds = holds_next(r, invariant, value.arms[arm], again, branches + 1);
        facts_undo(&r->facts, start);
    }
    return holds;
}

bool invariants_survive(Ranges *r, const IrInst *loop, Invariants *invariants)
{
    const IrRegion *body = loop->regions[IR_BODY];
    const Literal again = {ir_yielded(body, 0), .truth = true};
    size_t kept = 0;
    for (size_t i = 0; i < invariants->count; i++) {
        Invariant invariant = invariants->items[i];
        IrValue *next = ir_yielded(body, 1 + invariant.carried->position);
        if (holds_next(r, &invariant, next, again, 0))
            invariants->items[kept++] = invariant;
    }
    bool all_survive = kept == invariants->count;
    r->rehearsal_fuel -= (int64_t)invariants->count;
    invariants->count = kept;
    return all_survive;
}
