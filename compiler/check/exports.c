// A file with no `main` and no statements is a library. Nothing in it calls its `public fn`s and
// `gpu fn`s, so each is checked as a caller from outside would use it.
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"
#include "diag/comment.h"

bool exports_wanted(const Checker *c)
{
    const AstBlock *statements = &c->main->file->statements;
    for (size_t i = 0; i < statements->count; i++) {
        if (!ast_is_const(statements->items[i]))
            return false;
    }
    return !main_symbol(c) && !c->has_syntax_errors;
}

// Its arrays are buffers if it can work with those, since only then do its loops run on the device.
// An instance that was asked for by its name is told why neither way works.
static const Specialization *instantiate(Checker *c, const AstFunction *function, Generics types)
{
    const FunctionUsage on_buffers = {function->gpu ? IN_KERNEL : IN_HOST, SPACE_BUFFER, types};
    const FunctionUsage on_host = {IN_HOST, SPACE_HOST, types};
    if (function->gpu || try_usage(c, function, on_buffers) == 0)
        return check_as_used(c, function, on_buffers);
    if (try_usage(c, function, on_host) == 0)
        return check_as_used(c, function, on_host);
    return c->options.instance.name ? check_as_used(c, function, on_buffers) : NULL;
}

// The line that declares the function, up to the end of its result's type or of its parameters.
static const char *heading_of(Checker *c, const AstFunction *function)
{
    const SourceFile *file = c->main->file->source;
    Position position = sources_position(c->diags->sources, function->name.span.start);
    const char *line = file->text + file->line_starts.items[position.line - 1];
    return arena_copy(c->arena, line, strcspn(line, ":\r\n"));
}

// ---- Parameters, field by field ----------------------------------------------------------------

typedef struct {
    Instance *instance;
    VEC(const char *) size_names; // as in Export
} Flattening;

static const Symbol *symbol_of_struct(const Checker *c, const Type *type)
{
    for (size_t i = 0;; i++) {
        const Symbol *symbol = module_own_symbol(c->modules.items[i], type->name);
        if (symbol && symbol->type == type)
            return symbol;
    }
}

static Expr *renumbered(Checker *c, const Expr *size, const size_t *positions)
{
    Expr *copy = arena_copy(c->arena, size, sizeof *size);
    copy->operands = (Exprs){0};
    for (size_t i = 0; i < size->operands.count; i++)
        expr_add(c, copy, renumbered(c, expr_operand(size, i), positions));
    if (size->kind == EXPR_PARAMETER_SIZE)
        copy->size.parameter = positions[size->size.parameter];
    return copy;
}

// `positions` says which parameter each array of the function or the struct has become.
static void add_sizes(Checker *c, Flattening *f, const Generics *names, const SizeRules *rules,
                      const size_t *positions)
{
    for (size_t i = 0; i < names->count; i++) {
        const Generic *size = &names->items[i];
        if (!size->type)
            f->size_names.items[positions[size->parameter] * MAX_AXES + size->axis] =
                size->name.text;
    }
    for (size_t i = 0; i < rules->count; i++) {
        const SizeRule *rule = &rules->items[i];
        vec_push(c->arena, &f->instance->size_rules,
                 (SizeRule){positions[rule->parameter], rule->axis,
                            renumbered(c, rule->size, positions)});
    }
}

static void add_parameter(Checker *c, Flattening *f, Variable parameter)
{
    const Type *type = parameter.type;
    if (type->kind != TYPE_STRUCT || !type_holds_array(type)) {
        vec_push(c->arena, &f->instance->parameters,
                 arena_copy(c->arena, &parameter, sizeof parameter));
        for (size_t axis = 0; axis < MAX_AXES; axis++)
            vec_push(c->arena, &f->size_names, NULL);
        return;
    }
    size_t *positions = arena_array(c->arena, size_t, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++) {
        const Field *field = &type->fields.items[i];
        Variable part = parameter;
        part.name = arena_printf(c->arena, "%s.%s", parameter.name, field->name);
        part.is_field = true;
        part.is_out &= !f->instance->is_kernel || type_holds_array(field->type);
        // Nothing can push onto a gpu list, so it is as good as an array.
        bool is_gpu_list = field->type->shape.is_list && parameter.space == SPACE_BUFFER;
        part.type = is_gpu_list ? type_flat_array(&c->types, field->type->element, RUN_TIME_SIZE)
                                : field->type;
        positions[i] = f->instance->parameters.count;
        add_parameter(c, f, part);
    }
    const Symbol *structure = symbol_of_struct(c, type);
    add_sizes(c, f, &structure->size_names, &structure->size_rules, positions);
}

