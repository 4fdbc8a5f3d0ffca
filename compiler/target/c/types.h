// The C types of a library's header. A struct has the layout that the language gives its elements.
#ifndef TARGET_C_TYPES_H
#define TARGET_C_TYPES_H

#include "check/type.h"
#include "target/c/writer.h"

typedef struct {
    CWriter *w;
    Listing *header; // receives each definition when it is first needed
    Map known;
} CTypes;

// Of a number, a vector or a struct of them.
const char *c_value_type(CTypes *types, const Type *type, Side side);

// The same as an array's element.
const char *c_element_type(CTypes *types, const Type *type, Side side);

// An expression for the gpuc_element of a buffer of them.
const char *c_buffer_element(CTypes *types, const Type *type, const IrArrayType *array);

// What follows a value of the type to reach one of its leaves: nothing, or such as `.speed.x`.
const char *c_leaf_path(Arena *arena, const Type *type, size_t leaf);

#endif
