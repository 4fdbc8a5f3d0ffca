// Settles the tokens of one line whose meaning depends on their neighbours:
//
//   a keyword after `.`, or in a `use` line     is a NAME
//   an `else` that opens a block                is a BLOCK_ELSE
//   `<` and `>` around type arguments           are TYPE_OPEN and TYPE_CLOSE
//   any other `>` that touches `>` or `=`       joins it, as `>>`, `>=` or `>>=`
#ifndef SYNTAX_CLASSIFY_H
#define SYNTAX_CLASSIFY_H

#include "syntax/token.h"

// Working memory, kept from one line to the next.
typedef struct {
    Arena *arena;
    VEC(Token *) open; // brackets, and each `<` that may yet prove to open type arguments
} Classifier;

// Gives the number of tokens that are left after joining.
size_t classify_line(Classifier *classifier, Token *tokens, size_t count);

#endif
