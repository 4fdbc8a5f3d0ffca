// Automatic differentiation. grad.h is what its parts share.
#ifndef GRAD_DIFFERENTIATE_H
#define GRAD_DIFFERENTIATE_H

#include "diag/diag.h"
#include "ir/ir.h"

// Gives the function of each IrGradient its derivatives, or reports why it cannot.
void pass_differentiate(IrModule *module, Diagnostics *diags);

#endif
