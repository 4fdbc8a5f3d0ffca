// What a kernel's function does with the arrays that it is given.
#ifndef ANALYSIS_ARRAY_USES_H
#define ANALYSIS_ARRAY_USES_H

#include "ir/ir.h"

typedef struct {
    bool loaded;
    bool stored;
    bool atomic;
    bool reduced;
    bool written;      // in any of the last three ways
    ArithOp reduction; // if it is `reduced`
    uint64_t length;   // its elements, or 0 unless that is a constant
} ArrayUse;

// One for each parameter of `func`.
const ArrayUse *array_uses_find(Arena *arena, const IrFunc *func);

#endif
