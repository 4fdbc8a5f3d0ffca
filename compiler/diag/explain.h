// The manual's entry for each diagnostic code, from the built-in copy of docs/diagnostics.md.
#ifndef DIAG_EXPLAIN_H
#define DIAG_EXPLAIN_H

#include <stdbool.h>

#include "base/arena.h"
#include "diag/codes.h"

// Takes any letter case, with or without `MER_`. False if there is no such code.
bool explain_find_code(const char *spelling, DiagCode *code);

// The code's section, as Markdown.
const char *explain_code(Arena *arena, DiagCode code);

// A line for each code, with the first line of its section.
const char *explain_all_codes(Arena *arena);

#endif
