// The question is put as a system with two copies of each varying atom, one for each iteration:
// both accesses run, their indices are inside the array and agree, and the iterations differ.
#include "analysis/collision.h"

enum {
    MAX_ATOMS = 96,
    MAX_GUARDS = 48, // of one access, innermost first
    MAX_UNWRAPPED = 8,
    MAX_CHOICES = 6, // split on at once
    ESCAPE_FUEL = 400,
    // Larger ends of an interval come from a type, and would only multiply the rows.
    LARGEST_BOUND = 1 << 24,
    // A loop that races as soon as it has this many iterations is wrong, not in need of a check.
    USEFUL_LENGTH = 8,
};

// The host cannot add up larger terms.
#define LARGEST_TERM ((Wide)1 << 104)

// Which atoms to look into: at their choices, and at premises that the host must then check.
typedef enum {
    SCOPE_NONE,
    SCOPE_INDICES,
    SCOPE_GUARDS,
    SCOPE_SHARED, // also the products of sizes, which all iterations share
} Scope;

// Passed by value where cases part.
typedef struct {
    Ranges *ranges;
    Facts *facts;
    Arena *arena;
    const Access *accesses[2];
    System system;
    AtomId atoms[MAX_ATOMS]; // those of the indices first
    size_t atom_count;
    size_t index_atom_count;
    AtomId unwrapped[MAX_UNWRAPPED]; // shared atoms that the host checks not to have wrapped
    size_t unwrapped_count;
    size_t choices_made;
    bool leaves_out[2]; // an iteration that the system says nothing of
} Problem;

// ---- Stating the problem -----------------------------------------------------------------------

static Poly in_iteration(const Problem *p, Poly poly, AtomId which)
{
    return which & ATOM_SECOND ? poly_second(p->arena, poly) : poly;
}

static Poly across(const Problem *p, Poly first, Poly second)
{
    return poly_subtract(p->arena, first, poly_second(p->arena, second));
}

static bool has_atom(const Problem *p, AtomId id)
{
    for (size_t i = 0; i < p->atom_count; i++) {
        if (p->atoms[i] == id)
            return true;
    }
    return false;
}

static void include_atoms(Problem *p, Poly poly);

static void include_fact(Problem *p, Poly poly, Relation relation)
{
    include_atoms(p, poly);
    system_add(&p->system, poly, relation);
}

static void include_facts(Problem *p, const Fact *fact, const Fact *end, AtomId which)
{
    for (size_t count = 0; fact && fact != end && count < MAX_GUARDS; fact = fact->older, count++)
        include_fact(p, in_iteration(p, fact->poly, which), fact->relation);
}

static void include_range(Problem *p, AtomId id, Wide largest)
{
    Interval range = facts_atom(p->facts, id)->range;
    Poly self = poly_atom(p->arena, id);
    if (range.low >= -largest && range.low <= largest)
        system_add(&p->system, poly_shift(p->arena, self, (int64_t)-range.low), IS_NOT_NEGATIVE);
    if (range.high >= -largest && range.high <= largest)
        system_add(&p->system,
                   poly_subtract(p->arena, poly_constant(p->arena, (int64_t)range.high), self),
                   IS_NOT_NEGATIVE);
}

static void include_atom(Problem *p, AtomId id)
{
    p->atoms[p->atom_count++] = id;
    const Atom *atom = facts_atom(p->facts, id);
    include_range(p, id, LARGEST_BOUND);
    include_facts(p, atom->definition, NULL, id);
    for (const Fact *fact = atom->consequences; fact; fact = fact->older)
        include_atoms(p, in_iteration(p, fact->poly, id));
    for (const Fact *fact = atom->premises; fact; fact = fact->older)
        include_atoms(p, in_iteration(p, fact->poly, id));
}

// What is known of the atoms that do not vary is in the facts already.
static void include_atoms(Problem *p, Poly poly)
{
    POLY_FOR_EACH_ATOM (id, poly) {
        if (atom_varies(id) && p->atom_count < MAX_ATOMS && !has_atom(p, id))
            include_atom(p, id);
    }
}

static Poly variable(const Problem *p, size_t axis)
{
    return facts_poly(p->facts, p->ranges->frame->sweeps[axis].atom);
}

static size_t axis_count(const Problem *p)
{
    return p->ranges->frame->sweep_count;
}

