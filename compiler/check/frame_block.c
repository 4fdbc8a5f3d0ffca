// `gpu frame`: passes over one axis, and repeats around them. The body of its frame loop is
//
//     if frame.index != 0: swap each pair that needs it
//     the passes
//     show the canvas
#include <string.h>

#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

#define ORDINARY_LOOP "write `for frame in frames()`, which takes any code, and `show(canvas)`"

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
        report_fix(c, "run over `0..W * H`, with `x = i %% W` and `y = i / W`; or " ORDINARY_LOOP);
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

static bool check_repeat_range(Checker *c, const AstExpr *node, Range *range)
{
    *range = check_range(c, node, DIAG_BAD_PARALLEL);
    if (is_error(range->start) || is_error(range->end))
        return false;
    if (is_constant(range->start) && is_constant(range->end) &&
        range->start->constant.wide.i <= range->end->constant.wide.i)
        return true;
    report(c, DIAG_BAD_PARALLEL, node->span,
           "a repeat in a frame block runs up from one constant to another");
    return reject_fix(c, "write it as `for _ in 0..4`; or " ORDINARY_LOOP);
}

// The variable of a repeat is not defined in its passes. One of no iterations is only checked.
static void check_repeat(Checker *c, const AstStmt *node, FrameBlock *block)
{
    Range range;
    if (!check_repeat_range(c, node->loop.ranges.items[0], &range))
        return;
    bool is_empty = range.start->constant.wide.i == range.end->constant.wide.i && !range.inclusive;
    size_t earlier_passes = block->passes.count;
    Block unused = {0};
    Block *outer = block_enter(c, is_empty ? &unused : c->body->block);
    EnclosingLoop loop;
    Stmt *stmt = loop_begin_count(c, &loop, range, (AstName){NULL, node->span}, node->span);
    block_enter(c, &stmt->loop.body);
    check_passes(c, &node->body, block, true);
    block_enter(c, outer);
    loop_end(c, &loop);
    if (is_empty)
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
            report_fix(c, ORDINARY_LOOP);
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

static bool is_captured(const FrameBlock *block, const Variable *variable)
{
    for (size_t p = 0; p < block->passes.count; p++) {
        if (is_among(&block->passes.items[p]->captures, variable))
            return true;
    }
    return false;
}

static bool is_written(const FrameBlock *block, const Expr *place)
{
    for (size_t p = 0; p < block->passes.count; p++) {
        if (writes(block->passes.items[p], place))
            return true;
    }
    return false;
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

// Whether they swap depends on what helpers do with them too, so pass_settle_pairs decides it.
static void add_swap(Checker *c, const FrameBlock *block, Local *const pair[2], Span span)
{
    Expr *a = expr_variable(c, pair[0], span), *b = expr_variable(c, pair[1], span);
    if (!is_captured(block, b->variable) || (!is_written(block, a) && !is_written(block, b)))
        return;
    for (size_t i = 0; i < 2; i++)
        vec_push(c->arena, &c->frames.pairs, pair[i]->serial);
    Stmt *branch = stmt_add(c, STMT_IF, span);
    branch->branch.condition = expr_add(
        c, expr_builtin_of(c, BUILTIN_FRAME_SWAPS, c->types.sized[SCALAR_BOOL], span, a), b);
    Block *outer = block_enter(c, &branch->branch.then);
    stmt_add(c, STMT_EVALUATE, span)->value = swap_pair(c, pair, span);
    block_enter(c, outer);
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
            add_swap(c, block, (Local *[]){local_of(first), second}, span);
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

static Exprs written_arrays(Checker *c, const DeviceLoop *pass, Span span)
{
    Exprs arrays = {0};
    for (size_t i = 0; i < pass->captures.count; i++)
        collect_written_arrays(c, pass, expr_variable(c, local_of(pass->captures.items[i]), span),
                               &arrays);
    return arrays;
}

static Expr *named_canvas(Exprs arrays)
{
    for (size_t i = 0; i < arrays.count; i++) {
        const Expr *array = arrays.items[i];
        const char *name = array->kind == EXPR_FIELD ? array->field->name : array->variable->name;
        if (name && text_has_word("canvas canvas_a canvas_b", name))
            return arrays.items[i];
    }
    return NULL;
}

// An array that a later pass takes is only a step towards the picture, whatever its name.
static Expr *find_named_canvas(Checker *c, const FrameBlock *block, Span span)
{
    Variables used_later = {0};
    for (size_t p = block->passes.count; p-- > 0;) {
        const DeviceLoop *pass = block->passes.items[p];
        Expr *canvas = named_canvas(written_arrays(c, pass, span));
        if (canvas)
            return is_among(&used_later, &expr_root(canvas)->variable) ? NULL : canvas;
        vec_append(c->arena, &used_later, pass->captures.items, pass->captures.count);
    }
    return NULL;
}

// The first of f32, or else the first.
static Expr *guess_canvas(Exprs arrays)
{
    for (size_t i = 0; i < arrays.count; i++) {
        const Type *element = type_element_value(arrays.items[i]->type);
        if (element->kind == TYPE_SCALAR && element->widths[WIDTHS_OF_DEVICE] == SCALAR_F32)
            return arrays.items[i];
    }
    return arrays.count > 0 ? arrays.items[0] : NULL;
}

static void add_show(Checker *c, const FrameBlock *block, Span span)
{
    Expr *canvas = find_named_canvas(c, block, span);
    if (!canvas && block->passes.count > 0)
        canvas = guess_canvas(written_arrays(c, vec_last(&block->passes), span));
    if (!canvas)
        return;
    stmt_add_evaluate(c, expr_builtin_of(c, BUILTIN_FRAME_SHOW, c->types.none, span, canvas));
    vec_push(c->arena, &c->frames.canvases, expr_root(canvas)->serial);
    for (const Expr *part = canvas; part->kind == EXPR_FIELD; part = part->operands.items[0])
        vec_push(c->arena, &c->frames.canvases, part->field->first_leaf);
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

void check_frame_block(Checker *c, const AstStmt *node)
{
    Span span = node->span;
    if (on_device(c) || c->body->forall) {
        report(c, DIAG_BAD_PARALLEL, span,
               "a frame block stands in host code, outside any `forall`");
        return;
    }
    FrameLoop loop;
    frame_loop_begin(c, &loop, node, (AstName){"frame", span});
    FrameBlock block = {loop.inputs, {0}};
    Block *between_frames = add_later_frames(c, block.frame, span);
    check_passes(c, &node->body, &block, false);
    add_show(c, &block, span);
    block_enter(c, between_frames);
    add_swaps(c, &block, span);
    frame_loop_end(c, &loop);
}
