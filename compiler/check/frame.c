// `gpu frame`: passes over one axis, and repeats around them. A block becomes
//
//     while the driver begins a frame
//         let frame = its inputs
//         if frame.index != 0: swap each pair
//         the passes
//         show the canvas
#include <string.h>

#include "check/checker.h"

typedef struct {
    Local *frame;
    VEC(const DeviceLoop *) passes; // in order, without those in a repeat of no iterations
} FrameBlock;

// ---- Passes ------------------------------------------------------------------------------------

static void check_passes(Checker *c, const AstBlock *body, FrameBlock *block, bool in_repeat);

static void check_pass(Checker *c, const AstStmt *node, FrameBlock *block)
{
    if (node->loop.variables.count > 1) {
        report(c, DIAG_BAD_PARALLEL, node->span, "a frame pass has one variable");
        report_fix(c, "run over `0..W * H`, with `x = i %% W` and `y = i / W`");
        return;
    }
    if (!node->loop.gpu && !names_gpu_binding(c, node) && !c->has_syntax_errors) {
        report(c, DIAG_BAD_PARALLEL, node->span,
               "a frame pass runs on the device, and this one names no gpu binding");
        return;
    }
    size_t errors = c->diags->error_count;
    const DeviceLoop *pass = check_device_forall(c, node, block->frame);
    if (c->diags->error_count > errors || c->has_syntax_errors)
        return;
    if (!is_constant(pass->ranges[0].start))
        report(c, DIAG_BAD_PARALLEL, pass->ranges[0].start->span,
               "a frame pass starts at a constant");
    else if (pass->written.count == 0)
        report(c, DIAG_BAD_PARALLEL, node->span, "a frame pass must write a gpu array");
    else
        vec_push(c->arena, &block->passes, pass);
}

// The variable of a repeat is not defined in its passes.
static void check_repeat(Checker *c, const AstStmt *node, FrameBlock *block)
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
    size_t earlier_passes = block->passes.count;
    EnclosingLoop loop;
    Stmt *stmt = loop_begin_count(c, &loop, check_range(c, range, DIAG_BAD_PARALLEL),
                                  (AstName){NULL, range->span}, node->span);
    Block *outer = block_enter(c, &stmt->loop.body);
    check_passes(c, &node->body, block, true);
    block_enter(c, outer);
    loop_end(c, &loop);
    if (ast_operand(range, 0)->integer == ast_operand(range, 1)->integer && !range->inclusive)
        block->passes.count = earlier_passes;
}

static void check_passes(Checker *c, const AstBlock *body, FrameBlock *block, bool in_repeat)
{
    for (size_t i = 0; i < body->count; i++) {
        const AstStmt *node = body->items[i];
        if (node->kind == AST_FORALL) {
            check_pass(c, node, block);
        } else if (node->kind == AST_FOR && !in_repeat) {
            check_repeat(c, node, block);
        } else if (node->kind == AST_UNPARSED) {
            return;
        } else {
            report(c, DIAG_BAD_PARALLEL, node->span,
                   node->kind == AST_FOR
                       ? "repeats in a frame do not nest"
                       : "a frame block holds only `forall` passes and repeats around them");
            return;
        }
    }
}

static bool is_among(const Variables *variables, const Variable *variable)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (variables->items[i] == variable)
            return true;
    }
    return false;
}

static bool writes(const DeviceLoop *pass, const Expr *place)
{
    for (size_t i = 0; i < pass->written.count; i++) {
        if (places_overlap(pass->written.items[i], place))
            return true;
    }
    return false;
}

// ---- Pairs -------------------------------------------------------------------------------------

// The `X_b` that goes with `variable`, if that is an `X_a`.
static Local *second_of_pair(Checker *c, const Variable *variable)
{
    size_t length = strlen(variable->name);
    if (variable->type->kind == TYPE_FUNCTION || variable->space != SPACE_BUFFER || length < 2 ||
        strcmp(variable->name + length - 2, "_a") != 0)
        return NULL;
    Local *second = scope_find(c, arena_printf(c->arena, "%.*sb", (int)length - 1, variable->name));
    return second && second->variable.space == SPACE_BUFFER &&
                   types_agree(c, second->variable.type, variable->type)
               ? second
               : NULL;
}

// Whether the next frame would otherwise begin by reading the older of the two.
static bool needs_swap(Checker *c, const FrameBlock *block, const Variable *a, const Variable *b)
{
    const Variable *first_read = NULL;
    const Variable *last_written = NULL;
    for (size_t p = 0; p < block->passes.count; p++) {
        const DeviceLoop *pass = block->passes.items[p];
        for (size_t i = 0; i < pass->captures.count && !first_read; i++) {
            const Variable *used = pass->captures.items[i];
            if ((used == a || used == b) &&
                !writes(pass, expr_variable(c, local_of(used), used->span)))
                first_read = used;
        }
        for (size_t i = 0; i < pass->written.count; i++) {
            const Variable *written = &expr_root(pass->written.items[i])->variable;
            if (written == a || written == b)
                last_written = written;
        }
    }
    return first_read && last_written && first_read != last_written;
}

