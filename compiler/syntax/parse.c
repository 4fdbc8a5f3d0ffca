#include "syntax/parse.h"

#include "base/limits.h"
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
    if (source->length > MAX_SOURCE_BYTES)
        parser_report(&parser, DIAG_LIMIT_EXCEEDED, (Span){source->base, source->base},
                      "pass large data to `main` as a file",
                      "a source file may hold at most %d MiB", MAX_SOURCE_BYTES >> 20);
    else if (!report_wrong_encoding(&parser))
        grammar_parse(&parser);
    if (parser.file->uses.count > MAX_IMPORTS)
        parser_report(&parser, DIAG_LIMIT_EXCEEDED, parser.file->uses.items[MAX_IMPORTS].span, NULL,
                      "a file may have at most %d `use` lines", MAX_IMPORTS);
    return parser.error_count == 0 ? parser.file : NULL;
}

AstExpr *parse_expression(Arena *arena, Diagnostics *diags, const SourceFile *source)
{
    Parser parser = parser_start(arena, diags, source);
    layout_insert(&parser.layout, TOKEN_EXPRESSION_ONLY);
    grammar_parse(&parser);
    return parser.error_count == 0 ? parser.expression : NULL;
}
