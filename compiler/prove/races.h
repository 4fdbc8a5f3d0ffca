// Words the refusals of the independence proof.
#ifndef PROVE_RACES_H
#define PROVE_RACES_H

#include "diag/diag.h"
#include "prove/independence.h"

// Reports the verdict if it refuses the `forall`.
void races_report(Diagnostics *diags, const IrInst *forall, const Verdict *verdict);

// A write whose index comes from `source`, a load or an atomic call, by `who`: "iterations".
void races_report_scatter(Diagnostics *diags, const IrInst *const accesses[2], const IrInst *source,
                          const char *who);

// Says what can be done about a refusal, which a promise lifts unless it `is_certain`.
void races_suggest(Diagnostics *diags, Diagnostic *diagnostic, bool is_certain);

// As the source would write it: `grid[2, 5]`.
const char *element_text(Arena *arena, const IrInst *access, const int64_t *indices);

static inline const char *array_name(const IrValue *array)
{
    return array->name ? array->name : "array";
}

#endif
