// The entities of a NameIndex that are not local, each made when a name first needs it.
#include <inttypes.h>
#include <string.h>

#include "check/calls.h"
#include "check/indexer.h"
#include "check/lookup.h"
#include "check/values.h"

Entity *entity_create(Indexer *x, EntityKind kind, AstName name, const char *heading)
{
    Entity *entity = arena_new(x->arena, Entity);
    *entity =
        (Entity){kind, name.text, name.span, x->c->body->module->is_library, .heading = heading};
    return entity;
}

static Entity *remember(Indexer *x, const void *origin, Entity *entity)
{
    *map_slot(x->arena, &x->entities, &origin, sizeof origin) = entity;
    return entity;
}

static Entity *recall(const Indexer *x, const void *origin)
{
    return map_get(&x->entities, &origin, sizeof origin);
}

// ---- Types -------------------------------------------------------------------------------------

static const Type *unless_error(const Type *type)
{
    return type && !type_is_error(type) ? type : NULL;
}

// Only a run can tell most sizes, and no name's meaning depends on one.
static const Type *written_generic(Indexer *x, const AstExpr *node)
{
    Types *types = &x->c->types;
    const char *name = node->name.text;
    const Type *element = index_written_type(x, ast_operand(node, 0));
    if (!element || !is_generic_type_name(name))
        return NULL;
    if (is_compound_name(name))
        return unless_error(compound_type(x->c, name, element, node->span));
    if (strcmp(name, "Atomic") == 0)
        return type_atomic(types, element);
    if (strcmp(name, "List") == 0)
        return type_list(types, element);
    Shape shape = {0};
    for (size_t i = 1; i < node->operands.count && shape.axes < MAX_AXES; i++)
        shape.sizes[shape.axes++] = RUN_TIME_SIZE;
    return shape.axes > 0 ? type_array(types, element, shape) : NULL;
}

const Type *index_written_type(Indexer *x, const AstExpr *node)
{
    if (!node)
        return NULL;
    if (node->kind == AST_GENERIC)
        return written_generic(x, node);
    const Entity *local = node->kind == AST_NAME ? index_find_local(x, node->name.text) : NULL;
    if (local && local->kind == ENTITY_TYPE_PARAMETER)
        return local->type;
    Symbol *symbol = symbol_of(x->c, node);
    if (symbol && symbol->kind == SYMBOL_STRUCT)
        return unless_error(struct_type(x->c, symbol));
    return node->kind == AST_NAME ? type_named(&x->c->types, node->name.text) : NULL;
}

const Type *index_element_type(const Indexer *x, const Type *type)
{
    if (type && type->kind == TYPE_ARRAY)
        return type_element_value(type);
    if (type && type_is_compound(type))
        return type->fields.items[0].type;
    return type == x->c->types.none ? type : NULL;
}

static Entities *members_of(Indexer *x, const Type *type)
{
    return map_entry(x->arena, &x->members, &type, sizeof type, sizeof(Entities));
}

const Entities *entities_of_type(Indexer *x, const Type *type)
{
    Entities *members = type ? members_of(x, type) : NULL;
    if (!members || members->count > 0 || type->kind == TYPE_FUNCTION)
        return members;
    for (size_t i = 0; i < type->fields.count; i++) {
        const Field *field = &type->fields.items[i];
        const char *heading = arena_printf(x->arena, "%s %s", field->name, field->type->name);
        vec_push(x->arena, members, entity_built_in(x, ENTITY_FIELD, heading, NULL));
        vec_last(members)->type = field->type;
    }
    entities_add_methods(x, members, type);
    return members;
}

// ---- Declarations ------------------------------------------------------------------------------

static Entity *entity_of_parameter(Indexer *x, EntityKind kind, const AstParameter *parameter)
{
    const char *name = parameter->name.text ? parameter->name.text : "";
    const char *pinning = parameter->pinning == PINNED_GPU    ? "gpu "
                          : parameter->pinning == PINNED_HOST ? "host "
                                                              : "";
    const char *heading = arena_printf(
        x->arena, "%s%s%s%s%s%s%s%s%s", name, *name ? " " : "", parameter->out ? "out " : "",
        pinning, excerpt(x->c, parameter->type->span), parameter->range ? " in " : "",
        parameter->range ? excerpt(x->c, parameter->range->span) : "",
        parameter->fallback ? " = " : "",
        parameter->fallback ? excerpt(x->c, parameter->fallback->span) : "");
    return entity_create(x, kind, (AstName){name, parameter->name.span}, heading);
}

static const char *member_list(Indexer *x, const Entity *entity)
{
    Text list = {0};
    for (size_t i = 0; i < entity->members.count; i++)
        text_add_item(x->arena, &list, "%s", entity->members.items[i]->heading);
    return text_string(&list);
}

static const char *function_heading(Indexer *x, const AstFunction *function, const Entity *entity)
{
    Text generics = {0};
    for (size_t i = 0; i < function->type_parameters.count; i++)
        text_add_item(x->arena, &generics, "%s", function->type_parameters.items[i].text);
    const char *visibility = function->is_public    ? "public "
                             : function->is_private ? "private "
                                                    : "";
    return arena_printf(
        x->arena, "%s%sfn%s%s%s%s%s(%s)%s%s", visibility, function->gpu ? "gpu " : "",
        *entity->name ? " " : "", entity->name, generics.count > 0 ? "<" : "",
        text_string(&generics), generics.count > 0 ? ">" : "", member_list(x, entity),
        function->result ? " " : "", function->result ? excerpt(x->c, function->result->span) : "");
}

