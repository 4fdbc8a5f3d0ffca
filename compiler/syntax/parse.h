// Turns a source file into its syntax tree.
#ifndef SYNTAX_PARSE_H
#define SYNTAX_PARSE_H

#include "diag/diag.h"
#include "syntax/ast.h"

// Reports every syntax error that it can, and gives the rest of the tree; see AstFile. Null if the
// file is not text, or exceeds a limit.
AstFile *parse_file(Arena *arena, Diagnostics *diags, const SourceFile *source);

// For a source that is one expression. Null after an error.
AstExpr *parse_expression(Arena *arena, Diagnostics *diags, const SourceFile *source);

#endif
