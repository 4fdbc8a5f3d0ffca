#include "prove/splits.h"

#include "analysis/conditions.h"

enum {
    MAX_PLACES = 128, // of a table, that are tried one by one
    MAX_CASES = 32,   // that are left to the host
    LOWEST_QUOTIENT = -1,
    HIGHEST_QUOTIENT = 2,
    WORK_PER_CASE = 50000,
};

typedef struct {
    int64_t *fuel;
    Cases *cases;
    Arena questions; // cleared after each
    bool has_given_up;
} SplitSearch;

Subcase split_begin(Ranges *ranges, const Rivals *rivals)
{
    Subcase all = {0};
    problem_state(&all.problem, ranges, rivals, false);
    claims_gather(&all);
    squares_gather(&all.problem);
    return all;
}

Subcase *split_add_arm(const Subcase *split, Subcases *arms)
{
    vec_push(split->problem.arena, arms, *split);
    vec_last(arms).problem.system = system_copy(&split->problem.system);
    return &vec_last(arms);
}

// ---- Tables ------------------------------------------------------------------------------------

static void pin(Subcase *split, Poly poly, int64_t value)
{
    Arena *arena = split->problem.arena;
    problem_assume(&split->problem, poly_shift(arena, poly, -value), IS_ZERO);
    split->pinned = arena_copy(arena, &(Pinned){poly, value, split->pinned}, sizeof(Pinned));
}

// The polynomial without the multiples of what has been pinned.
static Poly simplified(const Subcase *split, Poly poly)
{
    Arena *arena = split->problem.arena;
    for (const Pinned *pinned = split->pinned; pinned; pinned = pinned->older) {
        Poly zero = poly_shift(arena, pinned->poly, -pinned->value);
        Poly times = poly_divide(arena, poly, zero);
        if (poly_is_constant(times))
            poly = poly_combine(arena, poly, 1, zero, -poly_offset(times));
    }
    return poly;
}

// Pins the first read whose index is settled. If there is none, gives the oldest whose index is
// not.
static AtomId find_read(Subcase *split, Poly poly, AtomId oldest)
{
    const Problem *p = &split->problem;
    POLY_FOR_EACH_ATOM (id, poly) {
        const TableRead *read = facts_atom(p->facts, id)->read;
        if (!read || read->places.high - read->places.low >= MAX_PLACES ||
            poly_is_constant(simplified(split, poly_atom(p->arena, id))))
            continue;
        Poly index = simplified(split, problem_in_iteration(p, read->index, id));
        Interval place = {poly_offset(index), poly_offset(index)};
        if (!poly_is_constant(index))
            oldest = find_read(split, index, oldest && oldest < id ? oldest : id);
        else if (interval_contains(read->places, place))
            pin(split, poly_atom(p->arena, id), table_read_at(read, poly_offset(index)));
        else
            split->problem.system.refuted = true;
    }
    return oldest;
}

// Pins the reads whose indices are settled, and gives the oldest of the others, or zero.
static AtomId settle_reads(Subcase *split)
{
    for (;;) {
        const Pinned *before = split->pinned;
        System system = problem_with_one_element(&split->problem);
        AtomId oldest = 0;
        for (size_t i = 0; i < system.rows.count; i++)
            oldest = find_read(split, system.rows.items[i].poly, oldest);
        if (split->pinned == before)
            return oldest;
    }
}

static bool split_by_place(const Subcase *split, AtomId id, Subcases *arms)
{
    const Problem *p = &split->problem;
    const TableRead *read = facts_atom(p->facts, id)->read;
    Poly index = simplified(split, problem_in_iteration(p, read->index, id));
    int64_t step = poly_content(poly_without_offset(index));
    for (int64_t place = (int64_t)read->places.low; place <= read->places.high; place++) {
        if ((place - poly_offset(index)) % step != 0)
            continue;
        Subcase *arm = split_add_arm(split, arms);
        pin(arm, index, place);
        pin(arm, poly_atom(p->arena, id), table_read_at(read, place));
    }
    return true;
}

// ---- Asking ------------------------------------------------------------------------------------

static bool is_relevant(const Subcase *split, Poly poly)
{
    AtomId root = split->root && split->root != SEVERAL_ROOTS ? root_of(&split->problem, poly) : 0;
    return !root || root == split->root;
}

// Most cases part the indices whatever the iterations, which takes one solution to see.
static bool solve(const Subcase *split)
{
    const Problem *p = &split->problem;
    System system = problem_with_one_element(p);
    size_t kept = 0;
    for (size_t i = 0; i < system.rows.count; i++) {
        if (is_relevant(split, system.rows.items[i].poly))
            system.rows.items[kept++] = system.rows.items[i];
    }
    system.rows.count = kept;
    return system_solve(&system, NULL) && (split->root || problem_may_collide(p, NULL));
}

