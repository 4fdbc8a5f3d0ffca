// The analyses against brute force: each random loop is run in full, and what was proved of it is
// compared with what happened.
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "ir/inspect.h"
#include "passes/passes.h"
#include "prove/checks.h"
#include "random_loop.h"

enum {
    USUAL_LOOPS = 4000, // `make test-proofs` asks for more
    BATCH = 100,        // loops to a module
    SAMPLES = 6,        // of the run-time sizes, for each loop
};

typedef struct {
    size_t loops;
    size_t safe;
    size_t safe_proved; // without running them, and passing any check of the sizes
    size_t unsafe;
    size_t unsafe_disproved;
    size_t inside; // accesses that never leave the array
    size_t inside_waived;
    size_t launches_refused;
    size_t warnings;
} ProofCounts;

typedef struct {
    Arena arena;
    IrModule module;
    Diagnostics diags;
    Independence proof;
    RandomLoop *loops[BATCH];
    Verdict verdicts[BATCH];
    size_t judged;
    LoopRun run;
    Scalar *host_values;
} LoopBatch;

#define expect_of(batch, loop, condition, what)                                             \
    do {                                                                                    \
        if (!(condition))                                                                   \
            cr_assert_fail("%s:\n%s", what, ir_print_func(&(batch)->module, (loop)->func)); \
    } while (0)

static void visit(void *context, Ranges *ranges, IrInst *inst)
{
    LoopBatch *batch = context;
    if (ir_is_access(inst->op)) {
        overrun_check(ranges, &batch->diags, inst);
        independence_note(&batch->proof, ranges, inst);
    } else if (inst->op == IR_FORALL) {
        Verdicts verdicts = independence_judge(&batch->proof, ranges);
        Verdict *verdict = &batch->verdicts[batch->judged++];
        if (verdicts.count > 0)
            *verdict = verdicts.items[0];
        if (verdict->hazards.count > 0)
            size_checks_insert(&batch->module, &ranges->facts, inst, NULL, verdict);
    }
}

static void analyse(LoopBatch *batch, uint64_t *seed, LoopStyle style)
{
    IrModule *module = &batch->module;
    module->arena = batch->diags.arena = batch->proof.trial.arena = &batch->arena;
    batch->proof.trial.module = module;
    for (size_t i = 0; i < BATCH; i++) {
        batch->loops[i] = random_loop(module, seed, style);
        pass_simplify(module, batch->loops[i]->func);
    }
    ranges_walk(module, visit, batch);
    pass_waive_checks(module, false);
    batch->host_values = arena_array(&batch->arena, Scalar, module->value_count);
}

// ---- What happened -----------------------------------------------------------------------------

static bool happens(const Event *event)
{
    return event->inside[0] && event->inside[1];
}

static bool overruns(const LoopRun *run)
{
    for (size_t i = 0; i < run->events.count; i++) {
        if (!happens(&run->events.items[i]))
            return true;
    }
    return false;
}

static int compare_elements(const void *a, const void *b)
{
    return memcmp(((const Event *)a)->indices, ((const Event *)b)->indices, sizeof(int32_t[2]));
}

static bool has_race(const RandomLoop *loop, LoopRun *run)
{
    Event *events = run->events.items;
    if (run->events.count > 0)
        qsort(events, run->events.count, sizeof(Event), compare_elements);
    for (size_t first = 0, end = 0; first < run->events.count; first = end) {
        bool is_written = false;
        bool is_shared = false;
        for (; end < run->events.count && compare_elements(&events[first], &events[end]) == 0;
             end++) {
            is_written |= loop->statements[events[end].statement].writes;
            is_shared |= memcmp(events[first].variables, events[end].variables,
                                sizeof events->variables) != 0;
        }
        if (happens(&events[first]) && is_written && is_shared)
            return true;
    }
    return false;
}

static Scalar host_value(const LoopBatch *batch, const IrValue *value)
{
    return value->is_constant ? value->constant : batch->host_values[value->id];
}

