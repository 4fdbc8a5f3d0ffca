// Builds statements.
#include "syntax/actions.h"

#include <string.h>

#include "base/limits.h"

AstBlock block_of(Parser *p, AstStmt *statement)
{
    AstBlock block = {arena_new(p->arena, AstStmt *), 1, 1};
    block.items[0] = statement;
    return block;
}

AstBlock join_blocks(Parser *p, AstBlock first, AstBlock second)
{
    if (first.count == 0)
        return second;
    vec_append(p->arena, &first, second.items, second.count);
    return first;
}

AstStmt *new_statement(Parser *p, AstStmt statement)
{
    return arena_copy(p->arena, &statement, sizeof statement);
}

AstStmt *new_binding(Parser *p, Span span, AstBinding binding)
{
    const AstName name = binding.name;
    // In `const N: int = 4` the value is there, and the parser reports the colon.
    if (binding.kind == BINDING_CONST && !binding.value && p->layout.latest.kind != TOKEN_COLON)
        parser_report(p, DIAG_CONST_WITHOUT_VALUE, name.span, "give it one, as in `const N = 16`",
                      "the constant `%s` has no value", name.text);
    if (binding.type && binding.value && strcmp(name.text, "mut") == 0) {
        parser_report(p, DIAG_UNEXPECTED_TOKEN, name.span, "write `var` in place of `let mut`",
                      "there is no `mut`");
        parser_edit(p, span_join(span, name.span), binding.gpu ? "gpu var" : "var");
    }
    return new_statement(p, (AstStmt){AST_BINDING, span, .binding = binding});
}

AstStmt *new_assignment(Parser *p, Span span, AstExpr *target, AstOperator op, AstExpr *value)
{
    if (target->kind != AST_NAME && target->kind != AST_INDEX && target->kind != AST_MEMBER)
        parser_report(p, DIAG_NOT_ASSIGNABLE, target->span, NULL,
                      "only a variable, an element or a field can be assigned to");
    return new_statement(p, (AstStmt){AST_ASSIGN, span, value, .assign = {target, op}});
}

// A name that no program can write.
#define HELD_INDEX "index "

static bool is_fixed_index(const AstExpr *index)
{
    return index->kind == AST_INTEGER ||
           (index->kind == AST_NAME &&
            strncmp(index->name.text, HELD_INDEX, strlen(HELD_INDEX)) == 0);
}

// Moves the indices of `place` into bindings, so that it can be named twice and out of order.
static void hold_indices(Parser *p, AstExpr *place, AstBlock *bindings)
{
    if (place->kind == AST_MEMBER || place->kind == AST_INDEX)
        hold_indices(p, place->operands.items[0], bindings);
    for (size_t i = 1; place->kind == AST_INDEX && i < place->operands.count; i++) {
        AstExpr **index = &place->operands.items[i];
        if (is_fixed_index(*index))
            continue;
        Span span = (*index)->span;
        AstName name = {arena_printf(p->arena, HELD_INDEX "%u", span.start), span};
        AstBinding binding = {BINDING_LET, .name = name, .value = *index};
        vec_push(p->arena, bindings, new_binding(p, span, binding));
        *index = new_name(p, name);
    }
}

// `a = b = c` is `b = c` and then `a = b`, after the indices of both, from left to right.
AstBlock chain_assignment(Parser *p, Span span, AstExpr *target, AstOperator op, AstBlock inner)
{
    AstExpr *assigned = vec_last(&inner)->assign.target;
    AstBlock indices = {0};
    hold_indices(p, target, &indices);
    hold_indices(p, assigned, &indices);
    inner = join_blocks(p, indices, inner);
    AstExpr *value = arena_copy(p->arena, assigned, sizeof *assigned);
    vec_push(p->arena, &inner, new_assignment(p, span, target, op, value));
    return inner;
}

static bool on_one_line(const Parser *p, uint32_t start, uint32_t end)
{
    return !memchr(source_text(p->source, start), '\n', end - start);
}

// In `if a: if b: x`, an `else` on a later line lines up with one `if` and belongs to the other.
static void refuse_misleading_else(Parser *p, Span header, AstBlock body)
{
    if (body.count != 1 || body.items[0]->kind != AST_IF)
        return;
    const AstStmt *inner = body.items[0];
    if (inner->otherwise.count == 0 || !on_one_line(p, header.end, inner->span.start))
        return;
    Span arm = inner->otherwise.items[0]->span;
    if (!on_one_line(p, inner->span.start, arm.start))
        parser_report(p, DIAG_UNEXPECTED_TOKEN, inner->span,
                      "move this `if` to an indented line of its own",
                      "the `else` below could belong to either `if` of this line");
}

AstStmt *new_if(Parser *p, Span span, AstExpr *condition, AstBlock body, AstBlock otherwise)
{
    refuse_misleading_else(p, span, body);
    return new_statement(p, (AstStmt){AST_IF, span, condition, body, .otherwise = otherwise});
}

AstStmt *new_guarded(Parser *p, Span span, AstStmt *jump, AstExpr *condition)
{
    return new_if(p, span, condition, block_of(p, jump), (AstBlock){0});
}

AstStmt *new_for(Parser *p, Span span, AstName variable, AstExpr *range, AstBlock body)
{
    AstStmt *statement = new_statement(p, (AstStmt){AST_FOR, span, .body = body});
    vec_push(p->arena, &statement->loop.variables, variable);
    vec_push(p->arena, &statement->loop.ranges, range);
    return statement;
}

AstStmt *new_forall(Parser *p, Span span, AstNames variables, AstExprs ranges, AstBlock body)
{
    if (variables.count > MAX_FORALL_AXES)
        parser_report(p, DIAG_UNEXPECTED_TOKEN, variables.items[MAX_FORALL_AXES].span,
                      "run over the other axes with `for` inside the body",
                      "a `forall` has at most %d variables", MAX_FORALL_AXES);
    else if (variables.count > ranges.count)
        parser_report(p, DIAG_UNEXPECTED_TOKEN, variables.items[ranges.count].span,
                      "give each variable a range, as in `forall x, y in 0..w, 0..h`",
                      "`%s` has no range", variables.items[ranges.count].text);
    else if (variables.count < ranges.count)
        parser_report(p, DIAG_UNEXPECTED_TOKEN, ranges.items[variables.count]->span,
                      "list the variables and then their ranges: `forall x, y in 0..w, 0..h`",
                      "this range has no variable");
    return new_statement(p, (AstStmt){AST_FORALL, span, .body = body,
                                      .loop = {.variables = variables, .ranges = ranges}});
}

AstStmt *new_frame_pass(Parser *p, Span span, AstNames variables, AstExprs ranges, AstBlock body)
{
    AstBlock passes = block_of(p, new_forall(p, span, variables, ranges, body));
    return new_statement(p, (AstStmt){AST_FRAME, span, .body = passes});
}

AstStmt *promise_loop(AstStmt *parallel)
{
    AstStmt *forall = parallel->kind == AST_FRAME ? parallel->body.items[0] : parallel;
    forall->loop.independent = true;
    return parallel;
}
