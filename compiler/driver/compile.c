#include "driver/compile.h"

#include <string.h>

#include "check/check.h"
#include "driver/pipeline.h"
#include "lower/lower.h"
#include "syntax/parse.h"

typedef struct {
    Compilation *compilation;
    const SourceFile *source;
    const CompileOptions *options;
} Request;

void compilation_init(Compilation *compilation, Guard *guard)
{
    *compilation = (Compilation){
        .arena.guard = guard,
        .sources = {&compilation->arena, .read_module = sources_read},
        .diags = {.arena = &compilation->arena, .sources = &compilation->sources},
    };
}

void compilation_destroy(Compilation *compilation)
{
    arena_destroy(&compilation->arena);
}

static ConstOverride *parse_definitions(Compilation *c, Definitions definitions)
{
    ConstOverride *overrides = arena_array(&c->arena, ConstOverride, definitions.count);
    for (size_t i = 0; i < definitions.count; i++) {
        Definition definition = definitions.items[i];
        const char *origin = arena_printf(&c->arena, "<-D %s>", definition.name);
        const SourceFile *source =
            sources_add(&c->sources, origin, definition.value, strlen(definition.value));
        overrides[i].name = definition.name;
        overrides[i].value = parse_expression(&c->arena, &c->diags, source);
        c->bad_definition |= !overrides[i].value;
    }
    return overrides;
}

static IrModule *build_module(Compilation *c, const SourceFile *source, Definitions definitions)
{
    ConstOverride *overrides = parse_definitions(c, definitions);
    if (c->bad_definition)
        return NULL;
    c->file = parse_file(&c->arena, &c->diags, source);
    if (!c->file)
        return NULL;
    const Program *program =
        check_program(&c->arena, &c->diags, c->file, overrides, definitions.count);
    return program ? lower_program(&c->arena, &c->diags, program) : NULL;
}

static void dump_to_file(void *file, const char *text)
{
    fputs(text, file);
}

static void run_stages(void *context)
{
    const Request *request = context;
    Compilation *compilation = request->compilation;
    const CompileOptions *options = request->options;
    IrModule *module = build_module(compilation, request->source, options->definitions);
    if (!module)
        return;

    module->watch =
        (IrWatch){options->ir_dump ? dump_to_file : NULL, options->ir_dump, options->verify_ir};
    Diagnostics *diags = &compilation->diags;
    pipeline_prove(module, diags);
    if (options->prepare && diags->error_count == 0 && !module->violation)
        pipeline_prepare(module, options->fuse);
    compilation->bug = module->violation;
    compilation->module = diags->error_count == 0 && !module->violation ? module : NULL;
}

// Copies of functions, constants and structs multiply in too many ways to limit each of them.
bool compile(Compilation *compilation, const SourceFile *source, const CompileOptions *options)
{
    Diagnostics *diags = &compilation->diags;
    diags->progress = (Span){source->base, source->base};
    Arena *arena = &compilation->arena;
    arena->limit = MAX_COMPILER_BYTES;
    GuardStatus status =
        guard_run(arena->guard, run_stages, &(Request){compilation, source, options});
    arena->limit = 0;
    if (status == GUARD_OK)
        return compilation->module;
    if (status == GUARD_OUT_OF_MEMORY)
        guard_fail(arena->guard, status);
    Diagnostic *error = diag_report(diags, DIAG_LIMIT_EXCEEDED, diags->progress,
                                    "the program is too large: compiling it takes more than %d MiB",
                                    MAX_COMPILER_BYTES >> 20);
    diag_fix(diags, error, "read large tables from a file, and loop over what is repeated");
    return false;
}
