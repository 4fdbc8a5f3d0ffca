#include "syntax/parse.h"

#include "base/limits.h"
#include "syntax/mistake.h"

bool parser_report(Parser *p, DiagCode code, Span span, const char *fix, const char *format, ...)
{
    p->latest = NULL;
    if (p->error_count == MAX_SYNTAX_ERRORS)
        return true;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic = p->latest = diag_vreport(p->diags, code, span, format, arguments);
    va_end(arguments);
    diagnostic->fix = fix;
    if (diag_severity(code) != SEVERITY_ERROR)
        return true;

    p->latest_error = span.start;
    vec_push(p->arena, &p->loose_errors, span.start);
    if (++p->error_count == MAX_SYNTAX_ERRORS)
        diag_note(p->diags, diagnostic, (Span){0}, "after %d errors, the rest of %s was not read",
                  MAX_SYNTAX_ERRORS, p->source->path);
    return true;
}

bool parser_edit(Parser *p, Span span, const char *text)
{
    if (p->latest)
        diag_edit(p->diags, p->latest, span, text);
    return true;
}

bool parser_edit_as_fix_quotes(Parser *p, Span span)
{
    if (p->latest)
        diag_edit_as_fix_quotes(p->diags, p->latest, span);
    return true;
}

static Parser parser_start(Arena *arena, Diagnostics *diags, const SourceFile *source)
{
    AstFile *file = arena_new(arena, AstFile);
    file->source = source;
    return (Parser){arena, diags, source, layout_start(arena, source), .file = file};
}

AstFile *parse_file(Arena *arena, Diagnostics *diags, const SourceFile *source)
{
    Parser parser = parser_start(arena, diags, source);
    bool is_read = false;
    if (source->length > MAX_SOURCE_BYTES)
        parser_report(&parser, DIAG_LIMIT_EXCEEDED, (Span){source->base, source->base},
                      "pass large data to `main` as a file",
                      "a source file may hold at most %d MiB", MAX_SOURCE_BYTES >> 20);
    else if (!report_wrong_encoding(&parser))
        is_read = grammar_parse(&parser) == 0 && parser.error_count < MAX_SYNTAX_ERRORS;
    if (parser.file->uses.count > MAX_IMPORTS)
        parser_report(&parser, DIAG_LIMIT_EXCEEDED, parser.file->uses.items[MAX_IMPORTS].span, NULL,
                      "a file may have at most %d `use` lines", MAX_IMPORTS);
    parser.file->has_errors = parser.error_count > 0;
    return is_read && parser.loose_errors.count == 0 ? parser.file : NULL;
}

AstExpr *parse_expression(Arena *arena, Diagnostics *diags, const SourceFile *source)
{
    Parser parser = parser_start(arena, diags, source);
    layout_insert(&parser.layout, TOKEN_EXPRESSION_ONLY);
    grammar_parse(&parser);
    return parser.error_count == 0 ? parser.expression : NULL;
}
