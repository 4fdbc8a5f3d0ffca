// Decides which values are written inside the expression that uses them, so that generated code
// reads `a * x[i] + b` and not one operation a line.
//
// A value is nested if it has no name in the source, is used once, in its own region, and has the
// same value there: it is pure, or an unchecked load with nothing written in between.
#ifndef TARGET_TEXT_NESTING_H
#define TARGET_TEXT_NESTING_H

#include "ir/ir.h"

typedef struct {
    uint32_t uses;
    bool is_nested;
    uint32_t operations; // in its expression
    bool reads_memory;   // its expression does
    uint32_t writes;     // in its region, before it
} ValueUse;

// Fills in `uses`, by IrValue.id, for the values of one function. `may_nest`, unless it is null,
// can refuse more.
void nesting_find(ValueUse *uses, const IrRegion *body, bool (*may_nest)(const IrInst *inst));

// Whether the expression for `value` holds `part`, or is it.
bool nesting_mentions(const ValueUse *uses, const IrValue *value, const IrValue *part);

#endif
