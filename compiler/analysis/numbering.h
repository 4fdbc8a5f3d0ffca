// Value numbering: two values that get one number are equal wherever both exist. It spans the
// host's code and its kernels, so that the indexes of two launches can be compared.
//
// A value's number is its `scratch`. The caller defines values in program order.
#ifndef ANALYSIS_NUMBERING_H
#define ANALYSIS_NUMBERING_H

#include "ir/ir.h"

// Never zero.
typedef uint32_t Number;

// Ready for use when all but the arena is zero.
typedef struct {
    Arena *arena;
    Map by_key;
    Number last;
} Numbering;

// What a key stands for. It is the key's first word.
typedef enum {
    KEY_CONSTANT,
    KEY_OPERATION,
    KEY_VARIABLE, // of a `forall`
    KEY_PLACE,    // in an array
    KEY_CHECK,    // of an index
    KEY_PATH,     // through branches
} KeyKind;

Number numbering_of_key(Numbering *n, const uint32_t *words, size_t count);

#define numbering_key(n, ...)                            \
    numbering_of_key(n, (const uint32_t[]){__VA_ARGS__}, \
                     sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

Number numbering_of(Numbering *n, const IrValue *value);

// Numbers the instruction's results, and the parameters of its regions.
void numbering_define(Numbering *n, const IrInst *inst, Side side);

// Gives each value a number of its own.
void numbering_define_unknown(Numbering *n, const IrValues *values);

#endif
