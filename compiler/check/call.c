// Calls: finds what is being called, and checks the arguments of a function.
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

// ---- Arguments ---------------------------------------------------------------------------------

bool check_argument_count(Checker *c, const AstExpr *call, size_t least, size_t most)
{
    size_t count = call->operands.count - 1;
    if (count >= least && count <= most)
        return true;
    const char *name = ast_operand(call, 0)->name.text;
    if (least == most)
        return reject(c, DIAG_ARGUMENT_COUNT, call->span, "`%s` takes %zu argument%s, not %zu",
                      name, least, least == 1 ? "" : "s", count);
    return reject(c, DIAG_ARGUMENT_COUNT, call->span, "`%s` takes %zu or %zu arguments, not %zu",
                  name, least, most, count);
}

static bool match_named(Checker *c, const AstExpr *argument, const char *callee,
                        const AstParameters *parameters, const AstExpr **matched)
{
    Spellings names = {0};
    for (size_t i = 0; i < parameters->count; i++) {
        const char *name = parameters->items[i].name.text;
        vec_push(c->arena, &names, name);
        if (strcmp(name, argument->name.text) != 0)
            continue;
        if (matched[i])
            return reject(c, DIAG_ARGUMENT_COUNT, argument->span, "`%s` is given twice", name);
        matched[i] = ast_operand(argument, 0);
        return true;
    }
    report(c, DIAG_ARGUMENT_COUNT, argument->name.span, "`%s` takes nothing named `%s`", callee,
           argument->name.text);
    report_nearest(c, argument->name, &names);
    return false;
}

const AstExpr **match_arguments(Checker *c, const AstExpr *call, const char *callee,
                                const AstParameters *parameters)
{
    size_t count = call->operands.count - 1;
    const AstExpr **matched = arena_array(c->arena, const AstExpr *, parameters->count);
    for (size_t i = 0; i < count; i++) {
        const AstExpr *argument = ast_operand(call, 1 + i);
        if (argument->kind == AST_LABELLED) {
            if (!match_named(c, argument, callee, parameters, matched))
                return NULL;
        } else if (i > 0 && ast_operand(call, i)->kind == AST_LABELLED) {
            report(c, DIAG_POSITIONAL_AFTER_NAMED, argument->span,
                   "an argument without a name cannot follow a named one");
            return NULL;
        } else if (i >= parameters->count) {
            report(c, DIAG_ARGUMENT_COUNT, call->span, "`%s` takes %zu argument%s, not %zu", callee,
                   parameters->count, parameters->count == 1 ? "" : "s", count);
            return NULL;
        } else {
            matched[i] = argument;
        }
    }
    for (size_t i = 0; i < parameters->count; i++) {
        if (!matched[i] && !parameters->items[i].fallback) {
            report(c, DIAG_ARGUMENT_COUNT, call->span, "`%s` needs a value for `%s`", callee,
                   parameters->items[i].name.text);
            return NULL;
        }
    }
    return matched;
}

static bool check_out_argument(Checker *c, const Expr *argument, const Variable *parameter)
{
    const Expr *place = argument->kind == EXPR_RESHAPE ? expr_operand(argument, 0) : argument;
    const Expr *whole = place;
    while (whole->kind == EXPR_FIELD && type_holds_array(place->type))
        whole = expr_operand(whole, 0);
    if (whole->kind != EXPR_VARIABLE)
        return reject(c, DIAG_MISUSED_OUT, argument->span,
                      "`%s` is an `out` parameter, so its argument must be a `var` of type %s",
                      parameter->name, parameter->type->name);
    if (!place_write(c, place, DIAG_MISUSED_OUT))
        return false;
    if (parameter->type->kind != TYPE_ARRAY || parameter->type->shape.is_list)
        local_assigned(c, expr_root(place));
    return true;
}

static bool refers_to(const Expr *argument, const Expr *place)
{
    if (argument->type->kind != TYPE_FUNCTION || argument->kind != EXPR_RECORD)
        return places_overlap(argument, place);
    for (size_t i = 0; i < argument->operands.count; i++) {
        const Expr *captured = expr_operand(argument, i);
        if (type_holds_array(captured->type) && refers_to(captured, place))
            return true;
    }
    return false;
}

