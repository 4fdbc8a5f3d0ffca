#include "diag/diag.h"

static const struct {
    const char *text;
    Severity severity;
} CODES[] = {
#define X(name, code, severity) {code, SEVERITY_##severity},
    DIAG_CODES(X)
#undef X
};

const char *diag_code_text(DiagCode code)
{
    return CODES[code].text;
}

Severity diag_severity(DiagCode code)
{
    return CODES[code].severity;
}

static void **first_report(Diagnostics *diags, DiagCode code, Span span)
{
    const uint32_t key[] = {code, span.start};
    return map_slot(diags->arena, &diags->reported, key, sizeof key);
}

Diagnostic *diag_vreport(Diagnostics *diags, DiagCode code, Span span, const char *format,
                         va_list arguments)
{
    Diagnostic *diagnostic = arena_new(diags->arena, Diagnostic);
    diagnostic->code = code;
    diagnostic->span = span;
    diagnostic->message = arena_vprintf(diags->arena, format, arguments);

    void **first = first_report(diags, code, span);
    if (!*first) {
        *first = diagnostic;
        vec_push(diags->arena, &diags->list, diagnostic);
        diags->error_count += diag_severity(code) == SEVERITY_ERROR;
    }
    return diagnostic;
}

Diagnostic *diag_report(Diagnostics *diags, DiagCode code, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic = diag_vreport(diags, code, span, format, arguments);
    va_end(arguments);
    return diagnostic;
}

void diag_fix(Diagnostics *diags, Diagnostic *diagnostic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnostic->fix = arena_vprintf(diags->arena, format, arguments);
    va_end(arguments);
}

void diag_note(Diagnostics *diags, Diagnostic *diagnostic, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    DiagNote note = {span, arena_vprintf(diags->arena, format, arguments)};
    va_end(arguments);
    vec_push(diags->arena, &diagnostic->notes, note);
}

void diag_rewind(Diagnostics *diags, size_t count)
{
    while (diags->list.count > count) {
        const Diagnostic *last = vec_pop(&diags->list);
        *first_report(diags, last->code, last->span) = NULL;
        diags->error_count -= diag_severity(last->code) == SEVERITY_ERROR;
    }
}
