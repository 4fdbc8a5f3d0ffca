// Declarations of locals. Residency belongs to the binding, so this is where transfers begin.
#include <inttypes.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

static bool check_fits_device(Checker *c, const Expr *value)
{
    if (value->kind == EXPR_ARRAY || value->kind == EXPR_RECORD || value->kind == EXPR_RESHAPE) {
        for (size_t i = 0; i < (value->kind == EXPR_RESHAPE ? 1 : value->operands.count); i++) {
            if (!check_fits_device(c, expr_operand(value, i)))
                return false;
        }
    }
    if (!is_constant(value) || value->type != c->types.integer ||
        (value->constant.wide.i >= INT32_MIN && value->constant.wide.i <= INT32_MAX))
        return true;
    report(c, DIAG_WIDE_GPU_ELEMENT, value->span,
           "%" PRId64 " does not fit an `int` on the device, which has 32 bits",
           value->constant.wide.i);
    return reject_fix(c, "declare the array with elements of i64, or of u32");
}

// The numbers beside a struct's arrays stay on the host until a launch takes them.
static bool check_elements_fit(Checker *c, const Expr *value)
{
    if (value->type->kind == TYPE_ARRAY)
        return check_fits_device(c, value);
    for (size_t i = 0; value->kind == EXPR_RECORD && i < value->operands.count; i++) {
        if (!check_elements_fit(c, expr_operand(value, i)))
            return false;
    }
    return true;
}

bool check_transfer(Checker *c, const Expr *value, Space space)
{
    if (holds_buffer(c, value)) {
        report(c, DIAG_BAD_KERNEL_VALUE, value->span,
               "device code cannot bind the buffer `%s` to a second name", excerpt(c, value->span));
        return reject_fix(c, "index it where it is, or pass it to a function");
    }
    return check_storable(c, value->type, space, value->span) &&
           (space != SPACE_BUFFER || check_elements_fit(c, value));
}

static const Type *shared_type(Checker *c, const AstExpr *written)
{
    const Type *type = resolve_type(c, written, NULL);
    if (type_is_error(type))
        return type;
    if (type->kind != TYPE_ARRAY || type->shape.is_list) {
        report(c, DIAG_BAD_SHARED, written->span, "`shared` memory is an array, not %s",
               type->name);
        return report_fix(c, "use `Array<%s, 1>`", type->name)->type;
    }
    return check_storable(c, type, SPACE_SHARED, written->span) ? type : c->types.error;
}

static void check_shared(Checker *c, const AstStmt *node)
{
    const AstBinding *binding = &node->binding;
    const Type *type = c->types.error;
    if (!c->body->function->instance.is_kernel)
        report(c, DIAG_BAD_SHARED, node->span, "`shared` memory is declared only in a `gpu fn`");
    else if (binding->value)
        report(c, DIAG_BAD_SHARED, binding->value->span,
               "`shared` memory takes no value: it starts as zeros");
    else if (binding->type)
        type = shared_type(c, binding->type);
    Local *local = local_declare(c, binding->name, LOCAL_VAR, type);
    local->variable.space = SPACE_SHARED;
    stmt_add(c, STMT_SHARED, node->span)->declare.variable = &local->variable;
}

static void hold_arguments(Checker *c, Expr *call)
{
    for (size_t i = 0; i < call->operands.count; i++) {
        Expr **argument = &call->operands.items[i];
        if ((*argument)->type->kind == TYPE_FUNCTION && (*argument)->kind == EXPR_RECORD)
            hold_arguments(c, *argument);
        else if (!type_holds_array((*argument)->type) || !expr_root(*argument))
            *argument = local_hold(c, *argument);
    }
}

// A Kernel has no leaves: it is the call itself, with every argument but the array variables
// evaluated now.
static void bind_kernel(Checker *c, const AstBinding *binding, Expr *kernel)
{
    if (kernel->kind == EXPR_VARIABLE)
        kernel = local_of(kernel->variable)->known;
    else
        hold_arguments(c, kernel);
    local_declare(c, binding->name, LOCAL_LET, kernel->type)->known = kernel;
}

static void bind_lambda(Checker *c, const AstBinding *binding)
{
    Expr *closure = check_lambda(c, binding->value);
    if (!is_error(closure))
        hold_arguments(c, closure);
    Local *local = local_declare(c, binding->name, LOCAL_LET, closure->type);
    local->known = closure;
    local->gpu = !on_device(c) && holds_gpu_array(closure);
}

