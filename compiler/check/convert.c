// Conversions between types: which are implicit, and the nodes that carry them out.
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "check/values.h"

static bool shapes_agree(Shape a, Shape b)
{
    return a.axes == b.axes && a.is_list == b.is_list &&
           memcmp(a.sizes, b.sizes, a.axes * sizeof *a.sizes) == 0;
}

bool types_agree_in_buffers(const Type *a, const Type *b)
{
    if (a == b || a->kind != b->kind)
        return a == b;
    if (a->element)
        return shapes_agree(a->shape, b->shape) && types_agree_in_buffers(a->element, b->element);
    return type_is_float(a) && a->widths[WIDTHS_OF_DEVICE] == b->widths[WIDTHS_OF_DEVICE];
}

bool types_agree(const Checker *c, const Type *a, const Type *b)
{
    return c->body->widths == WIDTHS_OF_DEVICE ? types_agree_in_buffers(a, b) : a == b;
}

static bool number_converts(const Type *from, const Type *to)
{
    if (!type_is_number(from) || !type_is_number(to) || type_is_float(from) != type_is_float(to))
        return false;
    if (from == to || type_is_unsized(from) || type_is_unsized(to))
        return true;
    return !type_is(from, SCALAR_F16) &&
           scalar_bits(to->widths[WIDTHS_OF_HOST]) >= scalar_bits(from->widths[WIDTHS_OF_HOST]);
}

bool shapes_may_agree(Shape a, Shape b)
{
    for (size_t axis = 0; axis < a.axes; axis++) {
        if (a.sizes[axis] != b.sizes[axis] && a.sizes[axis] != RUN_TIME_SIZE &&
            b.sizes[axis] != RUN_TIME_SIZE)
            return false;
    }
    return a.axes == b.axes;
}

bool type_converts(const Checker *c, const Type *from, const Type *to)
{
    if (from == to)
        return true;
    if (from->kind != to->kind)
        return false;
    if (from->kind == TYPE_ARRAY)
        return types_agree(c, type_element_value(from), type_element_value(to)) &&
               from->shape.is_list == to->shape.is_list && shapes_may_agree(from->shape, to->shape);
    if (type_is_compound(from))
        return from->fields.count == to->fields.count &&
               number_converts(from->element, to->element);
    return number_converts(from, to);
}

bool expr_converts(const Checker *c, const Expr *expr, const Type *to)
{
    if (is_adaptable(expr) && type_is_float(expr->type) && type_is_float(to))
        return true;
    return type_converts(c, expr->type, to);
}

Expr *convert(Checker *c, Expr *expr, const Type *type)
{
    if (is_error(expr) || expr->type == type)
        return expr;
    if (!is_constant(expr))
        return expr_wrap(c, EXPR_CONVERT, type, expr);
    Expr *converted = constant_convert(c, expr, type);
    converted->constant.rounded_to_infinity = type_is_float(expr->type) && type_is_float(type) &&
                                              isfinite(expr->constant.wide.f) &&
                                              !isfinite(converted->constant.wide.f);
    converted->constant.exceeds_f32 =
        converted->constant.rounded_to_infinity && expr->constant.exceeds_f32;
    return converted;
}

Expr *convert_if_it_fits(Checker *c, Expr *integer, const Type *type)
{
    ScalarType width = type_component(type)->widths[WIDTHS_OF_HOST];
    if (is_error(integer) || integer_always_fits(integer, width))
        return convert(c, integer, type);
    if (!is_constant(integer))
        return expr_builtin_of(c, BUILTIN_FIT, type, integer->span, integer);
    integer->constant.too_wide = false;
    report(c, DIAG_LITERAL_TOO_LARGE, integer->span, "`%s` does not fit %s",
           excerpt(c, integer->span), type->name);
    return report_fix(c, "use a wider type, or keep only its low bits with `%s as %s`",
                      excerpt_as_operand(c, integer->span), type->name);
}

