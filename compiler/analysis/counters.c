// Finds how the values that a loop carries move from one trip to the next.
//
// A value that adds a fixed amount is congruent to start + amount * trips whatever happens. If the
// loop also stops before that value can overflow, the two are equal, by induction over the trips.
#include "analysis/conditions.h"
#include "analysis/values.h"

enum {
    STEP_FUEL = 64,
    MOST_STEPS = 1 << 20, // that an inner loop may stand for
};

typedef enum {
    STEP_NONE,
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    STEP_UNKNOWN,
} StepKind;

// Each trip applies one operation at least `fewest` and at most `most` times.
typedef struct {
    StepKind kind;
    IrValue *amount; // to add or subtract
    int64_t factor;  // to multiply or divide by
    int64_t fewest;
    int64_t most;
} Step;

// The loop goes on only while direction * (limit - counter) >= 0.
typedef struct {
    int direction;
    Poly limit;
    IrValue *compared; // what the counter is compared with, if the loop does not change that
    bool in_header;
} ExitTest;

typedef struct {
    Ranges *r;
    Frame *frame;
    IrInst *loop;
    Literals entering;  // what holds when the body runs
    Literals repeating; // and when it goes round again
    Atom *trips;
    unsigned fuel;
    bool is_bounded; // the counter being defined, by the header
} Loop;

typedef struct {
    IrValue *value;
    Step step;
    Poly first;
    Poly amount; // signed
} Counter;

// ---- Steps -------------------------------------------------------------------------------------

static Step combine(Step a, Step b, int64_t fewest, int64_t most)
{
    Step step = a.kind == STEP_NONE ? b : a;
    if (a.kind != STEP_NONE && b.kind != STEP_NONE &&
        (a.kind != b.kind || a.amount != b.amount || a.factor != b.factor))
        step.kind = STEP_UNKNOWN;
    step.fewest = fewest;
    step.most = most;
    return step;
}

static Step one_after_another(Step a, Step b)
{
    return combine(a, b, a.fewest + b.fewest, a.most + b.most);
}

static Step either(Step a, Step b)
{
    return combine(a, b, a.fewest < b.fewest ? a.fewest : b.fewest,
                   a.most > b.most ? a.most : b.most);
}

static Step single_step(const Loop *loop, IrOp op, IrValue *by)
{
    Step step = {STEP_UNKNOWN, .fewest = 1, .most = 1};
    int64_t constant = by->is_constant ? by->constant.i : 0;
    bool is_shift = op == IR_SHL || op == IR_SHR;
    if ((op == IR_ADD || op == IR_SUB) && loop_leaves_alone(loop->loop, by)) {
        step.kind = op == IR_ADD ? STEP_ADD : STEP_SUBTRACT;
        step.amount = by;
    } else if (is_shift ? constant > 0 && constant < scalar_bits(by->type) - 1
                        : constant > 1 && (op == IR_MUL || op == IR_DIV)) {
        step.kind = op == IR_MUL || op == IR_SHL ? STEP_MULTIPLY : STEP_DIVIDE;
        step.factor = is_shift ? (int64_t)1 << constant : constant;
    }
    return step;
}

// The most trips of a loop like `for k in 2..6`; negative for any other.
static int64_t constant_trips(const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrInst *test = ir_defined_by(ir_yielded(header, 0), IR_LT);
    if (!test || ir_operand(test, 0)->region != header || ir_operand(test, 0)->type != SCALAR_I32)
        return -1;
    const IrValue *counter = ir_operand(test, 0);
    const IrValue *start = ir_operand(loop, counter->position);
    const IrValue *end = ir_operand(test, 1);
    const IrInst *step =
        ir_defined_by(ir_yielded(loop->regions[IR_BODY], 1 + counter->position), IR_ADD);
    bool counts = start->is_constant && end->is_constant && step &&
                  ir_operand(step, 0) == counter && ir_is_integer(ir_operand(step, 1), 1);
    return counts ? end->constant.i - start->constant.i : -1;
}

static Step find_step(Loop *loop, const IrValue *counter, const IrValue *next);

// What all the trips of an inner loop add to one of its values.
static Step inner_steps(Loop *loop, const IrInst *inner, size_t position)
{
    const IrRegion *body = inner->regions[IR_BODY];
    int64_t trips = constant_trips(inner);
    Step step = find_step(loop, inner->regions[IR_HEADER]->parameters.items[position],
                          ir_yielded(body, 1 + position));
    if (trips < 0 || (step.kind != STEP_ADD && step.kind != STEP_SUBTRACT) ||
        step.most * trips > MOST_STEPS)
        return (Step){.kind = STEP_UNKNOWN};
    step.fewest *= ir_is_integer(ir_yielded(body, 0), true) ? trips : 0;
    step.most *= trips;
    return step;
}

