#include "diag/render.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "core/utf8.h"

enum {
    WINDOW_BEFORE = 80, // bytes of a long line that are shown before the caret
    WINDOW_AFTER = 80,  // and from it on
    TAB_COLUMNS = 4
};

static const char BOLD[] = "\x1b[1m";
static const char RED[] = "\x1b[1;31m";
static const char GREEN[] = "\x1b[1;32m";
static const char YELLOW[] = "\x1b[1;33m";
static const char CYAN[] = "\x1b[1;36m";
static const char PLAIN[] = "\x1b[0m";

static const char *severity_name(DiagCode code)
{
    return diag_severity(code) == SEVERITY_ERROR ? "error" : "warning";
}

// Those that are nowhere come last.
static int compare_places(const void *left, const void *right)
{
    const Diagnostic *a = *(Diagnostic *const *)left;
    const Diagnostic *b = *(Diagnostic *const *)right;
    if (a->span.start != b->span.start)
        return a->span.start - 1 < b->span.start - 1 ? -1 : 1;
    return (int)a->code - (int)b->code;
}

void diag_sort_by_place(Diagnostics *diags)
{
    if (diags->list.count > 1)
        qsort(diags->list.items, diags->list.count, sizeof(Diagnostic *), compare_places);
}

// ---- Text --------------------------------------------------------------------------------------

typedef struct {
    Arena *arena;
    const Sources *sources;
    bool colour;
    Text text;
} Page;

static void put(Page *page, const char *text)
{
    text_append(page->arena, &page->text, text, strlen(text));
}

static void set_style(Page *page, const char *style)
{
    if (page->colour)
        put(page, style);
}

// Gives the columns that it took.
static size_t put_visibly(Page *page, const char *text, size_t length)
{
    size_t columns = 0;
    for (size_t at = 0; at < length;) {
        Utf8Character character = utf8_decode(text + at, length - at);
        if (character.code == '\t')
            text_printf(page->arena, &page->text, "%*s", TAB_COLUMNS, "");
        else if (utf8_is_control(character.code))
            put(page, UTF8_REPLACEMENT);
        else
            text_append(page->arena, &page->text, text + at, character.size);
        columns += character.code == '\t' ? TAB_COLUMNS : 1;
        at += character.size;
    }
    return columns;
}

static void put_message(Page *page, const char *message)
{
    for (const char *end; (end = strchr(message, '\n')); message = end + 1) {
        put_visibly(page, message, (size_t)(end - message));
        put(page, "\n");
    }
    put_visibly(page, message, strlen(message));
}

static void put_repeated(Page *page, const char *text, size_t count)
{
    while (count-- > 0)
        put(page, text);
}

// Byte positions in a file: the part of a line that is shown, and the part that is marked.
typedef struct {
    size_t start;
    size_t mark_start;
    size_t mark_end;
    size_t end;
    bool cut_before;
    bool cut_after;
} Window;

static size_t character_start(const char *text, size_t at, size_t floor)
{
    while (at > floor && (text[at] & 0xC0) == 0x80)
        at--;
    return at;
}

static Window find_window(Position position, Span span)
{
    const SourceFile *file = position.file;
    size_t line_start = file->line_starts.items[position.line - 1];
    size_t line_end = position.line < file->line_starts.count
                          ? file->line_starts.items[position.line] - 1
                          : file->length;
    Window window = {line_start, span.start - file->base, span.end - file->base, .end = line_end};
    if (window.end > window.mark_start && file->text[window.end - 1] == '\r')
        window.end--;

    window.cut_before = window.mark_start - line_start > WINDOW_BEFORE;
    if (window.cut_before)
        window.start = character_start(file->text, window.mark_start - WINDOW_BEFORE, line_start);
    window.cut_after = window.end - window.start > WINDOW_BEFORE + WINDOW_AFTER;
    if (window.cut_after)
        window.end = character_start(file->text, window.start + WINDOW_BEFORE + WINDOW_AFTER,
                                     window.mark_start);
    if (window.mark_end > window.end)
        window.mark_end = window.end;
    if (window.mark_end < window.mark_start)
        window.mark_end = window.mark_start;
    return window;
}

