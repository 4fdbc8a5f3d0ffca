#include "analysis/poly.h"

#include <stdlib.h>
#include <string.h>

// A polynomial under construction.
typedef struct {
    Term terms[MAX_TERMS];
    uint32_t count;
    bool lost;
} Sum;

static int compare_atoms(const Term *a, const Term *b)
{
    for (size_t k = 0; k < MAX_DEGREE; k++) {
        if (a->atoms[k] != b->atoms[k])
            return a->atoms[k] < b->atoms[k] ? -1 : 1;
    }
    return 0;
}

static void sum_begin(Sum *sum, bool lost)
{
    sum->count = 0;
    sum->lost = lost;
}

static void sum_add(Sum *sum, Term term, int64_t times)
{
    sum->lost |= __builtin_mul_overflow(term.coefficient, times, &term.coefficient);
    uint32_t at = sum->count;
    while (at > 0 && compare_atoms(&sum->terms[at - 1], &term) <= 0)
        at--;
    Term *place = &sum->terms[at];
    if (at < sum->count && compare_atoms(place, &term) == 0) {
        sum->lost |=
            __builtin_add_overflow(term.coefficient, place->coefficient, &term.coefficient);
        memmove(place, place + 1, (--sum->count - at) * sizeof(Term));
    }
    if (term.coefficient == 0)
        return;
    sum->lost |= term.coefficient == INT64_MIN || sum->count == MAX_TERMS;
    if (sum->lost)
        return;
    if (at < sum->count)
        memmove(place + 1, place, (sum->count - at) * sizeof(Term));
    *place = term;
    sum->count++;
}

static void sum_add_all(Sum *sum, Poly p, int64_t times)
{
    sum->lost |= p.lost;
    for (uint32_t i = 0; i < p.count; i++)
        sum_add(sum, p.terms[i], times);
}

static void sum_add_product(Sum *sum, const Term *a, const Term *b)
{
    Term product = {.coefficient = a->coefficient};
    size_t from_a = 0;
    size_t from_b = 0;
    for (size_t k = 0; k < MAX_DEGREE; k++)
        product.atoms[k] =
            a->atoms[from_a] >= b->atoms[from_b] ? a->atoms[from_a++] : b->atoms[from_b++];
    sum->lost |=
        (from_a < MAX_DEGREE && a->atoms[from_a]) || (from_b < MAX_DEGREE && b->atoms[from_b]);
    sum_add(sum, product, b->coefficient);
}

static Poly sum_end(Arena *arena, const Sum *sum)
{
    return sum->lost ? POLY_LOST : poly_copy(arena, (Poly){sum->terms, sum->count, false});
}

// Takes one factor `atom` out of the term, if it has one.
static bool remove_atom(Term *term, AtomId atom)
{
    for (size_t k = 0; k < MAX_DEGREE; k++) {
        if (term->atoms[k] != atom)
            continue;
        for (; k + 1 < MAX_DEGREE; k++)
            term->atoms[k] = term->atoms[k + 1];
        term->atoms[MAX_DEGREE - 1] = 0;
        return true;
    }
    return false;
}

AtomId poly_next_atom(Poly p, uint32_t *cursor)
{
    while (*cursor < p.count * MAX_DEGREE) {
        AtomId atom = p.terms[*cursor / MAX_DEGREE].atoms[*cursor % MAX_DEGREE];
        *cursor += atom ? 1 : MAX_DEGREE - *cursor % MAX_DEGREE;
        if (atom)
            return atom;
    }
    return 0;
}

bool poly_is_linear(Poly p)
{
    for (uint32_t i = 0; i < p.count && atom_varies(p.terms[i].atoms[0]); i++) {
        if (p.terms[i].atoms[1])
            return false;
    }
    return true;
}

bool poly_has_varying_product(Poly p)
{
    for (uint32_t i = 0; i < p.count; i++) {
        if (atom_varies(p.terms[i].atoms[1]))
            return true;
    }
    return false;
}

