// Decides whether two accesses in a `forall` can reach one element from different iterations.
#ifndef PROVE_COLLISION_H
#define PROVE_COLLISION_H

#include "analysis/ranges.h"
#include "prove/system.h"

typedef struct {
    const IrInst *inst;
    size_t axes;
    Poly indices[MAX_AXES];
    Poly sizes[MAX_AXES];
    const Fact *path; // what holds where it runs
} Access;

// Each function needs `ranges` to be at the end of the `forall`, and works in its scratch arena.
// The caller sets the limit on the work of its facts.

// Whether they cannot, whatever the run-time sizes.
bool collision_is_impossible(Ranges *ranges, const Access *a, const Access *b);

// Whether they cannot, unless one of the cases that this adds holds. The host can test those, and
// they leave launches of a useful size to pass.
bool collision_is_avoidable(Ranges *ranges, const Access *a, const Access *b, Cases *cases);

typedef struct {
    int64_t variables[MAX_FORALL_AXES];
} Iteration;

// Two iterations in which they seem to collide. Only running them can tell.
bool collision_suspects(Ranges *ranges, const Access *a, const Access *b, Iteration suspects[2]);

#endif
