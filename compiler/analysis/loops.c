#include "analysis/loops.h"

#include <stdlib.h>

#include "analysis/interval.h"

enum {
    FUEL = 128,           // the instructions that one question may look at
    MOST_STEPS = 1 << 20, // that an inner loop may stand for
};

typedef struct {
    const IrInst *loop;
    Literals repeating; // what holds when the body goes round again
    unsigned *fuel;
} StepSearch;

bool loop_is_invariant(const IrInst *loop, const IrValue *value)
{
    const IrRegion *home = value->inst ? value->inst->parent : value->region;
    while (home && home != loop->parent && home->owner != loop)
        home = home->owner ? home->owner->parent : NULL;
    return !home || home == loop->parent;
}

bool loop_header_is_pure(const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrInst *inst = header->first;
    while (inst != header->last && ir_is_pure(inst))
        inst = inst->next;
    return inst == header->last;
}

// ---- Induction variables -----------------------------------------------------------------------

static LoopStep combine(LoopStep a, LoopStep b, int64_t fewest, int64_t most)
{
    LoopStep step = a.kind == STEP_NONE ? b : a;
    if (a.kind != STEP_NONE && b.kind != STEP_NONE &&
        (a.kind != b.kind || a.amount != b.amount || a.factor != b.factor))
        step.kind = STEP_UNKNOWN;
    step.fewest = fewest;
    step.most = most;
    return step;
}

static LoopStep one_after_another(LoopStep a, LoopStep b)
{
    return combine(a, b, a.fewest + b.fewest, a.most + b.most);
}

static LoopStep either(LoopStep a, LoopStep b)
{
    return combine(a, b, a.fewest < b.fewest ? a.fewest : b.fewest,
                   a.most > b.most ? a.most : b.most);
}

static LoopStep single_step(const StepSearch *search, IrOp op, IrValue *by)
{
    LoopStep step = {STEP_UNKNOWN, .fewest = 1, .most = 1};
    int64_t constant = by->is_constant ? by->constant.i : 0;
    bool is_shift = op == IR_SHL || op == IR_SHR;
    if ((op == IR_ADD || op == IR_SUB) && loop_is_invariant(search->loop, by)) {
        step.kind = op == IR_ADD ? STEP_ADD : STEP_SUBTRACT;
        step.amount = by;
    } else if (is_shift ? constant > 0 && constant < scalar_bits(by->type) - 1
                        : constant > 1 && (op == IR_MUL || op == IR_DIV)) {
        step.kind = op == IR_MUL || op == IR_SHL ? STEP_MULTIPLY : STEP_DIVIDE;
        step.factor = is_shift ? (int64_t)1 << constant : constant;
    }
    return step;
}

static LoopStep find_step(StepSearch *search, const IrValue *counter, const IrValue *next);
static TripCount count_trips(const IrInst *loop, unsigned *fuel);

// What all the iterations of an inner loop add to one of its values.
static LoopStep inner_steps(StepSearch *search, const IrInst *inner, size_t position)
{
    LoopStep step = find_step(search, inner->regions[IR_HEADER]->parameters.items[position],
                              ir_yielded(inner->regions[IR_BODY], 1 + position));
    if (step.kind != STEP_ADD && step.kind != STEP_SUBTRACT)
        return (LoopStep){.kind = STEP_UNKNOWN};
    TripCount trips = count_trips(inner, search->fuel);
    if (!trips.is_bounded || trips.most > MOST_STEPS ||
        step.most * (int64_t)trips.most > MOST_STEPS)
        return (LoopStep){.kind = STEP_UNKNOWN};
    step.fewest *= trips.is_exact ? (int64_t)trips.most : 0;
    step.most *= (int64_t)trips.most;
    return step;
}

// How `next` comes from `counter` in an iteration after which there is another.
static LoopStep find_step(StepSearch *search, const IrValue *counter, const IrValue *next)
{
    if (next == counter)
        return (LoopStep){.kind = STEP_NONE};
    const IrInst *inst = next->inst;
    if (!inst || *search->fuel == 0)
        return (LoopStep){.kind = STEP_UNKNOWN};
    (*search->fuel)--;

    Pick pick;
    if (value_is_pick(next, &pick)) {
        bool truth;
        if (condition_follows(&search->repeating, pick.condition, &truth))
            return find_step(search, counter, pick.arms[truth ? IR_THEN : IR_ELSE]);
        LoopStep then = find_step(search, counter, pick.arms[IR_THEN]);
        return either(then, find_step(search, counter, pick.arms[IR_ELSE]));
    }
    if (inst->op == IR_LOOP) {
        LoopStep before = find_step(search, counter, ir_operand(inst, next->position));
        return one_after_another(before, inner_steps(search, inst, next->position));
    }
    if (!ir_is_arith(inst->op) || inst->operands.count != 2)
        return (LoopStep){.kind = STEP_UNKNOWN};
    size_t by = inst->op == IR_ADD && loop_is_invariant(search->loop, ir_operand(inst, 0)) ? 0 : 1;
    LoopStep last = single_step(search, inst->op, ir_operand(inst, by));
    if (last.kind == STEP_UNKNOWN)
        return last;
    return one_after_another(find_step(search, counter, ir_operand(inst, 1 - by)), last);
}

