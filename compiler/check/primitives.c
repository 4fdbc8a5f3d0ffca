// What stdlib/ needs and generic code cannot say. Programs cannot call these.
#include "check/builtin.h"
#include "check/calls.h"
#include "check/values.h"

// is_near(actual, expected, absolute, relative)
static Expr *check_is_near(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *test = expr_builtin(c, entry->kind, c->types.sized[SCALAR_BOOL], call->span);
    for (size_t i = 1; i < call->operands.count; i++)
        expr_add(c, test, check_value(c, ast_operand(call, i), NULL));
    return test;
}

static Expr *check_library_primitive(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *value = check_value(c, ast_operand(call, 1), NULL);
    const Type *type = type_component(value->type);
    if (entry->kind == BUILTIN_IS_TWIN)
        type = c->types.sized[SCALAR_BOOL];
    if (entry->kind == BUILTIN_SORT_KEY)
        type = c->types.sized[scalar_bits(width_here(c, type)) == 64 ? SCALAR_U64 : SCALAR_U32];
    return expr_builtin_of(c, entry->kind, type, call->span, value);
}

static Expr *check_mul_high(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    const Type *word = c->types.sized[SCALAR_U32];
    Expr *left = check_as(c, ast_operand(call, 1), word);
    Expr *right = check_as(c, ast_operand(call, 2), word);
    return expr_arith(c, (ArithOp)entry->detail, left, right, call->span);
}

static Expr *check_word(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *value = check_value(c, ast_operand(call, 1), NULL);
    if (!type_is_integer(value->type))
        return report(c, DIAG_TYPE_MISMATCH, call->span,
                      "random numbers are drawn by integers, not by %s", value->type->name);
    if (entry->detail == 0)
        return convert(c, value, c->types.sized[SCALAR_U32]);
    return expr_builtin_of(c, entry->kind, c->types.sized[SCALAR_U32], call->span, value);
}

// Lets an `int` wrap at 32 bits, and leaves any other value alone.
static Expr *check_wrapped(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    Expr *value = check_value(c, ast_operand(call, 1), NULL);
    if (type_component(value->type) != c->types.integer)
        return value;
    const Type *words = type_like(&c->types, value->type, c->types.sized[SCALAR_I32]);
    return convert(c, convert(c, value, words), value->type);
}

// ---- For stdlib/arrays/ ------------------------------------------------------------------------

static Expr *check_method_form(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    return expr_builtin(c, entry->kind, c->types.sized[SCALAR_BOOL], call->span);
}

static Expr *check_task_mark(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    return expr_builtin(c, entry->kind, c->types.none, call->span);
}

static const Type *element_of_operand(Checker *c, const AstExpr *call, size_t position)
{
    return type_element_value(check_value(c, ast_operand(call, position), NULL)->type);
}

// zero_key(xs) names the type that `sort_key` gives for the elements in a kernel.
static Expr *check_zero_key(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    bool is_wide = scalar_bits(element_of_operand(c, call, 1)->widths[WIDTHS_OF_DEVICE]) == 64;
    return convert(c, constant_integer(c, 0, call->span),
                   c->types.sized[is_wide ? SCALAR_U64 : SCALAR_U32]);
}

// from_sort_key(key, xs) has the type of the elements.
static Expr *check_from_sort_key(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *key = check_value(c, ast_operand(call, 1), NULL);
    return expr_builtin_of(c, entry->kind, element_of_operand(c, call, 2), call->span, key);
}

static Expr *check_addition(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    return operator_closure(c, (ArithOp)entry->detail, call->span);
}

// overwritten(Array<T, N>()) promises that no element is read before it is written, even after a
// fault.
static Expr *check_overwritten(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    Expr *array = check_value(c, ast_operand(call, 1), NULL);
    if (array->kind == EXPR_NEW_ARRAY)
        array->is_overwritten = true;
    return array;
}

