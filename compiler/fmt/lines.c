// Reads the tokens that the parser gets, and the comments from the gaps between them.
#include "fmt/lines.h"

#include "syntax/layout.h"

typedef struct {
    Arena *arena;
    const SourceFile *source;
    Layout layout;
    FmtLines lines;
    uint32_t offset;       // how far the text has been read
    uint32_t line_breaks;  // since the latest piece
    uint32_t depth;        // of the next token
    VEC(int32_t) levels;   // the written indentation of the latest statement and those around it
    bool in_statement;     // the next token continues one
    size_t statement_line; // the first of the latest statement
} LineReader;

static void add_piece(LineReader *r, FmtPiece piece, uint32_t depth)
{
    if (r->lines.count == 0 || r->line_breaks > 0) {
        bool opens_block = r->lines.count == 0 || vec_last(&r->lines).is_header;
        bool follows_blank = r->line_breaks > 1 && !opens_block;
        vec_push(r->arena, &r->lines,
                 (FmtLine){
                     .follows_blank = follows_blank, .continues = r->in_statement, .depth = depth});
    }
    vec_push(r->arena, &vec_last(&r->lines).pieces, piece);
    r->line_breaks = 0;
    r->offset = piece.span.end;
}

// Where blocks end, a comment may belong to any of them. Its own indentation tells which.
static uint32_t comment_depth(const LineReader *r, int32_t written)
{
    uint32_t depth = r->depth;
    while (depth + 1 < r->levels.count && r->levels.items[depth + 1] <= written)
        depth++;
    return depth;
}

static uint32_t trimmed_end(const LineReader *r, uint32_t end)
{
    while (*source_text(r->source, end - 1) == ' ' || *source_text(r->source, end - 1) == '\t')
        end--;
    return end;
}

// `next` is the offset of the token after the gap.
static void read_gap(LineReader *r, uint32_t next)
{
    for (uint32_t line_start = r->offset; r->offset < next;) {
        uint32_t start = r->offset, end = lexer_comment_end(r->source, start);
        if (end > start) {
            FmtPiece comment = {.is_comment = true, .span = {start, trimmed_end(r, end)}};
            add_piece(r, comment, comment_depth(r, lexer_start(r->source, line_start).indent));
        } else if (*source_text(r->source, r->offset++) == '\n') {
            r->line_breaks++;
            line_start = r->offset;
        }
    }
}

static uint32_t skip_format_string(LineReader *r)
{
    Token token;
    size_t open = 1;
    do {
        token = layout_next(&r->layout);
        open = open + (token.kind == TOKEN_FORMAT_OPEN) - (token.kind == TOKEN_FORMAT_CLOSE);
    } while (open > 0 && token.kind != TOKEN_END);
    return token.span.end;
}

static void read_token(LineReader *r, Token token)
{
    read_gap(r, token.span.start);
    FmtPiece piece = {.kind = token.kind, .span = token.span};
    if (token.kind == TOKEN_FORMAT_OPEN)
        piece = (FmtPiece){.kind = TOKEN_STRING, .span = {token.span.start, skip_format_string(r)}};
    add_piece(r, piece, r->depth);
    if (r->in_statement)
        return;
    // A comment may stand before the statement on its line.
    vec_last(&r->lines).depth = r->depth;
    r->in_statement = true;
    r->statement_line = r->lines.count - 1;
    r->levels.count = r->depth;
    vec_push(r->arena, &r->levels, token.indent);
}

static void open_block(LineReader *r)
{
    for (size_t k = r->statement_line; k < r->lines.count; k++)
        r->lines.items[k].is_header = true;
    FmtLine *last = &vec_last(&r->lines);
    if (vec_last(&last->pieces).kind == TOKEN_COLON)
        last->pieces.count--;
    r->depth++;
}

FmtLines fmt_read_lines(Arena *arena, const SourceFile *source)
{
    LineReader r = {arena, source, layout_start(arena, source), .offset = source->base};
    for (Token token; (token = layout_next(&r.layout)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_INDENT)
            open_block(&r);
        if (token.kind == TOKEN_INDENT || token.kind == TOKEN_NEWLINE)
            r.in_statement = false;
        else if (token.kind == TOKEN_DEDENT)
            r.depth--;
        else
            read_token(&r, token);
    }
    read_gap(&r, source->base + source->length);
    return r.lines;
}
