// What a kernel's function does with the arrays that it is given.
#ifndef TARGET_INTERFACE_H
#define TARGET_INTERFACE_H

#include "ir/ir.h"

typedef struct {
    bool read;
    bool written;
    gpuc_reduce_op reduction; // if it is a reduction's target
} ArrayUse;

// One for each parameter of `func`.
const ArrayUse *interface_array_uses(Arena *arena, const IrFunc *func);

#endif