// Arrays are passed by reference, so another argument must not see what happens to an `out` one.
static bool separate_from(Checker *c, Expr *call, size_t out)
{
    const Expr *written = expr_operand(call, out);
    for (size_t i = 0; i < call->operands.count; i++) {
        Expr **other = &call->operands.items[i];
        bool also_out = call->callee->parameters.items[i]->is_out;
        if (i == out || (!also_out && !type_holds_array((*other)->type)) ||
            !refers_to(*other, written))
            continue;
        if (also_out || call->callee->is_kernel || (*other)->space != local_space(c)) {
            report(c, DIAG_MISUSED_OUT, expr_operand(call, i > out ? i : out)->span,
                   "`%s` is passed twice, and once as `out`", excerpt(c, written->span));
            return reject_fix(c, "pass a separate variable for each `out` parameter");
        }
        *other = expr_copy(c, *other, (*other)->space);
    }
    return true;
}

// ---- Functions ---------------------------------------------------------------------------------

Expr *call_with(Checker *c, const Callable *callable, Exprs arguments, Span span)
{
    for (size_t i = 0; i < arguments.count; i++) {
        if (is_error(arguments.items[i]))
            return c->error;
    }
    bool is_kernel = callable->function->gpu;
    if (is_kernel && on_device(c)) {
        report(c, DIAG_IMPOSSIBLE_ON_DEVICE, span, "device code cannot call a `gpu fn`");
        return report_fix(c, "declare `%s` with plain `fn`", callable->function->name.text);
    }
    if (callable->module->is_for_host && on_device(c))
        return report(c, DIAG_IMPOSSIBLE_ON_DEVICE, span, "only host code can call `%s`",
                      callable->function->name.text);
    Context context = is_kernel ? IN_KERNEL : c->body->context;
    Specialization *callee = specialize(c, callable, context, &arguments, SPACE_HOST, span);
    if (!callee || !function_require(c, callee, span))
        return c->error;

    // Its `return` did not parse, and would have told on which side the result lives.
    if (c->has_syntax_errors && !on_device(c) && type_holds_array(callee->instance.result) &&
        !callee->has_result_space)
        return c->error;

    c->body->uses_f64 |= callee->uses_f64;
    const Instance *instance = &callee->instance;
    Expr *call = expr_create(c, EXPR_CALL, is_kernel ? c->types.kernel : instance->result, span);
    call->callee = instance;
    call->space = is_kernel ? SPACE_HOST : instance->result_space;
    for (size_t i = 0; i < arguments.count; i++)
        expr_add(c, call, arguments.items[i]);
    for (size_t i = 0; i < arguments.count; i++) {
        const Variable *parameter = instance->parameters.items[i];
        if (parameter->is_out &&
            (!check_out_argument(c, arguments.items[i], parameter) || !separate_from(c, call, i)))
            return c->error;
        if (is_kernel && !check_floats_for_device(c, arguments.items[i]))
            return c->error;
        call->mutates |= parameter->is_out && !is_kernel;
    }
    expr_protect_operands(c, call);
    return call;
}

Expr *call_library(Checker *c, const char *path, const char *name, Span span, Expr *first,
                   Expr *second, Expr *third)
{
    Exprs arguments = {0};
    Expr *given[] = {first, second, third};
    vec_append(c->arena, &arguments, given, third ? 3U : second ? 2U : 1U);
    return call_form(c, module_own_symbol(module_library(c, path), name), arguments, span);
}

static Expr *check_argument(Checker *c, const Callable *callable, const AstParameter *parameter,
                            const AstExpr *written)
{
    const AstExpr *node = written ? written : parameter->fallback;
    if (parameter->type->kind == AST_FUNCTION_TYPE) {
        Body body;
        Body *caller = written ? c->body : enter_module(c, &body, callable->module, IN_HOST);
        Expr *closure = check_closure(c, node, parameter->type->lambda->parameters.count);
        c->body = caller;
        return closure;
    }
    bool takes_hint = node->kind == AST_ARRAY || node->kind == AST_CONDITIONAL;
    const Type *hint = takes_hint ? parameter_hint(c, callable, parameter) : NULL;
    return written ? check_value(c, node, hint) : check_in_module(c, callable->module, node, hint);
}

