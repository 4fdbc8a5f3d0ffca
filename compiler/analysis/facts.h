// What is known about the atoms at one point of a program, and a prover for inequalities.
//
// Each fact is filed under its highest atom. To refute p >= 0, the prover cancels the highest atom
// of p against a fact filed there and goes on with the result, until intervals decide. Every step
// draws on a fixed amount of fuel, so a question takes constant time and a failure only ever means
// "not known".
#ifndef ANALYSIS_FACTS_H
#define ANALYSIS_FACTS_H

#include "analysis/interval.h"
#include "analysis/poly.h"
#include "ir/ir.h"

typedef enum {
    IS_NOT_NEGATIVE,
    IS_ZERO,
    IS_NOT_ZERO,
} Relation;

// Lists share their older parts.
typedef struct Fact {
    Poly poly;
    Relation relation;
    uint32_t older_count;
    const struct Fact *older;
} Fact;

// One way in which an atom gets its value: under the facts from `guards` up to `end`.
typedef struct {
    Poly value;
    const Fact *guards;
    const Fact *end;
} Choice;

// A read from a table of constants, at a flat index that is certainly among `places`.
typedef struct {
    Poly index;
    Interval places;
    const Scalar *entries;
    uint32_t stride;
} TableRead;

static inline int64_t table_read_at(const TableRead *read, int64_t place)
{
    return read->entries[place * read->stride].i;
}

// The part of an atom that depends on the point of the program.
typedef struct {
    Interval range;
    const Fact *bounds;
    bool defined;      // the facts that its definition was drawn from still hold
    bool in_scope;     // its `value` can be named here
    bool did_not_wrap; // it equals its `unwrapped`
} AtomState;

// An integer that is no polynomial of others. What it records holds wherever it has a value.
typedef struct {
    AtomId id;
    bool on_host;      // the host can compute `value` before the launch
    bool counts_trips; // of a loop, from zero
    bool is_position;  // a variable of a `forall`, or the index of a thread or a block
    uint8_t choice_count;
    IrValue *value; // null if the program never computes it
    Interval range;
    const Fact *definition;
    const Choice *choices; // if it has any, one of them applies
    const TableRead *read; // null unless that gives it

    // More that holds if the premises do, which could not be shown: no overflow, a divisor's sign.
    const Fact *premises;
    const Fact *consequences;

    // If `wrap_bits` is not zero, it equals `unwrapped` modulo two to that power.
    uint8_t wrap_bits;
    Poly unwrapped;

    // A remainder is not negative if this dividend is not. Zero if that is known, and for other
    // atoms.
    Poly dividend;

    // If `is_power`, it is zero or a power of two. One without a `value` is two to the `exponent`.
    bool is_power;
    Poly exponent;

    // If `is_bitwise`, it is the AND, OR or XOR of `operand` and a mask that varies less.
    bool is_bitwise;
    IrOp op;
    Poly operand;
    Poly mask;

    AtomState now;
} Atom;

typedef struct {
    Atom *atom;
    AtomState before;
} AtomChange;

typedef struct {
    Arena *arena;
    Arena *scratch; // for polynomials on the way to an answer; cleared between instructions
    VEC(Atom *) atoms;
    VEC(AtomChange) trail;
    const Fact *path;    // what has been assumed, as it was stated
    bool impossible;     // this point is never reached
    unsigned fuel;       // left for the question being answered
    uint64_t work;       // steps taken in all
    uint64_t work_limit; // unless zero, from there on only intervals are used
} Facts;

typedef struct {
    size_t trail_count;
    const Fact *path;
    bool impossible;
} FactsMark;

static inline bool facts_are_spent(const Facts *facts)
{
    return facts->work_limit != 0 && facts->work >= facts->work_limit;
}

// ---- Atoms -------------------------------------------------------------------------------------

Atom *facts_new_atom(Facts *facts, Interval range, bool varies);
Atom *facts_atom(const Facts *facts, AtomId id);
Poly facts_poly(const Facts *facts, const Atom *atom);

// Puts a lasting copy of a fact in front of a list.
void facts_record(Facts *facts, const Fact **list, Poly poly, Relation relation);

// The part that two lists share.
const Fact *facts_in_common(const Fact *a, const Fact *b);

// The atom's state, for a change that facts_undo takes back.
AtomState *facts_change(Facts *facts, Atom *atom);

// ---- Assuming ----------------------------------------------------------------------------------

FactsMark facts_mark(const Facts *facts);
void facts_undo(Facts *facts, FactsMark mark);

void facts_assume(Facts *facts, Poly poly, Relation relation);

// Assumes without adding to the path, and gives whether that may be so. It must be undone before
// the scratch arena is cleared.
bool facts_suppose(Facts *facts, Poly poly, Relation relation);

// ---- Asking ------------------------------------------------------------------------------------

Interval facts_range(const Facts *facts, Poly poly);

// Whether poly >= 0 is certain, and whether it is impossible.
bool facts_prove(Facts *facts, Poly poly);
bool facts_refute(Facts *facts, Poly poly);

// Whether low <= poly <= high is certain.
bool facts_prove_within(Facts *facts, Poly poly, Interval bounds);

// 1 if it is never negative, -1 if it is never positive, else 0.
int facts_sign(Facts *facts, Poly poly);

// What follows from poly >= 0 and `fact` when `atom` cancels between them. Lost if it cannot.
Poly facts_resolve(Facts *facts, Poly poly, const Fact *fact, AtomId atom);

#endif
