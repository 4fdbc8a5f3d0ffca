// Builds the language's warps from the driver's subgroups, with the operations that Vulkan 1.1 has:
// on 32 bits, or on an f64.
#include <math.h>

#include "analysis/uniformity.h"
#include "legalize/lanes.h"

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
    IrValue *bottom = ir_warp(b, WARP_SUM, ir_binary_int(b, IR_AND, low, UINT16_MAX), NULL);
    IrValue *middle = ir_warp(b, WARP_SUM, ir_binary_int(b, IR_SHR, low, 16), NULL);
    IrValue *top = ir_warp(b, WARP_SUM, high_word(b, value), NULL);
    return join(b, value->type, top, 32, join(b, value->type, middle, 16, bottom));
}

// Only the lanes that tie for the best high word compete for the low one.
static IrValue *wide_extreme(IrBuilder *b, WarpOp op, IrValue *value)
{
    IrValue *high = high_word(b, value);
    IrValue *low = low_word(b, value);
    IrValue *best_high = ir_warp(b, op, high, NULL);
    IrValue *worst_low = ir_integer_like(b, low, op == WARP_MIN ? UINT32_MAX : 0);
    IrValue *entry = ir_select(b, ir_binary(b, IR_EQ, high, best_high), low, worst_low);
    return join(b, value->type, best_high, 32, ir_warp(b, op, entry, NULL));
}

static IrValue *wide_shuffle(IrBuilder *b, IrValue *value, IrValue *lane)
{
    IrValue *high = ir_warp(b, WARP_SHUFFLE, high_word(b, value), lane);
    return join(b, value->type, high, 32, ir_warp(b, WARP_SHUFFLE, low_word(b, value), lane));
}

// Vulkan's minimum and maximum pass over NaN.
static IrValue *float_extreme(IrBuilder *b, WarpOp op, IrValue *value)
{
    IrValue *best = ir_warp(b, op, value, NULL);
    IrValue *has_nan = ir_warp(b, WARP_ANY, ir_test_nan(b, value), NULL);
    return ir_select(b, has_nan, ir_float_like(b, value, NAN), best);
}

static IrValue *warp_of_any_type(IrBuilder *b, WarpOp op, IrValue *value, IrValue *lane)
{
    ScalarType type = value->type;
    bool is_extreme = op == WARP_MIN || op == WARP_MAX;
    if (op == WARP_ANY || op == WARP_ALL)
        return ir_warp(b, op, value, NULL);
    if (scalar_bits(type) < 32) {
        IrValue *widened = ir_cast(b, scalar_is_float(type) ? SCALAR_F32 : SCALAR_I32, value);
        return ir_cast(b, type, warp_of_any_type(b, op, widened, lane));
    }
    if (scalar_is_float(type))
        return is_extreme ? float_extreme(b, op, value) : ir_warp(b, op, value, lane);
    if (scalar_bits(type) == 32)
        return ir_warp(b, op, value, lane);
    if (is_extreme)
        return wide_extreme(b, op, value);
    return op == WARP_SUM ? wide_sum(b, value) : wide_shuffle(b, value, lane);
}

IrValue *shader_source_lane(IrBuilder *b, IrValue *lane, const IrInst *shuffle)
{
    WarpOp op = shuffle->warp;
    if (op == WARP_SHUFFLE)
        return ir_operand(shuffle, 1);
    IrOp step = op == WARP_SHUFFLE_DOWN ? IR_ADD : op == WARP_SHUFFLE_UP ? IR_SUB : IR_XOR;
    return ir_binary(b, step, lane, ir_operand(shuffle, 1));
}

// Where every thread of the group takes part, it needs no ballot to know which lanes do.
static IrValue *shuffle_among_all(IrBuilder *b, const Lanes *lanes, IrValue *value, IrValue *lane)
{
    IrValue *exists =
        ir_binary(b, IR_LT, ir_as_unsigned(b, lane), ir_as_unsigned(b, lanes->present));
    lane = ir_select(b, exists, lane, ir_thread(b, THREAD_LANE_ID, 0));
    const IrInst *before = b->before->previous;
    IrValue *result = warp_of_any_type(b, WARP_SHUFFLE, value, lane);
    for (IrInst *inst = before->next; inst != b->before; inst = inst->next)
        inst->facts |= inst->op == IR_WARP ? FACT_LANE_IS_PRESENT : 0;
    return result;
}

static IrValue *lower_warp(IrBuilder *b, const Lanes *lanes, const IrInst *inst, bool all_take_part)
{
    IrValue *value = ir_operand(inst, 0), *result;
    if (!warp_is_shuffle(inst->warp))
        result = warp_of_any_type(b, inst->warp, value, NULL);
    else if (all_take_part)
        result = shuffle_among_all(b, lanes, value, shader_source_lane(b, lanes->lane, inst));
    else
        result = warp_of_any_type(b, WARP_SHUFFLE, value, shader_source_lane(b, lanes->lane, inst));
    return ir_select(b, ir_binary_int(b, IR_EQ, lanes->size, 1), value, result);
}

// Null for a value that has nothing to do with warps.
static IrValue *lower_thread(const Lanes *lanes, const IrInst *inst)
{
    ThreadValue value = inst->thread.value;
    if (value == THREAD_THREAD_IDX && inst->thread.axis == 0)
        return lanes->thread;
    return value == THREAD_WARP_SIZE ? lanes->size : value == THREAD_LANE_ID ? lanes->lane : NULL;
}

void legalize_warps(Shader *s)
{
    if (!shader_sees_warps(s))
        return;
    const IrRegion *body = s->func->body;
    Uniformity uniformity = uniformity_find(s->arena, body, AMONG_THREADS, 0);
    IrInst *first = body->first;
    IrBuilder b = shader_start(s);
    Lanes lanes = lanes_find(s, &b);
    for (IrInst *inst = first, *next; inst; inst = next) {
        next = ir_next(body, inst);
        ir_resolve_operands(inst);
        b = ir_builder_before(s->module, inst, SIDE_DEVICE);
        IrValue *lowered = inst->op == IR_THREAD ? lower_thread(&lanes, inst) : NULL;
        if (inst->op == IR_WARP)
            lowered = lower_warp(&b, &lanes, inst, !uniformity_axes(&uniformity, inst->parent));
        if (lowered)
            shader_replace(inst, lowered);
    }
}
