#include "syntax/layout.h"

#include <string.h>

enum {
    LOOKAHEAD = 2,    // tokens that decide whether a line runs on
    MAX_RESCANS = 20, // searches to the end of the file for a closing bracket
    ANY_INDENT = -1,  // no line is this shallow
};

static Token peek(Layout *layout, size_t index)
{
    while (layout->tokens.count <= index)
        vec_push(layout->arena, &layout->tokens, lexer_next(&layout->lexer));
    return layout->tokens.items[index];
}

static bool starts_member(Layout *layout, size_t index)
{
    return peek(layout, index).kind == TOKEN_DOT && token_is_word(peek(layout, index + 1).kind);
}

// No expression holds `fn name` or `struct`.
static bool starts_declaration(Layout *layout, size_t index)
{
    index += peek(layout, index).kind == TOKEN_GPU || peek(layout, index).kind == TOKEN_PUBLIC;
    TokenKind kind = peek(layout, index).kind;
    return kind == TOKEN_STRUCT || (kind == TOKEN_FN && peek(layout, index + 1).kind == TOKEN_NAME);
}

// Where the line that begins at `first` ends, and whether its brackets are closed by then. Even an
// open bracket does not carry it into a line that is indented by `stop_indent` or less, or into
// a declaration.
static size_t find_line_end(Layout *layout, size_t first, int32_t stop_indent, bool *closed)
{
    size_t depth = 0;
    for (size_t i = first;; i++) {
        Token token = peek(layout, i);
        bool ends = i > first && token.indent != WITHIN_LINE &&
                    (token.kind == TOKEN_END || token.indent <= stop_indent ||
                     (depth == 0 ? !starts_member(layout, i) : starts_declaration(layout, i)));
        if (ends) {
            *closed = depth == 0;
            return i;
        }
        depth += token_opens_bracket(token.kind);
        depth -= token_closes_bracket(token.kind) && depth > 0;
    }
}

static void drop_finished_lines(Layout *layout)
{
    size_t ahead = layout->tokens.count - layout->following;
    if (layout->following == 0 || ahead > LOOKAHEAD)
        return;
    memmove(layout->tokens.items, layout->tokens.items + layout->following, ahead * sizeof(Token));
    layout->tokens.count = ahead;
    layout->following = 0;
}

static void read_line(Layout *layout)
{
    drop_finished_lines(layout);
    size_t first = layout->following;
    // A bracket that is never closed is one mistake, and must not take the rest of the file along.
    bool closed = false;
    if (layout->unclosed_brackets < MAX_RESCANS)
        layout->following = find_line_end(layout, first, ANY_INDENT, &closed);
    if (!closed) {
        layout->unclosed_brackets++;
        layout->following = find_line_end(layout, first, peek(layout, first).indent, &closed);
    }
    layout->line = layout->tokens.items + first;
    layout->line_length = layout->following - first;
    classify_line(layout);
    layout->given = 0;
}

Layout layout_start(Arena *arena, const SourceFile *source)
{
    Layout layout = {.arena = arena, .lexer = lexer_start(source, source->base)};
    read_line(&layout);
    vec_push(arena, &layout.levels, layout.line[0].indent);
    return layout;
}

Token layout_following(const Layout *layout)
{
    return layout->tokens.items[layout->following];
}

static Token start_line(Layout *layout)
{
    Token first = layout->line[0];
    int32_t level = vec_last(&layout->levels);
    if (layout->levels.count > 1 && first.indent < level) {
        layout->levels.count--;
        return (Token){TOKEN_DEDENT, WITHIN_LINE, first.span};
    }
    if (first.indent != level && first.kind != TOKEN_END)
        return (Token){TOKEN_BAD_DEDENT, WITHIN_LINE, first.span};
    layout->given++;
    return first;
}

static Token end_line(Layout *layout)
{
    uint32_t end = layout->line[layout->line_length - 1].span.end;
    int32_t indent = layout_following(layout).indent;
    bool deeper = indent > vec_last(&layout->levels);
    if (deeper)
        vec_push(layout->arena, &layout->levels, indent);
    layout->given++;
    return (Token){deeper ? TOKEN_INDENT : TOKEN_NEWLINE, WITHIN_LINE, {end, end}};
}

Token layout_next(Layout *layout)
{
    if (layout->has_inserted) {
        layout->has_inserted = false;
        return layout->latest;
    }
    if (layout->given > layout->line_length)
        read_line(layout);

    if (layout->given == 0)
        layout->latest = start_line(layout);
    else if (layout->given < layout->line_length)
        layout->latest = layout->line[layout->given++];
    else
        layout->latest = end_line(layout);
    return layout->latest;
}

void layout_insert(Layout *layout, TokenKind kind)
{
    layout->latest.kind = kind;
    layout->has_inserted = true;
}

static bool belongs_to_statement(const Layout *layout, Token first)
{
    int32_t level = vec_last(&layout->levels);
    bool is_arm =
        first.kind == TOKEN_BLOCK_ELSE || token_spells(layout->lexer.source, first, "elif");
    return first.indent > level || (first.indent == level && is_arm);
}

void layout_abandon_statement(Layout *layout)
{
    TokenKind dropped = layout->latest.kind;
    if (dropped == TOKEN_DEDENT) {
        // The statement ended with its block. Reopening that makes the DEDENT come again.
        layout->levels.count++;
        return;
    }
    if (dropped == TOKEN_INDENT)
        layout->levels.count--;
    if (dropped == TOKEN_BAD_DEDENT && layout->line[0].indent < layout->levels.items[0])
        layout->levels.items[0] = layout->line[0].indent;
    do {
        read_line(layout);
    } while (belongs_to_statement(layout, layout->line[0]));
}

void layout_reread_after(Layout *layout, uint32_t offset)
{
    const SourceFile *source = layout->lexer.source;
    uint32_t end = source->base + source->length;
    while (offset < end && *source_text(source, offset++) != '\n')
        continue;
    layout->lexer = lexer_start(source, offset);
    layout->tokens.count = layout->following = 0;
}
