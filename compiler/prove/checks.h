// The checks that pass_prove makes beside the independence proof, and what becomes of its verdicts.
#ifndef PROVE_CHECKS_H
#define PROVE_CHECKS_H

#include "prove/independence.h"
#include "prove/prove.h"

// Warns if the access that `ranges` is visiting fails whenever it runs, or in an iteration of the
// loops around it that nothing can skip.
void overrun_check(Ranges *ranges, Diagnostics *diags, const IrInst *access);

// For a `gpu fn`, these report the barriers that some threads may skip, and the writes that seem to
// race. `scratch` is for working memory.
void barriers_check(Arena *scratch, Diagnostics *diags, const IrKernel *kernel);
void thread_writes_check(Arena *scratch, Diagnostics *diags, Trial *trial, const IrKernel *kernel);

// Inserts a fault before the `forall` for the verdict's cases, whose atoms are those of `facts`.
void size_checks_insert(IrModule *module, const Facts *facts, IrInst *forall,
                        const Verdict *verdict);

// ---- races.c -----------------------------------------------------------------------------------

// Reports the verdict if it refuses the `forall`.
void races_report(Diagnostics *diags, const IrInst *forall, const Verdict *verdict);

// A write whose index comes from `source`, a load or an atomic call, by `who`: "iterations".
void races_report_scatter(Diagnostics *diags, const IrInst *const accesses[2], const IrInst *source,
                          const char *who);

// Says what can be done about a refusal, which a promise lifts unless it `is_certain`.
void races_suggest(Diagnostics *diags, Diagnostic *diagnostic, bool is_certain);

// As the source would write it: `grid[2, 5]`.
const char *element_text(Arena *arena, const IrInst *access, const int64_t *indices);

#endif
