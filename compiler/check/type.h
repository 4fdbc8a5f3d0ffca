// The types of the source language. They are interned, so equal types are the same pointer.
//
// Every type flattens to a list of leaves, which is how the IR sees its values: a scalar is one
// leaf, a vector or struct has those of its fields, and an array has its handle and then an `int`
// for each size that is known only at run time.
#ifndef CHECK_TYPE_H
#define CHECK_TYPE_H

#include "base/limits.h"
#include "base/map.h"
#include "base/scalar.h"
#include "base/vec.h"

typedef struct Type Type;
typedef struct Callable Callable;

typedef enum {
    TYPE_ERROR, // of whatever has been reported; it silences further messages
    TYPE_NONE,  // of a call that gives nothing
    TYPE_SCALAR,
    TYPE_ATOMIC, // only as an array's element
    TYPE_VECTOR,
    TYPE_COMPLEX,
    TYPE_MATRIX, // square; its fields are its columns
    TYPE_STRUCT,
    TYPE_ARRAY,
    TYPE_FUNCTION, // a function as an argument; its fields are what it captures
    TYPE_KERNEL,   // a `gpu fn` with its arguments, before `.launch`
} TypeKind;

enum {
    RUN_TIME_SIZE = -1
};

typedef struct {
    const char *name;
    const Type *type;
    size_t first_leaf;
} Field;

typedef struct {
    size_t axes;
    int64_t sizes[MAX_AXES];
    bool is_list; // one axis of run-time size, which can grow
} Shape;

// Which widths `int` and `float` have.
typedef enum {
    WIDTHS_OF_HOST,   // 64 bits
    WIDTHS_OF_DEVICE, // 32 bits
    WIDTHS_WITH_F64,  // 32 and 64: in a kernel that uses f64, but not in its buffers
    WIDTHS_COUNT
} Widths;

static inline Widths widths_of_side(Side side)
{
    return side == SIDE_HOST ? WIDTHS_OF_HOST : WIDTHS_OF_DEVICE;
}

struct Type {
    TypeKind kind;
    const char *name;
    ScalarType widths[WIDTHS_COUNT]; // of a scalar: they differ for `int` and `float`
    const Type *element;             // of an atomic or an array, or the number of a compound
    Shape shape;
    VEC(Field) fields;
    VEC(const Type *) leaves; // a scalar type, or the array type of a handle
    bool accelerable;         // a struct with the marker
    const Callable *callable;
};

typedef struct {
    Arena *arena;
    Map interned;
    const Type *error;
    const Type *none;
    const Type *kernel;
    const Type *integer; // `int`
    const Type *real;    // `float`
    const Type *sized[SCALAR_TYPE_COUNT];
    const Type *dim3;
    const Type *frame;
} Types;

void types_init(Types *types, Arena *arena);

// The type that a built-in name without arguments stands for, or null.
const Type *type_named(const Types *types, const char *name);

const Type *type_atomic(Types *types, const Type *element);
const Type *type_vector(Types *types, const Type *element, size_t count);
const Type *type_complex(Types *types, const Type *element);
const Type *type_matrix(Types *types, const Type *element, size_t size);
const Type *type_array(Types *types, const Type *element, Shape shape);
const Type *type_flat_array(Types *types, const Type *element, int64_t size);
const Type *type_list(Types *types, const Type *element);

// The same kind of compound as `model`, of `component`s. If it is none, `component` itself.
const Type *type_like(Types *types, const Type *model, const Type *component);

// A struct or function type, distinct from all others, to which fields are then added.
Type *type_create(Types *types, TypeKind kind, const char *name);
void type_add_field(Types *types, Type *record, const char *name, const Type *type);

// Null if there is none.
const Field *type_field(const Type *type, const char *name);

// The field of a vector or struct that holds this leaf.
const Field *type_field_at(const Type *record, size_t leaf);

// The number of elements, or RUN_TIME_SIZE.
int64_t type_length(const Type *array);

// What reading an element gives: an atomic reads as its plain number.
const Type *type_element_value(const Type *array);

// Whether a value of `type` holds a scalar of this sized type, or an array, anywhere within.
bool type_holds(const Type *type, ScalarType scalar);
bool type_holds_array(const Type *type);

// The part of `type` that cannot live on the device, or null if all of it can.
const Type *type_gpu_obstacle(const Type *type);

static inline bool type_is_error(const Type *type)
{
    return type->kind == TYPE_ERROR;
}

static inline bool type_is(const Type *type, ScalarType scalar)
{
    return type->kind == TYPE_SCALAR && type->widths[WIDTHS_OF_HOST] == scalar &&
           type->widths[WIDTHS_OF_DEVICE] == scalar;
}

static inline bool type_is_integer(const Type *type)
{
    return type->kind == TYPE_SCALAR && scalar_is_integer(type->widths[WIDTHS_OF_HOST]);
}

static inline bool type_is_float(const Type *type)
{
    return type->kind == TYPE_SCALAR && scalar_is_float(type->widths[WIDTHS_OF_HOST]);
}

static inline bool type_is_number(const Type *type)
{
    return type_is_integer(type) || type_is_float(type);
}

// Whether it is `int` or `float`.
static inline bool type_is_unsized(const Type *type)
{
    return type->widths[WIDTHS_OF_HOST] != type->widths[WIDTHS_OF_DEVICE];
}

// A compound is a vector, a complex number or a matrix. Its leaves are numbers of one type.
static inline bool type_is_compound(const Type *type)
{
    return type->kind == TYPE_VECTOR || type->kind == TYPE_COMPLEX || type->kind == TYPE_MATRIX;
}

// A compound's number, or the type itself.
static inline const Type *type_component(const Type *type)
{
    return type_is_compound(type) ? type->element : type;
}

// Whether it is a compound whose `*` and functions do not go component by component.
static inline bool type_has_algebra(const Type *type)
{
    return type->kind == TYPE_COMPLEX || type->kind == TYPE_MATRIX;
}

#endif
