#include "prove/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROWS = 256,
    SPLITS_DONE = UINT16_MAX,
    MAX_VALUES_TRIED = 8,
    MAX_PLAIN_BOUNDS = 3, // on each side of an atom that is squared
};

typedef struct {
    Facts *facts;
    Arena *arena;
    Cases *cases;
    bool found;
    bool digits_first; // the order of equations; see next_equation
    bool had_a_choice; // of that order
} Solver;

// ---- Adding rows -------------------------------------------------------------------------------

static void push_row(System *system, Row row)
{
    if (system->rows.count < MAX_ROWS)
        vec_push(system->facts->scratch, &system->rows, row);
}

// 1 if they differ only in their constants, -1 if one is also negated, else 0.
static int parallel(Poly a, Poly b)
{
    int64_t numerator;
    int64_t denominator;
    if (poly_top(a) != poly_top(b) ||
        !poly_ratio(poly_without_offset(a), poly_without_offset(b), &numerator, &denominator))
        return 0;
    return denominator == 1 && llabs(numerator) == 1 ? (int)numerator : 0;
}

// Of two parallel bounds the tighter stays, and two opposite ones may meet or cross.
static void add_inequality(System *system, Row row)
{
    Row *same = NULL;
    for (size_t i = 0; i < system->rows.count; i++) {
        Row *old = &system->rows.items[i];
        int direction = old->kind == ROW_NOT_NEGATIVE ? parallel(old->poly, row.poly) : 0;
        if (direction == 0)
            continue;
        Wide slack = (Wide)poly_offset(row.poly) - (Wide)direction * poly_offset(old->poly);
        if (direction > 0 && slack >= 0)
            return;
        system->refuted |= direction < 0 && slack < 0;
        if (direction > 0) {
            same = old;
        } else if (slack == 0 && poly_varies(row.poly) && row.splits != SPLITS_DONE &&
                   old->splits != SPLITS_DONE) {
            old->kind = ROW_ZERO;
            return;
        }
    }
    if (same)
        *same = row;
    else
        push_row(system, row);
}

static void add_bound(System *system, Row row)
{
    row.poly = poly_tighten(system->facts->scratch, row.poly);
    Interval range =
        poly_varies(row.poly) ? (Interval){-1, 0} : facts_range(system->facts, row.poly);
    system->refuted |= range.high < 0;
    if (range.low < 0 && range.high >= 0)
        add_inequality(system, row);
}

static void add_both_bounds(System *system, Poly poly)
{
    Poly negated = poly_scale(system->facts->scratch, poly, -1);
    add_bound(system, (Row){ROW_NOT_NEGATIVE, SPLITS_DONE, .poly = poly});
    add_bound(system, (Row){ROW_NOT_NEGATIVE, SPLITS_DONE, .poly = negated});
}

// Whether the coefficients leave room for the polynomial to be a multiple of `modulus`.
static bool can_be_multiple(Poly poly, int64_t modulus)
{
    int64_t step = greatest_common_divisor(poly_content(poly_without_offset(poly)), modulus);
    return step == 0 ? poly_offset(poly) == 0 : poly_offset(poly) % step == 0;
}

void system_add_row(System *system, Row row)
{
    if (row.poly.lost || row.other.lost || system->refuted)
        return;
    bool can_be_zero = row.kind != ROW_NOT_NEGATIVE && can_be_multiple(row.poly, 0);
    switch (row.kind) {
    case ROW_NOT_NEGATIVE:
        add_bound(system, row);
        break;
    case ROW_ZERO:
        row.poly = poly_tighten(system->facts->scratch, row.poly);
        if (!can_be_zero)
            system->refuted = true;
        else if (!poly_varies(row.poly))
            add_both_bounds(system, row.poly);
        else if (poly_is_linear(row.poly) || !rows_hold(system->rows, &row))
            push_row(system, row);
        break;
    case ROW_NOT_ZERO:
        system->refuted = row.poly.count == 0;
        if (can_be_zero)
            push_row(system, row);
        break;
    case ROW_MULTIPLE:
        system->refuted = !can_be_multiple(row.poly, poly_offset(row.other));
        if (greatest_common_divisor(poly_content(row.poly), poly_offset(row.other)) !=
            poly_offset(row.other))
            push_row(system, row);
        break;
    case ROW_IMPLIES:
        if (row.poly.count == 0)
            system_add(system, row.other, IS_ZERO);
        else if (can_be_zero && poly_varies(row.poly))
            push_row(system, row);
        break;
    }
}

