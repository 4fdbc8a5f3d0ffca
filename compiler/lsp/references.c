// Where a name is declared, and where it is used. Uses may be in any program of the workspace that
// loads the declaration's file.
#include <inttypes.h>
#include <stdlib.h>

#include "lsp/server.h"

// A member with the name that is sought, of a value whose type is not known.
typedef struct {
    const char *key;
    const char *where;
} UnresolvedMember;

typedef struct {
    Server *server;
    const Entity *entity; // in the cursor's compile
    NamePlace declaration;
    ReferenceSearch found;
    Map views;    // by path: copies that outlast the compile that they came from
    Map listed;   // by place
    Map resolved; // by place: members of that name whose meaning some program knows
    VEC(UnresolvedMember) unresolved;
} UseFinder;

static const char *key_of(Arena *arena, const FileView *view, Span span)
{
    return arena_printf(arena, "%" PRIu32 ":%s", span.start - view->source->base, view->path);
}

static const char *line_text(Arena *arena, const Sources *sources, Span span)
{
    Position at = sources_position(sources, span.start);
    return arena_printf(arena, "%s:%" PRIu32, path_base_name(at.file->path), at.line);
}

static void add_reference(UseFinder *s, const FileView *view, const Occurrence *name)
{
    Arena *arena = &s->server->scratch;
    void **listed = map_slot_string(arena, &s->listed, key_of(arena, view, name->span));
    if (*listed)
        return;
    *listed = s;
    FileView *kept = map_entry(arena, &s->views, view->path, strlen(view->path), sizeof *kept);
    if (!kept->path) {
        *kept = *view;
        kept->source = NULL;
        kept->lines.text = arena_copy(arena, view->lines.text, view->lines.length);
    }
    vec_push(arena, &s->found.references,
             (NameUse){{view->path, name->span.start - view->source->base},
                       *kept,
                       name->span.start == name->entity->span.start});
}

static void note_member(UseFinder *s, const Sources *sources, const Occurrence *name)
{
    Arena *arena = &s->server->scratch;
    const FileView *view = view_at(s->server, sources, name->span.start);
    if (!token_spells(view->source, (Token){.span = name->span}, s->entity->name))
        return;
    const char *key = key_of(arena, view, name->span);
    if (name->choices)
        *map_slot_string(arena, &s->resolved, key) = s;
    else
        vec_push(arena, &s->unresolved,
                 (UnresolvedMember){key, line_text(arena, sources, name->span)});
}

static bool is_local(const Entity *entity)
{
    return entity->scope.start != 0 && entity->kind != ENTITY_PARAMETER;
}

// What does not parse is indexed by guesswork.
static void note_unparsed(UseFinder *s, const Analysis *analysis)
{
    const Compilation *c = analysis_compilation(analysis);
    for (size_t i = 0; c->file && i < c->file->unparsed.count; i++) {
        const AstUnparsed *unparsed = c->file->unparsed.items[i];
        if (map_get_string(&unparsed->words, s->entity->name))
            s->found.doubt =
                arena_printf(&s->server->scratch, "%s has a syntax error",
                             line_text(&s->server->scratch, &c->sources, unparsed->span));
    }
    for (size_t i = 0; c->file && i < c->file->unparsed_names.count; i++) {
        Span span = c->file->unparsed_names.items[i].span;
        if (!is_local(s->entity))
            s->found.doubt =
                arena_printf(&s->server->scratch, "the declaration at %s has a syntax error",
                             line_text(&s->server->scratch, &c->sources, span));
    }
}

static void search_program(UseFinder *s, const Analysis *analysis, const char *path)
{
    const Sources *sources = &analysis_compilation(analysis)->sources;
    const SourceFile *home = analysis_find_file(analysis, s->declaration.path);
    if (!home)
        return;
    uint32_t declaration = home->base + s->declaration.offset;
    vec_push(&s->server->scratch, &s->found.programs, path);
    note_unparsed(s, analysis);
    for (size_t i = 0; i < analysis->names.occurrences.count; i++) {
        const Occurrence *name = &analysis->names.occurrences.items[i];
        if (name->entity && name->entity->span.start == declaration &&
            name->entity->kind == s->entity->kind)
            add_reference(s, view_at(s->server, sources, name->span.start), name);
        if (name->is_member && s->entity->kind == ENTITY_FIELD)
            note_member(s, sources, name);
    }
}

// A word that any program has which names the entity; "use" if nothing better is certain. A field
// can be reached through a module that is not named, and a module through a link of another name.
static const char *word_of_users(const UseFinder *s, const PathList *files)
{
    const char *name = path_base_name(s->declaration.path);
    bool is_named = s->entity->kind != ENTITY_FIELD;
    for (size_t i = 0; is_named && i < files->count; i++)
        is_named = strcmp(path_base_name(files->items[i]), name) == 0 ||
                   strcmp(file_identity(s->server, files->items[i]), s->declaration.path) != 0;
    return is_named ? arena_copy(&s->server->scratch, name, strcspn(name, ".")) : "use";
}

