// Types the operators; integer.c has the rules for integers. `a op b` on floats has the type of
// `a`. Where their types differ, it is done in the wider one.
#include <string.h>

#include "check/calls.h"
#include "check/values.h"

bool operator_arith(AstOperator op, ArithOp *arith)
{
    static const struct {
        AstOperator written;
        ArithOp op;
    } PAIRS[] = {
        {OP_ADD, ARITH_ADD},   {OP_SUB, ARITH_SUB},     {OP_MUL, ARITH_MUL},
        {OP_DIV, ARITH_DIV},   {OP_REM, ARITH_REM},     {OP_BIT_AND, ARITH_AND},
        {OP_BIT_OR, ARITH_OR}, {OP_BIT_XOR, ARITH_XOR}, {OP_SHL, ARITH_SHL},
        {OP_SHR, ARITH_SHR},
    };
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++) {
        *arith = PAIRS[i].op;
        if (PAIRS[i].written == op)
            return true;
    }
    return false;
}

static const char *operator_text(ArithOp op)
{
    return ARITH_INFO[op].symbol ? ARITH_INFO[op].symbol : arith_name(op);
}

Expr *expr_arith(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    if (is_constant(left) && (!right || is_constant(right)))
        return constant_arith(c, op, left, right, span);
    const Type *type = right && type_is_compound(right->type) ? right->type : left->type;
    Expr *expr = expr_create(c, EXPR_ARITH,
                             arith_is_comparison(op) ? c->types.sized[SCALAR_BOOL] : type, span);
    expr->op = op;
    expr_add(c, expr, left);
    return right ? expr_add(c, expr, right) : expr;
}

static Expr *report_operands(Checker *c, const char *op, const Expr *left, const Expr *right,
                             Span span)
{
    const Type *a = left->type;
    const Type *b = right->type;
    report(c, DIAG_TYPE_MISMATCH, span, "`%s` cannot combine %s with %s", op, a->name, b->name);
    if (type_is_number(a) && type_is_number(b) && a != b) {
        bool convert_left =
            type_is_float(a) == type_is_float(b)
                ? scalar_bits(a->widths[WIDTHS_OF_HOST]) < scalar_bits(b->widths[WIDTHS_OF_HOST])
                : type_is_float(b);
        const Expr *operand = convert_left ? left : right;
        report_cast(c, "convert one", operand->span, (convert_left ? b : a)->name);
    } else if (type_is(a, SCALAR_BOOL) && a == b) {
        report_fix(c, "bools combine with `and`, `or`, `==` and `!=`");
    } else if (type_is(a, SCALAR_BOOL) && left->kind == EXPR_ARITH && type_is_number(b)) {
        report_fix(c, "comparisons do not chain: write `a < x and x < b`");
    } else if (type_is_float(a) && strcmp(op, "^") == 0) {
        report_fix(c, "a power is written `pow(x, y)`, from system.math");
    } else if (a->kind == TYPE_ARRAY || b->kind == TYPE_ARRAY) {
        report_fix(c, "compare the elements in a `forall`");
    } else if (type_has_algebra(a) && type_is_integer(b) && strchr("+-*/", *op)) {
        report_cast(c, "convert it", right->span, a->element->name);
    } else if (type_is(a, SCALAR_STRING) || type_is(b, SCALAR_STRING)) {
        report_fix(c, "put the value in an f-string: `f\"text {value}\"`");
    }
    return c->error;
}

// ---- Numbers -----------------------------------------------------------------------------------

// Lets a literal take the type of the float beside it, where its own would not do.
static Expr *adapt(Checker *c, Expr *operand, const Expr *beside)
{
    const Type *type = type_component(beside->type);
    if (!is_adaptable(operand) || !type_is_float(type))
        return operand;
    if (is_integer_literal(operand) && is_adaptable(beside))
        return constant_real(c, (double)operand->constant.wide.i, operand->span);
    if (is_adaptable(beside) || !(is_integer_literal(operand) || type_is_float(operand->type)))
        return operand;
    // A literal never makes the device's arithmetic wider than the number beside it asks for.
    bool is_narrower = scalar_bits(width_here(c, type)) < scalar_bits(width_here(c, operand->type));
    bool stays = type_is_float(operand->type) && !type_is(type, SCALAR_F16) &&
                 !type_is(type, SCALAR_F64) && !(on_device(c) && is_narrower);
    return stays ? operand : convert(c, operand, type);
}

