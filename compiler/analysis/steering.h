// Which of a kernel's arguments steer it: decide where it reaches into memory, whether it does, or
// how often a loop runs.
#ifndef ANALYSIS_STEERING_H
#define ANALYSIS_STEERING_H

#include "ir/ir.h"

// One for each parameter of `func`. An array steers if its contents may.
bool *steering_find(Arena *arena, const IrFunc *func);

#endif
