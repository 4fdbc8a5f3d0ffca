// Loads or stores consecutive 32-bit words of an array in as few accesses as their alignment
// allows. A wide access goes to an array of vectors: a View of a buffer, or one that takes the
// place of a shared array.
#ifndef SCHEDULE_WIDE_H
#define SCHEDULE_WIDE_H

#include "analysis/affine.h"
#include "schedule/schedule.h"

typedef struct {
    IrValue *array;
    IrValue *vectors; // null, or what has taken its place
    IrValue *element; // an index
    LowBits low_bits; // of the number of that element's first word
    int64_t first;    // in words, from the start of that element
    size_t count;
    uint32_t width; // the most words in one access
    bool is_store;
    IrValue **values; // given for a store; for a load, found, perhaps as the u32 with their bits
} Stretch;

uint32_t wide_words_in_element(const IrValue *array);

// Declares vectors of so many words, to hold what a shared array of 32-bit numbers does.
IrValue *wide_declare_shared(IrModule *module, const IrValue *array, uint32_t words);

// The most words, up to its width, that every access for the stretch can have.
uint32_t wide_common_width(const Stretch *stretch);

void wide_move(Shader *s, const Schedule *schedule, IrBuilder *b, const Stretch *stretch);

#endif
