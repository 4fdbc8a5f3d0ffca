// Strings and f-strings.
#include "check/values.h"

Expr *report_string_on_device(Checker *c, Span span)
{
    report(c, DIAG_BAD_KERNEL_VALUE, span, "device code has no strings");
    return report_fix(c, "to look inside a kernel, use `trace(f\"...\")`");
}

static Expr *hole_of(Checker *c, Expr *value, FormatSpec spec)
{
    Expr *hole = expr_wrap(c, EXPR_HOLE, c->types.sized[SCALAR_STRING], value);
    hole->hole = spec;
    return hole;
}

static bool holds(const Type *type, bool (*is_wanted)(const Type *))
{
    for (size_t i = 0; i < type->leaves.count; i++) {
        const Type *leaf = type->leaves.items[i];
        if (leaf->kind == TYPE_ARRAY ? holds(leaf->element, is_wanted) : is_wanted(leaf))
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
    if (node->hole.precision >= 0 && !holds(type, type_is_float)) {
        report(c, DIAG_UNPRINTABLE, node->span, "%s has no digits after the point", type->name);
        return type_is_integer(type) ? report_cast(c, "convert it", value->span, "float")
                                     : c->error;
    }
    if (node->hole.has_zeros && !holds(type, type_is_number)) {
        report(c, DIAG_UNPRINTABLE, node->span, "only a number can be padded with zeros, not %s",
               type->name);
        return report_fix(c, "pad it with spaces: `:%d`", node->hole.width);
    }
    return hole_of(c, value, node->hole);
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
    FormatSpec plain = {.precision = -1};
    expr_add(c, format, hole_of(c, left, plain));
    return expr_add(c, format, hole_of(c, right, plain));
}