// An access whose check fails does not happen. Saying so of an index with run-time strides would
// multiply the cases, only to tell one fault from another.
static void include_index(Problem *p, Poly index, Poly size)
{
    include_atoms(p, index);
    if (!poly_is_linear(index) ||
        (poly_varies(index) && !poly_is_linear(facts_atom(p->facts, poly_top(index))->unwrapped)))
        return;
    system_add(&p->system, index, IS_NOT_NEGATIVE);
    include_fact(p, poly_complement(p->arena, poly_subtract(p->arena, index, size)),
                 IS_NOT_NEGATIVE);
}

// Both accesses run.
static void state_problem(Problem *p, Ranges *ranges, const Access *a, const Access *b)
{
    *p = (Problem){
        ranges, &ranges->facts, &ranges->scratch, {a, b}, .system = {.facts = &ranges->facts}};
    for (AtomId which = 0; which < 2; which++) {
        for (size_t axis = 0; axis < axis_count(p); axis++)
            include_atoms(p, in_iteration(p, variable(p, axis), which));
    }
    for (AtomId which = 0; which < 2; which++) {
        const Access *access = p->accesses[which];
        for (size_t axis = 0; axis < access->axes; axis++)
            include_index(p, in_iteration(p, access->indices[axis], which),
                          in_iteration(p, access->sizes[axis], which));
    }
    p->index_atom_count = p->atom_count;
    for (AtomId which = 0; which < 2; which++)
        include_facts(p, p->accesses[which]->path, ranges->kernel_path, which);
}

static size_t atoms_in(const Problem *p, Scope scope)
{
    return scope >= SCOPE_GUARDS ? p->atom_count : scope == SCOPE_INDICES ? p->index_atom_count : 0;
}

static void include_wrapping(Problem *p, AtomId id)
{
    const Atom *atom = facts_atom(p->facts, id);
    if (atom->wrap_bits == 0 || atom->wrap_bits > 32 || !poly_is_linear(atom->unwrapped))
        return;
    include_range(p, id, UINT32_MAX);
    Atom *turns = facts_new_atom(p->facts, (Interval){-WIDE_INFINITY, WIDE_INFINITY}, true);
    Poly turned = poly_combine(p->arena, poly_atom(p->arena, id), 1,
                               poly_atom(p->arena, turns->id | (id & ATOM_SECOND)),
                               (int64_t)1 << atom->wrap_bits);
    system_add(&p->system, poly_subtract(p->arena, turned, in_iteration(p, atom->unwrapped, id)),
               IS_ZERO);
}

static void add_implication(System *system, Poly premise, Poly conclusion)
{
    system_add_row(system, (Row){ROW_IMPLIES, .poly = premise, .other = conclusion});
}

// Flipping the same bits is one to one, and its own inverse.
static void add_flips(const Problem *p, System *system)
{
    for (size_t i = 0; i < p->atom_count; i++) {
        const Atom *a = facts_atom(p->facts, p->atoms[i]);
        for (size_t j = 0; j < p->atom_count && a->is_flip && !(p->atoms[i] & ATOM_SECOND); j++) {
            const Atom *b = facts_atom(p->facts, p->atoms[j]);
            if (!b->is_flip || !(p->atoms[j] & ATOM_SECOND) || !poly_equal(a->mask, b->mask))
                continue;
            Poly of_a[] = {facts_poly(p->facts, a), a->flipped};
            Poly of_b[] = {facts_poly(p->facts, b), b->flipped};
            for (size_t k = 0; k < 4; k++)
                add_implication(system, across(p, of_a[k / 2], of_b[k % 2]),
                                across(p, of_a[1 - k / 2], of_b[1 - k % 2]));
        }
    }
}

static Poly flat_index(const Problem *p, const Access *access)
{
    Poly index = {0};
    for (size_t axis = 0; axis < access->axes; axis++)
        index = poly_add(p->arena, poly_multiply(p->arena, index, access->sizes[axis]),
                         access->indices[axis]);
    return index;
}

static bool have_one_shape(const Access *a, const Access *b)
{
    bool same = a->axes == b->axes;
    for (size_t axis = 1; same && axis < a->axes; axis++)
        same = poly_equal(a->sizes[axis], b->sizes[axis]) && !poly_varies(a->sizes[axis]);
    return same;
}

// The newest atoms go first, since they may be made from older ones.
static void unwrap_shared(const Problem *p, System *system)
{
    for (size_t i = 0; i < p->unwrapped_count; i++)
        system_substitute(system, p->unwrapped[i],
                          facts_atom(p->facts, p->unwrapped[i])->unwrapped);
}

