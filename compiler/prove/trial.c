// Runs a kernel's integer arithmetic at compile time, to see which elements it touches.
//
// What arrays hold, what floats round to and what only the running host knows are unknown, and so
// is all that depends on them. Both arms of a branch on an unknown condition run.
#include "prove/checks.h"

enum {
    MAX_HOST_DEPTH = 64
};

static const TrialValue UNKNOWN = {.is_known = false};

static TrialValue known(Scalar value)
{
    return (TrialValue){value, .is_known = true};
}

static TrialValue get(const Trial *trial, const IrValue *value)
{
    if (value->is_constant)
        return scalar_is_float(value->type) ? UNKNOWN : known(value->constant);
    return trial->values[value->id];
}

static TrialValue merged(TrialValue a, TrialValue b)
{
    return a.is_known && b.is_known && a.value.u == b.value.u ? a : UNKNOWN;
}

void trial_begin(Trial *trial, unsigned guess, int64_t fuel)
{
    if (!trial->values)
        trial->values = arena_array(trial->arena, TrialValue, trial->module->value_count);
    trial->epoch++;
    trial->guess = guess;
    trial->fuel = fuel;
    trial->wanted = (IrValues){0};
}

void trial_set(Trial *trial, const IrValue *value, int64_t integer)
{
    trial->values[value->id] = known(scalar_normalize(value->type, (Scalar){.i = integer}));
}

// ---- Operations --------------------------------------------------------------------------------

static bool is_whole(const IrValue *value)
{
    return !value->array && (value->type == SCALAR_BOOL || scalar_is_integer(value->type));
}

static TrialValue arithmetic(const Trial *trial, const IrInst *inst)
{
    ScalarType type = ir_operand(inst, 0)->type;
    TrialValue a = get(trial, ir_operand(inst, 0));
    TrialValue b = get(trial, vec_last(&inst->operands));
    if (type == SCALAR_BOOL && (inst->op == IR_AND || inst->op == IR_OR)) {
        uint64_t decisive = inst->op == IR_OR;
        if ((a.is_known && a.value.u == decisive) || (b.is_known && b.value.u == decisive))
            return known((Scalar){.u = decisive});
    }
    if (!a.is_known || !b.is_known || ((inst->op == IR_DIV || inst->op == IR_REM) && !b.value.u))
        return UNKNOWN;
    return known(scalar_arith((ArithOp)inst->op, type, a.value, b.value));
}

static TrialValue compute(const Trial *trial, const IrInst *inst)
{
    const IrValue *result = ir_result(inst);
    if (!is_whole(result) || inst->op == IR_STRING_LENGTH)
        return UNKNOWN;
    if (inst->op == IR_THREAD)
        return known((Scalar){.i = trial->threads[inst->thread.value][inst->thread.axis]});
    if (ir_is_arith(inst->op))
        return arithmetic(trial, inst);

    TrialValue first = get(trial, ir_operand(inst, 0));
    if (inst->op != IR_SELECT)
        return first.is_known ? known(scalar_normalize(result->type, first.value)) : UNKNOWN;
    if (first.is_known)
        return get(trial, ir_operand(inst, first.value.u ? 1 : 2));
    return merged(get(trial, ir_operand(inst, 1)), get(trial, ir_operand(inst, 2)));
}

// ---- Host values -------------------------------------------------------------------------------

// All equal, ascending and descending, with no common factors in the last two.
static TrialValue guess_for(Trial *trial, IrValue *value)
{
    static const uint8_t GUESSES[GUESS_COUNT][4] = {
        {16, 16, 16, 16}, {17, 19, 23, 29}, {31, 29, 23, 19}};
    size_t place = trial->wanted.count % COUNT_OF(GUESSES[0]);
    vec_push(trial->arena, &trial->wanted, value);
    if (trial->guess == 0)
        return UNKNOWN;
    if (value->type == SCALAR_BOOL)
        return known((Scalar){.u = 1});
    Interval range = facts_range(&trial->ranges->facts, ranges_exact(trial->ranges, value));
    Wide guess = wide_max(range.low, wide_min(GUESSES[trial->guess - 1][place], range.high));
    return known(scalar_normalize(value->type, (Scalar){.u = (uint64_t)guess}));
}

static bool is_computed_from_integers(const IrValue *value)
{
    const IrInst *inst = value->inst;
    bool is = inst && ir_op_effect(inst->op) == EFFECT_NONE;
    for (size_t i = 0; is && i < inst->operands.count; i++)
        is = is_whole(ir_operand(inst, i));
    return is;
}

