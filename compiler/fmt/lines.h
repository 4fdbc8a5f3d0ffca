// A source file as the formatter sees it: lines of pieces, with no white space.
#ifndef FMT_LINES_H
#define FMT_LINES_H

#include "core/utf8.h"
#include "syntax/token.h"

enum {
    FMT_INDENT = 4,
    FMT_COLUMNS = 100, // nothing is aligned beyond this
};

// A token, a whole f-string or a comment. Its text is never changed.
typedef struct {
    bool is_comment;
    TokenKind kind; // unless it is a comment; an f-string is a STRING
    Span span;
    bool follows_space;
    uint32_t offset;         // in columns, from the first piece of its line
    uint32_t widest_inside;  // of an opening bracket: the widest line that begins directly in it
    bool closer_begins_line; // of an opening bracket
} FmtPiece;

// A line break inside a piece begins no line.
typedef struct {
    VEC(FmtPiece) pieces; // never empty
    bool follows_blank;
    bool continues;   // a statement that began on an earlier line
    bool is_header;   // or part of one: an indented block follows its statement
    uint32_t depth;   // how many blocks it is in
    uint32_t width;   // without its indentation and its trailing comment
    uint32_t indent;  // in columns
    uint32_t padding; // the extra spaces that align its trailing comment
} FmtLine;

typedef VEC(FmtLine) FmtLines;

static inline uint32_t piece_width(const SourceFile *source, const FmtPiece *piece)
{
    Span span = piece->span;
    return (uint32_t)utf8_count(source_text(source, span.start), span.end - span.start);
}

static inline bool piece_opens(const FmtPiece *piece)
{
    return token_opens_bracket(piece->kind) || piece->kind == TOKEN_TYPE_OPEN;
}

static inline bool piece_closes(const FmtPiece *piece)
{
    return token_closes_bracket(piece->kind) || piece->kind == TOKEN_TYPE_CLOSE;
}

// A comment that is alone on its line does not count.
static inline bool is_trailing_comment(const FmtLine *line, const FmtPiece *piece)
{
    return piece->is_comment && line->pieces.count > 1 && piece == &vec_last(&line->pieces);
}

// The steps, in order.

// lines.c, for a source without syntax errors. It leaves out each `:` before an indented block.
FmtLines fmt_read_lines(Arena *arena, const SourceFile *source);

// spacing.c: sets `follows_space`, `offset` and `width`.
void fmt_space(Arena *arena, const AstFile *file, const FmtLines *lines);

// columns.c: sets `indent` and `padding`.
void fmt_place(Arena *arena, const SourceFile *source, const FmtLines *lines);

#endif
