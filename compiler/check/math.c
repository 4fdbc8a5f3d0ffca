// Calls into system.math.
//
// A math function is one operation, a composite of a few, or a generic function of
// stdlib/system/math.mi. All take their type from the arguments by the same rule, and apply to
// vectors component by component.
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

static bool takes_integers(ArithOp op)
{
    return op == ARITH_ABS || op == ARITH_MIN || op == ARITH_MAX;
}

static Symbol *declare_function(Checker *c, const char *name)
{
    Symbol *symbol = arena_new(c->arena, Symbol);
    *symbol = (Symbol){.kind = SYMBOL_MATH, .name.text = name, .module = c->math};
    *map_slot_string(c->arena, &c->math->by_name, name) = symbol;
    vec_push(c->arena, &c->math->symbols, symbol);
    return symbol;
}

void math_declare(Checker *c, Module *math)
{
    c->math = math;
    for (ArithOp op = 0; (int)op < ARITH_OP_COUNT; op++) {
        if (arith_is_function(op) || takes_integers(op))
            declare_function(c, arith_name(op))->op = op;
    }
    for (const MathComposite *composite = MATH_COMPOSITES; composite->name; composite++)
        declare_function(c, composite->name)->composite = composite;
}

bool is_math_function(const Checker *c, const Symbol *symbol)
{
    return symbol->kind == SYMBOL_MATH ||
           (symbol->kind == SYMBOL_FUNCTION && symbol->module == c->math &&
            symbol->function->type_parameters.count > 0);
}

bool callee_operator(Checker *c, const AstExpr *callee, ArithOp *op)
{
    const Local *local = callee->kind == AST_NAME ? scope_find(c, callee->name.text) : NULL;
    if (local && local->variable.type->kind == TYPE_FUNCTION) {
        *op = local->variable.type->callable->op;
        return local->variable.type->callable->is_operator;
    }
    const Symbol *symbol =
        local ? module_lookup(c, c->body->module, callee->name) : symbol_of(c, callee);
    if (!symbol || symbol->kind != SYMBOL_MATH ||
        (symbol->op != ARITH_MIN && symbol->op != ARITH_MAX))
        return false;
    *op = symbol->op;
    return true;
}

// ---- Float functions ---------------------------------------------------------------------------

// The type in which the function is computed: a vector's if there is one, else the widest float's.
// On the device a literal has no say, since it would be narrowed to suit the others.
static const Type *working_type(const Checker *c, const Exprs *arguments)
{
    const Type *widest = NULL;
    const Type *literal = NULL;
    for (size_t i = 0; i < arguments->count; i++) {
        const Expr *argument = arguments->items[i];
        const Type *type = argument->type;
        if (type->kind == TYPE_VECTOR)
            return type;
        if (!type_is_float(type))
            continue;
        if (on_device(c) && is_adaptable(argument))
            literal = type;
        else if (!widest || scalar_bits(width_here(c, type)) > scalar_bits(width_here(c, widest)))
            widest = type;
    }
    return widest ? widest : literal;
}

static Expr *float_argument(Checker *c, Expr *argument, const Type *type, const char *name)
{
    if (type && type_is_float(type_component(type))) {
        if (argument->type->kind == TYPE_VECTOR)
            return coerce(c, argument, type);
        if (type_is_float(argument->type) || is_integer_literal(argument))
            return convert(c, argument, type_component(type));
    }
    report(c, DIAG_TYPE_MISMATCH, argument->span, "`%s` takes floats, not %s", name,
           argument->type->name);
    return type_is_integer(argument->type) ? report_cast(c, "convert it", argument->span, "float")
                                           : c->error;
}

static Expr *call_by_component(Checker *c, const Symbol *symbol, Exprs arguments, const Type *type,
                               Span span)
{
    Exprs components = {0};
    for (size_t i = 0; i < arguments.count; i++)
        vec_push(c->arena, &components, expr_create(c, EXPR_CURRENT, type_component(type), span));
    Callable callable = callable_of(symbol);
    Expr *scalar_call = call_with(c, &callable, components, span);
    if (is_error(scalar_call))
        return scalar_call;
    Expr *map = expr_create(c, EXPR_MAP, type, span);
    map->callee = scalar_call->callee;
    for (size_t i = 0; i < arguments.count; i++)
        expr_add(c, map, arguments.items[i]);
    return map;
}

