// Method calls on arrays, lists, strings and kernels. algorithm.c has those of stdlib/.
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

static Expr *check_length(Checker *c, const AstExpr *call, Expr *array)
{
    return expr_size(c, array, WHOLE_LENGTH, call->span);
}

static Expr *check_size(Checker *c, const AstExpr *call, Expr *array)
{
    Expr *axis = check_as(c, ast_operand(call, 1), c->types.integer);
    if (is_error(axis))
        return axis;
    if (is_constant(axis) && axis->constant.wide.u < array->type->shape.axes)
        return expr_size(c, array, axis->constant.wide.u, call->span);
    return report(c, DIAG_BAD_INDEX, axis->span, "an axis of %s is a constant from 0 to %zu",
                  array->type->name, array->type->shape.axes - 1);
}

static Expr *check_element_at(Checker *c, const AstExpr *call, Expr *array)
{
    return element_of(c, array, call->operands.items + 1, 1, call->span);
}

static Expr *check_contains(Checker *c, const AstExpr *call, Expr *array)
{
    return call_library(c, "prelude/operators", "in_array", call->span,
                        check_value(c, ast_operand(call, 1), NULL), array, NULL);
}

static bool check_slice_bounds(Checker *c, Range range, int64_t length, Span span)
{
    int64_t start = is_constant(range.start) ? range.start->constant.wide.i : 0;
    int64_t end = is_constant(range.end) ? range.end->constant.wide.i : start;
    if (start >= 0 && start <= end && (length == RUN_TIME_SIZE || end <= length))
        return true;
    return reject(c, DIAG_BAD_SLICE, span, "a slice must have 0 <= start <= end <= length");
}

static Expr *check_slice(Checker *c, const AstExpr *call, Expr *array)
{
    const AstExpr *bounds = ast_operand(call, 1);
    if (!is_gpu_array(array) || on_device(c)) {
        report(c, DIAG_RESIDENCY, call->span, "`slice` reads part of a gpu array back to the host");
        return report_fix(c, "here, index the array in a loop");
    }
    if (bounds->kind != AST_RANGE)
        return report(c, DIAG_SLICE_WITHOUT_BOUNDS, bounds->span, "`slice` takes a range: `a..b`");
    Range range = check_range(c, bounds, DIAG_BAD_SLICE);
    if (range.inclusive)
        range.end =
            arithmetic(c, ARITH_ADD, range.end, constant_integer(c, 1, bounds->span), bounds->span);
    const Type *list = type_list(&c->types, type_element_value(array->type));
    if (!check_slice_bounds(c, range, type_length(array->type), bounds->span) ||
        !check_storable(c, list, SPACE_HOST, call->span))
        return c->error;
    Expr *slice = expr_builtin_of(c, BUILTIN_SLICE, list, call->span, array);
    expr_add(c, slice, range.start);
    return expr_add(c, slice, range.end);
}

static Expr *check_resize(Checker *c, const AstExpr *call, Expr *list)
{
    bool pushes = call->operands.count == 2;
    if (!list->type->shape.is_list) {
        report(c, DIAG_NO_SUCH_MEMBER, call->span, "%s cannot change its length", list->type->name);
        return report_fix(c, "use a `List`");
    }
    if (on_device(c))
        return report(c, DIAG_BAD_KERNEL_VALUE, call->span, "device code cannot resize a list");
    if (!place_write(c, list, DIAG_IMMUTABLE))
        return c->error;
    local_assigned(c, expr_root(list));

    const Type *element = type_element_value(list->type);
    Expr *expr = expr_builtin_of(c, pushes ? BUILTIN_PUSH : BUILTIN_POP,
                                 pushes ? c->types.none : element, call->span, list);
    if (pushes)
        expr_add(c, expr, check_as(c, ast_operand(call, 1), element));
    expr->mutates = true;
    return expr;
}

