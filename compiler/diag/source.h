// The source files of one compilation, and positions in them.
//
// The files lie end to end in one range of offsets, so a span is two numbers and names its file.
#ifndef DIAG_SOURCE_H
#define DIAG_SOURCE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

// Bytes [start, end). A zeroed span is nowhere: no file has offset 0.
typedef struct {
    uint32_t start;
    uint32_t end;
} Span;

typedef VEC(Span) Spans;
typedef VEC(uint32_t) Offsets;

typedef struct {
    const char *path;
    const char *text; // followed by a zero byte, and may hold others
    uint32_t length;
    uint32_t base; // the offset of text[0]
    Offsets line_starts;
    Offsets trailing_bytes;   // those after the first of a character, which take no column
    bool has_byte_order_mark; // before `text`
    bool is_on_disk;
    const char *origin; // a path to the file that it was read from, stdin's too; else null
} SourceFile;

typedef struct Sources Sources;

typedef struct {
    const char *cause;
    bool is_absent; // there is no such file
} ReadFailure;

// Finds the file at a path and adds it to the sources. On failure it gives null, and sets
// `*failure`. It is called inside the guard's run.
typedef const SourceFile *SourceReader(Sources *sources, const char *path, ReadFailure *failure);

// A path that sources_read was given, whether or not there was a file.
typedef struct {
    const char *path;
    uint64_t stamp; // from just before the reading
} ConsultedPath;

typedef VEC(ConsultedPath) ConsultedPaths;

struct Sources {
    Arena *arena;
    // For the modules that a file uses, other than those of the standard library. `use a.b` in
    // `dir/main.mi` asks for `dir/a/b.mi`, and then for `a/b.mi` in each of the folders. With no
    // reader, no such module is found.
    SourceReader *read_module;
    void *reader_context;
    VEC(const char *) module_folders;
    VEC(SourceFile *) files;
    ConsultedPaths consulted;
};

// Lines and columns count from 1, and columns count characters.
typedef struct {
    const SourceFile *file; // null for a span that is nowhere
    uint32_t line;
    uint32_t column;
} Position;

// The text is not copied. A byte order mark is no part of the file.
const SourceFile *sources_add(Sources *sources, const char *path, const char *text, size_t length);

// The same for a path and a text that do not last. The text needs no zero byte at its end.
const SourceFile *sources_add_copy(Sources *sources, const char *path, const char *text,
                                   size_t length);

// The SourceReader for files on disk. It takes "-" as standard input.
const SourceFile *sources_read(Sources *sources, const char *path, ReadFailure *failure);

// A number that changes whenever the file at the path is written, replaced, made or removed.
uint64_t source_stamp(const char *path);

// The file that has been added with this path; null if there is none.
const SourceFile *sources_find(const Sources *sources, const char *path);

Position sources_position(const Sources *sources, uint32_t offset);

// The text of a span, for quoting in a message: one line, shortened if long.
const char *sources_excerpt(const Sources *sources, Span span);

static inline const char *source_text(const SourceFile *file, uint32_t offset)
{
    return file->text + (offset - file->base);
}

uint32_t offsets_count_below(const Offsets *sorted, uint32_t bound);

bool spans_hold(const Spans *spans, Span span);

static inline Span span_join(Span first, Span last)
{
    return (Span){first.start, last.end};
}

#endif
