// Compiles a file as the editor has it, and tells when that has to be done again.
#include <string.h>
#include <sys/stat.h>

#include "lsp/server.h"

static bool is_regular_file(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool file_read(Server *server, Arena *arena, const char *path, FileText *file)
{
    const Document *document = document_find(server, file_identity(server, path));
    if (document) {
        *file = document->file;
        return true;
    }
    struct stat status;
    ReadFailure failure;
    const SourceFile *source = is_regular_file(path, &status)
                                   ? sources_read(&(Sources){.arena = arena}, path, &failure)
                                   : NULL;
    if (source)
        *file = (FileText){path, source->text, source->length};
    return source;
}

// It differs whenever the file's text does.
static json_t *stamp_of(Server *server, const char *path)
{
    const Document *document = document_find(server, file_identity(server, path));
    struct stat status;
    if (document)
        return json_integer(document->revision);
    if (!is_regular_file(path, &status))
        return json_false();
    return json_pack("[I, I, I, I]", (json_int_t)status.st_ino, (json_int_t)status.st_size,
                     (json_int_t)status.st_ctim.tv_sec, (json_int_t)status.st_ctim.tv_nsec);
}

bool analysis_is_current(const Analysis *analysis)
{
    bool is_current = true;
    const char *path;
    json_t *then;
    json_object_foreach (analysis->stamps, path, then) {
        json_t *now = stamp_of(analysis->server, path);
        is_current &= json_equal(then, now);
        json_decref(now);
    }
    return is_current;
}

static bool read_source(void *context, const char *path, const char **text, size_t *length)
{
    Analysis *analysis = context;
    Server *server = analysis->server;
    json_object_set_new_nocheck(analysis->stamps, path, stamp_of(server, path));
    path = file_identity(server, path);
    FileText file = {0};
    for (size_t i = 0; i < analysis->drafts.count; i++) {
        if (strcmp(analysis->drafts.items[i].path, path) == 0)
            file = analysis->drafts.items[i];
    }
    bool is_found = file.text || file_read(server, &server->scratch, path, &file);
    *text = file.text;
    *length = file.length;
    return is_found;
}

void analysis_compile(Server *server, Analysis *analysis, const char *path, bool only_names)
{
    const LspOptions *options = server->options;
    json_decref(analysis->stamps);
    json_decref(analysis->reports);
    *analysis = (Analysis){server, analysis->session, .drafts = analysis->drafts,
                           .stamps = json_object(), .reports = json_object()};
    server->views = (Map){0};
    SessionTools tools = {options->guard, .tuning = options->tuning, .names = &analysis->names,
                          .only_names = only_names};
    gpuc_session_desc desc = {.read_module = read_source, .context = analysis};
    if (!analysis->session && session_create(&desc, &tools, &analysis->session) != GPUC_OK)
        guard_fail(options->guard, GUARD_OUT_OF_MEMORY);

    gpuc_compile_desc source = {path, .module_folders = server->module_folders.items,
                                .module_folder_count = server->module_folders.count,
                                .check_only = true};
    if (!read_source(analysis, path, &source.text, &source.length))
        source.text = "";
    gpuc_status status = gpuc_session_compile(analysis->session, &source);
    if (status == GPUC_OUT_OF_MEMORY)
        guard_fail(options->guard, GUARD_OUT_OF_MEMORY);
}

const SourceFile *analysis_main_file(const Analysis *analysis)
{
    return analysis_compilation(analysis)->sources.files.items[0];
}

const SourceFile *analysis_find_file(const Analysis *analysis, const char *path)
{
    const Sources *sources = &analysis_compilation(analysis)->sources;
    for (size_t i = 0; i < sources->files.count; i++) {
        const SourceFile *source = sources->files.items[i];
        if (!is_library_file(source) &&
            strcmp(file_identity(analysis->server, source->path), path) == 0)
            return source;
    }
    return NULL;
}

void analysis_destroy(void *context)
{
    Analysis *analysis = context;
    if (analysis->server)
        analysis->server->views = (Map){0};
    gpuc_session_destroy(analysis->session);
    json_decref(analysis->stamps);
    json_decref(analysis->reports);
}
