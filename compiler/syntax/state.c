#include "syntax/state.h"

void parser_report(Parser *p, DiagCode code, Span span, const char *fix, const char *format, ...)
{
    if (p->error_count == MAX_SYNTAX_ERRORS)
        return;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic = diag_vreport(p->diags, code, span, format, arguments);
    va_end(arguments);
    diagnostic->fix = fix;
    if (diag_severity(code) != SEVERITY_ERROR)
        return;

    p->latest_error = span.start;
    if (++p->error_count == MAX_SYNTAX_ERRORS)
        diag_note(p->diags, diagnostic, (Span){0}, "after %d errors, the rest of %s was not read",
                  MAX_SYNTAX_ERRORS, p->source->path);
}
