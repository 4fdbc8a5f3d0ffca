// Renames something wherever the workspace names it.
//
// No rule of scope is repeated here. Each program that might be affected is checked before and
// after the edits, and the rename is refused unless all its names stand for what they did.
#include <inttypes.h>

#include "lsp/server.h"
#include "syntax/lexer.h"

// Null if it may be renamed.
static const char *obstacle_of(Arena *arena, const Entity *entity)
{
    if (entity->is_library)
        return arena_printf(arena, "`%s` belongs to the language or its library", entity->name);
    if (entity->span.start == entity->span.end)
        return arena_printf(arena, "`%s` is the name of a file", entity->name);
    if (entity->kind == ENTITY_FUNCTION && strcmp(entity->name, "main") == 0)
        return "the program starts at `main`";
    return NULL;
}

// Null after lsp_fail.
static const Occurrence *name_to_rename(const EditorCursor *cursor)
{
    Server *server = cursor->server;
    const Occurrence *name = cursor_name(cursor);
    const char *obstacle =
        name ? obstacle_of(&server->scratch, name->entity) : "there is no known name here";
    if (is_library_copy(server, cursor->document))
        obstacle = "this file is a copy of the library";
    if (obstacle)
        lsp_fail(server, RPC_REQUEST_FAILED, "cannot rename: %s", obstacle);
    return obstacle ? NULL : name;
}

json_t *lsp_prepare_rename(Server *server, json_t *params)
{
    EditorCursor cursor;
    const Occurrence *name =
        cursor_at_position(server, params, &cursor) ? name_to_rename(&cursor) : NULL;
    return name ? json_pack("{s:o, s:s}", "range", view_range(cursor.view, name->span),
                            "placeholder", name->entity->name)
                : NULL;
}

// ---- The new name ------------------------------------------------------------------------------

static bool is_name(Arena *arena, const json_t *text)
{
    size_t length = json_string_length(text);
    const SourceFile *source =
        sources_add(&(Sources){.arena = arena}, "", json_string_value(text), length);
    Lexer lexer = lexer_start(source, source->base);
    Token token = lexer_next(&lexer);
    return token_is_name(token.kind) && token.span.end - token.span.start == length;
}

static bool matters_to_frames(const char *name)
{
    size_t length = strlen(name);
    return strcmp(name, "canvas") == 0 ||
           (length >= 2 && text_has_word("_a _b", name + length - 2));
}

// What a name means apart from scope, where a trial would not show it. Null if there is nothing.
static const char *special_meaning(const EditorCursor *cursor, const Entity *entity,
                                   const char *name)
{
    if (entity->kind == ENTITY_FUNCTION && strcmp(name, "main") == 0)
        return "the program would start at `main`";
    bool has_errors = analysis_compilation(&cursor->document->analysis)->diags.error_count > 0;
    if (has_errors && cursor->names->has_frame_block &&
        (matters_to_frames(entity->name) || matters_to_frames(name)))
        return "the name may decide what `gpu frame` swaps or shows, and the errors hide that";
    return NULL;
}

// ---- Trying it ---------------------------------------------------------------------------------

static FileTexts drafts_of(Arena *arena, const ReferenceSearch *found, const char *old,
                           const char *new)
{
    FileTexts drafts = {0};
    const NameUse *at = found->references.items, *end = at + found->references.count;
    while (at < end) {
        const FileView *view = &at->view;
        Text text = {0};
        size_t copied = 0;
        for (; at < end && strcmp(at->place.path, view->path) == 0; at++) {
            size_t start = at->place.offset + view->mark;
            text_append(arena, &text, view->lines.text + copied, start - copied);
            text_append(arena, &text, new, strlen(new));
            copied = start + strlen(old);
        }
        text_append(arena, &text, view->lines.text + copied, view->lines.length - copied);
        vec_push(arena, &drafts, (FileText){view->path, text_string(&text), text.count});
    }
    return drafts;
}

// Equal in two compiles if the name stands for the same in both, wherever the text has moved to.
static ptrdiff_t identity_of(const NameIndex *names, const Occurrence *name)
{
    if (!name->entity || name->entity->is_library)
        return name->entity ? -1 : -2;
    return names_from(names, name->entity->span.start) - names->occurrences.items;
}

static size_t count_errors(const Diagnostics *diags, DiagCode code)
{
    size_t count = 0;
    for (size_t i = 0; i < diags->list.count; i++)
        count += diags->list.items[i]->code == code && diag_severity(code) == SEVERITY_ERROR;
    return count;
}