// beside(xs, array) is the array on the side of `xs`. A variable that it initialises stays there,
// so one function serves gpu arrays and host arrays.
static Expr *check_beside(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    const Expr *model = check_value(c, ast_operand(call, 1), NULL);
    Expr *array = check_value(c, ast_operand(call, 2), NULL);
    if (on_device(c))
        return array;
    if (array->kind == EXPR_NEW_ARRAY)
        array->space = model->space;
    else
        array = expr_copy(c, array, model->space);
    array->keeps_side = true;
    return array;
}

// An f16 as a `float`, and anything else as it is.
static Expr *check_widened(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    Expr *value = check_value(c, ast_operand(call, 1), NULL);
    return type_is(value->type, SCALAR_F16) ? convert(c, value, c->types.real) : value;
}

// For a function that would otherwise run on integers, and be wrong.
static Expr *check_needs_floats(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    const Type *element = element_of_operand(c, call, 1);
    bool takes_complex = entry->detail;
    if (type_is_float(element) || (takes_complex && element->kind == TYPE_COMPLEX))
        return constant_integer(c, 0, call->span);
    report(c, DIAG_TYPE_MISMATCH, call->span, "`%s` needs an array of floats, not of %s",
           c->body->function->instance.name, element->name);
    return type_is_integer(element) ? report_fix(c, "convert it: `a as f32`") : c->error;
}

static Expr *check_formula_array(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    return formula_new_array(c, call->span);
}

static Expr *check_formula_element(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    return formula_element(c, check_value(c, ast_operand(call, 1), NULL));
}

// flattened(xs) is the same array, with one axis whose size is no constant. So one instance of a
// function serves arrays of every shape.
static Expr *check_flattened(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    Expr *array = check_value(c, ast_operand(call, 1), NULL);
    if (is_error(array))
        return array;
    const Type *flat = type_flat_array(&c->types, array->type->element, RUN_TIME_SIZE);
    return reshape(c, array, flat, &(Sizes){0});
}

// How many elements of each of these arrays of numbers or vectors a thread can keep in shared
// memory: an odd number, and within 15 words in all.
static Expr *check_items_per_thread(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    const size_t most_words = 15;
    size_t words = 0;
    for (size_t i = 1; i < call->operands.count; i++) {
        const Type *element = element_of_operand(c, call, i);
        size_t numbers = element->leaves.count == 3 ? 4 : element->leaves.count;
        bool is_wide = scalar_bits(element->leaves.items[0]->widths[WIDTHS_OF_DEVICE]) == 64;
        words += is_wide ? 2 * numbers : numbers;
    }
    size_t items = words > 0 ? (most_words - 1) / words | 1 : 1;
    return constant_integer(c, (int64_t)items, call->span);
}

// ---- For stdlib/math/ --------------------------------------------------------------------------

static Expr *check_bits_in(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    const Expr *value = check_value(c, ast_operand(call, 1), NULL);
    return constant_integer(c, scalar_bits(width_here(c, value->type)), call->span);
}

static Expr *check_is_native(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    return constant_sized(c, c->types.sized[SCALAR_BOOL], (Scalar){.i = c->is_native}, call->span);
}

static Expr *check_scale(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *factor = check_value(c, ast_operand(call, 1), NULL);
    Expr *product = expr_builtin_of(c, entry->kind, factor->type, call->span, factor);
    return expr_add(c, product, check_as(c, ast_operand(call, 2), factor->type));
}

static Expr *check_float_word(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *word = expr_builtin_of(c, entry->kind, c->types.sized[SCALAR_U32], call->span,
                                 check_value(c, ast_operand(call, 1), NULL));
    Scalar is_high = {.i = entry->detail};
    return expr_add(c, word, constant_sized(c, c->types.sized[SCALAR_BOOL], is_high, call->span));
}

// from_words(like, high, low)
static Expr *check_from_words(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    const Type *type = check_value(c, ast_operand(call, 1), NULL)->type;
    Expr *value = expr_builtin(c, entry->kind, type, call->span);
    for (size_t i = 2; i <= 3; i++)
        expr_add(c, value, check_as(c, ast_operand(call, i), c->types.sized[SCALAR_U32]));
    return value;
}