// The only branch before the loop is the check of the sizes.
static bool launch_is_refused(LoopBatch *batch, const RandomLoop *loop, const int32_t *sizes)
{
    for (size_t i = 0; i < LOOP_SIZES; i++)
        batch->host_values[loop->func->body->parameters.items[i]->id].i = sizes[i];
    for (const IrInst *inst = loop->func->body->first; inst != loop->forall; inst = inst->next) {
        if (inst->op == IR_STORAGE)
            continue;
        ScalarType type = ir_operand(inst, 0)->type;
        Scalar first = host_value(batch, ir_operand(inst, 0));
        if (inst->op == IR_IF)
            return first.u;
        Scalar last = host_value(batch, vec_last(&inst->operands));
        batch->host_values[ir_result(inst)->id] =
            inst->op == IR_SELECT ? (first.u ? host_value(batch, ir_operand(inst, 1)) : last)
            : inst->op == IR_CAST ? scalar_cast(ir_result(inst)->type, type, first, SIDE_HOST)
                                  : scalar_arith((ArithOp)inst->op, type, first, last);
    }
    return false;
}

// ---- What was claimed --------------------------------------------------------------------------

static bool was_warned(const LoopBatch *batch, const IrInst *access)
{
    for (size_t i = 0; i < batch->diags.list.count; i++) {
        if (batch->diags.list.items[i]->span.start == access->span.start)
            return true;
    }
    return false;
}

static void check_ranges(const LoopBatch *batch, const RandomLoop *loop, size_t number,
                         ProofCounts *counts)
{
    const Statement *statement = &loop->statements[number];
    unsigned checked = statement->access->checks & ~(unsigned)statement->access->waived;
    uint64_t max_trips = statement->loop ? statement->loop->max_trips : 0;
    bool runs = false;
    bool stays_inside = true;
    for (size_t i = 0; i < batch->run.events.count; i++) {
        const Event *event = &batch->run.events.items[i];
        if (event->statement != number)
            continue;
        unsigned failed = (event->inside[0] ? 0 : 1U) | (event->inside[1] ? 0 : 2U);
        expect_of(batch, loop, (failed & ~checked) == 0, "a waived check fails");
        expect_of(batch, loop, max_trips == 0 || event->trip <= max_trips, "too many trips");
        runs = true;
        stays_inside &= failed == 0;
    }
    bool warned = was_warned(batch, statement->access);
    counts->warnings += warned;
    if (runs && stays_inside && !batch->run.is_cut_short) {
        expect_of(batch, loop, !warned, "a false alarm");
        counts->inside++;
        counts->inside_waived += checked == 0;
    }
}

static void check_launch(LoopBatch *batch, size_t number, const int32_t *sizes, ProofCounts *counts)
{
    const RandomLoop *loop = batch->loops[number];
    Outcome outcome = batch->verdicts[number].outcome;
    random_loop_run(&batch->arena, loop, sizes, &batch->run);
    for (size_t i = 0; i < loop->statement_count; i++)
        check_ranges(batch, loop, i, counts);
    if (batch->run.divides_by_zero)
        return;

    bool is_refused = launch_is_refused(batch, loop, sizes);
    bool is_proved = outcome == OUTCOME_PROVED && !is_refused;
    counts->launches_refused += is_refused;
    if (has_race(loop, &batch->run)) {
        expect_of(batch, loop, !is_proved && outcome != OUTCOME_EXHAUSTED, "a race is accepted");
        counts->unsafe++;
        counts->unsafe_disproved += outcome == OUTCOME_DISPROVED;
    } else if (!overruns(&batch->run)) {
        counts->safe++;
        counts->safe_proved += is_proved;
    }
}

static bool shows(const RandomLoop *loop, const Witness *witness, size_t side, const Event *event)
{
    bool same =
        happens(event) && loop->statements[event->statement].access == witness->accesses[side];
    for (size_t axis = 0; axis < loop->axes; axis++)
        same &= event->variables[axis] == witness->iterations[side].variables[axis];
    for (size_t axis = 0; axis < loop->buffer_axes; axis++)
        same &= event->indices[axis] == witness->indices[axis];
    return same;
}

