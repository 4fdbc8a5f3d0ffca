// Maps the array methods that fold, scan, filter or sort onto the generic functions of
// stdlib/arrays/.
#include <math.h>
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

// ---- Functions that are one operator -----------------------------------------------------------

static bool is_parameter(const AstExpr *node, const AstFunction *function, size_t position)
{
    return node->kind == AST_NAME &&
           strcmp(node->name.text, function->parameters.items[position].name.text) == 0;
}

// Whether the function is one of + * & | ^ min max of its two parameters, in either order.
static bool find_operator(Checker *c, const Callable *callable, ArithOp *op)
{
    const AstFunction *function = callable->function;
    const AstStmt *stmt = function && function->body.count == 1 ? function->body.items[0] : NULL;
    if (!stmt || (stmt->kind != AST_EXPRESSION && stmt->kind != AST_RETURN) || !stmt->value)
        return false;
    const AstExpr *operands[2];
    Body body;
    Body *outer = enter_module(c, &body, callable->module, IN_HOST);
    bool found = split_fold_step(c, stmt->value, op, operands) && *op != ARITH_SUB;
    c->body = outer;
    return found &&
           ((is_parameter(operands[0], function, 0) && is_parameter(operands[1], function, 1)) ||
            (is_parameter(operands[0], function, 1) && is_parameter(operands[1], function, 0)));
}

// ---- Calling the library -----------------------------------------------------------------------

typedef struct {
    const AstExpr *call;
    const char *name;
    Expr *array; // seen as one axis, or as three with the chosen one in the middle
    const Type *element;
    bool parallel; // it is a gpu array, and this is host code
} MethodUse;

static Expr *call_for(Checker *c, const MethodUse *use, const char *name, Expr *second, Expr *third)
{
    const char *path = "arrays/fold";
    if (!module_own_symbol(module_library(c, path), name))
        path = use->parallel ? "arrays/parallel" : "arrays/serial";
    return call_library(c, path, name, use->call->span, use->array, second, third);
}

static bool is_along_axis(const MethodUse *use)
{
    return use->array->type->shape.axes > 1;
}

static Expr *call_along(Checker *c, const MethodUse *use, const char *name, Expr *second,
                        Expr *third)
{
    return call_library(c, "arrays/along", name, use->call->span, use->array, second, third);
}

static bool needs_numbers(Checker *c, const MethodUse *use, const Type *type)
{
    if (!type_is_number(type))
        report(c, DIAG_TYPE_MISMATCH, use->call->span, "`%s` needs an array of numbers, not %s",
               use->name, use->array->type->name);
    return type_is_number(type);
}

// The host has no f16, so a result of that type comes as a `float`.
static const Type *result_type(const Checker *c, const Type *element)
{
    return type_is(element, SCALAR_F16) && !on_device(c) ? c->types.real : element;
}

// A total of floats has more range than its elements, and may not lose it silently.
static Expr *round_total(Checker *c, Expr *total, const Type *type)
{
    Expr *rounded = convert(c, total, type);
    if (rounded != total && !on_device(c))
        rounded->conversion.if_too_large = "this total is {}, which does not fit an `f32`: fold "
                                           "the elements into a `float` with a `forall`";
    return rounded;
}

// Narrow integers add up to an `int`, and floats are added in the side's widest free type.
static const Type *total_type(const Checker *c, const Type *number)
{
    bool is_wide = scalar_bits(number->widths[WIDTHS_OF_DEVICE]) == 64;
    return is_wide ? number : type_is_float(number) ? c->types.real : c->types.integer;
}

// Of the elements' kind, a vector or a number. The library takes its type arguments from these.
static Expr *zero_of(Checker *c, const MethodUse *use, const Type *number)
{
    return expr_zero(c, type_like(&c->types, use->element, number), use->call->span);
}

static Expr *check_sum(Checker *c, const MethodUse *use)
{
    const Type *number = type_component(use->element);
    if (!needs_numbers(c, use, number))
        return c->error;
    const Type *total = total_type(c, number);
    Expr *result = zero_of(c, use, type_is_float(number) ? result_type(c, number) : total);
    if (is_along_axis(use))
        return call_along(c, use, "sum", zero_of(c, use, total), result);
    Expr *add = operator_closure(c, ARITH_ADD, use->call->span);
    return round_total(c, call_for(c, use, "combine", zero_of(c, use, total), add), result->type);
}