static void put_source(Page *page, Position position, Span span, const char *style)
{
    static const char CUT[] = "...";
    const char *text = position.file->text;
    Window window = find_window(position, span);
    const char *number = arena_printf(page->arena, "%5u", position.line);

    text_printf(page->arena, &page->text, "%s | ", number);
    size_t before = put_visibly(page, CUT, window.cut_before ? strlen(CUT) : 0);
    before += put_visibly(page, text + window.start, window.mark_start - window.start);
    size_t marked =
        put_visibly(page, text + window.mark_start, window.mark_end - window.mark_start);
    put_visibly(page, text + window.mark_end, window.end - window.mark_end);
    put(page, window.cut_after ? CUT : "");

    text_printf(page->arena, &page->text, "\n%*s | %*s", (int)strlen(number), "", (int)before, "");
    set_style(page, style);
    put(page, "^");
    put_repeated(page, "~", marked > 0 ? marked - 1 : 0);
    set_style(page, PLAIN);
    put(page, "\n");
}

static void put_entry(Page *page, Span span, const char *label, const char *style,
                      const char *message)
{
    Position position = sources_position(page->sources, span.start);
    if (position.file) {
        set_style(page, BOLD);
        put_visibly(page, position.file->path, strlen(position.file->path));
        text_printf(page->arena, &page->text, ":%u:%u: ", position.line, position.column);
    }
    set_style(page, style);
    put(page, label);
    put(page, ": ");
    set_style(page, PLAIN);
    put_message(page, message);
    put(page, "\n");
    if (position.file)
        put_source(page, position, span, style);
}

const char *diag_render_excerpt(const Diagnostics *diags, Span span)
{
    Page page = {diags->arena, .sources = diags->sources};
    put_source(&page, sources_position(diags->sources, span.start), span, PLAIN);
    return text_string(&page.text);
}

const char *diag_render_text(Diagnostics *diags, bool colour)
{
    Page page = {diags->arena, diags->sources, .colour = colour};
    diag_sort_by_place(diags);
    for (size_t i = 0; i < diags->list.count; i++) {
        const Diagnostic *diagnostic = diags->list.items[i];
        DiagCode code = diagnostic->code;
        const char *label =
            arena_printf(page.arena, "%s[%s]", severity_name(code), diag_code_text(code));
        put_entry(&page, diagnostic->span, label,
                  diag_severity(code) == SEVERITY_ERROR ? RED : YELLOW, diagnostic->message);
        for (size_t j = 0; j < diagnostic->notes.count; j++) {
            DiagNote note = diagnostic->notes.items[j];
            put_entry(&page, note.span, "note", CYAN, note.message);
        }
        if (diagnostic->fix)
            put_entry(&page, (Span){0}, "  fix", GREEN, diagnostic->fix);
    }
    return text_string(&page.text);
}

// ---- JSON --------------------------------------------------------------------------------------

static json_t *json_place(const Diagnostics *diags, Span span, const char *message)
{
    json_t *text = json_any_string(message);
    Position start = sources_position(diags->sources, span.start);
    if (!start.file)
        return json_pack("{sn sn sn sn sn so}", "file", "line", "column", "end_line", "end_column",
                         "message", text);
    Position end = sources_position(diags->sources, span.end);
    return json_pack("{so si si si si so}", "file", json_any_string(start.file->path), "line",
                     (int)start.line, "column", (int)start.column, "end_line", (int)end.line,
                     "end_column", (int)end.column, "message", text);
}

static json_t *json_diagnostic(const Diagnostics *diags, const Diagnostic *diagnostic)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < diagnostic->notes.count; i++) {
        DiagNote note = diagnostic->notes.items[i];
        notes = json_appended(notes, json_place(diags, note.span, note.message));
    }
    json_t *object = json_pack("{ss ss}", "code", diag_code_text(diagnostic->code), "severity",
                               severity_name(diagnostic->code));
    object = json_merged(object, json_place(diags, diagnostic->span, diagnostic->message));
    object = json_with(object, "fix", json_any_string(diagnostic->fix));
    return json_with(object, "notes", notes);
}

json_t *diag_render_json(Diagnostics *diags, json_t *list)
{
    diag_sort_by_place(diags);
    for (size_t i = 0; i < diags->list.count; i++)
        list = json_appended(list, json_diagnostic(diags, diags->list.items[i]));
    return list;
}
