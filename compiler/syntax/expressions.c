// Builds expressions and types, and bounds their depth, which the parser's stack does not: a long
// sum is deep on its left.
#include "syntax/actions.h"

#include <stdlib.h>

#include "base/limits.h"
#include "syntax/literal.h"

AstExpr *new_leaf(Parser *p, AstExprKind kind, Span span)
{
    AstExpr *leaf = arena_new(p->arena, AstExpr);
    leaf->kind = kind;
    leaf->span = span;
    return leaf;
}

static void place_above(Parser *p, AstExpr *node, const AstExpr *below)
{
    if (below->depth >= node->depth)
        node->depth = (uint16_t)(below->depth + 1);
    if (node->depth <= MAX_EXPRESSION_DEPTH || p->too_deep)
        return;
    p->too_deep = true;
    parser_report(p, DIAG_NESTED_TOO_DEEP, node->span, "name some of its parts with `let`",
                  "this expression is more than %d levels deep", MAX_EXPRESSION_DEPTH);
}

static AstExprs operands_of(Parser *p, AstExpr *const *items, size_t count, size_t capacity)
{
    AstExprs operands = {arena_array(p->arena, AstExpr *, capacity), count, capacity};
    for (size_t i = 0; i < count; i++)
        operands.items[i] = items[i];
    return operands;
}

AstExpr *new_list(Parser *p, AstExprKind kind, Span span, AstExprs operands)
{
    AstExpr *node = new_leaf(p, kind, span);
    node->operands = operands;
    for (size_t i = 0; i < operands.count; i++)
        place_above(p, node, operands.items[i]);
    return node;
}

static AstExpr *new_single(Parser *p, AstExprKind kind, Span span, AstExpr *value)
{
    return new_list(p, kind, span, operands_of(p, &value, 1, 1));
}

AstExpr *new_pair(Parser *p, AstExprKind kind, Span span, AstExpr *first, AstExpr *second)
{
    return new_list(p, kind, span, operands_of(p, (AstExpr *[]){first, second}, 2, 2));
}

AstName name_at(Parser *p, Span span)
{
    const char *text = source_text(p->source, span.start);
    return (AstName){arena_copy(p->arena, text, span.end - span.start), span};
}

AstExpr *new_name(Parser *p, AstName name)
{
    AstExpr *node = new_leaf(p, AST_NAME, name.span);
    node->name = name;
    return node;
}

AstExpr *new_string(Parser *p, Span span, Span text)
{
    Text value = literal_string(p->arena, p->source, text);
    AstExpr *node = new_leaf(p, AST_STRING, span);
    node->string.bytes = value.items;
    node->string.length = value.count;
    return node;
}

AstExpr *new_hole(Parser *p, Span span, AstExpr *value, Span spec)
{
    AstExpr *node = new_single(p, AST_HOLE, span, value);
    node->hole = format_read(source_text(p->source, spec.start));
    return node;
}

AstExpr *new_named(Parser *p, AstExprKind kind, Span span, AstName name, AstExpr *value)
{
    AstExpr *node = new_single(p, kind, span, value);
    node->name = name;
    return node;
}

AstExpr *new_applied(Parser *p, AstExprKind kind, Span span, AstExpr *subject, AstExprs rest)
{
    AstExprs operands = operands_of(p, &subject, 1, 1 + rest.count);
    for (size_t i = 0; i < rest.count; i++)
        operands.items[operands.count++] = rest.items[i];
    return new_list(p, kind, span, operands);
}

AstExpr *new_unary(Parser *p, Span span, AstOperator op, AstExpr *value)
{
    const char *text = source_text(p->source, span.start);
    if ((op == OP_SUB || op == OP_ADD) && text[1] == text[0])
        parser_report(p, DIAG_DOUBLE_NEGATION, (Span){span.start, span.start + 2},
                      op == OP_SUB ? "to subtract one, write `x -= 1`"
                                   : "to add one, write `x += 1`",
                      "`%.2s` is two signs, and changes nothing", text);
    AstExpr *node = new_single(p, AST_UNARY, span, value);
    node->op = op;
    return node;
}

AstExpr *new_negation(Parser *p, AstExpr *condition)
{
    return new_unary(p, condition->span, OP_NOT, condition);
}