bool poly_mentions(Poly p, AtomId atom)
{
    for (uint32_t i = 0; i < p.count && p.terms[i].atoms[0] >= atom; i++) {
        for (size_t k = 0; k < MAX_DEGREE; k++) {
            if (p.terms[i].atoms[k] == atom)
                return true;
        }
    }
    return false;
}

bool poly_equal(Poly a, Poly b)
{
    return !a.lost && !b.lost && a.count == b.count &&
           (a.count == 0 || memcmp(a.terms, b.terms, a.count * sizeof(Term)) == 0);
}

int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

bool poly_ratio(Poly a, Poly b, int64_t *numerator, int64_t *denominator)
{
    if (a.count != b.count || a.count == 0)
        return false;
    int64_t a_first = a.terms[0].coefficient;
    int64_t b_first = b.terms[0].coefficient;
    for (uint32_t i = 0; i < a.count; i++) {
        if (compare_atoms(&a.terms[i], &b.terms[i]) != 0 ||
            (__int128)a.terms[i].coefficient * b_first !=
                (__int128)b.terms[i].coefficient * a_first)
            return false;
    }
    int64_t common = greatest_common_divisor(a_first, b_first) * (b_first < 0 ? -1 : 1);
    *numerator = a_first / common;
    *denominator = b_first / common;
    return true;
}

int64_t poly_content(Poly p)
{
    int64_t content = 0;
    for (uint32_t i = 0; i < p.count && content != 1; i++)
        content = greatest_common_divisor(p.terms[i].coefficient, content);
    return content;
}

void poly_append_key(Arena *arena, Text *key, Poly p)
{
    text_append(arena, key, (const char *)&p.count, sizeof p.count);
    if (p.count > 0)
        text_append(arena, key, (const char *)p.terms, p.count * sizeof(Term));
}

Poly poly_copy(Arena *arena, Poly p)
{
    Term *terms = p.count > 0 ? arena_array(arena, Term, p.count) : NULL;
    for (uint32_t i = 0; i < p.count; i++)
        terms[i] = p.terms[i];
    p.terms = terms;
    return p;
}

Poly poly_constant(Arena *arena, int64_t value)
{
    if (value == INT64_MIN)
        return POLY_LOST;
    return poly_copy(arena, (Poly){&(Term){value, {0}}, value != 0, false});
}

Poly poly_atom(Arena *arena, AtomId atom)
{
    return poly_copy(arena, (Poly){&(Term){1, {atom}}, 1, false});
}

// The hot path of the analyses, so it merges the two lists of terms directly.
Poly poly_combine(Arena *arena, Poly a, int64_t a_times, Poly b, int64_t b_times)
{
    Term *terms = arena_array(arena, Term, a.count + b.count);
    Poly sum = {terms, 0, a.lost || b.lost};
    for (uint32_t i = 0, j = 0; i < a.count || j < b.count;) {
        int order = i == a.count ? -1 : j == b.count ? 1 : compare_atoms(&a.terms[i], &b.terms[j]);
        terms[sum.count] = order >= 0 ? a.terms[i] : b.terms[j];
        int64_t coefficient = order >= 0 ? a.terms[i++].coefficient : 0;
        int64_t of_b = order <= 0 ? b.terms[j++].coefficient : 0;
        if (__builtin_mul_overflow(coefficient, a_times, &coefficient) ||
            __builtin_mul_overflow(of_b, b_times, &of_b) ||
            __builtin_add_overflow(coefficient, of_b, &coefficient) || coefficient == INT64_MIN)
            return POLY_LOST;
        terms[sum.count].coefficient = coefficient;
        sum.count += coefficient != 0;
    }
    return sum.lost || sum.count > MAX_TERMS ? POLY_LOST : sum;
}

Poly poly_add(Arena *arena, Poly a, Poly b)
{
    return poly_combine(arena, a, 1, b, 1);
}

Poly poly_subtract(Arena *arena, Poly a, Poly b)
{
    return poly_combine(arena, a, 1, b, -1);
}

Poly poly_scale(Arena *arena, Poly p, int64_t times)
{
    return times == 1 ? p : poly_combine(arena, p, times, (Poly){0}, 0);
}

