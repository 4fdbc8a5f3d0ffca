// `gpu frame`: passes over one axis, and repeats around them.
#include "check/checker.h"

static void check_passes(Checker *c, const AstBlock *block, Local *frame, bool in_repeat);

static void check_pass(Checker *c, const AstStmt *node, Local *frame)
{
    if (node->loop.variables.count > 1) {
        report(c, DIAG_BAD_PARALLEL, node->span, "a frame pass has one variable");
        report_fix(c, "run over `0..W * H`, with `x = i %% W` and `y = i / W`");
        return;
    }
    if (!node->loop.gpu && !names_gpu_binding(c, node)) {
        report(c, DIAG_BAD_PARALLEL, node->span,
               "a frame pass runs on the device, and this one names no gpu binding");
        return;
    }
    size_t errors = c->diags->error_count;
    bool writes_buffer = check_device_forall(c, node, frame);
    const Expr *start = vec_last(c->body->block)->forall->starts[0];
    if (c->diags->error_count > errors)
        return;
    if (!is_constant(start))
        report(c, DIAG_BAD_PARALLEL, start->span, "a frame pass starts at a constant");
    else if (!writes_buffer)
        report(c, DIAG_BAD_PARALLEL, node->span, "a frame pass must write a gpu array");
}

// The variable of a repeat is not defined in its passes.
static void check_repeat(Checker *c, const AstStmt *node, Local *frame)
{
    const AstExpr *range = node->loop.ranges.items[0];
    if (range->kind != AST_RANGE || ast_operand(range, 0)->kind != AST_INTEGER ||
        ast_operand(range, 1)->kind != AST_INTEGER ||
        ast_operand(range, 0)->integer > ast_operand(range, 1)->integer) {
        report(c, DIAG_BAD_PARALLEL, range->span,
               "a repeat in a frame runs up from one integer literal to another");
        report_fix(c, "write it as `for _ in 0..4`");
        return;
    }
    Loop loop;
    Stmt *stmt = loop_begin_count(c, &loop, check_range(c, range, DIAG_BAD_PARALLEL), node->span);
    stmt->loop.counter =
        &local_create(c, (AstName){NULL, range->span}, LOCAL_COUNTER, c->types.integer)->variable;
    Block *outer = block_enter(c, &stmt->loop.body);
    check_passes(c, &node->loop.body, frame, true);
    block_enter(c, outer);
    loop_end(c, &loop);
}

static void check_passes(Checker *c, const AstBlock *block, Local *frame, bool in_repeat)
{
    for (size_t i = 0; i < block->count; i++) {
        const AstStmt *node = block->items[i];
        if (node->kind == AST_FORALL) {
            check_pass(c, node, frame);
        } else if (node->kind == AST_FOR && !in_repeat) {
            check_repeat(c, node, frame);
        } else {
            report(c, DIAG_BAD_PARALLEL, node->span,
                   node->kind == AST_FOR
                       ? "repeats in a frame do not nest"
                       : "a frame block holds only `forall` passes and repeats around them");
            return;
        }
    }
}

void check_frame(Checker *c, const AstStmt *node)
{
    if (on_device(c) || c->body->forall) {
        report(c, DIAG_BAD_PARALLEL, node->span,
               "a frame block stands in host code, outside any `forall`");
        return;
    }
    Local *frame = local_create(c, (AstName){"frame", node->span}, LOCAL_LET, c->types.frame);
    stmt_add_declare(c, frame, expr_builtin(c, BUILTIN_FRAME, c->types.frame, node->span));
    check_passes(c, &node->block, frame, false);
}
