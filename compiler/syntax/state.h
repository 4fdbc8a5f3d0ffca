// The state of one parse, shared by the grammar, its actions and its error reports.
#ifndef SYNTAX_STATE_H
#define SYNTAX_STATE_H

#include "diag/diag.h"
#include "syntax/layout.h"

// A file with more is hardly a program, and the rest of it is not read.
enum {
    MAX_SYNTAX_ERRORS = 50
};

// The statement that was given up last.
typedef struct {
    uint32_t end;        // where the next begins
    uint32_t bad_dedent; // where it begins, if its indentation is that of no open block; else 0
    bool is_misaligned;  // with the line below it, or as an `else`
    bool starts_with_name;
    bool lacks_block;
} Abandoned;

struct Parser {
    Arena *arena;
    Diagnostics *diags;
    const SourceFile *source;
    Layout layout;
    AstFile *file;
    AstExpr *expression; // the result, if the source is one expression
    size_t error_count;
    Diagnostic *latest;
    uint32_t latest_error; // its offset: a line gets one error, since the rest may follow from it
    Offsets loose_errors;  // those that no statement or declaration has yet been left out for
    AstFunction *open_function; // the latest, unless other items have clearly followed it
    size_t statements_after_function;
    bool follows_struct; // the latest item is the last of the file's structs
    Abandoned abandoned;
    bool too_deep; // has been reported
};

// `fix` may be null. Gives true, which is how mistake.h says that a mistake has been explained.
bool parser_report(Parser *p, DiagCode code, Span span, const char *fix, const char *format, ...)
    PRINTF_LIKE(5, 6);

// These say how to make the fix of the latest report, as diag_edit and diag_edit_as_fix_quotes do.
// They give true as well.
bool parser_edit(Parser *p, Span span, const char *text);
bool parser_edit_as_fix_quotes(Parser *p, Span span);

static inline const char *token_text(const Parser *p, Token token)
{
    return sources_excerpt(p->diags->sources, token.span);
}

#endif
