#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): for realpath

#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

typedef struct {
    Arena *arena;
    const char *folder;
    const struct stat *original; // of a user's file that is being rewritten; else null
    FileNames made;              // temporary files
    const char *problem;
} Publication;

bool files_write_all(int descriptor, const void *bytes, size_t size)
{
    for (const char *next = bytes; size > 0;) {
        ssize_t written = write(descriptor, next, size);
        if (written >= 0) {
            next += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            // Whoever shares the pipe may have made it non-blocking.
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool fail(Publication *p, const char *path, int error)
{
    p->problem = arena_printf(p->arena, "cannot write %s: %s", path, strerror(error));
    return false;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *files_make_folder(Arena *arena, const char *folder, FileNames *made)
{
    for (size_t length = 0; folder[length];) {
        length += strspn(folder + length, "/");
        length += strcspn(folder + length, "/");
        const char *path = arena_copy(arena, folder, length);
        int error = mkdir(path, 0777) == 0 ? 0 : errno;
        if (!error)
            vec_push(arena, made, path);
        else if (!is_folder(path))
            return arena_printf(arena, "cannot create the folder %s: %s", path,
                                strerror(error == EEXIST ? ENOTDIR : error));
    }
    return NULL;
}

void files_remove(FileNames *made)
{
    while (made->count > 0)
        remove(vec_pop(made));
}

static const char *final_path(const Publication *p, const gpuc_file *file)
{
    return arena_printf(p->arena, "%s/%s", p->folder, file->name);
}

static const char *temporary_path(const Publication *p, size_t number)
{
    return arena_printf(p->arena, "%s/.gpuc-%ld-%zu.tmp", p->folder, (long)getpid(), number);
}

// Only root may give a file away, so for others a failure to keep the owner is none.
static bool inherit(int descriptor, const struct stat *original)
{
    return (fchown(descriptor, original->st_uid, original->st_gid) == 0 || errno == EPERM) &&
           fchmod(descriptor, original->st_mode & ~(mode_t)S_IFMT) == 0;
}

static bool write_temporary(Publication *p, const gpuc_file *file, size_t number)
{
    // Renaming would fail on these too, but only after other files had been replaced.
    const char *final = final_path(p, file);
    struct stat status;
    if (lstat(final, &status) == 0 ? S_ISDIR(status.st_mode) : errno != ENOENT)
        return fail(p, final, is_folder(final) ? EISDIR : errno);

    const char *path = temporary_path(p, number);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (descriptor < 0)
        return fail(p, final, errno);
    // A user's file cannot be made again, so its text must be on the disk before the old one goes.
    bool is_written = (!p->original || inherit(descriptor, p->original)) &&
                      files_write_all(descriptor, file->bytes, file->size) &&
                      (!p->original || fsync(descriptor) == 0);
    int error = is_written ? 0 : errno;
    if (close(descriptor) != 0 && !error)
        error = errno;
    vec_push(p->arena, &p->made, path);
    return !error || fail(p, final, error);
}

static const char *publish(Publication *p, const gpuc_file *files, size_t count)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = write_temporary(p, &files[i], i);
    for (size_t i = 0; ok && i < count; i++) {
        const char *final = final_path(p, &files[i]);
        ok = rename(temporary_path(p, i), final) == 0 || fail(p, final, errno);
    }
    if (!ok)
        files_remove(&p->made);
    return p->problem;
}

const char *files_publish(Arena *arena, const char *folder, const gpuc_file *files, size_t count)
{
    return publish(&(Publication){.arena = arena, .folder = folder}, files, count);
}

const char *files_folder_of(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_copy(arena, path, slash == path ? 1 : (size_t)(slash - path)) : ".";
}

static bool is_special(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

const char *files_check_target(Arena *arena, const char *path)
{
    const char *folder = arena_printf(arena, "%s/", files_folder_of(arena, path));
    int error = is_folder(path) ? EISDIR
                : access(is_special(path) ? path : folder, W_OK) == 0 ? 0
                                                                      : errno;
    return error ? arena_printf(arena, "cannot write %s: %s", path, strerror(error)) : NULL;
}

static const char *publish_one(Arena *arena, const char *path, const struct stat *original,
                               const void *bytes, size_t size)
{
    const char *slash = strrchr(path, '/');
    gpuc_file file = {slash ? slash + 1 : path, bytes, size};
    return publish(&(Publication){arena, files_folder_of(arena, path), .original = original}, &file,
                   1);
}

const char *files_replace(Arena *arena, const char *path, const void *bytes, size_t size)
{
    if (!is_special(path))
        return publish_one(arena, path, NULL, bytes, size);
    int descriptor = open(path, O_WRONLY | O_TRUNC);
    int error = descriptor >= 0 && files_write_all(descriptor, bytes, size) ? 0 : errno;
    if (descriptor >= 0)
        close(descriptor);
    return error ? arena_printf(arena, "cannot write %s: %s", path, strerror(error)) : NULL;
}

const char *files_rewrite(Arena *arena, const char *path, const void *bytes, size_t size)
{
    char target[PATH_MAX];
    struct stat original;
    if (stat(path, &original) == 0 && !S_ISREG(original.st_mode))
        return arena_printf(arena, "cannot write %s: it is not a regular file", path);
    if (!realpath(path, target) || stat(target, &original) != 0 || access(target, W_OK) != 0)
        return arena_printf(arena, "cannot write %s: %s", path, strerror(errno));
    return publish_one(arena, target, &original, bytes, size);
}

// ---- `--depfile` -------------------------------------------------------------------------------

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
const char *depfile_rule(Arena *arena, const char *target, const Sources *sources)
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
    text_printf(arena, &rule, "\n%s", text_string(&empty_rules));
    return has_newline ? NULL : text_string(&rule);
}
