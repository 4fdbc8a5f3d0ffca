// What the passes that give a `forall` more axes share. The scheduler tiles and orders axes, so it
// can do most for a loop whose independent work is all in them.
#ifndef PASSES_AXES_H
#define PASSES_AXES_H

#include "ir/build.h"

enum {
    MIN_AXIS_LENGTH = 8 // a thinner one would leave lanes empty
};

// Whether the host can work out this integer of the launch's kernel.
bool axes_host_knows(const IrInst *launch, const IrValue *value);

// Works it out before the launch, as an i64.
IrValue *axes_on_host(IrModule *module, IrInst *launch, IrValue *value);

// Adds a last axis between these i64s of the host, and gives its variable.
IrValue *axes_add(IrModule *module, IrInst *launch, IrValue *start, IrValue *end);

// Each of these may add one axis, and gives whether it did.

// Takes the variable of this axis apart by its `/` and `%`.
bool axes_delinearize(IrModule *module, IrInst *launch, uint32_t axis);

// Turns inner loops with independent trips into an axis.
bool axes_collapse(IrModule *module, IrInst *launch);

#endif
