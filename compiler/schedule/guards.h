// A *guard* is an `if` that holds all the rest of an iteration, as one that follows `return if c`
// does. Where threads work together, an iteration that fails its guard is like one that does not
// exist: its thread comes to every barrier, and has no effects.
#ifndef SCHEDULE_GUARDS_H
#define SCHEDULE_GUARDS_H

#include "schedule/schedule.h"

// What the instruction guards, or null if it is no guard.
const IrRegion *guard_region(const IrInst *inst);

// A guard that compares the variables of the first two axes, and so leaves a triangle.
typedef struct {
    uint32_t low; // the axis whose variable must be the less, or no greater
    uint32_t high;
} Triangle;

bool guard_is_triangular(const Shader *s, const IrInst *guard, Triangle *triangle);

// The instruction of the function's top level that is `inst`, or holds it.
IrInst *guard_outermost(IrInst *inst);

// Puts the guarded code in the place of the guard, and gives the condition under which it ran.
// `condition` stands for the guard's operand.
IrValue *guard_dissolve(IrModule *module, IrInst *guard, IrValue *condition);

// Whether the running iteration of a staged tile is within the dispatch.
IrValue *guard_test_existence(const Shader *s, const Schedule *schedule, IrBuilder *b);

// Has one instruction run only if `condition` holds, and give zeros otherwise.
void guard_one(IrModule *module, IrInst *inst, IrValue *condition);

// The same for each from `first` up to `end` that could do harm.
void guard_each(IrModule *module, IrInst *first, const IrInst *end, IrValue *condition);

// Has the code from `first` up to `end` run only if `condition` holds. Nothing later uses its
// values.
void guard_all(IrModule *module, IrInst *first, IrInst *end, IrValue *condition);

// The same up to the end of the iteration.
void guard_the_rest(const Shader *s, IrInst *first, IrValue *condition);

#endif
