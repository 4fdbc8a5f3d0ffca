#include "analysis/footprint.h"

#include "analysis/cost.h"
#include "analysis/loops.h"

typedef struct {
    Arena *arena;
    const LaunchNumbers *launch;
    IterationBox box;
    Map sets; // by IrValue.id
} SetEvaluator;

// Every number that an integer or a bool can be. It is never empty.
static IntervalSet set_of(SetEvaluator *e, const IrValue *value);

static IntervalSet elements_of(SetEvaluator *e, const IrInst *access);

static IntervalSet set_between(const SetEvaluator *e, Interval bounds)
{
    return intervals_between(e->arena, bounds.low, bounds.high);
}

static IntervalSet just(const SetEvaluator *e, Wide number)
{
    return intervals_between(e->arena, number, number);
}

static Interval bounds_of(SetEvaluator *e, const IrValue *value)
{
    return intervals_hull(set_of(e, value));
}

// What follows gives this where it cannot tell, and need not look out for wrapping.
static const IntervalSet UNKNOWN;

// ---- Arithmetic --------------------------------------------------------------------------------

static IntervalSet negated(const SetEvaluator *e, IntervalSet set)
{
    return intervals_multiply(e->arena, set, just(e, -1));
}

static IntervalSet compare(const SetEvaluator *e, IrOp op, IntervalSet left, IntervalSet right)
{
    Interval a = intervals_hull(left), b = intervals_hull(right);
    if (op == IR_LT || op == IR_LE) {
        Wide margin = op == IR_LT;
        return set_between(e, (Interval){a.high + margin <= b.low, a.low + margin <= b.high});
    }
    bool may_be_equal = intervals_within(e->arena, left, b).count > 0;
    bool may_differ = a.low != b.high || a.high != b.low;
    return set_between(e, op == IR_EQ ? (Interval){!may_differ, may_be_equal}
                                      : (Interval){!may_be_equal, may_differ});
}

static IntervalSet extreme(const SetEvaluator *e, IrOp op, IntervalSet left, IntervalSet right)
{
    Interval a = intervals_hull(left), b = intervals_hull(right);
    Interval bounds = op == IR_MIN ? (Interval){-WIDE_INFINITY, wide_min(a.high, b.high)}
                                   : (Interval){wide_max(a.low, b.low), WIDE_INFINITY};
    return intervals_within(e->arena, intervals_union(e->arena, left, right), bounds);
}

// The least power of two above a number that is not negative.
static Wide power_above(Wide number)
{
    Wide power = 1;
    while (power <= number)
        power *= 2;
    return power;
}

// The upper bits of `right` are all the same, so those of `left` are cleared or kept.
static IntervalSet bitwise(const SetEvaluator *e, IrOp op, IntervalSet left, IntervalSet right)
{
    Interval a = intervals_hull(left), b = intervals_hull(right);
    if (op == IR_AND && b.low >= 0) {
        bool is_mask = b.low == b.high && power_above(b.low) == b.low + 1;
        return is_mask
                   ? intervals_remainder(e->arena, left, b.low + 1, true)
                   : set_between(e, (Interval){0, a.low >= 0 ? wide_min(a.high, b.high) : b.high});
    }
    if (op == IR_AND ? b.high >= 0 : b.low < 0)
        return UNKNOWN;
    Wide power = power_above(op == IR_AND ? ~b.low : b.high);
    return set_between(e, (Interval){a.low & -power, a.high | (power - 1)});
}

static IntervalSet logical(const SetEvaluator *e, IrOp op, Interval a, Interval b)
{
    return op == IR_XOR   ? UNKNOWN
           : op == IR_AND ? set_between(e, (Interval){a.low & b.low, a.high & b.high})
                          : set_between(e, (Interval){a.low | b.low, a.high | b.high});
}

static IntervalSet divide(const SetEvaluator *e, IrOp op, IntervalSet left, IntervalSet right)
{
    Interval a = intervals_hull(left), b = intervals_hull(right);
    if (b.low <= 0 || (b.low != b.high && a.low < 0))
        return UNKNOWN;
    if (b.low == b.high)
        return (op == IR_DIV ? intervals_divide : intervals_remainder)(e->arena, left, b.low,
                                                                       false);
    return set_between(e, op == IR_DIV ? (Interval){a.low / b.high, a.high / b.low}
                                       : (Interval){0, wide_min(a.high, b.high - 1)});
}