// Far cheaper than a compile.
static bool may_matter(const UseFinder *s, const char *path, const char *word,
                       const char *other_name)
{
    Arena arena = arena_scratch(&s->server->scratch);
    FileText file;
    bool may =
        strcmp(path, s->declaration.path) == 0 ||
        (file_read(s->server, &arena, path, &file) && strstr(file.text, word) &&
         (strstr(file.text, s->entity->name) || (other_name && strstr(file.text, other_name))));
    arena_destroy(&arena);
    return may;
}

static void search_workspace(UseFinder *s, const Document *searched, const char *other_name)
{
    Server *server = s->server;
    PathList files = workspace_files(server);
    const char *word = word_of_users(s, &files);
    Analysis analysis = {0};
    Cleanup cleanup = {analysis_destroy, .object = &analysis};
    guard_defer(server->options->guard, &cleanup);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (strcmp(path, searched->path) == 0 || !may_matter(s, path, word, other_name))
            continue;
        analysis_compile(server, &analysis, path, true);
        search_program(s, &analysis, path);
    }
    guard_release(server->options->guard, &cleanup);
}

static int compare_references(const void *left, const void *right)
{
    const NamePlace *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order != 0 ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

ReferenceSearch references_find(const EditorCursor *cursor, const Entity *entity,
                                const char *other_name)
{
    Server *server = cursor->server;
    const FileView *home = view_at(server, cursor->sources, entity->span.start);
    UseFinder s = {server, entity,
                   .declaration = {home->path, entity->span.start - home->source->base}};
    search_program(&s, &cursor->document->analysis, cursor->document->path);
    if (!is_local(entity))
        search_workspace(&s, cursor->document, other_name);
    for (size_t i = 0; i < s.unresolved.count; i++) {
        if (!map_get_string(&s.resolved, s.unresolved.items[i].key))
            s.found.doubt =
                arena_printf(&server->scratch, "the type before `.%s` at %s is not known",
                             entity->name, s.unresolved.items[i].where);
    }
    if (s.found.references.count > 0)
        qsort(s.found.references.items, s.found.references.count, sizeof(NameUse),
              compare_references);
    return s.found;
}

json_t *reference_range(const NameUse *reference, const char *name)
{
    size_t start = reference->place.offset + reference->view.mark;
    return lines_range(&reference->view.lines, start, start + strlen(name));
}

// ---- Requests ----------------------------------------------------------------------------------

json_t *lsp_definition(Server *server, json_t *params)
{
    EditorCursor cursor;
    if (!cursor_at_position(server, params, &cursor))
        return NULL;
    const Occurrence *name = cursor_name(&cursor);
    if (!name)
        return json_null();
    Span span = name->entity->span;
    const FileView *view = view_at(server, cursor.sources, span.start);
    view = view ? view : view_of_library_copy(server, cursor.sources, span.start);
    return view ? view_location(view, span) : json_null();
}

// Those in the cursor's own program: as ranges in its file, or as locations in any.
static json_t *uses_at_hand(const EditorCursor *cursor, const Entity *entity, bool as_highlights)
{
    json_t *uses = json_array();
    for (size_t i = 0; i < cursor->names->occurrences.count; i++) {
        const Occurrence *name = &cursor->names->occurrences.items[i];
        if (name->entity != entity)
            continue;
        const FileView *view = view_at(cursor->server, cursor->sources, name->span.start);
        if (!as_highlights)
            uses = json_appended(uses, view_location(view, name->span));
        else if (view->source == cursor->view->source)
            uses = json_appended(uses, json_pack("{s:o}", "range", view_range(view, name->span)));
    }
    return uses;
}

json_t *lsp_highlights(Server *server, json_t *params)
{
    EditorCursor cursor;
    if (!cursor_at_position(server, params, &cursor))
        return NULL;
    const Occurrence *name = cursor_name(&cursor);
    return name ? uses_at_hand(&cursor, name->entity, true) : json_null();
}

json_t *lsp_references(Server *server, json_t *params)
{
    EditorCursor cursor;
    if (!cursor_at_position(server, params, &cursor))
        return NULL;
    const Occurrence *name = cursor_name(&cursor);
    if (!name)
        return json_null();
    if (name->entity->is_library)
        return uses_at_hand(&cursor, name->entity, false);
    bool with_declaration =
        json_is_true(json_object_get(json_object_get(params, "context"), "includeDeclaration"));
    ReferenceSearch found = references_find(&cursor, name->entity, NULL);
    json_t *locations = json_array();
    for (size_t i = 0; i < found.references.count; i++) {
        const NameUse *reference = &found.references.items[i];
        if (with_declaration || !reference->is_declaration)
            locations = json_appended(locations,
                                      json_pack("{s:s, s:o}", "uri", reference->view.uri, "range",
                                                reference_range(reference, name->entity->name)));
    }
    return locations;
}
