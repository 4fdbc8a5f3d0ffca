// Shorthands for building plain IR, in which nothing is checked.
#ifndef IR_SHORTHAND_H
#define IR_SHORTHAND_H

#include "ir/build.h"

IrValue *plain_int(const IrBuilder *b, int64_t value);   // an i32
IrValue *plain_word(const IrBuilder *b, uint32_t value); // a u32

// A constant of the type of `like`.
IrValue *plain_integer_like(const IrBuilder *b, const IrValue *like, int64_t value);
IrValue *plain_float_like(const IrBuilder *b, const IrValue *like, double value);

// `left op constant`, for an integer or a float on the left.
IrValue *plain_with_integer(IrBuilder *b, IrOp op, IrValue *left, int64_t constant);
IrValue *plain_with_float(IrBuilder *b, IrOp op, IrValue *left, double constant);

// The same bits as an unsigned integer.
IrValue *plain_unsigned(IrBuilder *b, IrValue *integer);

IrValue *plain_is_nan(IrBuilder *b, IrValue *value);

// The bits of a value as u32 words, the low one first. A narrow value is widened to 32 bits.
typedef struct {
    uint32_t count;
    IrValue *at[2];
} PlainWords;

PlainWords plain_split(IrBuilder *b, IrValue *value);
IrValue *plain_join(IrBuilder *b, ScalarType type, PlainWords words); // of 32 or 64 bits

// An access to the first field of one element. The caller adds the values and results.
IrInst *plain_access(IrBuilder *b, IrOp op, IrValue *array, IrValue *index);

IrValue *plain_load(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field);
void plain_store(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field, IrValue *value);

// Gives what the field held.
IrValue *plain_compare_exchange(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field,
                                IrValue *expected, IrValue *value);

// A loop that carries `count` values, in three calls. After the first, `carried` holds the header's
// parameters and the builder is in the header; after the second it is in the body; after the third
// it is past the loop, and `carried` has gone from the next values to the results.
IrInst *plain_begin_loop(IrBuilder *b, IrValue **carried, size_t count);
void plain_loop_while(IrBuilder *b, IrInst *loop, IrValue *condition);
void plain_end_loop(IrBuilder *b, IrInst *loop, IrValue *again, IrValue **carried);

#endif