// How tightly C binds an operator on numbers; 0 for any other.
static int binding_in_c(AstOperator op)
{
    static const int BINDINGS[] = {
        [OP_MUL] = 6, [OP_DIV] = 6, [OP_REM] = 6,     [OP_ADD] = 5,     [OP_SUB] = 5,
        [OP_SHL] = 4, [OP_SHR] = 4, [OP_BIT_AND] = 3, [OP_BIT_XOR] = 2, [OP_BIT_OR] = 1};
    return (size_t)op < COUNT_OF(BINDINGS) ? BINDINGS[op] : 0;
}

static void compare_grouping_with_c(Parser *p, const AstExpr *outer, const AstExpr *inner)
{
    int binding = inner->kind == AST_BINARY && !inner->is_bracketed ? binding_in_c(inner->op) : 0;
    if (binding == 0 || binding >= binding_in_c(outer->op))
        return;
    const char *first = ast_operator_text(inner->op), *second = ast_operator_text(outer->op);
    parser_report(p, DIAG_READS_OTHERWISE_IN_C, inner->span,
                  arena_printf(p->arena,
                               "to keep this meaning, write `(%s)`; for C's, bracket the `%s`",
                               sources_excerpt(p->diags->sources, inner->span), second),
                  "`%s` is done before `%s` here, and after it in C", first, second);
    parser_edit(p, inner->span,
                arena_printf(p->arena, "(%.*s)", (int)(inner->span.end - inner->span.start),
                             source_text(p->source, inner->span.start)));
}

AstExpr *new_binary(Parser *p, Span span, AstExpr *left, AstOperator op, AstExpr *right)
{
    AstExpr *node = new_pair(p, AST_BINARY, span, left, right);
    node->op = op;
    compare_grouping_with_c(p, node, left);
    compare_grouping_with_c(p, node, right);
    return node;
}

AstExpr *new_conditional(Parser *p, Span span, AstExpr *condition, AstExpr *then,
                         AstExpr *otherwise)
{
    AstExpr *operands[] = {condition, then, otherwise};
    return new_list(p, AST_CONDITIONAL, span, operands_of(p, operands, 3, 3));
}

AstExpr *new_lambda(Parser *p, Span span, Span keyword, AstParameters parameters, AstExpr *result,
                    AstExpr *body)
{
    AstExpr *node = new_leaf(p, AST_LAMBDA, span);
    node->lambda = new_function(p, (AstName){NULL, keyword}, (AstNames){0}, parameters, result);
    node->lambda->body =
        block_of(p, new_statement(p, (AstStmt){AST_EXPRESSION, body->span, .value = body}));
    place_above(p, node, body);
    return node;
}

AstExpr *new_function_type(Parser *p, Span span, AstParameters parameters, AstExpr *result)
{
    AstExpr *node = new_leaf(p, AST_FUNCTION_TYPE, span);
    node->lambda = new_function(p, (AstName){NULL, span}, (AstNames){0}, parameters, result);
    return node;
}

// Parentheses leave no node but count as a level, so that one limit covers every kind of nesting.
AstExpr *parenthesize(Parser *p, AstExpr *inner)
{
    place_above(p, inner, inner);
    inner->is_bracketed = true;
    return inner;
}

AstExpr *refuse_open_range(Parser *p, Span span)
{
    parser_report(p, DIAG_SLICE_WITHOUT_BOUNDS, span, "write both, as in `g.slice(0..g.length())`",
                  "a slice needs a start and an end");
    return new_leaf(p, AST_RANGE, span);
}

AstExpr *new_list_type(Parser *p, Span span, AstExpr *element)
{
    vec_push(p->arena, &p->file->bracketed_types, span.start);
    return new_named(p, AST_GENERIC, span, (AstName){"List", span}, element);
}

AstExpr *new_array_type(Parser *p, Span span, AstExpr *element, AstExpr *size)
{
    vec_push(p->arena, &p->file->bracketed_types, span.start);
    AstExpr *node = new_pair(p, AST_GENERIC, span, element, size);
    node->name = (AstName){"Array", span};
    return node;
}

AstExpr *as_type(Parser *p, AstExpr *argument)
{
    if (argument->kind != AST_ARRAY || argument->operands.count != 1)
        return argument;
    return new_list_type(p, argument->span, as_type(p, argument->operands.items[0]));
}