void system_add(System *system, Poly poly, Relation relation)
{
    system_add_row(system, (Row){(RowKind)relation, .poly = poly});
}

System system_copy(const System *system)
{
    System twin = {system->facts, .refuted = system->refuted};
    vec_reserve(system->facts->scratch, &twin.rows, system->rows.count + 2);
    twin.rows.count = system->rows.count;
    if (twin.rows.count > 0)
        memcpy(twin.rows.items, system->rows.items, twin.rows.count * sizeof(Row));
    return twin;
}

System system_with(const System *system, Poly poly, Relation relation)
{
    System wider = system_copy(system);
    system_add(&wider, poly, relation);
    return wider;
}

// Removes the rows that mention the atom, and gives them.
static Rows take_rows(System *system, AtomId atom)
{
    Rows taken = {0};
    size_t kept = 0;
    for (size_t i = 0; i < system->rows.count; i++) {
        Row row = system->rows.items[i];
        if (poly_mentions(row.poly, atom) || poly_mentions(row.other, atom))
            vec_push(system->facts->scratch, &taken, row);
        else
            system->rows.items[kept++] = row;
    }
    system->rows.count = kept;
    return taken;
}

static Row take_row(System *system, Row *row)
{
    Row taken = *row;
    *row = vec_pop(&system->rows);
    return taken;
}

void system_substitute(System *system, AtomId atom, Poly value)
{
    Rows rows = take_rows(system, atom);
    for (size_t i = 0; i < rows.count; i++) {
        Row row = rows.items[i];
        row.poly = poly_substitute(system->facts->scratch, row.poly, atom, value);
        row.other = poly_substitute(system->facts->scratch, row.other, atom, value);
        system_add_row(system, row);
    }
}

// ---- Cases -------------------------------------------------------------------------------------

static void solve(Solver *s, System system);

static void solve_with(Solver *s, const System *system, Poly poly, Relation relation)
{
    solve(s, system_with(system, poly, relation));
}

// The cases in which `poly` is above and below zero.
static void solve_apart(Solver *s, const System *system, Poly poly)
{
    solve_with(s, system, poly_shift(s->arena, poly, -1), IS_NOT_NEGATIVE);
    solve_with(s, system, poly_complement(s->arena, poly), IS_NOT_NEGATIVE);
}

static void solve_by_sign(Solver *s, const System *system, Poly coefficient)
{
    Poly sides[] = {coefficient, poly_complement(s->arena, coefficient)};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        System side = system_with(system, sides[i], IS_NOT_NEGATIVE);
        FactsMark mark = facts_mark(s->facts);
        if (facts_suppose(s->facts, sides[i], IS_NOT_NEGATIVE))
            solve(s, side);
        facts_undo(s->facts, mark);
    }
}

bool rows_hold(Rows rows, const Row *row)
{
    for (size_t i = 0; i < rows.count; i++) {
        const Row *own = &rows.items[i];
        if (own->kind == row->kind && poly_equal(own->poly, row->poly) &&
            poly_equal(own->other, row->other))
            return true;
    }
    return false;
}

bool case_suppose(Facts *facts, Rows rows)
{
    for (size_t i = 0; i < rows.count && !facts->impossible; i++) {
        if (rows.items[i].kind != ROW_MULTIPLE)
            facts_suppose(facts, rows.items[i].poly, (Relation)rows.items[i].kind);
    }
    return !facts->impossible;
}

static void finish(Solver *s, const System *system)
{
    Rows shared = {0};
    for (size_t i = 0; i < system->rows.count; i++) {
        if (!poly_varies(system->rows.items[i].poly))
            vec_push(s->arena, &shared, system->rows.items[i]);
    }
    FactsMark mark = facts_mark(s->facts);
    bool possible = case_suppose(s->facts, shared);
    for (size_t i = 0; possible && i < shared.count; i++) {
        const Row *row = &shared.items[i];
        possible = row->kind != ROW_NOT_NEGATIVE || !facts_refute(s->facts, row->poly);
    }
    facts_undo(s->facts, mark);
    s->found |= possible;
    if (possible && s->cases)
        vec_push(s->arena, s->cases, shared);
}