// For two floats, two bools, two strings, or two matching compounds of floats.
static Expr *in_wider_type(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    bool widens = scalar_bits(width_here(c, type_component(right->type))) >
                  scalar_bits(width_here(c, type_component(left->type)));
    const Type *type = widens ? right->type : left->type;
    Expr *result = expr_arith(c, op, convert(c, left, type), convert(c, right, type), span);
    return arith_is_comparison(op) ? result : convert(c, result, left->type);
}

// Null if the two do not combine.
static Expr *float_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    if (ARITH_INFO[op].kind != ARITH_ON_NUMBERS)
        return NULL;
    if (!type_is_compound(left->type) && !type_is_compound(right->type))
        return expr_converts(c, right, left->type) ? in_wider_type(c, op, left, right, span) : NULL;
    const Type *element = (type_is_compound(left->type) ? left : right)->type->element;
    const Type *left_type = type_like(&c->types, left->type, element);
    const Type *right_type = type_like(&c->types, right->type, element);
    if (!expr_converts(c, left, left_type) || !expr_converts(c, right, right_type))
        return NULL;
    bool has_algebra = type_has_algebra(left_type) || type_has_algebra(right_type);
    return (has_algebra ? algebra_arithmetic : expr_arith)(c, op, convert(c, left, left_type),
                                                           convert(c, right, right_type), span);
}

static bool is_zero(const Expr *expr)
{
    return is_constant(expr) &&
           (type_is_float(expr->type) ? expr->constant.wide.f == 0 : expr->constant.wide.u == 0);
}

bool check_divisor(Checker *c, ArithOp op, const Expr *divisor)
{
    return !is_zero(divisor) || reject(c, DIAG_CONSTANT_ARITHMETIC, divisor->span, "%s by zero",
                                       op == ARITH_DIV ? "division" : "remainder");
}

Expr *arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    if (is_error(left) || is_error(right))
        return c->error;
    if (op != ARITH_SHL && op != ARITH_SHR) {
        left = adapt(c, left, right);
        right = adapt(c, right, left);
    }
    const Type *a = type_component(left->type), *b = type_component(right->type);
    size_t left_count = left->type->fields.count, right_count = right->type->fields.count;
    bool are_alike = type_is_number(a) && type_is_number(b) &&
                     type_is_float(a) == type_is_float(b) &&
                     (left_count == right_count || left_count == 0 || right_count == 0);
    if (are_alike && (op == ARITH_DIV || op == ARITH_REM) && !check_divisor(c, op, right))
        return c->error;
    Expr *result = !are_alike         ? NULL
                   : type_is_float(a) ? float_arithmetic(c, op, left, right, span)
                                      : integer_arithmetic(c, op, left, right, span);
    return result ? result : report_operands(c, operator_text(op), left, right, span);
}

// ---- Comparisons and logic ---------------------------------------------------------------------

static Expr *compare(Checker *c, AstOperator written, Expr *left, Expr *right, Span span)
{
    left = adapt(c, left, right);
    right = adapt(c, right, left);
    bool is_equality = written == OP_EQ || written == OP_NE;
    if (is_equality && (left->type->kind == TYPE_COMPLEX || right->type->kind == TYPE_COMPLEX)) {
        left = complex_of(c, left);
        right = complex_of(c, right);
    }
    bool by_component = is_equality && compounds_match(left->type, right->type);
    const Type *a = by_component ? left->type->element : left->type;
    const Type *b = by_component ? right->type->element : right->type;
    bool comparable = (type_is_integer(a) && type_is_integer(b)) ||
                      (type_is_float(a) && (type_converts(c, a, b) || type_converts(c, b, a))) ||
                      (is_equality && a == b && a->kind == TYPE_SCALAR);
    if (!comparable)
        return report_operands(c, ast_operator_text(written), left, right, span);

    ArithOp op = written == OP_EQ                       ? ARITH_EQ
                 : written == OP_NE                     ? ARITH_NE
                 : written == OP_LT || written == OP_GT ? ARITH_LT
                                                        : ARITH_LE;
    bool is_reversed = written == OP_GT || written == OP_GE;
    Expr *comparison = (type_is_integer(a) ? integer_comparison : in_wider_type)(
        c, op, is_reversed ? right : left, is_reversed ? left : right, span);
    comparison->reversed = is_reversed && comparison->kind == EXPR_ARITH;
    return comparison;
}

