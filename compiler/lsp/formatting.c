// Formats a document, with an edit for each gap that changes, so that the editor keeps its cursor,
// marks and folds.
#include <ctype.h>

#include "fmt/fmt.h"
#include "lsp/server.h"

// The formatter changes white space, and drops the colon before a block.
static bool is_in_gap(char letter)
{
    return letter == ':' || isspace((unsigned char)letter);
}

static size_t gap_end(const char *text, size_t at, size_t length)
{
    while (at < length && is_in_gap(text[at]))
        at++;
    return at;
}

static json_t *edits_between(const LineTable *old, const Text *new)
{
    json_t *edits = json_array();
    const char *text = text_string(new);
    for (size_t i = 0, k = 0; i < old->length || k < new->count; i++, k++) {
        size_t old_end = gap_end(old->text, i, old->length), new_end = gap_end(text, k, new->count);
        if (old_end == old->length || new_end == new->count ||
            old->text[old_end] != text[new_end]) {
            old_end = old->length;
            new_end = new->count;
        }
        if (old_end - i != new_end - k || memcmp(old->text + i, text + k, new_end - k) != 0)
            edits =
                json_appended(edits, json_pack("{s:o, s:o}", "range", lines_range(old, i, old_end),
                                               "newText", json_any_stringn(text + k, new_end - k)));
        i = old_end;
        k = new_end;
    }
    return edits;
}

json_t *lsp_formatting(Server *server, json_t *params)
{
    const Document *document = document_named(server, params);
    if (!document)
        return NULL;
    const FileText *file = &document->file;
    Sources sources = {.arena = &server->scratch};
    Diagnostics diags = {&server->scratch, .sources = &sources};
    Text formatted;
    switch (fmt_source(&diags, sources_add(&sources, file->path, file->text, file->length),
                       &formatted)) {
    case FMT_OK:
        break;
    case FMT_REFUSED:
        return json_null(); // the diagnostics say why, and an error would interrupt each save
    case FMT_CHANGED_MEANING:
        return lsp_fail(server, RPC_INTERNAL_ERROR,
                        "formatting would change the meaning of this file, which is a bug in gpuc");
    }
    LineTable lines = lines_of(&server->scratch, file->text, file->length, server->client.unit);
    return edits_between(&lines, &formatted);
}
