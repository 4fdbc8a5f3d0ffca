// What the files that build a NameIndex share.
#ifndef CHECK_INDEXER_H
#define CHECK_INDEXER_H

#include "check/checker.h"
#include "check/names.h"

typedef struct {
    Checker *c;
    Arena *arena;
    NameIndex *index;
    Map entities;  // by what they are made from: a Symbol, an AstFunction or a Module
    Map members;   // as Entities, by Type
    Map built_ins; // by name
    Map by_name;   // the innermost Binding of each local name
    VEC(struct NameBinding *) visible;
    size_t scope_start;     // how many of them are outside the innermost scope
    const Entity *function; // null in the script
    uint32_t reached;       // the end of the last token that the walk has passed
} Indexer;

// What is known of an expression. The type `none` says only that it is no struct of the program's.
typedef struct {
    const Entity *entity; // if it is a name
    const Type *type;
} Meaning;

typedef enum {
    AS_VALUE,
    AS_CALLEE,
    AS_TYPE,
    AS_RECEIVER, // of a dot
} NameRole;

// ---- names.c -----------------------------------------------------------------------------------

void index_add(Indexer *x, AstName name, const Entity *entity);

// Each of these adds the name, as what it stands for here.
Meaning index_name(Indexer *x, AstName name, NameRole role);
Meaning index_member(Indexer *x, Meaning receiver, AstName name);
void index_label(Indexer *x, Meaning callee, AstName name);
void index_declare(Indexer *x, Entity *local, uint32_t from);

// The first gives what the second takes.
size_t index_open_scope(Indexer *x);
void index_close_scope(Indexer *x, size_t outer);
Entity *index_find_local(const Indexer *x, const char *name);

// ---- name_walk.c and name_tokens.c -------------------------------------------------------------

// For the module of the checker's current Body.
void index_module(Indexer *x);
void index_unparsed(Indexer *x, const AstUnparsed *unparsed);

// ---- entities.c --------------------------------------------------------------------------------

Entity *entity_create(Indexer *x, EntityKind kind, AstName name, const char *heading);
Entity *entity_of_symbol(Indexer *x, Symbol *symbol); // null for null
Entity *entity_of_function(Indexer *x, const AstFunction *function, Module *module);
Entity *entity_of_module(Indexer *x, Module *module);

// Null if the type is not known.
const Entities *entities_of_type(Indexer *x, const Type *type);

// These give null for null, and for what they cannot tell.
const Type *index_written_type(Indexer *x, const AstExpr *node);
const Type *index_element_type(const Indexer *x, const Type *type);

// ---- built_in_help.c ---------------------------------------------------------------------------

// From a heading such as `swap(a, b)`.
Entity *entity_built_in(Indexer *x, EntityKind kind, const char *heading, const char *help);

// The types, functions and objects that need no `use`.
Entities entities_built_in(Indexer *x);
void entities_add_methods(Indexer *x, Entities *members, const Type *type);

#endif
