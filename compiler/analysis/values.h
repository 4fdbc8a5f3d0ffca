// The parts of the range analysis, for one another: values.c for operations, counters.c for the
// values that loops carry, and ranges.c for the walk.
#ifndef ANALYSIS_VALUES_H
#define ANALYSIS_VALUES_H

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

// Sets the parameters of the frame's loop, its bound on trips and its sweep.
void counters_enter(Ranges *r, Frame *frame);

#endif