static const char *at_line(Arena *arena, const Analysis *analysis, Span span, const char *problem)
{
    Position at = sources_position(&analysis_compilation(analysis)->sources, span.start);
    return arena_printf(arena, "at %s:%" PRIu32 ", %s",
                        at.file ? path_base_name(at.file->path) : "", at.line, problem);
}

static bool are_same_variables(const VariableNumbers *a, const VariableNumbers *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

// Null if the program is the same.
static const char *difference(Arena *arena, const Analysis *before, const Analysis *after)
{
    const Diagnostics *old = &analysis_compilation(before)->diags;
    const Diagnostics *new = &analysis_compilation(after)->diags;
    Map counted = {0};
    for (size_t i = 0; i < new->list.count; i++) {
        const Diagnostic *error = new->list.items[i];
        bool *is_counted =
            map_entry(arena, &counted, &error->code, sizeof error->code, sizeof(bool));
        if (!*is_counted && count_errors(new, error->code) > count_errors(old, error->code))
            return at_line(arena, after, error->span, error->message);
        *is_counted = true;
    }
    if (after->names.clashes.count > before->names.clashes.count)
        return at_line(arena, after, vec_last(&after->names.clashes),
                       "the name would be declared twice");
    if (before->names.occurrences.count != after->names.occurrences.count)
        return "the program would read differently";
    for (size_t i = 0; i < after->names.occurrences.count; i++) {
        const Occurrence *name = &after->names.occurrences.items[i];
        if (identity_of(&after->names, name) !=
            identity_of(&before->names, &before->names.occurrences.items[i]))
            return at_line(arena, after, name->span,
                           arena_printf(arena, "`%s` would stand for something else",
                                        sources_excerpt(new->sources, name->span)));
    }
    if (!are_same_variables(&before->names.frames.pairs, &after->names.frames.pairs))
        return "it would change which arrays `gpu frame` swaps";
    if (!are_same_variables(&before->names.frames.canvases, &after->names.frames.canvases))
        return "it would change which array `gpu frame` shows";
    return NULL;
}

static const char *try_drafts(Server *server, const PathList *programs, FileTexts drafts)
{
    Guard *guard = server->options->guard;
    Analysis before = {0}, after = {.drafts = drafts};
    Cleanup first = {analysis_destroy, .object = &before},
            second = {analysis_destroy, .object = &after};
    guard_defer(guard, &first);
    guard_defer(guard, &second);
    const char *problem = NULL;
    for (size_t i = 0; i < programs->count && !problem; i++) {
        // An open file's own compile will do, unless the proofs have added to its errors.
        const Document *open = document_find(server, programs->items[i]);
        bool is_at_hand = open && document_is_current(open) &&
                          analysis_compilation(&open->analysis)->diags.error_count == 0;
        if (!is_at_hand)
            analysis_compile(server, &before, programs->items[i], true);
        analysis_compile(server, &after, programs->items[i], true);
        problem = difference(&server->scratch, is_at_hand ? &open->analysis : &before, &after);
    }
    guard_release(guard, &second);
    guard_release(guard, &first);
    return problem;
}

static json_t *edits_of(const ReferenceSearch *found, const char *old, const char *new)
{
    json_t *changes = json_object();
    for (size_t i = 0; i < found->references.count; i++) {
        const NameUse *reference = &found->references.items[i];
        json_array_append_new(
            list_for_uri(changes, reference->view.uri),
            json_pack("{s:o, s:s}", "range", reference_range(reference, old), "newText", new));
    }
    return json_pack("{s:o}", "changes", changes);
}

json_t *lsp_rename(Server *server, json_t *params)
{
    Arena *arena = &server->scratch;
    const json_t *given = json_object_get(params, "newName");
    const char *new = json_string_value(given);
    if (!new)
        return lsp_fail(server, RPC_INVALID_PARAMS, "`newName` must be a string");
    EditorCursor cursor;
    const Occurrence *name =
        cursor_at_position(server, params, &cursor) ? name_to_rename(&cursor) : NULL;
    if (!name)
        return NULL;
    const char *old = name->entity->name;
    if (!is_name(arena, given))
        return lsp_fail(server, RPC_REQUEST_FAILED, "cannot rename: `%s` is no name, or a keyword",
                        new);
    if (strcmp(old, new) == 0)
        return json_null();

    ReferenceSearch found = references_find(&cursor, name->entity, new);
    const char *problem = found.doubt ? found.doubt : special_meaning(&cursor, name->entity, new);
    if (!problem)
        problem = try_drafts(server, &found.programs, drafts_of(arena, &found, old, new));
    if (problem)
        return lsp_fail(server, RPC_REQUEST_FAILED, "cannot rename `%s` to `%s`: %s", old, new,
                        problem);
    return edits_of(&found, old, new);
}
