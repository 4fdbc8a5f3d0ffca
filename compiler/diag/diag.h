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

typedef struct {
    DiagCode code;
    Span span;
    const char *message;
    const char *fix; // null if none is known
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

// Forgets all but the first `count` of the list.
void diag_rewind(Diagnostics *diags, size_t count);

const char *diag_code_text(DiagCode code);
Severity diag_severity(DiagCode code);

#endif
