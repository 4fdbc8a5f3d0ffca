// Frame loops. Both `for frame in frames()` and a `gpu frame` block become
//
//     begin the loop
//     while the driver begins a frame
//         let frame = its inputs
//         the body
//     end the loop, however it was left
#include <string.h>

#include "check/builtin.h"
#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

static bool is_in_frame_loop(const Checker *c)
{
    for (const EnclosingLoop *loop = c->body->loop; loop; loop = loop->outer) {
        if (loop->runs_frames)
            return true;
    }
    return false;
}

static void check_placement(Checker *c, Span span)
{
    if (on_device(c) || c->body->forall)
        report(c, DIAG_BAD_PARALLEL, span,
               "a frame loop stands in host code, outside any `forall`");
    else if (is_in_frame_loop(c))
        report(c, DIAG_BAD_PARALLEL, span, "frame loops do not nest");
}

void frame_loop_begin(Checker *c, FrameLoop *loop, const AstStmt *node, AstName inputs)
{
    Span span = node->span;
    const Type *truth = c->types.sized[SCALAR_BOOL];
    check_placement(c, span);
    Stmt *scope = stmt_add(c, STMT_SCOPE, span);
    loop->outer = block_enter(c, &scope->scope.on_leaving);
    stmt_add_evaluate(c, expr_builtin(c, BUILTIN_FRAME_END, c->types.none, span));

    block_enter(c, &scope->scope.body);
    Expr *is_block = constant_sized(c, truth, (Scalar){.u = node->kind == AST_FRAME}, span);
    stmt_add_evaluate(c, expr_builtin_of(c, BUILTIN_FRAME_BEGIN, c->types.none, span, is_block));
    Stmt *stmt = loop_begin(c, &loop->enclosing, STMT_LOOP, span);
    loop->enclosing.runs_frames = true;
    stmt->loop.condition = expr_builtin(c, BUILTIN_FRAME_NEXT, truth, span);

    block_enter(c, &stmt->loop.body);
    main_follow_sliders(c);
    loop->inputs = local_create(c, inputs, LOCAL_COUNTER, c->types.frame);
    stmt_add_declare(c, loop->inputs, expr_builtin(c, BUILTIN_FRAME, c->types.frame, span));
}

void frame_loop_end(Checker *c, const FrameLoop *loop)
{
    block_enter(c, loop->outer);
    loop_end(c, &loop->enclosing);
}

// ---- `for frame in frames()` -------------------------------------------------------------------

bool is_frames_call(Checker *c, const AstExpr *node)
{
    const AstExpr *callee = node->kind == AST_CALL ? ast_operand(node, 0) : NULL;
    if (!callee || callee->kind != AST_NAME || strcmp(callee->name.text, "frames") != 0)
        return false;
    const Local *local = scope_find(c, callee->name.text);
    return !(local && local->variable.type->kind == TYPE_FUNCTION) &&
           !module_lookup(c, c->body->module, callee->name);
}

void check_frame_loop(Checker *c, const AstStmt *node)
{
    if (!check_argument_count(c, node->loop.ranges.items[0], 0, 0))
        report_fix(c, "`--frames N` sets their number, and `break` ends the loop");
    FrameLoop loop;
    frame_loop_begin(c, &loop, node, node->loop.variables.items[0]);
    local_admit(c, loop.inputs);
    check_block(c, &node->body, c->body->block, false);
    frame_loop_end(c, &loop);
}

Expr *check_stray_frames(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    report(c, DIAG_TYPE_MISMATCH, call->span, "`%s()` is no value", entry->name);
    return report_fix(c, "run over it: `for frame in frames()`");
}

Expr *check_show(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *canvas = check_array_name(c, ast_operand(call, 1));
    if (is_error(canvas))
        return canvas;
    const Type *type = canvas->type;
    if (type->kind != TYPE_ARRAY || type->shape.is_list) {
        report(c, DIAG_TYPE_MISMATCH, canvas->span, "`show` takes an array of pixels, not %s",
               type->name);
        return report_fix(c, "the simplest is `Array<Vec3<f32>, HEIGHT, WIDTH>`");
    }
    if (canvas->space == SPACE_HOST) {
        if (!check_storable(c, type, SPACE_BUFFER, canvas->span))
            return c->error;
        canvas = expr_copy(c, canvas, SPACE_BUFFER);
    }
    return expr_builtin_of(c, entry->kind, c->types.none, call->span, canvas);
}
