// The steps of pass_defer_totals.
//
// Only code that runs about as often as a launch handles futures, since an operation on one costs
// tens of nanoseconds. So a loop or a function without launches is given plain numbers.
#ifndef FUTURES_DEFERRAL_H
#define FUTURES_DEFERRAL_H

#include "ir/build.h"

// An element of a reduction's target, which is a cell only for the length of its launch.
typedef struct {
    IrValue *handle;
    IrInst *store; // of its first value; null for zero
    IrInsts loads;
} DeferredTotal;

typedef VEC(DeferredTotal) DeferredTotals;

typedef struct {
    IrModule *module;
    Arena arena;
    bool *launches;  // by IrFunc.id: whether a call may
    bool *is_root;   // likewise: whether the runtime calls it, with plain numbers
    IrInsts *calls;  // likewise
    uint32_t *uses;  // by IrValue.id
    bool *is_future; // likewise
    Map totals;      // of each LAUNCH that defers them
} Deferral;

// ---- survey.c ----------------------------------------------------------------------------------

// Fills in all but the last two fields. A host instruction's `scratch` then says whether it may
// launch.
void deferral_survey(Deferral *d);

// The outermost loop around `inst` that launches nothing, or null.
IrInst *deferral_plain_loop(const IrInst *inst);

bool deferral_takes_type(ScalarType type);

// False if futures have no such operation.
bool deferral_operation(const IrInst *inst, gpuc_future_op *op);

// Whether the operand of a LAUNCH may be a future.
bool deferral_may_pass(Deferral *d, const IrInst *launch, size_t position);

// ---- totals.c ----------------------------------------------------------------------------------

// Fills in Deferral.totals, and makes their loads futures. Gives whether there are any.
bool deferral_find_totals(Deferral *d);

// Null unless the launch defers its totals.
const DeferredTotals *deferral_totals_of(const Deferral *d, const IrInst *launch);

// ---- spread.c ----------------------------------------------------------------------------------

// Makes futures of the values that follow from futures.
void deferral_spread(Deferral *d);

// Turns branches on futures into selects, and inlines small helpers that take them. If that changes
// anything, it gives true, and the survey is out of date.
bool deferral_expose(Deferral *d);

// ---- checks.c ----------------------------------------------------------------------------------

typedef struct {
    bool fails_if;  // the value of the condition
    IrValue *shown; // may be null
    Span span;
    gpuc_complaint complaint;
} DeferredCheck;

// Whether it is an IF that only faults, and may do so late. Its condition has been rewritten.
bool deferral_check(Arena *arena, const IrInst *inst, DeferredCheck *check);

// ---- rewrite.c ---------------------------------------------------------------------------------

void deferral_rewrite(Deferral *d);

#endif