static void flatten(Checker *c, const Specialization *function, Export *export)
{
    const Instance *whole = &function->instance;
    Flattening f = {arena_copy(c->arena, whole, sizeof *whole), {0}};
    f.instance->parameters = (Variables){0};
    f.instance->size_rules = (SizeRules){0};
    size_t *positions = arena_array(c->arena, size_t, whole->parameters.count);
    for (size_t i = 0; i < whole->parameters.count; i++) {
        positions[i] = f.instance->parameters.count;
        add_parameter(c, &f, *whole->parameters.items[i]);
    }
    add_sizes(c, &f, &function->generics, &whole->size_rules, positions);
    export->instance = f.instance;
    export->size_names = f.size_names.items;
}

// ---- Exports -----------------------------------------------------------------------------------

static bool takes_function(const AstFunction *function)
{
    for (size_t i = 0; i < function->parameters.count; i++) {
        if (function->parameters.items[i].type->kind == AST_FUNCTION_TYPE)
            return true;
    }
    return false;
}

// Those of the wanted instance, if this is its function.
static Generics type_arguments(Checker *c, const AstFunction *function)
{
    const AstExprs *written = &c->options.instance.types;
    Generics types = {0};
    Body body;
    Body *outer = enter_module(c, &body, c->main, IN_HOST);
    for (size_t i = 0; i < written->count && i < function->type_parameters.count; i++)
        vec_push(c->arena, &types,
                 (Generic){function->type_parameters.items[i],
                           .type = resolve_type(c, written->items[i], NULL)});
    c->body = outer;
    return types;
}

static Export export_of(Checker *c, const AstFunction *function, Generics types)
{
    Position start = sources_position(c->diags->sources, function->name.span.start);
    Export export = {function->name, function, comment_above(c->arena, start),
                     .heading = heading_of(c, function)};
    export.obstacle = takes_function(function)                        ? "it takes a function"
                      : types.count < function->type_parameters.count ? "it is generic"
                                                                      : NULL;
    const Specialization *used = export.obstacle ? NULL : instantiate(c, function, types);
    if (used)
        flatten(c, used, &export);
    else if (!export.obstacle)
        export.obstacle = "it can run only inside a kernel";
    return export;
}

// A function without parameters that gives the default. False if host code cannot work it out.
static bool add_fallback(Checker *c, Exports *exports, const AstFunction *owner,
                         const AstParameter *parameter, Generics types)
{
    AstStmt *stmt = arena_new(c->arena, AstStmt);
    *stmt = (AstStmt){AST_RETURN, parameter->fallback->span, .value = parameter->fallback};
    AstFunction *function = arena_new(c->arena, AstFunction);
    *function = (AstFunction){parameter->name, owner->type_parameters, .result = parameter->type};
    vec_push(c->arena, &function->body, stmt);
    FunctionUsage usage = {IN_HOST, SPACE_HOST, types};
    const Specialization *used =
        try_usage(c, function, usage) == 0 ? check_as_used(c, function, usage) : NULL;
    if (used)
        vec_push(
            c->arena, exports,
            (Export){parameter->name, function, .is_fallback = true, .instance = &used->instance});
    return used;
}

static void add_fallbacks(Checker *c, Exports *exports, size_t position)
{
    const AstFunction *function = exports->items[position].function;
    size_t *fallbacks = arena_array(c->arena, size_t, function->parameters.count);
    exports->items[position].fallbacks = fallbacks;
    for (size_t i = 0; i < function->parameters.count; i++) {
        const AstParameter *parameter = &function->parameters.items[i];
        if (parameter->fallback &&
            add_fallback(c, exports, function, parameter, type_arguments(c, function)))
            fallbacks[i] = exports->count - 1;
    }
}

static bool is_exported(const Checker *c, const AstFunction *function)
{
    const char *wanted = c->options.instance.name;
    return (function->gpu ? !function->is_private : function->is_public) && !function->is_test &&
           (!wanted || strcmp(wanted, function->name.text) == 0);
}

// The `gpu fn`s come first, so that their kernels get their plain names.
Exports exports_check(Checker *c)
{
    Exports exports = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < c->main->file->functions.count; i++) {
            const AstFunction *function = c->main->file->functions.items[i];
            if (is_exported(c, function) && function->gpu == (pass == 0))
                vec_push(c->arena, &exports, export_of(c, function, type_arguments(c, function)));
        }
    }
    for (size_t i = 0, count = exports.count; i < count && c->options.for_binding; i++) {
        if (exports.items[i].instance)
            add_fallbacks(c, &exports, i);
    }
    return exports;
}
