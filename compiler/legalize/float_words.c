// The math library takes an f64 apart into words, since a GPU may lack 64-bit integers. A vector of
// words is half as long as the floats', so on the CPU device each trip between the two moves
// numbers across lanes. This puts an f64 together in 64 bits, from words that stay where they were.
#include "legalize/shader.h"

static IrValue *masked_bits(IrBuilder *b, const IrInst *word, uint64_t mask)
{
    IrValue *bits = ir_bitcast(b, SCALAR_U64, ir_operand(word, 0));
    return ir_binary_int(b, IR_AND, bits, (int64_t)mask);
}

// Whether it does to the high halves of 64-bit numbers, whose low halves are zero, what it does to
// words.
static bool works_in_place(IrOp op)
{
    return op == IR_AND || op == IR_OR || op == IR_XOR || op == IR_ADD || op == IR_SUB;
}

static bool starts_from_high_word(const IrValue *word)
{
    const IrInst *inst = word->inst;
    while (inst && works_in_place(inst->op))
        inst = ir_operand(inst, 0)->inst;
    return inst && inst->op == IR_HIGH_WORD;
}

static IrValue *as_high_half(IrBuilder *b, IrValue *word)
{
    const IrInst *inst = word->inst;
    if (!starts_from_high_word(word))
        return ir_binary_int(b, IR_SHL, ir_cast(b, SCALAR_U64, word), 32);
    if (inst->op == IR_HIGH_WORD)
        return masked_bits(b, inst, (uint64_t)UINT32_MAX << 32);
    IrValue *left = as_high_half(b, ir_operand(inst, 0));
    return ir_binary(b, inst->op, left, as_high_half(b, ir_operand(inst, 1)));
}

static IrValue *as_low_half(IrBuilder *b, IrValue *word)
{
    const IrInst *inst = ir_defined_by(word, IR_LOW_WORD);
    return inst ? masked_bits(b, inst, UINT32_MAX) : ir_cast(b, SCALAR_U64, word);
}

static void join_words(Shader *s, IrBuilder *b, IrInst *inst)
{
    (void)s;
    if (inst->op != IR_FROM_WORDS)
        return;
    IrValue *low = as_low_half(b, ir_operand(inst, 0));
    IrValue *bits = ir_binary(b, IR_OR, low, as_high_half(b, ir_operand(inst, 1)));
    shader_replace(inst, ir_bitcast(b, SCALAR_F64, bits));
}

void legalize_float_words(Shader *s)
{
    shader_rewrite(s, join_words);
}
