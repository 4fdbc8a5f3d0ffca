// Functions as arguments. The type of a closure names its function, so whatever takes one gets an
// instance for it and calls it directly. Its value is a record of what it captures: numbers are
// copied, and arrays are referred to, which is safe because a closure cannot outlive the call.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

bool is_generic_function(const AstFunction *function)
{
    for (size_t i = 0; i < function->parameters.count; i++) {
        if (function->parameters.items[i].type->kind == AST_FUNCTION_TYPE)
            return true;
    }
    return function->type_parameters.count > 0;
}

// ---- Making one --------------------------------------------------------------------------------

static Type *closure_type(Checker *c, Callable callable)
{
    Type *type = type_create(&c->types, TYPE_FUNCTION, "a function");
    callable.captures = type;
    type->callable = arena_copy(c->arena, &callable, sizeof callable);
    return type;
}

Expr *operator_closure(Checker *c, ArithOp op, Span span)
{
    return expr_create(c, EXPR_RECORD, closure_type(c, (Callable){.is_operator = true, .op = op}),
                       span);
}

static bool capture(Checker *c, Expr *closure, const AstExpr *name, const Local *local)
{
    Type *type = (Type *)closure->type;
    Expr *value = local->variable.type->kind == TYPE_FUNCTION
                      ? local_use(c, (Local *)local, name->span)
                      : check_value(c, name, NULL);
    if (is_error(value))
        return false;
    if (type_holds_array(value->type)) {
        if (type_holds_array(type) && value->space != closure->space) {
            report(c, DIAG_RESIDENCY, name->span,
                   "`%s` does not live where the other arrays of this lambda do", name->name.text);
            return reject_fix(c, "pass it as an argument of its own");
        }
        closure->space = value->space;
    }
    type_add_field(&c->types, type, name->name.text, value->type);
    expr_add(c, closure, value);
    return true;
}

Expr *check_lambda(Checker *c, const AstExpr *node)
{
    Callable callable = {node->lambda, c->body->module, c->body->generics, .is_operator = false};
    Expr *closure = expr_create(c, EXPR_RECORD, closure_type(c, callable), node->span);
    FreeNames names = free_names_in_lambda(c->arena, node->lambda);
    for (size_t i = 0; i < names.count; i++) {
        const AstExpr *name = names.items[i].name;
        const Local *local = free_name_local(c, &names.items[i]);
        if (local && !type_field(closure->type, name->name.text) &&
            !capture(c, closure, name, local))
            return c->error;
    }
    return closure;
}

static Expr *capture_again(Checker *c, Expr *captured, Span span)
{
    if (captured->kind == EXPR_RECORD)
        return closure_remake(c, captured, span);
    if (captured->kind != EXPR_VARIABLE)
        return captured;
    const char *name = captured->variable->name;
    const Local *visible = name ? scope_find(c, name) : NULL;
    bool is_in_region = (visible && visible->in_region) || (c->body->in_region && on_device(c));
    if (is_in_region && captured->space == SPACE_HOST && type_holds_array(captured->type)) {
        report(c, DIAG_RESIDENCY, span, "this lambda has `%s` from before the `gpu` region", name);
        return report_fix(c, "declare the lambda inside the loop that calls it");
    }
    return local_use(c, local_of(captured->variable), span);
}

Expr *closure_remake(Checker *c, const Expr *closure, Span span)
{
    Expr *remade = expr_create(c, EXPR_RECORD, closure->type, span);
    remade->space = closure->space;
    for (size_t i = 0; i < closure->operands.count; i++)
        expr_add(c, remade, capture_again(c, expr_operand(closure, i), span));
    return remade;
}

// A function has one type however often it is named, or one that passes itself on would never end.
static Expr *named_closure(Checker *c, Symbol *symbol, Span span)
{
    if (!symbol->closure_type)
        symbol->closure_type =
            closure_type(c, is_math_function(c, symbol) || is_prelude_function(c, symbol)
                                ? (Callable){.math = symbol}
                                : callable_of(symbol));
    return expr_create(c, EXPR_RECORD, symbol->closure_type, span);
}

// Null if `node` is no function.
static Expr *find_closure(Checker *c, const AstExpr *node)
{
    Local *local = node->kind == AST_NAME ? scope_find(c, node->name.text) : NULL;
    Symbol *symbol = symbol_of(c, node);
    if (node->kind == AST_NAME && !local && !symbol)
        symbol = prelude_symbol(c, node->name.text);
    ArithOp op;
    if (is_unparsed(symbol))
        return c->error;
    if (node->kind == AST_LAMBDA)
        return check_lambda(c, node);
    if (local && local->variable.type->kind == TYPE_FUNCTION)
        return local_use(c, local, node->span);
    if (callee_operator(c, node, &op))
        return operator_closure(c, op, node->span);
    if (symbol && (symbol->kind == SYMBOL_MATH ||
                   (symbol->kind == SYMBOL_FUNCTION && !symbol->function->gpu)))
        return named_closure(c, symbol, node->span);
    return node->kind == AST_NAME && !symbol && is_error(check_value(c, node, NULL)) ? c->error
                                                                                     : NULL;
}

static size_t parameter_count(Checker *c, const Callable *callable)
{
    if (callable->is_operator)
        return 2;
    return callable->math ? math_parameter_count(c, callable->math)
                          : callable->function->parameters.count;
}

