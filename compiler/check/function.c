// Checks the body of each instance, and decides when.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

Specialization *specialization_create(Checker *c, const Callable *callable, Context context)
{
    Specialization *function = arena_new(c->arena, Specialization);
    function->instance.id = c->specializations.count;
    function->callable = *callable;
    function->context = context;
    vec_push(c->arena, &c->specializations, function);
    return function;
}

static Body body_of(Specialization *function)
{
    return (Body){.function = function,
                  .module = function->callable.module,
                  .generics = function->generics,
                  .context = function->context,
                  .widths = function->instance.widths,
                  .narrow_literals =
                      function->instance.is_kernel && function->instance.widths == WIDTHS_OF_DEVICE,
                  .next_serial = function->instance.parameters.count,
                  .block = &function->instance.body};
}

static void declare_size(Checker *c, const Generic *size)
{
    Span span = size->name.span;
    Local *local = local_declare(c, size->name, LOCAL_LET, c->types.integer);
    const Local *array = local_of(c->body->function->instance.parameters.items[size->parameter]);
    local->variable.names_size = true;
    if (size->size != RUN_TIME_SIZE)
        local->known = constant_integer(c, size->size, span);
    stmt_add_declare(c, local,
                     local->known ? local->known
                                  : expr_size(c, expr_variable(c, array, span), size->axis, span));
}

static void check_body(Checker *c, Specialization *function)
{
    Instance *instance = &function->instance;
    Body body = body_of(function);
    Body *caller = c->body;
    c->body = &body;
    function->progress = CHECKING;

    for (size_t i = 0; i < instance->parameters.count; i++) {
        if (!function->callable.formula || !instance->parameters.items[i]->is_captured)
            local_admit(c, local_of(instance->parameters.items[i]));
    }
    for (size_t i = 0; i < function->generics.count; i++) {
        if (!function->generics.items[i].type)
            declare_size(c, &function->generics.items[i]);
    }
    Block *block = function->takes_command_line ? main_declare_parameters(c) : body.block;
    bool has_result = instance->result->kind != TYPE_NONE;
    size_t errors = c->diags->error_count;
    bool reaches_end = check_block(c, &function->callable.function->body, block, has_result);
    if (reaches_end && has_result && !body.has_unparsed && c->diags->error_count == errors) {
        report(c, DIAG_BAD_SIGNATURE, instance->span, "`%s` can end without returning %s",
               instance->name, instance->result->name);
        report_fix(c, "end every path with `return`, or with the value");
    }

    function->uses_f64 = body.uses_f64;
    function->progress = CHECKED;
    c->body = caller;
}

Checkpoint checkpoint_here(const Checker *c)
{
    return (Checkpoint){c->diags->list.count, c->specializations.count};
}

void checkpoint_rewind(Checker *c, Checkpoint checkpoint)
{
    diag_rewind(c->diags, checkpoint.diagnostics);
    while (c->specializations.count > checkpoint.specializations)
        vec_pop(&c->specializations)->discarded = true;
    if (c->next_unchecked > checkpoint.specializations)
        c->next_unchecked = checkpoint.specializations;
}

// Whether a kernel uses f64 is known only once it has been checked. A helper follows its kernel.
static void check_function(Checker *c, Specialization *function)
{
    Instance *instance = &function->instance;
    Checkpoint start = checkpoint_here(c);
    check_body(c, function);
    if (function->uses_f64 && instance->widths == WIDTHS_OF_DEVICE &&
        (instance->is_kernel || !function->caller)) {
        checkpoint_rewind(c, start);
        instance->widths = WIDTHS_WITH_F64;
        instance->body = (Block){0};
        check_body(c, function);
    }
}

// A recursive call needs the space of the result before any `return` has shown it.
static void assume_result_space(Specialization *function)
{
    Instance *instance = &function->instance;
    for (size_t i = 0; i < instance->parameters.count && !function->has_result_space; i++) {
        if (instance->parameters.items[i]->space == SPACE_BUFFER)
            instance->result_space = SPACE_BUFFER;
    }
    function->has_result_space = true;
}

bool function_require(Checker *c, Specialization *function, Span call)
{
    const Instance *instance = &function->instance;
    bool is_helper = function->context != IN_HOST && !instance->is_kernel;
    bool needed_now = is_helper || type_holds_array(instance->result);
    if (function->progress == CHECKING && is_helper) {
        report(c, DIAG_IMPOSSIBLE_ON_DEVICE, call,
               "`%s` is recursive, so it cannot run on the device", instance->name);
        return reject_fix(c, "rewrite it with a loop");
    }
    if (function->progress == CHECKING && needed_now)
        assume_result_space(function);
    if (function->progress != UNCHECKED)
        return true;

    if (function->caller && (needed_now || function->generics.count > 0 ||
                             is_generic_function(function->callable.function)))
        function->chain = function->caller->chain + 1;
    if (function->chain > MAX_CALL_CHAIN || instance->id > MAX_INSTANCES) {
        report(c, DIAG_LIMIT_EXCEEDED, call,
               "calls nest more than %d deep here, or make more than %d versions of functions",
               MAX_CALL_CHAIN, MAX_INSTANCES);
        function->progress = CHECKED;
        return false;
    }
    if (needed_now)
        check_function(c, function);
    return true;
}

void functions_finish(Checker *c)
{
    for (; c->next_unchecked < c->specializations.count; c->next_unchecked++) {
        Specialization *function = c->specializations.items[c->next_unchecked];
        if (function->progress == UNCHECKED)
            check_function(c, function);
    }
}

// ---- The entry ---------------------------------------------------------------------------------

const Symbol *main_symbol(const Checker *c)
{
    const Symbol *main = module_own_symbol(c->main, "main");
    return main && main->kind == SYMBOL_FUNCTION && !main->function->gpu ? main : NULL;
}

static void call_main(Checker *c, const Symbol *main, const AstBlock *statements)
{
    if (statements->count > 0 && !c->main->file->has_errors) {
        report(c, DIAG_STATEMENT_BESIDE_MAIN, statements->items[0]->span,
               "a file with `fn main()` cannot have statements at top level");
        report_note(c, main->name.span, "`main` is here");
        report_fix(c, "move it into `main`, or make it a `const`");
    }
    stmt_add_evaluate(c, main_call(c, main->function));
}

void check_script(Checker *c)
{
    Specialization *entry = specialization_create(c, &(Callable){.module = c->main}, IN_HOST);
    entry->instance.name = "script";
    entry->instance.result = c->types.none;
    entry->progress = CHECKED;
    Body body = body_of(entry);
    Body *outer = c->body;
    c->body = &body;

    AstBlock statements = {0};
    for (size_t i = 0; i < c->main->file->statements.count; i++) {
        AstStmt *stmt = c->main->file->statements.items[i];
        if (!ast_is_const(stmt))
            vec_push(c->arena, &statements, stmt);
    }
    if (main_symbol(c))
        call_main(c, main_symbol(c), &statements);
    else
        check_statements(c, &statements, false);
    c->body = outer;
}
