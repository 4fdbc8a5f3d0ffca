// Walks a module's syntax tree for the NameIndex, with the checker's rules of scope.
#include <string.h>

#include "check/indexer.h"
#include "check/lookup.h"
#include "check/values.h"

enum {
    MAX_TYPES_SHOWN = 4
};

static Meaning walk_expr(Indexer *x, const AstExpr *node, NameRole role);
static void walk_block(Indexer *x, const AstBlock *block);
static void walk_function(Indexer *x, const AstFunction *function, const Entity *entity);

static const Type *walk_value(Indexer *x, const AstExpr *node)
{
    return node ? walk_expr(x, node, AS_VALUE).type : NULL;
}

static const Type *walk_type(Indexer *x, const AstExpr *node)
{
    if (node)
        walk_expr(x, node, AS_TYPE);
    return index_written_type(x, node);
}

static Entity *entity_of_lambda(Indexer *x, const AstExpr *node)
{
    bool is_function = node && (node->kind == AST_LAMBDA || node->kind == AST_FUNCTION_TYPE);
    return is_function ? entity_of_function(x, node->lambda, x->c->body->module) : NULL;
}

// ---- Expressions -------------------------------------------------------------------------------

static Meaning walk_generic(Indexer *x, const AstExpr *node, NameRole role)
{
    Meaning meaning = index_name(x, node->name, role == AS_CALLEE ? AS_CALLEE : AS_TYPE);
    bool has_sizes = strcmp(node->name.text, "Array") == 0;
    for (size_t i = 0; i < node->operands.count; i++)
        walk_expr(x, ast_operand(node, i), has_sizes && i > 0 ? AS_VALUE : AS_TYPE);
    if (is_generic_type_name(node->name.text))
        meaning.type = index_written_type(x, node);
    return meaning;
}

static const Type *walk_call(Indexer *x, const AstExpr *node)
{
    Meaning callee = walk_expr(x, ast_operand(node, 0), AS_CALLEE);
    for (size_t i = 1; i < node->operands.count; i++) {
        const AstExpr *argument = ast_operand(node, i);
        if (argument->kind == AST_LABELLED)
            index_label(x, callee, argument->name);
        walk_value(x, argument);
    }
    return callee.type;
}

// Gives the type of one of them.
static const Type *walk_operands(Indexer *x, const AstExpr *node, size_t wanted)
{
    const Type *type = NULL;
    for (size_t i = 0; i < node->operands.count; i++) {
        const Type *operand = walk_value(x, ast_operand(node, i));
        type = i == wanted ? operand : type;
    }
    return type;
}

static Meaning walk_by_kind(Indexer *x, const AstExpr *node, NameRole role)
{
    Types *types = &x->c->types;
    Meaning meaning = {.type = types->none};
    switch (node->kind) {
    case AST_NAME:
        return index_name(x, node->name, role);
    case AST_GENERIC:
        return walk_generic(x, node, role);
    case AST_MEMBER:
        return index_member(x, walk_expr(x, ast_operand(node, 0), AS_RECEIVER), node->name);
    case AST_CALL:
        return (Meaning){.type = walk_call(x, node)};
    case AST_INDEX:
        return (Meaning){.type = index_element_type(x, walk_operands(x, node, 0))};
    case AST_CONDITIONAL:
        return (Meaning){.type = walk_operands(x, node, 1)};
    case AST_CAST:
        walk_value(x, ast_operand(node, 0));
        return (Meaning){.type = walk_type(x, ast_operand(node, 1))};
    case AST_ARRAY:
        meaning.type = walk_operands(x, node, 0);
        if (meaning.type && meaning.type != types->none)
            meaning.type = type_flat_array(types, meaning.type, (int64_t)node->operands.count);
        break;
    case AST_LAMBDA:
    case AST_FUNCTION_TYPE:
        walk_function(x, node->lambda, entity_of_lambda(x, node));
        break;
    case AST_INTEGER:
        return (Meaning){.type = types->integer};
    case AST_BOOL:
        return (Meaning){.type = types->sized[SCALAR_BOOL]};
    case AST_STRING:
    case AST_FORMAT:
        walk_operands(x, node, 0);
        return (Meaning){.type = types->sized[SCALAR_STRING]};
    case AST_FLOAT:
    case AST_HOLE:
    case AST_UNARY:
    case AST_BINARY:
    case AST_RANGE:
    case AST_LABELLED:
        walk_operands(x, node, 0);
        break;
    }
    return meaning;
}

static Meaning walk_expr(Indexer *x, const AstExpr *node, NameRole role)
{
    Meaning meaning = walk_by_kind(x, node, role);
    if (node->kind == AST_CALL || node->is_bracketed) {
        const Type *checked = map_get(&x->c->value_types, &node, sizeof node);
        meaning.type = checked ? checked : meaning.type;
    }
    x->reached = node->span.end > x->reached ? node->span.end : x->reached;
    return meaning;
}

// ---- Locals ------------------------------------------------------------------------------------