static LoopStep step_of(const IrInst *loop, size_t position, unsigned *fuel)
{
    const IrValue *carried = loop->regions[IR_HEADER]->parameters.items[position];
    const IrRegion *body = loop->regions[IR_BODY];
    StepSearch search;
    search.loop = loop;
    search.fuel = fuel;
    condition_implies(ir_yielded(body, 0), true, &search.repeating);
    LoopStep step = find_step(&search, carried, ir_yielded(body, 1 + position));
    bool is_known = step.kind != STEP_UNKNOWN && scalar_is_integer(carried->type);
    return is_known ? step : (LoopStep){.kind = STEP_UNKNOWN};
}

LoopStep loop_step(const IrInst *loop, size_t position)
{
    return step_of(loop, position, &(unsigned){FUEL});
}

// ---- Counters ----------------------------------------------------------------------------------

bool loop_read_test(Literal literal, const IrValue *value, LoopTest *test)
{
    const IrInst *comparison = literal.value->inst;
    if (!comparison || (comparison->op != IR_LT && comparison->op != IR_LE))
        return false;
    bool on_left = ir_operand(comparison, 0) == value;
    *test = (LoopTest){ir_operand(comparison, on_left ? 1 : 0), on_left == literal.truth ? 1 : -1,
                       (comparison->op == IR_LT) == literal.truth};
    return on_left || ir_operand(comparison, 1) == value;
}

static bool counts_towards(const IrInst *loop, Literal literal, IrValue *value,
                           LoopCounter *counter, unsigned *fuel)
{
    LoopTest test;
    if (!value->region || value->region != loop->regions[IR_HEADER] ||
        !loop_read_test(literal, value, &test) || !loop_is_invariant(loop, test.limit))
        return false;
    LoopStep step = step_of(loop, value->position, fuel);
    if (!step_is_linear(step) || !step.amount->is_constant)
        return false;
    Wide amount =
        wide_of_scalar(value->type, step.amount->constant) * (step.kind == STEP_ADD ? 1 : -1);
    if (amount * test.direction <= 0 || amount * test.direction > INT32_MAX)
        return false;
    const IrValue *runs = ir_yielded(loop->regions[IR_HEADER], 0);
    *counter = (LoopCounter){value,
                             ir_operand(loop, value->position),
                             test.limit,
                             (int64_t)amount,
                             !test.is_strict,
                             literal.value == runs &&
                                 ir_is_integer(ir_yielded(loop->regions[IR_BODY], 0), true)};
    return true;
}

static bool find_counter(const IrInst *loop, LoopCounter *counter, unsigned *fuel)
{
    Literals entering;
    condition_implies(ir_yielded(loop->regions[IR_HEADER], 0), true, &entering);
    for (size_t i = 0; i < entering.count; i++) {
        const IrInst *test = entering.items[i].value->inst;
        for (size_t k = 0; test && k < test->operands.count; k++) {
            if (counts_towards(loop, entering.items[i], ir_operand(test, k), counter, fuel))
                return true;
        }
    }
    return false;
}

bool loop_counter(const IrInst *loop, LoopCounter *counter)
{
    return find_counter(loop, counter, &(unsigned){FUEL});
}

bool loop_increment_cannot_wrap(const IrInst *inst)
{
    const IrInst *loop = inst->parent->owner;
    if (inst->op != IR_ADD || !ir_is_integer(ir_operand(inst, 1), 1) || !loop ||
        loop->op != IR_LOOP || inst->parent != loop->regions[IR_BODY])
        return false;
    Literal runs = {ir_yielded(loop->regions[IR_HEADER], 0), .truth = true};
    LoopTest test;
    return loop_read_test(runs, ir_operand(inst, 0), &test) && test.direction > 0 && test.is_strict;
}

// ---- Trip counts -------------------------------------------------------------------------------

bool loop_constant_trips(const LoopCounter *counter, uint64_t *trips)
{
    if (!counter->first->is_constant || !counter->end->is_constant)
        return false;
    ScalarType type = counter->value->type;
    int direction = counter->step > 0 ? 1 : -1;
    Wide first = wide_of_scalar(type, counter->first->constant),
         pace = (Wide)counter->step * direction;
    Wide distance =
        (wide_of_scalar(type, counter->end->constant) - first) * direction + counter->includes_end;
    Wide count = distance > 0 ? (distance + pace - 1) / pace : 0;
    Wide last = first + count * counter->step;
    if (count > INT32_MAX || !interval_contains(interval_of_type(type), (Interval){last, last}))
        return false;
    *trips = (uint64_t)count;
    return true;
}

static TripCount count_trips(const IrInst *loop, unsigned *fuel)
{
    LoopCounter counter;
    uint64_t trips;
    if (find_counter(loop, &counter, fuel) && loop_constant_trips(&counter, &trips))
        return (TripCount){true, counter.is_only_exit, trips};
    return (TripCount){loop->max_trips > 0, false, loop->max_trips};
}

TripCount loop_trip_count(const IrInst *loop)
{
    return count_trips(loop, &(unsigned){FUEL});
}

// Only a counter that takes single steps is sure to meet its end before it wraps.
bool loop_is_sure_to_end(const IrInst *loop)
{
    LoopCounter counter;
    return loop_trip_count(loop).is_bounded ||
           (loop_counter(loop, &counter) && !counter.includes_end && llabs(counter.step) == 1);
}

bool loop_is_plain_count(const IrInst *loop, LoopCounter *counter)
{
    return loop_header_is_pure(loop) && loop_counter(loop, counter) && counter->is_only_exit &&
           scalar_bits(counter->value->type) == 32 && loop_is_sure_to_end(loop);
}