// A parameter without `out` is the caller's to keep. One frame swaps nothing, so only a second one
// is refused.
static Expr *swap_pair(Checker *c, Local *const pair[2], Span span)
{
    Expr *swap = expr_builtin(c, BUILTIN_SWAP, c->types.none, span);
    for (size_t i = 0; i < 2; i++) {
        Local *local = pair[i];
        if (local->kind == LOCAL_PARAMETER && !local->variable.is_out) {
            const char *text = arena_printf(
                c->arena, "`%s` swaps with `%s` between frames, so it must be an `out` parameter",
                local->variable.name, pair[1 - i]->variable.name);
            return expr_builtin_of(c, BUILTIN_PANIC, c->types.none, local->variable.span,
                                   expr_text(c, text, strlen(text), span));
        }
        local->written = true;
        local_assigned(c, local);
        expr_add(c, swap, expr_variable(c, local, span));
    }
    return swap;
}

static void add_swaps(Checker *c, const FrameBlock *block, Span span)
{
    Variables seen = {0};
    for (size_t p = 0; p < block->passes.count; p++) {
        const Variables *captures = &block->passes.items[p]->captures;
        for (size_t i = 0; i < captures->count; i++) {
            const Variable *first = captures->items[i];
            Local *second = second_of_pair(c, first);
            if (!second || is_among(&seen, first))
                continue;
            vec_push(c->arena, &seen, first);
            if (needs_swap(c, block, first, &second->variable))
                stmt_add(c, STMT_EVALUATE, span)->value =
                    swap_pair(c, (Local *[]){local_of(first), second}, span);
        }
    }
}

// ---- The canvas --------------------------------------------------------------------------------

static void collect_written_arrays(Checker *c, const DeviceLoop *pass, Expr *place, Exprs *arrays)
{
    const Type *type = place->type;
    if (!writes(pass, place))
        return;
    if (type->kind == TYPE_ARRAY)
        vec_push(c->arena, arrays, place);
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->fields.count; i++)
        collect_written_arrays(c, pass, expr_field(c, place, &type->fields.items[i], place->span),
                               arrays);
}

// Of the arrays that the pass writes, the first of f32, or else the first.
static Expr *find_canvas(Checker *c, const DeviceLoop *pass, Span span)
{
    Exprs arrays = {0};
    for (size_t i = 0; i < pass->captures.count; i++)
        collect_written_arrays(c, pass, expr_variable(c, local_of(pass->captures.items[i]), span),
                               &arrays);
    for (size_t i = 0; i < arrays.count; i++) {
        const Type *element = type_element_value(arrays.items[i]->type);
        if (element->kind == TYPE_SCALAR && element->widths[WIDTHS_OF_DEVICE] == SCALAR_F32)
            return arrays.items[i];
    }
    return arrays.count > 0 ? arrays.items[0] : NULL;
}

static void add_show(Checker *c, const FrameBlock *block, Span span)
{
    Expr *canvas = block->passes.count > 0 ? find_canvas(c, vec_last(&block->passes), span) : NULL;
    if (canvas)
        stmt_add_evaluate(c, expr_builtin_of(c, BUILTIN_FRAME_SHOW, c->types.none, span, canvas));
}

// ---- The loop ----------------------------------------------------------------------------------

// Gives the block that runs at the start of every frame but the first.
static Block *add_later_frames(Checker *c, const Local *frame, Span span)
{
    Expr *index =
        expr_field(c, expr_variable(c, frame, span), type_field(c->types.frame, "index"), span);
    Stmt *branch = stmt_add(c, STMT_IF, span);
    branch->branch.condition = expr_arith(c, ARITH_NE, index, constant_integer(c, 0, span), span);
    return &branch->branch.then;
}

void check_frame(Checker *c, const AstStmt *node)
{
    Span span = node->span;
    if (on_device(c) || c->body->forall) {
        report(c, DIAG_BAD_PARALLEL, span,
               "a frame block stands in host code, outside any `forall`");
        return;
    }
    EnclosingLoop loop;
    Stmt *stmt = loop_begin(c, &loop, STMT_LOOP, span);
    stmt->loop.condition = expr_builtin(c, BUILTIN_FRAME_NEXT, c->types.sized[SCALAR_BOOL], span);
    Block *outer = block_enter(c, &stmt->loop.body);

    FrameBlock block = {local_create(c, (AstName){"frame", span}, LOCAL_LET, c->types.frame), {0}};
    stmt_add_declare(c, block.frame, expr_builtin(c, BUILTIN_FRAME, c->types.frame, span));
    Block *between_frames = add_later_frames(c, block.frame, span);
    check_passes(c, &node->body, &block, false);
    add_show(c, &block, span);
    block_enter(c, between_frames);
    add_swaps(c, &block, span);

    block_enter(c, outer);
    loop_end(c, &loop);
}
