// Takes the equation of two flat indices apart, as if the array had axes.
//
// If radix * high + low = 0, and `low` is smaller in size than the radix, then both are zero. The
// solver would find that too, but afresh in every case, and by splitting into three.
#include "prove/splits.h"

enum {
    MAX_DIGITS = 6,
    MAX_CHOICE_DEPTH = 8,
};

// The wrapped atoms of a polynomial, replaced by what they are made of. With `granted`, only those
// that the system says did not wrap.
static Poly unwrapped(const Problem *p, Poly poly, bool granted)
{
    POLY_FOR_EACH_ATOM (id, poly) {
        const Atom *atom = facts_atom(p->facts, id);
        Poly value = problem_in_iteration(p, atom->unwrapped, id);
        if (atom->wrap_bits > 0 && (!granted || problem_did_not_wrap(p, id)))
            return unwrapped(p, poly_substitute(p->arena, poly, id, value), granted);
    }
    return poly;
}

// Splits on the choices that `subject` depends on, and on no others.
static bool may_hold_by_choices(const Problem *p, Poly subject, unsigned depth)
{
    if (!problem_may_hold(p, NULL))
        return false;
    subject = unwrapped(p, subject, false);
    POLY_FOR_EACH_ATOM (id, subject) {
        if (!atom_varies(id) || !problem_has_choices(p, id) || depth == MAX_CHOICE_DEPTH)
            continue;
        for (size_t k = 0; k < facts_atom(p->facts, id)->choice_count; k++) {
            const Choice *choice = &facts_atom(p->facts, id)->choices[k];
            Problem arm = problem_with_choice(p, id, choice);
            Poly value = problem_in_iteration(p, choice->value, id);
            if (may_hold_by_choices(&arm, poly_substitute(p->arena, subject, id, value), depth + 1))
                return true;
        }
        return false;
    }
    return true;
}

static bool is_smaller_in_size(const Problem *p, Poly low, Poly radix)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        Poly excess = poly_combine(p->arena, low, sign, radix, -1);
        Problem beyond = *p;
        beyond.system = system_with(&p->system, excess, IS_NOT_NEGATIVE);
        if (may_hold_by_choices(&beyond, low, 0))
            return false;
    }
    return true;
}

// Tries as the radix each coefficient that has so many sizes in it. Leaves the high digits in
// `*equation`.
static bool take_digits(const Problem *p, size_t sizes, Poly *equation, Poly *low)
{
    for (uint32_t i = 0; i < equation->count && atom_varies(equation->terms[i].atoms[0]); i++) {
        const Term *term = &equation->terms[i];
        Poly radix = poly_slope(p->arena, (Poly){term, 1, false}, term->atoms[0]);
        radix = poly_scale(p->arena, radix, term->coefficient < 0 ? -1 : 1);
        bool has_sizes = term->atoms[sizes] && (sizes + 1 == MAX_DEGREE || !term->atoms[sizes + 1]);
        if (!has_sizes || poly_varies(radix) ||
            (poly_is_constant(radix) && poly_offset(radix) == 1))
            continue;
        Poly high = poly_divide(p->arena, *equation, radix);
        *low = poly_subtract(p->arena, *equation, poly_multiply(p->arena, high, radix));
        if (low->count > 0 && is_smaller_in_size(p, *low, radix)) {
            *equation = high;
            return true;
        }
    }
    return false;
}

void digits_separate(Problem *p)
{
    Polys whole = problem_index_gaps(p), digits = {0};
    for (size_t i = 0; i < whole.count; i++)
        vec_push(p->arena, &digits, roots_expand(p, unwrapped(p, whole.items[i], true)));
    for (size_t i = 0; i < digits.count; i++) {
        // The lowest digit is the easiest to bound.
        for (size_t sizes = 0; sizes < MAX_DEGREE && digits.count < MAX_DIGITS;) {
            Poly low;
            bool has_taken = take_digits(p, sizes, &digits.items[i], &low);
            if (has_taken)
                vec_push(p->arena, &digits, low);
            sizes = has_taken ? 0 : sizes + 1;
        }
    }
    if (digits.count > whole.count)
        p->digit_gaps = digits;
}
