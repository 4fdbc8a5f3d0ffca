// The files that the editor has open, whose text is the editor's and not the disk's.
#include <string.h>

#include "lsp/server.h"

Document *document_find(const Server *server, const char *path)
{
    Document *document = server->documents;
    while (document && strcmp(document->path, path) != 0)
        document = document->next;
    return document;
}

const char *file_identity(Server *server, const char *path)
{
    path = path_canonical(&server->scratch, path);
    if (document_find(server, path))
        return path;
    path = path_real(&server->scratch, path);
    const Document *document = server->documents;
    while (document && strcmp(document->real_path, path) != 0)
        document = document->next;
    return document ? document->path : path;
}

Document *document_with_uri(const Server *server, const char *uri)
{
    Document *document = server->documents;
    while (document && strcmp(document->uri, uri) != 0)
        document = document->next;
    return document;
}

static json_t *document_field(const json_t *params, const char *name)
{
    return json_object_get(json_object_get(params, "textDocument"), name);
}

// By its URI first, since the path of a file may change while it is open: its folder may be new.
static Document *document_of_uri(Server *server, const char *uri)
{
    Document *document = document_with_uri(server, uri);
    return document ? document : document_find(server, path_of_uri(&server->scratch, uri));
}

Document *document_named(Server *server, const json_t *params)
{
    const char *uri = json_string_value(document_field(params, "uri"));
    Document *document = uri ? document_of_uri(server, uri) : NULL;
    if (!uri)
        lsp_fail(server, RPC_INVALID_PARAMS, "`textDocument.uri` must be a string");
    else if (!document)
        lsp_fail(server, RPC_INVALID_PARAMS, "%s is not open", uri);
    return document;
}

// Replaces the bytes from `start` to `end`.
static void splice(Server *server, Document *document, size_t start, size_t end, const json_t *text)
{
    const FileText *old = &document->file;
    size_t added = json_string_length(text), length = old->length - (end - start) + added;
    Arena arena = {.guard = server->options->guard};
    char *bytes = arena_array(&arena, char, length + 1);
    memcpy(bytes, old->text, start);
    memcpy(bytes + start, json_string_value(text), added);
    memcpy(bytes + start + added, old->text + end, old->length - end);
    arena_destroy(&document->text_arena);
    document->text_arena = arena;
    document->file = (FileText){document->path, bytes, length};
    document->revision = ++server->revisions;
}

static void list_first(Server *server, Document *document)
{
    document->next = server->documents;
    server->documents = document;
}

static void unlist(Server *server, const Document *document)
{
    Document **link = &server->documents;
    while (*link != document)
        link = &(*link)->next;
    *link = document->next;
}

json_t *lsp_open(Server *server, json_t *params)
{
    const char *uri = json_string_value(document_field(params, "uri"));
    const json_t *text = document_field(params, "text");
    if (!uri || !json_is_string(text))
        return lsp_fail(server, RPC_INVALID_PARAMS, "`didOpen` needs a `uri` and a `text`");
    Document *document = document_of_uri(server, uri);
    if (document)
        document_close(server, document);

    Arena arena = {.guard = server->options->guard};
    document = arena_new(&arena, Document);
    document->uri = arena_printf(&arena, "%s", uri);
    document->path = path_of_uri(&arena, uri);
    document->real_path = path_real(&arena, document->path);
    document->file = (FileText){document->path, "", 0};
    document->version = json_integer_value(document_field(params, "version"));
    document->arena = arena;
    list_first(server, document);
    splice(server, document, 0, 0, text);
    return NULL;
}

static bool apply_change(Server *server, Document *document, const json_t *change)
{
    const json_t *text = json_object_get(change, "text"), *range = json_object_get(change, "range");
    size_t start = 0, end = document->file.length;
    bool is_valid = json_is_string(text);
    if (is_valid && range && !json_is_null(range)) {
        Arena scratch = arena_scratch(&server->scratch);
        LineTable lines = lines_of(&scratch, document->file.text, end, server->client.unit);
        is_valid = lines_offset(&lines, json_object_get(range, "start"), &start) &&
                   lines_offset(&lines, json_object_get(range, "end"), &end) && start <= end;
        arena_destroy(&scratch);
    }
    if (is_valid)
        splice(server, document, start, end, text);
    return is_valid;
}

json_t *lsp_change(Server *server, json_t *params)
{
    Document *document = document_named(server, params);
    const json_t *changes = json_object_get(params, "contentChanges");
    if (!document)
        return NULL;
    document->version = json_integer_value(document_field(params, "version"));
    document->is_edited = true;
    unlist(server, document);
    list_first(server, document);
    bool is_valid = json_is_array(changes);
    for (size_t i = 0; is_valid && i < json_array_size(changes); i++)
        is_valid = apply_change(server, document, json_array_get(changes, i));
    if (is_valid)
        return NULL;
    return lsp_fail(server, RPC_INVALID_PARAMS, "a change to %s needs a `text` and a valid `range`",
                    document->uri);
}

void document_close(Server *server, Document *document)
{
    unlist(server, document);
    analysis_destroy(&document->analysis);
    json_decref(document->diagnostics);
    arena_destroy(&document->text_arena);
    Arena own = document->arena;
    arena_destroy(&own);
}

json_t *lsp_close(Server *server, json_t *params)
{
    Document *document = document_named(server, params);
    if (document)
        document_close(server, document);
    return NULL;
}

bool document_is_current(const Document *document)
{
    return document->diagnostics && analysis_is_current(&document->analysis);
}

bool document_refresh(Server *server, Document *document)
{
    if (document_is_current(document))
        return false;
    json_decref(document->diagnostics);
    document->diagnostics = NULL;
    analysis_compile(server, &document->analysis, document->path, false);
    // The library may use what no program can, so as a program it would be full of errors.
    document->diagnostics =
        is_library_copy(server, document) ? json_object() : diagnostics_of(server, document);
    document->is_unpublished = true;
    return true;
}