static Expr *check_select(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *condition = check_condition(c, ast_operand(call, 1));
    Expr *then = check_value(c, ast_operand(call, 2), NULL);
    Expr *otherwise = check_value(c, ast_operand(call, 3), NULL);
    const Type *type = is_adaptable(then) ? otherwise->type : then->type;
    Expr *choice = expr_builtin_of(c, entry->kind, type, call->span, condition);
    return expr_add(c, expr_add(c, choice, coerce(c, then, type)), coerce(c, otherwise, type));
}

// polynomial(x, a, b, c) is (x * c + b) * x + a. It names `x` once for each product.
static Expr *check_polynomial(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    const AstExpr *x = ast_operand(call, 1);
    const Type *type = check_value(c, x, NULL)->type;
    size_t last = call->operands.count - 1;
    Expr *sum = check_as(c, ast_operand(call, last), type);
    for (size_t i = last - 1; i > 1; i--) {
        Expr *product = arithmetic(c, ARITH_MUL, check_value(c, x, NULL), sum, call->span);
        sum =
            arithmetic(c, ARITH_ADD, product, check_as(c, ast_operand(call, i), type), call->span);
    }
    return sum;
}

// ---- The names ---------------------------------------------------------------------------------

static const BuiltinFunction PRIMITIVES[] = {
    {"sort_key", check_library_primitive, 1, 1, false, BUILTIN_SORT_KEY, 0},
    {"is_twin", check_library_primitive, 1, 1, false, BUILTIN_IS_TWIN, 0},
    {"is_near", check_is_near, 4, 4, false, BUILTIN_IS_NEAR, 0},
    {"component_sum", check_library_primitive, 1, 1, false, BUILTIN_COMPONENT_SUM, 0},
    {"low_word", check_word, 1, 1, .detail = 0},
    {"high_word", check_word, 1, 1, false, BUILTIN_HIGH_WORD, 1},
    {"wrapped", check_wrapped, 1, 1, .detail = 0},
    {"mul_high", check_mul_high, 2, 2, .detail = ARITH_MUL_HIGH},
    {"works_by_group", check_method_form, 0, 0, true, BUILTIN_WORKS_BY_GROUP, 0},
    {"works_by_core", check_method_form, 0, 0, true, BUILTIN_WORKS_BY_CORE, 0},
    {"takes_a_core", check_task_mark, 0, 0, false, BUILTIN_TAKES_A_CORE, 0},
    {"zero_key", check_zero_key, 1, 1, .detail = 0},
    {"from_sort_key", check_from_sort_key, 2, 2, false, BUILTIN_FROM_SORT_KEY, 0},
    {"addition", check_addition, 0, 0, .detail = ARITH_ADD},
    {"overwritten", check_overwritten, 1, 1, .detail = 0},
    {"formula_new_array", check_formula_array, 0, 0, .detail = 0},
    {"formula_element", check_formula_element, 1, 1, .detail = 0},
    {"widened", check_widened, 1, 1, .detail = 0},
    {"needs_floats", check_needs_floats, 1, 1, .detail = true},
    {"needs_real_floats", check_needs_floats, 1, 1, .detail = false},
    {"beside", check_beside, 2, 2, .detail = 0},
    {"flattened", check_flattened, 1, 1, .detail = 0},
    {"items_per_thread", check_items_per_thread, 1, 2, .detail = 0},
    {"bits_in", check_bits_in, 1, 1, .detail = 0},
    {"is_native", check_is_native, 0, 0, .detail = 0},
    {"times_two_to", check_scale, 2, 2, false, BUILTIN_SCALE, 0},
    {"low_bits", check_float_word, 1, 1, false, BUILTIN_FLOAT_WORD, false},
    {"high_bits", check_float_word, 1, 1, false, BUILTIN_FLOAT_WORD, true},
    {"from_words", check_from_words, 3, 3, false, BUILTIN_FROM_WORDS, 0},
    {"select", check_select, 3, 3, false, BUILTIN_SELECT, 0},
    {"polynomial", check_polynomial, 3, SIZE_MAX, .detail = 0},
};

const BuiltinFunction *primitive_named(const char *name)
{
    return table_find(PRIMITIVES, name);
}
