// Indices with a square in them, such as the i * (i + 1) / 2 + j of a packed triangle.
//
// Written out, the equation of two such indices is f(a) - f(b) + ... = 0 for a quadratic f. If a is
// beyond b, it is (a - b - 1) * slope + rest = 0, where `rest` is what it would be for a = b + 1.
// Neither `slope` nor `rest` has a square, and they cannot both be positive or both negative. That
// says that a row begins no sooner than the one before it ends.
#include "prove/splits.h"

enum {
    MAX_EXPANSIONS = 32
};

// Whether the atom stands alone in the first term, and nowhere else.
static bool defines(const Problem *p, Poly equation, AtomId id)
{
    return poly_top(equation) == id && poly_is_constant(poly_slope(p->arena, equation, id));
}

static Poly own_equation(const Problem *p, const Atom *atom)
{
    for (const Fact *fact = atom->definition; fact; fact = fact->older) {
        if (fact->relation == IS_ZERO && defines(p, fact->poly, atom->id))
            return fact->poly;
    }
    return POLY_LOST;
}

void squares_gather(Problem *p)
{
    Polys gaps = problem_index_gaps(p);
    for (size_t i = 0; i < gaps.count; i++) {
        POLY_FOR_EACH_ATOM (id, gaps.items[i]) {
            if (!atom_varies(id))
                system_add(&p->system, own_equation(p, facts_atom(p->facts, id)), IS_ZERO);
        }
    }
}

// An equation that gives the atom by older ones; lost if there is none.
static Poly equation_for(const Problem *p, AtomId id)
{
    const Atom *atom = facts_atom(p->facts, id);
    if (!atom_varies(id) && atom->wrap_bits > 0 && problem_did_not_wrap(p, id))
        return poly_subtract(p->arena, poly_atom(p->arena, id), atom->unwrapped);
    if (!atom_varies(id))
        return own_equation(p, atom);
    for (size_t i = 0; i < p->system.rows.count; i++) {
        const Row *row = &p->system.rows.items[i];
        if (row->kind == ROW_ZERO && defines(p, row->poly, id))
            return row->poly;
    }
    return POLY_LOST;
}

// A multiple of the equation, with one atom replaced by what it is made of; lost if none can be.
static Poly expand_once(const Problem *p, Poly equation)
{
    POLY_FOR_EACH_ATOM (id, equation) {
        Poly slope = poly_slope(p->arena, equation, id);
        Poly own = poly_mentions(slope, id) ? POLY_LOST : equation_for(p, id);
        if (!own.lost)
            return poly_combine(p->arena, equation, own.terms[0].coefficient,
                                poly_multiply(p->arena, own, slope), -1);
    }
    return POLY_LOST;
}

static bool is_square(const Term *term)
{
    return term->atoms[0] && term->atoms[0] == term->atoms[1] && !term->atoms[2];
}

// Two atoms whose squares have opposite coefficients, the first of which varies.
static bool find_squares(Poly equation, AtomId atoms[2])
{
    for (uint32_t i = 0; i < equation.count && atom_varies(equation.terms[i].atoms[0]); i++) {
        for (uint32_t k = i + 1; k < equation.count && is_square(&equation.terms[i]); k++) {
            atoms[0] = equation.terms[i].atoms[0];
            atoms[1] = equation.terms[k].atoms[0];
            if (is_square(&equation.terms[k]) &&
                equation.terms[k].coefficient == -equation.terms[i].coefficient)
                return true;
        }
    }
    return false;
}

static Problem *add_arm(const Subcase *split, Subcases *arms)
{
    Subcase *arm = split_add_arm(split, arms);
    arm->has_ordered_squares = true;
    return &arm->problem;
}

// The case in which none of these is negative.
static void add_arm_with(const Subcase *split, const Poly *bounds, size_t count, Subcases *arms)
{
    Problem *arm = add_arm(split, arms);
    for (size_t i = 0; i < count; i++)
        problem_assume(arm, bounds[i], IS_NOT_NEGATIVE);
}

