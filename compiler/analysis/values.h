// The parts of the range analysis, for one another: values.c, bits.c and table_reads.c for
// operations, counters.c and invariants.c for the values that loops carry, threads.c and
// launch_bounds.c for a launch, and ranges.c for the walk.
#ifndef ANALYSIS_VALUES_H
#define ANALYSIS_VALUES_H

#include "analysis/loops.h"
#include "analysis/ranges.h"

static inline ValueInfo *value_info(const Ranges *r, const IrValue *value)
{
    return &r->values[value->id];
}

static inline bool value_is_integer(const IrValue *value)
{
    return !value->array && scalar_is_integer(value->type);
}

// A polynomial that is congruent to the value.
Poly value_congruent(Ranges *r, const IrValue *value);

// Gives the value a polynomial, or an atom if that is too large to be of use.
void value_set(Ranges *r, IrValue *value, Poly poly);

// Makes the value an atom of its own, inside `range` and inside its type.
Atom *value_set_atom(Ranges *r, IrValue *value, Interval range);
Atom *value_set_unknown(Ranges *r, IrValue *value);

// Records (atom - bound) * direction >= 0.
void value_define_bound(Ranges *r, Atom *atom, Poly bound, int direction);

// dividend = quotient * divisor + remainder. One pair serves every operation that divides the same
// polynomials, so `i / w` and `i % w` are known to belong together.
typedef struct {
    Atom *quotient;
    Atom *remainder;
} Division;

// The division that rounds down, by a modulus that is positive.
const Division *value_split(Ranges *r, Poly number, Poly modulus);

// Makes the value the quotient if the divisor is a constant that goes into every term.
bool value_set_whole_quotient(Ranges *r, IrValue *value, Poly dividend, Poly divisor);

// Makes the value a division's quotient or remainder.
void value_set_part(Ranges *r, IrValue *value, Atom *part);

// The value that an arm yields, under what has been assumed since `start`.
typedef struct {
    Choice choices[2];
    uint8_t count;
    Interval range;
} Choices;

void choices_add(Ranges *r, Choices *choices, Poly value, FactsMark start);
Atom *value_set_choices(Ranges *r, IrValue *value, const Choices *choices);

// Gives whether the new facts say all that the condition does.
bool value_assume(Ranges *r, IrValue *condition, bool truth);

// Sets the results of an instruction without regions.
void values_evaluate(Ranges *r, IrInst *inst);

// The same for a shift, AND, OR or XOR of integers.
void bits_evaluate(Ranges *r, IrInst *inst);

// The same for one result of a load from a table.
void table_read_evaluate(Ranges *r, const IrInst *load, IrValue *value);

// Whether the polynomial is certainly a power of two.
bool bits_is_power(Ranges *r, Poly poly);

// At the start of a `gpu fn`, once its parameters are atoms, sets Ranges.threads.
void threads_define(Ranges *r);

Invariance threads_invariance(ThreadValue value);

// ---- launch_bounds.c ---------------------------------------------------------------------------

// At a LAUNCH of a `gpu fn`, makes Ranges.launch_bounds cover it too.
void launch_bounds_widen(Ranges *r, const IrInst *launch);

// For an operand of the kernel's launches that counts groups or threads: from 1 to `most`, or less.
Interval launch_bounds_of_count(const Ranges *r, size_t operand, Wide most);

// Once Ranges.threads is set, assumes what the launches tell of the kernel's parameters.
void launch_bounds_assume(Ranges *r);

// ---- Loops -------------------------------------------------------------------------------------

// Sets the parameters of the frame's loop, its bound on trips and its sweep. Gives the integers
// among them that the loop's header does not keep in bounds.
IrValues counters_enter(Ranges *r, Frame *frame);

// That direction * (limit - carried) >= 0 on every trip.
typedef struct {
    IrValue *carried;
    Poly limit;
    int direction;
} Invariant;

typedef VEC(Invariant) Invariants;

// Guesses that hold as the loop begins.
Invariants invariants_guess(Ranges *r, const IrInst *loop, IrValues carried);

void invariants_assume(Ranges *r, const Invariants *invariants);

// At the end of a trip that assumed them all, drops those that the next might break. If it drops
// none, it gives true, and they hold by induction.
bool invariants_survive(Ranges *r, const IrInst *loop, Invariants *invariants);

#endif
