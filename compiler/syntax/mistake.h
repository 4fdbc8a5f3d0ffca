// Explains a token that the grammar cannot take, from the line that holds it.
#ifndef SYNTAX_MISTAKE_H
#define SYNTAX_MISTAKE_H

#include "syntax/state.h"

// A token that the parser could have taken.
typedef struct {
    TokenKind kind;
    const char *alias;
} Expectation;

// Reports the layout's latest token, and moves on to the next statement.
void recover_from_mistake(Parser *p, const Expectation *expected, size_t count);

#endif
