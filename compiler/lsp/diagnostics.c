// Diagnostics, and their fixes as code actions.
//
// A file shows those that any open program has in it, since a module may be wrong only as one of
// them calls it.
#include <ctype.h>

#include "diag/render.h"
#include "lsp/server.h"

enum {
    LSP_ERROR = 1,
    LSP_WARNING = 2,
    MAX_SHOWN_DIAGNOSTICS = 1000,
};

// One with no place in the user's files is shown at the start of the program.
static const FileView *view_of(Server *server, const Analysis *analysis, Span *span)
{
    const Sources *sources = &analysis_compilation(analysis)->sources;
    const FileView *view = view_at(server, sources, span->start);
    if (view)
        return view;
    uint32_t start = analysis_main_file(analysis)->base;
    *span = (Span){start, start};
    return view_at(server, sources, start);
}

static json_t *describe(Server *server, const Analysis *analysis, const Diagnostic *diagnostic)
{
    Arena *arena = &server->scratch;
    Text message = {0};
    text_printf(arena, &message, "%s", diagnostic->message);
    json_t *related = json_array();
    for (size_t i = 0; i < diagnostic->notes.count; i++) {
        DiagNote note = diagnostic->notes.items[i];
        const FileView *view =
            view_at(server, &analysis_compilation(analysis)->sources, note.span.start);
        if (view)
            related = json_appended(related, json_pack("{s:o, s:o}", "location",
                                                       view_location(view, note.span), "message",
                                                       json_any_string(note.message)));
        else
            text_printf(arena, &message, "\nnote: %s", note.message);
    }
    if (diagnostic->fix)
        text_printf(arena, &message, "\nfix: %s", diagnostic->fix);
    Span span = diagnostic->span;
    const FileView *view = view_of(server, analysis, &span);
    return json_pack("{s:o, s:i, s:s, s:s, s:o, s:o}", "range", view_range(view, span), "severity",
                     diag_severity(diagnostic->code) == SEVERITY_ERROR ? LSP_ERROR : LSP_WARNING,
                     "code", diag_code_text(diagnostic->code), "source", "gpuc", "message",
                     json_any_string(text_string(&message)), "relatedInformation", related);
}

json_t *diagnostics_of(Server *server, const Document *document)
{
    const Analysis *analysis = &document->analysis;
    Diagnostics *diags = &analysis_compilation(analysis)->diags;
    const char *bug = gpuc_session_error(analysis->session);
    if (bug)
        diag_report(diags, DIAG_MACHINE_FAILURE, (Span){0}, "%s", bug);
    diag_sort_by_place(diags);
    json_t *by_uri = json_object();
    for (size_t i = 0; i < diags->list.count && i < MAX_SHOWN_DIAGNOSTICS; i++) {
        Span span = diags->list.items[i]->span;
        json_array_append_new(list_for_uri(by_uri, view_of(server, analysis, &span)->uri),
                              describe(server, analysis, diags->list.items[i]));
    }
    return by_uri;
}

// ---- Publishing --------------------------------------------------------------------------------

static bool have_same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static void merge(json_t *list, const json_t *more)
{
    size_t earlier = json_array_size(list);
    for (size_t i = 0; i < json_array_size(more); i++) {
        json_t *item = json_array_get(more, i);
        size_t k = 0;
        while (k < earlier && !(have_same(json_array_get(list, k), item, "code") &&
                                have_same(json_array_get(list, k), item, "range")))
            k++;
        if (k == earlier)
            json_array_append(list, item);
    }
}

static void publish(Server *server, const char *uri, json_t *list)
{
    Document *document = document_with_uri(server, uri);
    const json_t *shown = json_object_get(server->published, uri);
    bool is_same = shown ? json_equal(shown, list) : json_array_size(list) == 0;
    if (is_same && !(document && document->is_unpublished))
        return;
    json_t *params = json_pack("{s:s, s:O}", "uri", uri, "diagnostics", list);
    if (document) {
        params = json_with(params, "version", json_integer(document->version));
        document->is_unpublished = document->is_edited = false;
    }
    lsp_notify(server, "textDocument/publishDiagnostics", params);
    if (json_array_size(list) > 0)
        json_object_set(server->published, uri, list);
    else
        json_object_del(server->published, uri);
}

