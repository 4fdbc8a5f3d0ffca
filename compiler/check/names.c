// Builds the NameIndex: what the checker notes for it, and how one name is looked up.
#include <stdlib.h>
#include <string.h>

#include "check/indexer.h"
#include "check/lookup.h"
#include "check/values.h"

typedef struct NameBinding {
    Entity *local;
    struct NameBinding *hidden;
    size_t position; // in Indexer.visible
} NameBinding;

// ---- Queries -----------------------------------------------------------------------------------

const Occurrence *names_from(const NameIndex *index, uint32_t offset)
{
    size_t low = 0;
    for (size_t high = index->occurrences.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index->occurrences.items[middle].span.end < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return index->occurrences.items + low;
}

const Occurrence *names_at(const NameIndex *index, uint32_t offset)
{
    if (index->occurrences.count == 0 || vec_last(&index->occurrences).span.end < offset)
        return NULL;
    const Occurrence *found = names_from(index, offset);
    return found->span.start <= offset ? found : NULL;
}

Entity *entities_find(const Entities *entities, const char *name)
{
    for (size_t i = 0; entities && i < entities->count; i++) {
        if (strcmp(entities->items[i]->name, name) == 0)
            return entities->items[i];
    }
    return NULL;
}

// ---- While the program is checked --------------------------------------------------------------

void names_note_local(Checker *c, const Local *local)
{
    const Variable *variable = &local->variable;
    if (!c->options.names || c->body->module->is_library || variable->is_captured ||
        local->in_region || type_is_error(variable->type))
        return;
    Sightings *seen =
        map_entry(c->arena, &c->sightings, &variable->span, sizeof(Span), sizeof *seen);
    // A kernel is checked again if it turns out to use f64.
    if (seen->count > 0 && vec_last(seen).function == c->body->function)
        seen->count--;
    vec_push(c->arena, seen, (Sighting){c->body->function, local});
}

void names_note_value(Checker *c, const AstExpr *node, const Expr *value)
{
    if (c->options.names && (node->kind == AST_CALL || node->is_bracketed) &&
        !c->body->module->is_library && !is_error(value))
        *map_slot(c->arena, &c->value_types, &node, sizeof node) = (Type *)value->type;
}

// ---- Scopes ------------------------------------------------------------------------------------

// As local_admit has it.
static bool clashes(const Indexer *x, const NameBinding *binding)
{
    const Entity *local = binding->local,
                 *earlier = binding->hidden ? binding->hidden->local : NULL;
    const Symbol *global = module_own_symbol(x->c->body->module, local->name);
    if (global && global->kind == SYMBOL_CONST)
        return true;
    return earlier &&
           (earlier->kind == ENTITY_CONSTANT || local->kind == ENTITY_CONSTANT ||
            (binding->hidden->position >= x->scope_start && !(earlier->is_let && local->is_let)));
}

void index_declare(Indexer *x, Entity *local, uint32_t from)
{
    void **slot = map_slot_string(x->arena, &x->by_name, local->name);
    NameBinding *binding = arena_new(x->arena, NameBinding);
    *binding = (NameBinding){local, *slot, x->visible.count};
    *slot = binding;
    vec_push(x->arena, &x->visible, binding);
    if (clashes(x, binding))
        vec_push(x->arena, &x->index->clashes, local->span);

    local->scope.start = from;
    local->function = x->function;
    index_add(x, (AstName){local->name, local->span}, local);
    if (x->c->body->module == x->c->main && !strchr(local->name, ' '))
        vec_push(x->arena, &x->index->locals, local);
}

size_t index_open_scope(Indexer *x)
{
    size_t outer = x->scope_start;
    x->scope_start = x->visible.count;
    return outer;
}

void index_close_scope(Indexer *x, size_t outer)
{
    size_t count = x->scope_start;
    x->scope_start = outer;
    while (x->visible.count > count) {
        NameBinding *binding = vec_pop(&x->visible);
        binding->local->scope.end = x->reached;
        *map_slot_string(x->arena, &x->by_name, binding->local->name) = binding->hidden;
    }
}

Entity *index_find_local(const Indexer *x, const char *name)
{
    const NameBinding *binding = map_get_string(&x->by_name, name);
    return binding ? binding->local : NULL;
}

// ---- One name ----------------------------------------------------------------------------------

// The parser makes up some names, such as the `Array` of `[T; N]`.
static bool is_written(const Indexer *x, AstName name)
{
    size_t length = name.span.end - name.span.start;
    return strlen(name.text) == length &&
           memcmp(source_text(x->c->body->module->file->source, name.span.start), name.text,
                  length) == 0;
}

void index_add(Indexer *x, AstName name, const Entity *entity)
{
    if (is_written(x, name))
        vec_push(x->arena, &x->index->occurrences, (Occurrence){name.span, .entity = entity});
}

static bool local_serves(const Entity *local, NameRole role)
{
    switch (role) {
    case AS_CALLEE:
        return local->is_callable;
    case AS_TYPE:
        return local->kind == ENTITY_TYPE_PARAMETER;
    case AS_VALUE:
    case AS_RECEIVER:
        break;
    }
    return true;
}

static const Entity *look_up(Indexer *x, AstName name, NameRole role)
{
    Checker *c = x->c;
    const Entity *local = index_find_local(x, name.text);
    if (local && local_serves(local, role))
        return local;
    Module *module =
        role == AS_RECEIVER ? module_named(c, &(AstExpr){AST_NAME, .name = name}) : NULL;
    if (module && !module_own_symbol(c->body->module, name.text))
        return entity_of_module(x, module);
    const Entity *global = entity_of_symbol(x, module_lookup(c, c->body->module, name));
    global = global ? global : map_get_string(&x->built_ins, name.text);
    return global ? global : local;
}

static Meaning meaning_of(const Entity *entity)
{
    return (Meaning){entity, entity ? entity->type : NULL};
}

Meaning index_name(Indexer *x, AstName name, NameRole role)
{
    const Entity *entity = look_up(x, name, role);
    index_add(x, name, entity);
    return meaning_of(entity);
}

static const Entity *swizzle_of(Indexer *x, const Type *type, const char *name)
{
    const Type *compound = type && type->kind == TYPE_ARRAY ? type->element : type;
    if (!compound || !type_is_compound(compound))
        return NULL;
    const Expr *part =
        member_of(x->c, expr_create(x->c, EXPR_CURRENT, compound, (Span){0}), name, (Span){0});
    if (!part || is_error(part))
        return NULL;
    const Type *result =
        compound == type ? part->type : type_array(&x->c->types, part->type, type->shape);
    Entity *swizzle =
        entity_built_in(x, ENTITY_FIELD, arena_printf(x->arena, "%s %s", name, result->name), NULL);
    swizzle->type = result;
    return swizzle;
}

Meaning index_member(Indexer *x, Meaning receiver, AstName name)
{
    const Entities *choices = receiver.entity && receiver.entity->kind == ENTITY_MODULE
                                  ? &receiver.entity->members
                                  : entities_of_type(x, receiver.type);
    const Entity *member = entities_find(choices, name.text);
    if (!member && *name.text)
        member = swizzle_of(x, receiver.type, name.text);
    vec_push(x->arena, &x->index->occurrences, (Occurrence){name.span, member, true, choices});
    return member || receiver.type != x->c->types.none ? meaning_of(member)
                                                       : (Meaning){.type = receiver.type};
}

void index_label(Indexer *x, Meaning callee, AstName name)
{
    index_add(x, name, callee.entity ? entities_find(&callee.entity->members, name.text) : NULL);
}

// ---- The whole index ---------------------------------------------------------------------------

static void add_globals(Indexer *x, const Module *from)
{
    Checker *c = x->c;
    for (size_t i = 0; i < from->symbols.count; i++) {
        Symbol *symbol = from->symbols.items[i];
        if (module_lookup(c, c->main, symbol->name) == symbol)
            vec_push(x->arena, &x->index->globals, entity_of_symbol(x, symbol));
    }
}

static void list_globals(Indexer *x, const Entities *built_ins)
{
    const Module *main = x->c->main;
    add_globals(x, main);
    for (size_t i = 0; i < main->file->unparsed_names.count; i++) {
        Symbol *symbol = module_own_symbol(main, main->file->unparsed_names.items[i].text);
        vec_push(x->arena, &x->index->globals, entity_of_symbol(x, symbol));
    }
    for (size_t i = 0; i < main->imports.count; i++) {
        add_globals(x, main->imports.items[i].module);
        vec_push(x->arena, &x->index->globals, entity_of_module(x, main->imports.items[i].module));
    }
    vec_append(x->arena, &x->index->globals, built_ins->items, built_ins->count);
}

static int compare_occurrences(const void *left, const void *right)
{
    const Occurrence *a = left, *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    return !a->entity - !b->entity;
}

// The tree has some text twice: the middle of `a = b = c`, and a line whose indentation is wrong.
static void sort_occurrences(NameIndex *index)
{
    Occurrence *items = index->occurrences.items;
    if (!items)
        return;
    qsort(items, index->occurrences.count, sizeof *items, compare_occurrences);
    size_t kept = 1;
    for (size_t i = 1; i < index->occurrences.count; i++) {
        if (items[i].span.start != items[kept - 1].span.start)
            items[kept++] = items[i];
    }
    index->occurrences.count = kept;
}

// It is handed over whole, since the run may fail on the way.
void names_index(Checker *c, NameIndex *index)
{
    NameIndex built = {.frames = c->frames};
    Indexer indexer = {c, c->arena, .index = &built}, *x = &indexer;
    Diagnostics *heard = c->diags, unheard = {.arena = c->arena, .sources = heard->sources};
    c->diags = &unheard;
    Body body;
    Body *outer = enter_module(c, &body, c->main, IN_HOST);

    Entities built_ins = entities_built_in(x);
    for (size_t i = 0; i < built_ins.count; i++)
        *map_slot_string(c->arena, &x->built_ins, built_ins.items[i]->name) = built_ins.items[i];
    // A struct's fields are found from its type, wherever a value of it turns up.
    for (size_t i = 0; i < c->modules.count; i++) {
        const Module *module = c->modules.items[i];
        for (size_t k = 0; k < module->file->structs.count; k++)
            entity_of_symbol(x,
                             module_own_symbol(module, module->file->structs.items[k].name.text));
    }
    list_globals(x, &built_ins);
    for (size_t i = 0; i < c->modules.count; i++) {
        body.module = c->modules.items[i];
        if (!body.module->is_library)
            index_module(x);
    }
    sort_occurrences(&built);
    *index = built;
    c->body = outer;
    c->diags = heard;
}
