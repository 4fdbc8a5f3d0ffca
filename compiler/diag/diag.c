#include "diag/diag.h"

#include <ctype.h>
#include <string.h>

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

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

void diag_edit(Diagnostics *diags, Diagnostic *diagnostic, Span span, const char *text)
{
    const SourceFile *file = sources_position(diags->sources, span.start).file;
    if (!file)
        return;
    bool follows_word = span.start > file->base && is_in_word(*source_text(file, span.start - 1));
    bool joins_left = follows_word && is_in_word(*text);
    bool joins_right = is_in_word(*source_text(file, span.end)) &&
                       (*text ? is_in_word(text[strlen(text) - 1]) : follows_word);
    diagnostic->edit = (DiagEdit){span, arena_printf(diags->arena, "%s%s%s", joins_left ? " " : "",
                                                     text, joins_right ? " " : "")};
}

// The text between `opening` and `closing`, if the fix has no more than those. Else null.
static const char *quotation(Arena *arena, const char *fix, const char *opening,
                             const char *closing)
{
    if (!fix || strncmp(fix, opening, strlen(opening)) != 0)
        return NULL;
    fix += strlen(opening);
    size_t length = strcspn(fix, "`");
    return strcmp(fix + length, closing) == 0 ? arena_copy(arena, fix, length) : NULL;
}

void diag_edit_as_fix_quotes(Diagnostics *diags, Diagnostic *diagnostic, Span span)
{
    const char *text = quotation(diags->arena, diagnostic->fix, "write `", "`");
    if (!text)
        text = quotation(diags->arena, diagnostic->fix, "did you mean `", "`?");
    if (text && !strchr(text, '(') && !strstr(text, " x "))
        diag_edit(diags, diagnostic, span, text);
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