Poly poly_shift(Arena *arena, Poly p, int64_t offset)
{
    return offset == 0 ? p : poly_combine(arena, p, 1, (Poly){&(Term){1, {0}}, 1, false}, offset);
}

Poly poly_complement(Arena *arena, Poly p)
{
    return poly_combine(arena, p, -1, (Poly){&(Term){1, {0}}, 1, false}, -1);
}

Poly poly_multiply(Arena *arena, Poly a, Poly b)
{
    if (poly_is_constant(b))
        return poly_scale(arena, a, poly_offset(b));
    Sum sum;
    sum_begin(&sum, a.lost || b.lost);
    for (uint32_t i = 0; i < a.count && !sum.lost; i++) {
        for (uint32_t j = 0; j < b.count; j++)
            sum_add_product(&sum, &a.terms[i], &b.terms[j]);
    }
    return sum_end(arena, &sum);
}

Poly poly_divide(Arena *arena, Poly dividend, Poly divisor)
{
    const Term *first = &divisor.terms[0];
    Sum sum;
    sum_begin(&sum, dividend.lost);
    for (uint32_t i = 0; i < dividend.count; i++) {
        Term term = dividend.terms[i];
        bool divides = term.coefficient % first->coefficient == 0;
        for (size_t k = 0; divides && k < MAX_DEGREE && first->atoms[k]; k++)
            divides = remove_atom(&term, first->atoms[k]);
        term.coefficient /= first->coefficient;
        if (divides)
            sum_add(&sum, term, 1);
    }
    return sum_end(arena, &sum);
}

// Taking a factor out of some terms keeps their order.
Poly poly_slope(Arena *arena, Poly p, AtomId atom)
{
    Term terms[MAX_TERMS];
    Poly slope = {terms, 0, p.lost};
    for (uint32_t i = 0; i < p.count && p.terms[i].atoms[0] >= atom; i++) {
        terms[slope.count] = p.terms[i];
        slope.count += remove_atom(&terms[slope.count], atom);
    }
    return poly_copy(arena, slope);
}

Poly poly_substitute(Arena *arena, Poly p, AtomId atom, Poly value)
{
    if (!poly_mentions(p, atom))
        return p;
    Sum sum;
    sum_begin(&sum, false);
    for (uint32_t i = 0; i < p.count; i++) {
        Term term = p.terms[i];
        size_t power = 0;
        while (remove_atom(&term, atom))
            power++;
        Poly product = {&term, 1, false};
        for (; power > 0; power--)
            product = poly_multiply(arena, product, value);
        sum_add_all(&sum, product, 1);
    }
    return sum_end(arena, &sum);
}

Poly poly_tighten(Arena *arena, Poly p)
{
    int64_t content = poly_content(poly_without_offset(p));
    if (content <= 1)
        return p;
    Sum sum;
    sum_begin(&sum, false);
    for (uint32_t i = 0; i < p.count; i++) {
        Term term = p.terms[i];
        term.coefficient = term.coefficient / content - (term.coefficient % content < 0);
        sum_add(&sum, term, 1);
    }
    return sum_end(arena, &sum);
}

Poly poly_wrap_32(Arena *arena, Poly p)
{
    Sum sum;
    sum_begin(&sum, p.lost);
    for (uint32_t i = 0; i < p.count; i++) {
        Term term = p.terms[i];
        term.coefficient = (int32_t)(uint32_t)term.coefficient;
        sum_add(&sum, term, 1);
    }
    return sum_end(arena, &sum);
}

Poly poly_second(Arena *arena, Poly p)
{
    Sum sum;
    sum_begin(&sum, p.lost);
    for (uint32_t i = 0; i < p.count; i++) {
        Term term = p.terms[i];
        for (size_t k = 0; k < MAX_DEGREE && atom_varies(term.atoms[k]); k++)
            term.atoms[k] |= ATOM_SECOND;
        sum_add(&sum, term, 1);
    }
    return sum_end(arena, &sum);
}
