// Puts the files of `gpuc emit` into their folder, at the cost of nothing but an earlier emit's.
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "core/paths.h"

typedef struct {
    Arena *arena;
    const EmittedFolder *folder;
    FileNames stale; // modules that the old manifest lists, and the new one does not
} FolderUpdate;

static const char *path_in(const FolderUpdate *u, const char *name)
{
    const char *folder = u->folder->path;
    return arena_printf(u->arena, "%s%s%s", folder, strchr(folder, '\0')[-1] == '/' ? "" : "/",
                        name);
}

static const char *source_at(const FolderUpdate *u, const char *path)
{
    const Sources *sources = u->folder->sources;
    for (size_t i = 0; i < sources->files.count; i++) {
        const char *source = sources->files.items[i]->origin;
        if (source && paths_are_one_file(path, source))
            return source;
    }
    return NULL;
}

static const char *check_not_source(const FolderUpdate *u, const char *path)
{
    const char *source = source_at(u, path);
    return source ? arena_printf(u->arena, "cannot write %s: it is the same file as the source %s",
                                 path, source)
                  : NULL;
}

static const char *check_emitted_file(const FolderUpdate *u, const char *path)
{
    const char *depfile = u->folder->depfile;
    const char *problem = check_not_source(u, path);
    struct stat status;
    if (problem)
        return problem;
    if (depfile && paths_are_one_file(depfile, path))
        return arena_printf(u->arena,
                            "cannot write %s: it is the same file as the output %s; give --depfile "
                            "another name",
                            depfile, path);
    // A crash can leave a file empty, and replacing that loses nothing.
    if (lstat(path, &status) != 0 || S_ISDIR(status.st_mode) ||
        (S_ISREG(status.st_mode) && status.st_size == 0) || authorship_is_emitted(u->arena, path))
        return NULL;
    return arena_printf(u->arena,
                        "cannot write %s: gpuc did not write the file that is there; move it, or "
                        "give -o another folder",
                        path);
}

static const char *check_depfile(const FolderUpdate *u, const char *path)
{
    const char *problem = check_not_source(u, path);
    struct stat status;
    if (!problem)
        problem = files_check_target(u->arena, path);
    if (problem || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        authorship_is_depfile(u->arena, path))
        return problem;
    return arena_printf(u->arena,
                        "cannot write %s: the file that is there is not a depfile of gpuc's; move "
                        "it, or give --depfile another name",
                        path);
}

static const char *check_all(const FolderUpdate *u)
{
    const EmittedFolder *folder = u->folder;
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < folder->count; i++)
        problem = check_emitted_file(u, path_in(u, folder->files[i].name));
    return problem || !folder->depfile ? problem : check_depfile(u, folder->depfile);
}

// A format without a manifest leaves the old one in place, and so its modules too.
static void find_stale_modules(FolderUpdate *u)
{
    Map is_new = {0};
    for (size_t i = 0; i < u->folder->count; i++)
        *map_slot_string(u->arena, &is_new, u->folder->files[i].name) = u;
    if (!map_get_string(&is_new, MANIFEST_NAME))
        return;
    FileNames listed = authorship_listed_modules(u->arena, u->folder->path);
    for (size_t i = 0; i < listed.count; i++) {
        const char *name = listed.items[i];
        if (!map_get_string(&is_new, name) && !source_at(u, path_in(u, name)))
            vec_push(u->arena, &u->stale, name);
    }
}

// Where the file system ignores letter case, the old name may now lead to a new file.
static bool names_a_new_file(const FolderUpdate *u, const char *name)
{
    for (size_t i = 0; i < u->folder->count; i++) {
        const char *other = u->folder->files[i].name;
        if (strcasecmp(name, other) == 0 && paths_are_one_file(path_in(u, name), path_in(u, other)))
            return true;
    }
    return false;
}

static const char *remove_stale_modules(const FolderUpdate *u)
{
    for (size_t i = 0; i < u->stale.count; i++) {
        const char *path = path_in(u, u->stale.items[i]);
        if (!names_a_new_file(u, u->stale.items[i]) && unlink(path) != 0 && errno != ENOENT)
            return arena_printf(u->arena, "cannot remove %s: %s", path, strerror(errno));
    }
    return NULL;
}

const char *emitted_folder_write(Arena *arena, const EmittedFolder *folder)
{
    FolderUpdate u = {arena, .folder = folder};
    const char *depfile = folder->depfile, *rule = NULL;
    // The file that takes its name last is the one whose date vouches for all.
    if (depfile && !(rule = depfile_rule(arena, path_in(&u, folder->files[folder->count - 1].name),
                                         folder->sources)))
        return arena_printf(arena, "cannot write %s: it cannot name a file with a newline",
                            depfile);

    // Two names of a file that does not exist yet can be compared only once its folder does.
    FileNames made = {0};
    const char *problem = files_make_folder(arena, folder->path, &made);
    if (!problem && depfile)
        problem = files_make_folder(arena, files_folder_of(arena, depfile), &made);
    if (!problem)
        problem = check_all(&u);
    if (!problem) {
        find_stale_modules(&u);
        problem = files_publish(arena, folder->path, folder->files, folder->count);
    }
    if (problem) {
        files_remove(&made);
        return problem;
    }
    problem = remove_stale_modules(&u);
    return problem || !depfile ? problem : files_replace(arena, depfile, rule, strlen(rule));
}