static Expr *check_mean(Checker *c, const MethodUse *use)
{
    const Type *number = type_component(use->element);
    if (!needs_numbers(c, use, number))
        return c->error;
    const Type *quotient = type_is(number, SCALAR_F64) ? number : c->types.real;
    Expr *result = zero_of(c, use, type_is_float(number) ? result_type(c, number) : quotient);
    if (is_along_axis(use))
        return call_along(c, use, "mean", zero_of(c, use, quotient), result);
    Expr *total = zero_of(c, use, total_type(c, number));
    return convert(c, call_for(c, use, "mean", total, zero_of(c, use, quotient)), result->type);
}

static Expr *check_extreme(Checker *c, const MethodUse *use)
{
    if (!needs_numbers(c, use, use->element))
        return c->error;
    bool is_min = strcmp(use->name, "min") == 0;
    Span span = use->call->span;
    Expr *step = operator_closure(c, is_min ? ARITH_MIN : ARITH_MAX, span);
    if (is_along_axis(use))
        return call_along(c, use, "extreme", step, NULL);
    const Type *type = result_type(c, use->element);
    ScalarType width = width_here(c, type);
    Scalar start = scalar_is_float(width) ? (Scalar){.f = is_min ? INFINITY : -INFINITY}
                   : is_min               ? scalar_highest(width)
                                          : scalar_lowest(width);
    return call_for(c, use, "extreme", constant_sized(c, type, start, span), step);
}

// Both look for the least `(sort_key(x) + shift) ^ flip`, which is a NaN's if there is one.
static Expr *check_position(Checker *c, const MethodUse *use)
{
    if (!needs_numbers(c, use, use->element))
        return c->error;
    bool is_min = strcmp(use->name, "argmin") == 0;
    ScalarType width =
        use->parallel ? use->element->widths[WIDTHS_OF_DEVICE] : width_here(c, use->element);
    const Type *key = c->types.sized[scalar_bits(width) == 64 ? SCALAR_U64 : SCALAR_U32];
    Span span = use->call->span;
    Expr *shift = constant_sized(c, key, (Scalar){.i = is_min && scalar_is_float(width)}, span);
    Expr *flip = constant_sized(c, key, (Scalar){.i = is_min ? 0 : -1}, span);
    return (is_along_axis(use) ? call_along : call_for)(c, use, "position_of_least", shift, flip);
}

// What a fold by `function` carries: its result's type, or the element's where they differ only in
// that the function's is no wider, as i32 is beside `int`.
static const Type *carried_type(Checker *c, const MethodUse *use, const Callable *callable)
{
    const Type *element = result_type(c, use->element);
    const AstFunction *function = callable->function;
    if (!function || function->type_parameters.count > 0)
        return element;
    const Type *carried = parameter_hint(c, callable, &function->parameters.items[0]);
    if (!use->parallel || type_is_error(carried))
        return carried;
    const Type *second = parameter_hint(c, callable, &function->parameters.items[1]);
    if (!type_converts(c, use->element, carried) || !type_converts(c, use->element, second))
        return report(c, DIAG_TYPE_MISMATCH, function->name.span,
                      "this function cannot take the elements of %s", use->array->type->name)
            ->type;
    bool widens = type_is_number(carried) && !type_is(element, SCALAR_I64) &&
                  (type_is(carried, SCALAR_F64) ||
                   (type_is_integer(carried) && scalar_bits(carried->widths[WIDTHS_OF_HOST]) >
                                                    scalar_bits(element->widths[WIDTHS_OF_HOST])));
    return widens ? carried : element;
}

// Left to the library's loop, a lambda with host arrays would be refused in the library's words.
static Expr *check_method_closure(Checker *c, const MethodUse *use, const AstExpr *node,
                                  size_t parameters)
{
    Expr *closure = check_closure(c, node, parameters);
    if (!use->parallel || !type_holds_array(closure->type) || holds_gpu_array(closure))
        return closure;
    report(c, DIAG_IMPOSSIBLE_ON_DEVICE, node->span,
           "this lambda names a host array, and `%s` runs it on the device", use->name);
    return report_fix(c, "declare the arrays that it names with `gpu let` or `gpu var`");
}

