// Types the operations on integers, and on vectors of them.
//
// A type narrower than 32 bits computes as `int`. After that `a op b` has the type of `a`, unless
// that would narrow a 64-bit `b`. Comparisons, `min`, `max`, `/` and `%` go by their operands'
// values. The rest wrap, so only the low bits of the result's type matter to them.
#include <inttypes.h>

#include "check/values.h"

// ---- Types -------------------------------------------------------------------------------------

static const Type *component_of(const Expr *expr)
{
    return type_component(expr->type);
}

// Which type holds which is decided by the host's widths, so both sides give an operation one type.
static ScalarType full_width(const Type *integer)
{
    return integer->widths[WIDTHS_OF_HOST];
}

static bool is_signed(const Type *integer)
{
    return scalar_is_signed(full_width(integer));
}

static bool has_64_bits(const Type *integer)
{
    return scalar_bits(integer->widths[WIDTHS_OF_DEVICE]) == 64;
}

static Expr *convert_components(Checker *c, Expr *expr, const Type *component)
{
    return convert(c, expr, type_like(&c->types, expr->type, component));
}

Expr *promote(Checker *c, Expr *expr)
{
    const Type *type = component_of(expr);
    if (!type_is_integer(type) || scalar_bits(full_width(type)) >= 32)
        return expr;
    return convert_components(c, expr, c->types.integer);
}

bool integer_always_fits(const Expr *expr, ScalarType type)
{
    ScalarType own = full_width(component_of(expr));
    if (is_constant(expr))
        return scalar_fits(type, own, expr->constant.wide);
    if (expr->kind == EXPR_CONVERT && type_is_integer(component_of(expr_operand(expr, 0))) &&
        scalar_holds(own, full_width(component_of(expr_operand(expr, 0)))))
        return integer_always_fits(expr_operand(expr, 0), type);
    return scalar_holds(type, own);
}

// ---- Operations that go by value ---------------------------------------------------------------

// Cutting a literal down to the device's `int` would change the answer, so it stays to be refused.
static Expr *convert_whole(Checker *c, Expr *operand, const Type *type)
{
    bool would_be_cut = on_device(c) && is_constant(operand) && operand->constant.too_wide &&
                        type != operand->type && !integer_always_fits(operand, full_width(type));
    return would_be_cut ? expr_wrap(c, EXPR_CONVERT, type, operand)
                        : convert_components(c, operand, type);
}

static bool is_never_negative(const Expr *expr)
{
    return expr->kind == EXPR_SIZE || integer_always_fits(expr, SCALAR_U64);
}

// A type that holds both values on this side. Null if a signed and an unsigned one have none.
static const Type *common_type(const Checker *c, const Expr *left, const Expr *right)
{
    const Type *a = component_of(left), *b = component_of(right);
    if (a == b || (is_constant(right) && integer_always_fits(right, width_here(c, a))))
        return a;
    if (is_constant(left) && integer_always_fits(left, width_here(c, b)))
        return b;
    if (is_signed(a) == is_signed(b))
        return has_64_bits(b) || !scalar_holds(full_width(a), full_width(b)) ? b : a;
    const Expr *with_sign = is_signed(a) ? left : right;
    const Type *signed_type = is_signed(a) ? a : b, *unsigned_type = is_signed(a) ? b : a;
    if (scalar_holds(width_here(c, signed_type), full_width(unsigned_type)))
        return signed_type;
    return is_never_negative(with_sign) ? unsigned_type : NULL;
}

// Leaves the operands of different signs, but equally wide.
static Expr *match_width(Checker *c, Expr *operand, const Expr *other)
{
    bool needs_widening = is_signed(component_of(operand)) && has_64_bits(component_of(other));
    return needs_widening ? convert_components(c, operand, c->types.sized[SCALAR_I64]) : operand;
}

// A constant of two constants; otherwise the EXPR_ARITH that tree.h describes.
static Expr *with_mixed_signs(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    left = match_width(c, left, right);
    right = match_width(c, right, left);
    bool takes_right = (op == ARITH_MIN && is_signed(component_of(right))) ||
                       (op == ARITH_MAX && is_signed(component_of(left)));
    const Type *type = component_of(takes_right ? right : left);
    if (is_constant(left) && is_constant(right))
        return constant_mixed_arith(c, op, left, right, type, span);
    Expr *result = expr_arith(c, op, left, right, span);
    if (!arith_is_comparison(op))
        result->type = type_like(&c->types, result->type, type);
    return result;
}

static Expr *by_value(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    const Type *type = common_type(c, left, right);
    if (!type)
        return with_mixed_signs(c, op, left, right, span);
    return expr_arith(c, op, convert_whole(c, left, type), convert_whole(c, right, type), span);
}

Expr *integer_comparison(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    return by_value(c, op, promote(c, left), promote(c, right), span);
}

// It holds whichever operand is chosen.
static const Type *type_of_extreme(const Checker *c, ArithOp op, const Expr *left,
                                   const Expr *right)
{
    const Type *a = component_of(left), *b = component_of(right);
    if (a == c->types.integer && full_width(b) == SCALAR_I64)
        return b;
    if (integer_always_fits(right, full_width(a)))
        return a;
    if (scalar_holds(full_width(b), full_width(a)))
        return b;
    if (!has_64_bits(a) && !has_64_bits(b))
        return c->types.integer;
    return c->types.sized[op == ARITH_MAX ? SCALAR_U64 : SCALAR_I64];
}

