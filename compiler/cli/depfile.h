// `--depfile`: tells make or ninja which sources an emitted file came from.
#ifndef CLI_DEPFILE_H
#define CLI_DEPFILE_H

#include "diag/source.h"

// Gives null, or what went wrong.
const char *depfile_write(Arena *arena, const char *path, const char *target,
                          const Sources *sources);

#endif
