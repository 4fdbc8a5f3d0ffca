// Constant expressions. The checker alone decides what is constant; later folding changes no rule.
//
// An `int` has its 64-bit value on both sides, and the device refuses one that does not fit. An
// adaptable float carries two values; see Constant.
#include <inttypes.h>
#include <math.h>

#include "check/values.h"

static ScalarType width_of_constant(const Checker *c, const Type *type)
{
    return type == c->types.integer ? SCALAR_I64 : width_here(c, type);
}

static Expr *create(Checker *c, const Type *type, Constant constant, Span span)
{
    Expr *expr = expr_create(c, EXPR_CONSTANT, type, span);
    constant.too_wide =
        type == c->types.integer && !scalar_fits(SCALAR_I32, SCALAR_I64, constant.wide);
    expr->constant = constant;
    if (constant.too_wide && on_device(c))
        vec_push(c->arena, &c->body->wide_constants, expr);
    return expr;
}

// Its value has gone into another constant, so it will never have to fit the device's `int`.
static Constant consume(Expr *expr)
{
    expr->constant.too_wide = false;
    return expr->constant;
}

Expr *constant_integer(Checker *c, int64_t value, Span span)
{
    Scalar wide = {.i = value};
    return create(c, c->types.integer, (Constant){wide, wide, .adaptable = true, .literal = true},
                  span);
}

Expr *constant_real(Checker *c, double value, Span span)
{
    Scalar wide = {.f = value};
    Constant constant = {wide, scalar_normalize(SCALAR_F32, wide), .adaptable = true,
                         .literal = true};
    // The standard library holds constants for every width side by side, and picks among them.
    constant.exceeds_f32 =
        !c->body->module->is_library && isfinite(value) && !isfinite(constant.narrow.f);
    return create(c, c->body->narrow_literals ? c->types.sized[SCALAR_F32] : c->types.real,
                  constant, span);
}

Expr *constant_sized(Checker *c, const Type *type, Scalar value, Span span)
{
    value = scalar_normalize(width_of_constant(c, type), value);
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

Expr *constant_convert(Checker *c, Expr *constant, const Type *type)
{
    ScalarType to = width_of_constant(c, type);
    ScalarType from = width_of_constant(c, constant->type);
    Constant source = consume(constant);
    bool wants_all = source.adaptable && from == SCALAR_F32 && to == SCALAR_F64;
    Scalar value = scalar_bits(from) == 64 || wants_all ? source.wide : source.narrow;
    // A float saturates at the limits that an `int` has on this side.
    value =
        scalar_cast(scalar_is_float(from) ? width_here(c, type) : to, from, value, checker_side(c));
    Expr *result = constant_sized(c, type, value, constant->span);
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

Expr *constant_arith(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    const Type *type = left->type;
    right = right ? right : left;
    if (is_adaptable(left) != is_adaptable(right)) {
        left = constant_convert(c, left, type);
        right = constant_convert(c, right, type);
    }
    Constant a = consume(left), b = consume(right);
    ScalarType width = width_of_constant(c, type);
    Constant result = {.adaptable = a.adaptable && !arith_is_comparison(op),
                       .literal = op == ARITH_NEG && a.literal};
    if (result.adaptable && scalar_is_float(width)) {
        result.wide = scalar_arith(op, SCALAR_F64, a.wide, b.wide);
        result.narrow = scalar_arith(op, SCALAR_F32, a.narrow, b.narrow);
        result.exceeds_f32 = a.exceeds_f32 || b.exceeds_f32;
    } else {
        result.wide = result.narrow = scalar_bits(width) == 64
                                          ? scalar_arith(op, width, a.wide, b.wide)
                                          : scalar_arith(op, width, a.narrow, b.narrow);
    }
    result.overflowed = a.overflowed || b.overflowed ||
                        (type == c->types.integer && overflows(op, a.wide.i, b.wide.i));
    return create(c, arith_is_comparison(op) ? c->types.sized[SCALAR_BOOL] : type, result, span);
}

// No type holds both values, so the signed one is negative, and the lesser.
Expr *constant_mixed_arith(Checker *c, ArithOp op, Expr *left, Expr *right, const Type *type,
                           Span span)
{
    bool is_left_less = scalar_is_signed(left->type->widths[WIDTHS_OF_HOST]);
    Scalar a = consume(left).wide, b = consume(right).wide;
    if (arith_is_comparison(op)) {
        bool holds = op == ARITH_NE || (op != ARITH_EQ && is_left_less);
        return constant_sized(c, c->types.sized[SCALAR_BOOL], (Scalar){.u = holds}, span);
    }
    if (op == ARITH_MIN || op == ARITH_MAX)
        return constant_sized(c, type, (op == ARITH_MIN) == is_left_less ? a : b, span);
    Scalar *negative = is_left_less ? &a : &b;
    negative->u = 0 - negative->u;
    Scalar result = scalar_arith(op, SCALAR_U64, a, b);
    if (op == ARITH_DIV || is_left_less)
        result.u = 0 - result.u;
    return constant_sized(c, type, result, span);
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
            report_cast(c, "give it a type that holds it", constant->span,
                        fits_unsigned ? "u32" : "i64");
        }
    }
    constants->count = first;
}
