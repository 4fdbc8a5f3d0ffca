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
    return !main_symbol(c) && !c->has_syntax_errors;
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

static Export export_of(Checker *c, const AstFunction *function)
{
    Export export = {function->name, .heading = heading_of(c, function)};
    bool is_generic = is_generic_function(function);
    const Specialization *used = is_generic ? NULL : instantiate(c, function);
    if (used)
        flatten(c, used, &export);
    else
        export.obstacle = is_generic ? "it is generic" : "it can run only inside a kernel";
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
            if (is_exported && !function->is_test && function->gpu == (pass == 0))
                vec_push(c->arena, &exports, export_of(c, function));
        }
    }
    return exports;
}
