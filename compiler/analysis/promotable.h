// Which loops keep a small local array out of registers. A driver can give each element a register
// only if every index is a constant, and puts the array in slow memory otherwise.
#ifndef ANALYSIS_PROMOTABLE_H
#define ANALYSIS_PROMOTABLE_H

#include "ir/ir.h"

// The loops of constant trips that must be unrolled fully, for each private array of at most
// `most_words` whose indices would all be constants then. A loop is listed once.
IrInsts promotable_find_loops(Arena *arena, const IrRegion *body, uint64_t most_words);

bool promotable_lists(const IrInsts *loops, const IrInst *loop);

#endif