// ---- Equations ---------------------------------------------------------------------------------

// The atom's coefficient is 1 or -1.
static void solve_for(const Solver *s, System *system, Poly equation, const Term *term)
{
    Poly atom = poly_atom(s->arena, term->atoms[0]);
    system_substitute(system, term->atoms[0],
                      poly_combine(s->arena, atom, 1, equation, -term->coefficient));
}

// The varying term with the smallest coefficient.
static const Term *pivot_of(Poly equation)
{
    const Term *pivot = equation.terms;
    for (uint32_t i = 1; i < equation.count && atom_varies(equation.terms[i].atoms[0]); i++) {
        if (llabs(equation.terms[i].coefficient) < llabs(pivot->coefficient))
            pivot = &equation.terms[i];
    }
    return pivot;
}

// The equation is a * atom + shared = 0, so `shared` is a multiple of `a` and gives the atom.
static void cancel(Solver *s, System *system, Poly equation)
{
    const Term *term = &equation.terms[0];
    Poly shared = {equation.terms + 1, equation.count - 1, false};
    Poly modulus = poly_constant(s->arena, llabs(term->coefficient));
    Fact fact = {equation, .relation = IS_ZERO};
    Rows rows = take_rows(system, term->atoms[0]);
    for (size_t i = 0; i < rows.count; i++) {
        Row row = rows.items[i];
        row.poly = facts_resolve(s->facts, row.poly, &fact, term->atoms[0]);
        system_add_row(system, row);
    }
    system_add_row(system, (Row){ROW_MULTIPLE, .poly = shared, .other = modulus});
}

// A step of Euclid's algorithm: a change of variable that leaves every other coefficient smaller
// than the pivot's.
static void reduce(const Solver *s, System *system, Poly equation, const Term *pivot)
{
    Poly value = poly_atom(s->arena, pivot->atoms[0]);
    for (uint32_t i = 0; i < equation.count && atom_varies(equation.terms[i].atoms[0]); i++) {
        const Term *term = &equation.terms[i];
        if (term != pivot)
            value = poly_combine(s->arena, value, 1, poly_atom(s->arena, term->atoms[0]),
                                 -(term->coefficient / pivot->coefficient));
    }
    system_substitute(system, pivot->atoms[0], value);
}

static bool is_squared(const System *system, AtomId atom)
{
    for (size_t i = 0; i < system->rows.count; i++) {
        Poly poly = system->rows.items[i].poly;
        for (uint32_t k = 0; k < poly.count && poly.terms[k].atoms[0] >= atom; k++) {
            if (poly.terms[k].atoms[0] == atom && poly.terms[k].atoms[1] == atom)
                return true;
        }
    }
    return false;
}

// Solving for an atom that is squared would multiply the others together.
static const Term *unsquared_pivot(const System *system, Poly equation, const Term *pivot)
{
    for (const Term *term = pivot; term < equation.terms + equation.count; term++) {
        if (atom_varies(term->atoms[0]) && llabs(term->coefficient) == 1 &&
            !is_squared(system, term->atoms[0]))
            return term;
    }
    return pivot;
}

static bool solve_linear_equation(Solver *s, System *system)
{
    Row *best = NULL;
    const Term *pivot = NULL;
    for (size_t i = 0; i < system->rows.count; i++) {
        Row *row = &system->rows.items[i];
        const Term *term =
            row->kind == ROW_ZERO && poly_is_linear(row->poly) ? pivot_of(row->poly) : NULL;
        if (term && (!pivot || llabs(term->coefficient) < llabs(pivot->coefficient))) {
            best = row;
            pivot = term;
        }
    }
    if (!best)
        return false;
    if (llabs(pivot->coefficient) == 1)
        pivot = unsquared_pivot(system, best->poly, pivot);
    if (llabs(pivot->coefficient) == 1)
        solve_for(s, system, take_row(system, best).poly, pivot);
    else if (best->poly.count > 1 && atom_varies(best->poly.terms[1].atoms[0]))
        reduce(s, system, best->poly, pivot);
    else
        cancel(s, system, take_row(system, best).poly);
    return true;
}

