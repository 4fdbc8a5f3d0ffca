// Polynomials with integer coefficients over atoms, the unknowns of the analyses.
//
// A polynomial is immutable and canonical: its terms are in descending order, so the first holds
// the highest atom and the last the constant. One that outgrows the limits is `lost`, as is all
// that is computed from it, and says nothing.
#ifndef ANALYSIS_POLY_H
#define ANALYSIS_POLY_H

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

// Zero is no atom. Atoms that vary between iterations rank above all others. The lowest bit is
// free to tell two iterations apart.
typedef uint32_t AtomId;

enum {
    ATOM_SECOND = 1,
    ATOM_VARIES = 1 << 30,
    MAX_DEGREE = 4,
    MAX_TERMS = 32,
};

typedef struct {
    int64_t coefficient;      // neither zero nor INT64_MIN
    AtomId atoms[MAX_DEGREE]; // descending, then zeros
} Term;

// A zeroed one is zero.
typedef struct {
    const Term *terms;
    uint32_t count;
    bool lost;
} Poly;

#define POLY_LOST ((Poly){.lost = true})

static inline bool atom_varies(AtomId atom)
{
    return atom >= ATOM_VARIES;
}

static inline AtomId poly_top(Poly p)
{
    return p.count > 0 ? p.terms[0].atoms[0] : 0;
}

static inline bool poly_varies(Poly p)
{
    return atom_varies(poly_top(p));
}

static inline bool poly_is_constant(Poly p)
{
    return !p.lost && !poly_top(p);
}

// The constant term.
static inline int64_t poly_offset(Poly p)
{
    return p.count > 0 && !p.terms[p.count - 1].atoms[0] ? p.terms[p.count - 1].coefficient : 0;
}

static inline Poly poly_without_offset(Poly p)
{
    p.count -= poly_offset(p) != 0;
    return p;
}

// Steps through every occurrence of an atom. `*cursor` starts at zero; the end is no atom.
AtomId poly_next_atom(Poly p, uint32_t *cursor);

#define POLY_FOR_EACH_ATOM(atom, p) \
    for (AtomId atom##_cursor = 0, atom; (atom = poly_next_atom(p, &atom##_cursor));)

// Whether each atom that varies stands alone in its term.
bool poly_is_linear(Poly p);

// Whether a term has two factors that vary.
bool poly_has_varying_product(Poly p);

bool poly_mentions(Poly p, AtomId atom);
bool poly_equal(Poly a, Poly b);

// Whether a = b * numerator / denominator, for polynomials other than zero. The denominator is
// positive.
bool poly_ratio(Poly a, Poly b, int64_t *numerator, int64_t *denominator);

// The greatest common divisor of the coefficients; zero for zero.
int64_t poly_content(Poly p);
int64_t greatest_common_divisor(int64_t a, int64_t b);

// Appends bytes that are the same exactly for equal polynomials, to make the key of a Map.
void poly_append_key(Arena *arena, Text *key, Poly p);

Poly poly_constant(Arena *arena, int64_t value);
Poly poly_atom(Arena *arena, AtomId atom);
Poly poly_copy(Arena *arena, Poly p);

// a * a_times + b * b_times
Poly poly_combine(Arena *arena, Poly a, int64_t a_times, Poly b, int64_t b_times);
Poly poly_add(Arena *arena, Poly a, Poly b);
Poly poly_subtract(Arena *arena, Poly a, Poly b);
Poly poly_scale(Arena *arena, Poly p, int64_t times);
Poly poly_shift(Arena *arena, Poly p, int64_t offset);
Poly poly_multiply(Arena *arena, Poly a, Poly b);

// The polynomial that is at least zero exactly when `p` is not.
Poly poly_complement(Arena *arena, Poly p);

// The quotient, which leaves no term that the divisor's first term divides.
Poly poly_divide(Arena *arena, Poly dividend, Poly divisor);

// What `atom` is multiplied by. It mentions the atom where `p` has a power of it.
Poly poly_slope(Arena *arena, Poly p, AtomId atom);
Poly poly_substitute(Arena *arena, Poly p, AtomId atom, Poly value);

// Divides out the common factor of the atoms' coefficients and rounds the constant down, which
// keeps the integer solutions of p >= 0 and cuts off others.
Poly poly_tighten(Arena *arena, Poly p);

// The same modulo 2^32, with the smallest coefficients.
Poly poly_wrap_32(Arena *arena, Poly p);

// The same for the second of two iterations.
Poly poly_second(Arena *arena, Poly p);

#endif
