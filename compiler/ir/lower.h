// Builds the IR of a checked program.
#ifndef IR_LOWER_H
#define IR_LOWER_H

#include "check/check.h"
#include "ir/ir.h"

// Null if the program passes one of the limits of base/limits.h, which is reported.
IrModule *lower_program(Arena *arena, Diagnostics *diags, const Program *program);

#endif
