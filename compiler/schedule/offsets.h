// Finds the integers of a shader that differ by a constant, as neighbouring indices do.
#ifndef SCHEDULE_OFFSETS_H
#define SCHEDULE_OFFSETS_H

#include "legalize/shader.h"

// What is known of a number's alignment: its lowest `count` bits are those of `bits`.
typedef struct {
    uint32_t count;
    uint32_t bits;
} LowBits;

LowBits low_bits_of(int64_t number);
LowBits low_bits_sum(LowBits x, LowBits y);
LowBits low_bits_product(LowBits x, LowBits y);

// How many of the lowest are known to be zero.
uint32_t low_bits_zeros(LowBits x);

// A 32-bit integer as `base + offset`, wrapping. Equal numbers for `base` stand for equal values.
typedef struct {
    uint32_t base; // 0 stands for zero
    uint32_t offset;
    LowBits low_bits; // of the sum
} Offset;

typedef struct {
    const Shader *shader;
    Offset *known; // for each value; zeroed for one that is only itself
    Map bases;
    uint32_t base_count;
} OffsetTable;

OffsetTable offsets_find(const Shader *s);

// `value` is a constant, or existed at offsets_find.
Offset offsets_of(const OffsetTable *offsets, const IrValue *value);

#endif
