// Which accesses two threads of one block can make with no barrier between them.
//
// Barriers, and the branches and loops that hold one, cut each region into stretches. All threads
// of a block take the same way through those, so it is enough to follow one.
#ifndef PROVE_STRETCHES_H
#define PROVE_STRETCHES_H

#include "ir/ir.h"

typedef struct BarrierStretch BarrierStretch;

// One way for two threads to be between the same two barriers.
typedef struct {
    // The threads are in the same trip of this loop and of those around it. It may be null.
    const IrInst *in_step;
    // Unless null, the loop just inside that one of which they are in different trips.
    const IrInst *wraps;
    bool is_next_trip;      // the trips are consecutive
    bool second_is_earlier; // the second access is in the earlier trip
} Meeting;

typedef VEC(Meeting) Meetings;

// The BarrierStretch of each access in a kernel's body, by the instruction's address.
Map stretches_find(Arena *arena, const IrRegion *body);

// None if a barrier always comes between the two.
Meetings stretches_meet(Arena *arena, const BarrierStretch *first, const BarrierStretch *second);

#endif