static const Term *unit_term(const Solver *s, Poly equation)
{
    for (uint32_t i = 0; i < equation.count && atom_varies(equation.terms[i].atoms[0]); i++) {
        const Term *term = &equation.terms[i];
        if (!term->atoms[1] && llabs(term->coefficient) == 1 &&
            poly_is_constant(poly_slope(s->arena, equation, term->atoms[0])))
            return term;
    }
    return NULL;
}

static bool spans_both_iterations(Poly poly)
{
    bool seen[2] = {false, false};
    POLY_FOR_EACH_ATOM (atom, poly)
        seen[atom & ATOM_SECOND] |= atom_varies(atom);
    return seen[0] && seen[1];
}

// The equation's run-time coefficient number `wanted` without its constant factor, or zero.
static Poly radix_of(const Solver *s, Poly equation, uint32_t wanted)
{
    Poly found[MAX_TERMS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < equation.count && atom_varies(equation.terms[i].atoms[0]); i++) {
        Poly slope = poly_slope(s->arena, equation, equation.terms[i].atoms[0]);
        bool is_new = !poly_is_constant(slope) && !poly_varies(slope);
        int64_t ratio[2];
        for (uint32_t k = 0; is_new && k < count; k++)
            is_new = !poly_ratio(slope, found[k], &ratio[0], &ratio[1]);
        if (is_new && count == wanted)
            return poly_divide(s->arena, slope, poly_constant(s->arena, poly_content(slope)));
        if (is_new)
            found[count++] = slope;
    }
    return (Poly){0};
}

// For radix * high + low = 0 it is decisive that `high` is a whole number: either it and `low` are
// both zero, or `low` is at least the radix in size. Gives whether it split the system so.
static bool solve_run_time_equation(Solver *s, System *system, Row *row)
{
    Poly equation = row->poly;
    Poly radix = spans_both_iterations(equation) ? radix_of(s, equation, row->splits) : (Poly){0};
    if (radix.count == 0) {
        take_row(system, row);
        const Term *unit = unit_term(s, equation);
        if (unit)
            solve_for(s, system, equation, unit);
        else
            add_both_bounds(system, equation);
        return false;
    }
    Poly high = poly_divide(s->arena, equation, radix);
    row->splits++;
    solve_apart(s, system, high);
    take_row(system, row);
    system_add(system, high, IS_ZERO);
    system_add(system, poly_subtract(s->arena, equation, poly_multiply(s->arena, radix, high)),
               IS_ZERO);
    solve(s, *system);
    return true;
}

// If the definitions within one iteration come first, what they cancel is gone from the rest. But
// they also dissolve remainders, which the equations between the iterations could have told apart
// as digits. Neither order proves all that the other does.
static Row *next_equation(Solver *s, const System *system)
{
    Row *within = NULL;
    Row *between = NULL;
    for (size_t i = 0; i < system->rows.count; i++) {
        Row *row = &system->rows.items[i];
        if (row->kind == ROW_ZERO && !spans_both_iterations(row->poly))
            within = row;
        else if (row->kind == ROW_ZERO && !between)
            between = row;
    }
    s->had_a_choice |= within && between;
    return within && !(between && s->digits_first) ? within : between;
}

// ---- Inequalities ------------------------------------------------------------------------------

// Where an atom occurs. Index 0 is for lower bounds, 1 for upper.
typedef struct {
    AtomId atom;
    size_t bounds[2];
    bool scaled[2];  // by other than 1 or -1
    bool multiplied; // by another atom
    bool in_other_row;
} Usage;

typedef VEC(Usage) Usages;

static void note_usage(const Solver *s, Usages *usages, const Row *row, const Term *term, AtomId id)
{
    size_t at = 0;
    while (at < usages->count && usages->items[at].atom != id)
        at++;
    if (at == usages->count)
        vec_push(s->arena, usages, (Usage){.atom = id});
    Usage *usage = &usages->items[at];
    usage->in_other_row |= row->kind != ROW_NOT_NEGATIVE;
    usage->multiplied |= term->atoms[1] != 0;
    usage->bounds[term->coefficient < 0]++;
    usage->scaled[term->coefficient < 0] |= llabs(term->coefficient) != 1;
}

// Elimination is exact over the integers if one side has only unit coefficients.
static bool is_exact(const Usage *usage)
{
    return !usage->scaled[0] || !usage->scaled[1];
}

