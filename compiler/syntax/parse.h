// Turns a source file into its syntax tree.
#ifndef SYNTAX_PARSE_H
#define SYNTAX_PARSE_H

#include "diag/diag.h"
#include "syntax/ast.h"

// Reports every syntax error that it can, and gives null if there was one.
AstFile *parse_file(Arena *arena, Diagnostics *diags, const SourceFile *source);

// The same for a source that is one expression.
AstExpr *parse_expression(Arena *arena, Diagnostics *diags, const SourceFile *source);

#endif