static void check_witness(LoopBatch *batch, const RandomLoop *loop, const Witness *witness)
{
    int32_t sizes[LOOP_SIZES] = {1, 1, 1};
    for (size_t i = 0; i < witness->guesses.count; i++)
        sizes[witness->guesses.items[i].value->position] =
            (int32_t)witness->guesses.items[i].guess.i;
    random_loop_run(&batch->arena, loop, sizes, &batch->run);
    bool seen[2] = {false, false};
    for (size_t i = 0; i < batch->run.events.count; i++) {
        for (size_t side = 0; side < 2; side++)
            seen[side] |= shows(loop, witness, side, &batch->run.events.items[i]);
    }
    bool differ = memcmp(&witness->iterations[0], &witness->iterations[1], sizeof(Iteration)) != 0;
    bool is_seen = (seen[0] && seen[1]) || batch->run.is_cut_short;
    expect_of(batch, loop, is_seen && differ && witness->accesses[0]->op == IR_STORE,
              "the witness is not real");
}

static int32_t random_size(uint64_t *seed)
{
    static const int32_t EDGES[] = {-3, -1, 0, 1 << 16, 1 << 30, INT32_MAX, INT32_MIN};
    if (random_between(seed, 0, 7) == 0)
        return EDGES[random_between(seed, 0, COUNT_OF(EDGES) - 1)];
    return random_between(seed, 1, 6);
}

static void check_loop(LoopBatch *batch, size_t number, uint64_t *seed, size_t samples,
                       ProofCounts *counts)
{
    if (batch->verdicts[number].outcome == OUTCOME_DISPROVED)
        check_witness(batch, batch->loops[number], &batch->verdicts[number].witness);
    for (size_t sample = 0; sample < samples; sample++) {
        int32_t sizes[LOOP_SIZES];
        for (size_t i = 0; i < LOOP_SIZES; i++)
            sizes[i] = random_size(seed);
        if (random_loop_can_launch(batch->loops[number], sizes))
            check_launch(batch, number, sizes, counts);
    }
}

static uint64_t setting(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

// Each style has its share of the loops, in percent.
static ProofCounts compare_with_brute_force(LoopStyle style, size_t share)
{
    uint64_t seed = setting("GPUC_SEED", 1);
    ProofCounts counts = {.loops = setting("GPUC_LOOPS", USUAL_LOOPS) * share / 100};
    for (size_t done = 0; done < counts.loops; done += BATCH) {
        LoopBatch *batch = calloc(1, sizeof(LoopBatch));
        cr_assert_not_null(batch);
        analyse(batch, &seed, style);
        for (size_t i = 0; i < BATCH; i++)
            check_loop(batch, i, &seed, style == STYLE_AFFINE ? 1 : SAMPLES, &counts);
        arena_destroy(&batch->arena);
        free(batch);
    }
    cr_log_info(
        "%zu loops: %zu of %zu safe launches proved, %zu of %zu unsafe ones disproved, %zu "
        "refused by a check; %zu of %zu needless bounds checks waived; %zu overruns foreseen",
        counts.loops, counts.safe_proved, counts.safe, counts.unsafe_disproved, counts.unsafe,
        counts.launches_refused, counts.inside_waived, counts.inside, counts.warnings);
    return counts;
}

Test(brute_force, affine_indices)
{
    ProofCounts counts = compare_with_brute_force(STYLE_AFFINE, 70);
    cr_expect_geq(counts.safe_proved, counts.safe * 99 / 100);
    cr_expect_geq(counts.inside_waived, counts.inside * 95 / 100);
    cr_expect_eq(counts.unsafe_disproved, counts.unsafe);
    cr_expect_gt(counts.safe, counts.loops / 4);
    cr_expect_gt(counts.unsafe, counts.loops / 8);
    cr_expect_gt(counts.warnings, counts.loops / 70);
}

Test(brute_force, run_time_sizes)
{
    ProofCounts counts = compare_with_brute_force(STYLE_RUN_TIME, 10);
    cr_expect_geq(counts.safe_proved, counts.safe * 70 / 100);
    cr_expect_gt(counts.launches_refused, counts.loops / 10);
}

Test(brute_force, any_operator_and_wrap_around)
{
    ProofCounts counts = compare_with_brute_force(STYLE_WILD, 20);
    cr_expect_geq(counts.safe_proved, counts.safe * 60 / 100);
    cr_expect_gt(counts.unsafe_disproved, counts.loops / 2);
}