static IntervalSet shift(const SetEvaluator *e, const IrInst *inst, IntervalSet left,
                         Interval count)
{
    if (count.low != count.high || count.low < 0 || count.low >= scalar_bits(ir_result(inst)->type))
        return UNKNOWN;
    Wide power = (Wide)1 << (int)count.low;
    return inst->op == IR_SHL ? intervals_multiply(e->arena, left, just(e, power))
                              : intervals_divide(e->arena, left, power, true);
}

static IntervalSet unary(const SetEvaluator *e, const IrInst *inst, IntervalSet x)
{
    if (inst->op == IR_NEG)
        return negated(e, x);
    if (inst->op == IR_NOT)
        return intervals_add(e->arena, negated(e, x),
                             just(e, ir_result(inst)->type == SCALAR_BOOL ? 1 : -1));
    if (inst->op != IR_ABS)
        return UNKNOWN;
    return intervals_within(e->arena, intervals_union(e->arena, x, negated(e, x)),
                            (Interval){0, WIDE_INFINITY});
}

// What a product or quotient, which may be a shift, scales by if operand `k` is one number. Else 0.
static Wide scale_of(SetEvaluator *e, const IrInst *inst, size_t k)
{
    Interval x = bounds_of(e, ir_operand(inst, k));
    if (x.low != x.high || x.low < 0)
        return 0;
    if (inst->op == IR_MUL || inst->op == IR_DIV)
        return x.low;
    return x.low < scalar_bits(ir_result(inst)->type) ? (Wide)1 << (int)x.low : 0;
}

// Of `dividend - factor * multiple`, if that is a remainder spelt out, as in `i - i / w * w`.
static IntervalSet spelt_remainder(SetEvaluator *e, const IrValue *dividend,
                                   const IrValue *multiple, Wide factor)
{
    const IrInst *inst = multiple->inst;
    if (!inst || factor == 0 || factor > INT64_MAX / 2)
        return UNKNOWN;
    if ((inst->op == IR_DIV || inst->op == IR_SHR) && ir_operand(inst, 0) == dividend &&
        scale_of(e, inst, 1) == factor)
        return intervals_remainder(e->arena, set_of(e, dividend), factor, inst->op == IR_SHR);
    if (inst->op != IR_MUL && inst->op != IR_SHL)
        return UNKNOWN;
    IntervalSet found =
        spelt_remainder(e, dividend, ir_operand(inst, 0), factor * scale_of(e, inst, 1));
    if (found.count > 0 || inst->op == IR_SHL)
        return found;
    return spelt_remainder(e, dividend, ir_operand(inst, 1), factor * scale_of(e, inst, 0));
}

static IntervalSet subtract(SetEvaluator *e, const IrValue *left, const IrValue *right)
{
    IntervalSet remainder = spelt_remainder(e, left, right, 1);
    return remainder.count > 0
               ? remainder
               : intervals_add(e->arena, set_of(e, left), negated(e, set_of(e, right)));
}

static IntervalSet arithmetic(SetEvaluator *e, const IrInst *inst)
{
    IrOp op = inst->op;
    IntervalSet a = set_of(e, ir_operand(inst, 0));
    if (inst->operands.count == 1)
        return unary(e, inst, a);
    IntervalSet b = set_of(e, ir_operand(inst, 1));
    if (op == IR_ADD)
        return intervals_add(e->arena, a, b);
    if (op == IR_SUB)
        return subtract(e, ir_operand(inst, 0), ir_operand(inst, 1));
    if (op == IR_MUL)
        return intervals_multiply(e->arena, a, b);
    if (op == IR_DIV || op == IR_REM)
        return divide(e, op, a, b);
    if (op == IR_SHL || op == IR_SHR)
        return shift(e, inst, a, intervals_hull(b));
    if (op == IR_MIN || op == IR_MAX)
        return extreme(e, op, a, b);
    if (arith_is_comparison((ArithOp)op))
        return compare(e, op, a, b);
    if (!arith_is_bitwise((ArithOp)op))
        return UNKNOWN;
    if (ir_result(inst)->type == SCALAR_BOOL)
        return logical(e, op, intervals_hull(a), intervals_hull(b));
    return intervals_size(a) < intervals_size(b) ? bitwise(e, op, b, a) : bitwise(e, op, a, b);
}

// ---- Loops -------------------------------------------------------------------------------------

// The values with which the counter runs the body, and `slack` more beyond its end.
static Interval counter_bounds(SetEvaluator *e, const LoopCounter *counter, Wide slack)
{
    Interval first = bounds_of(e, counter->first), end = bounds_of(e, counter->end);
    Wide beyond = slack - !counter->includes_end;
    return counter->step > 0 ? (Interval){first.low, wide_max(first.high, end.high + beyond)}
                             : (Interval){wide_min(first.low, end.low - beyond), first.high};
}

