// Checks a whole program: what runs, and then the functions that nothing calls.
#include "check/calls.h"
#include "check/lookup.h"

static const FunctionUsage USAGES[] = {
    {IN_HOST, .arrays = SPACE_HOST},
    {IN_HOST, .arrays = SPACE_BUFFER},
    {IN_KERNEL, .arrays = SPACE_BUFFER},
    {IN_KERNEL, .arrays = SPACE_PRIVATE},
};

static void check_declarations(Checker *c, const Module *module)
{
    for (size_t i = 0; i < module->symbols.count; i++) {
        Symbol *symbol = module->symbols.items[i];
        if (symbol->kind == SYMBOL_CONST || symbol->kind == SYMBOL_STRUCT)
            global_check(c, symbol);
    }
}

Specialization *check_as_used(Checker *c, const AstFunction *function, FunctionUsage usage)
{
    Callable callable = {.function = function, .module = c->main, .given = usage.types};
    Body body;
    Body *outer = enter_module(c, &body, c->main, IN_HOST);
    Specialization *used =
        specialize(c, &callable, usage.context, NULL, usage.arrays, function->name.span);
    c->body = outer;
    functions_finish(c);
    return used;
}

typedef struct {
    size_t errors;
    bool rejects_signature; // and so says little of the body, which may be full of mistakes
} UsageTrial;

static UsageTrial run_trial(Checker *c, const AstFunction *function, FunctionUsage usage)
{
    Diagnostics *real = c->diags;
    Diagnostics trial = {.arena = real->arena, .sources = real->sources};
    c->diags = &trial;
    Checkpoint start = checkpoint_here(c);
    check_as_used(c, function, usage);
    UsageTrial outcome = {.errors = trial.error_count};
    for (size_t i = 0; i < trial.list.count && function->body.count > 0; i++) {
        uint32_t place = trial.list.items[i]->span.start;
        outcome.rejects_signature |=
            place >= function->name.span.start && place < function->body.items[0]->span.start;
    }
    size_t reported = trial.list.count;
    if (reported > 0)
        checkpoint_rewind(c, start);
    c->diags = real;
    if (outcome.errors == 0 && reported > 0)
        check_as_used(c, function, usage);
    return outcome;
}

size_t try_usage(Checker *c, const AstFunction *function, FunctionUsage usage)
{
    return run_trial(c, function, usage).errors;
}

static bool is_likelier_meant(UsageTrial a, UsageTrial b)
{
    return a.rejects_signature == b.rejects_signature ? a.errors < b.errors : b.rejects_signature;
}

// Nothing says on which side it is meant to run, so it is wrong only if it is wrong on every one.
static void check_uncalled(Checker *c, const AstFunction *function)
{
    if (function->gpu) {
        check_as_used(c, function, (FunctionUsage){IN_KERNEL, .arrays = SPACE_BUFFER});
        return;
    }
    FunctionUsage best = USAGES[0];
    UsageTrial likeliest = {SIZE_MAX, .rejects_signature = true};
    for (size_t i = 0; i < COUNT_OF(USAGES); i++) {
        UsageTrial trial = run_trial(c, function, USAGES[i]);
        if (trial.errors == 0)
            return;
        if (is_likelier_meant(trial, likeliest)) {
            likeliest = trial;
            best = USAGES[i];
        }
    }
    check_as_used(c, function, best);
}

static void check_uncalled_functions(Checker *c)
{
    c->checks_uncalled = true;
    Map called = {0};
    size_t seen = 0;
    for (size_t i = 0; i < c->main->file->functions.count; i++) {
        for (; seen < c->specializations.count; seen++) {
            Specialization *used = c->specializations.items[seen];
            *map_slot(c->arena, &called, &used->callable.function, sizeof(void *)) = used;
        }
        const AstFunction *function = c->main->file->functions.items[i];
        if (!is_generic_function(function) && !function->is_test &&
            !map_get(&called, &function, sizeof(void *)))
            check_uncalled(c, function);
    }
}

static Checker *checker_create(Arena *arena, Diagnostics *diags)
{
    Checker *c = arena_new(arena, Checker);
    *c = (Checker){.arena = arena, .diags = diags, .error = arena_new(arena, Expr)};
    types_init(&c->types, arena);
    c->error->type = c->types.error;
    return c;
}

static const Program *complete(const Checker *c, Program *program)
{
    if (c->diags->error_count > 0)
        return NULL;
    program->signature = c->signature;
    for (size_t i = 0; i < c->specializations.count; i++)
        vec_push(c->arena, &program->instances, &c->specializations.items[i]->instance);
    return program;
}

static const Program *check_modules(Checker *c, TestHandling tests)
{
    for (size_t i = 0; i < c->modules.count; i++)
        check_declarations(c, c->modules.items[i]);
    check_script(c);
    functions_finish(c);
    Program *program = arena_new(c->arena, Program);
    program->is_library = exports_wanted(c);
    if (program->is_library || c->options.for_binding)
        program->exports = exports_check(c);
    check_uncalled_functions(c);
    tests_check(c, program, tests);
    return complete(c, program);
}

const Program *check_program(Arena *arena, Diagnostics *diags, const AstFile *file,
                             const CheckOptions *options)
{
    Checker *c = checker_create(arena, diags);
    c->options = *options;

    // After a module fails to load, every name from it would be a further mistake.
    module_create(c, file, false);
    const Program *program = c->has_missing_module ? NULL : check_modules(c, options->tests);
    if (options->names)
        names_index(c, options->names);
    return program;
}

const Program *check_library_program(Arena *arena, Diagnostics *diags, const char *path)
{
    Checker *c = checker_create(arena, diags);
    module_library(c, path);
    return diags->error_count > 0 ? NULL : check_modules(c, TESTS_DROPPED);
}

const Program *check_library_function(Arena *arena, Diagnostics *diags, const char *path,
                                      const char *name, ScalarType type, bool is_native)
{
    Checker *c = checker_create(arena, diags);
    c->is_native = is_native;
    Module *module = module_library(c, path);
    const Symbol *symbol = module_own_symbol(module, name);
    if (!symbol)
        return NULL;
    Callable callable = callable_of(symbol);
    vec_push(arena, &callable.given,
             (Generic){symbol->function->type_parameters.items[0], .type = c->types.sized[type]});
    Body body;
    enter_module(c, &body, module, IN_FORALL);
    specialize(c, &callable, IN_FORALL, NULL, SPACE_PRIVATE, (Span){0});
    functions_finish(c);
    c->body = NULL;
    return complete(c, arena_new(arena, Program));
}
