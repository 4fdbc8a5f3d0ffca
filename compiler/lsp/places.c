// NOLINTNEXTLINE(bugprone-reserved-identifier): the C library's switch for realpath.
#define _DEFAULT_SOURCE
#include "lsp/places.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "core/utf8.h"

// ---- Positions ---------------------------------------------------------------------------------

static size_t width_of(Utf8Character character, ColumnUnit unit)
{
    switch (unit) {
    case COLUMNS_UTF8:
        return character.size;
    case COLUMNS_UTF16:
        return character.size == 4 ? 2 : 1;
    case COLUMNS_UTF32:
        break;
    }
    return 1;
}

LineTable lines_of(Arena *arena, const char *text, size_t length, ColumnUnit unit)
{
    LineTable lines = {text, length, .unit = unit};
    vec_push(arena, &lines.starts, 0);
    for (size_t at = 0; at < length; at++) {
        if (text[at] & 0x80) {
            Utf8Character character = utf8_decode(text + at, length - at);
            for (size_t k = width_of(character, unit); k < character.size; k++)
                vec_push(arena, &lines.uncounted, (uint32_t)(at + k));
            at += character.size - 1;
        } else if (text[at] == '\r' && at + 1 < length && text[at + 1] == '\n') {
            vec_push(arena, &lines.uncounted, (uint32_t)at);
        } else if (text[at] == '\r' || text[at] == '\n') {
            vec_push(arena, &lines.starts, (uint32_t)at + 1);
        }
    }
    return lines;
}

bool lines_offset(const LineTable *lines, const json_t *position, size_t *offset)
{
    json_int_t line, column;
    if (json_unpack((json_t *)position, "{s:I, s:I}", "line", &line, "character", &column) != 0 ||
        line < 0 || column < 0)
        return false;
    size_t at = (size_t)line < lines->starts.count ? lines->starts.items[line] : lines->length;
    while (column > 0 && at < lines->length && lines->text[at] != '\n' && lines->text[at] != '\r') {
        Utf8Character character = utf8_decode(lines->text + at, lines->length - at);
        at += character.size;
        column -= (json_int_t)width_of(character, lines->unit);
    }
    *offset = at;
    return true;
}

// It does not read the line, which may be a table of a million numbers.
static json_t *position_of(const LineTable *lines, size_t offset)
{
    uint32_t at = (uint32_t)(offset < lines->length ? offset : lines->length);
    uint32_t line = offsets_count_below(&lines->starts, at + 1) - 1,
             start = lines->starts.items[line];
    uint32_t uncounted =
        offsets_count_below(&lines->uncounted, at) - offsets_count_below(&lines->uncounted, start);
    return json_pack("{s:I, s:I}", "line", (json_int_t)line, "character",
                     (json_int_t)(at - start - uncounted));
}

json_t *lines_range(const LineTable *lines, size_t start, size_t end)
{
    return json_pack("{s:o, s:o}", "start", position_of(lines, start), "end",
                     position_of(lines, end));
}

// ---- Paths -------------------------------------------------------------------------------------

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder_part(Arena *arena, const char *path)
{
    return arena_copy(arena, path, (size_t)(path_base_name(path) - path));
}

const char *path_of_folder(Arena *arena, const char *folder)
{
    return path_real(arena, *folder ? folder : ".");
}

// The file itself may be a link, whose modules are beside the link.
const char *path_canonical(Arena *arena, const char *path)
{
    const char *name = path_base_name(path);
    const char *folder = path_of_folder(arena, path_folder_part(arena, path));
    bool has_slash = !*path_base_name(folder);
    return arena_printf(arena, "%s%s%s", folder, has_slash ? "" : "/", name);
}

const char *path_real(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return arena_printf(arena, "%s", realpath(path, resolved) ? resolved : path);
}

static const char *percent_encoded(Arena *arena, const char *text, const char *kept)
{
    Text encoded = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        text_printf(arena, &encoded, isalnum(*at) || strchr(kept, *at) ? "%c" : "%%%02X", *at);
    return text_string(&encoded);
}

static const char *percent_decoded(Arena *arena, const char *text)
{
    char *decoded = arena_array(arena, char, strlen(text) + 1), *to = decoded;
    for (const char *at = text; *at; at++) {
        bool is_escape =
            *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        long code = is_escape ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : 0;
        *to++ = (char)(code != 0 ? code : *at);
        at += code != 0 ? 2 : 0;
    }
    return decoded;
}

const char *path_of_uri(Arena *arena, const char *uri)
{
    static const char *const PREFIXES[] = {"file://localhost/", "file:///", "file:/"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        size_t length = strlen(PREFIXES[i]);
        if (strncasecmp(uri, PREFIXES[i], length) == 0 && uri[length] != '/')
            return path_canonical(arena, percent_decoded(arena, uri + length - 1));
    }
    return path_canonical(arena, percent_encoded(arena, uri, "-._~:"));
}

const char *uri_of_path(Arena *arena, const char *path)
{
    return arena_printf(arena, "file://%s", percent_encoded(arena, path, "-._~/"));
}

json_t *list_for_uri(json_t *by_uri, const char *uri)
{
    if (!json_object_get(by_uri, uri))
        json_object_set_new(by_uri, uri, json_array());
    return json_object_get(by_uri, uri);
}
