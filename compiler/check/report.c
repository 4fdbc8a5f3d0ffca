// Reporting mistakes, with the calls that led to them.
#include <ctype.h>
#include <string.h>

#include "check/lookup.h"
#include "syntax/lexer.h"

enum {
    MAX_CALL_NOTES = 3
};

// The same body may be right for other arguments, so the reader needs to see the call.
static void note_calls(Checker *c, const Specialization *function)
{
    for (int notes = 0; function && function->is_special && notes < MAX_CALL_NOTES; notes++) {
        if (!function->callable.module->is_library) {
            bool from_device = function->context != IN_HOST && !function->instance.is_kernel;
            // The library may call a program's function, for a call that the program has made.
            Span served = function->caller ? function->caller->instance.library_call : (Span){0};
            diag_note(c->diags, c->latest, served.start != 0 ? served : function->call,
                      "`%s` is called %shere", function->instance.name,
                      from_device ? "from device code " : "");
        }
        function = function->caller;
    }
}

Expr *report(Checker *c, DiagCode code, Span span, const char *format, ...)
{
    const Specialization *function = c->body ? c->body->function : NULL;
    if (function && function->instance.library_call.start != 0)
        span = function->instance.library_call;
    else if (c->body && c->body->signature_call.start != 0)
        span = c->body->signature_call;

    Diagnostics unheard = {.arena = c->arena, .sources = c->diags->sources};
    va_list arguments;
    va_start(arguments, format);
    c->latest = diag_vreport(unparsed_may_excuse(c, code) ? &unheard : c->diags, code, span, format,
                             arguments);
    va_end(arguments);
    note_calls(c, function);
    return c->error;
}

Expr *report_fix(Checker *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag_fix(c->diags, c->latest, "%s", arena_vprintf(c->arena, format, arguments));
    va_end(arguments);
    return c->error;
}

Expr *report_note(Checker *c, Span span, const char *message)
{
    if (span.start != 0)
        diag_note(c->diags, c->latest, span, "%s", message);
    return c->error;
}

Expr *report_edit(Checker *c, Span span, const char *text)
{
    diag_edit(c->diags, c->latest, span, text);
    return c->error;
}

static bool is_one_operand(const char *text, size_t length)
{
    int depth = 0;
    for (const char *at = text; at < text + length; at++) {
        depth += *at == '(' || *at == '[';
        if (depth == 0 && !isalnum((unsigned char)*at) && !strchr("_.", *at))
            return false;
        depth -= *at == ')' || *at == ']';
    }
    return true;
}

// The value of `x += y` has the place of the whole statement, which is no expression.
static bool is_assignment(const SourceFile *file, Span span)
{
    Lexer lexer = lexer_start(file, span.start);
    Token token = lexer_next(&lexer);
    while (token.span.end < span.end && token.kind != TOKEN_END &&
           (token.kind < TOKEN_ADD_ASSIGN || token.kind > TOKEN_SHR_ASSIGN))
        token = lexer_next(&lexer);
    return token.span.end < span.end;
}

Expr *report_edit_around(Checker *c, Span operand, const char *before, const char *after)
{
    const SourceFile *file = sources_position(c->diags->sources, operand.start).file;
    if (!file || is_assignment(file, operand))
        return c->error;
    const char *text = source_text(file, operand.start);
    int length = (int)(operand.end - operand.start);
    bool is_whole = is_one_operand(text, (size_t)length);
    return report_edit(
        c, operand,
        arena_printf(c->arena, is_whole ? "%s%.*s%s" : "%s(%.*s)%s", before, length, text, after));
}

Expr *report_cast(Checker *c, const char *advice, Span operand, const char *type)
{
    report_fix(c, "%s: `%s as %s`", advice, excerpt_as_operand(c, operand), type);
    return report_edit_around(c, operand, "", arena_printf(c->arena, " as %s", type));
}

const char *excerpt(const Checker *c, Span span)
{
    return sources_excerpt(c->diags->sources, span);
}

const char *excerpt_as_operand(const Checker *c, Span span)
{
    const char *text = excerpt(c, span);
    return is_one_operand(text, strlen(text)) ? text : arena_printf(c->arena, "(%s)", text);
}