static Expr *check_fold(Checker *c, const MethodUse *use)
{
    bool is_scan = strcmp(use->name, "scan") == 0;
    const AstExpr *written = ast_operand(use->call, 2);
    Expr *closure = check_method_closure(c, use, written, 2);
    if (is_error(closure))
        return closure;
    const Callable *callable = closure->type->callable;
    const Type *carried = carried_type(c, use, callable);
    if (type_is_error(carried))
        return c->error;
    Expr *init = check_as(c, ast_operand(use->call, 1), is_scan ? use->element : carried);
    if (is_adaptable(init))
        init = constant_convert(c, init, init->type);
    if (!use->parallel)
        return call_for(c, use, use->name, init, closure);

    ArithOp op = callable->op;
    if (callable->is_operator || find_operator(c, callable, &op)) {
        // Such a product is no reduction, and that of matrices depends on the order as written.
        if (op != ARITH_ADD && type_has_algebra(use->element))
            return call_for(c, use, use->name, init, closure);
        Expr *step = operator_closure(c, op, written->span);
        if (is_scan)
            return call_for(c, use, "scan", init, step);
        if (type_is(carried, SCALAR_F32))
            init = convert(c, init, c->types.real);
        return round_total(c, call_for(c, use, "combine", init, step), carried);
    }
    if (!is_scan && written->kind != AST_LAMBDA)
        return call_for(c, use, "reduce", init, closure);
    report(c, DIAG_IMPOSSIBLE_ON_DEVICE, written->span,
           "on the device, `%s` takes one of + * & | ^ min max of the function's two parameters",
           use->name);
    return report_fix(c, "for anything else, write a `forall` with a reduction");
}

static Expr *check_filter(Checker *c, const MethodUse *use)
{
    return call_for(c, use, "filter", check_method_closure(c, use, ast_operand(use->call, 1), 1),
                    NULL);
}

static Expr *check_sort(Checker *c, const MethodUse *use)
{
    if (!needs_numbers(c, use, use->element))
        return c->error;
    ScalarType width = use->element->widths[use->parallel ? WIDTHS_OF_DEVICE : WIDTHS_OF_HOST];
    unsigned key_bits = width == SCALAR_F16 ? 32 : scalar_bits(width);
    return call_for(c, use, use->name, constant_integer(c, key_bits, use->call->span), NULL);
}

static const struct Algorithm {
    const char *name;
    Expr *(*check)(Checker *c, const MethodUse *use);
    size_t arguments;
    bool makes_array;
    bool takes_axis;
} ALGORITHMS[] = {
    {"sum", check_sum, .takes_axis = true},
    {"mean", check_mean, .takes_axis = true},
    {"min", check_extreme, .takes_axis = true},
    {"max", check_extreme, .takes_axis = true},
    {"argmin", check_position, .takes_axis = true},
    {"argmax", check_position, .takes_axis = true},
    {"reduce", check_fold, .arguments = 2},
    {"scan", check_fold, .arguments = 2, .makes_array = true},
    {"filter", check_filter, .arguments = 1, .makes_array = true},
    {"sort", check_sort, .makes_array = true},
    {"argsort", check_sort, .makes_array = true},
};

Expr *check_algorithm(Checker *c, const AstExpr *call, Expr *array, const char *name)
{
    const struct Algorithm *algorithm = table_find(ALGORITHMS, name);
    if (!algorithm)
        return NULL;
    if (!check_argument_count(c, call, algorithm->arguments,
                              algorithm->arguments + algorithm->takes_axis))
        return c->error;
    if (algorithm->makes_array && on_device(c))
        return report(c, DIAG_IMPOSSIBLE_ON_DEVICE, call->span, "only host code can call `%s`",
                      name);
    MethodUse use = {call, name, NULL, type_element_value(array->type),
                     is_gpu_array(array) && !on_device(c)};
    AxisView view = {0};
    if (algorithm->takes_axis && call->operands.count > 1 && !axis_view_open(c, call, array, &view))
        return c->error;
    if (view.array) {
        use.array = view.array;
        return axis_view_close(c, &view, algorithm->check(c, &use));
    }
    const Type *flat = type_flat_array(&c->types, array->type->element, type_length(array->type));
    use.array = reshape(c, array, flat, &(Sizes){0});
    return algorithm->check(c, &use);
}
