// The atomic calls: an array, one index or one for each of its axes, and then the values.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

typedef struct {
    const char *name;
    AtomicOp op;
    bool drops_result;
} AtomicFunction;

static const AtomicFunction FUNCTIONS[] = {{"atomic_store", ATOMIC_EXCHANGE, true},
#define X(name, text) {text, ATOMIC_##name, false},
                                           ATOMIC_OPS(X)
#undef X
};

static bool needs_integers(AtomicOp op)
{
    return op == ATOMIC_COMPARE_EXCHANGE ||
           (atomic_is_arithmetic(op) && arith_is_bitwise(atomic_arith(op)));
}

static bool check_atomic_array(Checker *c, const AstExpr *call, const Expr *array,
                               const AtomicFunction *function)
{
    const char *name = function->name;
    const Type *type = array->type;
    if (type->kind != TYPE_ARRAY || type->element->kind != TYPE_ATOMIC) {
        report(c, DIAG_NOT_ATOMIC, array->span, "`%s` needs an array of `Atomic`, not %s", name,
               type->name);
        report_fix(c, "declare it as `Array<Atomic<u32>, N>`, or with another number type");
    } else if (!on_device(c)) {
        report(c, is_gpu_array(array) ? DIAG_RESIDENCY : DIAG_DEVICE_ONLY, call->span,
               "`%s` is for device code", name);
    } else if (array->space == SPACE_PRIVATE) {
        report(c, DIAG_NOT_ATOMIC, array->span, "`%s` needs a gpu array or a `shared` one", name);
    } else if (type_is_float(type_element_value(type)) && needs_integers(function->op)) {
        report(c, DIAG_TYPE_MISMATCH, call->span, "`%s` needs integers, not %s", name,
               type->element->name);
    } else {
        return function->op == ATOMIC_LOAD || place_write(c, array, DIAG_IMMUTABLE);
    }
    return false;
}

Expr *expr_atomic(Checker *c, AtomicOp op, Expr *element)
{
    Expr *atomic = expr_builtin_of(c, BUILTIN_ATOMIC, element->type, element->span, element);
    atomic->builtin.atomic = op;
    return atomic;
}

Expr *check_atomic_call(Checker *c, const AstExpr *call, const char *name)
{
    const AtomicFunction *function = table_find(FUNCTIONS, name);
    if (!function)
        return NULL;
    size_t values = atomic_value_count(function->op), given = call->operands.count - 1;
    Expr *array = given > 0 ? check_value(c, ast_operand(call, 1), NULL) : NULL;
    if (array && is_error(array))
        return array;
    size_t axes = array && array->type->kind == TYPE_ARRAY ? array->type->shape.axes : 1;
    if (!check_argument_count(c, call, 2 + values, 1 + axes + values) || !array ||
        !check_atomic_array(c, call, array, function))
        return c->error;

    size_t indices = given - 1 - values;
    Expr *element = element_of(c, array, call->operands.items + 2, indices, call->span);
    if (is_error(element))
        return element;
    const Type *type = element->type;
    Expr *atomic = expr_atomic(c, function->op, element);
    for (size_t i = 2 + indices; i <= given; i++) {
        Expr *value = check_value(c, ast_operand(call, i), type);
        expr_add(c, atomic,
                 is_integer_literal(value) ? convert(c, value, type) : coerce(c, value, type));
    }
    if (function->drops_result && !is_error(atomic))
        atomic->type = c->types.none;
    return atomic;
}

void atomic_spellings(Checker *c, Spellings *spellings)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        vec_push(c->arena, spellings, FUNCTIONS[i].name);
}
