#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for asprintf
#include "core/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

// With its last slash.
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

char *path_beside(const char *path, const char *name)
{
    char *joined;
    return asprintf(&joined, "%.*s%s", (int)folder_length(path), path, name) < 0 ? NULL : joined;
}

static char *resolve(const char *path, int links_left)
{
    char text[PATH_MAX];
    ssize_t length = readlink(path, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    char *next = text[0] == '/' ? strdup(text) : path_beside(path, length > 0 ? text : ".");
    char *resolved = NULL;
    if (next && length > 0 && links_left == 0)
        errno = ELOOP;
    else if (next && length > 0)
        resolved = resolve(next, links_left - 1);
    else if (next && realpath(next, text) &&
             asprintf(&resolved, "%s/%s", text[1] ? text : "", path + folder_length(path)) < 0)
        resolved = NULL;
    free(next);
    return resolved;
}

char *path_resolve(const char *path)
{
    return resolve(path, MAX_LINKS);
}

bool paths_are_one_file(const char *left, const char *right)
{
    struct stat a, b;
    bool has_a = stat(left, &a) == 0, has_b = stat(right, &b) == 0;
    if (has_a || has_b)
        return has_a && has_b && S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    char *first = path_resolve(left), *second = path_resolve(right);
    bool are_one = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return are_one;
}