// Gives the local the type that the checker found, if it came there. The text has that of each
// instance of the function.
static const char *take_checked_types(Indexer *x, Entity *local)
{
    const Sightings *seen = map_get(&x->c->sightings, &local->span, sizeof(Span));
    const Type *shown[MAX_TYPES_SHOWN];
    size_t count = 0;
    Text names = {0};
    for (size_t i = 0; seen && i < seen->count && count < MAX_TYPES_SHOWN; i++) {
        const Type *type = seen->items[i].local->variable.type;
        bool is_new = !seen->items[i].function->discarded && type->kind != TYPE_FUNCTION;
        for (size_t k = 0; k < count; k++)
            is_new &= shown[k] != type;
        if (!is_new)
            continue;
        text_printf(x->arena, &names, "%s%s", count > 0 ? " | " : "", type->name);
        shown[count++] = type;
    }
    if (count > 0)
        local->type = shown[0];
    bool is_known = local->type && local->type != x->c->types.none;
    return count > 0 ? text_string(&names) : is_known ? local->type->name : "";
}

static void make_callable(Entity *local, const Entity *function)
{
    local->is_callable = true;
    local->members = function->members;
    local->type = function->type;
}

static void walk_binding(Indexer *x, const AstStmt *stmt)
{
    static const char *const KEYWORDS[] = {[BINDING_LET] = "let",
                                           [BINDING_VAR] = "var",
                                           [BINDING_CONST] = "const",
                                           [BINDING_SHARED] = "shared"};
    const AstBinding *binding = &stmt->binding;
    const Type *written = walk_type(x, binding->type), *given = walk_value(x, binding->value);
    Entity *local = entity_create(x, ast_is_const(stmt) ? ENTITY_CONSTANT : ENTITY_VARIABLE,
                                  binding->name, NULL);
    local->is_let = binding->kind == BINDING_LET;
    local->type = binding->type ? written : given;
    const char *type = take_checked_types(x, local);
    if (binding->type)
        type = excerpt(x->c, binding->type->span);
    const Entity *lambda = entity_of_lambda(x, binding->value);
    if (lambda) {
        make_callable(local, lambda);
        type = lambda->heading;
    }
    local->heading = arena_printf(x->arena, "%s%s %s%s%s", binding->gpu ? "gpu " : "",
                                  KEYWORDS[binding->kind], local->name, *type ? " " : "", type);
    index_declare(x, local, stmt->span.end);
}

static void walk_loop(Indexer *x, const AstStmt *stmt)
{
    const Type *type = x->c->types.integer;
    for (size_t i = 0; i < stmt->loop.ranges.count; i++) {
        const AstExpr *range = stmt->loop.ranges.items[i];
        const Type *whole = walk_value(x, range);
        if (range->kind != AST_RANGE)
            type = whole == x->c->types.frame ? whole : index_element_type(x, whole);
    }
    if (stmt->kind == AST_FORALL)
        vec_push(x->arena, &x->index->loops, stmt->span);
    size_t outer = index_open_scope(x);
    for (size_t i = 0; i < stmt->loop.variables.count; i++) {
        Entity *counter = entity_create(x, ENTITY_COUNTER, stmt->loop.variables.items[i], NULL);
        counter->type = type;
        const char *shown = take_checked_types(x, counter);
        counter->heading =
            arena_printf(x->arena, "%s%s%s", counter->name, *shown ? " " : "", shown);
        index_declare(x, counter, stmt->span.end);
    }
    walk_block(x, &stmt->body);
    index_close_scope(x, outer);
}

// ---- Statements --------------------------------------------------------------------------------

static void walk_stmt(Indexer *x, const AstStmt *stmt)
{
    if (stmt->kind == AST_UNPARSED) {
        index_unparsed(x, stmt->unparsed);
        return;
    }
    x->reached = stmt->span.end > x->reached ? stmt->span.end : x->reached;
    x->index->has_frame_block |= stmt->kind == AST_FRAME;
    if (stmt->kind == AST_BINDING)
        walk_binding(x, stmt);
    if (stmt->kind == AST_ASSIGN)
        walk_value(x, stmt->assign.target);
    if (stmt->kind != AST_DO_WHILE)
        walk_value(x, stmt->value);
    if (stmt->kind == AST_FOR || stmt->kind == AST_FORALL)
        walk_loop(x, stmt);
    else
        walk_block(x, &stmt->body);
    if (stmt->kind == AST_DO_WHILE)
        walk_value(x, stmt->value);
    if (stmt->kind == AST_IF)
        walk_block(x, &stmt->otherwise);
}

static void walk_block(Indexer *x, const AstBlock *block)
{
    size_t outer = index_open_scope(x);
    for (size_t i = 0; i < block->count; i++)
        walk_stmt(x, block->items[i]);
    index_close_scope(x, outer);
}

// ---- Declarations ------------------------------------------------------------------------------

