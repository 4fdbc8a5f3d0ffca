// `grad(f, arguments...)` is checked as the call `f(arguments...)`, and given the type of its
// array. What the body of `f` must be like is for grad/check.c to say.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

static bool check_differentiated_name(Checker *c, const AstExpr *node)
{
    const Symbol *symbol = node->kind == AST_NAME || node->kind == AST_GENERIC
                               ? module_lookup(c, c->body->module, node->name)
                               : symbol_of(c, node);
    const Local *local = node->kind == AST_NAME ? scope_find(c, node->name.text) : NULL;
    if (local && local->variable.type->kind == TYPE_FUNCTION) {
        if (local->variable.type->callable->function)
            return true;
        report(c, DIAG_NOT_DIFFERENTIABLE, node->span,
               "`grad` cannot take `%s` while it stands for a function of system.math",
               node->name.text);
        return reject_fix(c, "pass a lambda that calls that function");
    }
    if (symbol && symbol->kind == SYMBOL_FUNCTION && !symbol->function->gpu &&
        !is_math_function(c, symbol))
        return true;
    if (is_unparsed(symbol) ||
        (!symbol && node->kind != AST_LABELLED && is_error(check_expr(c, node, NULL))))
        return false;
    report(c, DIAG_NOT_DIFFERENTIABLE, node->span,
           "`grad` takes the name of a function declared with plain `fn`, then its arguments");
    if (symbol && is_math_function(c, symbol))
        report_fix(c, "call `%s` from a function of your own", symbol->name.text);
    return false;
}

static int64_t floats_in(const Type *type)
{
    int64_t count = 0;
    for (size_t i = 0; i < type->leaves.count; i++)
        count += type_is_float(type->leaves.items[i]);
    return count;
}

// Adds the parameter's floats to `*inputs`. False after a report.
static bool count_inputs(Checker *c, const Variable *parameter, Span span, int64_t *inputs)
{
    if (parameter->is_out) {
        report(c, DIAG_NOT_DIFFERENTIABLE, span,
               "`grad` cannot differentiate a function with an `out` parameter, such as `%s`",
               parameter->name);
        return reject_fix(c, "call it from a function that keeps the variable to itself");
    }
    if (!is_differentiated(parameter))
        return true;
    *inputs += floats_in(parameter->type);
    for (size_t i = 0; i < parameter->type->leaves.count; i++) {
        const Type *leaf = parameter->type->leaves.items[i];
        if (leaf->kind != TYPE_ARRAY || floats_in(leaf->element) == 0)
            continue;
        int64_t length = type_length(leaf);
        if (length == RUN_TIME_SIZE) {
            report(
                c, DIAG_NOT_DIFFERENTIABLE, span,
                "`grad` gives a derivative for each float in `%s`, so its size must be a constant",
                parameter->name);
            return reject_fix(
                c, "call `grad` for each element or row of the data, and sum the results");
        }
        *inputs +=
            (length > MAX_GRAD_INPUTS ? MAX_GRAD_INPUTS + 1 : length) * floats_in(leaf->element);
    }
    return true;
}

// Null after a report.
static const Type *gradient_type(Checker *c, const Expr *call)
{
    const Instance *function = call->callee;
    if (!type_is_float(function->result)) {
        report(c, DIAG_NOT_DIFFERENTIABLE, call->span,
               "`grad` needs a function that returns a float, and `%s` gives %s", function->name,
               function->result->name);
        return NULL;
    }
    int64_t inputs = 0;
    for (size_t i = 0; i < function->parameters.count; i++) {
        if (!count_inputs(c, function->parameters.items[i], call->span, &inputs))
            return NULL;
    }
    if (inputs > MAX_GRAD_INPUTS) {
        report(c, DIAG_LIMIT_EXCEEDED, call->span, "`grad` takes at most %d floats",
               MAX_GRAD_INPUTS);
        return NULL;
    }
    const Type *type = type_flat_array(&c->types, function->result, 1 + inputs);
    return check_storable(c, type, local_space(c), call->span) ? type : NULL;
}

Expr *check_grad(Checker *c, const AstExpr *node)
{
    if (node->operands.count < 2)
        return report(c, DIAG_ARGUMENT_COUNT, node->span,
                      "`grad` takes a function, then its arguments");
    if (!check_differentiated_name(c, ast_operand(node, 1)))
        return c->error;
    AstExpr plain = *node;
    plain.operands.items++;
    plain.operands.count--;
    Expr *call = check_call(c, &plain, NULL);
    while (call->kind == EXPR_CONVERT) // to the result that a parameter's type declares
        call = expr_operand(call, 0);
    const Type *type = is_error(call) ? NULL : gradient_type(c, call);
    if (!type)
        return c->error;
    return expr_builtin_of(c, BUILTIN_GRAD, type, node->span, call);
}
