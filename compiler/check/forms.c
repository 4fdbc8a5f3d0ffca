// A function of stdlib/ may be defined several times, with parameters of the same names and
// defaults. A call gets the first of these forms whose types have the outline of its arguments:
// `Array<T, M, N>` suits any array of two axes, and `Array<Vec2<T>, N>` one of those vectors.
#include <string.h>

#include "check/calls.h"
#include "check/values.h"

static bool has_outline(const Type *type, const AstExpr *written)
{
    if (written->kind != AST_GENERIC)
        return true;
    const char *name = written->name.text;
    size_t length = strlen(name);
    bool is_alike =
        strcmp(name, "Array") == 0
            ? type->kind == TYPE_ARRAY && type->shape.axes + 1 == written->operands.count
            : strncmp(type->name, name, length) == 0 && type->name[length] == '<';
    return is_alike && (!type->element || has_outline(type->element, ast_operand(written, 0)));
}

static bool suits(const AstFunction *form, const Exprs *arguments)
{
    for (size_t i = 0; i < arguments->count; i++) {
        if (!has_outline(arguments->items[i]->type, form->parameters.items[i].type))
            return false;
    }
    return true;
}

static Expr *report_no_form(Checker *c, const Symbol *function, const Exprs *arguments, Span span)
{
    Text given = {0};
    for (size_t i = 0; i < arguments->count; i++)
        text_printf(c->arena, &given, "%s%s", i > 0 ? ", " : "", arguments->items[i]->type->name);
    report(c, DIAG_TYPE_MISMATCH, span, "`%s` cannot take (%s)", function->name.text,
           text_string(&given));

    Text forms = {0};
    for (const Symbol *form = function; form; form = form->next_form) {
        const AstParameters *parameters = &form->function->parameters;
        text_printf(c->arena, &forms, "%s(", form == function ? "" : " or ");
        for (size_t i = 0; i < parameters->count; i++)
            text_printf(c->arena, &forms, "%s%s", i > 0 ? ", " : "",
                        excerpt(c, parameters->items[i].type->span));
        text_printf(c->arena, &forms, ")");
    }
    return report_fix(c, "it takes %s", text_string(&forms));
}

// The library's loops run where their arrays are, so a program's call must not mix the sides.
static bool check_one_side(Checker *c, const Symbol *function, const Exprs *arguments, Span span)
{
    if (!function->module->is_library || c->body->module->is_library)
        return true;
    const Expr *first = NULL;
    for (size_t i = 0; i < arguments->count; i++) {
        const Expr *argument = arguments->items[i];
        if (argument->type->kind != TYPE_ARRAY)
            continue;
        first = first ? first : argument;
        if (!check_same_side(c, first, argument, span))
            return false;
    }
    return true;
}

Expr *call_form(Checker *c, const Symbol *function, Exprs arguments, Span span)
{
    for (size_t i = 0; i < arguments.count; i++) {
        if (is_error(arguments.items[i]))
            return c->error;
    }
    const Symbol *form = function;
    while (function->next_form && !suits(form->function, &arguments)) {
        form = form->next_form;
        if (!form)
            return report_no_form(c, function, &arguments, span);
    }
    if (!check_one_side(c, function, &arguments, span))
        return c->error;
    Callable callable = callable_of(form);
    return call_with(c, &callable, arguments, span);
}
