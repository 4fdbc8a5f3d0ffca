// What the compiler, which reads formats and writes floats into source text, shares with
// gpuc_format_value.
#ifndef CORE_FORMAT_H
#define CORE_FORMAT_H

#include "gpuc.h"

// A gpuc_format without its type, and with its flags apart from its counts.
typedef struct {
    int width;     // 0 for none
    int precision; // negative for none
    bool has_zeros;
    bool has_exponent;
} FormatSpec;

FormatSpec format_unpack(gpuc_format format);
gpuc_format format_pack(gpuc_type type, FormatSpec spec);

// Reads what follows the colon of a hole, such as `08.3e`. A text without a colon gives no format.
FormatSpec format_read(const char *colon);

// The number digits / 10^places.
typedef struct {
    uint64_t digits;
    int places;
} ShortestDecimal;

// The fewest digits that read back as this positive, finite value of a float type.
ShortestDecimal format_shortest(gpuc_type type, double value);

#endif
