// What each name in a program's own files stands for, for editors.
//
// The checker visits a function once for each way in which it is called, and stops at mistakes. The
// index covers all the text instead: generic functions that nothing calls, and statements that do
// not parse. It has the checker's types where there are any, and else those that are written.
#ifndef CHECK_NAMES_H
#define CHECK_NAMES_H

#include "check/check.h"
#include "check/type.h"

typedef enum {
    ENTITY_VARIABLE,
    ENTITY_COUNTER, // of a loop
    ENTITY_PARAMETER,
    ENTITY_SIZE,
    ENTITY_TYPE_PARAMETER,
    ENTITY_CONSTANT,
    ENTITY_FUNCTION,
    ENTITY_METHOD,
    ENTITY_TYPE,
    ENTITY_FIELD,
    ENTITY_MODULE, // also `kernel` and `kernel.warp`
} EntityKind;

typedef struct Entity Entity;
typedef VEC(Entity *) Entities;

// Whatever a name can stand for.
struct Entity {
    EntityKind kind;
    const char *name;
    Span span; // of the name that declares it: nowhere if it is built in, and empty for a file
    bool is_library;  // or built in
    bool is_callable; // and then its members are its parameters
    bool is_let;
    const char *heading; // as it would be declared, on one line; it quotes those of its parameters
    const char *help;    // for what is built in; else null
    const Type *type;    // of its value, or of its result; null if that is not known
    Entities members;    // parameters, fields, or what a module offers
    const Entity *next_form; // of a library function that has several
    Span scope;              // of a local, up to the last token of its block
    const Entity *function;  // that a local is in; null in the script
};

typedef struct {
    Span span;            // empty after a dot that no name follows
    const Entity *entity; // null if it is not known
    bool is_member;
    const Entities *choices; // for a member, all that could stand there; null if that is not known
} Occurrence;

typedef VEC(size_t) VariableNumbers;

// What the `gpu frame` blocks have chosen by name, as numbers that no rename changes by itself.
typedef struct {
    VariableNumbers pairs;
    VariableNumbers canvases;
} FrameChoices;

struct NameIndex {
    VEC(Occurrence) occurrences; // in the order of their places
    Entities locals;             // of the main file, with each after those that it may hide
    Entities globals;            // that the main file sees, with each before those that it hides
    Spans loops;                 // the header of each `forall`
    Spans clashes;               // locals that hide what they may not, in unchecked functions too
    bool has_frame_block;
    FrameChoices frames; // incomplete if there are errors
};

// The first that ends at `offset` or later; one past the last if there is none.
const Occurrence *names_from(const NameIndex *index, uint32_t offset);

// The one that holds `offset` or ends at it; null if there is none.
const Occurrence *names_at(const NameIndex *index, uint32_t offset);

// Null if there is none.
Entity *entities_find(const Entities *entities, const char *name);

#endif
