#include "analysis/facts.h"

#include <stdlib.h>

enum {
    FUEL_TO_PROVE = 200,
    FUEL_TO_LEARN = 40,
    BOUNDS_TRIED = 12, // of one atom, newest first
};

// Constants beyond this are left to intervals, so that sums of them stay in 64 bits.
#define LARGE ((Wide)1 << 61)

// ---- Atoms -------------------------------------------------------------------------------------

Atom *facts_new_atom(Facts *facts, Interval range, bool varies)
{
    Atom *atom = arena_new(facts->arena, Atom);
    vec_push(facts->arena, &facts->atoms, atom);
    atom->id = (AtomId)facts->atoms.count << 1 | (varies ? ATOM_VARIES : 0);
    atom->range = atom->now.range = range;
    return atom;
}

Atom *facts_atom(const Facts *facts, AtomId id)
{
    return facts->atoms.items[((id & ~(AtomId)ATOM_VARIES) >> 1) - 1];
}

Poly facts_poly(const Facts *facts, const Atom *atom)
{
    return poly_atom(facts->scratch, atom->id);
}

static const Fact *new_fact(Arena *arena, Poly poly, Relation relation, const Fact *older)
{
    Fact *fact = arena_new(arena, Fact);
    *fact = (Fact){poly_copy(arena, poly), relation, older ? older->older_count + 1 : 0, older};
    return fact;
}

void facts_record(Facts *facts, const Fact **list, Poly poly, Relation relation)
{
    *list = new_fact(facts->arena, poly, relation, *list);
}

const Fact *facts_in_common(const Fact *a, const Fact *b)
{
    while (a && b && a != b) {
        if (a->older_count > b->older_count)
            a = a->older;
        else
            b = b->older;
    }
    return a == b ? a : NULL;
}

AtomState *facts_change(Facts *facts, Atom *atom)
{
    vec_push(facts->arena, &facts->trail, (AtomChange){atom, atom->now});
    return &atom->now;
}

FactsMark facts_mark(const Facts *facts)
{
    return (FactsMark){facts->trail.count, facts->path, facts->impossible};
}

void facts_undo(Facts *facts, FactsMark mark)
{
    while (facts->trail.count > mark.trail_count) {
        AtomChange change = vec_pop(&facts->trail);
        change.atom->now = change.before;
    }
    facts->path = mark.path;
    facts->impossible = mark.impossible;
}

// The usual case, in 64 bits: small multiples of atoms with small ranges. False for any other.
static bool small_range(const Facts *facts, Poly poly, Interval *range)
{
    enum {
        COEFFICIENT_BITS = 24 // with 32 for an atom and 5 for MAX_TERMS, no sum overflows
    };
    int64_t low = 0;
    int64_t high = 0;
    for (const Term *term = poly.terms, *end = term + poly.count; term != end; term++) {
        int64_t times = term->coefficient;
        AtomId id = term->atoms[0];
        const Interval *of_atom = id ? &facts_atom(facts, id)->now.range : &(Interval){1, 1};
        if (term->atoms[1] || llabs(times) >> (id ? COEFFICIENT_BITS : 32 + COEFFICIENT_BITS) ||
            of_atom->low > of_atom->high || of_atom->low < INT32_MIN || of_atom->high > UINT32_MAX)
            return false;
        low += times * (int64_t)(times < 0 ? of_atom->high : of_atom->low);
        high += times * (int64_t)(times < 0 ? of_atom->low : of_atom->high);
    }
    *range = (Interval){low, high};
    return true;
}

Interval facts_range(const Facts *facts, Poly poly)
{
    if (poly.lost)
        return (Interval){-WIDE_INFINITY, WIDE_INFINITY};
    Interval sum = {0, 0};
    if (poly.count == 0 || small_range(facts, poly, &sum))
        return sum;
    for (uint32_t i = 0; i < poly.count; i++) {
        const Term *term = &poly.terms[i];
        Interval product = {term->coefficient, term->coefficient};
        for (size_t k = 0; k < MAX_DEGREE && term->atoms[k]; k++)
            product = interval_multiply(product, facts_atom(facts, term->atoms[k])->now.range);
        sum = interval_add(sum, product);
    }
    return sum;
}

// ---- Cancelling an atom ------------------------------------------------------------------------

static bool refute(Facts *facts, Poly poly);

static int sign_of(Facts *facts, Poly poly)
{
    Interval range = facts_range(facts, poly);
    if (range.low >= 0 || range.high <= 0)
        return range.low >= 0 ? 1 : -1;
    if (refute(facts, poly_complement(facts->scratch, poly)))
        return 1;
    return refute(facts, poly_shift(facts->scratch, poly, -1)) ? -1 : 0;
}

