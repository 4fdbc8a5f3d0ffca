// Systems of integer constraints, and the elimination of their varying atoms.
//
// What is left speaks only of atoms that all iterations share, such as run-time sizes. It holds
// whenever the system has a solution, so if nothing is left there is none. Equations are solved
// over the integers and inequalities by Fourier-Motzkin elimination, as in Pugh's Omega test,
// except that a coefficient may be a polynomial of shared atoms. Whatever is too large or not
// linear is dropped, which can only admit more solutions.
#ifndef PROVE_SYSTEM_H
#define PROVE_SYSTEM_H

#include "analysis/facts.h"

typedef enum {
    ROW_NOT_NEGATIVE = IS_NOT_NEGATIVE,
    ROW_ZERO = IS_ZERO,
    ROW_NOT_ZERO = IS_NOT_ZERO,
    ROW_MULTIPLE, // of the constant `other`
    ROW_IMPLIES,  // if `poly` is zero, so is `other`
} RowKind;

typedef struct {
    RowKind kind;
    uint32_t splits; // of an equation: on how many of its coefficients cases have been told apart
    Poly poly;
    Poly other;
} Row;

// All of them hold.
typedef VEC(Row) Rows;

// One of them holds. Their rows do not vary, and are neither ROW_ZERO nor ROW_IMPLIES.
typedef VEC(Rows) Cases;

// Everything in it, and the cases that come from it, is in the scratch arena of `facts`.
typedef struct {
    Facts *facts;
    Rows rows;
    bool refuted;
} System;

void system_add_row(System *system, Row row);
void system_add(System *system, Poly poly, Relation relation);

void system_substitute(System *system, AtomId atom, Poly value);

System system_copy(const System *system);

// A copy with one more row.
System system_with(const System *system, Poly poly, Relation relation);

// Whether the system may have a solution. Unless `cases` is null, adds those in which it may.
// Once the facts are spent, whatever is undecided counts as possible.
bool system_solve(const System *system, Cases *cases);

// Whether one of the rows is equal to `row`.
bool rows_hold(Rows rows, const Row *row);

// Supposes the rows of a case, as facts_suppose does.
bool case_suppose(Facts *facts, Rows rows);

#endif