static size_t cost_of(const Usage *usage)
{
    size_t drawbacks = 4U * usage->multiplied + 2U * !is_exact(usage) + usage->in_other_row;
    return drawbacks * MAX_ROWS * MAX_ROWS + usage->bounds[0] * usage->bounds[1];
}

// The atom to eliminate next. While equations are left, only one that has nothing to do with them.
static const Usage *choose_atom(const Solver *s, const System *system, bool equations_left)
{
    Usages usages = {0};
    for (size_t i = 0; i < system->rows.count; i++) {
        const Row *row = &system->rows.items[i];
        for (uint32_t t = 0; t < row->poly.count; t++) {
            const Term *term = &row->poly.terms[t];
            for (size_t k = 0; k < MAX_DEGREE && atom_varies(term->atoms[k]); k++)
                note_usage(s, &usages, row, term, term->atoms[k]);
        }
    }
    const Usage *best = NULL;
    for (size_t i = 0; i < usages.count; i++) {
        const Usage *usage = &usages.items[i];
        if (equations_left && (usage->in_other_row || usage->multiplied || !is_exact(usage)))
            continue;
        if (!best || cost_of(usage) < cost_of(best))
            best = usage;
    }
    return best;
}

// Settles what stands in the way of eliminating the atom by solving each case of it, if anything
// does.
static bool solve_obstacle(Solver *s, System *system, AtomId atom)
{
    for (size_t i = 0; i < system->rows.count; i++) {
        Row *row = &system->rows.items[i];
        if (!poly_mentions(row->poly, atom))
            continue;
        if (row->kind == ROW_NOT_ZERO) {
            solve_apart(s, system, take_row(system, row).poly);
            return true;
        }
        Poly slope = poly_slope(s->arena, row->poly, atom);
        if (row->kind == ROW_NOT_NEGATIVE && poly_top(slope) && !poly_varies(slope) &&
            facts_sign(s->facts, slope) == 0) {
            solve_by_sign(s, system, slope);
            return true;
        }
    }
    return false;
}

// Where elimination would admit fractions, tries each value of something that has only a few.
static bool solve_each_value(Solver *s, const System *system)
{
    const Row *narrowest = NULL;
    Wide least = MAX_VALUES_TRIED;
    for (size_t i = 0; i < system->rows.count; i++) {
        const Row *a = &system->rows.items[i];
        if (a->kind != ROW_NOT_NEGATIVE || !poly_varies(a->poly) || !poly_is_linear(a->poly))
            continue;
        for (size_t j = 0; j < i; j++) {
            const Row *b = &system->rows.items[j];
            Wide width = (Wide)poly_offset(a->poly) + poly_offset(b->poly);
            if (b->kind == ROW_NOT_NEGATIVE && width < least && parallel(a->poly, b->poly) < 0) {
                narrowest = a;
                least = width;
            }
        }
    }
    for (int64_t value = 0; narrowest && value <= least; value++)
        solve_with(s, system, poly_shift(s->arena, narrowest->poly, -value), IS_ZERO);
    return narrowest != NULL;
}

// With a positive radix, radix * high - 1 >= 0 says that the whole number `high` is at least one.
static Poly round_bound(const Solver *s, Poly bound)
{
    Poly radix = spans_both_iterations(bound) ? radix_of(s, bound, 0) : (Poly){0};
    if (radix.count == 0)
        return bound;
    Poly high = poly_divide(s->arena, bound, radix);
    Poly low = poly_subtract(s->arena, bound, poly_multiply(s->arena, radix, high));
    bool rounds = !low.lost && poly_is_constant(low) && poly_offset(low) == -1 &&
                  facts_prove(s->facts, poly_shift(s->arena, radix, -1));
    return rounds ? poly_shift(s->arena, high, -1) : bound;
}

// The atom's bounds by shared polynomials, as what is not negative: the lower, then the upper.
static void find_plain_bounds(const Solver *s, const System *system, AtomId atom, Rows bounds[2])
{
    for (size_t i = 0; i < system->rows.count; i++) {
        Row row = system->rows.items[i];
        if (row.kind != ROW_NOT_NEGATIVE || poly_top(row.poly) != atom)
            continue;
        const Term *first = row.poly.terms;
        Rows *side = &bounds[first->coefficient < 0];
        if (!first->atoms[1] && llabs(first->coefficient) == 1 && side->count < MAX_PLAIN_BOUNDS &&
            !poly_varies((Poly){first + 1, row.poly.count - 1, false}))
            vec_push(s->arena, side, row);
    }
}

