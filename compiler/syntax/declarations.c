// Builds functions and structs, files each top-level item, and bounds the depth of its blocks.
#include "syntax/actions.h"

#include <string.h>

#include "base/limits.h"

AstParameter *new_parameter(Parser *p, AstExpr *type, AstPinning pinning)
{
    AstParameter *parameter = arena_new(p->arena, AstParameter);
    parameter->type = type;
    parameter->pinning = pinning;
    return parameter;
}

AstParameter *name_parameter(Parser *p, AstName name, AstParameter *parameter, AstExpr *fallback)
{
    if (strcmp(name.text, "out") == 0)
        parser_report(p, DIAG_UNEXPECTED_TOKEN, name.span,
                      "`out` follows the parameter's name, as in `dst out Array<f32, N>`",
                      "a parameter cannot be named `out`");
    parameter->name = name;
    parameter->fallback = fallback;
    return parameter;
}

AstParameter *new_field(Parser *p, AstName name, AstExpr *type, AstExpr *fallback)
{
    // Any other token is a syntax error, which the parser explains better.
    TokenKind next = p->layout.latest.kind;
    if (!type && (next == TOKEN_NEWLINE || next == TOKEN_COMMA))
        parser_report(p, DIAG_FIELD_WITHOUT_TYPE, name.span,
                      "write the type after the name, as in `x f32`", "the field `%s` has no type",
                      name.text);
    AstParameter *field = new_parameter(p, type, PINNED_NOWHERE);
    field->name = name;
    field->fallback = fallback;
    return field;
}

AstFunction *new_function(Parser *p, AstName name, AstNames type_parameters,
                          AstParameters parameters, AstExpr *result)
{
    if (parameters.count + type_parameters.count > MAX_PARAMETERS)
        parser_report(p, DIAG_LIMIT_EXCEEDED, name.span, "pass an array",
                      "a function may have at most %d parameters", MAX_PARAMETERS);
    for (size_t i = 0; i < parameters.count; i++) {
        const AstExpr *range = parameters.items[i].range;
        if (range && (!name.text || strcmp(name.text, "main") != 0))
            parser_report(p, DIAG_UNEXPECTED_TOKEN, range->span, "test the value with `assert`",
                          "only a parameter of `main` can have a range");
    }
    AstFunction *function = arena_new(p->arena, AstFunction);
    *function = (AstFunction){name, type_parameters, parameters, .result = result};
    return function;
}

AstFunction *promise_function(Parser *p, Span attribute, AstFunction *function)
{
    if (!function->gpu)
        parser_report(p, DIAG_UNEXPECTED_TOKEN, attribute, "put it above the loop that it is about",
                      "`@independent` applies to a `forall` or a `gpu fn`");
    function->independent = true;
    return function;
}

void refuse_empty_struct(Parser *p, AstName name)
{
    parser_report(p, DIAG_EMPTY_STRUCT, name.span,
                  "list them on indented lines, each as `name Type`",
                  "the struct `%s` has no fields", name.text);
}

static void bound_depth(Parser *p, AstBlock block, unsigned depth)
{
    if (depth > MAX_BLOCK_DEPTH && block.count > 0 && !p->too_deep) {
        p->too_deep = true;
        parser_report(p, DIAG_NESTED_TOO_DEEP, block.items[0]->span,
                      "move the inner blocks into a function",
                      "this statement is inside more than %d blocks", MAX_BLOCK_DEPTH);
    }
    for (size_t i = 0; i < block.count && !p->too_deep; i++) {
        const AstStmt *statement = block.items[i];
        bound_depth(p, statement->body, depth + 1);
        // The arms of an `else if` chain lie side by side. The parser's stack bounds their number.
        AstBlock rest = statement->kind == AST_IF ? statement->otherwise : (AstBlock){0};
        bound_depth(p, rest, rest.count == 1 && rest.items[0]->kind == AST_IF ? depth : depth + 1);
    }
}

void add_top_level(Parser *p, AstBlock statements)
{
    p->follows_struct = false;
    // One statement may be a line of the function that has slipped to the margin.
    if (++p->statements_after_function > 1)
        p->open_function = NULL;
    bound_depth(p, statements, 0);
    p->file->statements = append_statements(p, p->file->statements, statements);
}

void add_struct(Parser *p, Span span, AstStruct structure)
{
    p->open_function = NULL;
    p->follows_struct = is_sound_declaration(p, span, structure.name);
    if (p->follows_struct)
        vec_push(p->arena, &p->file->structs, structure);
}

void add_function(Parser *p, Span span, AstFunction *function)
{
    p->follows_struct = false;
    p->open_function = is_sound_declaration(p, span, function->name) ? function : NULL;
    if (!p->open_function)
        return;
    p->statements_after_function = 0;
    function->span = without_next_line(p, span);
    bound_depth(p, function->body, 1);
    vec_push(p->arena, &p->file->functions, function);
}
