// Tells which axis of the iterations an atom belongs to, so that a question about one axis need not
// split on the others.
//
// A *root* is a variable of the loop, or a quotient or a remainder of a root, as the x and y of a
// flat variable are. Any answer here is sound, since it only picks the rows to leave out.
#include "prove/splits.h"

enum {
    MAX_ROOT_DEPTH = 12
};

static AtomId joined(AtomId a, AtomId b)
{
    return !a || a == b ? b : !b ? a : SEVERAL_ROOTS;
}

// For an equation quotient * divisor + remainder - whole = 0 of three atoms, gives those.
static bool read_division(Poly equation, AtomId parts[3])
{
    if (equation.count != 3 || equation.terms[1].atoms[1] || equation.terms[2].atoms[1] ||
        atom_varies(equation.terms[0].atoms[1]))
        return false;
    for (size_t i = 0; i < 3; i++)
        parts[i] = equation.terms[i].atoms[0];
    return atom_varies(parts[2]) && equation.terms[2].coefficient == -1;
}

static AtomId root_of_atom(const Problem *p, const Atom *atom, unsigned depth);

// Of the atoms below `end`.
static AtomId root_below(const Problem *p, Poly poly, AtomId end, unsigned depth)
{
    AtomId root = 0;
    POLY_FOR_EACH_ATOM (id, poly) {
        if (atom_varies(id) && id < end)
            root = joined(root, root_of_atom(p, facts_atom(p->facts, id), depth + 1));
    }
    return root;
}

static AtomId root_of_atom(const Problem *p, const Atom *atom, unsigned depth)
{
    if (atom->is_position || depth == MAX_ROOT_DEPTH)
        return atom->is_position ? atom->id : SEVERAL_ROOTS;
    if (atom->wrap_bits > 0)
        return root_below(p, atom->unwrapped, atom->id, depth);
    if (atom->choice_count > 0)
        return joined(root_below(p, atom->choices[0].value, atom->id, depth),
                      root_below(p, atom->choices[atom->choice_count - 1].value, atom->id, depth));
    for (const Fact *fact = atom->definition ? atom->definition : atom->consequences; fact;
         fact = fact->older) {
        if (fact->relation != IS_ZERO)
            continue;
        AtomId parts[3];
        bool is_digit = read_division(fact->poly, parts) &&
                        root_of_atom(p, facts_atom(p->facts, parts[2]), depth + 1) == parts[2];
        return is_digit ? atom->id : root_below(p, fact->poly, atom->id, depth);
    }
    return 0;
}

AtomId root_of(const Problem *p, Poly poly)
{
    return root_below(p, poly, UINT32_MAX, 0);
}

static bool find_division(const Problem *p, AtomId whole, AtomId parts[3])
{
    for (size_t i = 0; i < p->system.rows.count; i++) {
        Row row = p->system.rows.items[i];
        if (row.kind != ROW_ZERO || !read_division(row.poly, parts) || parts[2] != whole)
            continue;
        row.poly = poly_second(p->arena, row.poly);
        if (rows_hold(p->system.rows, &row))
            return true;
    }
    return false;
}

void roots_add_gaps(const Problem *p, Poly variable, Polys *gaps)
{
    AtomId parts[3];
    if (variable.count != 1 || !find_division(p, poly_top(variable), parts)) {
        vec_push(p->arena, gaps, problem_across(p, variable, variable));
        return;
    }
    roots_add_gaps(p, poly_atom(p->arena, parts[0]), gaps);
    roots_add_gaps(p, poly_atom(p->arena, parts[1]), gaps);
}

Poly roots_expand(const Problem *p, Poly poly)
{
    for (size_t i = 0; i < p->system.rows.count; i++) {
        const Row *row = &p->system.rows.items[i];
        AtomId parts[3];
        if (row->kind != ROW_ZERO || !read_division(row->poly, parts) ||
            !facts_atom(p->facts, parts[2])->is_position)
            continue;
        Poly digits = poly_add(p->arena, row->poly, poly_atom(p->arena, parts[2]));
        Poly longer = poly_substitute(p->arena, poly, parts[2], digits);
        poly = longer.lost ? poly : longer;
    }
    return poly;
}

Polys roots_separate(const Problem *p, Poly gap)
{
    Polys parts = {0};
    while (gap.count > 0) {
        const Term *first = gap.terms;
        AtomId root = root_of(p, (Poly){first, 1, false});
        Poly part = {0};
        for (uint32_t i = 0; i < gap.count; i++) {
            Poly term = {&gap.terms[i], 1, false};
            if (root_of(p, term) == root)
                part = poly_add(p->arena, part, term);
        }
        Poly stride = poly_slope(p->arena, (Poly){first, 1, false}, first->atoms[0]);
        Poly digit = stride.count > 0 ? poly_divide(p->arena, part, stride) : part;
        bool is_exact = poly_equal(poly_multiply(p->arena, digit, stride), part);
        vec_push(p->arena, &parts, is_exact ? digit : part);
        gap = poly_subtract(p->arena, gap, part);
    }
    return parts;
}