// Elimination would drop a row with the atom's square. But the product of two of its bounds is not
// negative, and cancels the square: a chord lies above a parabola, and a tangent below. Gives
// whether it has replaced such a row.
static bool relax_square(const Solver *s, System *system, AtomId atom)
{
    for (size_t i = 0; i < system->rows.count; i++) {
        Row *row = &system->rows.items[i];
        Poly times = poly_slope(s->arena, poly_slope(s->arena, row->poly, atom), atom);
        if (row->kind != ROW_NOT_NEGATIVE || times.count == 0 || !poly_is_constant(times))
            continue;
        Poly poly = take_row(system, row).poly;
        Rows bounds[2] = {{0}, {0}};
        find_plain_bounds(s, system, atom, bounds);
        size_t lower = bounds[0].count;
        vec_append(s->arena, &bounds[0], bounds[1].items, bounds[1].count);
        for (size_t a = 0; a < bounds[0].count; a++) {
            for (size_t b = a; b < bounds[0].count; b++) {
                Poly product =
                    poly_multiply(s->arena, bounds[0].items[a].poly, bounds[0].items[b].poly);
                if (poly_offset(times) > 0 ? a < lower && b >= lower : a == b)
                    system_add(system,
                               poly_combine(s->arena, poly, 1, product, llabs(poly_offset(times))),
                               IS_NOT_NEGATIVE);
            }
        }
        return true;
    }
    return false;
}

static void eliminate(Solver *s, System *system, AtomId atom)
{
    Rows rows = take_rows(system, atom);
    VEC(Poly) bounds[2] = {{0}, {0}};
    for (size_t i = 0; i < rows.count; i++) {
        Poly slope = poly_slope(s->arena, rows.items[i].poly, atom);
        if (rows.items[i].kind == ROW_NOT_NEGATIVE && !poly_varies(slope))
            vec_push(s->arena, &bounds[facts_sign(s->facts, slope) < 0], rows.items[i].poly);
    }
    for (size_t i = 0; i < bounds[0].count; i++) {
        for (size_t j = 0; j < bounds[1].count && !facts_are_spent(s->facts) && !system->refuted;
             j++) {
            Fact upper = {bounds[1].items[j], .relation = IS_NOT_NEGATIVE};
            Poly bound = facts_resolve(s->facts, bounds[0].items[i], &upper, atom);
            system_add(system, round_bound(s, bound), IS_NOT_NEGATIVE);
            s->facts->work++;
        }
    }
}

// ---- The search --------------------------------------------------------------------------------

static void solve(Solver *s, System system)
{
    while (!system.refuted && (s->cases || !s->found)) {
        if (facts_are_spent(s->facts)) {
            s->found = true;
            if (s->cases)
                vec_push(s->arena, s->cases, (Rows){0});
            return;
        }
        s->facts->work += 1 + system.rows.count / 4;
        if (solve_linear_equation(s, &system))
            continue;
        Row *equation = next_equation(s, &system);
        const Usage *usage = choose_atom(s, &system, equation != NULL);
        if (usage && usage->multiplied && relax_square(s, &system, usage->atom))
            continue;
        if (usage) {
            if (solve_obstacle(s, &system, usage->atom) ||
                (!is_exact(usage) && solve_each_value(s, &system)))
                return;
            eliminate(s, &system, usage->atom);
        } else if (!equation) {
            finish(s, &system);
            return;
        } else if (solve_run_time_equation(s, &system, equation)) {
            return;
        }
    }
}

bool system_solve(const System *system, Cases *cases)
{
    size_t earlier_cases = cases ? cases->count : 0;
    Solver solver = {system->facts, system->facts->scratch, .cases = cases};
    solve(&solver, system_copy(system));
    if (!solver.found || !solver.had_a_choice)
        return solver.found;

    Solver second = {system->facts, system->facts->scratch, .digits_first = true};
    solve(&second, system_copy(system));
    if (cases && !second.found)
        cases->count = earlier_cases;
    return second.found;
}