bool check_arguments(Checker *c, const AstExpr *call, const Callable *callable, Exprs *arguments)
{
    const AstFunction *function = callable->function;
    const AstExpr **written = match_arguments(c, call, function->name.text, &function->parameters);
    for (size_t i = 0; written && i < function->parameters.count; i++)
        vec_push(c->arena, arguments,
                 check_argument(c, callable, &function->parameters.items[i], written[i]));
    return written;
}

static Expr *check_symbol_call(Checker *c, const AstExpr *call, Symbol *symbol)
{
    if (is_unparsed(symbol))
        return c->error;
    if (is_math_function(c, symbol))
        return check_math_call(c, call, symbol);
    if (symbol->kind == SYMBOL_STRUCT)
        return check_construction(c, call, symbol, NULL);
    if (symbol->kind != SYMBOL_FUNCTION)
        return report(c, DIAG_NOT_CALLABLE, ast_operand(call, 0)->span, "`%s` is not a function",
                      symbol->name.text);
    Callable callable = callable_of(symbol);
    Exprs arguments = {0};
    if (!check_arguments(c, call, &callable, &arguments))
        return c->error;
    Expr *from_prelude = prelude_call_instead(c, symbol, arguments, call->span);
    return from_prelude ? from_prelude : call_form(c, symbol, arguments, call->span);
}

// A variable does not hide a function of its name, so `for step in ...` can still call step(a, b).
static Expr *check_named_call(Checker *c, const AstExpr *call, AstName name, const Type *hint)
{
    Local *local = scope_find(c, name.text);
    if (local && local->variable.type->kind == TYPE_FUNCTION)
        return check_closure_call(c, call, local);
    Symbol *symbol = module_lookup(c, c->body->module, name);
    if (symbol)
        return check_symbol_call(c, call, symbol);
    if (is_generic_type_name(name.text) || type_named(&c->types, name.text))
        return check_construction(c, call, NULL, hint);
    Expr *built_in = check_builtin_call(c, call, name.text);
    if (built_in)
        return built_in;
    if (!local)
        return report_unknown_name(c, name);
    if (type_is_error(local->variable.type))
        return c->error;
    return report(c, DIAG_NOT_CALLABLE, name.span, "`%s` is %s, not a function", name.text,
                  local->variable.type->name);
}

Expr *check_call(Checker *c, const AstExpr *node, const Type *hint)
{
    const AstExpr *callee = ast_operand(node, 0);
    if (callee->kind == AST_NAME)
        return check_named_call(c, node, callee->name, hint);
    if (callee->kind == AST_MEMBER) {
        Symbol *symbol = symbol_of(c, callee);
        return symbol ? check_symbol_call(c, node, symbol) : check_method_call(c, node);
    }
    if (callee->kind != AST_GENERIC)
        return report(c, DIAG_NOT_CALLABLE, callee->span, "`%s` is not a function",
                      excerpt(c, callee->span));

    const Symbol *symbol = module_lookup(c, c->body->module, callee->name);
    if (is_unparsed(symbol) || (!symbol && !is_generic_type_name(callee->name.text) &&
                                unparsed_may_declare(c, callee->name)))
        return c->error;
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        return check_construction(c, node, NULL, hint);
    Callable callable = callable_of(symbol);
    const AstNames *names = &symbol->function->type_parameters;
    if (callee->operands.count != names->count)
        return report(c, DIAG_ARGUMENT_COUNT, callee->span,
                      "`%s` takes %zu type arguments, not %zu", callee->name.text, names->count,
                      callee->operands.count);
    for (size_t i = 0; i < names->count; i++) {
        Generic generic = {.name = names->items[i],
                           .type = resolve_type(c, ast_operand(callee, i), NULL)};
        if (type_is_error(generic.type))
            return c->error;
        vec_push(c->arena, &callable.given, generic);
    }
    Exprs arguments = {0};
    return check_arguments(c, node, &callable, &arguments)
               ? call_with(c, &callable, arguments, node->span)
               : c->error;
}