static Expr *call_float_function(Checker *c, const Symbol *symbol, Exprs arguments, Span span)
{
    const Type *type = working_type(c, &arguments);
    for (size_t i = 0; i < arguments.count; i++) {
        arguments.items[i] = float_argument(c, arguments.items[i], type, symbol->name.text);
        if (is_error(arguments.items[i]) || !type)
            return c->error;
    }
    if (!type)
        return c->error;
    Expr *second = arguments.count > 1 ? arguments.items[1] : NULL;
    const MathComposite *composite = symbol->composite;
    Expr *result = composite ? composite->of_floats(c, composite, arguments, span)
                   : symbol->kind == SYMBOL_MATH
                       ? expr_arith(c, symbol->op, arguments.items[0], second, span)
                       : call_by_component(c, symbol, arguments, type, span);
    return on_device(c) || !type_is_float(result->type) ? result
                                                        : convert(c, result, c->types.real);
}

// Where a function takes both, one float among the arguments asks for floats.
static Expr *call_composite(Checker *c, const Symbol *symbol, Exprs arguments, Span span)
{
    const MathComposite *composite = symbol->composite;
    for (size_t i = 0; composite->of_integers && i < arguments.count; i++) {
        const Expr *argument = arguments.items[i];
        if (type_is_integer(type_component(argument->type)))
            continue;
        if (composite->of_floats && type_is_float(type_component(argument->type)))
            return call_float_function(c, symbol, arguments, span);
        return report(c, DIAG_TYPE_MISMATCH, argument->span, "`%s` takes %s, not %s",
                      composite->name, composite->of_floats ? "numbers" : "an integer",
                      argument->type->name);
    }
    return composite->of_integers ? composite->of_integers(c, composite, arguments, span)
                                  : call_float_function(c, symbol, arguments, span);
}

// The names that a call may give to the arguments.
AstParameters math_parameters(Checker *c, const Symbol *symbol)
{
    if (symbol->kind != SYMBOL_MATH)
        return symbol->function->parameters;
    ArithOp op = symbol->op;
    const char *names = symbol->composite       ? symbol->composite->parameters
                        : arith_is_function(op) ? ARITH_INFO[op].parameters
                        : op == ARITH_ABS       ? "x"
                                                : "a b";
    AstParameters parameters = {0};
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        vec_push(c->arena, &parameters,
                 (AstParameter){.name.text = arena_copy(c->arena, names, length)});
    }
    return parameters;
}

Expr *check_math_call(Checker *c, const AstExpr *call, const Symbol *symbol)
{
    AstParameters parameters = math_parameters(c, symbol);
    const AstExpr **written = match_arguments(c, call, symbol->name.text, &parameters);
    Exprs arguments = {0};
    bool failed = !written;
    for (size_t i = 0; written && i < parameters.count; i++) {
        vec_push(c->arena, &arguments, check_operand(c, written[i], NULL));
        failed |= is_error(vec_last(&arguments));
    }
    return failed || arguments.count == 0 ? c->error
                                          : math_call_with(c, symbol, arguments, call->span);
}

size_t math_parameter_count(Checker *c, const Symbol *symbol)
{
    return math_parameters(c, symbol).count;
}

static Expr *apply_function(Checker *c, const FormulaStep *step, Exprs arguments, Span span)
{
    const Symbol *symbol = step->function;
    Expr *algebraic = algebra_function(c, symbol->name.text, arguments, span);
    if (algebraic)
        return algebraic;
    if (symbol->composite)
        return call_composite(c, symbol, arguments, span);
    if (symbol->kind != SYMBOL_MATH || !takes_integers(symbol->op))
        return call_float_function(c, symbol, arguments, span);

    Expr *first = arguments.items[0];
    if (arguments.count == 2)
        return arithmetic(c, symbol->op, first, arguments.items[1], span);
    if (type_is_number(type_component(first->type)))
        return expr_arith(c, symbol->op, promote(c, first), NULL, span);
    return report(c, DIAG_TYPE_MISMATCH, first->span, "`abs` takes a number, not %s",
                  first->type->name);
}

Expr *math_call_with(Checker *c, const Symbol *symbol, Exprs arguments, Span span)
{
    return formula_apply(c, (FormulaStep){apply_function, .function = symbol}, arguments, span);
}