static Wide stride_of(const LoopCounter *counter)
{
    return counter->step > 0 ? counter->step : -(Wide)counter->step;
}

// False if the loop has no counter, or one that may wrap.
static bool find_counter(SetEvaluator *e, const IrInst *loop, LoopCounter *counter)
{
    return loop_counter(loop, counter) &&
           interval_contains(interval_of_type(counter->value->type),
                             counter_bounds(e, counter, stride_of(counter)));
}

static Wide most_trips(SetEvaluator *e, const IrInst *loop)
{
    Wide most = loop->max_trips > 0 ? (Wide)loop->max_trips : WIDE_INFINITY;
    LoopCounter counter;
    if (!find_counter(e, loop, &counter))
        return most;
    Interval bounds = counter_bounds(e, &counter, 0);
    return wide_min(most, (bounds.high - bounds.low) / stride_of(&counter) + 1);
}

// A header that only computes has no use for the values with which it ends the loop.
static IntervalSet carried(SetEvaluator *e, const IrInst *loop, const IrValue *value)
{
    bool counts_last = !loop_header_is_pure(loop);
    LoopCounter counter;
    if (find_counter(e, loop, &counter) && counter.value == value)
        return set_between(e, counter_bounds(e, &counter, counts_last ? stride_of(&counter) : 0));
    LoopStep step = loop_step(loop, value->position);
    if (!step.amount)
        return UNKNOWN;
    Interval steps = interval_multiply((Interval){0, most_trips(e, loop) - !counts_last},
                                       (Interval){0, step.most});
    IntervalSet moved = intervals_multiply(e->arena, set_between(e, steps), set_of(e, step.amount));
    return intervals_add(e->arena, set_of(e, ir_operand(loop, value->position)),
                         step.kind == STEP_ADD ? moved : negated(e, moved));
}

// ---- Values ------------------------------------------------------------------------------------

static IntervalSet parameter(const SetEvaluator *e, const IrValue *value)
{
    const LaunchNumbers *launch = e->launch;
    if (value->position < launch->kernel->axes)
        return set_between(
            e, (Interval){e->box.start[value->position], e->box.end[value->position] - 1});
    size_t scalar = 0;
    for (size_t k = launch->kernel->axes; k < value->position; k++)
        scalar += !value->region->parameters.items[k]->array;
    launch->is_needed[scalar] = true;
    return launch->scalars ? just(e, wide_of_scalar(value->type, launch->scalars[scalar]))
                           : UNKNOWN;
}

static IntervalSet table_entries(SetEvaluator *e, const IrInst *load, const IrValue *value)
{
    const IrArrayType *table = ir_access_array(load)->array;
    if (!table->contents)
        return UNKNOWN;
    IntervalSet list = {0};
    IntervalSet places =
        intervals_within(e->arena, elements_of(e, load), (Interval){0, (Wide)table->capacity - 1});
    for (const Interval *x = places.items; x < places.items + places.count; x++) {
        for (size_t k = (size_t)x->low; k <= (size_t)x->high; k++) {
            size_t field = k * table->field_count + load->access.first_field + value->position;
            Wide entry = wide_of_scalar(value->type, table->contents[field]);
            vec_push(e->arena, &list, (Interval){entry, entry});
        }
    }
    return intervals_tidy(e->arena, list, 0, MAX_SET_INTERVALS);
}

static IntervalSet either(SetEvaluator *e, const Pick *pick)
{
    Interval condition = bounds_of(e, pick->condition);
    if (condition.low == condition.high)
        return set_of(e, pick->arms[condition.low ? IR_THEN : IR_ELSE]);
    IntervalSet then = set_of(e, pick->arms[IR_THEN]), otherwise = set_of(e, pick->arms[IR_ELSE]);
    return intervals_tidy(e->arena, intervals_union(e->arena, then, otherwise), 0,
                          MAX_SET_INTERVALS);
}

static IntervalSet evaluate(SetEvaluator *e, const IrValue *value)
{
    if (value->is_constant)
        return just(e, wide_of_scalar(value->type, value->constant));
    if (value->region)
        return value->region->owner ? carried(e, value->region->owner, value) : parameter(e, value);
    const IrInst *inst = value->inst;
    Pick pick;
    if (value_is_pick(value, &pick))
        return either(e, &pick);
    if (inst->op == IR_LOAD)
        return table_entries(e, inst, value);
    bool is_cast = inst->op == IR_CAST || inst->op == IR_BITCAST;
    if ((!is_cast && !ir_is_arith(inst->op)) || scalar_is_float(ir_operand(inst, 0)->type))
        return UNKNOWN;
    return is_cast ? set_of(e, ir_operand(inst, 0)) : arithmetic(e, inst);
}

