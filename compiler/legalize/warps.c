// Reduces warp operations to those that Vulkan 1.1 has: on 32 bits, or on an f64.
#include <math.h>

#include "ir/shorthand.h"
#include "legalize/shader.h"

// `lane` is null unless it is a shuffle.
static IrValue *warp(IrBuilder *b, WarpOp op, IrValue *value, IrValue *lane)
{
    IrInst *inst = ir_emit(b, IR_WARP, value);
    inst->warp = op;
    if (lane)
        ir_add_operand(b->module, inst, lane);
    return ir_add_result(b->module, inst, value->type, NULL);
}

static IrValue *low_word(IrBuilder *b, IrValue *wide)
{
    return ir_cast(b, SCALAR_U32, wide);
}

// It keeps the sign, so that it orders as the whole does.
static IrValue *high_word(IrBuilder *b, IrValue *wide)
{
    ScalarType type = scalar_integer(32, scalar_is_signed(wide->type));
    return ir_cast(b, type, ir_binary_int(b, IR_SHR, wide, 32));
}

// high * 2^shift + low
static IrValue *join(IrBuilder *b, ScalarType type, IrValue *high, int shift, IrValue *low)
{
    IrValue *raised = ir_binary_int(b, IR_SHL, ir_cast(b, type, high), shift);
    return ir_binary(b, IR_ADD, raised, ir_cast(b, type, low));
}

// The low word is summed in halves, which leaves room for the carries of any warp.
static IrValue *wide_sum(IrBuilder *b, IrValue *value)
{
    IrValue *low = low_word(b, value);
    IrValue *bottom = warp(b, WARP_SUM, ir_binary_int(b, IR_AND, low, UINT16_MAX), NULL);
    IrValue *middle = warp(b, WARP_SUM, ir_binary_int(b, IR_SHR, low, 16), NULL);
    IrValue *top = warp(b, WARP_SUM, high_word(b, value), NULL);
    return join(b, value->type, top, 32, join(b, value->type, middle, 16, bottom));
}

// Only the lanes that tie for the best high word compete for the low one.
static IrValue *wide_extreme(IrBuilder *b, WarpOp op, IrValue *value)
{
    IrValue *high = high_word(b, value);
    IrValue *low = low_word(b, value);
    IrValue *best_high = warp(b, op, high, NULL);
    IrValue *worst_low = ir_integer_like(b, low, op == WARP_MIN ? UINT32_MAX : 0);
    IrValue *entry = ir_select(b, ir_binary(b, IR_EQ, high, best_high), low, worst_low);
    return join(b, value->type, best_high, 32, warp(b, op, entry, NULL));
}

static IrValue *wide_shuffle(IrBuilder *b, IrValue *value, IrValue *lane)
{
    IrValue *high = warp(b, WARP_SHUFFLE, high_word(b, value), lane);
    return join(b, value->type, high, 32, warp(b, WARP_SHUFFLE, low_word(b, value), lane));
}

// Vulkan's minimum and maximum pass over NaN.
static IrValue *float_extreme(IrBuilder *b, WarpOp op, IrValue *value)
{
    IrValue *best = warp(b, op, value, NULL);
    IrValue *has_nan = warp(b, WARP_ANY, ir_test_nan(b, value), NULL);
    return ir_select(b, has_nan, ir_float_like(b, value, NAN), best);
}

static IrValue *warp_of_any_type(IrBuilder *b, WarpOp op, IrValue *value, IrValue *lane)
{
    ScalarType type = value->type;
    bool is_extreme = op == WARP_MIN || op == WARP_MAX;
    if (op == WARP_ANY || op == WARP_ALL)
        return warp(b, op, value, NULL);
    if (scalar_bits(type) < 32) {
        IrValue *widened = ir_cast(b, scalar_is_float(type) ? SCALAR_F32 : SCALAR_I32, value);
        return ir_cast(b, type, warp_of_any_type(b, op, widened, lane));
    }
    if (scalar_is_float(type))
        return is_extreme ? float_extreme(b, op, value) : warp(b, op, value, lane);
    if (scalar_bits(type) == 32)
        return warp(b, op, value, lane);
    if (is_extreme)
        return wide_extreme(b, op, value);
    return op == WARP_SUM ? wide_sum(b, value) : wide_shuffle(b, value, lane);
}

static IrValue *source_lane(IrBuilder *b, const IrInst *shuffle)
{
    WarpOp op = shuffle->warp;
    if (op == WARP_SHUFFLE)
        return ir_operand(shuffle, 1);
    IrOp step = op == WARP_SHUFFLE_DOWN ? IR_ADD : op == WARP_SHUFFLE_UP ? IR_SUB : IR_XOR;
    return ir_binary(b, step, ir_thread(b, THREAD_LANE_ID, 0), ir_operand(shuffle, 1));
}

static void lower_warp(Shader *s, IrBuilder *b, IrInst *inst)
{
    (void)s;
    if (inst->op != IR_WARP)
        return;
    IrValue *lane = inst->operands.count > 1 ? source_lane(b, inst) : NULL;
    WarpOp op = lane ? WARP_SHUFFLE : inst->warp;
    shader_replace(inst, warp_of_any_type(b, op, ir_operand(inst, 0), lane));
}

void legalize_warps(Shader *s)
{
    shader_rewrite(s, lower_warp);
}
