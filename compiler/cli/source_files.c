// Finds the source files that the operands of `test` and `fmt` name.
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/cli.h"

typedef struct {
    Arena *arena;
    SourceFilter *is_wanted;
    FileNames *files;
    ExitStatus status;
} SourceSearch;

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

// In alphabetical order.
static FileNames list_folder(SourceSearch *search, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, alphasort);
    FileNames paths = {0};
    if (count < 0) {
        search->status = cli_fail(EXIT_BAD_REQUEST, "cannot read %s: %s", folder, strerror(errno));
        return paths;
    }
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int k = 0; k < count; k++) {
        vec_push(search->arena, &paths,
                 arena_printf(search->arena, "%s%s%s", folder, separator, entries[k]->d_name));
        free(entries[k]);
    }
    free((void *)entries);
    return paths;
}

// A link to a folder is not followed, since it may lead in a circle.
static void search_folder(SourceSearch *search, const char *folder)
{
    FileNames paths = list_folder(search, folder);
    for (size_t k = 0; k < paths.count; k++) {
        const char *path = paths.items[k], *dot = strrchr(path, '.');
        struct stat about;
        if (lstat(path, &about) == 0 && S_ISDIR(about.st_mode))
            search_folder(search, path);
        else if (dot && strcmp(dot, ".mi") == 0 && stat(path, &about) == 0 &&
                 S_ISREG(about.st_mode) &&
                 (!search->is_wanted || search->is_wanted(search->arena, path)))
            vec_push(search->arena, search->files, path);
    }
}

ExitStatus cli_find_sources(Cli *cli, SourceFilter *is_wanted, FileNames *files)
{
    SourceSearch search = {&cli->arena, is_wanted, files, EXIT_OK};
    for (size_t k = 0; k < cli->options.operands.count; k++) {
        const char *path = cli->options.operands.items[k];
        struct stat about;
        if (stat(path, &about) == 0 && S_ISDIR(about.st_mode))
            search_folder(&search, path);
        else
            vec_push(&cli->arena, files, path);
    }
    return search.status;
}