Expr *check_closure(Checker *c, const AstExpr *node, size_t parameters)
{
    Expr *closure = find_closure(c, node);
    if (!closure)
        return report(c, DIAG_TYPE_MISMATCH, node->span, "expected a function, such as `%s`",
                      parameters == 2 ? "fn(a f32, b f32) f32: a + b" : "fn(x f32) bool: x > 0.0");
    if (is_error(closure) || parameter_count(c, closure->type->callable) == parameters)
        return closure;
    return report(c, DIAG_TYPE_MISMATCH, node->span, "this function must take %zu parameter%s",
                  parameters, parameters == 1 ? "" : "s");
}

// ---- Passing one -------------------------------------------------------------------------------

static bool may_pass(const Checker *c, const Type *from, const Type *to)
{
    return to->kind == TYPE_ARRAY ? array_fits(c, from, to) : type_converts(c, from, to);
}

static bool is_subtype(const Checker *c, const FunctionType *own, const FunctionType *declared)
{
    for (size_t i = 0; i < declared->parameters.count; i++) {
        if (own->written->parameters.items[i].out != declared->written->parameters.items[i].out ||
            !may_pass(c, declared->parameters.items[i], own->parameters.items[i]))
            return false;
    }
    return declared->result->kind == TYPE_NONE || may_pass(c, own->result, declared->result);
}

static const char *function_type_name(Checker *c, const FunctionType *type)
{
    Text name = {0};
    text_printf(c->arena, &name, "fn(");
    for (size_t i = 0; i < type->parameters.count; i++)
        text_printf(c->arena, &name, "%s%s%s", i > 0 ? ", " : "",
                    type->written->parameters.items[i].out ? "out " : "",
                    type->parameters.items[i]->name);
    bool has_result = type->result->kind != TYPE_NONE;
    text_printf(c->arena, &name, ")%s%s", has_result ? " " : "",
                has_result ? type->result->name : "");
    return text_string(&name);
}

// One for each function and declared type, however often the closure is passed on.
static const Type *declared_closure_type(Checker *c, const Type *closure,
                                         const FunctionType *declared)
{
    Callable callable = *closure->callable;
    VEC(const void *) key = {0};
    vec_push(c->arena, &key, callable.captures);
    vec_push(c->arena, &key, declared->written);
    vec_push(c->arena, &key, declared->result);
    for (size_t i = 0; i < declared->parameters.count; i++)
        vec_push(c->arena, &key, declared->parameters.items[i]);
    void **slot = map_slot(c->arena, &c->closure_types, key.items, key.count * sizeof(void *));
    if (!*slot) {
        Type *type = arena_copy(c->arena, closure, sizeof *closure);
        callable.declared = declared;
        type->name = function_type_name(c, declared);
        type->callable = arena_copy(c->arena, &callable, sizeof callable);
        *slot = type;
    }
    return *slot;
}

// A generic function has no type of its own, and is checked where it is called.
Expr *closure_declare(Checker *c, Expr *closure, const FunctionType *declared)
{
    const FunctionType *own = function_type_of(c, closure->type->callable);
    if (own && !is_subtype(c, own, declared))
        return report(c, DIAG_TYPE_MISMATCH, closure->span, "expected `%s`, found `%s`",
                      function_type_name(c, declared), function_type_name(c, own));
    Expr *declared_closure = arena_copy(c->arena, closure, sizeof *closure);
    declared_closure->type = declared_closure_type(c, closure->type, declared);
    return declared_closure;
}

// ---- Calling one -------------------------------------------------------------------------------

// An array keeps its own type, and with it the sizes that are constants.
static Expr *as_declared(Checker *c, Expr *value, const Type *declared)
{
    if (is_error(value) || declared->kind != TYPE_ARRAY)
        return coerce(c, value, declared);
    return array_fits(c, value->type, declared) ? value : report_mismatch(c, value, declared);
}

static Expr *call_closure(Checker *c, Expr *closure, Exprs arguments, Span span)
{
    const Callable *callable = closure->type->callable;
    if (callable->is_operator && arguments.count == 2)
        return arithmetic(c, callable->op, arguments.items[0], arguments.items[1], span);
    if (callable->math) {
        bool is_prelude = is_prelude_function(c, callable->math);
        return formula_evaluate(
            c,
            (is_prelude ? prelude_call_with : math_call_with)(c, callable->math, arguments, span),
            NULL);
    }
    for (size_t i = 0; i < closure->type->fields.count; i++)
        vec_push(c->arena, &arguments,
                 closure->kind == EXPR_RECORD
                     ? expr_operand(closure, i)
                     : expr_field(c, closure, &closure->type->fields.items[i], span));
    return call_with(c, callable, arguments, span);
}

Expr *check_closure_call(Checker *c, const AstExpr *call, Local *local)
{
    const FunctionType *declared = local->variable.type->callable->declared;
    size_t count = parameter_count(c, local->variable.type->callable);
    Expr *closure = local_use(c, local, call->span);
    if (is_error(closure) || !check_argument_count(c, call, count, count))
        return c->error;

    Exprs arguments = {0};
    for (size_t i = 0; i < count; i++) {
        const Type *type = declared ? declared->parameters.items[i] : NULL;
        Expr *argument = check_value(c, ast_operand(call, 1 + i), type);
        bool is_by_value = type && !declared->written->parameters.items[i].out;
        vec_push(c->arena, &arguments, is_by_value ? as_declared(c, argument, type) : argument);
        if (is_error(vec_last(&arguments)))
            return c->error;
    }
    Expr *result = call_closure(c, closure, arguments, call->span);
    bool has_result = declared && declared->result->kind != TYPE_NONE;
    return has_result ? as_declared(c, result, declared->result) : result;
}
