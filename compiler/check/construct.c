// Array literals, and calls of a type's name: arrays, lists and structs. compound.c has the rest.
#include <inttypes.h>
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

// ---- Arrays ------------------------------------------------------------------------------------

Expr *new_array(Checker *c, const Type *type, const Sizes *sizes, Span span)
{
    Expr *array = expr_create(c, EXPR_NEW_ARRAY, type, span);
    for (size_t axis = 0; axis < type->shape.axes; axis++) {
        int64_t size = type->shape.sizes[axis];
        if (size == RUN_TIME_SIZE && sizes->of_axis[axis])
            expr_add(c, array, sizes->of_axis[axis]);
        else
            expr_add(c, array, constant_integer(c, size == RUN_TIME_SIZE ? 0 : size, span));
    }
    return array;
}

// A private array is refused where it is made; the others, where they are bound.
static Expr *checked_for_side(Checker *c, Expr *array)
{
    if (is_error(array) || !on_device(c))
        return array;
    return check_storable(c, array->type, SPACE_PRIVATE, array->span) ? array : c->error;
}

static Expr *array_of(Checker *c, const Type *type, AstExpr *const *elements, size_t count,
                      Span span)
{
    Expr *array = expr_create(c, EXPR_ARRAY, type, span);
    for (size_t i = 0; i < count; i++)
        expr_add(c, array, check_as(c, elements[i], type_element_value(type)));
    return checked_for_side(c, array);
}

static Expr *infer_array(Checker *c, const AstExpr *node)
{
    Expr *first = check_value(c, ast_operand(node, 0), NULL);
    if (!check_element_type(c, first->type, first->span))
        return c->error;
    const Type *type = type_flat_array(&c->types, first->type, (int64_t)node->operands.count);
    Expr *array = expr_create(c, EXPR_ARRAY, type, node->span);
    expr_add(c, array, first);
    for (size_t i = 1; i < node->operands.count; i++) {
        Expr *element = check_value(c, ast_operand(node, i), NULL);
        if (!is_error(element) && !expr_converts(c, element, first->type)) {
            report(c, DIAG_MIXED_ELEMENTS, element->span, "this element is %s, but the first is %s",
                   element->type->name, first->type->name);
            return type_is_number(element->type) && type_is_number(first->type)
                       ? report_fix(c, "write all as floats (`2.0`) or all as integers")
                       : c->error;
        }
        expr_add(c, array, convert_implicitly(c, element, first->type));
    }
    return checked_for_side(c, array);
}

// Adds the elements under `node`, which stands for the axes of the array from `axis` on.
static bool add_rows(Checker *c, Expr *array, const AstExpr *node, size_t axis)
{
    const Type *type = array->type;
    if (axis == type->shape.axes) {
        expr_add(c, array, check_as(c, node, type_element_value(type)));
        return !is_error(array);
    }
    int64_t size = type->shape.sizes[axis];
    if (node->kind != AST_ARRAY || (int64_t)node->operands.count != size)
        return reject(c, DIAG_TYPE_MISMATCH, node->span,
                      "axis %zu of %s takes a literal of %" PRId64 " elements here", axis,
                      type->name, size);
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < node->operands.count; i++)
        is_whole = add_rows(c, array, ast_operand(node, i), axis + 1);
    return is_whole;
}

Expr *check_array_literal(Checker *c, const AstExpr *node, const Type *hint)
{
    size_t count = node->operands.count;
    if (hint && type_is_error(hint))
        return c->error;
    if (hint && hint->kind == TYPE_ARRAY && hint->shape.axes > 1 &&
        type_length(hint) != RUN_TIME_SIZE && count > 0 &&
        ast_operand(node, 0)->kind == AST_ARRAY) {
        Expr *array = expr_create(c, EXPR_ARRAY, hint, node->span);
        return add_rows(c, array, node, 0) ? checked_for_side(c, array) : c->error;
    }
    if (hint && hint->kind == TYPE_ARRAY && (count > 0 || hint->shape.is_list)) {
        bool fills_it = hint->shape.is_list || type_length(hint) == (int64_t)count;
        const Type *type =
            fills_it ? hint : type_flat_array(&c->types, hint->element, (int64_t)count);
        return array_of(c, type, node->operands.items, count, node->span);
    }
    if (count > 0)
        return infer_array(c, node);
    report(c, c->body->in_gpu_initializer ? DIAG_NOT_GPU_RESIDENT : DIAG_CANNOT_INFER, node->span,
           "an empty array has no element type");
    return report_fix(c, "write `Array<f32, N>()` or `List<f32>()`");
}