// The cases in which the first atom is above the second, or for a `direction` of -1 below it.
static void add_arms_apart(const Subcase *split, Poly equation, const AtomId atoms[2],
                           int direction, Subcases *arms)
{
    Arena *arena = split->problem.arena;
    Poly next = poly_shift(arena, poly_atom(arena, atoms[1]), direction);
    Poly beyond = poly_combine(arena, poly_atom(arena, atoms[0]), direction, next, -direction);
    Poly rest = poly_substitute(arena, equation, atoms[0], next);
    Poly linear = poly_slope(arena, equation, atoms[0]);
    Poly curvature = poly_slope(arena, linear, atoms[0]);
    Poly squared = poly_multiply(arena, curvature, next);
    Poly slope = poly_combine(arena, linear, direction, squared, direction);
    Poly again = poly_add(arena, poly_multiply(arena, slope, beyond), rest);
    if (again.lost || !poly_equal(again, equation) || !poly_is_constant(curvature) ||
        llabs(poly_offset(curvature)) > INT32_MAX) {
        add_arm_with(split, &beyond, 1, arms);
        return;
    }
    // A steep slope also outruns a j that grows with its row, as one counted from the row's end
    // does.
    int64_t steep = 2 * llabs(poly_offset(curvature));
    for (int sign = 1; sign >= -1; sign -= 2) {
        Poly size = poly_scale(arena, slope, sign), fall = poly_scale(arena, rest, -sign);
        Poly excess = poly_shift(arena, size, -steep);
        Poly margin = poly_combine(arena, fall, 1, beyond, -steep);
        const Poly gentle[] = {beyond, size, poly_complement(arena, excess), fall,
                               poly_scale(arena, margin, -1)};
        add_arm_with(split, gentle, COUNT_OF(gentle), arms);
        add_arm_with(split, (Poly[]){beyond, excess, margin}, 3, arms);
    }
}

// The cases say all that is of use. Solving an equation with a square would only spread that to the
// other rows.
static void forget_squares(Problem *p)
{
    Rows *rows = &p->system.rows;
    for (size_t i = rows->count; i-- > 0;) {
        if (rows->items[i].kind == ROW_ZERO && poly_has_varying_product(rows->items[i].poly))
            rows->items[i] = vec_pop(rows);
    }
    Polys gaps = problem_index_gaps(p);
    p->digit_gaps = (Polys){0};
    for (size_t i = 0; i < gaps.count; i++)
        vec_push(p->arena, &p->digit_gaps,
                 poly_has_varying_product(gaps.items[i]) ? (Poly){0} : gaps.items[i]);
}

bool squares_split(const Subcase *split, Subcases *arms)
{
    const Problem *p = &split->problem;
    Polys gaps = problem_index_gaps(p);
    for (size_t i = 0; i < gaps.count && !split->has_ordered_squares; i++) {
        Poly equation = gaps.items[i], longer = equation;
        for (size_t steps = 0; !longer.lost && steps < MAX_EXPANSIONS; steps++) {
            equation = longer;
            longer = expand_once(p, equation);
        }
        AtomId atoms[2];
        if (!find_squares(equation, atoms))
            continue;
        Poly other = poly_atom(p->arena, atoms[1]);
        Problem *level = add_arm(split, arms);
        problem_assume(level, poly_subtract(p->arena, poly_atom(p->arena, atoms[0]), other),
                       IS_ZERO);
        problem_assume(level, poly_substitute(p->arena, equation, atoms[0], other), IS_ZERO);
        add_arms_apart(split, equation, atoms, 1, arms);
        add_arms_apart(split, equation, atoms, -1, arms);
        for (size_t k = 0; k < arms->count; k++)
            forget_squares(&arms->items[k].problem);
        return true;
    }
    return false;
}
