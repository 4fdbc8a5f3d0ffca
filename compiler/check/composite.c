// The functions of system.math that the checker spells in a few operations. Unlike those that are
// written in the language, they may take integers, and give a constant for constants.
#include <math.h>

#include "check/calls.h"
#include "check/values.h"

static bool are_constant(Exprs arguments)
{
    bool all = true;
    for (size_t i = 0; i < arguments.count; i++)
        all &= is_constant(arguments.items[i]);
    return all;
}

// Of a constant float, as wide as it is on this side.
static Scalar value_here(const Checker *c, const Expr *constant)
{
    bool is_wide = width_here(c, constant->type) == SCALAR_F64;
    return is_wide ? constant->constant.wide : constant->constant.narrow;
}

// ---- Floats ------------------------------------------------------------------------------------

static Expr *clamp_floats(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    (void)entry;
    Expr *raised = expr_arith(c, ARITH_MAX, arguments.items[0], arguments.items[1], span);
    return expr_arith(c, ARITH_MIN, raised, arguments.items[2], span);
}

static Expr *reciprocal_root(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    Expr *root = expr_arith(c, entry->op, arguments.items[0], NULL, span);
    Expr *one = constant_sized(c, type_component(root->type), (Scalar){.f = 1}, span);
    return expr_arith(c, ARITH_DIV, one, root, span);
}

static Expr *mod_floats(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    Expr *divisor = arguments.items[1];
    if (!check_divisor(c, entry->op, divisor))
        return c->error;
    Expr *rest = expr_arith(c, entry->op, arguments.items[0], divisor, span);
    rest->is_floored = !is_constant(rest);
    if (rest->is_floored)
        return rest;
    Scalar value =
        scalar_float_mod(width_here(c, rest->type), value_here(c, rest), value_here(c, divisor));
    return constant_sized(c, rest->type, value, span);
}

static Expr *fused_mul_add(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    Expr **terms = arguments.items;
    const Type *type = terms[0]->type;
    if (are_constant(arguments))
        return constant_sized(c, type,
                              scalar_fma(width_here(c, type), value_here(c, terms[0]),
                                         value_here(c, terms[1]), value_here(c, terms[2])),
                              span);
    Expr *sum = expr_builtin(c, entry->builtin, type, span);
    for (size_t i = 0; i < arguments.count; i++) {
        sum->type = terms[i]->type->kind == TYPE_VECTOR ? terms[i]->type : sum->type;
        expr_add(c, sum, terms[i]);
    }
    return sum;
}

static Expr *classify(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    Expr *x = arguments.items[0];
    const Type *truth = c->types.sized[SCALAR_BOOL];
    if (x->type->kind == TYPE_VECTOR) {
        report(c, DIAG_TYPE_MISMATCH, x->span, "`%s` takes one float, since no vector holds bools",
               entry->name);
        return report_fix(c, "test each component: `%s(%s.x)`", entry->name,
                          excerpt_as_operand(c, x->span));
    }
    if (!is_constant(x))
        return expr_builtin_of(c, entry->builtin, truth, span, x);
    double value = value_here(c, x).f;
    bool holds = entry->builtin == BUILTIN_IS_NAN ? isnan(value) : isinf(value);
    return constant_sized(c, truth, (Scalar){.u = holds}, span);
}

// ---- Integers ----------------------------------------------------------------------------------

static Expr *clamp_integers(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    (void)entry;
    Expr *raised = arithmetic(c, ARITH_MAX, arguments.items[0], arguments.items[1], span);
    return arithmetic(c, ARITH_MIN, raised, arguments.items[2], span);
}

static Expr *mod_integers(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    Expr *dividend = arguments.items[0], *divisor = arguments.items[1];
    size_t left = dividend->type->fields.count, right = divisor->type->fields.count;
    if (left != right && left > 0 && right > 0)
        return report(c, DIAG_TYPE_MISMATCH, span, "`mod` cannot combine %s with %s",
                      dividend->type->name, divisor->type->name);
    return check_divisor(c, entry->op, divisor) ? integer_modulo(c, dividend, divisor, span)
                                                : c->error;
}

// A narrow integer keeps its own width here, and an `int` has the host's on both sides.
static Expr *count_bits(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    Expr *bits = arguments.items[0];
    Expr *count = expr_arith(c, entry->op, bits, NULL, span);
    if (is_constant(count))
        return convert(c, count, c->types.integer);
    count->type = type_like(&c->types, bits->type, c->types.integer);
    return count;
}

static Expr *reverse_bits(Checker *c, const MathComposite *entry, Exprs arguments, Span span)
{
    Expr *bits = arguments.items[0];
    if (type_component(bits->type) != c->types.integer)
        return expr_arith(c, entry->op, bits, NULL, span);
    report(
        c, DIAG_TYPE_MISMATCH, bits->span,
        "`reverse_bits` needs a sized type: an `int` has 64 bits on the host and 32 in a kernel");
    return type_is_integer(bits->type) ? report_cast(c, "say how many bits", bits->span, "u32")
                                       : c->error;
}

// ---- The names ---------------------------------------------------------------------------------

const MathComposite MATH_COMPOSITES[] = {
    {"clamp", "x lo hi", .of_floats = clamp_floats, .of_integers = clamp_integers},
    {"mod", "x y", mod_floats, mod_integers, .op = ARITH_REM},
    {"rsqrt", "x", reciprocal_root, .op = ARITH_SQRT},
    {"fma", "a b c", fused_mul_add, .builtin = BUILTIN_FMA},
    {"isnan", "x", classify, .builtin = BUILTIN_IS_NAN},
    {"isinf", "x", classify, .builtin = BUILTIN_IS_INFINITE},
    {"popcount", "n", NULL, count_bits, .op = ARITH_POPCOUNT},
    {"leading_zeros", "n", NULL, count_bits, .op = ARITH_LEADING_ZEROS},
    {"trailing_zeros", "n", NULL, count_bits, .op = ARITH_TRAILING_ZEROS},
    {"reverse_bits", "n", NULL, reverse_bits, .op = ARITH_REVERSE_BITS},
    {.name = NULL},
};
