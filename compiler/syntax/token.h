// Tokens. Their kinds are declared in grammar/parser.y, and their text stays in the source.
#ifndef SYNTAX_TOKEN_H
#define SYNTAX_TOKEN_H

#include <string.h>

#include "parser.h"

typedef grammar_token_kind_t TokenKind;

enum {
    WITHIN_LINE = -1
};

typedef struct {
    TokenKind kind;
    int32_t indent; // in columns for the first token of a line, else WITHIN_LINE
    Span span;
} Token;

static inline bool token_is_word(TokenKind kind)
{
    return kind >= TOKEN_NAME && kind <= TOKEN_RESERVED;
}

// A word that may name a variable.
static inline bool token_is_name(TokenKind kind)
{
    return kind == TOKEN_NAME || kind == TOKEN_HOST || kind == TOKEN_OUT || kind == TOKEN_SHARED ||
           kind == TOKEN_FRAME || kind == TOKEN_GPU;
}

static inline bool token_opens_bracket(TokenKind kind)
{
    return kind == TOKEN_LPAREN || kind == TOKEN_LBRACKET || kind == TOKEN_LBRACE;
}

static inline bool token_closes_bracket(TokenKind kind)
{
    return kind == TOKEN_RPAREN || kind == TOKEN_RBRACKET || kind == TOKEN_RBRACE;
}

static inline bool token_is_arithmetic(TokenKind kind)
{
    return kind == TOKEN_PLUS || kind == TOKEN_MINUS || kind == TOKEN_STAR || kind == TOKEN_SLASH ||
           kind == TOKEN_PERCENT || kind == TOKEN_AMPERSAND || kind == TOKEN_BAR ||
           kind == TOKEN_CARET || kind == TOKEN_TILDE || kind == TOKEN_SHL || kind == TOKEN_SHR;
}

static inline bool tokens_touch(Token left, Token right)
{
    return left.span.end == right.span.start;
}

static inline bool token_spells(const SourceFile *source, Token token, const char *text)
{
    size_t length = token.span.end - token.span.start;
    return length == strlen(text) &&
           memcmp(source_text(source, token.span.start), text, length) == 0;
}

#endif
