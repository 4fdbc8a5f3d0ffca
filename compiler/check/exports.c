// A file with no `main` and no statements is a library. Nothing in it calls its `public fn`s and
// `gpu fn`s, so each is checked as a caller from outside would use it.
#include <string.h>

#include "check/checker.h"

bool exports_wanted(const Checker *c)
{
    const AstBlock *statements = &c->main->file->statements;
    for (size_t i = 0; i < statements->count; i++) {
        if (!ast_is_const(statements->items[i]))
            return false;
    }
    return !main_symbol(c);
}

// Its arrays are buffers if it can work with those, since only then do its loops run on the device.
static const Specialization *instantiate(Checker *c, const AstFunction *function)
{
    static const FunctionUsage HOST_USAGES[] = {{IN_HOST, SPACE_BUFFER}, {IN_HOST, SPACE_HOST}};
    if (function->gpu)
        return check_as_used(c, function, (FunctionUsage){IN_KERNEL, SPACE_BUFFER});
    for (size_t i = 0; i < COUNT_OF(HOST_USAGES); i++) {
        if (try_usage(c, function, HOST_USAGES[i]) == 0)
            return check_as_used(c, function, HOST_USAGES[i]);
    }
    return NULL;
}

// The line that declares the function, up to the end of its result's type or of its parameters.
static const char *heading_of(Checker *c, const AstFunction *function)
{
    const SourceFile *file = c->main->file->source;
    Position position = sources_position(c->diags->sources, function->name.span.start);
    const char *line = file->text + file->line_starts.items[position.line - 1];
    return arena_copy(c->arena, line, strcspn(line, ":\r\n"));
}

static const char *const *size_names_of(Checker *c, const Specialization *function)
{
    const char **names =
        arena_array(c->arena, const char *, function->instance.parameters.count *MAX_AXES);
    for (size_t i = 0; i < function->generics.count; i++) {
        const Generic *size = &function->generics.items[i];
        if (!size->type)
            names[size->parameter * MAX_AXES + size->axis] = size->name.text;
    }
    return names;
}

static Export export_of(Checker *c, const AstFunction *function)
{
    Export export = {function->name, .heading = heading_of(c, function)};
    bool is_generic = is_generic_function(function);
    const Specialization *used = is_generic ? NULL : instantiate(c, function);
    if (used) {
        export.instance = &used->instance;
        export.size_names = size_names_of(c, used);
    } else {
        export.obstacle = is_generic ? "it is generic" : "it can run only inside a kernel";
    }
    return export;
}

// The `gpu fn`s come first, so that their kernels get their plain names.
Exports exports_check(Checker *c)
{
    Exports exports = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < c->main->file->functions.count; i++) {
            const AstFunction *function = c->main->file->functions.items[i];
            bool is_exported = function->gpu ? !function->is_private : function->is_public;
            if (is_exported && function->gpu == (pass == 0))
                vec_push(c->arena, &exports, export_of(c, function));
        }
    }
    return exports;
}