// With the row as well, unless its polynomial is lost.
static bool may_hold_with(SplitSearch *search, const Subcase *split, Poly poly, Relation relation)
{
    const Problem *p = &split->problem;
    Facts *facts = p->facts;
    search->has_given_up |= *search->fuel <= 0;
    if (search->has_given_up || p->system.refuted)
        return !p->system.refuted;
    uint64_t start = facts->work;
    facts->work_limit = start + WORK_PER_CASE;
    Subcase own = *split;
    own.problem.arena = facts->scratch = &search->questions;
    own.problem.system = system_copy(&p->system);
    problem_assume(&own.problem, poly, relation);
    bool may = solve(&own);
    facts->scratch = p->arena;
    arena_clear(&search->questions);
    *search->fuel -= (int64_t)(facts->work - start + p->system.rows.count);
    facts->work_limit = facts->work + WORK_PER_CASE;
    return may;
}

// ---- Choices and quotients ---------------------------------------------------------------------

static bool split_by_choice(const Subcase *split, Subcases *arms)
{
    const Problem *p = &split->problem;
    size_t next = split->next_choice;
    while (next < p->atom_count && !(problem_has_choices(p, p->atoms[next]) &&
                                     is_relevant(split, poly_atom(p->arena, p->atoms[next]))))
        next++;
    if (next == p->atom_count)
        return false;
    const Atom *atom = facts_atom(p->facts, p->atoms[next]);
    Pick pick;
    bool is_pick = atom->choice_count == 2 && value_is_pick(atom->value, &pick);
    for (size_t k = 0; k < atom->choice_count; k++) {
        Subcase arm = *split;
        arm.problem = problem_with_choice(p, p->atoms[next], &atom->choices[k]);
        arm.next_choice = next + 1;
        if (is_pick)
            claims_assume(&arm, pick.condition, k == IR_THEN, p->atoms[next] & ATOM_SECOND);
        vec_push(p->arena, arms, arm);
    }
    return true;
}

// Whether an equation has the atom first, times a size.
static bool is_run_time_quotient(const Problem *p, AtomId id)
{
    for (size_t i = 0; i < p->system.rows.count; i++) {
        const Row *row = &p->system.rows.items[i];
        if (row->kind == ROW_ZERO && poly_top(row->poly) == id && row->poly.terms[0].atoms[1] &&
            !atom_varies(row->poly.terms[0].atoms[1]))
            return true;
    }
    return false;
}

// A step across a periodic edge, as in (x + dx + n) % n, has a quotient with few values. For each
// of them the remainder is linear.
static bool split_by_quotient(SplitSearch *search, Subcase *split, Subcases *arms)
{
    const Problem *p = &split->problem;
    while (split->next_quotient < p->atom_count) {
        AtomId id = p->atoms[split->next_quotient++];
        Poly quotient = poly_atom(p->arena, id);
        Poly above = poly_shift(p->arena, quotient, -HIGHEST_QUOTIENT - 1);
        Poly below = poly_complement(p->arena, poly_shift(p->arena, quotient, -LOWEST_QUOTIENT));
        if (!is_run_time_quotient(p, id) || !is_relevant(split, quotient) ||
            may_hold_with(search, split, above, IS_NOT_NEGATIVE) ||
            may_hold_with(search, split, below, IS_NOT_NEGATIVE))
            continue;
        for (int64_t value = LOWEST_QUOTIENT; value <= HIGHEST_QUOTIENT; value++)
            pin(split_add_arm(split, arms), quotient, value);
        return true;
    }
    return false;
}

// ---- One axis at a time ------------------------------------------------------------------------

static bool search_in(SplitSearch *search, Subcase split);

static bool may_not_be_zero(SplitSearch *search, const Subcase *split, Poly gap)
{
    Subcase local = *split;
    local.problem.system = system_copy(&split->problem.system);
    problem_assume(&local.problem, gap, IS_NOT_ZERO);
    AtomId root = root_of(&split->problem, gap);
    local.root = root ? root : SEVERAL_ROOTS;
    return search_in(search, local);
}

// Each axis is searched alone if it can be, so that the cases of several add up and do not
// multiply.
static bool may_be_apart(SplitSearch *search, const Subcase *split, const Polys *gaps)
{
    for (size_t i = 0; i < gaps->count; i++) {
        Poly gap = roots_expand(&split->problem, gaps->items[i]);
        bool may = true;
        if (root_of(&split->problem, gap) == SEVERAL_ROOTS) {
            Polys parts = roots_separate(&split->problem, gap);
            may = false;
            for (size_t k = 0; k < parts.count && !may; k++)
                may = may_not_be_zero(search, split, parts.items[k]);
        }
        if (may && may_not_be_zero(search, split, gap))
            return true;
    }
    return false;
}