static System with_one_element(const Problem *p)
{
    const Access *a = p->accesses[0];
    const Access *b = p->accesses[1];
    bool by_axis = have_one_shape(a, b);
    Poly flat = by_axis ? (Poly){0} : across(p, flat_index(p, a), flat_index(p, b));
    System system = system_with(&p->system, flat, IS_ZERO);
    for (size_t axis = 0; by_axis && axis < a->axes; axis++)
        system_add(&system, across(p, a->indices[axis], b->indices[axis]), IS_ZERO);
    add_flips(p, &system);
    unwrap_shared(p, &system);
    return system;
}

// ---- Solving it --------------------------------------------------------------------------------

// Two iterations differ first on some axis, in one of two directions. An access against itself
// needs only one.
static size_t way_count(const Problem *p)
{
    return axis_count(p) * (p->accesses[0] == p->accesses[1] ? 1 : 2);
}

static System with_way(const Problem *p, const System *system, size_t way)
{
    size_t axis = way % axis_count(p);
    Poly gap = across(p, variable(p, axis), variable(p, axis));
    gap = poly_scale(p->arena, gap, way < axis_count(p) ? 1 : -1);
    System apart = system_with(system, poly_complement(p->arena, gap), IS_NOT_NEGATIVE);
    for (size_t earlier = 0; earlier < axis; earlier++)
        system_add(&apart, across(p, variable(p, earlier), variable(p, earlier)), IS_ZERO);
    return apart;
}

static bool may_collide(const Problem *p, Cases *cases)
{
    System system = with_one_element(p);
    bool found = false;
    for (size_t way = 0; way < way_count(p) && (cases || !found); way++) {
        System apart = with_way(p, &system, way);
        found |= system_solve(&apart, cases);
    }
    return found;
}

// Whether a problem may have a solution. Unless `cases` is null, adds those in which it may.
typedef bool Question(const Problem *p, Cases *cases);

static bool may_hold(const Problem *p, Cases *cases)
{
    System system = system_copy(&p->system);
    unwrap_shared(p, &system);
    return system_solve(&system, cases);
}

static Problem with_choice(const Problem *p, AtomId id, const Choice *choice)
{
    Poly value = in_iteration(p, choice->value, id);
    Problem arm = *p;
    arm.system =
        system_with(&p->system, poly_subtract(p->arena, poly_atom(p->arena, id), value), IS_ZERO);
    include_atoms(&arm, value);
    include_facts(&arm, choice->guards, choice->end, id);
    for (size_t i = p->atom_count; i < arm.atom_count; i++)
        include_wrapping(&arm, arm.atoms[i]);
    arm.choices_made++;
    return arm;
}

// Splits on the choices of the atoms from `next` up to `end`, and of those that they bring in.
static void ask_by_choices(const Problem *p, Question *ask, size_t next, size_t end, Cases *cases)
{
    while (next < end && (facts_atom(p->facts, p->atoms[next])->choice_count == 0 ||
                          p->leaves_out[p->atoms[next] & ATOM_SECOND]))
        next++;
    if (next == end || p->choices_made == MAX_CHOICES) {
        ask(p, cases);
        return;
    }
    if (!ask(p, NULL))
        return;
    const Atom *atom = facts_atom(p->facts, p->atoms[next]);
    for (size_t k = 0; k < atom->choice_count; k++) {
        Problem arm = with_choice(p, p->atoms[next], &atom->choices[k]);
        ask_by_choices(&arm, ask, next + 1, end == p->atom_count ? arm.atom_count : end, cases);
    }
}

// ---- Cases that are worth a check --------------------------------------------------------------

static bool host_can_test(const Problem *p, Poly poly)
{
    POLY_FOR_EACH_ATOM (id, poly) {
        if (!facts_atom(p->facts, id)->on_host)
            return false;
    }
    for (uint32_t i = 0; i < poly.count; i++) {
        Interval range = facts_range(p->facts, (Poly){&poly.terms[i], 1, false});
        if (range.low < -LARGEST_TERM || range.high > LARGEST_TERM)
            return false;
    }
    return true;
}

// Leaves the rows that the host can test and that do not follow from the facts and earlier rows.
static void prune(const Problem *p, Rows *rows)
{
    FactsMark mark = facts_mark(p->facts);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        Row row = rows->items[i];
        if (!host_can_test(p, row.poly) || (row.kind == ROW_NOT_NEGATIVE && !p->facts->impossible &&
                                            facts_prove(p->facts, row.poly)))
            continue;
        rows->items[kept++] = row;
        case_suppose(p->facts, (Rows){&row, 1, 1});
    }
    rows->count = kept;
    facts_undo(p->facts, mark);
}