// A size that names nothing yet declares a size name.
static void declare_sizes(Indexer *x, const AstExpr *type)
{
    if (!type || type->kind != AST_GENERIC || strcmp(type->name.text, "Array") != 0)
        return;
    for (size_t i = 1; i < type->operands.count; i++) {
        const AstExpr *size = ast_operand(type, i);
        if (size->kind != AST_NAME || index_find_local(x, size->name.text))
            continue;
        const Symbol *symbol = symbol_of(x->c, size);
        if (symbol && (symbol->kind == SYMBOL_CONST || is_unparsed(symbol)))
            continue;
        Entity *entity = entity_create(x, ENTITY_SIZE, size->name,
                                       arena_printf(x->arena, "%s int", size->name.text));
        entity->type = x->c->types.integer;
        index_declare(x, entity, size->span.end);
    }
}

// It has a float's widths, so that it can be the number of a vector.
static void declare_type_parameter(Indexer *x, AstName name)
{
    Type *type = arena_copy(x->arena, x->c->types.real, sizeof *type);
    type->name = name.text;
    Entity *entity = entity_create(x, ENTITY_TYPE_PARAMETER, name, name.text);
    entity->type = type;
    index_declare(x, entity, name.span.end);
}

static void walk_function(Indexer *x, const AstFunction *function, const Entity *entity)
{
    const AstParameters *parameters = &function->parameters;
    size_t outer = index_open_scope(x);
    // Only in `main` does a default value see other parameters.
    bool is_main = function->name.text && strcmp(function->name.text, "main") == 0;
    for (size_t i = 0; !is_main && i < parameters->count; i++)
        walk_value(x, parameters->items[i].fallback);
    for (size_t i = 0; i < function->type_parameters.count; i++)
        declare_type_parameter(x, function->type_parameters.items[i]);
    for (size_t i = 0; i < parameters->count; i++) {
        if (parameters->items[i].name.text)
            index_declare(x, entity->members.items[i], parameters->items[i].name.span.end);
    }
    for (size_t i = 0; i < parameters->count; i++)
        declare_sizes(x, parameters->items[i].type);
    declare_sizes(x, function->result);

    for (size_t i = 0; i < parameters->count; i++) {
        Entity *parameter = entity->members.items[i];
        parameter->type = walk_type(x, parameters->items[i].type);
        take_checked_types(x, parameter);
        const Entity *taken = entity_of_lambda(x, parameters->items[i].type);
        if (taken)
            make_callable(parameter, taken);
        walk_value(x, parameters->items[i].range);
        if (is_main)
            walk_value(x, parameters->items[i].fallback);
    }
    walk_type(x, function->result);
    walk_block(x, &function->body);
    index_close_scope(x, outer);
}

static void walk_struct(Indexer *x, const AstStruct *structure)
{
    Symbol *symbol = module_own_symbol(x->c->body->module, structure->name.text);
    if (symbol->structure != structure)
        return; // it is defined twice
    const Entity *entity = x->function = entity_of_symbol(x, symbol);
    index_add(x, structure->name, entity);
    for (size_t i = 0; i < structure->fields.count; i++) {
        index_add(x, structure->fields.items[i].name, entity->members.items[i]);
        walk_value(x, structure->fields.items[i].fallback);
    }
    for (size_t i = 0; i < structure->fields.count; i++) {
        declare_sizes(x, structure->fields.items[i].type);
        walk_type(x, structure->fields.items[i].type);
    }
    index_close_scope(x, 0);
}

static void walk_import(Indexer *x, const Import *import)
{
    const AstUse *use = import->use;
    index_add(x, vec_last(&use->path), entity_of_module(x, import->module));
    if (use->alias.text)
        index_name(x, use->alias, AS_VALUE);
    for (size_t i = 0; i < use->only.count; i++) {
        AstName name = use->only.items[i];
        index_add(x, name, entity_of_symbol(x, module_own_symbol(import->module, name.text)));
    }
}

void index_module(Indexer *x)
{
    Module *module = x->c->body->module;
    const AstFile *file = module->file;
    for (size_t i = 0; i < module->imports.count; i++)
        walk_import(x, &module->imports.items[i]);
    for (size_t i = 0; i < file->structs.count; i++) {
        x->reached = 0;
        walk_struct(x, &file->structs.items[i]);
    }
    for (size_t i = 0; i < file->functions.count; i++) {
        const AstFunction *function = file->functions.items[i];
        x->reached = 0;
        x->function = entity_of_function(x, function, module);
        index_add(x, function->name, x->function);
        walk_function(x, function, x->function);
    }
    x->function = NULL;
    for (size_t i = 0; i < file->statements.count; i++) {
        const AstStmt *stmt = file->statements.items[i];
        if (ast_is_const(stmt)) {
            index_name(x, stmt->binding.name, AS_VALUE);
            walk_type(x, stmt->binding.type);
            walk_value(x, stmt->binding.value);
        }
    }
    x->reached = 0;
    for (size_t i = 0; i < file->statements.count; i++) {
        if (!ast_is_const(file->statements.items[i]))
            walk_stmt(x, file->statements.items[i]);
    }
    x->reached = file->source->base + file->source->length;
    index_close_scope(x, 0);
}
