// One of the ways in which schedule_unroll rewrites a loop.
#ifndef SCHEDULE_PREDICATE_H
#define SCHEDULE_PREDICATE_H

#include "legalize/shader.h"

// Gives the loop FACT_PREDICATED, and this many iterations between two tests. It must hold nothing
// with an effect or a check. Uses of its results are then to be resolved.
void predicate_loop(Shader *s, IrInst *loop, uint32_t factor);

#endif