// `List(array)`, with or without the element type.
static Expr *construct_list(Checker *c, const AstExpr *call, const Type *type)
{
    if (on_device(c))
        return checked_for_side(c,
                                expr_zero(c, type_list(&c->types, c->types.integer), call->span));
    if (!check_argument_count(c, call, 0, 1))
        return c->error;
    if (call->operands.count == 1) {
        if (type)
            return expr_zero(c, type, call->span);
        report(c, DIAG_CANNOT_INFER, call->span, "an empty list has no element type");
        return report_fix(c, "write `List<int>()`");
    }
    Expr *array = check_value(c, ast_operand(call, 1), type);
    if (is_error(array))
        return array;
    if (array->type->kind != TYPE_ARRAY || (type && type->element != array->type->element))
        return report(c, DIAG_TYPE_MISMATCH, array->span, "cannot make %s from %s",
                      type ? type->name : "a list", array->type->name);
    return reshape(c, expr_root(array) ? expr_copy(c, array, SPACE_HOST) : array,
                   type_list(&c->types, array->type->element), &(Sizes){0});
}

static Expr *construct_array(Checker *c, const AstExpr *call, const Type *type, const Sizes *sizes)
{
    size_t count = call->operands.count - 1;
    if (count == 0)
        return checked_for_side(c, new_array(c, type, sizes, call->span));
    if ((int64_t)count == type_length(type))
        return array_of(c, type, call->operands.items + 1, count, call->span);
    report(c, DIAG_BAD_ARRAY_CONSTRUCTOR, call->span, "%s cannot be made from %zu value%s",
           type->name, count, count == 1 ? "" : "s");
    return report_fix(c, "give none, for zeros, or one for each element");
}

// ---- Records -----------------------------------------------------------------------------------

// Arguments are evaluated in the order of the fields. `structure` has their defaults, if any.
static Expr *construct_record(Checker *c, const AstExpr *call, const Type *type,
                              const Symbol *structure)
{
    AstParameters fields = {0};
    for (size_t i = 0; i < type->fields.count; i++) {
        AstParameter plain = {.name.text = type->fields.items[i].name};
        vec_push(c->arena, &fields, structure ? structure->structure->fields.items[i] : plain);
    }
    const AstExpr **arguments = match_arguments(c, call, type->name, &fields);
    if (!arguments)
        return c->error;
    Expr *record = expr_create(c, EXPR_RECORD, type, call->span);
    for (size_t i = 0; i < fields.count; i++) {
        const Type *wanted = type->fields.items[i].type;
        Expr *value = arguments[i] || !structure
                          ? check_value(c, arguments[i], wanted)
                          : check_in_module(c, structure->module, fields.items[i].fallback, wanted);
        if (holds_buffer(c, value))
            value = report(c, DIAG_BAD_KERNEL_VALUE, value->span,
                           "device code cannot put a buffer in a struct");
        if (holds_gpu_array(value) && type->accelerable)
            record->space = SPACE_BUFFER;
        expr_add(c, record, coerce(c, value, wanted));
    }
    record->size_rules = structure ? &structure->size_rules : NULL;
    expr_protect_operands(c, record);
    return checked_for_side(c, record);
}

static Expr *construct_fields(Checker *c, const AstExpr *call, const Type *type,
                              const Symbol *structure)
{
    bool has_names = vec_last(&call->operands)->kind == AST_LABELLED;
    return type_is_compound(type) && !has_names ? construct_compound(c, call, type)
                                                : construct_record(c, call, type, structure);
}

static Expr *construct_without_arguments(Checker *c, const AstExpr *call, const char *name,
                                         const Type *hint)
{
    if (strcmp(name, "List") == 0)
        return construct_list(c, call, hint && hint->shape.is_list ? hint : NULL);
    if (hint && type_is_compound(hint) && strncmp(hint->name, name, strlen(name)) == 0)
        return construct_fields(c, call, hint, NULL);
    if (is_compound_name(name))
        return construct_compound(c, call, NULL);
    report(c, DIAG_BAD_ARRAY_CONSTRUCTOR, call->span, "`%s` needs type arguments", name);
    return report_fix(c, "write `Array<f32, 64>()`");
}

Expr *check_construction(Checker *c, const AstExpr *call, Symbol *structure, const Type *hint)
{
    const AstExpr *callee = ast_operand(call, 0);
    if (!structure && callee->kind == AST_NAME && is_generic_type_name(callee->name.text))
        return construct_without_arguments(c, call, callee->name.text, hint);

    Sizes sizes = {0};
    const Type *type = structure ? struct_type(c, structure) : resolve_type(c, callee, &sizes);
    if (type_is_error(type))
        return c->error;
    if (type->kind == TYPE_ARRAY)
        return type->shape.is_list ? construct_list(c, call, type)
                                   : construct_array(c, call, type, &sizes);
    if (type->kind != TYPE_SCALAR)
        return construct_fields(c, call, type, structure);
    report(c, DIAG_NOT_CALLABLE, callee->span, "the type %s cannot be called", type->name);
    return type_is_number(type) ? report_fix(c, "convert with `value as %s`", type->name)
                                : c->error;
}