static Poly resolve(Facts *facts, Poly poly, const Fact *fact, AtomId atom)
{
    Arena *scratch = facts->scratch;
    bool is_equation = fact->relation == IS_ZERO;
    Poly slope = poly_slope(scratch, poly, atom);
    Poly fact_slope = poly_slope(scratch, fact->poly, atom);

    int64_t numerator;
    int64_t denominator;
    if (poly_ratio(slope, fact_slope, &numerator, &denominator)) {
        if (numerator > 0 && !is_equation)
            return POLY_LOST;
        return poly_combine(scratch, poly, denominator, fact->poly, -numerator);
    }

    // A power of the atom cancels only against the same term, as n * n does against an array's
    // size.
    if (poly_mentions(fact_slope, atom) &&
        poly_ratio((Poly){poly.terms, 1, false}, (Poly){fact->poly.terms, 1, false}, &numerator,
                   &denominator) &&
        numerator < 0)
        return poly_combine(scratch, poly, denominator, fact->poly, -numerator);

    // An inequality may only be multiplied by what is not negative.
    int sign = poly_mentions(fact_slope, atom) ? 0 : sign_of(facts, fact_slope);
    if (sign == 0 || (!is_equation && sign_of(facts, slope) != -sign))
        return POLY_LOST;
    return poly_combine(scratch, poly_multiply(scratch, poly, fact_slope), sign,
                        poly_multiply(scratch, fact->poly, slope), -sign);
}

// What follows from poly >= 0 and the interval of its highest atom.
static Poly resolve_with_range(Facts *facts, Poly poly, const Atom *atom)
{
    Poly slope = poly_slope(facts->scratch, poly, atom->id);
    Interval range = atom->now.range;
    int sign = range.low == range.high ? 1 : sign_of(facts, slope);
    Wide end = sign > 0 ? range.high : range.low;
    if (sign == 0 || end > LARGE || end < -LARGE)
        return POLY_LOST;
    Poly distance = poly_shift(facts->scratch, facts_poly(facts, atom), (int64_t)-end);
    return poly_subtract(facts->scratch, poly, poly_multiply(facts->scratch, slope, distance));
}

// Steps through what follows from poly >= 0 without its highest atom.
typedef struct {
    Poly poly;
    const Atom *atom;
    const Fact *bound;
    const Fact *definition;
    unsigned bounds_left;
    bool done;
} Resolvents;

static Resolvents resolvents_of(const Facts *facts, Poly poly)
{
    const Atom *atom = facts_atom(facts, poly_top(poly));
    return (Resolvents){poly, atom, atom->now.bounds, atom->definition, BOUNDS_TRIED, false};
}

static bool next_resolvent(Facts *facts, Resolvents *all, Poly *next)
{
    if (all->done || facts->fuel == 0 || facts_are_spent(facts))
        return false;
    facts->work++;
    const Fact *fact;
    if (all->bound && all->bounds_left > 0) {
        fact = all->bound;
        all->bound = fact->older;
        all->bounds_left--;
    } else if (all->definition) {
        fact = all->definition;
        all->definition = fact->older;
    } else {
        all->done = true;
        *next = resolve_with_range(facts, all->poly, all->atom);
        return true;
    }
    AtomId top = all->atom->id;
    *next = poly_top(fact->poly) == top ? resolve(facts, all->poly, fact, top) : POLY_LOST;
    return true;
}

// ---- Learning ----------------------------------------------------------------------------------

// Narrows the interval of the highest atom, if it stands alone in the first term.
static void narrow(Facts *facts, Poly poly)
{
    const Term *first = &poly.terms[0];
    Wide rest = facts_range(facts, (Poly){poly.terms + 1, poly.count - 1, false}).high;
    if (first->atoms[1] || rest == WIDE_INFINITY)
        return;
    Atom *atom = facts_atom(facts, first->atoms[0]);
    Wide reach = wide_floor_divide(rest, llabs(first->coefficient));
    Interval allowed = first->coefficient > 0 ? (Interval){-reach, WIDE_INFINITY}
                                              : (Interval){-WIDE_INFINITY, reach};
    if (!interval_contains(allowed, atom->now.range))
        facts_change(facts, atom)->range = interval_meet(allowed, atom->now.range);
}

static bool is_filed(const Atom *atom, Poly poly)
{
    const Fact *bound = atom->now.bounds;
    for (unsigned tried = 0; bound && tried < BOUNDS_TRIED; tried++, bound = bound->older) {
        if (poly_equal(poly_without_offset(bound->poly), poly_without_offset(poly)) &&
            poly_offset(bound->poly) <= poly_offset(poly))
            return true;
    }
    return false;
}

