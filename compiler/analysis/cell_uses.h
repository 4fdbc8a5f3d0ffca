// What host code does with the arrays in its cells.
#ifndef ANALYSIS_CELL_USES_H
#define ANALYSIS_CELL_USES_H

#include "ir/ir.h"

typedef enum {
    CELL_READ = 1 << 0,
    CELL_WRITTEN = 1 << 1,  // in place, so the cell keeps its memory
    CELL_REPLACED = 1 << 2, // by contents that owe nothing to the old ones, or by none
    CELL_GIVEN_UP = 1 << 3, // its memory may go elsewhere, as in a swap
} CellUse;

// The set of what `inst` may do with `cell`, without its regions. Of a call that is the set for the
// whole function, and always has CELL_READ. So CELL_REPLACED alone is a certainty.
unsigned cell_uses(Arena *arena, const IrInst *inst, const IrValue *cell);

static inline bool cell_may_change(Arena *arena, const IrInst *inst, const IrValue *cell)
{
    return cell_uses(arena, inst, cell) & ~(unsigned)CELL_READ;
}

#endif
