#include "diag/comment.h"

#include <string.h>

#include "base/text.h"

static const char *line_start(const SourceFile *source, size_t line)
{
    const char *start = source->text + source->line_starts.items[line - 1];
    return start + strspn(start, " \t");
}

// Without the spaces at its end.
static int line_length(const char *text)
{
    size_t length = strcspn(text, "\r\n");
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    return (int)length;
}

static bool ends_block_comment(const char *text)
{
    int length = line_length(text);
    return length >= 2 && strncmp(text + length - 2, "*/", 2) == 0;
}

// The first line of the comment that ends just above line `end`, or `end` if there is none.
static size_t comment_start(const SourceFile *source, size_t end)
{
    size_t line = end;
    while (line > 1 && strncmp(line_start(source, line - 1), "//", 2) == 0)
        line--;
    if (line < end || line == 1 || !ends_block_comment(line_start(source, line - 1)))
        return line;
    while (--line > 0) {
        const char *text = line_start(source, line);
        for (int at = 0, length = line_length(text); at + 1 < length; at++) {
            if (strncmp(text + at, "/*", 2) == 0)
                return at == 0 ? line : end;
        }
    }
    return end;
}

const char *comment_above(Arena *arena, Position position)
{
    const SourceFile *source = position.file;
    size_t end = position.line;
    while (end > 1 && *line_start(source, end - 1) == '@')
        end--;
    Text comment = {0};
    for (size_t line = comment_start(source, end); line < end; line++) {
        const char *text = line_start(source, line);
        bool is_block = strncmp(text, "//", 2) != 0;
        bool is_edge = is_block && (*text == '/' || ends_block_comment(text));
        text += strspn(text, is_block ? "/*" : "/");
        text += *text == ' ';
        int length = line_length(text);
        length -= is_block && ends_block_comment(text) ? 2 : 0;
        if (length > 0 || !is_edge)
            text_printf(arena, &comment, "%.*s\n", length, text);
    }
    return text_string(&comment);
}
