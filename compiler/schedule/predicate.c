// Lets a loop of pure arithmetic run on past its end, so that it need not be tested every round.
//
// A flag that goes round with the loop says whether it is still running. Once that is false, the
// values that are used afterwards stay as they are, and the others may become anything. Such a loop
// has no branch between its rounds, and several iterations can go through it together.
#include "ir/shorthand.h"
#include "passes/loop_body.h"
#include "schedule/estimate.h"
#include "schedule/loops.h"

enum {
    MAX_CONDITION_DEPTH = 4,
    MAX_ROUND_CODE = 64, // with more, the test is no longer a large share of the cost
};

// Whether it can run on any operands, and is cheap enough to run where a branch would not have.
static bool may_run_idly(const IrInst *inst, const IrInst *loop)
{
    if (inst->op == IR_LOAD)
        return ir_access_array(inst)->array->space == SPACE_PRIVATE &&
               ir_access_index(inst, 0)->is_constant;
    if (ir_is_arith(inst->op) && arith_is_transcendental((ArithOp)inst->op))
        return inst->parent->owner == loop;
    if (inst->op == IR_DIV || inst->op == IR_REM)
        return scalar_is_float(ir_result(inst)->type) ? inst->op == IR_DIV : inst->checks == 0;
    return inst->op == IR_IF || inst->op == IR_YIELD || ir_is_pure(inst);
}

bool loop_can_idle(const IrInst *loop)
{
    for (size_t k = 0; k < loop->region_count; k++) {
        IR_FOR_EACH (inst, loop->regions[k]) {
            if (!may_run_idly(inst, loop))
                return false;
        }
    }
    return forecast_code(loop) <= MAX_ROUND_CODE;
}

static void flatten_branches(IrModule *module, IrRegion *region)
{
    for (IrInst *inst = region->first, *next; inst; inst = next) {
        next = inst->next;
        ir_resolve_operands(inst);
        if (inst->op != IR_IF)
            continue;
        IrBuilder b = ir_builder_before(module, inst, SIDE_DEVICE);
        IrRegion *then = inst->regions[IR_THEN], *otherwise = inst->regions[IR_ELSE];
        for (size_t k = 0; k < inst->region_count; k++) {
            flatten_branches(module, inst->regions[k]);
            ir_move_code(&b, inst->regions[k]);
        }
        for (size_t k = 0; k < inst->results.count; k++)
            inst->results.items[k]->successor =
                ir_select(&b, ir_operand(inst, 0), ir_yielded(then, k), ir_yielded(otherwise, k));
        ir_remove(inst);
    }
}

static const bool *find_used_results(const Shader *s, const IrInst *loop)
{
    bool *used = arena_array(s->arena, bool, loop->results.count);
    for (const IrInst *inst = loop->next; inst; inst = ir_next(loop->parent, inst)) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            if (ir_operand(inst, k)->inst == loop)
                used[ir_operand(inst, k)->position] = true;
        }
    }
    return used;
}

// The condition without its test of `counter`.
static IrValue *without_bound(IrBuilder *b, IrValue *condition, const IrValue *counter,
                              const IrValue *end, int depth)
{
    const IrInst *both = ir_defined_by(condition, IR_AND);
    if (both && depth > 0) {
        IrValue *left = without_bound(b, ir_operand(both, 0), counter, end, depth - 1);
        return ir_binary(b, IR_AND, left,
                         without_bound(b, ir_operand(both, 1), counter, end, depth - 1));
    }
    const IrInst *test = ir_defined_by(condition, IR_LT);
    bool is_bound = test && ir_operand(test, 0) == counter && ir_operand(test, 1) == end;
    return is_bound ? ir_bool(b->module, true) : condition;
}

// The flag is a word, all ones or zero. A driver on the CPU would pack and unpack a bool in every
// round.
static IrValue *flag_if(IrBuilder *b, IrValue *flag, IrValue *condition)
{
    return ir_binary(b, IR_AND, flag, ir_select(b, condition, ir_i32(b, -1), ir_i32(b, 0)));
}

static IrValue *is_set(IrBuilder *b, IrValue *flag)
{
    return ir_binary_int(b, IR_NE, flag, 0);
}

static IrValue *next_if(IrBuilder *b, IrValue *running, IrValue *next, IrValue *now)
{
    const IrInst *sum = ir_defined_by(next, IR_ADD);
    if (sum && ir_operand(sum, 0) == now && ir_is_integer(ir_operand(sum, 1), 1))
        return ir_binary(b, IR_SUB, now, ir_cast(b, now->type, running));
    return ir_select(b, is_set(b, running), next, now);
}

typedef struct {
    const IrRegion *round;
    const bool *used;
    // If the loop has a limit that can be reached only between two batches of rounds.
    const CountedLoop *limit;
} Idler;

// `state` is the flag, then the carried values. The first round's test has already been made.
static void run_rounds(IrBuilder *b, const Idler *idler, uint32_t rounds, IrValue **state)
{
    IrValue **running = &state[0], **carried = &state[1];
    for (uint32_t round = 0; round < rounds; round++) {
        IrValues yielded = ir_clone_into(b, idler->round, carried);
        IrValue *runs = yielded.items[ROUND_RUNS];
        if (idler->limit)
            runs = without_bound(b, runs, carried[idler->limit->position], idler->limit->end,
                                 MAX_CONDITION_DEPTH);
        if (round > 0)
            *running = flag_if(b, *running, runs);
        for (size_t k = 0; k < idler->round->parameters.count; k++) {
            IrValue *next = yielded.items[ROUND_NEXT + k];
            carried[k] = idler->used[k] ? next_if(b, *running, next, carried[k]) : next;
        }
        *running = flag_if(b, *running, yielded.items[ROUND_AGAIN]);
    }
    IrValue *runs = ir_clone_into(b, idler->round, carried).items[ROUND_RUNS];
    *running = flag_if(b, *running, runs);
}

void loop_make_idle(Shader *s, IrInst *loop, uint32_t rounds)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    for (size_t k = 0; k < loop->region_count; k++)
        flatten_branches(s->module, loop->regions[k]);
    CountedLoop limit;
    uint64_t trips;
    bool ends_between = forecast_has_bound(loop, &limit) &&
                        forecast_constant_trips(loop, &limit, &trips) && trips % rounds == 0;
    Idler idler = {.used = find_used_results(s, loop), .limit = ends_between ? &limit : NULL};
    idler.round = round_take(&b, loop, false);

    IrValue **state = round_first_values(s->arena, loop, 1);
    state[0] =
        flag_if(&b, ir_i32(&b, -1), ir_clone_into(&b, idler.round, state + 1).items[ROUND_RUNS]);
    IrInst *idle = ir_begin_loop(&b, state, 1 + loop->results.count);
    idle->facts = FACT_PREDICATED;
    idle->max_trips = loop->max_trips / rounds + (loop->max_trips % rounds != 0);
    ir_loop_while(&b, idle, is_set(&b, state[0]));
    run_rounds(&b, &idler, rounds, state);
    ir_end_loop(&b, idle, ir_bool(s->module, true), state);
    round_replace_loop(loop, state + 1);
}
