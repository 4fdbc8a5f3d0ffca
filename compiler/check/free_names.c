// Lists the names that a piece of syntax takes from outside, before it is checked. That decides
// where a `forall` runs, what a `gpu` region uploads and what a lambda captures.
#include "check/checker.h"

typedef struct {
    Arena *arena;
    FreeNames found;
    Map is_bound;
    VEC(const char *) bound; // the names that `is_bound` gained, in order
    const AstStmt *statement;
    const AstStmt *forall;
} Walker;

static void walk_block(Walker *w, const AstBlock *block);

static void bind(Walker *w, AstName name)
{
    void **slot = map_slot_string(w->arena, &w->is_bound, name.text);
    if (!*slot) {
        *slot = w;
        vec_push(w->arena, &w->bound, name.text);
    }
}

static void unbind_to(Walker *w, size_t count)
{
    while (w->bound.count > count)
        *map_slot_string(w->arena, &w->is_bound, vec_pop(&w->bound)) = NULL;
}

static void walk_lambda(Walker *w, const AstFunction *lambda)
{
    size_t outer = w->bound.count;
    for (size_t i = 0; i < lambda->parameters.count; i++)
        bind(w, lambda->parameters.items[i].name);
    walk_block(w, &lambda->body);
    unbind_to(w, outer);
}

static void walk_expr(Walker *w, const AstExpr *node, const AstExpr *parent)
{
    if (!node)
        return;
    bool is_callee = parent && parent->kind == AST_CALL && ast_operand(parent, 0) == node;
    if (node->kind == AST_NAME && !is_callee && !map_get_string(&w->is_bound, node->name.text))
        vec_push(w->arena, &w->found, (FreeName){node, parent, w->statement, w->forall});
    if (node->kind == AST_LAMBDA)
        walk_lambda(w, node->lambda);
    for (size_t i = 0; i < node->operands.count; i++)
        walk_expr(w, ast_operand(node, i), node);
}

static void walk_loop_body(Walker *w, const AstStmt *loop)
{
    size_t outer = w->bound.count;
    const AstStmt *outer_forall = w->forall;
    if (loop->kind == AST_FORALL && !w->forall)
        w->forall = loop;
    for (size_t i = 0; i < loop->loop.variables.count; i++)
        bind(w, loop->loop.variables.items[i]);
    walk_block(w, &loop->loop.body);
    w->forall = outer_forall;
    unbind_to(w, outer);
}

static void walk_stmt(Walker *w, const AstStmt *stmt)
{
    w->statement = stmt;
    switch (stmt->kind) {
    case AST_BINDING:
        walk_expr(w, stmt->binding.value, NULL);
        bind(w, stmt->binding.name);
        break;
    case AST_ASSIGN:
        walk_expr(w, stmt->assign.target, NULL);
        walk_expr(w, stmt->assign.value, NULL);
        break;
    case AST_EXPRESSION:
    case AST_RETURN:
        walk_expr(w, stmt->value, NULL);
        break;
    case AST_IF:
    case AST_WHILE:
    case AST_DO_WHILE:
        walk_expr(w, stmt->branch.condition, NULL);
        walk_block(w, &stmt->branch.body);
        walk_block(w, &stmt->branch.otherwise);
        break;
    case AST_FOR:
    case AST_FORALL:
        for (size_t i = 0; i < stmt->loop.ranges.count; i++)
            walk_expr(w, stmt->loop.ranges.items[i], NULL);
        walk_loop_body(w, stmt);
        break;
    case AST_FRAME:
    case AST_REGION:
        walk_block(w, &stmt->block);
        break;
    case AST_BREAK:
    case AST_CONTINUE:
        break;
    }
}

static void walk_block(Walker *w, const AstBlock *block)
{
    size_t outer = w->bound.count;
    for (size_t i = 0; i < block->count; i++)
        walk_stmt(w, block->items[i]);
    unbind_to(w, outer);
}

FreeNames free_names_in_block(Arena *arena, const AstBlock *block)
{
    Walker w = {.arena = arena};
    walk_block(&w, block);
    return w.found;
}

FreeNames free_names_in_forall(Arena *arena, const AstStmt *forall)
{
    Walker w = {.arena = arena};
    walk_loop_body(&w, forall);
    return w.found;
}

FreeNames free_names_in_lambda(Arena *arena, const AstFunction *lambda)
{
    Walker w = {.arena = arena};
    walk_lambda(&w, lambda);
    return w.found;
}
