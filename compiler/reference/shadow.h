// Finds races by remembering, for each number in an array, who has used it during this launch.
//
// Groups run one after another, and barriers cut a group's run into epochs. Two uses are ordered if
// one thread makes both, or if they lie in different epochs of one group. So of each kind of use it
// is enough to keep the oldest that is not ordered before the latest: if a future use races with
// any, it races with that one. Warp operations interleave the threads of an epoch, and then the
// oldest may be the future user's own, so a second one is kept.
#ifndef REFERENCE_SHADOW_H
#define REFERENCE_SHADOW_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef enum {
    USE_READ,
    USE_WRITE,
    USE_ATOMIC,
    USE_COUNT
} MemoryUse;

// Names one instruction as run by one thread in one epoch. Each epoch has a range of marks above
// those of the epochs before it, and each of its threads has a part of that range. Zero is nobody.
typedef uint64_t ShadowMark;

// Where the running thread stands among the marks.
typedef struct {
    ShadowMark group; // the first marks of its group, of its epoch, and of itself
    ShadowMark epoch;
    ShadowMark thread;
    uint64_t marks_per_thread;
    bool interleaved;
} Clock;

// Memory is taken a page at a time, as locations are first used.
typedef struct {
    Arena *arena;
    size_t locations;
    bool is_shared; // each group has the memory to itself
    ShadowMark ***tables[USE_COUNT][2];
} Shadow;

typedef struct {
    ShadowMark mark; // zero if there is no race
    MemoryUse use;
} Rival;

// Records a use, and gives an earlier one that it races with. A write that `changes_nothing` does
// not race with other writes.
Rival shadow_use(Shadow *shadow, const Clock *clock, size_t location, MemoryUse use,
                 ShadowMark mark, bool changes_nothing);

#endif
