// Gives the backward sweep the values that the function computed on its way forward.
//
// The backward sweep *mirrors* the function: a branch for each branch, and for each loop one that
// takes the iterations from last to first. Outside loops a value is still at hand, once the
// branches around it have been made to yield it. In a loop, what follows from other values is
// computed again, counters included. The rest goes on the loop's *tape*, which has a record for
// each iteration.
#ifndef GRAD_TAPE_H
#define GRAD_TAPE_H

#include "grad/grad.h"

typedef struct TapeFrame TapeFrame;
typedef struct Tape Tape;

// A zeroed one is ready for tapes_begin.
typedef struct {
    Chain chain; // at the end of the backward sweep so far
    const Gradient *g;
    IrFunc *func;
    IrInst *sweep; // the branch whose first arm is the backward sweep
    TapeFrame *frame;
    VEC(Tape *) tapes;
    IrValues cells;  // on the host, to be freed at the end
    Map recalled;    // by value
    Map last_writes; // by handle
    IrValues wanted;
} Tapes;

// Starts the backward sweep at the end of `func`.
void tapes_begin(Tapes *t, const Gradient *g, IrFunc *func);

// A builder at the start of the function, for what both sweeps must see.
IrBuilder tapes_prologue(const Tapes *t);

// Storage for one `int`, which starts as `first`.
IrValue *tapes_counter(Tapes *t, int64_t first);
IrValue *counter_get(IrBuilder *b, IrValue *counter);
void counter_set(IrBuilder *b, IrValue *counter, IrValue *value);

// These move the builder into the mirror of an arm, and out again.
void tapes_enter_arm(Tapes *t, const IrRegion *arm, IrInst *mirror, size_t which);
void tapes_leave_arm(Tapes *t);

// Likewise. The mirror carries its counter alone at first.
IrInst *tapes_enter_loop(Tapes *t, IrInst *loop);
void tapes_leave_loop(Tapes *t);

// Makes the forward sweep record what has been recalled. Fails, and sets `*on_overflow`, as
// grad_reverse does.
bool tapes_finish(Tapes *t, IrRegion **on_overflow);

#endif
