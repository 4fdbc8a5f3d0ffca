// The outline of a file, and the search for a declaration by its name. Both need only the parser.
#include <ctype.h>
#include <stdlib.h>

#include "lsp/server.h"
#include "syntax/parse.h"

// The protocol's SymbolKind.
enum {
    OUTLINE_FIELD = 8,
    OUTLINE_FUNCTION = 12,
    OUTLINE_VARIABLE = 13,
    OUTLINE_CONSTANT = 14,
    OUTLINE_STRUCT = 23,
};

enum {
    MAX_FOUND_SYMBOLS = 1000
};

typedef struct {
    AstName name;
    int kind;
    Span extent;
    const char *container; // of a field
} OutlineEntry;

typedef VEC(OutlineEntry) FileOutline;

static int compare_entries(const void *left, const void *right)
{
    const OutlineEntry *a = left, *b = right;
    return (a->name.span.start > b->name.span.start) - (a->name.span.start < b->name.span.start);
}

static Span field_extent(const AstParameter *field)
{
    return span_join(field->name.span, (field->fallback ? field->fallback : field->type)->span);
}

static Span without_trailing_space(const SourceFile *source, Span span)
{
    while (span.end > span.start && isspace((unsigned char)*source_text(source, span.end - 1)))
        span.end--;
    return span;
}

// In the order of the text, so fields follow their struct. The file may be null.
static FileOutline outline_of(Arena *arena, const AstFile *file)
{
    FileOutline outline = {0};
    for (size_t i = 0; file && i < file->functions.count; i++) {
        const AstFunction *function = file->functions.items[i];
        vec_push(arena, &outline,
                 (OutlineEntry){function->name, OUTLINE_FUNCTION,
                                .extent = without_trailing_space(file->source, function->span)});
    }
    for (size_t i = 0; file && i < file->structs.count; i++) {
        const AstStruct *structure = &file->structs.items[i];
        Span extent = span_join(structure->name.span, field_extent(&vec_last(&structure->fields)));
        vec_push(arena, &outline,
                 (OutlineEntry){structure->name, OUTLINE_STRUCT, .extent = extent});
        for (size_t k = 0; k < structure->fields.count; k++) {
            const AstParameter *field = &structure->fields.items[k];
            vec_push(arena, &outline,
                     (OutlineEntry){field->name, OUTLINE_FIELD, field_extent(field),
                                    structure->name.text});
        }
    }
    for (size_t i = 0; file && i < file->statements.count; i++) {
        const AstStmt *stmt = file->statements.items[i];
        // The parser's own bindings have a space in their names.
        if (stmt->kind != AST_BINDING || strchr(stmt->binding.name.text, ' '))
            continue;
        int kind = stmt->binding.kind == BINDING_CONST ? OUTLINE_CONSTANT : OUTLINE_VARIABLE;
        vec_push(arena, &outline, (OutlineEntry){stmt->binding.name, kind, .extent = stmt->span});
    }
    for (size_t i = 0; file && i < file->unparsed_names.count; i++) {
        AstName name = file->unparsed_names.items[i];
        vec_push(arena, &outline, (OutlineEntry){name, OUTLINE_FUNCTION, .extent = name.span});
    }
    if (outline.count > 0)
        qsort(outline.items, outline.count, sizeof *outline.items, compare_entries);
    return outline;
}

static json_t *flat_symbol(const FileView *view, const OutlineEntry *entry, Span span)
{
    return json_pack("{s:s, s:i, s:o, s:s*}", "name", entry->name.text, "kind", entry->kind,
                     "location", view_location(view, span), "containerName", entry->container);
}

json_t *lsp_document_symbols(Server *server, json_t *params)
{
    EditorCursor cursor;
    if (!cursor_in_document(server, params, &cursor))
        return NULL;
    FileOutline outline =
        outline_of(&server->scratch, analysis_compilation(&cursor.document->analysis)->file);
    json_t *symbols = json_array(), *fields = NULL;
    for (size_t i = 0; i < outline.count; i++) {
        const OutlineEntry *entry = &outline.items[i];
        if (!server->client.nested_symbols) {
            json_array_append_new(symbols, flat_symbol(cursor.view, entry, entry->extent));
            continue;
        }
        json_t *symbol =
            json_pack("{s:s, s:i, s:o, s:o, s:[]}", "name", entry->name.text, "kind", entry->kind,
                      "range", view_range(cursor.view, entry->extent), "selectionRange",
                      view_range(cursor.view, entry->name.span), "children");
        if (json_array_append_new(entry->container ? fields : symbols, symbol) == 0 &&
            entry->kind == OUTLINE_STRUCT)
            fields = json_object_get(symbol, "children");
    }
    return symbols;
}

// The query's letters in order, in either case, as the protocol advises.
static bool matches(const char *query, const char *name)
{
    for (; *name && *query; name++)
        query += tolower((unsigned char)*name) == tolower((unsigned char)*query);
    return !*query;
}

static void search_file(Server *server, const char *path, const char *query, json_t *symbols)
{
    Arena arena = arena_scratch(&server->scratch);
    Sources sources = {.arena = &arena};
    Diagnostics diags = {&arena, .sources = &sources};
    FileText file;
    FileOutline outline = {0};
    if (file_read(server, &arena, path, &file))
        outline =
            outline_of(&arena, parse_file(&arena, &diags,
                                          sources_add(&sources, path, file.text, file.length)));
    for (size_t i = 0; i < outline.count && json_array_size(symbols) < MAX_FOUND_SYMBOLS; i++) {
        const OutlineEntry *entry = &outline.items[i];
        Span span = entry->name.span;
        if (matches(query, entry->name.text))
            json_array_append_new(symbols,
                                  flat_symbol(view_at(server, &sources, span.start), entry, span));
    }
    server->views = (Map){0};
    arena_destroy(&arena);
}

json_t *lsp_workspace_symbols(Server *server, json_t *params)
{
    const char *query = json_string_value(json_object_get(params, "query"));
    if (!query)
        return lsp_fail(server, RPC_INVALID_PARAMS, "`query` must be a string");
    PathList files = workspace_files(server);
    json_t *symbols = json_array();
    for (size_t i = 0; i < files.count && json_array_size(symbols) < MAX_FOUND_SYMBOLS; i++)
        search_file(server, files.items[i], query, symbols);
    return symbols;
}
