// Loads or stores consecutive 32-bit words of a buffer in as few accesses as their alignment
// allows.
#ifndef SCHEDULE_WIDE_H
#define SCHEDULE_WIDE_H

#include "schedule/offsets.h"

typedef struct {
    IrValue *buffer;
    IrValue *element; // an index
    LowBits low_bits; // of that index
    int64_t first;    // in words, from the start of that element
    size_t count;
    bool is_store;
    IrValue **values; // given for a store; for a load, found, perhaps as the u32 with their bits
} Stretch;

uint32_t wide_words_in_element(const IrValue *buffer);

// The most words in one access: 1, 2, 4 or 8.
uint32_t wide_limit(const Shader *s);

void wide_move(Shader *s, IrBuilder *b, const Stretch *stretch);

#endif
