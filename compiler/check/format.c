// Strings and f-strings.
#include "check/checker.h"

Expr *report_string_on_device(Checker *c, Span span)
{
    report(c, DIAG_BAD_KERNEL_VALUE, span, "device code has no strings");
    return report_fix(c, "to look inside a kernel, use `trace(f\"...\")`");
}

static Expr *hole_of(Checker *c, Expr *value, int width, int precision)
{
    Expr *hole = expr_wrap(c, EXPR_HOLE, c->types.sized[SCALAR_STRING], value);
    hole->hole.width = width;
    hole->hole.precision = precision;
    return hole;
}

static bool holds_float(const Type *type)
{
    for (size_t i = 0; i < type->leaves.count; i++) {
        const Type *leaf = type->leaves.items[i];
        if (leaf->kind == TYPE_ARRAY ? holds_float(leaf->element) : type_is_float(leaf))
            return true;
    }
    return false;
}

static Expr *check_hole(Checker *c, const AstExpr *node)
{
    Expr *value = check_expr(c, ast_operand(node, 0), NULL);
    const Type *type = value->type;
    if (is_error(value))
        return value;
    if (holds_gpu_array(value) && !on_device(c))
        return report_host_access(c, value, value->span, "print it");
    if (type->kind == TYPE_NONE || type->kind == TYPE_KERNEL || type_holds(type, SCALAR_F16))
        return report(c, DIAG_UNPRINTABLE, value->span, "cannot print %s", type->name);
    if (on_device(c) && type_holds_array(type)) {
        report(c, DIAG_UNPRINTABLE, value->span, "`trace` cannot print a whole array");
        return report_fix(c, "trace its elements");
    }
    if (node->hole.precision >= 0 && !holds_float(type))
        return report(c, DIAG_UNPRINTABLE, node->span, "%s has no digits after the point",
                      type->name);
    return hole_of(c, value, node->hole.width, node->hole.precision);
}

Expr *check_format(Checker *c, const AstExpr *node)
{
    if (node->kind == AST_STRING)
        return expr_text(c, node->string.bytes, node->string.length, node->span);
    Expr *format = expr_create(c, EXPR_FORMAT, c->types.sized[SCALAR_STRING], node->span);
    for (size_t i = 0; i < node->operands.count; i++) {
        const AstExpr *part = ast_operand(node, i);
        expr_add(c, format,
                 part->kind == AST_HOLE ? check_hole(c, part)
                                        : expr_operand(check_format(c, part), 0));
    }
    expr_protect_operands(c, format);
    return format;
}

Expr *concatenate(Checker *c, Expr *left, Expr *right, Span span)
{
    Expr *format = expr_create(c, EXPR_FORMAT, left->type, span);
    expr_add(c, format, hole_of(c, left, 0, -1));
    return expr_add(c, format, hole_of(c, right, 0, -1));
}