// Narrower and unsigned types are for pixels and bit patterns, which are meant to wrap.
Expr *convert_implicitly(Checker *c, Expr *expr, const Type *type)
{
    bool must_fit =
        type_component(expr->type) == c->types.integer && type_is(type_component(type), SCALAR_I32);
    return must_fit ? convert_if_it_fits(c, expr, type) : convert(c, expr, type);
}

Expr *report_mismatch(Checker *c, const Expr *found, const Type *wanted)
{
    report(c, DIAG_TYPE_MISMATCH, found->span, "expected %s, found %s", wanted->name,
           found->type->name);
    const char *text = excerpt_as_operand(c, found->span);
    if (is_integer_literal(found) && type_is_float(wanted)) {
        const char *real = arena_printf(c->arena, "%" PRId64 ".0", found->constant.wide.i);
        report_fix(c, "write `%s`", real);
        bool is_named = isalpha((unsigned char)*excerpt(c, found->span));
        return is_named ? report_cast(c, "convert it", found->span, wanted->name)
                        : report_edit(c, found->span, real);
    }
    if (type_is_number(found->type) && type_is_number(wanted) && !type_is(wanted, SCALAR_F16) &&
        !type_is(found->type, SCALAR_F16))
        return report_cast(c, "convert it", found->span, wanted->name);
    if (type_is_number(found->type) && type_is(wanted, SCALAR_BOOL)) {
        report_fix(c, "compare it: `%s != 0`", text);
        return report_edit_around(c, found->span, "(", " != 0)");
    }
    if (found->type->kind == TYPE_ARRAY && wanted->kind == TYPE_ARRAY &&
        found->type->element != wanted->element && type_is_float(wanted->element) &&
        type_is_float(found->type->element))
        return report_fix(c, "declare the array's type: float literals make `float` elements in a "
                             "host binding, and `f32` ones in a gpu binding");
    if (wanted->kind == TYPE_COMPLEX && type_is_float(found->type))
        return report_fix(c, "write `%s(%s)`", wanted->name, excerpt(c, found->span));
    if (found->type->kind == TYPE_COMPLEX && type_is_float(wanted))
        return report_fix(c, "take a part or its size: `%s.re`, `abs(%s)`", text,
                          excerpt(c, found->span));
    if (type_is(wanted, SCALAR_STRING))
        return report_fix(c, "format it: `f\"{%s}\"`", excerpt(c, found->span));
    return c->error;
}

Expr *coerce(Checker *c, Expr *expr, const Type *type)
{
    if (is_error(expr) || type_is_error(type))
        return c->error;
    if (!expr_converts(c, expr, type))
        return report_mismatch(c, expr, type);
    return type->kind == TYPE_ARRAY ? reshape(c, expr, type, &(Sizes){0})
                                    : convert_implicitly(c, expr, type);
}

Expr *check_as(Checker *c, const AstExpr *node, const Type *type)
{
    return coerce(c, check_value(c, node, type), type);
}

Expr *reshape(Checker *c, Expr *array, const Type *type, const Sizes *sizes)
{
    bool has_sizes = false;
    for (size_t axis = 0; axis < type->shape.axes; axis++)
        has_sizes |= sizes->of_axis[axis] && type->shape.sizes[axis] == RUN_TIME_SIZE;
    if (is_error(array) || (array->type == type && !has_sizes))
        return array;
    Expr *reshaped = expr_wrap(c, EXPR_RESHAPE, type, array);
    for (size_t axis = 0; has_sizes && axis < type->shape.axes; axis++)
        expr_add(c, reshaped, sizes->of_axis[axis]);
    return reshaped;
}

Expr *reshape_like(Checker *c, Expr *value, Expr *model)
{
    Sizes sizes = {0};
    for (size_t axis = 0; axis < model->type->shape.axes; axis++)
        sizes.of_axis[axis] = expr_size(c, model, axis, model->span);
    return reshape(c, value, model->type, &sizes);
}
