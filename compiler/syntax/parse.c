#include "syntax/parse.h"

#include "syntax/malformed.h"

static Parser parser_start(Arena *arena, Diagnostics *diags, const SourceFile *source)
{
    AstFile *file = arena_new(arena, AstFile);
    file->source = source;
    return (Parser){.arena = arena,
                    .diags = diags,
                    .source = source,
                    .layout = layout_start(arena, source),
                    .file = file};
}

AstFile *parse_file(Arena *arena, Diagnostics *diags, const SourceFile *source)
{
    Parser parser = parser_start(arena, diags, source);
    if (!report_wrong_encoding(&parser))
        grammar_parse(&parser);
    return parser.error_count == 0 ? parser.file : NULL;
}

AstExpr *parse_expression(Arena *arena, Diagnostics *diags, const SourceFile *source)
{
    Parser parser = parser_start(arena, diags, source);
    layout_insert(&parser.layout, TOKEN_EXPRESSION_ONLY);
    grammar_parse(&parser);
    return parser.error_count == 0 ? parser.expression : NULL;
}