void diagnostics_publish(Server *server, const Document *only)
{
    json_t *all = json_object(), *list;
    Cleanup cleanup;
    json_defer(server->options->guard, &cleanup, all);
    const char *uri;
    for (const Document *document = server->documents; document; document = document->next) {
        list_for_uri(all, document->uri);
        json_t *own = document_is_current(document) ? document->diagnostics : NULL;
        json_object_foreach (own, uri, list)
            merge(list_for_uri(all, uri), list);
    }
    json_object_foreach (server->published, uri, list)
        list_for_uri(all, uri);
    json_object_foreach (all, uri, list) {
        if (!only || strcmp(uri, only->uri) == 0)
            publish(server, uri, list);
    }
    guard_release(server->options->guard, &cleanup);
}

// ---- Code actions ------------------------------------------------------------------------------

static bool wants_quick_fixes(const json_t *params)
{
    const json_t *only = json_object_get(json_object_get(params, "context"), "only");
    bool wants = !json_is_array(only);
    for (size_t i = 0; i < json_array_size(only); i++) {
        const char *kind = json_string_value(json_array_get(only, i));
        wants |= kind && (!*kind || strcmp(kind, "quickfix") == 0);
    }
    return wants;
}

// A fix may be advice with alternatives, so the title says what the edit does.
static const char *title_of(Arena *arena, const Sources *sources, DiagEdit edit)
{
    const char *text = edit.text + strspn(edit.text, " ");
    int length = (int)strcspn(text, "\r\n");
    while (length > 0 && text[length - 1] == ' ')
        length--;
    Span old = edit.span;
    while (old.end > old.start && isspace((unsigned char)*source_text(
                                      sources_position(sources, old.start).file, old.end - 1)))
        old.end--;
    if (old.start == old.end)
        return arena_printf(arena, "Add `%.*s`", length, text);
    if (length == 0)
        return arena_printf(arena, "Remove `%s`", sources_excerpt(sources, old));
    return arena_printf(arena, "Change `%s` to `%.*s`", sources_excerpt(sources, old), length,
                        text);
}

static json_t *action_for(const EditorCursor *cursor, const Diagnostic *diagnostic)
{
    Server *server = cursor->server;
    DiagEdit edit = diagnostic->edit;
    const FileView *view = view_at(server, cursor->sources, edit.span.start);
    return json_pack("{s:o, s:s, s:b, s:[o], s:{s:{s:[o]}}}", "title",
                     json_any_string(title_of(&server->scratch, cursor->sources, edit)), "kind",
                     "quickfix", "isPreferred", true, "diagnostics",
                     describe(server, &cursor->document->analysis, diagnostic), "edit", "changes",
                     view->uri, view_edit(view, edit.span, edit.text));
}

json_t *lsp_code_actions(Server *server, json_t *params)
{
    EditorCursor cursor;
    Span range;
    const json_t *given = json_object_get(params, "range");
    if (!cursor_in_document(server, params, &cursor) ||
        !view_offset(server, cursor.view, json_object_get(given, "start"), &range.start) ||
        !view_offset(server, cursor.view, json_object_get(given, "end"), &range.end))
        return NULL;
    // Some editors send only the cursor's place, and mean its line.
    const SourceFile *source = cursor.view->source;
    if (range.start == range.end) {
        range.start =
            source->base +
            source->line_starts.items[sources_position(cursor.sources, range.start).line - 1];
        range.end += (uint32_t)strcspn(source_text(source, range.end), "\r\n");
    }
    const Diagnostics *diags = &analysis_compilation(&cursor.document->analysis)->diags;
    json_t *actions = json_array();
    for (size_t i = 0; wants_quick_fixes(params) && i < diags->list.count; i++) {
        const Diagnostic *diagnostic = diags->list.items[i];
        if (diagnostic->edit.text && diagnostic->span.start <= range.end &&
            diagnostic->span.end >= range.start &&
            view_at(server, cursor.sources, diagnostic->edit.span.start))
            actions = json_appended(actions, action_for(&cursor, diagnostic));
    }
    return actions;
}
