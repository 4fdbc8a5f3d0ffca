// Value numbering: two values that get one number are equal wherever both exist.
//
// This is the one definition of when two operations are the same. Its users differ in the numbers
// that they give the operands: simplifying uses the values themselves, affine.h their polynomials,
// and fusion numbers that span the host's code and its kernels.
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

// What a key stands for. It is the low byte of the key's first word.
typedef enum {
    KEY_CONSTANT,
    KEY_OPERATION,
    KEY_POLYNOMIAL,
    KEY_VARIABLE, // of a `forall`
    KEY_PLACE,    // in an array
    KEY_CHECK,    // of an index
    KEY_PATH,     // through branches
} KeyKind;

Number numbering_of_key(Numbering *n, const void *key, size_t size);

#define numbering_key(n, ...) \
    numbering_of_key(n, (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}))

// The key of an instruction without effects. The caller fills in the numbers of its operands.
typedef struct {
    uint32_t operation;
    Number operands[3];
} OperationKey;

static inline OperationKey numbering_operation_key(const IrInst *inst, Side side)
{
    uint32_t operation = KEY_OPERATION | inst->op << 8 | ir_result(inst)->type << 16 | side << 24;
    if (inst->op == IR_THREAD)
        return (OperationKey){operation, {inst->thread.value, inst->thread.axis}};
    // A product that may stay unrounded is another value than one that has a name.
    uint32_t is_unrounded = (inst->facts & FACT_MAY_STAY_UNROUNDED) != 0;
    return (OperationKey){operation | ir_operand(inst, 0)->type << 25 | is_unrounded << 31, {0}};
}

// ---- Numbers that are kept in `scratch` --------------------------------------------------------
//
// The caller defines values in program order.

Number numbering_of(Numbering *n, const IrValue *value);

// Numbers the instruction's results, and the parameters of its regions.
void numbering_define(Numbering *n, const IrInst *inst, Side side);

// Gives each value a number of its own.
void numbering_define_unknown(Numbering *n, const IrValues *values);

#endif