static void work_out(Trial *trial, IrValue *value, unsigned depth)
{
    if (value->is_constant || trial->values[value->id].epoch == trial->epoch)
        return;
    TrialValue result = UNKNOWN;
    if (is_whole(value) && !is_computed_from_integers(value)) {
        result = guess_for(trial, value);
    } else if (is_whole(value) && depth < MAX_HOST_DEPTH) {
        for (size_t i = 0; i < value->inst->operands.count; i++)
            work_out(trial, ir_operand(value->inst, i), depth + 1);
        result = compute(trial, value->inst);
    }
    result.epoch = trial->epoch;
    trial->values[value->id] = result;
}

TrialValue trial_host_value(Trial *trial, IrValue *value)
{
    work_out(trial, value, 0);
    return get(trial, value);
}

// ---- Control flow ------------------------------------------------------------------------------

static void run_region(Trial *trial, const IrRegion *region, bool certain);

static void forget(Trial *trial, const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++)
        trial->values[values->items[i]->id] = UNKNOWN;
}

static void run_if(Trial *trial, const IrInst *branch, bool certain)
{
    TrialValue condition = get(trial, ir_operand(branch, 0));
    const IrRegion *first = branch->regions[condition.is_known && !condition.value.u];
    const IrRegion *second = condition.is_known ? first : branch->regions[IR_ELSE];
    run_region(trial, first, certain && condition.is_known);
    if (second != first)
        run_region(trial, second, false);
    for (size_t i = 0; i < branch->results.count; i++)
        trial->values[branch->results.items[i]->id] =
            merged(get(trial, ir_yielded(first, i)), get(trial, ir_yielded(second, i)));
}

// The results hold the values on their way, since one carried value may be made from another.
static void carry(Trial *trial, const IrInst *loop, IrValue *const *values)
{
    IrValue *const *results = loop->results.items;
    IrValue *const *carried = loop->regions[IR_HEADER]->parameters.items;
    for (size_t i = 0; i < loop->results.count; i++)
        trial->values[results[i]->id] = get(trial, values[i]);
    for (size_t i = 0; i < loop->results.count; i++)
        trial->values[carried[i]->id] = trial->values[results[i]->id];
    trial->fuel -= (int64_t)loop->results.count;
}

static void run_loop(Trial *trial, const IrInst *loop, bool certain)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    carry(trial, loop, loop->operands.items);
    TrialValue go;
    do {
        run_region(trial, header, certain);
        go = get(trial, ir_yielded(header, 0));
        if (go.is_known && !go.value.u)
            return;
        if (!go.is_known && !trial->one_trip)
            break;
        run_region(trial, body, certain && go.is_known);
        carry(trial, loop, body->last->operands.items + 1);
        go = get(trial, ir_yielded(body, 0));
    } while (go.is_known && go.value.u && !trial->one_trip && trial->fuel > 0);

    if (go.is_known && !trial->one_trip)
        return;
    forget(trial, &loop->results);
    if (trial->one_trip)
        return;
    // With nothing known of what it carries, one trip stands for all the rest.
    forget(trial, &header->parameters);
    run_region(trial, header, false);
    run_region(trial, body, false);
}

static void touch(Trial *trial, const IrInst *access, bool certain)
{
    Touch touch = {access, .is_known = true, .is_certain = certain};
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        TrialValue index = get(trial, ir_access_index(access, axis));
        TrialValue size = get(trial, ir_access_size(access, axis));
        uint64_t end = size.is_known ? size.value.u : INT32_MAX;
        touch.is_outside |= index.is_known && index.value.u >= end;
        touch.is_known &= index.is_known && (axis == 0 || size.is_known);
        touch.is_certain &= size.is_known;
        touch.indices[axis] = index.value.i;
        touch.element = (int64_t)((uint64_t)touch.element * size.value.u + index.value.u);
    }
    trial->on_touch(trial->context, &touch);
}

static void run_region(Trial *trial, const IrRegion *region, bool certain)
{
    for (const IrInst *inst = region->first; inst && trial->fuel-- > 0; inst = inst->next) {
        if (inst->op == IR_CAPTURE)
            work_out(trial, ir_operand(inst, 0), 0);
        if (ir_accesses_buffer(inst))
            touch(trial, inst, certain);

        if (inst->op == IR_IF)
            run_if(trial, inst, certain);
        else if (inst->op == IR_LOOP)
            run_loop(trial, inst, certain);
        else if (ir_op_effect(inst->op) == EFFECT_NONE)
            trial->values[ir_result(inst)->id] = compute(trial, inst);
    }
}

bool trial_run(Trial *trial, const IrRegion *body)
{
    run_region(trial, body, true);
    return trial->fuel > 0;
}
