// The parameters of `main`, which come from the command line. They are checked as declarations at
// the start of its body, and its outputs are handed over however the body is left.
//
// A size name takes its value from the integer parameter that has the name, or else from the first
// input that uses it. One that only outputs use is open: those arrays start empty, and the name is
// settled on leaving, by the first of them.
#include <string.h>

#include "base/text.h"
#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"
#include "diag/comment.h"

struct EntryPoint {
    Checker *c;
    const AstParameters *written;
    MainParameter *parameters;
    Local **locals;       // null for an array after a report
    bool *follows_slider; // for each parameter, once the first frame loop has been met
};

static bool is_array_type(const AstExpr *type)
{
    return type->kind == AST_GENERIC && text_has_word("Array List", type->name.text);
}

// ---- Text for --help ---------------------------------------------------------------------------

// Whole, where an excerpt would be shortened.
static const char *source_of(const Checker *c, Span span)
{
    return arena_copy(c->arena, source_text(c->main->file->source, span.start),
                      span.end - span.start);
}

// ---- Types -------------------------------------------------------------------------------------

static bool check_kind(Checker *c, const AstParameter *written, const Type *type)
{
    bool is_array = type->kind == TYPE_ARRAY;
    const Type *element = is_array ? type->element : type;
    Span span = written->name.span;
    if (written->pinning == PINNED_GPU) {
        report(c, DIAG_RESIDENCY, span, "the parameters of `main` are host values");
        report_fix(c, "use it in a `gpu` region, or copy it with `gpu let`");
    } else if (type_holds_array(element) ||
               (type_holds(element, SCALAR_STRING) && type->kind != TYPE_SCALAR)) {
        report(c, DIAG_BAD_SIGNATURE, written->type->span, "`main` cannot take %s", type->name);
        report_fix(c, "it takes a String, numbers, bools, vectors and structs of them, and arrays "
                      "of those");
    } else if (written->out && !is_array) {
        report(c, DIAG_BAD_SIGNATURE, span, "only an array can be an `out` parameter of `main`");
        report_fix(c, "print the value, or use `Array<%s, 1>`", type->name);
    } else if (written->out && written->fallback) {
        report(c, DIAG_BAD_SIGNATURE, written->fallback->span,
               "an `out` parameter of `main` has no default: it starts as zeros");
    } else {
        return check_storable(c, type, SPACE_HOST, written->type->span);
    }
    return false;
}

static void describe(EntryPoint *e, size_t position)
{
    Checker *c = e->c;
    const AstParameter *written = &e->written->items[position];
    const Type *type = resolve_type(c, written->type, &(Sizes){0});
    if (!type_is_error(type) && !check_kind(c, written, type))
        type = c->types.error;
    MainParameter *parameter = &e->parameters[position];
    *parameter = (MainParameter){
        .name = written->name.text,
        .type = type,
        .is_out = written->out,
        .type_text = source_of(c, written->type->span),
        .default_text = written->fallback ? source_of(c, written->fallback->span) : NULL,
        .range = check_parameter_range(c, written, type),
    };
    bool has_sizes = type->kind == TYPE_ARRAY && !type->shape.is_list;
    for (size_t axis = 0; has_sizes && axis < type->shape.axes; axis++) {
        const AstExpr *size = ast_operand(written->type, 1 + axis);
        if (size->kind == AST_NAME && type->shape.sizes[axis] == RUN_TIME_SIZE)
            parameter->size_names[axis] = size->name.text;
    }
}

// Declares those size names of an array type that mean nothing yet: as the sizes of `array`, or as
// zero if it is null. Says whether there were any.
static bool declare_sizes(Checker *c, const AstExpr *type, const Local *array)
{
    bool declared = false;
    for (size_t axis = 0; is_array_type(type) && 1 + axis < type->operands.count; axis++) {
        const AstExpr *size = ast_operand(type, 1 + axis);
        if (size->kind != AST_NAME || scope_find(c, size->name.text))
            continue;
        const Symbol *symbol = module_lookup(c, c->main, size->name);
        if (symbol && symbol->kind == SYMBOL_CONST)
            continue;
        Expr *value = array ? expr_size(c, expr_variable(c, array, size->span), axis, size->span)
                            : constant_integer(c, 0, size->span);
        Local *named = local_declare(c, size->name, LOCAL_LET, c->types.integer);
        named->variable.names_size = true;
        stmt_add_declare(c, named, value);
        declared = true;
    }
    return declared;
}

