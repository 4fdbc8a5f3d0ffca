// Lowers the parameters of `main`: their description for libgpuc, and the operations on them.
#include "base/text.h"
#include "lower/lower.h"
#include "lower/lowering.h"

_Static_assert(MAX_AXES == GPUC_MAX_AXES && RUN_TIME_SIZE == GPUC_ANY_SIZE,
               "a shape is copied into gpuc_argument_desc");

static gpuc_element host_element(Arena *arena, const Type *type)
{
    ElementLayout layout = lower_layout(arena, type, WIDTHS_OF_HOST);
    uint32_t count = (uint32_t)type->leaves.count;
    gpuc_field *fields = arena_array(arena, gpuc_field, count);
    for (uint32_t i = 0; i < count; i++)
        fields[i] = (gpuc_field){(gpuc_type)layout.fields[i].type, layout.fields[i].offset};
    return (gpuc_element){fields, count, layout.stride};
}

static gpuc_argument_desc describe(Arena *arena, const MainParameter *parameter)
{
    const Type *type = parameter->type;
    gpuc_argument_desc desc = {
        .name = parameter->name,
        .kind = parameter->is_out              ? GPUC_ARGUMENT_OUTPUT
                : type->kind == TYPE_ARRAY     ? GPUC_ARGUMENT_INPUT
                : type_is(type, SCALAR_STRING) ? GPUC_ARGUMENT_TEXT
                                               : GPUC_ARGUMENT_VALUE,
        .type_text = parameter->type_text,
        .default_text = parameter->default_text,
        .axes = type->kind == TYPE_ARRAY ? (uint32_t)type->shape.axes : 0,
    };
    if (desc.kind != GPUC_ARGUMENT_TEXT)
        desc.element = host_element(arena, desc.axes > 0 ? type->element : type);
    for (size_t axis = 0; axis < desc.axes; axis++) {
        desc.sizes[axis] = type->shape.sizes[axis];
        desc.size_names[axis] = parameter->size_names[axis];
    }
    return desc;
}

static void add_leaf_names(Arena *arena, Text *names, const Type *type, const char *prefix)
{
    for (size_t i = 0; i < type->fields.count; i++) {
        const Field *field = &type->fields.items[i];
        if (field->type->fields.count > 0)
            add_leaf_names(arena, names, field->type,
                           arena_printf(arena, "%s%s.", prefix, field->name));
        else
            text_printf(arena, names, "%s%s%s", names->count > 0 ? "," : "", prefix, field->name);
    }
}

const char *lower_field_names(Arena *arena, const Type *type)
{
    if (type->kind == TYPE_ARRAY && type->element->kind == TYPE_COMPLEX)
        return GPUC_COMPLEX_FIELDS;
    if (type->kind != TYPE_ARRAY || type->element->kind != TYPE_STRUCT)
        return NULL;
    Text names = {0};
    add_leaf_names(arena, &names, type->element, "");
    return text_string(&names);
}

gpuc_signature lower_signature(Arena *arena, const MainSignature *signature)
{
    gpuc_argument_desc *arguments = arena_array(arena, gpuc_argument_desc, signature->count);
    const char **field_names = arena_array(arena, const char *, signature->count);
    gpuc_range *ranges = arena_array(arena, gpuc_range, signature->count);
    for (size_t i = 0; i < signature->count; i++) {
        ranges[i] = signature->parameters[i].range;
        arguments[i] = describe(arena, &signature->parameters[i]);
        field_names[i] = lower_field_names(arena, signature->parameters[i].type);
    }
    return (gpuc_signature){signature->comment, arguments, (uint32_t)signature->count,
                            .field_names = field_names, .ranges = ranges};
}

static IrInst *emit_for_argument(Lowerer *l, IrOp op, const Expr *expr)
{
    lower_at(l, expr->span);
    IrInst *inst = ir_emit_list(&l->b, op, NULL, 0);
    inst->argument = expr->builtin.argument;
    return inst;
}

static Value lower_input(Lowerer *l, const Expr *expr)
{
    Value array = value_blank(l, expr->type, SPACE_HOST);
    IrInst *input = emit_for_argument(l, IR_INPUT, expr);
    ir_add_operand(l->module, input, array.leaves[0]);
    for (size_t axis = 0; axis < expr->type->shape.axes; axis++)
        array_set_size(array, axis, ir_add_result(l->module, input, SCALAR_I64, NULL));
    return array;
}

static Value lower_output(Lowerer *l, const Expr *expr)
{
    Value array = lower_expr(l, expr_operand(expr, 0));
    IrInst *output = emit_for_argument(l, IR_OUTPUT, expr);
    ir_add_operand(l->module, output, array.leaves[0]);
    for (size_t axis = 0; axis < array.type->shape.axes; axis++)
        ir_add_operand(l->module, output, array_size(l, array, axis));
    return value_create(l, expr->type);
}

Value lower_main_argument(Lowerer *l, const Expr *expr)
{
    if (expr->builtin.kind == BUILTIN_OUTPUT)
        return lower_output(l, expr);
    if (expr->type->kind == TYPE_ARRAY)
        return lower_input(l, expr);
    IrOp op = expr->builtin.kind == BUILTIN_ARGUMENT_GIVEN ? IR_ARGUMENT_GIVEN : IR_ARGUMENT;
    return access_results(l, emit_for_argument(l, op, expr), expr->type);
}
