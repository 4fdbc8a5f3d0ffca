// Settles the tokens of one line whose meaning depends on their neighbours:
//
//   a keyword after `.`, or in a `use` line     is a NAME
//   an `else` that opens a block                is a BLOCK_ELSE
//   `<` and `>` around type arguments           are TYPE_OPEN and TYPE_CLOSE
//   any other `>` that touches `>` or `=`       joins it, as `>>`, `>=` or `>>=`
#include "syntax/layout.h"

static bool touches_previous(const Layout *layout, size_t index, TokenKind kind)
{
    return line_kind(layout, index) == kind &&
           tokens_touch(layout->line[index - 1], layout->line[index]);
}

static bool else_opens_block(const Layout *layout, size_t index)
{
    TokenKind next = line_kind(layout, index + 1);
    return index == 0 || next == TOKEN_COLON || next == TOKEN_NEWLINE || next == TOKEN_IF ||
           next == TOKEN_UNLESS;
}

static void classify_word(const Layout *layout, size_t index)
{
    Token *word = &layout->line[index];
    bool in_path = index > 0 && layout->line[0].kind == TOKEN_USE && word->kind != TOKEN_AS;
    if (in_path || line_kind(layout, index - 1) == TOKEN_DOT)
        word->kind = TOKEN_NAME;
    else if (word->kind == TOKEN_ELSE && else_opens_block(layout, index))
        word->kind = TOKEN_BLOCK_ELSE;
}

// In a declaration, where a name follows a name, a parameter list or `fn`, nothing is compared.
static bool is_declared(const Layout *layout, size_t name)
{
    TokenKind before = line_kind(layout, name - 1);
    return token_is_name(before) || before == TOKEN_RPAREN || before == TOKEN_FN ||
           before == TOKEN_STRUCT;
}

static void open_angle(Layout *layout, size_t index)
{
    Token *angle = &layout->line[index];
    if (line_kind(layout, index - 1) != TOKEN_NAME)
        return;
    if (is_declared(layout, index - 1))
        angle->kind = TOKEN_TYPE_OPEN;
    else if (!touches_previous(layout, index, TOKEN_LT))
        return;
    vec_push(layout->arena, &layout->open, angle);
}

static bool is_angle(const Token *token)
{
    return token->kind == TOKEN_LT || token->kind == TOKEN_TYPE_OPEN;
}

static size_t open_angles(const Layout *layout, size_t at_most)
{
    size_t count = 0;
    while (count < at_most && count < layout->open.count &&
           is_angle(layout->open.items[layout->open.count - 1 - count]))
        count++;
    return count;
}

static void forget_angles(Layout *layout)
{
    layout->open.count -= open_angles(layout, SIZE_MAX);
}

// True if the token after a `>` could not be the right side of a comparison, or is a touching `(`.
static bool may_follow_type(const Layout *layout, size_t index)
{
    TokenKind kind = line_kind(layout, index);
    if (kind == TOKEN_LPAREN)
        return touches_previous(layout, index, kind);
    if (kind == TOKEN_ASSIGN)
        return !touches_previous(layout, index, kind);
    return kind == TOKEN_NEWLINE || kind == TOKEN_COMMA || kind == TOKEN_COLON ||
           kind == TOKEN_SEMICOLON || kind == TOKEN_DOT || kind == TOKEN_GT ||
           kind == TOKEN_HOLE_CLOSE || kind == TOKEN_HOLE_SPEC || token_closes_bracket(kind);
}

// Takes a run of touching `>`, and gives its length. One longer than the open angles is a shift.
static size_t close_angles(Layout *layout, size_t index)
{
    size_t run = 1;
    while (touches_previous(layout, index + run, TOKEN_GT))
        run++;
    if (open_angles(layout, run) < run)
        return run;

    Token **angles = layout->open.items + layout->open.count - run;
    if (angles[0]->kind != TOKEN_TYPE_OPEN && !may_follow_type(layout, index + run)) {
        forget_angles(layout);
        return run;
    }
    for (size_t i = 0; i < run; i++) {
        angles[i]->kind = TOKEN_TYPE_OPEN;
        layout->line[index + i].kind = TOKEN_TYPE_CLOSE;
    }
    layout->open.count -= run;
    return run;
}

static bool may_be_in_type(TokenKind kind)
{
    return token_is_name(kind) || token_is_arithmetic(kind) || kind == TOKEN_INTEGER ||
           kind == TOKEN_FLOAT || kind == TOKEN_COMMA || kind == TOKEN_DOT || kind == TOKEN_AS ||
           kind == TOKEN_FOREIGN || kind == TOKEN_STRING || kind == TOKEN_TRUE ||
           kind == TOKEN_FALSE;
}

static void match_angles(Layout *layout)
{
    layout->open.count = 0;
    for (size_t i = 0; i < layout->line_length; i++) {
        TokenKind kind = layout->line[i].kind;
        if (kind == TOKEN_LT) {
            open_angle(layout, i);
        } else if (layout->open.count == 0) {
            continue;
        } else if (kind == TOKEN_GT) {
            i += close_angles(layout, i) - 1;
        } else if (token_opens_bracket(kind)) {
            vec_push(layout->arena, &layout->open, &layout->line[i]);
        } else if (!may_be_in_type(kind)) {
            forget_angles(layout);
            if (token_closes_bracket(kind) && layout->open.count > 0)
                layout->open.count--;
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

static void join_operators(Layout *layout)
{
    Token *last = layout->line;
    for (size_t i = 1; i < layout->line_length; i++) {
        Token token = layout->line[i];
        TokenKind joined = joined_kind(last->kind, token.kind);
        if (joined != TOKEN_END && tokens_touch(*last, token))
            *last = (Token){joined, last->indent, span_join(last->span, token.span)};
        else
            *++last = token;
    }
    layout->line_length = (size_t)(last - layout->line) + 1;
}

void classify_line(Layout *layout)
{
    bool has_angles = false;
    for (size_t i = 0; i < layout->line_length; i++) {
        if (token_is_word(layout->line[i].kind))
            classify_word(layout, i);
        has_angles |= layout->line[i].kind == TOKEN_LT || layout->line[i].kind == TOKEN_GT;
    }
    if (has_angles) {
        match_angles(layout);
        join_operators(layout);
    }
}
