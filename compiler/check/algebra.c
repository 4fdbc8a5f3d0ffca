// Arithmetic and math functions on complex numbers and matrices. What goes component by component
// is an EXPR_ARITH, as for vectors. The rest is a call into stdlib/prelude/.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

static Expr *complex_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    if (left->type->kind == TYPE_VECTOR || right->type->kind == TYPE_VECTOR)
        return NULL;
    if (op == ARITH_ADD || op == ARITH_SUB)
        return expr_arith(c, op, complex_of(c, left), complex_of(c, right), span);
    if (op != ARITH_MUL && op != ARITH_DIV)
        return NULL;
    if (type_is_float(right->type) || (op == ARITH_MUL && type_is_float(left->type)))
        return expr_arith(c, op, left, right, span);
    return call_library(c, "prelude/complex", op == ARITH_MUL ? "product" : "quotient", span,
                        complex_of(c, left), right, NULL);
}

// A number is not added to a matrix, since shaders add it to every element and algebra to the
// diagonal.
static Expr *matrix_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    const Type *a = left->type, *b = right->type;
    if (a->kind == TYPE_COMPLEX || b->kind == TYPE_COMPLEX)
        return NULL;
    bool by_component = op == ARITH_ADD || op == ARITH_SUB ? a == b
                        : op == ARITH_MUL                  ? type_is_float(a) || type_is_float(b)
                                                           : op == ARITH_DIV && type_is_float(b);
    if (by_component)
        return expr_arith(c, op, left, right, span);
    return op == ARITH_MUL ? call_library(c, "prelude/matrix", "product", span, left, right, NULL)
                           : NULL;
}

Expr *algebra_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    bool has_matrix = left->type->kind == TYPE_MATRIX || right->type->kind == TYPE_MATRIX;
    return (has_matrix ? matrix_arithmetic : complex_arithmetic)(c, op, left, right, span);
}

Expr *algebra_term(Checker *c, ArithOp op, const Type *target, Expr *term)
{
    if (is_error(term) || (!type_has_algebra(target) && !type_has_algebra(term->type)))
        return term;
    if (op == ARITH_ADD || op == ARITH_SUB) {
        term = target->kind == TYPE_COMPLEX ? complex_of(c, term) : term;
        return type_is_compound(term->type) ? term : report_mismatch(c, term, target);
    }
    if (op == ARITH_MUL && term->type->kind == TYPE_SCALAR)
        return term;
    report(c, DIAG_BAD_PARALLEL, term->span,
           "a reduction on the device can only add to %s, or multiply it by a float", target->name);
    return op == ARITH_MUL ? report_fix(c, "put the factors in an array, and use `reduce`")
                           : c->error;
}

// ---- Functions ---------------------------------------------------------------------------------

static Expr *report_no_function(Checker *c, const char *name, const Expr *argument)
{
    report(c, DIAG_TYPE_MISMATCH, argument->span, "`%s` cannot take %s", name,
           argument->type->name);
    return argument->type->kind == TYPE_COMPLEX
               ? report_fix(c, "apply it to `re` and `im`, or to `abs` of the number")
               : report_fix(c, "apply it to the columns");
}

Expr *algebra_function(Checker *c, const char *name, Exprs arguments, Span span)
{
    const Expr *model = NULL;
    for (size_t i = arguments.count; i-- > 0;)
        model = type_has_algebra(arguments.items[i]->type) ? arguments.items[i] : model;
    if (!model)
        return NULL;
    const Symbol *function = module_own_symbol(module_library(c, "prelude/complex"), name);
    if (!function || function->function->is_private || model->type->kind != TYPE_COMPLEX)
        return report_no_function(c, name, model);
    for (size_t i = 0; i < arguments.count; i++) {
        Expr *argument = arguments.items[i];
        if (is_adaptable(argument))
            argument = convert(c, argument, model->type->element);
        arguments.items[i] = coerce(c, complex_of(c, argument), model->type);
    }
    return call_form(c, function, arguments, span);
}
