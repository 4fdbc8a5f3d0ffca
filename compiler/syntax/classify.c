#include "syntax/classify.h"

typedef struct {
    Token *tokens;
    size_t count;
} TokenLine;

// Beyond either end of the line there is a NEWLINE.
static Token token_at(TokenLine line, size_t index)
{
    return index < line.count ? line.tokens[index] : (Token){.kind = TOKEN_NEWLINE};
}

static TokenKind kind_at(TokenLine line, size_t index)
{
    return token_at(line, index).kind;
}

static bool touches_previous(TokenLine line, size_t index, TokenKind kind)
{
    return kind_at(line, index) == kind && tokens_touch(line.tokens[index - 1], line.tokens[index]);
}

static bool else_opens_block(TokenLine line, size_t index)
{
    TokenKind next = kind_at(line, index + 1);
    return index == 0 || next == TOKEN_COLON || next == TOKEN_NEWLINE || next == TOKEN_IF ||
           next == TOKEN_UNLESS;
}

static void classify_word(TokenLine line, size_t index)
{
    Token *word = &line.tokens[index];
    bool in_path = index > 0 && line.tokens[0].kind == TOKEN_USE && word->kind != TOKEN_AS;
    if (in_path || kind_at(line, index - 1) == TOKEN_DOT)
        word->kind = TOKEN_NAME;
    else if (word->kind == TOKEN_ELSE && else_opens_block(line, index))
        word->kind = TOKEN_BLOCK_ELSE;
}

// In a declaration, where a name follows a name, a parameter list or `fn`, nothing is compared.
static bool is_declared(TokenLine line, size_t name)
{
    TokenKind before = kind_at(line, name - 1);
    return token_is_name(before) || before == TOKEN_RPAREN || before == TOKEN_FN ||
           before == TOKEN_STRUCT;
}

static void open_angle(Classifier *classifier, TokenLine line, size_t index)
{
    Token *angle = &line.tokens[index];
    if (kind_at(line, index - 1) != TOKEN_NAME)
        return;
    if (is_declared(line, index - 1))
        angle->kind = TOKEN_TYPE_OPEN;
    else if (!touches_previous(line, index, TOKEN_LT))
        return;
    vec_push(classifier->arena, &classifier->open, angle);
}

static bool is_angle(const Token *token)
{
    return token->kind == TOKEN_LT || token->kind == TOKEN_TYPE_OPEN;
}

static size_t open_angles(const Classifier *classifier, size_t at_most)
{
    size_t count = 0;
    while (count < at_most && count < classifier->open.count &&
           is_angle(classifier->open.items[classifier->open.count - 1 - count]))
        count++;
    return count;
}

static void forget_angles(Classifier *classifier)
{
    classifier->open.count -= open_angles(classifier, SIZE_MAX);
}

// True if the token after a `>` could not be the right side of a comparison, or is a touching `(`.
static bool may_follow_type(TokenLine line, size_t index)
{
    TokenKind kind = kind_at(line, index);
    if (kind == TOKEN_LPAREN)
        return touches_previous(line, index, kind);
    if (kind == TOKEN_ASSIGN)
        return !touches_previous(line, index, kind);
    return kind == TOKEN_NEWLINE || kind == TOKEN_COMMA || kind == TOKEN_COLON ||
           kind == TOKEN_SEMICOLON || kind == TOKEN_DOT || kind == TOKEN_GT ||
           token_closes_bracket(kind);
}

// Takes a run of touching `>`, and gives its length. One longer than the open angles is a shift.
static size_t close_angles(Classifier *classifier, TokenLine line, size_t index)
{
    size_t run = 1;
    while (touches_previous(line, index + run, TOKEN_GT))
        run++;
    if (open_angles(classifier, run) < run)
        return run;

    Token **angles = classifier->open.items + classifier->open.count - run;
    if (angles[0]->kind != TOKEN_TYPE_OPEN && !may_follow_type(line, index + run)) {
        forget_angles(classifier);
        return run;
    }
    for (size_t i = 0; i < run; i++) {
        angles[i]->kind = TOKEN_TYPE_OPEN;
        line.tokens[index + i].kind = TOKEN_TYPE_CLOSE;
    }
    classifier->open.count -= run;
    return run;
}

static bool may_be_in_type(TokenKind kind)
{
    return token_is_name(kind) || token_is_arithmetic(kind) || kind == TOKEN_INTEGER ||
           kind == TOKEN_FLOAT || kind == TOKEN_COMMA || kind == TOKEN_DOT || kind == TOKEN_AS ||
           kind == TOKEN_FOREIGN || kind == TOKEN_STRING || kind == TOKEN_TRUE ||
           kind == TOKEN_FALSE;
}

static void match_angles(Classifier *classifier, TokenLine line)
{
    classifier->open.count = 0;
    for (size_t i = 0; i < line.count; i++) {
        TokenKind kind = line.tokens[i].kind;
        if (kind == TOKEN_LT) {
            open_angle(classifier, line, i);
        } else if (classifier->open.count == 0) {
            continue;
        } else if (kind == TOKEN_GT) {
            i += close_angles(classifier, line, i) - 1;
        } else if (token_opens_bracket(kind)) {
            vec_push(classifier->arena, &classifier->open, &line.tokens[i]);
        } else if (!may_be_in_type(kind)) {
            forget_angles(classifier);
            if (token_closes_bracket(kind) && classifier->open.count > 0)
                classifier->open.count--;
        }
    }
}

// TOKEN_END if the two are no operator together.
static TokenKind joined_kind(TokenKind left, TokenKind right)
{
    if (left == TOKEN_GT && right == TOKEN_GT)
        return TOKEN_SHR;
    if (left == TOKEN_GT && right == TOKEN_ASSIGN)
        return TOKEN_GE;
    return left == TOKEN_SHR && right == TOKEN_ASSIGN ? TOKEN_SHR_ASSIGN : TOKEN_END;
}

static size_t join_operators(TokenLine line)
{
    Token *last = line.tokens;
    for (size_t i = 1; i < line.count; i++) {
        Token token = line.tokens[i];
        TokenKind joined = joined_kind(last->kind, token.kind);
        if (joined != TOKEN_END && tokens_touch(*last, token))
            *last = (Token){joined, last->indent, span_join(last->span, token.span)};
        else
            *++last = token;
    }
    return (size_t)(last - line.tokens) + 1;
}

size_t classify_line(Classifier *classifier, Token *tokens, size_t count)
{
    TokenLine line = {tokens, count};
    bool has_angles = false;
    for (size_t i = 0; i < count; i++) {
        if (token_is_word(tokens[i].kind))
            classify_word(line, i);
        has_angles |= tokens[i].kind == TOKEN_LT || tokens[i].kind == TOKEN_GT;
    }
    if (!has_angles)
        return count;
    match_angles(classifier, line);
    return join_operators(line);
}
