// Rewrites of one loop, for shader_unroll_loops. After each, uses of its results are to be
// resolved.
#ifndef EMIT_LOOPS_H
#define EMIT_LOOPS_H

#include "emit/shader.h"

bool loop_can_idle(const IrInst *loop);

// Gives the loop FACT_IDLES, and this many rounds between two tests.
void loop_make_idle(Shader *s, IrInst *loop, uint32_t rounds);

#endif