// An array's type may use a size that a later one settles, so all are resolved ahead of loading.
static void describe_arrays(EntryPoint *e)
{
    Checker *c = e->c;
    Block unused = {0};
    Block *outer = block_enter(c, &unused);
    ScopeMark scope = scope_open(c);
    for (size_t i = 0; i < e->written->count; i++)
        declare_sizes(c, e->written->items[i].type, NULL);
    for (size_t i = 0; i < e->written->count; i++) {
        if (is_array_type(e->written->items[i].type))
            describe(e, i);
    }
    scope_close(c, scope);
    block_enter(c, outer);
}

static Sizes sizes_of(const EntryPoint *e, size_t position)
{
    Sizes sizes = {0};
    const Type *type = resolve_type(e->c, e->written->items[position].type, &sizes);
    return type_is_error(type) ? (Sizes){0} : sizes;
}

// ---- Declarations ------------------------------------------------------------------------------

static Expr *argument_builtin(const EntryPoint *e, Builtin kind, const Type *type, size_t position)
{
    Expr *expr = expr_builtin(e->c, kind, type, e->written->items[position].name.span);
    expr->builtin.argument = (uint32_t)position;
    return expr;
}

static Expr *argument_or_default(const EntryPoint *e, size_t position)
{
    Checker *c = e->c;
    const AstParameter *written = &e->written->items[position];
    const Type *type = e->parameters[position].type;
    Expr *given = argument_builtin(e, BUILTIN_ARGUMENT, type, position);
    if (!written->fallback || type_is_error(type))
        return given;
    Expr *is_given =
        argument_builtin(e, BUILTIN_ARGUMENT_GIVEN, c->types.sized[SCALAR_BOOL], position);
    Expr *fallback = coerce(c, check_in_module(c, c->main, written->fallback, type), type);
    return expr_conditional(c, written->name.span, is_given, given, fallback);
}

static Local *declare(const EntryPoint *e, size_t position, LocalKind kind, Expr *value)
{
    Local *local = local_create(e->c, e->written->items[position].name, kind, value->type);
    stmt_add_declare(e->c, local, value);
    return local;
}

// Checking an input against its size names also tells the proofs which sizes are equal.
static void declare_inputs(EntryPoint *e)
{
    Checker *c = e->c;
    for (size_t i = 0; i < e->written->count; i++) {
        const AstParameter *written = &e->written->items[i];
        if (!is_array_type(written->type) || written->out)
            continue;
        bool failed = type_is_error(e->parameters[i].type);
        Local *loaded = failed ? NULL : declare(e, i, LOCAL_LET, argument_or_default(e, i));
        e->locals[i] = loaded && !type_is_error(loaded->variable.type) ? loaded : NULL;
        declare_sizes(c, written->type, e->locals[i]);
    }
    for (size_t i = 0; i < e->written->count; i++) {
        const AstParameter *written = &e->written->items[i];
        if (!is_array_type(written->type) || written->out)
            continue;
        Expr *value = c->error;
        if (e->locals[i]) {
            Sizes sizes = sizes_of(e, i);
            value = local_move(c, e->locals[i], written->name.span);
            value = reshape(c, value, value->type, &sizes);
        }
        local_admit(c, declare(e, i, LOCAL_PARAMETER, value));
    }
}

static void declare_output(EntryPoint *e, size_t position)
{
    Checker *c = e->c;
    const AstParameter *written = &e->written->items[position];
    const Type *type = e->parameters[position].type;
    ScopeMark scope = scope_open(c);
    bool is_open = declare_sizes(c, written->type, NULL) || type->shape.is_list;
    Expr *value = c->error;
    if (!type_is_error(type)) {
        Sizes sizes = sizes_of(e, position);
        value = new_array(c, type, &sizes, written->type->span);
    }
    scope_close(c, scope);

    Local *local = declare(e, position, is_open ? LOCAL_VAR : LOCAL_PARAMETER, value);
    local->variable.is_out = !is_open;
    local_admit(c, local);
    e->locals[position] = is_error(value) ? NULL : local;
}

