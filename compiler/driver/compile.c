#include "driver/compile.h"

#include <string.h>

#include "check/check.h"
#include "driver/pipeline.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "lower/lower.h"
#include "syntax/parse.h"

typedef struct {
    Compilation *compilation;
    const SourceFile *source;
    const CompileOptions *options;
} Watcher;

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

static void after_pass(void *context, const IrModule *module, const char *pass)
{
    const Watcher *watcher = context;
    Compilation *c = watcher->compilation;
    if (watcher->options->ir_dump)
        fprintf(watcher->options->ir_dump, "// after %s\n%s\n", pass, ir_print_module(module));
    if (!watcher->options->verify_ir || c->bug)
        return;
    const char *violation = ir_verify_module(module);
    if (violation)
        c->bug = arena_printf(&c->arena, "invalid IR after %s: %s", pass, violation);
}

static bool is_sound(const Compilation *c)
{
    return c->diags.error_count == 0 && !c->bug;
}

static void run_stages(void *context)
{
    const Watcher *watcher = context;
    Compilation *compilation = watcher->compilation;
    const CompileOptions *options = watcher->options;
    IrModule *module = build_module(compilation, watcher->source, options->definitions);
    if (!module)
        return;

    const PipelineObserver observer = {after_pass, context};
    pipeline_prove(module, &compilation->diags, &observer);
    if (options->prepare && is_sound(compilation))
        pipeline_prepare(module, &observer);
    if (options->prepare && options->fuse && is_sound(compilation))
        pipeline_fuse(module, &observer);
    compilation->module = is_sound(compilation) ? module : NULL;
}

// Copies of functions, constants and structs multiply in too many ways to limit each of them.
bool compile(Compilation *compilation, const SourceFile *source, const CompileOptions *options)
{
    Diagnostics *diags = &compilation->diags;
    diags->progress = (Span){source->base, source->base};
    Arena *arena = &compilation->arena;
    arena->limit = MAX_COMPILER_BYTES;
    GuardStatus status =
        guard_run(arena->guard, run_stages, &(Watcher){compilation, source, options});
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
