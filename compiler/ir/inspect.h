// Looks at IR without changing it: print.c writes it as text, and verify.c checks the rules of
// ir.h and ops.h.
#ifndef IR_INSPECT_H
#define IR_INSPECT_H

#include "ir/ir.h"

const char *ir_print_module(const IrModule *module);
const char *ir_print_func(const IrModule *module, const IrFunc *func);

// Gives null, or the first rule that the module breaks.
const char *ir_verify_module(const IrModule *module);

// Every pipeline calls this after each of its steps. It dumps and verifies the module as the
// module's watch asks.
void ir_finish_step(IrModule *module, const char *step);

#endif