// How `next` comes from `counter` on a trip after which there is another.
static Step find_step(Loop *loop, const IrValue *counter, const IrValue *next)
{
    if (next == counter)
        return (Step){.kind = STEP_NONE};
    const IrInst *inst = next->inst;
    if (!inst || loop->fuel == 0)
        return (Step){.kind = STEP_UNKNOWN};
    loop->fuel--;

    Pick pick;
    if (value_is_pick(next, &pick)) {
        bool truth;
        if (condition_follows(&loop->repeating, pick.condition, &truth))
            return find_step(loop, counter, pick.arms[truth ? IR_THEN : IR_ELSE]);
        Step then = find_step(loop, counter, pick.arms[IR_THEN]);
        return either(then, find_step(loop, counter, pick.arms[IR_ELSE]));
    }
    if (inst->op == IR_LOOP) {
        Step before = find_step(loop, counter, ir_operand(inst, next->position));
        return one_after_another(before, inner_steps(loop, inst, next->position));
    }
    if (!ir_is_arith(inst->op) || inst->operands.count != 2)
        return (Step){.kind = STEP_UNKNOWN};
    size_t by = inst->op == IR_ADD && loop_leaves_alone(loop->loop, ir_operand(inst, 0)) ? 0 : 1;
    Step last = single_step(loop, inst->op, ir_operand(inst, by));
    if (last.kind == STEP_UNKNOWN)
        return last;
    return one_after_another(find_step(loop, counter, ir_operand(inst, 1 - by)), last);
}

// ---- Guards ------------------------------------------------------------------------------------

static bool read_guard(const Loop *loop, const IrValue *counter, Literal literal, ExitTest *guard)
{
    const IrInst *test = literal.value->inst;
    if (!test || (test->op != IR_LT && test->op != IR_LE))
        return false;
    bool on_left = ir_operand(test, 0) == counter;
    if (!on_left && ir_operand(test, 1) != counter)
        return false;

    Ranges *r = loop->r;
    IrValue *other = ir_operand(test, on_left ? 1 : 0);
    guard->direction = on_left == literal.truth ? 1 : -1;
    guard->compared = loop_leaves_alone(loop->loop, other) ? other : NULL;
    Interval type = interval_of_type(counter->type);
    Wide end = guard->direction > 0 ? type.high : type.low;
    Poly bound = guard->compared   ? ranges_exact(r, other)
                 : end > INT64_MAX ? POLY_LOST
                                   : poly_constant(&r->scratch, (int64_t)end);
    bool is_strict = (test->op == IR_LT) == literal.truth;
    guard->limit = poly_shift(&r->scratch, bound, is_strict ? -guard->direction : 0);
    return !guard->limit.lost;
}

static bool find_guard(const Loop *loop, const IrValue *counter, bool in_header, ExitTest *guard)
{
    const Literals *literals = in_header ? &loop->entering : &loop->repeating;
    guard->in_header = in_header;
    for (size_t i = 0; i < literals->count; i++) {
        if (read_guard(loop, counter, literals->items[i], guard))
            return true;
    }
    return false;
}

static void limit_trips(const Loop *loop, Wide trips)
{
    uint64_t *known = &loop->frame->max_trips;
    if (trips < INT64_MAX && (*known == 0 || trips < *known))
        *known = (uint64_t)wide_max(trips, 1);
}

// ---- Counters that add -------------------------------------------------------------------------

static Poly towards(const Loop *loop, Poly to, Poly from, int direction)
{
    return poly_combine(&loop->r->scratch, to, direction, from, -direction);
}

// What the steps so far add up to.
static Poly distance_covered(const Loop *loop, const Counter *counter)
{
    Facts *facts = &loop->r->facts;
    Arena *scratch = facts->scratch;
    Step step = counter->step;
    Poly trips = facts_poly(facts, loop->trips);
    if (step.fewest == step.most)
        return poly_multiply(scratch, poly_scale(scratch, trips, step.most), counter->amount);

    Atom *steps = facts_new_atom(facts, (Interval){0, WIDE_INFINITY}, loop->r->kernel);
    Poly count = facts_poly(facts, steps);
    facts_record(facts, &steps->definition, poly_combine(scratch, count, 1, trips, -step.fewest),
                 IS_NOT_NEGATIVE);
    facts_record(facts, &steps->definition, poly_combine(scratch, trips, step.most, count, -1),
                 IS_NOT_NEGATIVE);
    return poly_multiply(scratch, count, counter->amount);
}

