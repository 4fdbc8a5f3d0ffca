// Checks an expression: the dispatch, and the forms that need no file of their own.

#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

static Expr *check_symbol(Checker *c, Symbol *symbol, Span span)
{
    if (is_unparsed(symbol))
        return c->error;
    if (symbol->kind == SYMBOL_CONST)
        return const_use(c, symbol, span);
    const char *name = symbol->name.text;
    if (symbol->kind == SYMBOL_MODULE)
        return report(c, DIAG_TYPE_MISMATCH, span, "`%s` is a module, not a value", name);
    report(c, DIAG_TYPE_MISMATCH, span, "`%s` is a %s, not a value", name,
           symbol->kind == SYMBOL_STRUCT ? "type" : "function");
    return report_fix(c, "call it: `%s(...)`", name);
}

// While a signature is checked there are no locals: a size name stands for a size of an argument.
static Expr *check_size_name(Checker *c, const Generic *generic, Span span)
{
    if (generic->size != RUN_TIME_SIZE)
        return constant_integer(c, generic->size, span);
    Expr *size = expr_create(c, EXPR_PARAMETER_SIZE, c->types.integer, span);
    size->size.parameter = generic->parameter;
    size->size.axis = generic->axis;
    return size;
}

static Expr *check_name(Checker *c, const AstExpr *node)
{
    Local *local = scope_find(c, node->name.text);
    if (local && local->in_region && !on_device(c)) {
        report(c, DIAG_RESIDENCY, node->span,
               "inside this `gpu` region `%s` is on the device, where host code cannot reach it",
               node->name.text);
        return report_fix(c, "use it after the region; here, only its size and `swap` are allowed");
    }
    if (local && local->variable.type->kind == TYPE_FUNCTION && !c->body->module->is_library) {
        report(c, DIAG_TYPE_MISMATCH, node->span, "`%s` is a function, not a value",
               node->name.text);
        return report_fix(c, "call it, or pass it to a function");
    }
    if (local)
        return local_use(c, local, node->span);
    const Generic *generic = generic_find(&c->body->generics, node->name.text);
    if (generic && !generic->type && !c->body->function)
        return check_size_name(c, generic, node->span);
    Symbol *symbol = symbol_of(c, node);
    if (symbol)
        return check_symbol(c, symbol, node->span);
    if (c->body->context == IN_KERNEL && is_kernel_object(c, node)) {
        report(c, DIAG_BAD_KERNEL_VALUE, node->span, "`%s` is not a value", node->name.text);
        return report_fix(c, "name one of its members, such as `kernel.global_idx.x`");
    }
    return report_unknown_name(c, node->name);
}

static Expr *apply_cast(Checker *c, const FormulaStep *step, Exprs operands, Span span)
{
    Expr *value = operands.items[0];
    const Type *type = step->cast;
    if (type->kind == TYPE_COMPLEX && type_is_number(value->type))
        return complex_of(c, apply_cast(c, &(FormulaStep){.cast = type->element}, operands, span));
    if (!compounds_match(type, value->type) &&
        (!type_is_number(value->type) || !type_is_number(type))) {
        report(c, DIAG_BAD_CAST, span, "cannot cast %s to %s: `as` joins numbers only",
               value->type->name, type->name);
        if (type_is(value->type, SCALAR_BOOL))
            report_fix(c, "write `(1 if %s else 0)`", excerpt_as_operand(c, value->span));
        else if (type_is(type, SCALAR_BOOL))
            report_fix(c, "compare it: `(%s != 0)`", excerpt_as_operand(c, value->span));
        return c->error;
    }
    if ((type_holds(type, SCALAR_F16) || type_holds(value->type, SCALAR_F16)) &&
        !c->body->module->is_library) {
        report(c, DIAG_BAD_CAST, span, "f16 cannot be cast");
        return report_fix(c,
                          "go through `float`, which converts both ways: `let wide float = half`");
    }
    // Even to its own type, since the result is no longer a place.
    value = is_constant(value) ? constant_convert(c, value, type)
                               : expr_wrap(c, EXPR_CONVERT, type, value);
    if (value->kind == EXPR_CONVERT)
        value->conversion.is_cast = true;
    value->span = span;
    return value;
}

static Expr *check_cast(Checker *c, const AstExpr *node)
{
    Expr *value = check_operand(c, ast_operand(node, 0), NULL);
    const Type *type = resolve_type(c, ast_operand(node, 1), NULL);
    if (type_is_error(type))
        return c->error;
    return formula_apply(c, (FormulaStep){apply_cast, .cast = type}, exprs_of(c, value, NULL),
                         node->span);
}

// The type of the first arm decides, unless that would narrow the other, or it is a literal that
// needs the other's type or the hint's.
static const Type *conditional_type(Checker *c, Expr *then, const Expr *otherwise, const Type *hint)
{
    const Type *second = type_component(otherwise->type);
    if (type_is_integer(type_component(then->type)) && type_is_integer(second) &&
        !integer_always_fits(otherwise, width_here(c, type_component(then->type)))) {
        const Type *first = promote(c, then)->type;
        bool is_wide = scalar_bits(second->widths[WIDTHS_OF_DEVICE]) == 64;
        if (first != then->type || (is_wide && type_is_unsized(type_component(first))))
            return is_wide ? type_like(&c->types, first, second) : first;
    }
    if (is_integer_literal(then) && type_is_float(otherwise->type))
        return otherwise->type;
    if (!on_device(c) || !is_adaptable(then))
        return then->type;
    const Type *other = is_adaptable(otherwise) ? hint : otherwise->type;
    if (!other || !type_is_number(other) || !expr_converts(c, then, other))
        return then->type;
    bool needs_it = then->constant.too_wide || scalar_bits(other->widths[WIDTHS_OF_DEVICE]) == 64 ||
                    (is_adaptable(otherwise) && otherwise->constant.too_wide) ||
                    type_is(other, SCALAR_F16);
    return needs_it ? other : then->type;
}

