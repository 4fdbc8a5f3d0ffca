// Decides in which column each line begins, and each trailing comment.
#include "fmt/lines.h"

// The indentation of the lines that begin inside a bracket.
typedef struct {
    uint32_t of_contents;
    uint32_t of_closer;
} BracketIndents;

static void measure_brackets(Arena *arena, const FmtLines *lines)
{
    VEC(FmtPiece *) open = {0};
    for (size_t k = 0; k < lines->count; k++) {
        const FmtLine *line = &lines->items[k];
        if (open.count > 0) {
            FmtPiece *bracket = vec_last(&open);
            if (bracket->widest_inside < line->width)
                bracket->widest_inside = line->width;
            bracket->closer_begins_line = piece_closes(line->pieces.items);
        }
        for (FmtPiece *piece = line->pieces.items; piece <= &vec_last(&line->pieces); piece++) {
            if (piece_opens(piece))
                vec_push(arena, &open, piece);
            else if (piece_closes(piece) && open.count > 0)
                open.count--;
        }
    }
}

// Its lines are aligned with what follows the bracket, if something does and they fit. Otherwise
// they hang, and in a header by two steps, unless a closing bracket parts them from its block.
static BracketIndents indents_inside(const FmtLine *line, const FmtPiece *bracket)
{
    bool ends_line = bracket->offset + 1 == line->width;
    uint32_t aligned = line->indent + bracket->offset + 1;
    if (!ends_line && aligned + bracket->widest_inside <= FMT_COLUMNS)
        return (BracketIndents){aligned, line->indent};
    uint32_t steps = line->is_header && !line->continues && !bracket->closer_begins_line ? 2 : 1;
    return (BracketIndents){line->indent + steps * FMT_INDENT, line->indent};
}

static void indent_lines(Arena *arena, const FmtLines *lines)
{
    VEC(BracketIndents) open = {0};
    for (size_t k = 0; k < lines->count; k++) {
        FmtLine *line = &lines->items[k];
        if (open.count == 0)
            line->indent =
                (line->depth + (line->continues ? 1U + line->is_header : 0)) * FMT_INDENT;
        else if (piece_closes(line->pieces.items))
            line->indent = vec_last(&open).of_closer;
        else
            line->indent = vec_last(&open).of_contents;
        for (FmtPiece *piece = line->pieces.items; piece <= &vec_last(&line->pieces); piece++) {
            if (piece_opens(piece))
                vec_push(arena, &open, indents_inside(line, piece));
            else if (piece_closes(piece) && open.count > 0)
                open.count--;
        }
    }
}

// Aligns the comments of as many adjacent lines as have one and fit, and gives their number.
static size_t align_comments(const SourceFile *source, FmtLine *lines, size_t most)
{
    uint32_t code_end = 0, widest_comment = 0;
    size_t count = 0;
    for (; count < most; count++) {
        const FmtLine *line = &lines[count];
        const FmtPiece *last = &vec_last(&line->pieces);
        if (!is_trailing_comment(line, last))
            break;
        uint32_t end = line->indent + line->width;
        uint32_t comment = piece_width(source, last);
        end = end > code_end ? end : code_end;
        comment = comment > widest_comment ? comment : widest_comment;
        if (count > 0 && (line->follows_blank || end + 1 + comment > FMT_COLUMNS))
            break;
        code_end = end;
        widest_comment = comment;
    }
    for (size_t k = 0; k < count; k++)
        lines[k].padding = code_end - lines[k].indent - lines[k].width;
    return count;
}

void fmt_place(Arena *arena, const SourceFile *source, const FmtLines *lines)
{
    measure_brackets(arena, lines);
    indent_lines(arena, lines);
    for (size_t k = 0; k < lines->count;) {
        size_t aligned = align_comments(source, &lines->items[k], lines->count - k);
        k += aligned > 0 ? aligned : 1;
    }
}