// The furthest that a step from inside the guard can take the counter.
static Poly furthest(const Loop *loop, const Counter *counter, const ExitTest *guard)
{
    Arena *scratch = &loop->r->scratch;
    if (counter->step.kind == STEP_MULTIPLY)
        return poly_scale(scratch, guard->limit, counter->step.factor);
    return poly_combine(scratch, guard->limit, 1, counter->amount, counter->step.most);
}

// What must not be negative for the counter to move towards its limit.
static Poly drive(const Loop *loop, const Counter *counter, const ExitTest *guard)
{
    if (counter->step.kind == STEP_MULTIPLY)
        return counter->first;
    return poly_scale(&loop->r->scratch, counter->amount, guard->direction);
}

static bool is_steady(const Loop *loop, const Counter *counter, const ExitTest *guard)
{
    Interval room = interval_of_type(counter->value->type);
    *(guard->direction > 0 ? &room.low : &room.high) = -guard->direction * WIDE_INFINITY;
    return facts_prove(&loop->r->facts, drive(loop, counter, guard)) &&
           facts_prove_within(&loop->r->facts, furthest(loop, counter, guard), room);
}

static void set_premises(const Loop *loop, const Counter *counter, const ExitTest *guard,
                         Atom *atom)
{
    Facts *facts = &loop->r->facts;
    Interval type = interval_of_type(counter->value->type);
    int64_t end = (int64_t)(guard->direction > 0 ? type.high : type.low);
    Poly room = towards(loop, poly_constant(facts->scratch, end), furthest(loop, counter, guard),
                        guard->direction);
    facts_record(facts, &atom->premises, room, IS_NOT_NEGATIVE);
    facts_record(facts, &atom->premises, drive(loop, counter, guard), IS_NOT_NEGATIVE);
}

static void bound_trips(const Loop *loop, const Counter *counter, const ExitTest *guard)
{
    const Facts *facts = &loop->r->facts;
    Wide least = facts_range(facts, drive(loop, counter, guard)).low * counter->step.fewest;
    Wide span =
        facts_range(facts, towards(loop, guard->limit, counter->first, guard->direction)).high;
    if (least <= 0)
        return;
    Wide inside = 1;
    if (counter->step.kind != STEP_MULTIPLY)
        inside += span / least;
    else
        for (Wide end = facts_range(facts, guard->limit).high; least <= end / 2; least *= 2)
            inside++;
    limit_trips(loop, inside + !guard->in_header);
}

// `for k in a..b` ends by its header alone, and `a..=b` also asks k < b before it goes round.
static void note_sweep(const Loop *loop, const Counter *counter, const Atom *atom)
{
    ExitTest header;
    ExitTest again;
    if (loop->entering.count != 1 || !find_guard(loop, counter->value, true, &header) ||
        !header.compared || counter->step.fewest != 1 || counter->step.most != 1 ||
        !poly_is_constant(counter->amount) || poly_offset(counter->amount) != header.direction)
        return;
    if (loop->repeating.count > 1 ||
        (loop->repeating.count == 1 &&
         !(find_guard(loop, counter->value, false, &again) && again.compared == header.compared &&
           again.direction == header.direction)))
        return;
    Arena *arena = &loop->r->arena;
    Poly ends[] = {poly_copy(arena, counter->first), poly_copy(arena, header.limit)};
    loop->frame->sweeps[0] = (Sweep){atom, ends[header.direction < 0], ends[header.direction > 0]};
    loop->frame->sweep_count = 1;
}

static bool keeps_a_power(const Loop *loop, const Counter *counter)
{
    int64_t factor = counter->step.factor;
    return factor != 0 && (factor & (factor - 1)) == 0 && bits_is_power(loop->r, counter->first);
}

static void define_guarded(const Loop *loop, const Counter *counter, const ExitTest *guard,
                           bool steady)
{
    Facts *facts = &loop->r->facts;
    bool adds = counter->step.kind != STEP_MULTIPLY;
    Poly covered = adds ? distance_covered(loop, counter) : POLY_LOST;
    Interval range = interval_of_type(counter->value->type);
    if (steady) {
        Interval first = facts_range(facts, counter->first);
        range = interval_hull(first, facts_range(facts, furthest(loop, counter, guard)));
        if (guard->direction > 0)
            range.low = first.low;
        else
            range.high = first.high;
    }
    Atom *atom = value_set_atom(loop->r, counter->value, range);
    Poly self = facts_poly(facts, atom);
    const Fact **list = steady ? &atom->definition : &atom->consequences;
    if (adds) {
        Poly expected = poly_add(facts->scratch, counter->first, covered);
        facts_record(facts, list, towards(loop, self, expected, 1), IS_ZERO);
    }
    facts_record(facts, list, towards(loop, self, counter->first, guard->direction),
                 IS_NOT_NEGATIVE);
    if (steady) {
        atom->is_power = keeps_a_power(loop, counter);
        bound_trips(loop, counter, guard);
        note_sweep(loop, counter, atom);
    } else {
        set_premises(loop, counter, guard, atom);
    }
}

