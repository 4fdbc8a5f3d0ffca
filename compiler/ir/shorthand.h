// Shorthands for the code that passes write: constants, words, unchecked accesses and loops.
#ifndef IR_SHORTHAND_H
#define IR_SHORTHAND_H

#include "ir/build.h"

IrValue *ir_i32(const IrBuilder *b, int64_t value);  // an i32
IrValue *ir_u32(const IrBuilder *b, uint32_t value); // a u32

// A constant of the type of `like`.
IrValue *ir_integer_like(const IrBuilder *b, const IrValue *like, int64_t value);
IrValue *ir_float_like(const IrBuilder *b, const IrValue *like, double value);

// `left op constant`, for an integer or a float on the left.
IrValue *ir_binary_int(IrBuilder *b, IrOp op, IrValue *left, int64_t constant);
IrValue *ir_binary_float(IrBuilder *b, IrOp op, IrValue *left, double constant);

// The same bits as an unsigned integer.
IrValue *ir_as_unsigned(IrBuilder *b, IrValue *integer);

IrValue *ir_test_nan(IrBuilder *b, IrValue *value);

// `lane` is null unless it is a shuffle.
IrValue *ir_warp(IrBuilder *b, WarpOp op, IrValue *value, IrValue *lane);

// An EXACT with a result, or a constant if the operands are and it fits. `right` may be null.
IrValue *ir_exact(IrBuilder *b, IrOp op, IrValue *left, IrValue *right);

void ir_assert_no_overflow(IrBuilder *b, IrValue *fits);

// The bits of a value as u32 words, the low one first. A narrow value is widened to 32 bits.
typedef struct {
    uint32_t count;
    IrValue *at[2];
} IrWords;

IrWords ir_split_words(IrBuilder *b, IrValue *value);
IrValue *ir_join_words(IrBuilder *b, ScalarType type, IrWords words); // of 32 or 64 bits

// An unchecked access with one axis, in device code. The caller adds the values and results.
IrInst *ir_flat_access(IrBuilder *b, IrOp op, IrValue *array, IrValue *index);

IrValue *ir_flat_load(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field);
void ir_flat_store(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field, IrValue *value);

// These give what the field held.
IrValue *ir_flat_atomic(IrBuilder *b, AtomicOp op, IrValue *array, IrValue *index, IrValue *value);
IrValue *ir_flat_compare_exchange(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field,
                                  IrValue *expected, IrValue *value);

// A loop that carries `count` values, in three calls. After the first, `carried` holds the header's
// parameters and the builder is in the header; after the second it is in the body; after the third
// it is past the loop, and `carried` has gone from the next values to the results.
IrInst *ir_begin_loop(IrBuilder *b, IrValue **carried, size_t count);
void ir_loop_while(IrBuilder *b, IrInst *loop, IrValue *condition);
void ir_end_loop(IrBuilder *b, IrInst *loop, IrValue *again, IrValue **carried);

// In device code, runs both arms of an IF, and gives its results selects as their successors.
void ir_flatten_branch(IrModule *module, IrInst *branch);

#endif
