// The user's text as JavaScript literals.
#include <string.h>

#include "core/utf8.h"
#include "target/js/writer.h"

enum {
    FIRST_PRINTABLE_PAST_ASCII = 0xa0,
    LINE_SEPARATOR = 0x2028,
    PARAGRAPH_SEPARATOR = 0x2029,
};

// `next` is the byte that follows, or 0 if that is not known yet. In a script element, `</` and
// `<!` can end the script or hide its end.
static const char *escape_of(uint32_t code, char next, char quote)
{
    if (code == '\\' || code == (uint32_t)quote)
        return code == '\\' ? "\\\\" : quote == '`' ? "\\`" : "\\\"";
    if (code == '$' && quote == '`' && (next == '{' || !next))
        return "\\$";
    if (code == '<' && (next == '/' || next == '!' || !next))
        return "\\x3c";
    if (code == '\n' || code == '\t')
        return code == '\n' ? "\\n" : "\\t";
    return code == UTF8_INVALID ? "\\ufffd" : NULL;
}

void js_append_escaped(Arena *arena, Text *out, const char *bytes, size_t length, char quote,
                       bool keeps_lines)
{
    for (size_t at = 0; at < length;) {
        Utf8Character c = utf8_decode(bytes + at, length - at);
        char next = (char)(at + c.size < length ? bytes[at + c.size] : 0);
        const char *escape = escape_of(c.code, next, quote);
        bool is_printable = c.code < FIRST_PRINTABLE_PAST_ASCII
                                ? c.code >= ' ' && c.code <= '~'
                                : c.code != LINE_SEPARATOR && c.code != PARAGRAPH_SEPARATOR;
        if (c.code == '\n' ? keeps_lines : !escape && is_printable)
            text_append(arena, out, bytes + at, c.size);
        else if (escape)
            text_append(arena, out, escape, strlen(escape));
        else
            text_printf(arena, out, "\\u%04x", c.code);
        at += c.size;
    }
}

const char *js_quote(Arena *arena, const char *text)
{
    if (!text)
        return "null";
    Text inside = {0};
    js_append_escaped(arena, &inside, text, strlen(text), '"', false);
    return arena_printf(arena, "\"%s\"", text_string(&inside));
}

const char *js_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *js_place(const JsWriter *w, const IrInst *inst)
{
    Arena *arena = w->listing.arena;
    Position at = sources_position(w->diags->sources, inst->span.start);
    if (!at.file)
        return "null";
    return js_quote(
        arena, arena_printf(arena, "%s:%u:%u", js_file_name(at.file->path), at.line, at.column));
}