static Expr *coerce_arm(Checker *c, Expr *arm, const Type *type)
{
    return is_integer_literal(arm) && type_is_float(type) ? convert(c, arm, type)
                                                          : coerce(c, arm, type);
}

static Expr *check_conditional(Checker *c, const AstExpr *node, const Type *hint)
{
    Expr *condition = check_condition(c, ast_operand(node, 0));
    Expr *then = check_value(c, ast_operand(node, 1), hint);
    Expr *otherwise = check_value(c, ast_operand(node, 2), hint);
    if (is_error(condition) || is_error(then) || is_error(otherwise))
        return c->error;
    const Type *type = conditional_type(c, then, otherwise, hint);
    then = coerce_arm(c, then, type);
    otherwise = coerce_arm(c, otherwise, type);
    if (is_constant(condition) && is_constant(then) && is_constant(otherwise)) {
        Expr *chosen = condition->constant.wide.u ? then : otherwise;
        (chosen == then ? otherwise : then)->constant.too_wide = false;
        chosen->constant.literal = false;
        return chosen;
    }
    if (holds_buffer(c, then) || holds_buffer(c, otherwise)) {
        report(c, DIAG_BAD_KERNEL_VALUE, node->span, "device code cannot choose between buffers");
        return report_fix(c, "choose between their elements: `a[i] if c else b[i]`");
    }
    Expr *expr = expr_conditional(c, node->span, condition, then, otherwise);
    expr->space = type_holds_array(type) ? then->space : expr->space;
    return expr;
}

static Expr *check_member_or_symbol(Checker *c, const AstExpr *node)
{
    Symbol *symbol = symbol_of(c, node);
    return symbol ? check_symbol(c, symbol, node->span) : check_member(c, node);
}

// A helper or a constant is checked where it is first used, so the depths of a chain of them add
// up.
static Expr *report_too_deep(Checker *c, Span span)
{
    if (c->diags->error_count > 0)
        return c->error;
    return report(c, DIAG_LIMIT_EXCEEDED, span,
                  "expressions nest too deeply here, counting those of the calls that lead here");
}

static Expr *check_by_kind(Checker *c, const AstExpr *node, const Type *hint)
{
    switch (node->kind) {
    case AST_INTEGER:
        return constant_integer(c, node->integer, node->span);
    case AST_FLOAT:
        return constant_real(c, node->real, node->span);
    case AST_BOOL:
        return constant_sized(c, c->types.sized[SCALAR_BOOL], (Scalar){.u = node->truth},
                              node->span);
    case AST_STRING:
    case AST_FORMAT:
        return on_device(c) ? report_string_on_device(c, node->span) : check_format(c, node);
    case AST_NAME:
        return check_name(c, node);
    case AST_ARRAY:
        return check_array_literal(c, node, hint);
    case AST_UNARY:
        return check_unary(c, node);
    case AST_BINARY:
        return check_binary(c, node);
    case AST_CONDITIONAL:
        return check_conditional(c, node, hint);
    case AST_CAST:
        return check_cast(c, node);
    case AST_MEMBER:
        return check_member_or_symbol(c, node);
    case AST_INDEX:
        return check_index(c, node);
    case AST_CALL:
        return check_call(c, node, hint);
    case AST_GENERIC:
        report(c, DIAG_TYPE_MISMATCH, node->span, "this is a type, not a value");
        return report_fix(c, "construct one: `%s()`", excerpt(c, node->span));
    case AST_RANGE:
        return report(c, DIAG_BAD_RANGE, node->span,
                      "a range can stand only in `for`, `forall`, `slice` and after `in`");
    case AST_LAMBDA:
    case AST_FUNCTION_TYPE:
        report(c, DIAG_LEFT_OUT, node->span,
               "a lambda can only be the value of a `let`, or the argument for a parameter that "
               "takes a function");
        return report_fix(c, "declare a function with a name");
    case AST_HOLE:
    case AST_LABELLED:
        break;
    }
    return report(c, DIAG_ARGUMENT_COUNT, node->span, "this call takes no named arguments");
}

static Expr *check_lazily(Checker *c, const AstExpr *node, const Type *hint)
{
    if (guard_is_too_deep(c->arena->guard))
        return report_too_deep(c, node->span);
    Expr *expr = check_by_kind(c, node, hint);
    names_note_value(c, node, expr);
    c->body->uses_f64 |= type_is(type_component(expr->type), SCALAR_F64) && !is_constant(expr);
    return expr;
}

Expr *check_expr(Checker *c, const AstExpr *node, const Type *hint)
{
    return formula_evaluate(c, check_lazily(c, node, hint), hint);
}

Expr *check_operand(Checker *c, const AstExpr *node, const Type *hint)
{
    Expr *expr = check_lazily(c, node, hint);
    if (expr->type->kind == TYPE_NONE)
        return report(c, DIAG_TYPE_MISMATCH, node->span, "`%s` gives no value",
                      excerpt(c, node->span));
    if (expr->type->kind == TYPE_KERNEL) {
        report(c, DIAG_TYPE_MISMATCH, node->span, "calling a `gpu fn` gives a kernel, not a value");
        return report_fix(c, "run it with `.launch(grid, block)`, and read its `out` arrays");
    }
    return expr;
}

Expr *check_value(Checker *c, const AstExpr *node, const Type *hint)
{
    return formula_evaluate(c, check_operand(c, node, hint), hint);
}

Expr *check_condition(Checker *c, const AstExpr *node)
{
    return check_as(c, node, c->types.sized[SCALAR_BOOL]);
}
