// The range of a parameter of `main`, as in `speed f32 in 0.0..2.0 = 1.0`.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

static bool is_below(ScalarType type, Scalar a, Scalar b)
{
    return scalar_arith(ARITH_LT, type, a, b).u;
}

static bool check_constant(Checker *c, const AstExpr *node, const Type *type, Scalar *value)
{
    Expr *expr = coerce(c, check_in_module(c, c->main, node, type), type);
    if (is_error(expr))
        return false;
    if (!is_constant(expr))
        return reject(c, DIAG_BAD_SIGNATURE, node->span,
                      "the range of a parameter, and then its default, are made of constants");
    ScalarType width = type->widths[WIDTHS_OF_HOST];
    *value = scalar_bits(width) == 64 ? expr->constant.wide : expr->constant.narrow;
    return true;
}

// Nobody means a float to stop just short of its end, so only an integer's end may be left out.
static bool check_ends(Checker *c, const AstExpr *node, const Type *type, gpuc_range *range)
{
    if (!check_constant(c, ast_operand(node, 0), type, &range->lowest) ||
        !check_constant(c, ast_operand(node, 1), type, &range->highest))
        return false;
    bool leaves_end_out = type_is_integer(type) && !node->inclusive;
    if (!is_below(type->widths[WIDTHS_OF_HOST], range->lowest, range->highest))
        return reject(c, DIAG_BAD_SIGNATURE, node->span, "a range runs from low to high");
    range->highest.u -= leaves_end_out;
    return true;
}

static bool check_default(Checker *c, const AstExpr *node, const Type *type, gpuc_range *range)
{
    if (!check_constant(c, node, type, &range->start))
        return false;
    ScalarType width = type->widths[WIDTHS_OF_HOST];
    if (is_below(width, range->start, range->lowest) ||
        is_below(width, range->highest, range->start))
        return reject(c, DIAG_BAD_SIGNATURE, node->span, "the default lies outside %s",
                      range->text);
    return true;
}

gpuc_range check_parameter_range(Checker *c, const AstParameter *written, const Type *type)
{
    const AstExpr *node = written->range;
    if (!node || type_is_error(type))
        return (gpuc_range){0};
    if (node->kind != AST_RANGE || !type_is_number(type)) {
        report(c, DIAG_BAD_SIGNATURE, node->span, "`in` gives a range to a single number");
        report_fix(c, "write it as `speed f32 in 0.0..2.0`, or `steps int in 1..=8`");
        return (gpuc_range){0};
    }
    gpuc_range range = {0};
    if (!check_ends(c, node, type, &range))
        return (gpuc_range){0};
    range.start = range.lowest;
    range.text = excerpt(c, node->span);
    return !written->fallback || check_default(c, written->fallback, type, &range)
               ? range
               : (gpuc_range){0};
}
