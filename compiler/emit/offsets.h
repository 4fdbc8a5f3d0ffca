// Finds the integers of a shader that differ by a constant, as neighbouring indices do.
#ifndef EMIT_OFFSETS_H
#define EMIT_OFFSETS_H

#include "emit/shader.h"

typedef enum {
    PARITY_UNKNOWN,
    PARITY_EVEN,
    PARITY_ODD,
} Parity;

// A 32-bit integer as `base + offset`, wrapping. Equal numbers for `base` stand for equal values.
typedef struct {
    uint32_t base; // 0 stands for zero
    uint32_t offset;
    Parity parity; // of the sum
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

Parity parity_after_adding(Parity parity, int64_t amount);

#endif