static void hand_over_outputs(EntryPoint *e)
{
    Checker *c = e->c;
    for (size_t i = 0; i < e->written->count; i++) {
        if (e->written->items[i].out)
            declare_sizes(c, e->written->items[i].type, e->locals[i]);
    }
    for (size_t i = 0; i < e->written->count; i++) {
        if (!e->written->items[i].out || !e->locals[i])
            continue;
        Sizes sizes = sizes_of(e, i);
        Expr *output = argument_builtin(e, BUILTIN_OUTPUT, c->types.none, i);
        Expr *array = expr_variable(c, e->locals[i], output->span);
        expr_add(c, output, reshape(c, array, array->type, &sizes));
        stmt_add_evaluate(c, output);
    }
}

Block *main_declare_parameters(Checker *c)
{
    const AstParameters *written = &c->body->function->callable.function->parameters;
    EntryPoint *e = c->body->entry = arena_new(c->arena, EntryPoint);
    *e = (EntryPoint){c, written, arena_array(c->arena, MainParameter, written->count),
                      .locals = arena_array(c->arena, Local *, written->count)};
    c->signature.parameters = e->parameters;
    c->signature.count = written->count;

    for (size_t i = 0; i < written->count; i++) {
        if (is_array_type(written->items[i].type))
            continue;
        describe(e, i);
        e->locals[i] = declare(e, i, LOCAL_PARAMETER, argument_or_default(e, i));
        local_admit(c, e->locals[i]);
    }
    describe_arrays(e);
    declare_inputs(e);
    for (size_t i = 0; i < written->count; i++) {
        if (is_array_type(written->items[i].type) && written->items[i].out)
            declare_output(e, i);
    }

    Stmt *guarded = stmt_add(c, STMT_SCOPE, c->body->function->instance.span);
    Block *outer = block_enter(c, &guarded->scope.on_leaving);
    ScopeMark scope = scope_open(c);
    hand_over_outputs(e);
    scope_close(c, scope);
    block_enter(c, outer);
    return &guarded->scope.body;
}

// One that has been used before may have sized an array, so it keeps its value.
void main_follow_sliders(Checker *c)
{
    EntryPoint *e = c->body->entry;
    if (e && !e->follows_slider) {
        e->follows_slider = arena_array(c->arena, bool, e->written->count);
        for (size_t i = 0; i < e->written->count; i++)
            e->follows_slider[i] = e->parameters[i].range.text && !e->locals[i]->is_used;
    }
    for (size_t i = 0; e && i < e->written->count; i++) {
        Span span = e->written->items[i].name.span;
        if (e->follows_slider[i])
            add_assignment(c, expr_variable(c, e->locals[i], span), argument_or_default(e, i),
                           false, span);
    }
}

const char *main_open_size_fix(const Checker *c, const char *name)
{
    if (!c->body->function || !c->body->function->takes_command_line)
        return NULL;
    for (size_t i = 0; i < c->signature.count; i++) {
        const MainParameter *parameter = &c->signature.parameters[i];
        for (size_t axis = 0; parameter->is_out && axis < MAX_AXES; axis++) {
            if (parameter->size_names[axis] && strcmp(parameter->size_names[axis], name) == 0)
                return arena_printf(
                    c->arena,
                    "no input has this size, so `%s` takes it from what is assigned "
                    "to it; write `%s.size(%zu)`",
                    parameter->name, parameter->name, axis);
        }
    }
    return NULL;
}

Expr *main_call(Checker *c, const AstFunction *function)
{
    Span span = function->name.span;
    Callable callable = {.function = function, .module = c->main};
    c->signature.comment = comment_above(c->arena, sources_position(c->diags->sources, span.start));
    if (function->type_parameters.count > 0)
        return report(c, DIAG_BAD_SIGNATURE, span, "`main` cannot be generic");
    if (function->parameters.count == 0)
        return call_with(c, &callable, (Exprs){0}, span);

    Specialization *main = specialization_create(c, &callable, IN_HOST);
    main->takes_command_line = true;
    Instance *instance = &main->instance;
    instance->name = function->name.text;
    instance->span = span;
    instance->result = function->result ? resolve_type(c, function->result, NULL) : c->types.none;
    if (function->result && type_holds_array(instance->result)) {
        report(c, DIAG_BAD_SIGNATURE, function->result->span, "`main` cannot return an array");
        report_fix(c, "make it an `out` parameter");
    }
    Expr *call = expr_create(c, EXPR_CALL, instance->result, span);
    call->callee = instance;
    return call;
}