// False if a case is left with nothing to test.
static bool prune_all(const Problem *p, Cases *cases)
{
    for (size_t i = 0; i < cases->count; i++) {
        prune(p, &cases->items[i]);
        if (cases->items[i].count == 0)
            return false;
    }
    return true;
}

// Whether a row of each case from `next` on can be false, all at once.
static bool can_escape(const Problem *p, const Cases *cases, size_t next, unsigned *fuel)
{
    if (next == cases->count)
        return true;
    bool escapes = false;
    Rows rows = cases->items[next];
    for (size_t i = 0; i < rows.count && !escapes && *fuel > 0; i++) {
        const Row *row = &rows.items[i];
        FactsMark mark = facts_mark(p->facts);
        bool can_fail =
            row->kind == ROW_MULTIPLE ||
            (row->kind == ROW_NOT_ZERO
                 ? facts_suppose(p->facts, row->poly, IS_ZERO)
                 : facts_suppose(p->facts, poly_complement(p->arena, row->poly), IS_NOT_NEGATIVE));
        escapes = can_fail && can_escape(p, cases, next + 1, fuel);
        *fuel -= !escapes && *fuel > 0;
        facts_undo(p->facts, mark);
    }
    return escapes;
}

// Whether some launch of the kind that `launches` describes passes a check for the cases.
static bool some_launch_passes(const Problem *p, const System *launches, Cases *cases)
{
    Cases kinds = {0};
    if (cases->count == 0 || !system_solve(launches, &kinds))
        return true;
    bool passes = false;
    unsigned fuel = ESCAPE_FUEL;
    for (size_t i = 0; i < kinds.count && !passes; i++) {
        FactsMark mark = facts_mark(p->facts);
        passes = case_suppose(p->facts, kinds.items[i]) && can_escape(p, cases, 0, &fuel);
        facts_undo(p->facts, mark);
    }
    return passes;
}

static void add_if_possible(System *system, Poly poly)
{
    System narrower = system_with(system, poly, IS_NOT_NEGATIVE);
    if (system_solve(&narrower, NULL))
        *system = narrower;
}

static Poly beyond_start(const Problem *p, size_t axis, int64_t distance)
{
    Poly first = p->ranges->frame->sweeps[axis].first;
    return poly_shift(p->arena, poly_subtract(p->arena, variable(p, axis), first), -distance);
}

// The launches in which both accesses run, and every loop around them more than once.
static System real_launches(const Problem *p)
{
    System system = system_copy(&p->system);
    for (size_t axis = 0; axis < axis_count(p); axis++) {
        add_if_possible(&system, beyond_start(p, axis, 1));
        add_if_possible(&system, poly_second(p->arena, beyond_start(p, axis, 1)));
    }
    for (size_t i = 0; i < p->atom_count; i++) {
        if (facts_atom(p->facts, p->atoms[i])->counts_trips)
            add_if_possible(&system, poly_shift(p->arena, poly_atom(p->arena, p->atoms[i]), -1));
    }
    return system;
}

// Whether iterations that differ on this axis alone collide in every launch of some length.
static bool always_collides_along(const Problem *p, Scope scope, size_t axis)
{
    Problem alone = *p;
    alone.system = system_copy(&p->system);
    for (size_t i = 0; i < p->atom_count; i++) {
        Poly atom = poly_atom(p->arena, p->atoms[i]);
        bool is_digit = facts_atom(p->facts, p->atoms[i])->counts_trips ||
                        (i < axis_count(p) && !poly_equal(atom, variable(p, axis)));
        if (is_digit && !(p->atoms[i] & ATOM_SECOND))
            system_add(&alone.system, across(p, atom, atom), IS_ZERO);
    }
    Poly far = beyond_start(p, axis, USEFUL_LENGTH);
    System launches = system_with(&alone.system, far, IS_NOT_NEGATIVE);
    system_add(&launches, poly_second(p->arena, far), IS_NOT_NEGATIVE);
    system_add(&launches, across(p, variable(p, axis), variable(p, axis)), IS_NOT_ZERO);
    Cases cases = {0};
    ask_by_choices(&alone, may_collide, 0, atoms_in(p, scope), &cases);
    return !some_launch_passes(p, &launches, &cases);
}

