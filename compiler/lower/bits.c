// Counts and reverses the bits of any integer. The IR does that for a u32 alone, as devices do.
#include "lower/lowering.h"

static IrValue *of_one_word(IrBuilder *b, IrOp op, IrValue *value)
{
    int64_t bits = scalar_bits(value->type), spare = 32 - bits;
    IrValue *word = ir_cast(b, SCALAR_U32, ir_as_unsigned(b, value));
    if (op == IR_TRAILING_ZEROS && spare > 0)
        word = ir_binary_int(b, IR_OR, word, (int64_t)1 << bits);
    IrValue *result = ir_unary(b, op, word);
    if (op == IR_LEADING_ZEROS || op == IR_REVERSE_BITS)
        return ir_binary_int(b, op == IR_LEADING_ZEROS ? IR_SUB : IR_SHR, result, spare);
    return result;
}

// Zeros go on into the second word if they fill the first.
static IrValue *join_counts(IrBuilder *b, IrOp op, IrValue *low, IrValue *high)
{
    IrValue *both = ir_binary(b, IR_ADD, low, high);
    if (op == IR_POPCOUNT)
        return both;
    IrValue *first = op == IR_LEADING_ZEROS ? high : low;
    return ir_select(b, ir_binary_int(b, IR_LT, first, 32), first, both);
}

static IrValue *of_two_words(IrBuilder *b, IrOp op, IrValue *value)
{
    IrWords words = ir_split_words(b, value);
    IrValue *low = ir_unary(b, op, words.at[0]), *high = ir_unary(b, op, words.at[1]);
    return op == IR_REVERSE_BITS ? ir_join_words(b, value->type, (IrWords){2, {high, low}})
                                 : join_counts(b, op, low, high);
}

// The device's `int` gives the host's answer: it counts as 64 bits, whose upper half is its sign.
static IrValue *of_device_int(IrBuilder *b, IrOp op, IrValue *value)
{
    IrValue *of_sign =
        ir_select(b, ir_binary_int(b, IR_LT, value, 0), ir_unary(b, op, ir_u32(b, UINT32_MAX)),
                  ir_unary(b, op, ir_u32(b, 0)));
    return join_counts(b, op, of_one_word(b, op, value), of_sign);
}

IrValue *lower_bits(Lowerer *l, const Expr *expr, IrValue *value)
{
    IrBuilder *b = &l->b;
    IrOp op = (IrOp)expr->op;
    bool is_int = type_is_unsized(type_component(expr_operand(expr, 0)->type));
    IrValue *result = scalar_bits(value->type) == 64 ? of_two_words(b, op, value)
                      : is_int                       ? of_device_int(b, op, value)
                                                     : of_one_word(b, op, value);
    return ir_cast(b, width_of(l, type_component(expr->type)), result);
}
