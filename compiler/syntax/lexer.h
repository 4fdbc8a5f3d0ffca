// Cuts a source file into tokens; grammar/lexer.re implements it.
//
// The lexer reports nothing: what is malformed becomes a token of its own kind. Each `>` is a token
// by itself, since only its line shows whether it closes a type or begins `>=` or `>>`.
#ifndef SYNTAX_LEXER_H
#define SYNTAX_LEXER_H

#include "syntax/token.h"

// A hole cannot hold the quote of an f-string around it, and there are two kinds of quote.
enum {
    MAX_OPEN_FORMATS = 2
};

typedef struct {
    const unsigned char *quote; // the closing one
    bool in_hole;
} OpenFormat;

typedef struct {
    const SourceFile *source;
    const unsigned char *cursor;
    const unsigned char *token; // where the current one starts
    int32_t indent;             // for the next token
    OpenFormat formats[MAX_OPEN_FORMATS];
    size_t format_count;
} Lexer;

// `offset` is the start of a line, or the end of the file.
Lexer lexer_start(const SourceFile *source, uint32_t offset);

// Gives TOKEN_END for ever once the file is over.
Token lexer_next(Lexer *lexer);

// Where the comment that begins at `offset` ends; `offset` itself if none does. For the gaps
// between tokens, outside f-strings.
uint32_t lexer_comment_end(const SourceFile *source, uint32_t offset);

#endif
