#include "syntax/ast.h"

const char *ast_operator_text(AstOperator op)
{
    static const char *const TEXTS[] = {
#define X(name, text) text,
        AST_OPERATORS(X)
#undef X
    };
    return TEXTS[op];
}