static bool check_wide_division(Checker *c, Expr *operand, const Expr *other)
{
    if (!on_device(c) || !is_constant(operand) || !operand->constant.too_wide ||
        is_adaptable(other) || integer_always_fits(operand, width_here(c, component_of(other))))
        return true;
    operand->constant.too_wide = false;
    report(c, DIAG_WIDE_DIVISION, operand->span,
           "%" PRId64 " does not fit the 32 bits in which the device would divide",
           operand->constant.wide.i);
    return reject_fix(c, "convert the other operand with `as i64`");
}

// ---- Operations that wrap ----------------------------------------------------------------------

// Hashes use constants up to 2^32. On the device one of those is an `int` only in its low bits.
static bool is_word_constant(const Checker *c, const Expr *operand, const Expr *beside)
{
    return is_constant(operand) && !is_constant(beside) && operand->constant.too_wide &&
           operand->constant.wide.u <= UINT32_MAX && on_device(c);
}

static Expr *convert_wrapping(Checker *c, ArithOp op, Expr *operand, const Expr *beside,
                              const Type *type)
{
    const Type *word = c->types.sized[SCALAR_U32];
    if (is_word_constant(c, operand, beside) && type == c->types.integer)
        return expr_wrap(c, EXPR_CONVERT, type, convert(c, operand, word));
    bool is_bit_pattern = arith_is_bitwise(op) || integer_always_fits(operand, SCALAR_U32);
    if (on_device(c) || is_bit_pattern)
        return convert_components(c, operand, type);
    return convert_implicitly(c, operand, type_like(&c->types, operand->type, type));
}

static Expr *wrapping(Checker *c, ArithOp op, Expr *left, Expr *right, const Type *type, Span span)
{
    // Such a mask gives the host's value whatever the other operand's high bits were.
    if (op == ARITH_AND && type == c->types.integer &&
        (is_word_constant(c, left, right) || is_word_constant(c, right, left)))
        return convert_components(c, wrapping(c, op, left, right, c->types.sized[SCALAR_U32], span),
                                  type);
    Expr *first = convert_wrapping(c, op, left, right, type);
    return expr_arith(c, op, first, convert_wrapping(c, op, right, left, type), span);
}

// ---- Any operation -----------------------------------------------------------------------------

// Null if the two do not combine.
static const Type *result_type(const Checker *c, ArithOp op, const Expr *left, const Expr *right)
{
    // A vector has the say, whichever side it stands on.
    bool swaps = right->type->kind == TYPE_VECTOR && left->type->kind != TYPE_VECTOR;
    const Type *a = component_of(swaps ? right : left), *b = component_of(swaps ? left : right);
    if (arith_is_bitwise(op) && a != b && !type_is_unsized(a) && !type_is_unsized(b))
        return NULL;
    if (op == ARITH_MIN || op == ARITH_MAX)
        return type_of_extreme(c, op, swaps ? right : left, swaps ? left : right);
    // A quotient is no larger than its dividend, and may be negative.
    bool keeps_sign = (op == ARITH_DIV || op == ARITH_REM) && !swaps && !is_signed(b);
    if (type_is_unsized(a) && (arith_is_bitwise(op) || has_64_bits(b)) && !keeps_sign)
        return b;
    return type_converts(c, b, a) ? a : NULL;
}

Expr *integer_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    left = promote(c, left);
    if (op == ARITH_SHL || op == ARITH_SHR)
        return expr_arith(c, op, left, convert_components(c, right, component_of(left)), span);
    right = promote(c, right);
    const Type *type = result_type(c, op, left, right);
    if (!type)
        return NULL;
    bool divides = op == ARITH_DIV || op == ARITH_REM;
    if (divides && !(check_wide_division(c, left, right) && check_wide_division(c, right, left)))
        return c->error;
    if (divides || op == ARITH_MIN || op == ARITH_MAX)
        return convert_components(c, by_value(c, op, left, right, span), type);
    return wrapping(c, op, left, right, type, span);
}

static bool is_negative_constant(const Expr *constant)
{
    return is_signed(constant->type) && constant->constant.wide.i < 0;
}

// The result lies between zero and the divisor, so any type that holds the divisor holds it.
Expr *integer_modulo(Checker *c, Expr *left, Expr *right, Span span)
{
    left = promote(c, left);
    right = promote(c, right);
    if (!check_wide_division(c, left, right) || !check_wide_division(c, right, left))
        return c->error;
    bool keeps_left =
        is_adaptable(right) && integer_always_fits(right, full_width(component_of(left)));
    const Type *type = component_of(keeps_left ? left : right);
    Expr *rest = by_value(c, ARITH_REM, left, right, span);
    if (!is_constant(rest)) {
        rest->is_floored = true;
        rest->type = type_like(&c->types, rest->type, component_of(expr_operand(rest, 1)));
        return convert_components(c, rest, type);
    }
    bool is_opposite =
        rest->constant.wide.u != 0 && is_negative_constant(rest) != is_negative_constant(right);
    rest = convert(c, rest, type);
    return is_opposite ? expr_arith(c, ARITH_ADD, rest, convert(c, right, type), span) : rest;
}
