// `--depfile`.
#include <string.h>

#include "base/text.h"
#include "cli/files.h"

// As C compilers quote a name: backslashes count double only before a character that takes one.
static void put_name(Arena *arena, Text *text, const char *name)
{
    for (const char *c = name; *c; c++) {
        char next = c[strspn(c, "\\")];
        if (next && strchr(" \t#:", next))
            text_append(arena, text, "\\", 1);
        if (*c == '$')
            text_append(arena, text, "$", 1);
        text_append(arena, text, c, 1);
    }
}

// Each module also gets a rule with nothing in it, so that deleting one does not stop make.
const char *depfile_write(Arena *arena, const char *path, const char *target,
                          const Sources *sources)
{
    Text rule = {0}, empty_rules = {0};
    bool has_newline = strchr(target, '\n');
    put_name(arena, &rule, target);
    text_printf(arena, &rule, ":");
    for (size_t k = 0; k < sources->files.count; k++) {
        const SourceFile *file = sources->files.items[k];
        if (!file->is_on_disk)
            continue;
        has_newline |= strchr(file->path, '\n') != NULL;
        text_printf(arena, &rule, " ");
        put_name(arena, &rule, file->path);
        if (k > 0) {
            put_name(arena, &empty_rules, file->path);
            text_printf(arena, &empty_rules, ":\n");
        }
    }
    if (has_newline)
        return arena_printf(arena, "cannot write %s: it cannot name a file with a newline", path);
    text_printf(arena, &rule, "\n%s", text_string(&empty_rules));
    return files_publish_one(arena, path, rule.items, rule.count);
}
