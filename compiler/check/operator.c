// Types the operators. `a op b` has the type of `a`; where the operands differ, the operation is
// done in the wider of their types and its result is narrowed.
#include <inttypes.h>
#include <string.h>

#include "check/checker.h"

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

static bool is_shift(ArithOp op)
{
    return op == ARITH_SHL || op == ARITH_SHR;
}

static bool is_division(ArithOp op)
{
    return op == ARITH_DIV || op == ARITH_REM;
}

Expr *expr_arith(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    if (is_constant(left) && (!right || is_constant(right)))
        return constant_arith(c, op, left, right, span);
    const Type *type = right && right->type->kind == TYPE_VECTOR ? right->type : left->type;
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
                ? scalar_bits(a->widths[SIDE_HOST]) < scalar_bits(b->widths[SIDE_HOST])
                : type_is_float(b);
        const Expr *operand = convert_left ? left : right;
        report_fix(c, "convert one: `%s as %s`", excerpt_as_operand(c, operand->span),
                   (convert_left ? b : a)->name);
    } else if (type_is(a, SCALAR_BOOL) && a == b) {
        report_fix(c, "bools combine with `and`, `or`, `==` and `!=`");
    } else if (type_is(a, SCALAR_BOOL) && left->kind == EXPR_ARITH && type_is_number(b)) {
        report_fix(c, "comparisons do not chain: write `a < x and x < b`");
    } else if (type_is_float(a) && strcmp(op, "^") == 0) {
        report_fix(c, "a power is written `pow(x, y)`, from system.math");
    } else if (a->kind == TYPE_ARRAY || b->kind == TYPE_ARRAY) {
        report_fix(c,
                   "work on the elements in a `forall`; `Array<T, N>()` makes an array of zeros");
    } else if (type_is(a, SCALAR_STRING) || type_is(b, SCALAR_STRING)) {
        report_fix(c, "put the value in an f-string: `f\"text {value}\"`");
    }
    return c->error;
}

// ---- Numbers -----------------------------------------------------------------------------------

// Lets a literal take the type of the number beside it, where its own would not do.
static Expr *adapt(Checker *c, Expr *operand, const Expr *beside)
{
    const Type *type = type_component(beside->type);
    if (!is_adaptable(operand) || !type_is_number(type))
        return operand;
    if (is_integer_literal(operand) && type_is_float(type)) {
        if (!is_adaptable(beside))
            return convert(c, operand, type);
        return constant_real(c, convert(c, operand, c->types.sized[SCALAR_F64])->constant.wide.f,
                             operand->span);
    }
    if (is_adaptable(beside) || type_is_float(type) != type_is_float(operand->type))
        return operand;
    Side side = checker_side(c);
    bool is_wider = scalar_bits(type->widths[side]) > scalar_bits(operand->type->widths[side]);
    return (is_wider && !type_is_unsized(type)) || type_is(type, SCALAR_F16)
               ? convert(c, operand, type)
               : operand;
}

static bool literal_fits(const Checker *c, const Expr *literal, const Type *type)
{
    return is_adaptable(literal) &&
           literal->constant.wide.u <= scalar_highest(width_here(c, type)).u;
}

// The type in which two numbers of one kind meet: the wider, and unsigned if either is.
static const Type *common_type(const Checker *c, const Expr *left, const Expr *right)
{
    if (left->type == right->type)
        return left->type;
    ScalarType a = width_here(c, left->type);
    ScalarType b = width_here(c, right->type);
    if (scalar_is_float(a))
        return scalar_bits(b) > scalar_bits(a) ? right->type : left->type;
    if (scalar_is_unsigned(a) && literal_fits(c, right, left->type))
        return left->type;
    unsigned bits = scalar_bits(a) > scalar_bits(b) ? scalar_bits(a) : scalar_bits(b);
    return c->types.sized[scalar_integer(bits, scalar_is_signed(a) && scalar_is_signed(b))];
}

// Converts an operand of an operation that looks at its whole value, where cutting a literal down
// to 32 bits would change the answer.
static Expr *convert_whole(Checker *c, Expr *operand, const Type *type)
{
    bool would_be_cut = on_device(c) && is_constant(operand) && operand->constant.too_wide &&
                        !literal_fits(c, operand, type);
    return would_be_cut ? expr_wrap(c, EXPR_CONVERT, type, operand) : convert(c, operand, type);
}

// Hashes multiply by constants up to 2^32, and arithmetic that wraps has a use for those bits.
static Expr *convert_wrapping(Checker *c, Expr *operand, const Expr *beside, const Type *type)
{
    bool has_32_bits = is_constant(operand) && operand->constant.wide.u <= UINT32_MAX;
    if (has_32_bits && operand->constant.too_wide && !is_adaptable(beside))
        return constant_convert(c, operand, type);
    return convert(c, operand, type);
}

static bool check_divisor(Checker *c, ArithOp op, Expr *left, Expr *right, const Type *type)
{
    if (is_constant(right) &&
        (type_is_float(right->type) ? right->constant.wide.f == 0 : right->constant.wide.u == 0))
        return reject(c, DIAG_CONSTANT_ARITHMETIC, right->span, "%s by zero",
                      op == ARITH_DIV ? "division" : "remainder");
    Expr *operands[] = {left, right};
    for (size_t i = 0; i < 2 && on_device(c) && type_is_integer(type); i++) {
        Constant *constant = &operands[i]->constant;
        if (is_constant(operands[i]) && constant->too_wide && !is_adaptable(operands[1 - i]) &&
            !literal_fits(c, operands[i], type)) {
            report(c, DIAG_WIDE_DIVISION, operands[i]->span,
                   "%" PRId64 " does not fit the 32 bits in which the device would divide",
                   constant->wide.i);
            report_fix(c, "convert the other operand with `as i64`");
            constant->too_wide = false;
            return false;
        }
    }
    return true;
}

