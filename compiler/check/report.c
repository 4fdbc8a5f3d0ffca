// Reporting mistakes, with the calls that led to them and the spelling that was probably meant.
#include <string.h>

#include "check/checker.h"

enum {
    MAX_CALL_NOTES = 3
};

// The same body may be right for other arguments, so the reader needs to see the call.
static void note_calls(Checker *c, const Specialization *function)
{
    for (int notes = 0; function && function->is_special && notes < MAX_CALL_NOTES; notes++) {
        if (!function->callable.module->is_library) {
            bool from_device = function->context != IN_HOST && !function->instance.is_kernel;
            diag_note(c->diags, c->latest, function->call, "`%s` is called %shere",
                      function->instance.name, from_device ? "from device code " : "");
        }
        function = function->caller;
    }
}

Expr *report(Checker *c, DiagCode code, Span span, const char *format, ...)
{
    const Specialization *function = c->body ? c->body->function : NULL;
    if (function && function->instance.library_call.start != 0)
        span = function->instance.library_call;

    va_list arguments;
    va_start(arguments, format);
    c->latest = diag_vreport(c->diags, code, span, format, arguments);
    va_end(arguments);
    note_calls(c, function);
    return c->error;
}

Expr *report_fix(Checker *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag_fix(c->diags, c->latest, "%s", arena_vprintf(c->arena, format, arguments));
    va_end(arguments);
    return c->error;
}

Expr *report_note(Checker *c, Span span, const char *message)
{
    if (span.start != 0)
        diag_note(c->diags, c->latest, span, "%s", message);
    return c->error;
}

const char *excerpt(const Checker *c, Span span)
{
    return sources_excerpt(c->diags->sources, span);
}

Expr *report_nearest(Checker *c, const char *word, const Spellings *candidates)
{
    const char *nearest = gpuc_nearest_name(word, candidates->items, candidates->count);
    return nearest ? report_fix(c, "did you mean `%s`?", nearest) : c->error;
}

// What a name from another language, or from another context, is called here.
static const char *habit_fix(const char *name)
{
    static const struct {
        const char *name;
        const char *fix;
    } HABITS[] = {
        {"kernel", "`kernel` exists only in a `gpu fn` and its helpers"},
        {"gpu_context", "`kernel` exists only in a `gpu fn` and its helpers"},
        {"frame", "`frame` exists only inside the passes of a `gpu frame` block"},
        {"range", "write a range as `0..n`"},
        {"len", "write `a.length()`"},
        {"True", "write `true`"},
        {"False", "write `false`"},
        {"printf", "write `println(f\"x = {x}\")`"},
        {"atan", "write `atan2(x, 1.0)`, from system.math"},
        {"asin", "write `atan2(x, sqrt(1 - x * x))`, from system.math"},
        {"acos", "write `atan2(sqrt(1 - x * x), x)`, from system.math"},
        {"lerp", "write `mix(a, b, t)`, from system.math"},
        {"mod", "write `a % b`, which has the sign of `a`"},
        {"threadIdx", "write `kernel.thread_idx`"},
        {"blockIdx", "write `kernel.block_idx`"},
        {"blockDim", "write `kernel.block_dim`"},
        {"gridDim", "write `kernel.grid_dim`"},
        {"gl_GlobalInvocationID", "write `kernel.global_idx`"},
        {"__syncthreads", "write `kernel.barrier()`"},
        {"barrier", "write `kernel.barrier()`"},
    };
    for (size_t i = 0; i < COUNT_OF(HABITS); i++) {
        if (strcmp(HABITS[i].name, name) == 0)
            return HABITS[i].fix;
    }
    return NULL;
}

static bool is_script_variable(const Checker *c, const char *name)
{
    const AstBlock *statements = &c->body->module->file->statements;
    for (size_t i = 0; i < statements->count; i++) {
        const AstStmt *stmt = statements->items[i];
        if (stmt->kind == AST_BINDING && strcmp(stmt->binding.name.text, name) == 0)
            return true;
    }
    return false;
}

static void add_symbols(Checker *c, Spellings *spellings, const Module *module)
{
    for (size_t i = 0; i < module->symbols.count; i++)
        vec_push(c->arena, spellings, module->symbols.items[i]->name.text);
}

static Spellings visible_names(Checker *c)
{
    Spellings names = {0};
    const Body *body = c->body;
    for (size_t i = 0; i < body->visible.count; i++)
        vec_push(c->arena, &names, body->visible.items[i]->variable.name);
    add_symbols(c, &names, body->module);
    for (size_t i = 0; i < body->module->imports.count; i++)
        add_symbols(c, &names, body->module->imports.items[i].module);
    builtin_spellings(c, &names);
    return names;
}

Expr *report_unknown_name(Checker *c, AstName name)
{
    // Each search reads every name in sight, which a file full of mistakes cannot afford.
    enum {
        MAX_SEARCHES = 50
    };
    if (c->const_depth > 0 && !c->body->function && is_script_variable(c, name.text)) {
        report(c, DIAG_NOT_CONSTANT, name.span, "`%s` is a variable, not a constant", name.text);
        return report_fix(c, "declare it with `const`, or use `let` here too");
    }
    report(c, DIAG_UNKNOWN_NAME, name.span, "unknown name `%s`", name.text);
    if (habit_fix(name.text))
        return report_fix(c, "%s", habit_fix(name.text));
    if (c->diags->error_count > MAX_SEARCHES)
        return c->error;

    const Symbol *math = module_own_symbol(module_library(c, "system/math"), name.text);
    if (math && !(math->function && math->function->is_private))
        return report_fix(c, "add the line `use system.math`");
    const Specialization *function = c->body->function;
    if ((!function || function->callable.function) && is_script_variable(c, name.text)) {
        return report_fix(c, function
                                 ? "a function sees constants, but not the script's variables: "
                                   "pass it as an argument"
                                 : "only constants and literals can be used here");
    }
    Spellings names = visible_names(c);
    return report_nearest(c, name.text, &names);
}
