// What threads see and share: the `kernel` object, and the launch of a `gpu fn`.
#include <inttypes.h>
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

enum {
    MAX_SHUFFLE_DISTANCE = 128
};

#define X(name, text) text,
static const char *const GRID_NAMES[] = {GRID_VALUES(X)};
static const char *const LANE_NAMES[] = {LANE_VALUES(X)};
static const char *const WARP_NAMES[] = {WARP_OPS(X)};
#undef X

// Where `name` is among the names, or `count`.
static size_t position_of(const char *name, const char *const *names, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        if (strcmp(names[at], name) == 0)
            return at;
    }
    return count;
}

// ---- The kernel object -------------------------------------------------------------------------

static bool is_warp(const AstExpr *node)
{
    return node->kind == AST_MEMBER && strcmp(node->name.text, "warp") == 0;
}

bool is_kernel_object(const Checker *c, const AstExpr *node)
{
    if (is_warp(node))
        node = ast_operand(node, 0);
    return node->kind == AST_NAME && text_has_word("kernel gpu_context", node->name.text) &&
           !scope_find(c, node->name.text) && !module_own_symbol(c->body->module, node->name.text);
}

static bool check_kernel_object(Checker *c, const AstExpr *object)
{
    AstName name = (is_warp(object) ? ast_operand(object, 0) : object)->name;
    if (c->body->context != IN_KERNEL) {
        report_unknown_name(c, name);
        return false;
    }
    if (strcmp(name.text, "kernel") != 0) {
        report(c, DIAG_DEPRECATED_NAME, name.span, "`%s` is an old name", name.text);
        report_fix(c, "write `kernel`");
        report_edit(c, name.span, "kernel");
    }
    return true;
}

static Expr *report_no_member(Checker *c, const AstExpr *member, const char *kind,
                              const char *const *names, size_t count)
{
    report(c, DIAG_NO_SUCH_MEMBER, member->name.span, "`%s` has no %s `%s`",
           excerpt(c, ast_operand(member, 0)->span), kind, member->name.text);
    return report_thread_habit(c, member->name, &(Spellings){(const char **)names, count, count});
}

Expr *check_kernel_member(Checker *c, const AstExpr *node)
{
    const AstExpr *object = ast_operand(node, 0);
    if (!check_kernel_object(c, object))
        return c->error;
#define X(name, text) THREAD_##name,
    static const ThreadValue GRID[] = {GRID_VALUES(X)}, LANE[] = {LANE_VALUES(X)};
#undef X
    bool of_warp = is_warp(object);
    const char *const *names = of_warp ? LANE_NAMES : GRID_NAMES;
    size_t count = of_warp ? COUNT_OF(LANE_NAMES) : COUNT_OF(GRID_NAMES);
    size_t found = position_of(node->name.text, names, count);
    if (found == count)
        return report_no_member(c, node, "value", names, count);
    Expr *value =
        expr_builtin(c, BUILTIN_THREAD, of_warp ? c->types.integer : c->types.dim3, node->span);
    value->builtin.thread = (of_warp ? LANE : GRID)[found];
    return value;
}

static Expr *check_lane(Checker *c, const AstExpr *node)
{
    Expr *lane = check_as(c, node, c->types.integer);
    if (!is_constant(lane) || lane->constant.wide.u <= MAX_SHUFFLE_DISTANCE)
        return lane;
    lane->constant.too_wide = false;
    return report(c, DIAG_SHUFFLE_DISTANCE, node->span,
                  "a shuffle reaches from 0 to %d lanes, not %" PRId64, MAX_SHUFFLE_DISTANCE,
                  lane->constant.wide.i);
}

