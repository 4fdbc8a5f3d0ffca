// Finds the source files that a search should cover.
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "lsp/server.h"

// An editor may give the home folder as its workspace.
enum {
    MAX_SEARCHED_FOLDERS = 20000
};

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

// A link to a folder is not followed, since it may lead in a circle.
void workspace_list_folder(Server *server, const char *folder, PathList *files, PathList *folders)
{
    Arena *arena = &server->scratch;
    folder = path_of_folder(arena, folder);
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    Cleanup cleanup = {close_folder, .object = listing};
    guard_defer(arena->guard, &cleanup);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name, *extension = strrchr(name, '.');
        struct stat status;
        bool is_source = extension && strcmp(extension, ".mi") == 0;
        if (name[0] == '.' || strcmp(name, "node_modules") == 0)
            continue;
        if (!is_source &&
            (!folders || fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
             !S_ISDIR(status.st_mode)))
            continue;
        vec_push(arena, is_source ? files : folders,
                 arena_printf(arena, "%s/%s", folder[1] ? folder : "", name));
    }
    guard_release(arena->guard, &cleanup);
}

PathList workspace_files(Server *server)
{
    Arena *arena = &server->scratch;
    PathList files = {0}, folders = {0};
    const char *uri;
    json_t *unused;
    json_object_foreach (server->roots, uri, unused)
        vec_push(arena, &folders, path_of_uri(arena, uri));
    vec_append(arena, &folders, server->module_folders.items, server->module_folders.count);
    for (size_t i = 0; i < folders.count && i < MAX_SEARCHED_FOLDERS; i++)
        workspace_list_folder(server, folders.items[i], &files, &folders);
    for (const Document *document = server->documents; document; document = document->next) {
        const char *path = document->path;
        vec_push(arena, &files, path);
        if (strncmp(document->uri, "file:", strlen("file:")) == 0)
            workspace_list_folder(server, path_folder_part(arena, path), &files, NULL);
    }
    if (files.count == 0)
        return files;
    qsort(files.items, files.count, sizeof *files.items, compare_paths);
    size_t kept = 1;
    for (size_t i = 1; i < files.count; i++) {
        if (strcmp(files.items[i], files.items[kept - 1]) != 0)
            files.items[kept++] = files.items[i];
    }
    files.count = kept;
    return files;
}