// `a and b` is `b if a else false`, and `a or b` is `true if a else b`.
static Expr *short_circuit(Checker *c, AstOperator op, Expr *left, Expr *right, Span span)
{
    if (is_constant(left) && is_constant(right))
        return constant_arith(c, op == OP_AND ? ARITH_AND : ARITH_OR, left, right, span);
    const Type *truth = c->types.sized[SCALAR_BOOL];
    Expr *settled = constant_sized(c, truth, (Scalar){.u = op == OP_OR}, span);
    return expr_conditional(c, span, left, op == OP_AND ? right : settled,
                            op == OP_AND ? settled : right);
}

// `x in a..b` and `x in array`.
static Expr *check_membership(Checker *c, const AstExpr *node)
{
    const AstExpr *within = ast_operand(node, 1);
    Expr *value = check_value(c, ast_operand(node, 0), NULL);
    if (within->kind == AST_RANGE) {
        Expr *start = check_value(c, ast_operand(within, 0), NULL);
        return call_library(c, "prelude/operators",
                            within->inclusive ? "in_closed_range" : "in_range", node->span, value,
                            start, check_value(c, ast_operand(within, 1), NULL));
    }
    Expr *array = check_value(c, within, NULL);
    if (!is_error(array) && array->type->kind != TYPE_ARRAY)
        return report(c, DIAG_TYPE_MISMATCH, within->span, "`in` takes a range or an array, not %s",
                      array->type->name);
    return call_library(c, "prelude/operators", "in_array", node->span, value, array, NULL);
}

// ---- Operators ---------------------------------------------------------------------------------

static bool is_gpu_number(const Checker *c, const Expr *expr)
{
    return !on_device(c) && expr->kind == EXPR_VARIABLE && type_is_number(expr->type) &&
           local_of(expr->variable)->gpu;
}

static Expr *apply_binary(Checker *c, const FormulaStep *step, Exprs operands, Span span)
{
    return binary_operation(c, step->op, operands.items[0], operands.items[1], span);
}

Expr *binary_operation(Checker *c, AstOperator op, Expr *left, Expr *right, Span span)
{
    if (is_error(left) || is_error(right))
        return c->error;
    ArithOp arith;
    if (!operator_arith(op, &arith))
        return compare(c, op, left, right, span);
    if (left->type->kind == TYPE_ARRAY || right->type->kind == TYPE_ARRAY)
        return formula_apply(c, (FormulaStep){apply_binary, .op = op}, exprs_of(c, left, right),
                             span);
    if (op == OP_ADD && type_is(left->type, SCALAR_STRING) && left->type == right->type)
        return concatenate(c, left, right, span);
    if (ARITH_INFO[arith].kind == ARITH_ON_NUMBERS &&
        is_gpu_number(c, left) != is_gpu_number(c, right)) {
        const Expr *gpu = is_gpu_number(c, left) ? left : right;
        report(c, DIAG_RESIDENCY, span, "`%s` is on the device, and the other operand on the host",
               gpu->variable->name);
        return report_fix(c, "read it back first: `let value = %s`", gpu->variable->name);
    }
    return arithmetic(c, arith, left, right, span);
}

Expr *check_binary(Checker *c, const AstExpr *node)
{
    if (node->op == OP_IN)
        return check_membership(c, node);
    bool is_logical = node->op == OP_AND || node->op == OP_OR;
    Expr *operands[2];
    for (size_t i = 0; i < 2; i++) {
        operands[i] = is_logical ? check_condition(c, ast_operand(node, i))
                                 : check_operand(c, ast_operand(node, i), NULL);
    }
    return is_logical ? short_circuit(c, node->op, operands[0], operands[1], node->span)
                      : binary_operation(c, node->op, operands[0], operands[1], node->span);
}

static Expr *apply_unary(Checker *c, const FormulaStep *step, Exprs operands, Span span)
{
    Expr *value = operands.items[0];
    const Type *component = type_component(value->type);
    if (step->op == OP_BIT_NOT ? !type_is_integer(component) : !type_is_number(component))
        return report(c, DIAG_TYPE_MISMATCH, span, "`%s` cannot be applied to %s",
                      ast_operator_text(step->op), value->type->name);
    value = promote(c, value);
    if (step->op == OP_ADD)
        return value;
    return expr_arith(c, step->op == OP_SUB ? ARITH_NEG : ARITH_NOT, value, NULL, span);
}

Expr *check_unary(Checker *c, const AstExpr *node)
{
    if (node->op == OP_NOT) {
        Expr *value = check_condition(c, ast_operand(node, 0));
        return expr_arith(c, ARITH_NOT, value, NULL, node->span);
    }
    Expr *value = check_operand(c, ast_operand(node, 0), NULL);
    return formula_apply(c, (FormulaStep){apply_unary, .op = node->op}, exprs_of(c, value, NULL),
                         node->span);
}
