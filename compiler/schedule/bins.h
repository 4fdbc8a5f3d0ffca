// Small arrays of integers that many iterations update, in a copy that is cheap to reach: one for
// each group in shared memory, or one for each thread, as the tuning says.
#ifndef SCHEDULE_BINS_H
#define SCHEDULE_BINS_H

#include "legalize/shader.h"

IrValue *bins_declare(const Shader *s, IrBuilder *b, ScalarType type, uint32_t count,
                      const char *name);

// A loop in which the owners of a copy visit each of its `count` places once, between them. Every
// thread must come to it. Shared memory has barriers before and after.
IrInst *bins_begin_visit(const Shader *s, IrBuilder *b, uint32_t count, IrValue **place);
void bins_end_visit(const Shader *s, IrBuilder *b, IrInst *visit);

// Gives what the place held.
IrValue *bins_update(IrBuilder *b, IrValue *bins, IrValue *place, AtomicOp op, IrValue *value);

// Sends the atomic operations on Shader.tallies to copies, which it adds to the buffers at the end.
// The iterations have been mapped.
void bins_stand_in_for_tallies(Shader *s);

#endif
