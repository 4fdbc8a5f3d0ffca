// Collects the mistakes found in a program, at compile time and at run time.
#ifndef DIAG_DIAG_H
#define DIAG_DIAG_H

#include <stdbool.h>

#include "base/map.h"
#include "diag/codes.h"
#include "diag/source.h"

// Another place that takes part in the mistake.
typedef struct {
    Span span;
    const char *message;
} DiagNote;

// A change of the source that carries out a fix.
typedef struct {
    Span span;        // empty to insert
    const char *text; // null if the fix takes a person's judgement
} DiagEdit;

typedef struct {
    DiagCode code;
    Span span;
    const char *message;
    const char *fix; // null if none is known
    DiagEdit edit;
    VEC(DiagNote) notes;
} Diagnostic;

typedef struct {
    Arena *arena;
    Sources *sources;
    VEC(Diagnostic *) list;
    size_t error_count;
    Map reported;
    Span progress; // the statement being worked on, to blame if memory runs out
} Diagnostics;

// Never returns null. A second report of one code at one place is not listed, so a function that
// is checked for several instantiations still gives one diagnostic for one mistake.
Diagnostic *diag_report(Diagnostics *diags, DiagCode code, Span span, const char *format, ...)
    PRINTF_LIKE(4, 5);
Diagnostic *diag_vreport(Diagnostics *diags, DiagCode code, Span span, const char *format,
                         va_list arguments) PRINTF_LIKE(4, 0);
void diag_fix(Diagnostics *diags, Diagnostic *diagnostic, const char *format, ...)
    PRINTF_LIKE(3, 4);
void diag_note(Diagnostics *diags, Diagnostic *diagnostic, Span span, const char *format, ...)
    PRINTF_LIKE(4, 5);

// Spaces are added to the text where it would join a word beside it.
void diag_edit(Diagnostics *diags, Diagnostic *diagnostic, Span span, const char *text);

// If the fix is only "write `X`" or "did you mean `X`?", X takes the place of the span. Nothing
// happens if X is an example, such as `a.length()` or `var x int`, whose names stand for others.
void diag_edit_as_fix_quotes(Diagnostics *diags, Diagnostic *diagnostic, Span span);

// Forgets all but the first `count` of the list.
void diag_rewind(Diagnostics *diags, size_t count);

const char *diag_code_text(DiagCode code);
Severity diag_severity(DiagCode code);

#endif
