// The proofs that decide whether a program is accepted.
#ifndef PROVE_PROVE_H
#define PROVE_PROVE_H

#include "diag/diag.h"
#include "ir/ir.h"

// Proves each `forall` and `gpu fn` free of races and each barrier uniform, or reports why not, and
// warns of overruns. Adds the checks of run-time sizes that a proof needs, and cuts a `forall`
// whose iterations all do the same down to one.
void pass_prove(IrModule *module, Diagnostics *diags);

// Warns of the types in device code that not every device has: once, at the first use of any.
void features_warn(const IrModule *module, Diagnostics *diags);

// A search for the scalar types that code uses. The sets have a bit for each ScalarType.
typedef struct {
    unsigned wanted;
    unsigned found;
    ScalarType first; // of those found, the earliest in the source
    Span first_span;
} TypeSearch;

// Looks at the values, which are used at `span`, and at the fields of those on the device.
void features_search(TypeSearch *search, const IrValues *values, Span span);

static inline const char *array_name(const IrValue *array)
{
    return array->name ? array->name : "array";
}

#endif