static Expr *check_initial_value(Checker *c, const AstBinding *binding)
{
    Sizes sizes = {0};
    const Type *type = binding->type ? resolve_type(c, binding->type, &sizes) : NULL;
    if (!binding->value) {
        if (!type)
            return report(c, DIAG_CANNOT_INFER, binding->name.span, "`%s` needs a type or a value",
                          binding->name.text);
        if (type_is_error(type))
            return c->error;
        return type->kind == TYPE_ARRAY ? new_array(c, type, &sizes, binding->type->span)
                                        : expr_zero(c, type, binding->type->span);
    }
    if (type) {
        Expr *value = check_as(c, binding->value, type);
        return type->kind == TYPE_ARRAY ? reshape(c, value, type, &sizes) : value;
    }
    Expr *value = check_expr(c, binding->value, NULL);
    if (value->type->kind != TYPE_NONE ||
        (value->kind == EXPR_BUILTIN && value->builtin.kind == BUILTIN_LAUNCH))
        return value;
    return report(c, DIAG_TYPE_MISMATCH, value->span, "`%s` gives no value",
                  excerpt(c, value->span));
}

// New arrays are made on the device, and not uploaded to it.
static void make_on_device(Expr *value)
{
    bool is_record = value->kind == EXPR_RECORD && type_holds_array(value->type);
    if (is_record || value->kind == EXPR_NEW_ARRAY)
        value->space = SPACE_BUFFER;
    for (size_t i = 0; is_record && i < value->operands.count; i++)
        make_on_device(expr_operand(value, i));
}

static Expr *check_gpu_value(Checker *c, const AstStmt *node)
{
    if (on_device(c)) {
        report(c, DIAG_RESIDENCY, node->span, "only host code can declare a gpu binding");
        return report_fix(c, "leave out `gpu`: a variable here belongs to one thread");
    }
    c->body->in_gpu_initializer = c->body->narrow_literals = true;
    Expr *value = check_initial_value(c, &node->binding);
    c->body->in_gpu_initializer = c->body->narrow_literals = false;

    Local *source = value->kind == EXPR_VARIABLE ? local_of(value->variable) : NULL;
    if (source && source->gpu && source->kind != LOCAL_PARAMETER)
        return local_move(c, source, value->span);
    make_on_device(value);
    return check_floats_for_device(c, value) ? value : c->error;
}

static bool is_device_reduction(const Expr *value)
{
    if (value->kind == EXPR_CONVERT)
        value = expr_operand(value, 0);
    return value->kind == EXPR_CALL && value->callee->library_call.start != 0 &&
           !type_holds_array(value->type) && value->operands.count > 0 &&
           is_gpu_array(expr_operand(value, 0));
}

// The host finishes every reduction, so its result is there at once. The counters follow the
// program as written all the same: kept in a gpu binding, it is read back when a host binding takes
// it.
static void count_readback(Checker *c, Local *local, const Expr *value)
{
    bool is_unread = (value->kind == EXPR_VARIABLE || value->kind == EXPR_MOVE) &&
                     local_of(value->variable)->unread;
    local->unread = local->gpu && (is_unread || is_device_reduction(value));
    if (on_device(c) || local->unread == is_unread)
        return;
    stmt_add_evaluate(c, expr_builtin_of(c, BUILTIN_COUNT_READBACK, c->types.none, value->span,
                                         constant_integer(c, is_unread ? 1 : -1, value->span)));
}

static bool bind_constant(Checker *c, const AstBinding *binding, Expr *value)
{
    if (binding->kind != BINDING_CONST || !is_constant(value))
        return false;
    if (value->constant.overflowed)
        report(c, DIAG_CONSTANT_ARITHMETIC, value->span, "`%s` overflows 64 bits",
               binding->name.text);
    value->constant.too_wide = false;
    local_declare(c, binding->name, LOCAL_CONST, value->type)->known = value;
    return true;
}

void check_binding(Checker *c, const AstStmt *node)
{
    const AstBinding *binding = &node->binding;
    if (binding->kind == BINDING_SHARED) {
        check_shared(c, node);
        return;
    }
    if (binding->kind == BINDING_LET && !binding->gpu && !binding->type && binding->value &&
        binding->value->kind == AST_LAMBDA) {
        bind_lambda(c, binding);
        return;
    }
    Expr *value = binding->gpu ? check_gpu_value(c, node) : check_initial_value(c, binding);
    bool is_gpu = binding->gpu || (value->keeps_side && value->space == SPACE_BUFFER);
    if (!is_error(value) && !check_transfer(c, value, is_gpu ? SPACE_BUFFER : local_space(c)))
        value = c->error;
    if (value->type->kind == TYPE_KERNEL) {
        bind_kernel(c, binding, value);
        return;
    }
    if (bind_constant(c, binding, value))
        return;

    LocalKind kind = binding->kind == BINDING_VAR     ? LOCAL_VAR
                     : binding->kind == BINDING_CONST ? LOCAL_CONST
                                                      : LOCAL_LET;
    Local *local = local_declare(c, binding->name, kind, value->type);
    local->declaration = node;
    local->gpu = is_gpu;
    if (is_gpu && type_holds_array(value->type))
        local->variable.space = SPACE_BUFFER;
    stmt_add_declare(c, local, value);
    count_readback(c, local, value);
}
