// Asks a problem ever more searching questions, and keeps the conditions that the host can check.
#include "prove/collision.h"

#include "prove/splits.h"

enum {
    ESCAPE_FUEL = 400,
    MAX_COMBINED_CASES = 32,
    SHARE_FOR_CONDITIONS = 4,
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

static size_t atoms_in(const Problem *p, Scope scope)
{
    return scope >= SCOPE_GUARDS ? p->atom_count : scope == SCOPE_INDICES ? p->index_atom_count : 0;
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

static void add_if_possible(System *system, Poly poly, Relation relation)
{
    System narrower = system_with(system, poly, relation);
    if (system_solve(&narrower, NULL))
        *system = narrower;
}

static Poly beyond_start(const Problem *p, size_t axis, int64_t distance)
{
    Poly first = p->rivals->survey ? (Poly){0} : p->ranges->frame->sweeps[axis].first;
    return poly_shift(p->arena, poly_subtract(p->arena, p->variables[axis], first), -distance);
}

static int64_t useful_distance(const Problem *p, size_t axis)
{
    if (!p->rivals->survey)
        return 1;
    Interval range = facts_atom(p->facts, poly_top(p->variables[axis]))->range;
    return (int64_t)wide_min(range.high, USEFUL_LENGTH);
}

// The launches in which both accesses run, and every loop around them more than once.
static System real_launches(const Problem *p)
{
    System system = system_copy(&p->system);
    for (size_t axis = 0; axis < p->axes; axis++) {
        Poly far = beyond_start(p, axis, useful_distance(p, axis));
        add_if_possible(&system, far, IS_NOT_NEGATIVE);
        add_if_possible(&system, poly_second(p->arena, far), IS_NOT_NEGATIVE);
    }
    for (size_t i = 0; i < p->atom_count; i++) {
        if (facts_atom(p->facts, p->atoms[i])->counts_trips)
            add_if_possible(&system, poly_shift(p->arena, poly_atom(p->arena, p->atoms[i]), -1),
                            IS_NOT_NEGATIVE);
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
                        (i < p->axes && !poly_equal(atom, p->variables[axis]));
        if (is_digit && !(p->atoms[i] & ATOM_SECOND))
            system_add(&alone.system, problem_across(p, atom, atom), IS_ZERO);
    }
    Poly far = beyond_start(p, axis, USEFUL_LENGTH);
    System launches = system_with(&alone.system, far, IS_NOT_NEGATIVE);
    system_add(&launches, poly_second(p->arena, far), IS_NOT_NEGATIVE);
    system_add(&launches, problem_across(p, p->variables[axis], p->variables[axis]), IS_NOT_ZERO);
    Cases cases = {0};
    problem_ask_by_choices(&alone, problem_may_collide, 0, atoms_in(p, scope), &cases);
    return !some_launch_passes(p, &launches, &cases);
}

static bool follows_from_sizes(const ThreadSurvey *survey, const IrValue *value)
{
    if (!value || !value->inst)
        return value && (value->is_constant || survey_is_size(survey, value));
    bool follows = value->inst->op != IR_THREAD;
    for (size_t i = 0; i < value->inst->operands.count; i++)
        follows &= follows_from_sizes(survey, ir_operand(value->inst, i));
    return follows;
}

static bool speak_only_of_sizes(const Problem *p, const Cases *cases)
{
    for (size_t i = 0; i < cases->count; i++) {
        for (size_t k = 0; k < cases->items[i].count; k++) {
            POLY_FOR_EACH_ATOM (id, cases->items[i].items[k].poly) {
                if (!follows_from_sizes(p->rivals->survey, facts_atom(p->facts, id)->value))
                    return false;
            }
        }
    }
    return true;
}

// For a `gpu fn`, any shape and any arguments are of use, but not arrays that leave most of a block
// idle.
static bool spare_some_use(const Problem *p, Scope scope, Cases *cases)
{
    if (p->rivals->rivalry == RIVAL_BLOCKS || (p->rivals->survey && !speak_only_of_sizes(p, cases)))
        return true;
    System launches = real_launches(p);
    bool spared = some_launch_passes(p, &launches, cases);
    for (size_t axis = 0; spared && axis < p->axes && !p->rivals->survey; axis++)
        spared = !always_collides_along(p, scope, axis);
    return spared;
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
        Poly failure = poly_complement(own->arena, problem_in_iteration(own, premise->poly, id));
        Problem failing = *own;
        failing.system = system_with(&own->system, failure, IS_NOT_NEGATIVE);
        problem_ask_by_choices(&failing, problem_may_hold, 0, atoms, failures);
    }
    return prune_all(own, failures) && some_launch_passes(own, &own->system, failures);
}

// Solving a remainder's equation does away with the atom, and so with its simple bounds.
static Problem without_products(const Problem *p)
{
    Problem plain = *p;
    plain.system = (System){.facts = p->facts};
    for (size_t i = 0; i < p->system.rows.count; i++) {
        Row row = p->system.rows.items[i];
        if (row.kind != ROW_ZERO || poly_is_linear(row.poly))
            system_add_row(&plain.system, row);
    }
    return plain;
}

// Takes an atom's premises for granted if the host can rule out that they fail, adding the cases
// in which they do.
static bool grant_premises(Problem *p, AtomId id, Cases *cases)
{
    Problem own = one_iteration(p, id);
    bool has_choices = false;
    for (size_t i = 0; i < p->atom_count; i++)
        has_choices |= facts_atom(p->facts, p->atoms[i])->choice_count > 0;
    Cases failures;
    if (!premises_can_be_checked(&own, id, 0, &failures) &&
        !(has_choices && premises_can_be_checked(&own, id, own.atom_count, &failures))) {
        Problem plain = without_products(&own);
        if (plain.system.rows.count == own.system.rows.count ||
            !premises_can_be_checked(&plain, id, 0, &failures))
            return false;
    }
    vec_append(p->arena, cases, failures.items, failures.count);
    problem_include_facts(p, facts_atom(p->facts, id)->consequences, NULL, id);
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
    whole.system = problem_with_one_element(p);
    for (size_t i = 0; i < p->atom_count; i++)
        problem_include_facts(&whole, facts_atom(p->facts, p->atoms[i])->consequences, NULL,
                              p->atoms[i]);
    for (AtomId id = ATOM_VARIES;
         p->unwrapped_count < MAX_UNWRAPPED && (id = wrapped_below(p, &whole.system, id));) {
        Cases failures;
        if (premises_can_be_checked(p, id, 0, &failures)) {
            vec_append(p->arena, cases, failures.items, failures.count);
            p->unwrapped[p->unwrapped_count++] = id;
        }
    }
    return p->unwrapped_count > 0;
}

// A dividend's sign often shows only once it is granted that nothing wraps.
static void settle_sign(Problem *p, AtomId remainder)
{
    Poly dividend = problem_in_iteration(p, facts_atom(p->facts, remainder)->dividend, remainder);
    Problem negative = one_iteration(p, remainder);
    system_add(&negative.system, poly_complement(p->arena, dividend), IS_NOT_NEGATIVE);
    if (!problem_may_hold(&negative, NULL))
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
            problem_include_wrapping(p, next);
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
    for (size_t k = 0; k < ranges->frame->sweep_count && accesses_share_a_shape(a, b); k++) {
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

bool collision_is_impossible(Ranges *ranges, const Rivals *rivals)
{
    if (rivals->rivalry == RIVAL_ITERATIONS &&
        indices_name_the_iteration(ranges, rivals->accesses[0], rivals->accesses[1]))
        return true;
    Problem p;
    problem_state(&p, ranges, rivals, false);
    open_atoms(&p, SCOPE_NONE, NULL);
    return !problem_may_collide(&p, NULL);
}

// A launch is safe by either set of conditions, so a premise of the wider may fail where the
// narrower sees no collision: a hash in a guard may wrap. False if that takes too many cases.
static bool fall_back_on(const Problem *p, Conditions *wider, const Conditions *narrower)
{
    if (wider->failures.count * narrower->collisions.count > MAX_COMBINED_CASES)
        return false;
    Cases failures = {0};
    vec_append(p->arena, &failures, narrower->failures.items, narrower->failures.count);
    for (size_t i = 0; i < wider->failures.count; i++) {
        for (size_t k = 0; k < narrower->collisions.count; k++) {
            const Rows parts[] = {wider->failures.items[i], narrower->collisions.items[k]};
            Rows both = {0};
            for (size_t part = 0; part < COUNT_OF(parts); part++)
                vec_append(p->arena, &both, parts[part].items, parts[part].count);
            vec_push(p->arena, &failures, both);
        }
    }
    wider->failures = failures;
    return true;
}

// A scope that leaves no collision is best. Otherwise the narrower has fewer premises to check. A
// `gpu fn` takes the wider, since fewer of its cases are safe launches.
bool collision_is_avoidable(Ranges *ranges, const Rivals *rivals, Conditions *conditions)
{
    bool is_loop = rivals->rivalry == RIVAL_ITERATIONS;
    bool found = false;
    *conditions = (Conditions){0};
    for (Scope scope = SCOPE_INDICES; scope <= SCOPE_SHARED; scope++) {
        Conditions now = {0};
        Problem p;
        problem_state(&p, ranges, rivals, false);
        if (scope == SCOPE_GUARDS && p.atom_count == p.index_atom_count)
            continue;
        if (scope == SCOPE_SHARED && !grant_shared(&p, &now.failures))
            break;
        open_atoms(&p, scope, &now.failures);
        problem_ask_by_choices(&p, problem_may_collide, 0, atoms_in(&p, scope), &now.collisions);
        if (now.collisions.count == 0) {
            if (found && !is_loop)
                fall_back_on(&p, &now, conditions);
            *conditions = now;
            return true;
        }
        if ((found && is_loop) || !prune_all(&p, &now.collisions) ||
            (found && !fall_back_on(&p, &now, conditions)))
            continue;
        now.spare_no_use = !spare_some_use(&p, scope, &now.collisions);
        if (!(is_loop && now.spare_no_use)) {
            *conditions = now;
            found = true;
        }
    }
    return found;
}

// Without either, the plain question has already found all the conditions that are worth a check.
static bool has_table_or_product(const Problem *p)
{
    bool has = false;
    for (size_t i = 0; i < p->index_atom_count; i++)
        has |= facts_atom(p->facts, p->atoms[i])->read != NULL;
    for (size_t i = 0; i < p->system.rows.count; i++)
        has |= p->system.rows.items[i].kind == ROW_ZERO &&
               poly_has_varying_product(p->system.rows.items[i].poly);
    return has;
}

// Whether the check spares a launch that has a useful length on every axis where it can.
static bool some_long_launch_passes(const Problem *p, const Cases *cases)
{
    FactsMark mark = facts_mark(p->facts);
    for (size_t axis = 0; axis < p->axes; axis++) {
        const Sweep *sweep = &p->ranges->frame->sweeps[axis];
        Poly room = poly_shift(p->arena, poly_subtract(p->arena, sweep->last, sweep->first),
                               -USEFUL_LENGTH);
        if (!facts_refute(p->facts, room))
            facts_suppose(p->facts, room, IS_NOT_NEGATIVE);
    }
    bool passes = can_escape(p, cases, 0, &(unsigned){ESCAPE_FUEL});
    facts_undo(p->facts, mark);
    return passes;
}

// A loop that is safe only because its array is too short for it is of no use.
static void forget_length(const Access *access, Cases *cases)
{
    for (size_t i = 0; i < cases->count && access->axes == 1; i++) {
        Rows *rows = &cases->items[i];
        for (size_t k = rows->count; k-- > 0 && poly_top(access->sizes[0]);) {
            if (poly_mentions(rows->items[k].poly, poly_top(access->sizes[0])))
                rows->items[k] = vec_pop(rows);
        }
    }
}

bool collision_is_avoidable_in_each_case(Ranges *ranges, const Rivals *rivals,
                                         bool takes_collisions, int64_t *fuel,
                                         Conditions *conditions)
{
    Subcase all;
    for (Scope scope = SCOPE_GUARDS; scope <= SCOPE_SHARED; scope++) {
        Conditions now = {0};
        Subcase granted = split_begin(ranges, rivals);
        if (scope == SCOPE_SHARED && !grant_shared(&granted.problem, &now.failures))
            break;
        open_atoms(&granted.problem, scope, &now.failures);
        all = granted;
        *conditions = now;
        if (!split_may_collide(&all, fuel, NULL))
            return true;
    }
    if (!takes_collisions || !has_table_or_product(&all.problem))
        return false;
    Cases *collisions = &conditions->collisions;
    // A loop that simply races would otherwise have all its cases listed.
    *fuel /= SHARE_FOR_CONDITIONS;
    split_may_collide(&all, fuel, collisions);
    forget_length(rivals->accesses[0], collisions);
    if (!prune_all(&all.problem, collisions))
        return false;
    System launches = real_launches(&all.problem);
    return some_long_launch_passes(&all.problem, collisions) &&
           some_launch_passes(&all.problem, &launches, collisions);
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

static int64_t fix_position(const Problem *p, System *system, Poly position, AtomId which)
{
    if (position.count == 0)
        return 0;
    Interval range = facts_atom(p->facts, poly_top(position))->range;
    return fix_lowest(
        p, system,
        lockstep_agree(p, position) ? position : problem_in_iteration(p, position, which), range);
}

static Iteration fix_iteration(const Problem *p, System *system, AtomId which)
{
    Iteration fixed = {0};
    for (size_t axis = 0; axis < MAX_FORALL_AXES && p->rivals->survey; axis++) {
        const Ranges *ranges = p->ranges;
        fixed.block[axis] = fix_position(p, system, ranges->threads[THREAD_BLOCK_IDX][axis], which);
        fixed.variables[axis] =
            fix_position(p, system, ranges->threads[THREAD_THREAD_IDX][axis], which);
    }
    for (size_t axis = 0; axis < p->axes && !p->rivals->survey; axis++)
        fixed.variables[axis] = fix_position(p, system, p->variables[axis], which);
    return fixed;
}

// A shared atom that the facts leave one value; zero if there is none.
static AtomId find_settled(const Problem *p, const System *system)
{
    for (size_t i = 0; i < system->rows.count; i++) {
        POLY_FOR_EACH_ATOM (id, system->rows.items[i].poly) {
            Interval range = facts_atom(p->facts, id)->now.range;
            if (!atom_varies(id) && range.low == range.high && range.low == (int32_t)range.low)
                return id;
        }
    }
    return 0;
}

// Threads are sought among those for which nothing wraps. Stores that are apart in all that decides
// their values are the likeliest to differ.
bool collision_suspects(Ranges *ranges, const Rivals *rivals, Iteration suspects[2])
{
    Problem p;
    problem_state(&p, ranges, rivals, true);
    if (!rivals->survey)
        open_atoms(&p, SCOPE_NONE, NULL);
    for (size_t i = 0; rivals->survey && i < p.atom_count; i++)
        problem_include_facts(&p, facts_atom(p.facts, p.atoms[i])->consequences, NULL, p.atoms[i]);
    System system = problem_with_one_element(&p);
    for (AtomId id; (id = find_settled(&p, &system));)
        system_substitute(&system, id,
                          poly_constant(p.arena, (int64_t)facts_atom(p.facts, id)->now.range.low));
    Polys gaps = {0};
    lockstep_value_gaps(&p, &gaps);
    for (size_t i = 0; i < gaps.count; i++)
        add_if_possible(&system, gaps.items[i], IS_NOT_ZERO);
    for (size_t way = 0; way < problem_way_count(&p); way++) {
        System apart = problem_with_way(&p, &system, way);
        if (!system_solve(&apart, NULL))
            continue;
        for (AtomId which = 0; which < 2; which++)
            suspects[which] = fix_iteration(&p, &apart, which);
        return true;
    }
    return false;
}
