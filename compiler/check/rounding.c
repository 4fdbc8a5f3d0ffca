// Floats that host code hands to the device. Rounding may cost them digits, but may not make a
// finite one infinite unless the program says `as`.
#include <math.h>

#include "check/statements.h"
#include "check/values.h"

// An element of a buffer `is_stored`. A lone `float` stays on the host until a launch takes it.
static bool check_float_constant(Checker *c, const Expr *value, bool is_stored)
{
    ScalarType type = value->type->widths[is_stored ? WIDTHS_OF_DEVICE : WIDTHS_OF_HOST];
    Constant constant = value->constant;
    Scalar rounded = constant.adaptable && value->type != c->types.real
                         ? constant.narrow
                         : scalar_normalize(type, constant.wide);
    if (!constant.rounded_to_infinity && (isfinite(rounded.f) || !isfinite(constant.wide.f)))
        return true;
    report(c, DIAG_WIDE_GPU_ELEMENT, value->span, "`%s` does not fit an `%s` on the device",
           excerpt(c, value->span), scalar_name(type));
    return reject_fix(c, "declare it as `f64`, or scale it down");
}

// `crosses` says that the value itself goes to the device, and is not just an operand.
static bool check_rounding(Checker *c, Expr *value, bool crosses, bool is_stored)
{
    // Under `gpu`, a literal is an f32 wherever it stands.
    if (is_constant(value))
        return !type_is_float(value->type) || !(crosses || value->constant.adaptable) ||
               check_float_constant(c, value, is_stored && crosses);
    bool is_implicit = value->kind == EXPR_CONVERT && !value->conversion.is_cast;
    if (is_implicit && crosses && !value->conversion.if_too_large)
        value->conversion.if_too_large =
            arena_printf(c->arena, "this value is {}, which does not fit an `%s` on the device",
                         type_component(value->type)->name);
    bool passes_on = is_implicit || value->kind == EXPR_ARRAY || value->kind == EXPR_RECORD ||
                     value->kind == EXPR_RESHAPE || value->kind == EXPR_CONDITIONAL ||
                     (value->kind == EXPR_SWIZZLE &&
                      value->type->leaves.count >= expr_operand(value, 0)->type->leaves.count);
    for (size_t i = 0; i < value->operands.count; i++) {
        Expr *operand = expr_operand(value, i);
        if (operand &&
            !check_rounding(c, operand, crosses && passes_on,
                            is_stored || (passes_on && operand->type->kind == TYPE_ARRAY)))
            return false;
    }
    return true;
}

bool check_floats_for_device(Checker *c, Expr *value)
{
    return on_device(c) || check_rounding(c, value, true, value->type->kind == TYPE_ARRAY);
}
