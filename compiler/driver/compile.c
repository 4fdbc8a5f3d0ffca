#include "driver/compile.h"

#include <string.h>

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
        gpuc_definition definition = definitions.items[i];
        const char *origin = arena_printf(&c->arena, "<-D %s>", definition.name);
        const SourceFile *source =
            sources_add_copy(&c->sources, origin, definition.value, strlen(definition.value));
        overrides[i].name = arena_printf(&c->arena, "%s", definition.name);
        overrides[i].value = parse_expression(&c->arena, &c->diags, source);
        c->bad_definition |= !overrides[i].value;
    }
    return overrides;
}

static WantedInstance parse_instance(Compilation *c, gpuc_instance instance)
{
    WantedInstance wanted = {.name = instance.function};
    for (size_t i = 0; i < instance.type_count; i++) {
        const char *text = instance.types[i];
        const SourceFile *source = sources_add_copy(&c->sources, "<type>", text, strlen(text));
        vec_push(&c->arena, &wanted.types, parse_expression(&c->arena, &c->diags, source));
        c->bad_definition |= !vec_last(&wanted.types);
    }
    return wanted;
}

static void dump_to_file(void *file, const char *text)
{
    fputs(text, file);
}

// Null unless it gets as far as the proofs.
static IrModule *check_and_prove(Compilation *c, const CheckOptions *checking,
                                 const CompileOptions *options)
{
    const Program *program = check_program(&c->arena, &c->diags, c->file, checking);
    IrModule *module =
        program && !options->only_names ? lower_program(&c->arena, &c->diags, program) : NULL;
    if (!module)
        return NULL;
    module->watch =
        (IrWatch){options->ir_dump ? dump_to_file : NULL, options->ir_dump, options->verify_ir};
    pipeline_prove(module, &c->diags);
    return module;
}

// Gives whether the checker has something new to go by.
static bool note_raced_uploads(Arena *arena, CheckOptions *checking, const IrModule *module)
{
    Spans *known = &checking->raced_uploads;
    size_t count = known->count;
    for (size_t i = 0; i < module->raced_uploads.count; i++) {
        if (!spans_hold(known, module->raced_uploads.items[i]))
            vec_push(arena, known, module->raced_uploads.items[i]);
    }
    return known->count > count;
}

// Only the proofs can tell that an array of a region has to be a reduction's target, and only the
// checker can make it one.
static IrModule *build_module(Compilation *c, const SourceFile *source,
                              const CompileOptions *options)
{
    CheckOptions checking = {parse_definitions(c, options->definitions),
                             options->definitions.count,
                             .tests = options->tests,
                             .names = options->names,
                             .for_binding = options->for_binding,
                             .instance = parse_instance(c, options->instance)};
    if (c->bad_definition)
        return NULL;
    c->file = parse_file(&c->arena, &c->diags, source);
    if (!c->file)
        return NULL;
    for (size_t parsed = c->diags.list.count;; diag_rewind(&c->diags, parsed)) {
        IrModule *module = check_and_prove(c, &checking, options);
        if (!module || !note_raced_uploads(&c->arena, &checking, module))
            return module;
    }
}

static void run_stages(void *context)
{
    const Request *request = context;
    Compilation *compilation = request->compilation;
    const CompileOptions *options = request->options;
    IrModule *module = build_module(compilation, request->source, options);
    if (!module)
        return;

    const Diagnostics *diags = &compilation->diags;
    if (options->prepare && diags->error_count == 0 && !module->violation)
        pipeline_prepare(module, options);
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

// ---- Definitions of no constant ----------------------------------------------------------------

void constant_names_add(Arena *arena, ConstantNames *constants, const AstFile *file)
{
    constants->incomplete |= !file || file->has_errors;
    for (size_t i = 0; file && i < file->statements.count; i++) {
        const AstStmt *statement = file->statements.items[i];
        if (statement->kind == AST_BINDING && statement->binding.kind == BINDING_CONST)
            vec_push(arena, &constants->names,
                     arena_printf(arena, "%s", statement->binding.name.text));
    }
}

static bool has_constant(const ConstantNames *constants, const char *name)
{
    for (size_t i = 0; i < constants->names.count; i++) {
        if (strcmp(constants->names.items[i], name) == 0)
            return true;
    }
    return false;
}

const char *constant_names_check(Arena *arena, const ConstantNames *constants,
                                 Definitions definitions)
{
    for (size_t i = 0; i < definitions.count && !constants->incomplete; i++) {
        const char *name = definitions.items[i].name;
        if (!has_constant(constants, name))
            return arena_printf(
                arena, "-D: there is no top-level `const %s`%s", name,
                suggest_word(arena, name, constants->names.items, constants->names.count));
    }
    return NULL;
}

const char *suggest_word(Arena *arena, const char *word, const char *const *known, size_t count)
{
    const char *nearest = gpuc_nearest_name(word, known, count);
    return nearest ? arena_printf(arena, "; did you mean `%s`?", nearest) : "";
}
