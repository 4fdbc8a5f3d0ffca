// Turns the compiler's spans into the editor's ranges, and its positions back.
#include <string.h>

#include "core/utf8.h"
#include "lsp/server.h"

// An editor leaves out the byte order mark of a file that it reads, unless it sends us one.
const FileView *view_at(Server *server, const Sources *sources, uint32_t offset)
{
    const SourceFile *source = sources_position(sources, offset).file;
    if (!source || is_library_file(source))
        return NULL;
    Arena *arena = &server->scratch;
    FileView *view = map_entry(arena, &server->views, &source, sizeof source, sizeof *view);
    if (view->source)
        return view;
    const char *path = file_identity(server, source->path);
    const Document *document = document_find(server, path);
    FileText file = document ? document->file : (FileText){path, source->text, source->length};
    *view = (FileView){source, path, document ? document->uri : uri_of_path(arena, path),
                       lines_of(arena, file.text, file.length, server->client.unit),
                       document && source->has_byte_order_mark ? strlen(UTF8_BYTE_ORDER_MARK) : 0};
    return view;
}

const FileView *view_of_library_copy(Server *server, const Sources *sources, uint32_t offset)
{
    const SourceFile *source = sources_position(sources, offset).file;
    if (!source || !is_library_file(source) || !server->library_folder)
        return NULL;
    Arena *arena = &server->scratch;
    const char *path = arena_printf(arena, "%s/%.*s", server->library_folder,
                                    (int)strlen(source->path) - 2, source->path + 1);
    FileText file;
    if (!file_read(server, arena, path, &file) || strcmp(file.text, source->text) != 0)
        return NULL;
    FileView view = {source, path, uri_of_path(arena, path),
                     .lines = lines_of(arena, file.text, file.length, server->client.unit)};
    return arena_copy(arena, &view, sizeof view);
}

bool is_library_copy(Server *server, const Document *document)
{
    if (!server->library_folder)
        return false;
    const char *folder = arena_printf(&server->scratch, "%s/stdlib/", server->library_folder);
    return strncmp(document->real_path, folder, strlen(folder)) == 0;
}

json_t *view_range(const FileView *view, Span span)
{
    size_t start = span.start - view->source->base + view->mark;
    return lines_range(&view->lines, start,
                       start + (span.end > span.start ? span.end - span.start : 0));
}

json_t *view_location(const FileView *view, Span span)
{
    return json_pack("{s:s, s:o}", "uri", view->uri, "range", view_range(view, span));
}

json_t *view_edit(const FileView *view, Span span, const char *text)
{
    return json_pack("{s:o, s:o}", "range", view_range(view, span), "newText",
                     json_any_string(text));
}

bool view_offset(Server *server, const FileView *view, const json_t *position, uint32_t *offset)
{
    size_t at;
    if (!lines_offset(&view->lines, position, &at)) {
        lsp_fail(server, RPC_INVALID_PARAMS, "a position is a `line` and a `character`, from 0");
        return false;
    }
    at = at > view->mark ? at - view->mark : 0;
    *offset =
        view->source->base + (at < view->source->length ? (uint32_t)at : view->source->length);
    return true;
}
