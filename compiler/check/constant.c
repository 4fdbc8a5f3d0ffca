// Constant expressions. The checker alone decides what is constant; later folding changes no rule.
//
// An adaptable constant carries two values (see Constant). Every other one has the value that its
// type has on the side where it stands, in both fields.
#include <inttypes.h>

#include "check/checker.h"

static bool fits_32_bits(Scalar value)
{
    return value.i >= INT32_MIN && value.i <= INT32_MAX;
}

static Expr *create(Checker *c, const Type *type, Constant constant, Span span)
{
    Expr *expr = expr_create(c, EXPR_CONSTANT, type, span);
    expr->constant = constant;
    if (constant.too_wide && on_device(c))
        vec_push(c->arena, &c->body->wide_constants, expr);
    return expr;
}

// Its value has gone into another constant, so it will never have to fit the device's `int`.
static Constant consume(Expr *expr)
{
    Constant constant = expr->constant;
    expr->constant.too_wide = false;
    return constant;
}

Expr *constant_integer(Checker *c, int64_t value, Span span)
{
    Scalar wide = {.i = value};
    Constant constant = {wide, scalar_normalize(SCALAR_I32, wide), .adaptable = true,
                         .literal = true, .too_wide = !fits_32_bits(wide)};
    return create(c, c->types.integer, constant, span);
}

Expr *constant_real(Checker *c, double value, Span span)
{
    Scalar wide = {.f = value};
    Constant constant = {wide, scalar_normalize(SCALAR_F32, wide), .adaptable = true,
                         .literal = true};
    return create(c, c->body->narrow_literals ? c->types.sized[SCALAR_F32] : c->types.real,
                  constant, span);
}

Expr *constant_sized(Checker *c, const Type *type, Scalar value, Span span)
{
    value = scalar_normalize(width_here(c, type), value);
    return create(c, type, (Constant){.wide = value, .narrow = value}, span);
}

Expr *constant_reuse(Checker *c, const Expr *constant, Span span)
{
    Scalar value = constant->constant.wide;
    bool adapts = type_is_unsized(constant->type) || constant->constant.adaptable;
    if (!adapts)
        return constant_sized(c, constant->type, value, span);
    Expr *use = type_is_float(constant->type) ? constant_real(c, value.f, span)
                                              : constant_integer(c, value.i, span);
    use->constant.literal = false;
    return use;
}

// Whether arithmetic on literals would have been done in 32 bits had it been left to run time.
static bool computes_narrow(const Checker *c, const Expr *constant)
{
    return scalar_bits(width_here(c, constant->type)) == 32;
}

Expr *constant_convert(Checker *c, Expr *constant, const Type *type)
{
    Side side = checker_side(c);
    ScalarType to = type->widths[side];
    ScalarType from = constant->type->widths[side];
    Constant source = consume(constant);
    Scalar value = source.wide;
    if (source.adaptable) {
        bool is_float = scalar_is_float(from);
        bool wants_all = scalar_is_float(to) ? to == SCALAR_F64 || !is_float
                                             : !is_float && scalar_bits(to) == 64;
        if (computes_narrow(c, constant) && !wants_all && !source.too_wide)
            value = source.narrow;
        else
            from = is_float ? SCALAR_F64 : SCALAR_I64;
    }
    Expr *result = constant_sized(c, type, scalar_cast(to, from, value, side), constant->span);
    result->constant.overflowed = source.overflowed;
    return result;
}

static bool overflows(ArithOp op, int64_t left, int64_t right)
{
    int64_t result;
    if (op == ARITH_ADD)
        return __builtin_add_overflow(left, right, &result);
    if (op == ARITH_SUB)
        return __builtin_sub_overflow(left, right, &result);
    if (op == ARITH_MUL)
        return __builtin_mul_overflow(left, right, &result);
    bool negates = op == ARITH_NEG || op == ARITH_ABS || (op == ARITH_DIV && right == -1);
    return negates && left == INT64_MIN;
}

static Constant adaptable_arith(ArithOp op, bool is_float, Constant left, Constant right)
{
    Constant result = {.adaptable = true, .literal = op == ARITH_NEG && left.literal};
    result.wide = scalar_arith(op, is_float ? SCALAR_F64 : SCALAR_I64, left.wide, right.wide);
    if (left.too_wide || right.too_wide || (result.literal && !is_float)) {
        result.narrow = scalar_normalize(SCALAR_I32, result.wide);
        result.too_wide = !fits_32_bits(result.wide);
    } else {
        result.narrow =
            scalar_arith(op, is_float ? SCALAR_F32 : SCALAR_I32, left.narrow, right.narrow);
    }
    return result;
}

Expr *constant_arith(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    const Type *type = left->type;
    right = right ? right : left;
    if (is_adaptable(left) != is_adaptable(right)) {
        left = constant_convert(c, left, type);
        right = constant_convert(c, right, type);
    }
    Constant a = left->constant;
    Constant b = consume(right);
    consume(left);

    bool is_float = type_is_float(type);
    Constant result = {0};
    if (a.adaptable && !arith_is_comparison(op)) {
        result = adaptable_arith(op, is_float, a, b);
    } else if (a.adaptable && !(is_float && computes_narrow(c, left))) {
        result.wide = result.narrow =
            scalar_arith(op, is_float ? SCALAR_F64 : SCALAR_I64, a.wide, b.wide);
    } else {
        result.wide = result.narrow = scalar_arith(op, width_here(c, type), a.narrow, b.narrow);
    }
    result.overflowed = a.overflowed || b.overflowed ||
                        (type == c->types.integer && overflows(op, a.wide.i, b.wide.i));
    return create(c, arith_is_comparison(op) ? c->types.sized[SCALAR_BOOL] : type, result, span);
}

void constants_settle(Checker *c, size_t first)
{
    Exprs *constants = &c->body->wide_constants;
    for (size_t i = first; i < constants->count; i++) {
        const Expr *constant = constants->items[i];
        if (constant->constant.too_wide) {
            report(c, DIAG_LITERAL_TOO_LARGE, constant->span,
                   "%" PRId64 " does not fit an `int` on the device, which has 32 bits",
                   constant->constant.wide.i);
            bool fits_unsigned = constant->constant.wide.u <= UINT32_MAX;
            report_fix(c, "give it a type that holds it: `%s as %s`",
                       excerpt_as_operand(c, constant->span), fits_unsigned ? "u32" : "i64");
        }
    }
    constants->count = first;
}