static Expr *in_common_type(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    const Type *type = common_type(c, left, right);
    if (is_division(op) && !check_divisor(c, op, left, right, type))
        return c->error;
    Expr *result =
        expr_arith(c, op, convert_whole(c, left, type), convert_whole(c, right, type), span);
    return arith_is_comparison(op) ? result : convert(c, result, left->type);
}

static Expr *number_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    const Type *type = left->type;
    bool integers = type_is_integer(type) && type_is_integer(right->type);
    if (is_shift(op) && integers)
        return expr_arith(c, op, left, convert(c, right, type), span);
    if (arith_is_bitwise(op) && integers && type_is_unsized(type))
        type = right->type;

    bool allowed = arith_is_bitwise(op) || is_shift(op)
                       ? integers && (type == right->type || type_is_unsized(right->type))
                       : expr_converts(c, right, type);
    if (!allowed)
        return report_operands(c, operator_text(op), left, right, span);
    if (!integers || is_division(op) || op == ARITH_MIN || op == ARITH_MAX)
        return in_common_type(c, op, left, right, span);
    return expr_arith(c, op, convert_wrapping(c, left, right, type),
                      convert_wrapping(c, right, left, type), span);
}

static Expr *vector_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    const Type *vector = left->type->kind == TYPE_VECTOR ? left->type : right->type;
    const Type *left_type = left->type->kind == TYPE_VECTOR ? vector : vector->element;
    const Type *right_type = right->type->kind == TYPE_VECTOR ? vector : vector->element;
    if (!expr_converts(c, left, left_type) || !expr_converts(c, right, right_type) ||
        ((arith_is_bitwise(op) || is_shift(op)) && !type_is_integer(vector->element)))
        return report_operands(c, operator_text(op), left, right, span);
    if (is_division(op) && !check_divisor(c, op, left, right, vector->element))
        return c->error;
    return expr_arith(c, op, convert(c, left, left_type), convert(c, right, right_type), span);
}

Expr *arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span)
{
    if (is_error(left) || is_error(right))
        return c->error;
    if (!is_shift(op)) {
        left = adapt(c, left, right);
        right = adapt(c, right, left);
    }
    if (!type_is_number(type_component(left->type)) || !type_is_number(type_component(right->type)))
        return report_operands(c, operator_text(op), left, right, span);
    if (left->type->kind == TYPE_VECTOR || right->type->kind == TYPE_VECTOR)
        return vector_arithmetic(c, op, left, right, span);
    return number_arithmetic(c, op, left, right, span);
}

// ---- Comparisons and logic ---------------------------------------------------------------------

static Expr *compare(Checker *c, AstOperator written, Expr *left, Expr *right, Span span)
{
    left = adapt(c, left, right);
    right = adapt(c, right, left);
    const Type *a = left->type;
    const Type *b = right->type;
    bool is_equality = written == OP_EQ || written == OP_NE;
    bool comparable = (type_is_integer(a) && type_is_integer(b)) ||
                      (type_is_float(a) && (type_converts(c, a, b) || type_converts(c, b, a))) ||
                      (is_equality && a == b && a->kind == TYPE_SCALAR);
    if (!comparable)
        return report_operands(c, ast_operator_text(written), left, right, span);

    ArithOp op = written == OP_EQ                       ? ARITH_EQ
                 : written == OP_NE                     ? ARITH_NE
                 : written == OP_LT || written == OP_GT ? ARITH_LT
                                                        : ARITH_LE;
    if (written != OP_GT && written != OP_GE)
        return in_common_type(c, op, left, right, span);
    Expr *comparison = in_common_type(c, op, right, left, span);
    comparison->reversed = comparison->kind == EXPR_ARITH;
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

Expr *binary_operation(Checker *c, AstOperator op, Expr *left, Expr *right, Span span)
{
    if (is_error(left) || is_error(right))
        return c->error;
    ArithOp arith;
    if (!operator_arith(op, &arith))
        return compare(c, op, left, right, span);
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
                                 : check_value(c, ast_operand(node, i), NULL);
    }
    return is_logical ? short_circuit(c, node->op, operands[0], operands[1], node->span)
                      : binary_operation(c, node->op, operands[0], operands[1], node->span);
}

Expr *check_unary(Checker *c, const AstExpr *node)
{
    if (node->op == OP_NOT) {
        Expr *value = check_condition(c, ast_operand(node, 0));
        return expr_arith(c, ARITH_NOT, value, NULL, node->span);
    }
    Expr *value = check_value(c, ast_operand(node, 0), NULL);
    if (is_error(value))
        return value;
    const Type *component = type_component(value->type);
    if (node->op == OP_BIT_NOT ? !type_is_integer(component) : !type_is_number(component))
        return report(c, DIAG_TYPE_MISMATCH, node->span, "`%s` cannot be applied to %s",
                      ast_operator_text(node->op), value->type->name);
    if (node->op == OP_ADD)
        return value;
    return expr_arith(c, node->op == OP_SUB ? ARITH_NEG : ARITH_NOT, value, NULL, node->span);
}