static Expr *check_warp_call(Checker *c, const AstExpr *call, WarpOp op)
{
    size_t count = warp_is_shuffle(op) ? 2 : 1;
    if (!check_argument_count(c, call, count, count))
        return c->error;
    bool votes = op == WARP_ANY || op == WARP_ALL;
    Expr *value = votes ? check_condition(c, ast_operand(call, 1))
                        : check_value(c, ast_operand(call, 1), NULL);
    if (!votes && !is_error(value) && !type_is_number(type_component(value->type)))
        return report(c, DIAG_TYPE_MISMATCH, value->span, "`%s` takes a number or a vector, not %s",
                      WARP_NAMES[op], value->type->name);
    value = op == WARP_SUM ? promote(c, value) : value;
    Expr *warp = expr_builtin_of(c, BUILTIN_WARP, value->type, call->span, value);
    warp->builtin.warp = op;
    return count == 2 ? expr_add(c, warp, check_lane(c, ast_operand(call, 2))) : warp;
}

Expr *check_kernel_call(Checker *c, const AstExpr *call)
{
    static const char *const BARRIER[] = {"barrier"};
    const AstExpr *member = ast_operand(call, 0);
    const AstExpr *object = ast_operand(member, 0);
    if (!check_kernel_object(c, object))
        return c->error;
    bool of_warp = is_warp(object);
    const char *const *names = of_warp ? WARP_NAMES : BARRIER;
    size_t count = of_warp ? COUNT_OF(WARP_NAMES) : COUNT_OF(BARRIER);
    size_t found = position_of(member->name.text, names, count);
    if (found == count)
        return report_no_member(c, member, "function", names, count);
    if (of_warp)
        return check_warp_call(c, call, (WarpOp)found);
    return check_argument_count(c, call, 0, 0)
               ? expr_builtin(c, BUILTIN_BARRIER, c->types.none, call->span)
               : c->error;
}

// ---- Launching ---------------------------------------------------------------------------------

static bool check_block_size(Checker *c, const Expr *block)
{
    for (size_t i = 0; block->kind == EXPR_RECORD && i < block->operands.count; i++) {
        const Expr *size = expr_operand(block, i);
        if (is_constant(size) && size->constant.wide.i <= 0) {
            report(c, DIAG_ZERO_BLOCK, size->span,
                   "a block needs at least one thread on each axis");
            return reject_fix(c, "write 1 for an axis that is not used");
        }
    }
    return true;
}

// The call may have been made earlier and kept in a variable, so its arrays are looked at afresh.
static bool check_launched_array(Checker *c, const Expr *array, Span launch)
{
    if (array->space == SPACE_HOST) {
        report(c, DIAG_HOST_ARRAY_IN_LAUNCH, array->span,
               "a kernel is launched with `%s`, which is a host array", excerpt(c, array->span));
        report_edit_to_gpu(c, expr_root(array));
        return reject_fix(c, "declare it with `gpu let` or `gpu var`");
    }
    for (size_t i = 0; array->type->kind == TYPE_FUNCTION && array->kind == EXPR_RECORD &&
                       i < array->operands.count;
         i++) {
        const Expr *captured = expr_operand(array, i);
        if (type_holds_array(captured->type) && !check_launched_array(c, captured, launch))
            return false;
    }
    Local *local = expr_root(array);
    return !local || !is_error(local_use(c, local, launch));
}

Expr *check_launch(Checker *c, const AstExpr *call, Expr *kernel)
{
    AstParameter names[] = {{.name.text = "grid"}, {.name.text = "block"}};
    const AstExpr **written = match_arguments(c, call, "launch", &(AstParameters){names, 2, 2});
    if (!written)
        return c->error;
    if (kernel->kind == EXPR_VARIABLE)
        kernel = local_of(kernel->variable)->known;
    Expr *launch = expr_builtin_of(c, BUILTIN_LAUNCH, c->types.none, call->span, kernel);
    expr_add(c, launch, check_as(c, written[0], c->types.dim3));
    expr_add(c, launch, check_as(c, written[1], c->types.dim3));

    bool valid = check_block_size(c, expr_operand(launch, 2));
    for (size_t i = 0; i < kernel->operands.count; i++) {
        const Expr *argument = expr_operand(kernel, i);
        valid &= !type_holds_array(argument->type) || check_launched_array(c, argument, call->span);
    }
    return valid ? launch : c->error;
}
