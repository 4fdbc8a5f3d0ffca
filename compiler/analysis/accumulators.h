// Finds the plain accumulators of a loop: the carried values into which it only folds terms, as in
// `s += e`, and which it does not otherwise look at. The terms can be folded in any order.
#ifndef ANALYSIS_ACCUMULATORS_H
#define ANALYSIS_ACCUMULATORS_H

#include "ir/ir.h"

// Whether the carried value is one. `op` becomes ADD, which stands for SUB too, or MIN, MAX, AND,
// OR or XOR. Terms may be folded in under conditions, and in inner loops.
bool loop_accumulates(const IrInst *loop, size_t position, IrOp *op);

// Whether the carried value is a running total, as in `e = a[i]; b[i] = s; s += e`. Each trip
// combines it with one term, by ADD, MUL, MIN, MAX, AND, OR or XOR, and has that term before it
// looks at the total. So all the totals follow from the terms by a scan. Gives the instruction that
// combines them, or null.
const IrInst *loop_running_total(const IrInst *loop, size_t position);

// A search for the first or the last extreme, as in `if e > best` over `best = e` and `at = k`.
// Parts of the loop can be searched apart, and their winners compared, with exactly the same
// result.
typedef struct {
    const IrInst *test; // an LT or LE between the key and a term
    size_t key;         // among the carried values
    uint32_t kept;      // a bit for each that takes a new value if the test holds, the key included
} ExtremeSearch;

// Whether the loop has one, and does not otherwise look at what it keeps. It carries at most 32.
bool loop_finds_extreme(const IrInst *loop, ExtremeSearch *search);

#endif
