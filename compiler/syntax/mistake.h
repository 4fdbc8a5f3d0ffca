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

typedef struct {
    Parser *p;
    const Expectation *expected;
    size_t expected_count;
    const Token *line;
    size_t line_length;
    size_t place; // of `found` in the line; line_length if it is the line's ending
    Token found;
    Token previous; // a NEWLINE at the start of a line
    size_t bracket; // the place of the innermost bracket, hole or `<` that is open; else `place`
} Mistake;

// Each of these reports and gives true if it sees its kind of mistake. In habits.c:
bool explain_foreign_phrase(const Mistake *m);
bool explain_foreign_word(const Mistake *m);
bool explain_misspelt_keyword(const Mistake *m);

// In malformed.c:
bool report_wrong_encoding(Parser *p);
bool report_malformed_token(Parser *p, Token token);

#endif
