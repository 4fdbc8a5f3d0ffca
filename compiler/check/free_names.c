// Lists the names that a piece of syntax takes from outside, before it is checked. That decides
// where a `forall` runs, what a `gpu` region uploads and what a lambda captures.
#include "check/lookup.h"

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
    if (node->kind == AST_NAME && !map_get_string(&w->is_bound, node->name.text))
        vec_push(w->arena, &w->found, (FreeName){node, parent, w->statement, w->forall});
    if (node->kind == AST_LAMBDA)
        walk_lambda(w, node->lambda);
    for (size_t i = 0; i < node->operands.count; i++)
        walk_expr(w, ast_operand(node, i), node);
}

static bool has_ranges(const AstStmt *stmt)
{
    return stmt->kind == AST_FOR || stmt->kind == AST_FORALL;
}

static void walk_body(Walker *w, const AstStmt *stmt)
{
    size_t outer = w->bound.count;
    const AstStmt *outer_forall = w->forall;
    if (stmt->kind == AST_FORALL && !w->forall)
        w->forall = stmt;
    for (size_t i = 0; has_ranges(stmt) && i < stmt->loop.variables.count; i++)
        bind(w, stmt->loop.variables.items[i]);
    walk_block(w, &stmt->body);
    w->forall = outer_forall;
    unbind_to(w, outer);
}

static void walk_stmt(Walker *w, const AstStmt *stmt)
{
    w->statement = stmt;
    if (stmt->kind == AST_BINDING) {
        walk_expr(w, stmt->binding.value, NULL);
        bind(w, stmt->binding.name);
    }
    if (stmt->kind == AST_ASSIGN)
        walk_expr(w, stmt->assign.target, NULL);
    walk_expr(w, stmt->value, NULL);
    for (size_t i = 0; has_ranges(stmt) && i < stmt->loop.ranges.count; i++)
        walk_expr(w, stmt->loop.ranges.items[i], NULL);
    walk_body(w, stmt);
    if (stmt->kind == AST_IF)
        walk_block(w, &stmt->otherwise);
}

static void walk_block(Walker *w, const AstBlock *block)
{
    size_t outer = w->bound.count;
    for (size_t i = 0; i < block->count; i++)
        walk_stmt(w, block->items[i]);
    unbind_to(w, outer);
}

Local *free_name_local(const Checker *c, const FreeName *name)
{
    const AstExpr *parent = name->parent;
    bool is_callee = parent && parent->kind == AST_CALL && ast_operand(parent, 0) == name->name;
    Local *local = scope_find(c, name->name->name.text);
    bool may_be_called = local && (local->variable.type->kind == TYPE_FUNCTION ||
                                   type_is_error(local->variable.type));
    return !is_callee || may_be_called ? local : NULL;
}

FreeNames free_names_in_body(Arena *arena, const AstStmt *stmt)
{
    Walker w = {.arena = arena};
    walk_body(&w, stmt);
    return w.found;
}

FreeNames free_names_in_lambda(Arena *arena, const AstFunction *lambda)
{
    Walker w = {.arena = arena};
    walk_lambda(&w, lambda);
    return w.found;
}