static bool is_worth_checking(const Problem *p, Scope scope, Cases *cases)
{
    if (!prune_all(p, cases))
        return false;
    System launches = real_launches(p);
    bool worth = some_launch_passes(p, &launches, cases);
    for (size_t axis = 0; worth && axis < axis_count(p); axis++)
        worth = !always_collides_along(p, scope, axis);
    return worth;
}

static void append_cases(const Problem *p, Cases *to, const Cases *from)
{
    for (size_t i = 0; i < from->count; i++)
        vec_push(p->arena, to, from->items[i]);
}

// ---- Premises ----------------------------------------------------------------------------------

// What the problem says of the iteration that the atom belongs to.
static Problem one_iteration(const Problem *p, AtomId id)
{
    Problem own = *p;
    own.system = (System){.facts = p->facts};
    own.leaves_out[!(id & ATOM_SECOND)] = true;
    for (size_t i = 0; i < p->system.rows.count; i++) {
        Row row = p->system.rows.items[i];
        if (!poly_varies(row.poly) || (poly_top(row.poly) & ATOM_SECOND) == (id & ATOM_SECOND))
            system_add_row(&own.system, row);
    }
    return own;
}

// Whether the host can rule out that the premises fail, going by the choices of the first atoms.
static bool premises_can_be_checked(const Problem *own, AtomId id, size_t atoms, Cases *failures)
{
    *failures = (Cases){0};
    for (const Fact *premise = facts_atom(own->facts, id)->premises; premise;
         premise = premise->older) {
        Poly failure = poly_complement(own->arena, in_iteration(own, premise->poly, id));
        Problem failing = *own;
        failing.system = system_with(&own->system, failure, IS_NOT_NEGATIVE);
        ask_by_choices(&failing, may_hold, 0, atoms, failures);
    }
    return prune_all(own, failures) && some_launch_passes(own, &own->system, failures);
}

static bool has_choices(const Problem *p)
{
    for (size_t i = 0; i < p->atom_count; i++) {
        if (facts_atom(p->facts, p->atoms[i])->choice_count > 0)
            return true;
    }
    return false;
}

// Takes an atom's premises for granted if the host can rule out that they fail, adding the cases
// in which they do.
static bool grant_premises(Problem *p, AtomId id, Cases *cases)
{
    Problem own = one_iteration(p, id);
    Cases failures;
    if (!premises_can_be_checked(&own, id, 0, &failures) &&
        !(has_choices(p) && premises_can_be_checked(&own, id, own.atom_count, &failures)))
        return false;
    append_cases(p, cases, &failures);
    include_facts(p, facts_atom(p->facts, id)->consequences, NULL, id);
    return true;
}

// The highest shared atom below `end` that may have wrapped in the kernel; zero if there is none.
static AtomId wrapped_below(const Problem *p, const System *system, AtomId end)
{
    AtomId highest = 0;
    for (size_t i = 0; i < system->rows.count; i++) {
        POLY_FOR_EACH_ATOM (id, system->rows.items[i].poly) {
            const Atom *atom = facts_atom(p->facts, id);
            if (id < end && id > highest && atom->wrap_bits > 0 && atom->premises)
                highest = id;
        }
    }
    return highest;
}

// Takes for granted that the shared atoms have not wrapped, adding the cases in which they have.
// Gives whether there was any.
static bool grant_shared(Problem *p, Cases *cases)
{
    Problem whole = *p;
    whole.system = with_one_element(p);
    for (size_t i = 0; i < p->atom_count; i++)
        include_facts(&whole, facts_atom(p->facts, p->atoms[i])->consequences, NULL, p->atoms[i]);
    for (AtomId id = ATOM_VARIES;
         p->unwrapped_count < MAX_UNWRAPPED && (id = wrapped_below(p, &whole.system, id));) {
        Cases failures;
        if (premises_can_be_checked(p, id, 0, &failures)) {
            append_cases(p, cases, &failures);
            p->unwrapped[p->unwrapped_count++] = id;
        }
    }
    return p->unwrapped_count > 0;
}

// A dividend's sign often shows only once it is granted that nothing wraps.
static void settle_sign(Problem *p, AtomId remainder)
{
    Poly dividend = in_iteration(p, facts_atom(p->facts, remainder)->dividend, remainder);
    Problem negative = one_iteration(p, remainder);
    system_add(&negative.system, poly_complement(p->arena, dividend), IS_NOT_NEGATIVE);
    if (!may_hold(&negative, NULL))
        system_add(&p->system, poly_atom(p->arena, remainder), IS_NOT_NEGATIVE);
}