static bool iterations_may_differ(SplitSearch *search, const Subcase *split)
{
    Polys gaps = {0};
    for (size_t axis = 0; axis < split->problem.axes; axis++)
        roots_add_gaps(&split->problem, split->problem.variables[axis], &gaps);
    return may_be_apart(search, split, &gaps);
}

// Equal elements have equal contents, and equal operands compare alike.
static bool twins_may_agree(SplitSearch *search, Subcase *split)
{
    TwinsList list = claims_find_twins(split);
    for (size_t i = 0; i < list.count; i++) {
        const Twins *twins = &list.items[i];
        bool is_decisive =
            twins->difference.lost || !may_hold_with(search, split, twins->difference, IS_ZERO);
        if (is_decisive && !may_be_apart(search, split, &twins->gaps))
            return false;
    }
    return true;
}

// ---- The search --------------------------------------------------------------------------------

static bool holds_case(const Cases *cases, Rows rows)
{
    for (size_t i = 0; i < cases->count; i++) {
        bool is_wider = true;
        for (size_t k = 0; k < cases->items[i].count && is_wider; k++)
            is_wider = rows_hold(rows, &cases->items[i].items[k]);
        if (is_wider)
            return true;
    }
    return false;
}

static void keep_cases(SplitSearch *search, const Problem *p)
{
    Cases found = {0};
    uint64_t start = p->facts->work;
    problem_may_collide(p, &found);
    *search->fuel -= (int64_t)(p->facts->work - start);
    for (size_t i = 0; i < found.count; i++) {
        if (!holds_case(search->cases, found.items[i]))
            vec_push(p->arena, search->cases, found.items[i]);
        search->has_given_up |= found.items[i].count == 0 || search->cases->count > MAX_CASES;
    }
}

// Tables and guards come first, since the cheaper search by axes needs their values.
static bool search_in(SplitSearch *search, Subcase split)
{
    AtomId read = settle_reads(&split);
    if (!may_hold_with(search, &split, POLY_LOST, IS_ZERO))
        return false;
    if (search->has_given_up)
        return true;
    Subcases arms = {0};
    bool is_split = read ? split_by_place(&split, read, &arms) : claims_split(&split, &arms);
    if (!is_split && !split.root && !split.has_tried_axes) {
        if (!twins_may_agree(search, &split) || !iterations_may_differ(search, &split))
            return false;
        split.has_tried_axes = true;
    }
    bool keeps_cases = search->cases && !split.root;
    if (!is_split && !split_by_choice(&split, &arms) && !split_by_quotient(search, &split, &arms) &&
        (split.root || !squares_split(&split, &arms))) {
        bool may = split.root || twins_may_agree(search, &split);
        if (may && keeps_cases)
            keep_cases(search, &split.problem);
        return may;
    }
    bool may = false;
    for (size_t i = 0; i < arms.count && (!may || (keeps_cases && !search->has_given_up)); i++)
        may |= search_in(search, arms.items[i]);
    return may;
}

// What the sizes must be like for both accesses to run, such as that a divisor is positive. The
// solver asks the facts for such signs, and not its rows.
static void suppose_what_sizes_imply(const Problem *p)
{
    Cases kinds = {0};
    problem_may_hold(p, &kinds);
    for (size_t i = 0; kinds.count > 0 && i < kinds.items[0].count; i++) {
        Row *row = &kinds.items[0].items[i];
        bool is_common = true;
        for (size_t k = 1; k < kinds.count; k++)
            is_common &= rows_hold(kinds.items[k], row);
        if (is_common)
            case_suppose(p->facts, (Rows){row, 1, 1});
    }
}

bool split_may_collide(const Subcase *all, int64_t *fuel, Cases *cases)
{
    SplitSearch search = {fuel, cases, .questions = arena_scratch(all->problem.arena)};
    Subcase own = *all;
    own.problem.system = system_copy(&all->problem.system);
    FactsMark mark = facts_mark(own.problem.facts);
    own.problem.facts->work_limit = own.problem.facts->work + WORK_PER_CASE;
    suppose_what_sizes_imply(&own.problem);
    digits_separate(&own.problem);
    bool may = search_in(&search, own);
    facts_undo(own.problem.facts, mark);
    arena_destroy(&search.questions);
    if (search.has_given_up && cases)
        vec_push(own.problem.arena, cases, (Rows){0});
    return may;
}
