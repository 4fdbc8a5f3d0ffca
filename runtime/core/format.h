// What the compiler, which writes floats into source text, shares with gpuc_format_value.
#ifndef CORE_FORMAT_H
#define CORE_FORMAT_H

#include "gpuc.h"

// The number digits / 10^places.
typedef struct {
    uint64_t digits;
    int places;
} ShortestDecimal;

// The fewest digits that read back as this positive, finite value of a float type.
ShortestDecimal format_shortest(gpuc_type type, double value);

#endif
