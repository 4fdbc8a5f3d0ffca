// Uniformity says which values differ. One walk then finds those of them that have a stride.
#include "analysis/lane_forms.h"

#include <stdlib.h>

#include "analysis/uniformity.h"

enum {
    MAX_STRIDE = 1 << 24 // times any number of lanes, it fits 32 bits
};

static const LaneForm IRREGULAR = {.is_irregular = true};

static bool is_word(const IrValue *value)
{
    return !value->array && scalar_is_integer(value->type) && scalar_bits(value->type) == 32;
}

static LaneForm with_stride(int64_t stride)
{
    return llabs(stride) <= MAX_STRIDE ? (LaneForm){.stride = (int32_t)stride} : IRREGULAR;
}

static LaneForm form_of_operation(const LaneForms *forms, const IrInst *inst)
{
    if (inst->op == IR_THREAD)
        return with_stride(1);
    if (!is_word(ir_result(inst)) || ir_op_effect(inst->op) != EFFECT_NONE)
        return IRREGULAR;
    const IrValue *first = ir_operand(inst, 0), *last = vec_last(&inst->operands);
    LaneForm left = lane_form(forms, first), right = lane_form(forms, last);
    if (!is_word(first) || left.is_irregular || right.is_irregular)
        return IRREGULAR;
    int64_t stride = left.stride;
    if (inst->op == IR_CAST || inst->op == IR_BITCAST)
        return left;
    if (inst->op == IR_ADD || inst->op == IR_SUB)
        return with_stride(inst->op == IR_ADD ? stride + right.stride : stride - right.stride);
    if (inst->op == IR_NEG)
        return with_stride(-stride);
    if (inst->op == IR_MUL && last->is_constant)
        return with_stride(stride * (int32_t)last->constant.i);
    if (inst->op == IR_SHL && last->is_constant)
        return with_stride(stride * ((int64_t)1 << (last->constant.u & 31)));
    return IRREGULAR;
}

// A carried value keeps its first stride if every lane adds the same to it.
static LaneForm form_of_carried(const LaneForms *forms, const Uniformity *u, const IrInst *loop,
                                size_t position)
{
    const IrValue *carried = loop->regions[IR_HEADER]->parameters.items[position];
    const IrInst *step = ir_yielded(loop->regions[IR_BODY], 1 + position)->inst;
    bool is_even = is_word(carried) && step && (step->op == IR_ADD || step->op == IR_SUB) &&
                   ir_operand(step, 0) == carried && !uniformity_axes(u, ir_operand(step, 1));
    return is_even ? lane_form(forms, ir_operand(loop, position)) : IRREGULAR;
}

LaneForms lane_forms_find(Arena *arena, const IrModule *module, const IrRegion *body,
                          uint32_t lanes)
{
    LaneForms forms = {arena_array(arena, LaneForm, module->value_count),
                       .affine = affine_create(arena, SIDE_DEVICE)};
    if (lanes == 1)
        return forms;
    Uniformity u = uniformity_find(arena, body, AMONG_LANES, 0);
    IR_FOR_EACH (inst, body) {
        if (!forms.lane && inst->op == IR_THREAD && inst->thread.value == THREAD_LANE_ID)
            forms.lane = ir_result(inst);
        for (size_t k = 0; k < inst->results.count; k++) {
            const IrValue *result = inst->results.items[k];
            if (uniformity_axes(&u, result))
                forms.forms[result->id] = form_of_operation(&forms, inst);
            const IrValue *carried =
                inst->op == IR_LOOP ? inst->regions[IR_HEADER]->parameters.items[k] : NULL;
            if (carried && uniformity_axes(&u, carried))
                forms.forms[carried->id] = form_of_carried(&forms, &u, inst, k);
        }
    }
    return forms;
}

bool lane_forms_suggest_a_run(LaneForms *forms, const IrValue *value)
{
    if (!forms->lane)
        return false;
    Affine *affine = &forms->affine;
    affine_of(affine, forms->lane);
    Poly one = poly_constant(affine->arena, 1);
    Poly stride = affine_stride(affine, affine_of(affine, value), forms->lane, one);
    return !stride.lost && poly_equal(stride, one);
}