// The prover only moves down to lower atoms, so what a fact says about those is filed as well.
static void learn(Facts *facts, Arena *store, Poly poly)
{
    poly = poly_tighten(facts->scratch, poly);
    Interval range = facts_range(facts, poly);
    facts->impossible |= range.high < 0;
    if (poly.lost || range.low >= 0 || facts->impossible)
        return;
    Atom *atom = facts_atom(facts, poly_top(poly));
    if (is_filed(atom, poly))
        return;

    Resolvents resolvents = resolvents_of(facts, poly);
    narrow(facts, poly);
    if (facts_range(facts, poly).low < 0)
        facts_change(facts, atom)->bounds =
            new_fact(store, poly, IS_NOT_NEGATIVE, atom->now.bounds);
    facts->fuel -= facts->fuel > 0;
    for (Poly next; next_resolvent(facts, &resolvents, &next);)
        learn(facts, store, next);
}

static void learn_relation(Facts *facts, Arena *store, Poly poly, Relation relation)
{
    if (relation == IS_NOT_ZERO) {
        int sign = sign_of(facts, poly);
        if (sign != 0)
            learn(facts, store,
                  poly_shift(facts->scratch, poly_scale(facts->scratch, poly, sign), -1));
        return;
    }
    learn(facts, store, poly);
    if (relation == IS_ZERO)
        learn(facts, store, poly_scale(facts->scratch, poly, -1));
}

void facts_assume(Facts *facts, Poly poly, Relation relation)
{
    if (poly.lost || (relation == IS_NOT_NEGATIVE && facts_range(facts, poly).low >= 0))
        return;
    facts_record(facts, &facts->path, poly, relation);
    facts->fuel = FUEL_TO_LEARN;
    learn_relation(facts, facts->arena, poly, relation);
}

bool facts_suppose(Facts *facts, Poly poly, Relation relation)
{
    facts->impossible |= relation != IS_NOT_ZERO && facts_refute(facts, poly);
    facts->fuel = FUEL_TO_LEARN;
    learn_relation(facts, facts->scratch, poly, relation);
    return !facts->impossible;
}

// ---- Proving -----------------------------------------------------------------------------------

static bool refute_choice(Facts *facts, Poly poly, const Atom *atom, const Choice *choice)
{
    FactsMark mark = facts_mark(facts);
    for (const Fact *guard = choice->guards; guard != choice->end && facts->fuel > 0;
         guard = guard->older) {
        facts->fuel--;
        learn_relation(facts, facts->scratch, guard->poly, guard->relation);
    }
    bool refuted = refute(facts, poly_substitute(facts->scratch, poly, atom->id, choice->value));
    facts_undo(facts, mark);
    return refuted;
}

static bool refute(Facts *facts, Poly poly)
{
    poly = poly_tighten(facts->scratch, poly);
    Interval range = facts_range(facts, poly);
    if (facts->impossible || range.high < 0)
        return true;
    if (poly.lost || range.low >= 0 || facts->fuel == 0)
        return false;

    facts->fuel--;
    Resolvents resolvents = resolvents_of(facts, poly);
    for (Poly next; next_resolvent(facts, &resolvents, &next);) {
        if (refute(facts, next))
            return true;
    }
    const Atom *atom = resolvents.atom;
    for (size_t k = 0; k < atom->choice_count; k++) {
        if (!refute_choice(facts, poly, atom, &atom->choices[k]))
            return false;
    }
    return atom->choice_count > 0;
}

bool facts_refute(Facts *facts, Poly poly)
{
    facts->fuel = FUEL_TO_PROVE;
    return refute(facts, poly);
}

bool facts_prove(Facts *facts, Poly poly)
{
    return facts_range(facts, poly).low >= 0 ||
           facts_refute(facts, poly_complement(facts->scratch, poly));
}

static bool prove_at_least(Facts *facts, Poly poly, Wide low)
{
    return low >= -LARGE && low <= LARGE &&
           facts_prove(facts, poly_shift(facts->scratch, poly, (int64_t)-low));
}

bool facts_prove_within(Facts *facts, Poly poly, Interval bounds)
{
    Interval range = facts_range(facts, poly);
    return (range.high <= bounds.high ||
            prove_at_least(facts, poly_scale(facts->scratch, poly, -1), -bounds.high)) &&
           (range.low >= bounds.low || prove_at_least(facts, poly, bounds.low));
}

int facts_sign(Facts *facts, Poly poly)
{
    facts->fuel = FUEL_TO_PROVE;
    return sign_of(facts, poly);
}

Poly facts_resolve(Facts *facts, Poly poly, const Fact *fact, AtomId atom)
{
    facts->fuel = FUEL_TO_PROVE;
    return resolve(facts, poly, fact, atom);
}
