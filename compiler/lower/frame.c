// Lowers a frame's inputs and its canvas. The loop and the swaps are ordinary statements.
#include "lower/lowering.h"

enum {
    RGB = 3,
    RGBA = 4
};

typedef struct {
    IrValue *width;
    IrValue *height;
    IrValue *channels;
} CanvasShape;

Value lower_frame_inputs(Lowerer *l, const Expr *expr)
{
    Value frame = value_create(l, expr->type);
    for (gpuc_frame_field field = 0; field < GPUC_FRAME_FIELD_COUNT; field++) {
        IrInst *input = ir_emit_list(&l->b, IR_FRAME_INPUT, NULL, 0);
        input->frame_field = field;
        frame.leaves[field] = access_results(l, input, expr->type->leaves.items[field]).leaves[0];
    }
    return frame;
}

Value lower_frame_swaps(Lowerer *l, const Expr *expr)
{
    IrFramePair *pair = arena_new(l->arena, IrFramePair);
    pair->block = expr->span;
    vec_push(l->arena, &l->module->frame_pairs, pair);
    IrInst *question = ir_emit_list(&l->b, IR_FRAME_SWAPS, NULL, 0);
    question->pair = pair;
    for (size_t k = 0; k < COUNT_OF(pair->names); k++) {
        const Variable *variable = expr_operand(expr, k)->variable;
        Value value = slots_read(l, variable->first_leaf, variable->type);
        pair->names[k] = variable->name;
        for (size_t i = 0; i < value.type->leaves.count; i++) {
            if (value.leaves[i]->array)
                ir_add_operand(l->module, question, value.leaves[i]);
        }
    }
    return access_results(l, question, expr->type);
}

static IrValue *element_channels(Lowerer *l, const Type *element)
{
    bool is_colour = element->kind == TYPE_VECTOR && element->leaves.count >= RGB;
    return int_constant(l, is_colour ? (int64_t)element->leaves.count : 1);
}

// A square if the pixels make one, and otherwise one row.
static CanvasShape flat_picture(Lowerer *l, Value array)
{
    IrBuilder *b = &l->b;
    const Type *element = type_element_value(array.type);
    IrValue *one = int_constant(l, 1);
    IrValue *pixels = array_size(l, array, 0);
    IrValue *channels = element_channels(l, element);
    if (element->kind == TYPE_SCALAR && element->widths[WIDTHS_OF_DEVICE] == SCALAR_F32) {
        IrValue *spare = ir_binary(b, IR_AND, pixels, int_constant(l, RGBA - 1));
        IrValue *is_rgba = ir_binary(b, IR_EQ, spare, int_constant(l, 0));
        channels = ir_select(b, is_rgba, int_constant(l, RGBA), one);
        pixels = ir_select(b, is_rgba, ir_binary(b, IR_SHR, pixels, int_constant(l, 2)), pixels);
    }
    IrValue *side = ir_cast(b, SCALAR_I64, ir_unary(b, IR_SQRT, ir_cast(b, SCALAR_F64, pixels)));
    IrValue *is_square = ir_binary(b, IR_EQ, ir_binary(b, IR_MUL, side, side), pixels);
    return (CanvasShape){ir_select(b, is_square, side, pixels), ir_select(b, is_square, side, one),
                         channels};
}

// The last of three or more axes holds the channels if it is short enough. The axes before the
// width are stacked into rows.
static CanvasShape shaped_picture(Lowerer *l, Value array)
{
    IrBuilder *b = &l->b;
    const Type *element = type_element_value(array.type);
    size_t axes = array.type->shape.axes;
    IrValue *outer = int_constant(l, 1);
    for (size_t axis = 0; axis + 2 < axes; axis++)
        outer = ir_binary(b, IR_MUL, outer, array_size(l, array, axis));
    IrValue *middle = array_size(l, array, axes - 2);
    IrValue *last = array_size(l, array, axes - 1);
    IrValue *has_channels = axes > 2 && element->kind == TYPE_SCALAR
                                ? ir_binary(b, IR_LE, last, int_constant(l, RGBA))
                                : ir_bool(l->module, false);
    return (CanvasShape){ir_select(b, has_channels, middle, last),
                         ir_select(b, has_channels, outer, ir_binary(b, IR_MUL, outer, middle)),
                         ir_select(b, has_channels, last, element_channels(l, element))};
}

void lower_frame_show(Lowerer *l, const Expr *expr)
{
    Value array = lower_expr(l, expr_operand(expr, 0));
    lower_at(l, expr->span);
    bool has_axes = array.type->shape.axes > 1;
    CanvasShape picture = has_axes ? shaped_picture(l, array) : flat_picture(l, array);
    IrInst *show = ir_emit(&l->b, IR_FRAME_SHOW, array.leaves[0], picture.width, picture.height,
                           picture.channels);
    // The types that an image file would hold as grey are shown as grey.
    ScalarType type = array.leaves[0]->array->fields[0].type;
    bool is_level = scalar_is_float(type) || type == SCALAR_U8 || type == SCALAR_U16;
    show->canvas.has_axes = has_axes;
    show->canvas.mapped = !has_axes || !is_level;
}
