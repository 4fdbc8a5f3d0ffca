// The IR as text, for people and for tests.
#ifndef IR_PRINT_H
#define IR_PRINT_H

#include "ir/ir.h"

const char *ir_print_module(const IrModule *module);
const char *ir_print_func(const IrModule *module, const IrFunc *func);

#endif
