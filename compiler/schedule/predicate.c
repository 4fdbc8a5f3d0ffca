// Lets a loop of pure arithmetic run on past its end, so that it need not be tested in every
// iteration.
//
// A flag that goes round with the loop says whether it is still running. Once that is false, the
// values that are used afterwards stay as they are, and the others may become anything. Such a loop
// has no branch between its iterations, and several iterations can go through it together.
#include "schedule/predicate.h"

#include "analysis/loops.h"
#include "passes/loop_body.h"

enum {
    MAX_CONDITION_DEPTH = 4
};

static void flatten_branches(IrModule *module, IrRegion *region)
{
    for (IrInst *inst = region->first, *next; inst; inst = next) {
        next = inst->next;
        ir_resolve_operands(inst);
        if (inst->op != IR_IF)
            continue;
        for (size_t k = 0; k < inst->region_count; k++)
            flatten_branches(module, inst->regions[k]);
        ir_flatten_branch(module, inst);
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
// iteration.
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
    const IrRegion *iteration;
    const bool *used;
    // If the loop has a limit that can be reached only between two batches of iterations.
    const LoopCounter *limit;
} PredicatedBatch;

// `state` is the flag, then the carried values. The first iteration's test has already been made.
static void run_batch(IrBuilder *b, const PredicatedBatch *batch, uint32_t factor, IrValue **state)
{
    IrValue **running = &state[0], **carried = &state[1];
    for (uint32_t copy = 0; copy < factor; copy++) {
        IrValues yielded = ir_clone_into(b, batch->iteration, carried);
        IrValue *runs = yielded.items[ITERATION_RUNS];
        if (batch->limit)
            runs = without_bound(b, runs, carried[batch->limit->value->position], batch->limit->end,
                                 MAX_CONDITION_DEPTH);
        if (copy > 0)
            *running = flag_if(b, *running, runs);
        for (size_t k = 0; k < batch->iteration->parameters.count; k++) {
            IrValue *next = yielded.items[ITERATION_NEXT + k];
            carried[k] = batch->used[k] ? next_if(b, *running, next, carried[k]) : next;
        }
        *running = flag_if(b, *running, yielded.items[ITERATION_AGAIN]);
    }
    IrValue *runs = ir_clone_into(b, batch->iteration, carried).items[ITERATION_RUNS];
    *running = flag_if(b, *running, runs);
}

void predicate_loop(Shader *s, IrInst *loop, uint32_t factor)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    for (size_t k = 0; k < loop->region_count; k++)
        flatten_branches(s->module, loop->regions[k]);
    LoopCounter limit;
    uint64_t trips;
    bool ends_between =
        loop_counter(loop, &limit) && loop_constant_trips(&limit, &trips) && trips % factor == 0;
    PredicatedBatch batch = {.used = find_used_results(s, loop),
                             .limit = ends_between ? &limit : NULL};
    batch.iteration = loop_take_iteration(&b, loop, false);

    IrValue **state = loop_first_values(s->arena, loop, 1);
    state[0] = flag_if(&b, ir_i32(&b, -1),
                       ir_clone_into(&b, batch.iteration, state + 1).items[ITERATION_RUNS]);
    IrInst *predicated = ir_begin_loop(&b, state, 1 + loop->results.count);
    predicated->facts = FACT_PREDICATED | (loop->facts & FACT_MAY_NOT_END);
    predicated->max_trips = loop->max_trips / factor + (loop->max_trips % factor != 0);
    ir_loop_while(&b, predicated, is_set(&b, state[0]));
    run_batch(&b, &batch, factor, state);
    ir_end_loop(&b, predicated, ir_bool(s->module, true), state);
    loop_replace(loop, state + 1);
}