static const Type *result_type(Indexer *x, const AstFunction *function)
{
    if (function->gpu)
        return x->c->types.kernel;
    // The type parameters in sight are another function's.
    Map locals = x->by_name;
    if (function->name.text)
        x->by_name = (Map){0};
    const Type *type = index_written_type(x, function->result);
    x->by_name = locals;
    return type || !x->c->body->module->is_library ? type : x->c->types.none;
}

Entity *entity_of_function(Indexer *x, const AstFunction *function, Module *module)
{
    Entity *entity = recall(x, function);
    if (entity)
        return entity;
    Body body;
    Body *outer = enter_module(x->c, &body, module, IN_HOST);
    AstName name = {function->name.text ? function->name.text : "", function->name.span};
    entity = entity_create(x, ENTITY_FUNCTION, name, NULL);
    entity->is_callable = true;
    for (size_t i = 0; i < function->parameters.count; i++)
        vec_push(x->arena, &entity->members,
                 entity_of_parameter(x, ENTITY_PARAMETER, &function->parameters.items[i]));
    entity->heading = function_heading(x, function, entity);
    entity->type = result_type(x, function);
    x->c->body = outer;
    return remember(x, function, entity);
}

static Entity *entity_of_struct(Indexer *x, Symbol *symbol)
{
    const AstStruct *structure = symbol->structure;
    Entity *entity = entity_create(x, ENTITY_TYPE, symbol->name, NULL);
    entity->is_callable = true;
    entity->type = unless_error(struct_type(x->c, symbol));
    for (size_t i = 0; i < structure->fields.count; i++) {
        Entity *field = entity_of_parameter(x, ENTITY_FIELD, &structure->fields.items[i]);
        field->type = entity->type ? entity->type->fields.items[i].type : NULL;
        vec_push(x->arena, &entity->members, field);
    }
    entity->heading = arena_printf(x->arena, "struct %s%s: %s", entity->name,
                                   structure->traits.count > 0 ? " implements Accelerable" : "",
                                   member_list(x, entity));
    if (entity->type)
        *members_of(x, entity->type) = entity->members;
    return entity;
}

static Entity *entity_of_constant(Indexer *x, Symbol *symbol)
{
    global_check(x->c, symbol);
    const Expr *value = symbol->value;
    const AstExpr *written = symbol->binding->value;
    Entity *entity = entity_create(x, ENTITY_CONSTANT, symbol->name, NULL);
    entity->type = value ? unless_error(value->type) : NULL;
    Text heading = {0};
    text_printf(x->arena, &heading, "const %s%s%s = %s", entity->name, entity->type ? " " : "",
                entity->type ? entity->type->name : "", excerpt(x->c, written->span));
    if (value && value->type == x->c->types.integer && is_constant(value) &&
        !value->constant.literal)
        text_printf(x->arena, &heading, " // %" PRId64, value->constant.wide.i);
    entity->heading = text_string(&heading);
    return entity;
}

static Entity *entity_of_math(Indexer *x, const Symbol *symbol)
{
    AstParameters parameters = math_parameters(x->c, symbol);
    Text list = {0};
    for (size_t i = 0; i < parameters.count; i++)
        text_add_item(x->arena, &list, "%s", parameters.items[i].name.text);
    const char *heading = arena_printf(x->arena, "%s(%s)", symbol->name.text, text_string(&list));
    Entity *entity = entity_built_in(x, ENTITY_FUNCTION, heading, "From system.math.");
    entity->type = x->c->types.none;
    return entity;
}

// ---- Modules -----------------------------------------------------------------------------------

Entity *entity_of_module(Indexer *x, Module *module)
{
    Entity *entity = recall(x, module);
    if (entity)
        return entity;
    const SourceFile *source = module->file->source;
    const char *slash = strrchr(source->path, '/');
    const char *file = slash ? slash + 1 : source->path;
    AstName name = {arena_copy(x->arena, file, strcspn(file, ".")), {source->base, source->base}};
    entity = entity_create(x, ENTITY_MODULE, name, arena_printf(x->arena, "module %s", name.text));
    entity->is_library = module->is_library;
    for (size_t i = 0; i < module->symbols.count; i++) {
        Symbol *symbol = module_exported(module, module->symbols.items[i]->name.text);
        if (symbol)
            vec_push(x->arena, &entity->members, entity_of_symbol(x, symbol));
    }
    return remember(x, module, entity);
}

static Entity *describe_symbol(Indexer *x, Symbol *symbol)
{
    Entity *entity = NULL;
    switch (symbol->kind) {
    case SYMBOL_CONST:
        return entity_of_constant(x, symbol);
    case SYMBOL_STRUCT:
        return entity_of_struct(x, symbol);
    case SYMBOL_MATH:
        return entity_of_math(x, symbol);
    case SYMBOL_FUNCTION:
        entity = entity_of_function(x, symbol->function, symbol->module);
        entity->next_form = entity_of_symbol(x, symbol->next_form);
        break;
    case SYMBOL_MODULE:
        entity = arena_copy(x->arena, entity_of_module(x, symbol->module), sizeof *entity);
        entity->heading = arena_printf(x->arena, "%s as %s", entity->heading, symbol->name.text);
        entity->name = symbol->name.text;
        entity->span = symbol->name.span;
        entity->is_library = false;
        break;
    case SYMBOL_UNPARSED:
        entity = entity_create(x, ENTITY_FUNCTION, symbol->name, symbol->name.text);
        break;
    }
    return entity;
}

Entity *entity_of_symbol(Indexer *x, Symbol *symbol)
{
    Entity *entity = symbol ? recall(x, symbol) : NULL;
    if (entity || !symbol)
        return entity;
    Body body;
    Body *outer = enter_module(x->c, &body, symbol->module, IN_HOST);
    entity = describe_symbol(x, symbol);
    x->c->body = outer;
    return remember(x, symbol, entity);
}
