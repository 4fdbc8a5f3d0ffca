// Decides between which pieces of a line there is a space.
#include "fmt/lines.h"

typedef struct {
    const SourceFile *source;
    bool *begins_type; // for each byte of the source
    FmtPiece previous; // the statement's latest token; zeroed at its start
    bool after_prefix; // `previous` is a sign or a `~`
} Spacer;

static bool ends_operand(TokenKind kind)
{
    return token_is_name(kind) || token_closes_bracket(kind) || kind == TOKEN_TYPE_CLOSE ||
           kind == TOKEN_INTEGER || kind == TOKEN_LOWEST_MAGNITUDE || kind == TOKEN_FLOAT ||
           kind == TOKEN_STRING || kind == TOKEN_TRUE || kind == TOKEN_FALSE;
}

// These have a space on neither side.
static bool is_tight(TokenKind kind)
{
    return kind == TOKEN_DOT || kind == TOKEN_RANGE || kind == TOKEN_RANGE_INCLUSIVE ||
           kind == TOKEN_TYPE_OPEN;
}

static bool clings_to_left(const FmtPiece *piece)
{
    return piece_closes(piece) || piece->kind == TOKEN_COMMA || piece->kind == TOKEN_COLON ||
           piece->kind == TOKEN_SEMICOLON;
}

static bool parts_tokens(const Spacer *s, const FmtPiece *piece)
{
    TokenKind before = s->previous.kind;
    // Without the space, `1. ..2` would be `1 .. .2`.
    if (is_tight(piece->kind))
        return before == TOKEN_FLOAT && *source_text(s->source, s->previous.span.end - 1) == '.';
    // `--x` gets a warning, and `- -x` is the way to mean it.
    if (s->after_prefix && piece->kind == before && before != TOKEN_TILDE)
        return piece->span.start > s->previous.span.end;
    if (clings_to_left(piece) || piece_opens(&s->previous) || is_tight(before) || s->after_prefix)
        return false;
    if (piece->kind == TOKEN_LPAREN)
        return !ends_operand(before) && before != TOKEN_FN;
    if (piece->kind == TOKEN_LBRACKET)
        return !ends_operand(before) || s->begins_type[piece->span.start - s->source->base];
    return true;
}

static bool needs_space(const Spacer *s, const FmtLine *line, const FmtPiece *piece)
{
    if (piece == line->pieces.items)
        return false;
    if (piece->is_comment)
        return is_trailing_comment(line, piece) || !piece_opens(piece - 1);
    return piece[-1].is_comment ? !clings_to_left(piece) : parts_tokens(s, piece);
}

static void pass_token(Spacer *s, const FmtPiece *piece)
{
    bool is_sign = piece->kind == TOKEN_PLUS || piece->kind == TOKEN_MINUS;
    s->after_prefix = piece->kind == TOKEN_TILDE || (is_sign && !ends_operand(s->previous.kind));
    s->previous = *piece;
}

static void space_line(Spacer *s, FmtLine *line)
{
    if (!line->continues)
        s->previous = (FmtPiece){0};
    for (FmtPiece *piece = line->pieces.items; piece <= &vec_last(&line->pieces); piece++) {
        piece->follows_space = needs_space(s, line, piece);
        piece->offset = line->width + piece->follows_space;
        if (!is_trailing_comment(line, piece))
            line->width = piece->offset + piece_width(s->source, piece);
        if (!piece->is_comment)
            pass_token(s, piece);
    }
}

void fmt_space(Arena *arena, const AstFile *file, const FmtLines *lines)
{
    const SourceFile *source = file->source;
    Spacer spacer = {source, .begins_type = arena_array(arena, bool, source->length)};
    for (size_t k = 0; k < file->bracketed_types.count; k++)
        spacer.begins_type[file->bracketed_types.items[k] - source->base] = true;
    for (size_t k = 0; k < lines->count; k++)
        space_line(&spacer, &lines->items[k]);
}
