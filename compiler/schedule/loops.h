// Rewrites of one loop, for shader_unroll_loops. After each, uses of its results are to be
// resolved.
#ifndef SCHEDULE_LOOPS_H
#define SCHEDULE_LOOPS_H

#include "legalize/shader.h"

bool loop_can_idle(const IrInst *loop);

// Gives the loop FACT_PREDICATED, and this many rounds between two tests.
void loop_make_idle(Shader *s, IrInst *loop, uint32_t rounds);

#endif
