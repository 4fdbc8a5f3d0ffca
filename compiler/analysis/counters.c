// Turns the steps that analysis/loops.h finds into facts about the values that a loop carries.
//
// A value that adds a fixed amount is congruent to start + amount * trips whatever happens. If the
// loop also stops before that value can overflow, the two are equal, by induction over the trips.
#include "analysis/values.h"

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
    bool is_bounded; // the counter being defined, by the header
} Loop;

typedef struct {
    IrValue *value;
    LoopStep step;
    Poly first;
    Poly amount; // signed
} Counter;

// ---- Guards ------------------------------------------------------------------------------------

static bool read_guard(const Loop *loop, const IrValue *counter, Literal literal, ExitTest *guard)
{
    LoopTest test;
    if (!loop_read_test(literal, counter, &test))
        return false;

    Ranges *r = loop->r;
    guard->direction = test.direction;
    guard->compared = loop_is_invariant(loop->loop, test.limit) ? test.limit : NULL;
    Interval type = interval_of_type(counter->type);
    Wide end = guard->direction > 0 ? type.high : type.low;
    Poly bound = guard->compared   ? ranges_exact(r, test.limit)
                 : end > INT64_MAX ? POLY_LOST
                                   : poly_constant(&r->scratch, (int64_t)end);
    guard->limit = poly_shift(&r->scratch, bound, test.is_strict ? -guard->direction : 0);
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
    LoopStep step = counter->step;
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
        !header.compared || !step_is_linear(counter->step) || !poly_is_constant(counter->amount) ||
        poly_offset(counter->amount) != header.direction)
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
    *value_info(r, counter.value) = (ValueInfo){.invariance = r->kernel ? VARYING : KNOWN_TO_HOST};
    if (!value_is_integer(counter.value))
        return;
    counter.step = loop_step(loop->loop, position);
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
    frame->trips = loop.trips;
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
