// Builds expressions and types, and bounds their depth, which the parser's stack does not: a long
// sum is deep on its left.
#include "syntax/actions.h"

#include <stdlib.h>

#include "base/limits.h"
#include "syntax/literal.h"

static void place_above(Parser *p, AstExpr *node, const AstExpr *below)
{
    if (below->depth >= node->depth)
        node->depth = below->depth + 1;
    if (node->depth <= MAX_EXPRESSION_DEPTH || p->too_deep)
        return;
    p->too_deep = true;
    parser_report(p, DIAG_NESTED_TOO_DEEP, node->span, "name some of its parts with `let`",
                  "this expression is more than %d levels deep", MAX_EXPRESSION_DEPTH);
}

static AstExprs operands_of(Parser *p, AstExpr *const *items, size_t count)
{
    return (AstExprs){arena_copy(p->arena, items, count * sizeof *items), count, count};
}

AstExpr *new_expr(Parser *p, AstExpr node)
{
    for (size_t i = 0; i < node.operands.count; i++)
        place_above(p, &node, node.operands.items[i]);
    AstExpr *copy = arena_new(p->arena, AstExpr);
    *copy = node;
    return copy;
}

AstExpr *new_pair(Parser *p, AstExprKind kind, Span span, AstExpr *first, AstExpr *second)
{
    return new_expr(
        p, (AstExpr){kind, span, .operands = operands_of(p, (AstExpr *[]){first, second}, 2)});
}

AstName name_at(Parser *p, Span span)
{
    const char *text = source_text(p->source, span.start);
    return (AstName){arena_copy(p->arena, text, span.end - span.start), span};
}

AstExpr *new_name(Parser *p, AstName name)
{
    return new_expr(p, (AstExpr){AST_NAME, name.span, .name = name});
}

AstExpr *new_string(Parser *p, Span span, Span text)
{
    Text value = literal_string(p->arena, p->source, text);
    return new_expr(p, (AstExpr){AST_STRING, span, .string = {value.items, value.count}});
}

AstExpr *new_hole(Parser *p, Span span, AstExpr *value, Span spec)
{
    AstExpr node = {AST_HOLE, span, .operands = operands_of(p, &value, 1), .hole.precision = -1};
    const char *text = source_text(p->source, spec.start);
    if (text[0] == ':') {
        char *after_width;
        node.hole.width = (int)strtol(text + 1, &after_width, 10);
        if (after_width[0] == '.')
            node.hole.precision = (int)strtol(after_width + 1, NULL, 10);
    }
    return new_expr(p, node);
}

AstExpr *new_named(Parser *p, AstExprKind kind, Span span, AstName name, AstExpr *value)
{
    return new_expr(p, (AstExpr){kind, span, .operands = operands_of(p, &value, 1), .name = name});
}

AstExpr *new_applied(Parser *p, AstExprKind kind, Span span, AstExpr *subject, AstExprs rest)
{
    AstExprs operands = {0};
    vec_reserve(p->arena, &operands, 1 + rest.count);
    vec_push(p->arena, &operands, subject);
    vec_append(p->arena, &operands, rest.items, rest.count);
    return new_expr(p, (AstExpr){kind, span, .operands = operands});
}

AstExpr *new_unary(Parser *p, Span span, AstOperator op, AstExpr *value)
{
    const char *text = source_text(p->source, span.start);
    if ((op == OP_SUB || op == OP_ADD) && text[1] == text[0])
        parser_report(p, DIAG_DOUBLE_NEGATION, (Span){span.start, span.start + 2},
                      op == OP_SUB ? "to subtract one, write `x -= 1`"
                                   : "to add one, write `x += 1`",
                      "`%.2s` is two signs, and changes nothing", text);
    return new_expr(p, (AstExpr){AST_UNARY, span, .operands = operands_of(p, &value, 1), .op = op});
}

AstExpr *new_negation(Parser *p, AstExpr *condition)
{
    return new_unary(p, condition->span, OP_NOT, condition);
}

AstExpr *new_binary(Parser *p, Span span, AstExpr *left, AstOperator op, AstExpr *right)
{
    AstExpr *node = new_pair(p, AST_BINARY, span, left, right);
    node->op = op;
    return node;
}

AstExpr *new_conditional(Parser *p, Span span, AstExpr *condition, AstExpr *then,
                         AstExpr *otherwise)
{
    AstExpr *operands[] = {condition, then, otherwise};
    return new_expr(p, (AstExpr){AST_CONDITIONAL, span, .operands = operands_of(p, operands, 3)});
}

AstExpr *new_lambda(Parser *p, Span span, Span keyword, AstParameters parameters, AstExpr *result,
                    AstExpr *body)
{
    AstFunction *lambda =
        new_function(p, (AstName){NULL, keyword}, (AstNames){0}, parameters, result);
    lambda->body =
        block_of(p, new_statement(p, (AstStmt){AST_EXPRESSION, body->span, .value = body}));
    AstExpr *node = new_expr(p, (AstExpr){AST_LAMBDA, span, .lambda = lambda});
    place_above(p, node, body);
    return node;
}

// Parentheses leave no node but count as a level, so that one limit covers every kind of nesting.
AstExpr *parenthesize(Parser *p, AstExpr *inner)
{
    place_above(p, inner, inner);
    return inner;
}

AstExpr *refuse_open_range(Parser *p, Span span)
{
    parser_report(p, DIAG_SLICE_WITHOUT_BOUNDS, span, "write both, as in `g.slice(0..g.length())`",
                  "a slice needs a start and an end");
    return new_expr(p, (AstExpr){AST_RANGE, .span = span});
}

AstExpr *new_list_type(Parser *p, Span span, AstExpr *element)
{
    return new_named(p, AST_GENERIC, span, (AstName){"List", span}, element);
}

AstExpr *new_array_type(Parser *p, Span span, AstExpr *element, AstExpr *size)
{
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