// In the order of their definition, since a later premise may follow from an earlier consequence.
static void open_atoms(Problem *p, Scope scope, Cases *cases)
{
    size_t count = scope == SCOPE_NONE ? p->index_atom_count : atoms_in(p, scope);
    for (AtomId last = 0;;) {
        AtomId next = UINT32_MAX;
        for (size_t i = 0; i < count; i++) {
            if (p->atoms[i] > last && p->atoms[i] < next)
                next = p->atoms[i];
        }
        if (next == UINT32_MAX)
            return;
        if (facts_atom(p->facts, next)->premises &&
            (scope == SCOPE_NONE || !grant_premises(p, next, cases)))
            include_wrapping(p, next);
        if (scope != SCOPE_NONE && facts_atom(p->facts, next)->dividend.count > 0)
            settle_sign(p, next);
        last = next;
    }
}

// ---- The questions -----------------------------------------------------------------------------

// Most loops index with their variables, plus something that all iterations share.
static bool indices_name_the_iteration(const Ranges *ranges, const Access *a, const Access *b)
{
    size_t named = 0;
    for (size_t k = 0; k < ranges->frame->sweep_count && have_one_shape(a, b); k++) {
        for (size_t axis = 0; axis < a->axes && named == k; axis++) {
            Poly index = a->indices[axis];
            named += poly_top(index) == ranges->frame->sweeps[k].atom->id &&
                     !index.terms[0].atoms[1] &&
                     !poly_varies((Poly){index.terms + 1, index.count - 1, false}) &&
                     poly_equal(index, b->indices[axis]);
        }
    }
    return named == ranges->frame->sweep_count;
}

bool collision_is_impossible(Ranges *ranges, const Access *a, const Access *b)
{
    if (indices_name_the_iteration(ranges, a, b))
        return true;
    Problem p;
    state_problem(&p, ranges, a, b);
    open_atoms(&p, SCOPE_NONE, NULL);
    return !may_collide(&p, NULL);
}

// A scope that leaves no collision is best. Otherwise the narrower has fewer premises to check.
bool collision_is_avoidable(Ranges *ranges, const Access *a, const Access *b, Cases *cases)
{
    Problem p;
    Cases best = {0};
    bool found = false;
    for (Scope scope = SCOPE_INDICES; scope <= SCOPE_SHARED; scope++) {
        Cases failures = {0};
        Cases collisions = {0};
        state_problem(&p, ranges, a, b);
        if (scope == SCOPE_GUARDS && p.atom_count == p.index_atom_count)
            continue;
        if (scope == SCOPE_SHARED && !grant_shared(&p, &failures))
            break;
        open_atoms(&p, scope, &failures);
        ask_by_choices(&p, may_collide, 0, atoms_in(&p, scope), &collisions);
        bool is_clean = collisions.count == 0;
        if (is_clean || (!found && is_worth_checking(&p, scope, &collisions))) {
            best = failures;
            append_cases(&p, &best, &collisions);
            found = true;
        }
        if (is_clean)
            break;
    }
    append_cases(&p, cases, &best);
    return found;
}

// Fixes a variable at the lowest value that the system seems to allow.
static int64_t fix_lowest(const Problem *p, System *system, Poly variable, Interval range)
{
    while (range.low < range.high) {
        Wide middle = wide_floor_divide(range.low + range.high, 2);
        Poly room = poly_subtract(p->arena, poly_constant(p->arena, (int64_t)middle), variable);
        System below = system_with(system, room, IS_NOT_NEGATIVE);
        if (system_solve(&below, NULL))
            range.high = middle;
        else
            range.low = middle + 1;
    }
    system_add(system, poly_shift(p->arena, variable, (int64_t)-range.low), IS_ZERO);
    return (int64_t)range.low;
}

bool collision_suspects(Ranges *ranges, const Access *a, const Access *b, Iteration suspects[2])
{
    Problem p;
    state_problem(&p, ranges, a, b);
    open_atoms(&p, SCOPE_NONE, NULL);
    System system = with_one_element(&p);
    for (size_t way = 0; way < way_count(&p); way++) {
        System apart = with_way(&p, &system, way);
        if (!system_solve(&apart, NULL))
            continue;
        for (AtomId which = 0; which < 2; which++) {
            for (size_t axis = 0; axis < axis_count(&p); axis++)
                suspects[which].variables[axis] =
                    fix_lowest(&p, &apart, in_iteration(&p, variable(&p, axis), which),
                               ranges->frame->sweeps[axis].atom->range);
        }
        return true;
    }
    return false;
}
