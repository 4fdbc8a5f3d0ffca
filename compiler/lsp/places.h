// Places as the protocol writes them: URIs, and positions that count from 0 in the units agreed on.
#ifndef LSP_PLACES_H
#define LSP_PLACES_H

#include "base/json.h"
#include "diag/source.h"

typedef enum {
    COLUMNS_UTF16,
    COLUMNS_UTF8,
    COLUMNS_UTF32,
} ColumnUnit;

// A text as the editor has it. Unlike the compiler, it ends a line at a lone `\r` too.
typedef struct {
    const char *text;
    size_t length;
    ColumnUnit unit;
    Offsets starts;
    Offsets uncounted; // bytes that take no column
} LineTable;

LineTable lines_of(Arena *arena, const char *text, size_t length, ColumnUnit unit);

// A position past the end of its line, or of the text, means that end. False if it is no position.
bool lines_offset(const LineTable *lines, const json_t *position, size_t *offset);
json_t *lines_range(const LineTable *lines, size_t start, size_t end);

// One file has one path, whichever way leads to its folder. A URI of another scheme, such as that
// of a buffer that has never been saved, gets a path in the current folder that no file has.
const char *path_of_uri(Arena *arena, const char *uri);
const char *uri_of_path(Arena *arena, const char *path);
const char *path_canonical(Arena *arena, const char *path);

// The absolute path, with no link in it; as given, if there is no such file or folder.
const char *path_real(Arena *arena, const char *path);
const char *path_of_folder(Arena *arena, const char *folder);

// What follows the last slash, and the rest.
const char *path_base_name(const char *path);
const char *path_folder_part(Arena *arena, const char *path);

// The array that an object has for a file, which is added if there is none. It stays the object's.
json_t *list_for_uri(json_t *by_uri, const char *uri);

#endif
