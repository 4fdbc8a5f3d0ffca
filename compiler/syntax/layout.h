// Turns the lexer's tokens into the parser's, one logical line at a time.
//
// A logical line runs on while a bracket is open, or when the next line starts with `.name`. It
// ends in INDENT if the next one is deeper, and else in NEWLINE. Each INDENT is closed by one
// DEDENT.
#ifndef SYNTAX_LAYOUT_H
#define SYNTAX_LAYOUT_H

#include "syntax/lexer.h"

typedef struct {
    Arena *arena;
    Lexer lexer;
    VEC(Token) tokens; // the current line, and what has been read beyond it
    size_t following;  // the place in `tokens` where the next line begins
    Token *line;
    size_t line_length;
    size_t given;        // tokens of the line that the parser has had, its ending included
    VEC(int32_t) levels; // the indentation of each open block
    VEC(Token *) open;   // for classify_line: brackets, and each `<` that may open type arguments
    size_t unclosed_brackets;
    Token latest;
    bool has_inserted; // `latest` is still to be given
} Layout;

Layout layout_start(Arena *arena, const SourceFile *source);
Token layout_next(Layout *layout);

// Makes a token of this kind the next one.
void layout_insert(Layout *layout, TokenKind kind);

// The first token of the line after the current one.
Token layout_following(const Layout *layout);

// Drops the latest token and the rest of its statement, blocks and `else` arms included.
void layout_abandon_statement(Layout *layout);

// Forgets what was read beyond the physical line that holds `offset`, to read it afresh.
void layout_reread_after(Layout *layout, uint32_t offset);

// Beyond either end of the line there is a NEWLINE.
static inline TokenKind line_kind(const Layout *layout, size_t index)
{
    return index < layout->line_length ? layout->line[index].kind : TOKEN_NEWLINE;
}

// In classify.c. The line gets shorter where tokens are joined.
void classify_line(Layout *layout);

#endif
