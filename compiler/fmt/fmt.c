#include "fmt/fmt.h"

#include "base/limits.h"
#include "fmt/lines.h"
#include "syntax/parse.h"

static const char *line_ending(const SourceFile *source)
{
    const char *end = memchr(source->text, '\n', source->length);
    return end && end > source->text && end[-1] == '\r' ? "\r\n" : "\n";
}

static Text print_lines(Arena *arena, const SourceFile *source, const FmtLines *lines)
{
    const char *ending = line_ending(source);
    Text text = {0};
    text_printf(arena, &text, "%s", source->has_byte_order_mark ? UTF8_BYTE_ORDER_MARK : "");
    for (size_t k = 0; k < lines->count; k++) {
        const FmtLine *line = &lines->items[k];
        text_printf(arena, &text, "%s%*s", line->follows_blank ? ending : "", (int)line->indent,
                    "");
        for (const FmtPiece *piece = line->pieces.items; piece <= &vec_last(&line->pieces);
             piece++) {
            uint32_t padding = is_trailing_comment(line, piece) ? line->padding : 0;
            if (piece->follows_space)
                text_printf(arena, &text, " %*s", (int)padding, "");
            text_append(arena, &text, source_text(source, piece->span.start),
                        piece->span.end - piece->span.start);
        }
        text_append(arena, &text, ending, strlen(ending));
    }
    return text;
}

static bool lines_agree(const SourceFile *source, const FmtLine *line,
                        const SourceFile *other_source, const FmtLine *other)
{
    bool agree = line->pieces.count == other->pieces.count && line->depth == other->depth &&
                 line->continues == other->continues;
    for (size_t k = 0; agree && k < line->pieces.count; k++) {
        FmtPiece a = line->pieces.items[k], b = other->pieces.items[k];
        uint32_t length = a.span.end - a.span.start;
        agree = a.kind == b.kind && length == b.span.end - b.span.start &&
                memcmp(source_text(source, a.span.start), source_text(other_source, b.span.start),
                       length) == 0;
    }
    return agree;
}

// White space can change what a `<` is, or where a number ends. The same tokens in the same blocks
// give the same tree, so nobody's program is at the mercy of a mistake in the rules of spacing.
static bool reads_the_same(Arena *arena, const SourceFile *source, const FmtLines *lines,
                           const Text *formatted)
{
    const SourceFile *result = sources_add(&(Sources){.arena = arena}, source->path,
                                           text_string(formatted), formatted->count);
    FmtLines again = fmt_read_lines(arena, result);
    bool agree = again.count == lines->count;
    for (size_t k = 0; agree && k < lines->count; k++)
        agree = lines_agree(source, &lines->items[k], result, &again.items[k]);
    return agree;
}

FmtStatus fmt_source(Diagnostics *diags, const SourceFile *source, Text *formatted)
{
    Arena *arena = diags->arena;
    const AstFile *file = parse_file(arena, diags, source);
    if (!file || file->has_errors)
        return FMT_REFUSED;

    FmtLines lines = fmt_read_lines(arena, source);
    fmt_space(arena, file, &lines);
    fmt_place(arena, source, &lines);
    Text text = print_lines(arena, source, &lines);
    if (text.count > MAX_SOURCE_BYTES) {
        diag_report(diags, DIAG_LIMIT_EXCEEDED, (Span){source->base, source->base},
                    "once formatted, this file would pass the %d MiB that a source file may hold",
                    MAX_SOURCE_BYTES >> 20);
        return FMT_REFUSED;
    }
    if (!reads_the_same(arena, source, &lines, &text))
        return FMT_CHANGED_MEANING;
    *formatted = text;
    return FMT_OK;
}

FmtStatus fmt_text(Arena *arena, const char *text, size_t length, Text *formatted)
{
    Sources sources = {.arena = arena};
    Diagnostics diags = {.arena = arena, .sources = &sources};
    return fmt_source(&diags, sources_add_copy(&sources, "", text, length), formatted);
}
