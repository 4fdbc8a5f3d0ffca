#include "diag/source.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/text.h"
#include "core/utf8.h"

enum {
    READ_BYTES = 4096,
    EXCERPT_BYTES = 60
};

// One offset lies between files, so that the end of a file is a place in it. MAX_COMPILER_BYTES
// keeps the offsets within 32 bits.
static uint32_t next_base(const Sources *sources)
{
    if (sources->files.count == 0)
        return 1;
    const SourceFile *last = vec_last(&sources->files);
    return last->base + last->length + 1;
}

static void index_text(Arena *arena, SourceFile *file)
{
    const char *text = file->text;
    const char *end = text + file->length;
    for (const char *line = text; line;) {
        vec_push(arena, &file->line_starts, (uint32_t)(line - text));
        line = memchr(line, '\n', (size_t)(end - line));
        line = line ? line + 1 : NULL;
    }
    for (const char *at = text; at < end; at++) {
        for (uint32_t size = *at & 0x80 ? utf8_decode(at, (size_t)(end - at)).size : 1; size > 1;
             size--)
            vec_push(arena, &file->trailing_bytes, (uint32_t)(++at - text));
    }
}

const SourceFile *sources_add(Sources *sources, const char *path, const char *text, size_t length)
{
    size_t mark = strlen(UTF8_BYTE_ORDER_MARK);
    bool has_mark = strncmp(text, UTF8_BYTE_ORDER_MARK, mark) == 0;
    if (has_mark) {
        text += mark;
        length -= mark;
    }
    SourceFile *file = arena_new(sources->arena, SourceFile);
    *file = (SourceFile){.path = path,
                         .text = text,
                         .length = (uint32_t)length,
                         .base = next_base(sources),
                         .has_byte_order_mark = has_mark};

    index_text(sources->arena, file);
    vec_push(sources->arena, &sources->files, file);
    return file;
}

const SourceFile *sources_add_copy(Sources *sources, const char *path, const char *text,
                                   size_t length)
{
    // The parser refuses a longer text, and this much of it is enough for that.
    size_t most = MAX_SOURCE_BYTES + sizeof UTF8_BYTE_ORDER_MARK;
    length = length < most ? length : most;
    return sources_add(sources, arena_copy(sources->arena, path, strlen(path)),
                       arena_copy(sources->arena, text, length), length);
}

// Stops once past the limit, since a device or a pipe may never end. The parser refuses the file.
static Text read_stream(Arena *arena, FILE *stream)
{
    Text text = {0};
    struct stat status;
    if (fstat(fileno(stream), &status) == 0)
        vec_reserve(arena, &text,
                    status.st_size < MAX_SOURCE_BYTES ? (size_t)status.st_size + 1
                                                      : MAX_SOURCE_BYTES + READ_BYTES + 1);

    char piece[READ_BYTES];
    size_t count = sizeof piece;
    while (count == sizeof piece && text.count <= MAX_SOURCE_BYTES) {
        count = fread(piece, 1, sizeof piece, stream);
        text_append(arena, &text, piece, count);
    }
    return text;
}

static void close_unless_input(void *stream)
{
    if (stream != stdin)
        fclose(stream);
}

uint64_t source_stamp(const char *path)
{
    static const uint64_t MIXER = 0x9e3779b97f4a7c15; // 2^64 over the golden ratio
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const uint64_t facts[] = {status.st_ino,
                              (uint64_t)status.st_size,
                              (uint64_t)status.st_mtim.tv_sec,
                              (uint64_t)status.st_mtim.tv_nsec,
                              (uint64_t)status.st_ctim.tv_sec,
                              (uint64_t)status.st_ctim.tv_nsec};
    uint64_t stamp = 0;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        stamp = (stamp + facts[i]) * MIXER;
    return stamp;
}

const SourceFile *sources_read(Sources *sources, const char *path, ReadFailure *failure)
{
    bool is_input = strcmp(path, "-") == 0;
    vec_push(sources->arena, &sources->consulted, (ConsultedPath){path, source_stamp(path)});
    FILE *stream = is_input ? stdin : fopen(path, "rb");
    if (!stream) {
        *failure = (ReadFailure){strerror(errno), errno == ENOENT || errno == ENOTDIR};
        return NULL;
    }
    Cleanup closing = {close_unless_input, .object = stream};
    guard_defer(sources->arena->guard, &closing);
    Text text = read_stream(sources->arena, stream);
    *failure = (ReadFailure){ferror(stream) ? strerror(errno) : NULL, false};
    guard_release(sources->arena->guard, &closing);
    if (failure->cause)
        return NULL;
    sources_add(sources, is_input ? "<stdin>" : path, text_string(&text), text.count);
    vec_last(&sources->files)->is_on_disk = !is_input;
    vec_last(&sources->files)->origin = is_input ? "/dev/stdin" : path;
    return vec_last(&sources->files);
}

const SourceFile *sources_find(const Sources *sources, const char *path)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        if (strcmp(sources->files.items[i]->path, path) == 0)
            return sources->files.items[i];
    }
    return NULL;
}

bool spans_hold(const Spans *spans, Span span)
{
    for (size_t i = 0; i < spans->count; i++) {
        if (spans->items[i].start == span.start && spans->items[i].end == span.end)
            return true;
    }
    return false;
}

static const SourceFile *file_at(const Sources *sources, uint32_t offset)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        const SourceFile *file = sources->files.items[i];
        if (offset >= file->base && offset - file->base <= file->length)
            return file;
    }
    return NULL;
}

uint32_t offsets_count_below(const Offsets *sorted, uint32_t bound)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sorted->items[middle] < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

Position sources_position(const Sources *sources, uint32_t offset)
{
    const SourceFile *file = file_at(sources, offset);
    if (!file)
        return (Position){0};

    offset -= file->base;
    uint32_t line = offsets_count_below(&file->line_starts, offset + 1);
    uint32_t start = file->line_starts.items[line - 1];
    uint32_t trailing = offsets_count_below(&file->trailing_bytes, offset) -
                        offsets_count_below(&file->trailing_bytes, start);
    return (Position){file, line, offset - start - trailing + 1};
}

const char *sources_excerpt(const Sources *sources, Span span)
{
    const SourceFile *file = file_at(sources, span.start);
    if (!file || span.end < span.start)
        return "";

    const char *text = source_text(file, span.start);
    size_t length = span.end - span.start;
    size_t kept = 0;
    while (kept < length && kept < EXCERPT_BYTES && !strchr("\r\n", text[kept]))
        kept += utf8_decode(text + kept, length - kept).size;
    return arena_printf(sources->arena, "%.*s%s", (int)kept, text, kept < length ? "..." : "");
}