static Expr *check_fill(Checker *c, const AstExpr *call, Expr *array)
{
    const Type *element = type_element_value(array->type);
    if (holds_buffer(c, array)) {
        report(c, DIAG_BAD_KERNEL_VALUE, call->span, "device code cannot fill a whole buffer");
        return report_fix(c, "assign its elements");
    }
    if (!place_write(c, array, DIAG_IMMUTABLE))
        return c->error;
    Expr *value = check_value(c, ast_operand(call, 1), element);
    if (is_integer_literal(value) && type_is_float(element))
        value = convert(c, value, element);
    // The host has no f16, so the loop converts to that.
    if (is_constant(value) || !type_holds(element, SCALAR_F16) || !expr_converts(c, value, element))
        value = coerce(c, value, element);
    if (is_error(value) || (is_gpu_array(array) && !check_floats_for_device(c, value)))
        return c->error;
    return formula_store(c, array, value, call->span);
}

// A statement that is a call of `set` has become an assignment before it gets here.
static Expr *check_set(Checker *c, const AstExpr *call, Expr *array)
{
    return report(c, DIAG_TYPE_MISMATCH, call->span, "`%s.set` gives no value",
                  excerpt(c, array->span));
}

static const struct ArrayMethod {
    const char *name;
    Expr *(*check)(Checker *c, const AstExpr *call, Expr *array);
    size_t arguments;
    bool on_gpu_arrays; // from host code
} METHODS[] = {
    {"length", check_length, 0, true},      {"size", check_size, 1, true},
    {"slice", check_slice, 1, true},        {"fill", check_fill, 1, true},
    {"contains", check_contains, 1, false}, {"element_at", check_element_at, 1, false},
    {"set", check_set, 2, false},           {"push", check_resize, 1, false},
    {"pop", check_resize, 0, false},
};

static Expr *check_array_method(Checker *c, const AstExpr *call, Expr *array, AstName name)
{
    Expr *algorithm = check_algorithm(c, call, array, name.text);
    if (algorithm)
        return algorithm;
    const struct ArrayMethod *method = table_find(METHODS, name.text);
    bool is_out_of_reach = method ? !method->on_gpu_arrays : !array_member_fix(c, name.text);
    if (is_gpu_array(array) && !on_device(c) && is_out_of_reach)
        return report_host_access(c, array, call->span,
                                  arena_printf(c->arena, "call `%s`", name.text));
    if (!method)
        return report_unknown_member(c, array->type, name, "method");
    bool is_whole = check_argument_count(c, call, method->arguments, method->arguments);
    return is_whole ? method->check(c, call, array) : c->error;
}

Expr *check_method_call(Checker *c, const AstExpr *call)
{
    const AstExpr *member = ast_operand(call, 0);
    const AstExpr *base = ast_operand(member, 0);
    const char *name = member->name.text;
    if (is_kernel_object(c, base))
        return check_kernel_call(c, call);
    const Symbol *module = symbol_of(c, base);
    if (module && module->kind == SYMBOL_MODULE)
        return check_member(c, member);

    bool asks_size = strcmp(name, "length") == 0 || strcmp(name, "size") == 0;
    Local *local = asks_size && base->kind == AST_NAME ? scope_find(c, base->name.text) : NULL;
    Expr *receiver = local && local->variable.type->kind == TYPE_ARRAY
                         ? local_use_sizes(c, local, base->span)
                     : asks_size ? check_array_name(c, base)
                                 : check_expr(c, base, NULL);
    const Type *type = receiver->type;
    if (is_error(receiver))
        return receiver;
    if (type->kind == TYPE_ARRAY)
        return check_array_method(c, call, receiver, member->name);
    if (type->kind == TYPE_KERNEL && strcmp(name, "launch") == 0)
        return check_launch(c, call, receiver);
    if (type_is(type, SCALAR_STRING) && strcmp(name, "length") == 0) {
        Expr *length =
            expr_builtin_of(c, BUILTIN_STRING_LENGTH, c->types.integer, call->span, receiver);
        return check_argument_count(c, call, 0, 0) ? length : c->error;
    }
    if (type_field(type, name))
        return report(c, DIAG_NOT_CALLABLE, member->span, "`%s` is a field, not a method", name);
    return report_unknown_member(c, type, member->name, "method");
}
