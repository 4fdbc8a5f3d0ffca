// Checks the rules that ir/ir.h states. A violation is a bug in the compiler, never in a program.
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "ir/ir.h"

// Null if all is well, else a description of the first violation.
const char *ir_verify_module(const IrModule *module);
const char *ir_verify_func(const IrModule *module, const IrFunc *func);

#endif
