// Warns of the types in device code that not every device has.
#ifndef PROVE_FEATURES_H
#define PROVE_FEATURES_H

#include "diag/diag.h"
#include "ir/ir.h"

// One warning for the whole program, at the first use, naming every such type.
void features_warn(const IrModule *module, Diagnostics *diags);

#endif
