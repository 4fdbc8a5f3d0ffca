#include "ir/ops.h"

static const struct {
    const char *text;
    IrEffect effect;
    IrSides sides;
} OPS[] = {
// clang-format off
#define ARITH(name, text, ...) [IR_##name] = {text, EFFECT_NONE, ON_BOTH},
#define COMMON(name, text, effect) [IR_##name] = {text, EFFECT_##effect, ON_BOTH},
#define DEVICE(name, text, effect) [IR_##name] = {text, EFFECT_##effect, ON_DEVICE},
#define HOST(name, text, effect) [IR_##name] = {text, EFFECT_##effect, ON_HOST},
    ARITH_OPS(ARITH) IR_COMMON_OPS(COMMON) IR_DEVICE_OPS(DEVICE) IR_HOST_OPS(HOST)
    // clang-format on
};

const char *ir_op_name(IrOp op)
{
    return OPS[op].text;
}

IrEffect ir_op_effect(IrOp op)
{
    return OPS[op].effect;
}

IrSides ir_op_sides(IrOp op)
{
    return OPS[op].sides;
}
