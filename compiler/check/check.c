// Checks a whole program: what runs, and then the functions that nothing calls.
#include "check/checker.h"

static const FunctionUsage USAGES[] = {
    {IN_HOST, SPACE_HOST},
    {IN_HOST, SPACE_BUFFER},
    {IN_KERNEL, SPACE_BUFFER},
    {IN_KERNEL, SPACE_PRIVATE},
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
    Callable callable = {.function = function, .module = c->main};
    Body body;
    Body *outer = enter_module(c, &body, c->main, IN_HOST);
    Specialization *used =
        specialize(c, &callable, usage.context, NULL, usage.arrays, function->name.span);
    c->body = outer;
    functions_finish(c);
    return used;
}

size_t try_usage(Checker *c, const AstFunction *function, FunctionUsage usage)
{
    Diagnostics *real = c->diags;
    Diagnostics trial = {.arena = real->arena, .sources = real->sources};
    size_t kept = c->specializations.count;
    c->diags = &trial;
    check_as_used(c, function, usage);
    c->diags = real;

    if (trial.list.count > 0) {
        while (c->specializations.count > kept)
            vec_pop(&c->specializations)->discarded = true;
        c->next_unchecked = kept;
    }
    if (trial.error_count == 0 && trial.list.count > 0)
        check_as_used(c, function, usage);
    return trial.error_count;
}

// Nothing says on which side it is meant to run, so it is wrong only if it is wrong on every one.
static void check_uncalled(Checker *c, const AstFunction *function)
{
    if (function->gpu) {
        check_as_used(c, function, (FunctionUsage){IN_KERNEL, SPACE_BUFFER});
        return;
    }
    FunctionUsage best = USAGES[0];
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(USAGES); i++) {
        size_t errors = try_usage(c, function, USAGES[i]);
        if (errors == 0)
            return;
        if (errors < fewest) {
            fewest = errors;
            best = USAGES[i];
        }
    }
    check_as_used(c, function, best);
}

static void check_uncalled_functions(Checker *c)
{
    Map called = {0};
    size_t seen = 0;
    for (size_t i = 0; i < c->main->file->functions.count; i++) {
        for (; seen < c->specializations.count; seen++) {
            Specialization *used = c->specializations.items[seen];
            *map_slot(c->arena, &called, &used->callable.function, sizeof(void *)) = used;
        }
        const AstFunction *function = c->main->file->functions.items[i];
        if (function->type_parameters.count == 0 && !map_get(&called, &function, sizeof(void *)))
            check_uncalled(c, function);
    }
}

const Program *check_program(Arena *arena, Diagnostics *diags, const AstFile *file,
                             const ConstOverride *overrides, size_t override_count)
{
    Checker checker = {
        .arena = arena, .diags = diags, .overrides = overrides, .override_count = override_count};
    Checker *c = &checker;
    types_init(&c->types, arena);
    c->error = arena_new(arena, Expr);
    c->error->type = c->types.error;

    // After a module fails to load, every name from it would be a further mistake.
    module_create(c, file, false);
    if (c->has_missing_module)
        return NULL;
    for (size_t i = 0; i < c->modules.count; i++)
        check_declarations(c, c->modules.items[i]);
    check_script(c);
    functions_finish(c);
    Program *program = arena_new(arena, Program);
    program->is_library = exports_wanted(c);
    if (program->is_library)
        program->exports = exports_check(c);
    check_uncalled_functions(c);
    if (diags->error_count > 0)
        return NULL;

    program->signature = c->signature;
    for (size_t i = 0; i < c->specializations.count; i++)
        vec_push(arena, &program->instances, &c->specializations.items[i]->instance);
    return program;
}
