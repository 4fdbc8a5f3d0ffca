// The order of the passes over a whole program. target/kernel.c continues it for each kernel.
#ifndef DRIVER_PIPELINE_H
#define DRIVER_PIPELINE_H

#include "diag/diag.h"
#include "ir/ir.h"

// Takes a module from lowering as far as `gpuc check` goes. No option reaches these passes, so none
// can change what they accept.
void pipeline_prove(IrModule *module, Diagnostics *diags);

// Takes an accepted module on to what the back ends need: each kernel is a function.
void pipeline_prepare(IrModule *module, bool fuse);

#endif
