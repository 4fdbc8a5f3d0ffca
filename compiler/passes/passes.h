// The passes. Each keeps the rules of ir/ir.h and ir/ops.h.
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "analysis/ranges.h"
#include "diag/diag.h"

// Replaces every call in device code by the callee's body. Reports a kernel that would grow past
// the limits.
void pass_inline(IrModule *module, Diagnostics *diags);

// The same for one function of either side, but for calls of those that are `kept`, by id: they
// must break every cycle. False after a report.
bool inline_calls(IrModule *module, Diagnostics *diags, const IrFunc *func, const bool *kept);

// For device code that has been inlined: splits each EXACT into its arithmetic and, if more than
// the low 32 bits of that are used, a check.
void settle_overflow_checks(IrModule *module, const IrRegion *body);

// For such a check, which `ranges` is visiting. The first gives what must lie in `allowed` for it
// to pass, or a lost polynomial. The second removes it, and leaves an ASSERT if it may fail.
Poly overflow_subject(Ranges *ranges, const IrInst *check, Interval *allowed);
void overflow_resolve(IrModule *module, Ranges *ranges, IrInst *check);

// Reports each `out` parameter of `main` that nothing writes. Device code has been inlined, and
// dead branches are gone.
void pass_refuse_unwritten_outputs(const IrModule *module, Diagnostics *diags);

// Folds constants and branches, merges repeated computations, turns cheap branches into selects
// and hoists what does not change out of loops.
void pass_simplify(IrModule *module, IrFunc *func);

// The same, except that arithmetic on floats runs only where it did. The derivative of a value
// that is computed and then dropped has to be guarded against NaN.
void pass_simplify_in_place(IrModule *module, IrFunc *func);

// Removes what has no effect and no use, results of branches and carried values included.
void pass_remove_dead(IrModule *module, IrFunc *func);

// pass_simplify, then pass_remove_dead.
void pass_tidy(IrModule *module, IrFunc *func);

// In a kernel, fuses each product that may stay unrounded into its sum, unless `is_strict`. Either
// way no product is left with that mark. The caller tidies.
void pass_contract(IrModule *module, IrFunc *func, bool is_strict);

// In device code, replaces each local array that only holds constants by a table; see IrArrayType.
void pass_find_tables(IrModule *module, IrFunc *func);

// Makes plain loads of the atomic ones from a buffer that their kernel does not write.
void pass_relax_atomic_loads(IrModule *module);

// Answers every FRAME_SWAPS, and notes the reason in its IrFramePair.
void pass_settle_pairs(IrModule *module);

// Gives a canvas without axes the size that the loops which write it show, if they show one.
void pass_size_canvases(IrModule *module);

// Answers every TAKES_FORM, and removes the functions and kernels of the other forms.
void pass_choose_method_forms(IrModule *module, MethodForm form);

// Sets IrInst.transfer. No later pass may change host code.
void pass_share_transfers(IrModule *module);

// Sets FACT_IS_OVERWRITTEN. It takes launches, whose checks have been waived.
void pass_skip_zeroing(IrModule *module);

// Sets IrInst.waived, FACT_NOT_NEGATIVE and max_trips, and resolves the checks for overflow. In a
// whole program, no other host launches a `gpu fn`, so the shapes of its launches count too.
void pass_waive_checks(IrModule *module, bool is_whole_program);

// In a kernel, unrolls the loops whose neighbouring iterations repeat much of each other's work.
void pass_share_iterations(IrModule *module, IrFunc *func);

// For `grad`, in device code: unrolls each long innermost loop of constant trips by four in the
// same way, whatever its iterations share, and simplifies in place. Gives whether there was one.
bool pass_group_iterations(IrModule *module, IrFunc *func);

// Sets IrKernel.extent.
void pass_find_extents(IrModule *module);

// Gives each `forall` a function of its own and replaces it by a launch.
void pass_outline(IrModule *module);

// Refuses a `gpu fn` that has too many parameters, and a `forall` that would have once outlined.
void pass_limit_kernel_inputs(const IrModule *module, Diagnostics *diags);

// For the function of a kernel: removes loads of what it has already read from shared memory,
// or from buffers. Those must still have one handle each.
void pass_reuse_loads(IrModule *module, IrFunc *func, Space space);

// For the function of a kernel: a store that ends both arms of a branch moves behind it.
void pass_join_stores(IrModule *module, IrFunc *func);

// Shortens the lives of indices and conditions. It comes after the last tidying.
void pass_sink_arithmetic(IrModule *module, IrFunc *func);

// Gives a `forall` an axis for each part of a flat variable, and for inner loops whose trips are
// independent; see passes/axes.h. It takes launches, whose hosts must be gpuc's own.
void pass_add_axes(IrModule *module);

// Makes `gpu` regions keep the digits of the floats that they do not write. It takes launches, and
// comes last, since no other pass knows that marks belong with their stores.
void pass_track_writes(IrModule *module);

#endif
