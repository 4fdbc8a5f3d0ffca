// Checks the rules of ir/ir.h.
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "ir/ir.h"

// Gives null, or the first rule that the module breaks.
const char *ir_verify_module(const IrModule *module);

// Every pipeline calls this after each of its steps. It dumps and verifies the module as the
// module's watch asks.
void ir_finish_step(IrModule *module, const char *step);

#endif