static IntervalSet set_of(SetEvaluator *e, const IrValue *value)
{
    IntervalSet *set = map_entry(e->arena, &e->sets, &value->id, sizeof value->id, sizeof *set);
    if (set->count == 0) {
        Interval all = interval_of_type(value->type);
        IntervalSet found = evaluate(e, value);
        bool fits = found.count > 0 && interval_contains(all, intervals_hull(found));
        *set = fits ? found : set_between(e, all);
    }
    return *set;
}

// ---- Accesses ----------------------------------------------------------------------------------

// An index that fails its check makes the results void, so it need not count.
static IntervalSet elements_of(SetEvaluator *e, const IrInst *access)
{
    IntervalSet flat = just(e, 0);
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        IntervalSet index = set_of(e, ir_access_index(access, axis));
        IntervalSet size = set_of(e, ir_access_size(access, axis));
        if (access->checks >> axis & 1)
            index = intervals_within(e->arena, index, (Interval){0, intervals_hull(size).high - 1});
        flat = intervals_add(e->arena, intervals_multiply(e->arena, flat, size), index);
    }
    return flat;
}

static bool is_skipped(SetEvaluator *e, const IrRegion *arm)
{
    Interval condition = bounds_of(e, ir_operand(arm->owner, 0));
    return arm == arm->owner->regions[IR_THEN] ? condition.high == 0 : condition.low == 1;
}

// Outer conditions come first, since inner ones may mean nothing where those fail. A yes holds
// whatever the launch's numbers are, so `scout` asks first, and does not note those that it needs.
static bool may_run(SetEvaluator *e, SetEvaluator *scout, const IrRegion *region)
{
    const IrInst *owner = region->owner;
    if (!owner || !may_run(e, scout, owner->parent))
        return !owner;
    return owner->op != IR_IF || !is_skipped(scout, region) || !is_skipped(e, region);
}

static size_t buffer_number(const IrValue *handle)
{
    size_t number = 0;
    for (size_t k = 0; k < handle->position; k++) {
        const IrArrayType *array = handle->region->parameters.items[k]->array;
        number += array && array->space == SPACE_BUFFER;
    }
    return number;
}

void footprint_add(Arena *arena, const LaunchNumbers *launch, IterationBox box,
                   BufferFootprint *footprints)
{
    LaunchNumbers unnoted = *launch;
    unnoted.is_needed = arena_array(arena, bool, launch->kernel->func->body->parameters.count);
    SetEvaluator e = {arena, launch, .box = box}, scout = {arena, &unnoted, .box = box};
    IR_FOR_EACH (inst, launch->kernel->func->body) {
        if (!ir_accesses_buffer(inst) || !may_run(&e, &scout, inst->parent))
            continue;
        BufferFootprint *footprint = &footprints[buffer_number(ir_access_array(inst))];
        IntervalSet elements = elements_of(&e, inst);
        footprint->touched = intervals_union(arena, footprint->touched, elements);
        if (!ir_only_reads(inst))
            footprint->written = intervals_union(arena, footprint->written, elements);
    }
}

// A bound that comes only from the width of a number says nothing.
static bool has_unknown_trips(SetEvaluator *e, const IrInst *loop)
{
    return most_trips(e, loop) >= INT32_MAX / 4;
}

// A nest gets one guess, since a product of several would outweigh any cost of sending.
static uint64_t likely_trips(void *context, const IrInst *loop)
{
    if (!has_unknown_trips(context, loop))
        return (uint64_t)most_trips(context, loop);
    for (const IrInst *outer = loop->parent->owner; outer; outer = outer->parent->owner) {
        if (outer->op == IR_LOOP && has_unknown_trips(context, outer))
            return 1;
    }
    return TYPICAL_TRIPS;
}

uint64_t footprint_time(Arena *arena, const LaunchNumbers *launch, IterationBox box)
{
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        box.start[axis] += (box.end[axis] - box.start[axis]) / 2;
        box.end[axis] = box.start[axis] + 1;
    }
    SetEvaluator e = {arena, launch, .box = box};
    return cost_of_region(&(CostModel){cost_own_time, likely_trips, &e},
                          launch->kernel->func->body);
}
