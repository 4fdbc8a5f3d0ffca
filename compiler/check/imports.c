// Finds the file that a `use` line names: beside the importer, or else in the first of the module
// folders that has it.
#include <string.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "check/lookup.h"
#include "syntax/parse.h"

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

// Two ways to one folder must not make two modules of a file, each with structs of its own.
const char *import_identity(Checker *c, const SourceFile *source)
{
    int length = folder_length(source->path);
    struct stat folder;
    if (!source->is_on_disk ||
        stat(arena_printf(c->arena, "%.*s.", length, source->path), &folder) != 0)
        return source->path;
    return arena_printf(c->arena, "%jx:%jx/%s", (uintmax_t)folder.st_dev, (uintmax_t)folder.st_ino,
                        source->path + length);
}

// Where to look, in order and without repeats.
static Spellings places_for(Checker *c, const Module *importer, const char *path)
{
    const char *beside = importer->file->source->path;
    const Sources *sources = c->diags->sources;
    Spellings places = {0};
    vec_push(c->arena, &places,
             arena_printf(c->arena, "%.*s%s.mi", folder_length(beside), beside, path));
    for (size_t i = 0; i < sources->module_folders.count; i++) {
        const char *folder = sources->module_folders.items[i];
        const char *slash = folder[folder_length(folder)] ? "/" : "";
        const char *place = arena_printf(c->arena, "%s%s%s.mi", folder, slash, path);
        size_t earlier = 0;
        while (earlier < places.count && strcmp(places.items[earlier], place) != 0)
            earlier++;
        if (earlier == places.count)
            vec_push(c->arena, &places, place);
    }
    return places;
}

static void report_absent(Checker *c, const AstUse *use, const char *path, const Spellings *places)
{
    Text list = {0};
    for (size_t i = 0; i < places->count; i++)
        text_add_item(c->arena, &list, "%s", places->items[i]);
    report(c, DIAG_NO_SUCH_MODULE, use->span, "cannot find this module; looked for %s",
           text_string(&list));
    if (embedded_text(arena_printf(c->arena, "stdlib/system/%s.mi", path))) {
        report_fix(c, "for the library's module, write `use system.%s`", path);
        report_edit(c, span_join(use->path.items[0].span, vec_last(&use->path).span),
                    arena_printf(c->arena, "system.%s", path));
    } else {
        report_fix(c, "name the folder that holds `%s.mi` with `-I DIR`, or in GPUC_PATH", path);
    }
}

// A file that is there but cannot be read ends the search, so that another is not silently taken.
static const SourceFile *find_source(Checker *c, const Module *importer, const AstUse *use,
                                     const char *path)
{
    Sources *sources = c->diags->sources;
    Spellings places = places_for(c, importer, path);
    for (size_t i = 0; i < places.count; i++) {
        const SourceFile *source = sources_find(sources, places.items[i]);
        ReadFailure failure = {"this program may use only the standard library", false};
        if (!source && sources->read_module)
            source = sources->read_module(sources, places.items[i], &failure);
        if (source)
            return source;
        if (!failure.is_absent) {
            report(c, DIAG_NO_SUCH_MODULE, use->span, "cannot read the module %s: %s",
                   places.items[i], failure.cause);
            return NULL;
        }
    }
    report_absent(c, use, path, &places);
    return NULL;
}

Module *import_user_module(Checker *c, const Module *importer, const AstUse *use, const char *path)
{
    const SourceFile *source = find_source(c, importer, use, path);
    Module *loaded = source ? map_get_string(&c->by_path, import_identity(c, source)) : NULL;
    if (loaded || !source)
        return loaded;
    const AstFile *file = parse_file(c->arena, c->diags, source);
    return file ? module_create(c, file, false) : NULL;
}
