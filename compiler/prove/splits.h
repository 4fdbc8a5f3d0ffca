// A slower way to ask whether two accesses collide, for when one system of constraints cannot tell.
// It splits the problem into cases: by the entries of tables, the arms of conditions and of
// choices, and the order of two numbers that are squared. Each split covers every possibility, so
// if no case has a collision there is none.
#ifndef PROVE_SPLITS_H
#define PROVE_SPLITS_H

#include "prove/collision.h"

// That a condition has this outcome in the iteration of `which`. Lists share their older parts.
typedef struct BranchClaim {
    IrValue *condition;
    bool truth;
    AtomId which;
    const struct BranchClaim *older;
} BranchClaim;

// That a polynomial has this value.
typedef struct Pinned {
    Poly poly;
    int64_t value;
    const struct Pinned *older;
} Pinned;

// One case. It is passed by value where cases part.
typedef struct {
    Problem problem;
    const BranchClaim *alternatives; // that hold in one of several ways, and are still to be split
    const BranchClaim *opaque;       // comparisons of floats or of products, which no row can state
    const Pinned *pinned;            // the indices of tables, and what was read there
    size_t next_quotient;
    size_t next_choice; // among the problem's atoms
    bool has_ordered_squares;
    bool has_tried_axes;
    // Unless zero, the question is whether the rows about this root may hold, whoever the
    // iterations.
    AtomId root;
} Subcase;

typedef VEC(Subcase) Subcases;

// ---- splits.c ----------------------------------------------------------------------------------

// The case that stands for all. The caller may then grant the premises of its atoms.
Subcase split_begin(Ranges *ranges, const Rivals *rivals);

// Adds a copy of the case, for the caller to narrow.
Subcase *split_add_arm(const Subcase *split, Subcases *arms);

// Unless `cases` is null, adds those in which it may. Each step draws on `*fuel`, in units of work.
bool split_may_collide(const Subcase *all, int64_t *fuel, Cases *cases);

// ---- claims.c ----------------------------------------------------------------------------------

// Adds the conditions of the branches around both accesses.
void claims_gather(Subcase *split);

// Adds that the condition has this outcome in the iteration of `which`.
void claims_assume(Subcase *split, IrValue *condition, bool truth, AtomId which);

// Like the other ways of splitting, adds the cases to `arms` and gives whether it had any to add.
bool claims_split(const Subcase *split, Subcases *arms);

// A value in each iteration, which are equal if all the gaps are zero.
typedef struct {
    Polys gaps;
    Poly difference; // lost if they are conditions with opposite outcomes
} Twins;

typedef VEC(Twins) TwinsList;

// Reads of one array that the kernel does not write, and opaque comparisons of one form.
TwinsList claims_find_twins(const Subcase *split);

// ---- roots.c -----------------------------------------------------------------------------------

enum {
    SEVERAL_ROOTS = 1 // no atom has this id
};

// Zero if it has none.
AtomId root_of(const Problem *p, Poly poly);

// Writes each variable that is divided as quotient * divisor + remainder.
Poly roots_expand(const Problem *p, Poly poly);

// Adds gaps of which one is not zero if the variable differs between the iterations.
void roots_add_gaps(const Problem *p, Poly variable, Polys *gaps);

// Likewise for a gap that is not zero, each with one root if it can.
Polys roots_separate(const Problem *p, Poly gap);

// ---- digits.c and squares.c
// ------------------------------------------------------------------------

// Sets Problem.digit_gaps if it can.
void digits_separate(Problem *p);

// Mentions what the indices' shared quotients are made of, so that it can be granted not to wrap.
void squares_gather(Problem *p);
bool squares_split(const Subcase *split, Subcases *arms);

#endif