static bool try_guards(Loop *loop, const Counter *counter)
{
    bool multiplies = counter->step.kind == STEP_MULTIPLY;
    ExitTest guards[2];
    size_t count = 0;
    for (int in_header = 1; in_header >= 0; in_header--) {
        ExitTest *guard = &guards[count];
        if (!find_guard(loop, counter->value, in_header, guard) ||
            (multiplies && (guard->direction < 0 || counter->step.most > 1)))
            continue;
        count++;
        if (is_steady(loop, counter, guard)) {
            define_guarded(loop, counter, guard, true);
            loop->is_bounded = in_header;
            return true;
        }
    }
    if (count == 0 || scalar_bits(counter->value->type) > 32)
        return false;
    define_guarded(loop, counter, &guards[0], false);
    return true;
}

// ---- The others --------------------------------------------------------------------------------

static void define_shrinking(const Loop *loop, const Counter *counter)
{
    Facts *facts = &loop->r->facts;
    Wide highest = facts_range(facts, counter->first).high;
    bool is_natural = facts_prove(facts, counter->first);
    Atom *atom = value_set_atom(loop->r, counter->value,
                                (Interval){is_natural ? 0 : -WIDE_INFINITY, wide_max(highest, 0)});
    atom->is_power = keeps_a_power(loop, counter);
    if (is_natural)
        facts_record(facts, &atom->definition,
                     towards(loop, counter->first, facts_poly(facts, atom), 1), IS_NOT_NEGATIVE);

    ExitTest guard;
    if (counter->step.fewest > 0 && find_guard(loop, counter->value, true, &guard) &&
        guard.direction < 0 && facts_range(facts, guard.limit).low > 0) {
        Wide trips = 0;
        for (; highest > 0; highest /= 2)
            trips++;
        limit_trips(loop, trips);
    }
}

static void define_counter(Loop *loop, size_t position)
{
    Ranges *r = loop->r;
    Counter counter = {.value = loop->loop->regions[IR_HEADER]->parameters.items[position]};
    *value_info(r, counter.value) = (ValueInfo){.variance = r->kernel ? VARYING : KNOWN_TO_HOST};
    if (!value_is_integer(counter.value))
        return;
    loop->fuel = STEP_FUEL;
    counter.step =
        find_step(loop, counter.value, ir_yielded(loop->loop->regions[IR_BODY], 1 + position));
    StepKind kind = counter.step.kind;
    if (kind == STEP_UNKNOWN || kind == STEP_NONE) {
        value_set_unknown(r, counter.value);
        return;
    }
    counter.first = ranges_exact(r, ir_operand(loop->loop, position));
    if (counter.step.amount)
        counter.amount = poly_scale(&r->scratch, ranges_exact(r, counter.step.amount),
                                    kind == STEP_ADD ? 1 : -1);
    if (kind == STEP_DIVIDE) {
        define_shrinking(loop, &counter);
    } else if (!try_guards(loop, &counter)) {
        // On the host every atom in a polynomial must be a value, for the checks before a launch.
        bool is_linear = r->kernel && counter.step.amount;
        value_set(r, counter.value,
                  is_linear ? poly_add(&r->scratch, counter.first, distance_covered(loop, &counter))
                            : POLY_LOST);
    }
}

IrValues counters_enter(Ranges *r, Frame *frame)
{
    Loop loop = {.r = r, .frame = frame, .loop = frame->owner};
    condition_implies(ir_yielded(loop.loop->regions[IR_HEADER], 0), true, &loop.entering);
    condition_implies(ir_yielded(loop.loop->regions[IR_BODY], 0), true, &loop.repeating);
    loop.trips = facts_new_atom(&r->facts, (Interval){0, WIDE_INFINITY}, r->kernel);
    loop.trips->counts_trips = true;
    IrValues unbounded = {0};
    for (size_t i = 0; i < loop.loop->operands.count; i++) {
        IrValue *carried = loop.loop->regions[IR_HEADER]->parameters.items[i];
        loop.is_bounded = false;
        define_counter(&loop, i);
        if (value_is_integer(carried) && !loop.is_bounded)
            vec_push(&r->arena, &unbounded, carried);
    }
    if (frame->max_trips > 0)
        loop.trips->range.high = loop.trips->now.range.high = frame->max_trips;
    return unbounded;
}
