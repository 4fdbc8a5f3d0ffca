// Builds the IR of a checked program.
#ifndef LOWER_LOWER_H
#define LOWER_LOWER_H

#include "check/check.h"
#include "check/type.h"
#include "ir/ir.h"

// Null if the program passes one of the limits of base/limits.h, which is reported.
IrModule *lower_program(Arena *arena, Diagnostics *diags, const Program *program);

// How a number, a vector or a struct of them lies in memory.
typedef struct {
    const IrField *fields; // one for each leaf
    uint32_t size;         // in a struct, where another field may follow a three-vector closely
    uint32_t stride;       // in an array
} ElementLayout;

ElementLayout lower_layout(Arena *arena, const Type *type, Widths widths);

#endif
