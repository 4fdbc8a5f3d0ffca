#include "check/type.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "gpuc_frames.h"

Type *type_create(Types *types, TypeKind kind, const char *name)
{
    Type *type = arena_new(types->arena, Type);
    type->kind = kind;
    type->name = name;
    return type;
}

static const Type *create_scalar(Types *types, const char *name, ScalarType host, ScalarType device)
{
    Type *type = type_create(types, TYPE_SCALAR, name);
    type->widths[WIDTHS_OF_HOST] = host;
    type->widths[WIDTHS_OF_DEVICE] = device;
    type->widths[WIDTHS_WITH_F64] = scalar_is_float(host) ? host : device;
    vec_push(types->arena, &type->leaves, type);
    return type;
}

void type_add_field(Types *types, Type *record, const char *name, const Type *type)
{
    vec_push(types->arena, &record->fields, (Field){name, type, record->leaves.count});
    for (size_t i = 0; i < type->leaves.count; i++)
        vec_push(types->arena, &record->leaves, type->leaves.items[i]);
}

static void add_components(Types *types, Type *record, const Type *element, size_t count)
{
    static const char *const NAMES[] = {"x", "y", "z", "w"};
    for (size_t i = 0; i < count && i < COUNT_OF(NAMES); i++)
        type_add_field(types, record, NAMES[i], element);
}

// Its leaves are in the order of gpuc_frame_field.
static const Type *create_frame(Types *types)
{
    Type *keys = type_create(types, TYPE_STRUCT, "Keys");
#define X(unused, name, text) type_add_field(types, keys, text, types->sized[SCALAR_BOOL]);
    GPUC_KEYS(X, )
#undef X
    Type *frame = type_create(types, TYPE_STRUCT, "Frame");
#define X(name, text, type)            \
    type_add_field(types, frame, text, \
                   SCALAR_##type == SCALAR_I64 ? types->integer : types->sized[SCALAR_##type]);
    GPUC_FRAME_PLAIN_FIELDS(X)
#undef X
    type_add_field(types, frame, "keys", keys);
    type_add_field(types, frame, "pressed", keys);
    return frame;
}

void types_init(Types *types, Arena *arena)
{
    types->arena = arena;
    types->error = type_create(types, TYPE_ERROR, "an unknown type");
    types->none = type_create(types, TYPE_NONE, "no value");
    types->kernel = type_create(types, TYPE_KERNEL, "Kernel");
    types->integer = create_scalar(types, "int", SCALAR_I64, SCALAR_I32);
    types->real = create_scalar(types, "float", SCALAR_F64, SCALAR_F32);
    for (ScalarType scalar = 0; (int)scalar < SCALAR_TYPE_COUNT; scalar++)
        types->sized[scalar] = create_scalar(types, scalar_name(scalar), scalar, scalar);

    Type *dim3 = type_create(types, TYPE_STRUCT, "Dim3");
    add_components(types, dim3, types->integer, MAX_FORALL_AXES);
    types->dim3 = dim3;
    types->frame = create_frame(types);
}

const Type *type_named(const Types *types, const char *name)
{
    const Type *others[] = {types->integer, types->real, types->dim3, types->frame,
                            type_field(types->frame, "keys")->type};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (strcmp(others[i]->name, name) == 0)
            return others[i];
    }
    for (size_t i = 0; i < SCALAR_TYPE_COUNT; i++) {
        if (strcmp(types->sized[i]->name, name) == 0)
            return types->sized[i];
    }
    return NULL;
}

// The one type with these parts. It has no name if it is new.
static Type *intern(Types *types, TypeKind kind, const Type *element, Shape shape)
{
    int64_t key[3 + MAX_AXES] = {kind, (int64_t)(intptr_t)element, shape.is_list};
    memcpy(key + 3, shape.sizes, shape.axes * sizeof(int64_t));
    void **slot = map_slot(types->arena, &types->interned, key, (3 + shape.axes) * sizeof(int64_t));
    if (!*slot) {
        Type *type = type_create(types, kind, NULL);
        type->element = element;
        type->shape = shape;
        *slot = type;
    }
    return *slot;
}

const Type *type_atomic(Types *types, const Type *element)
{
    Type *type = intern(types, TYPE_ATOMIC, element, (Shape){0});
    if (!type->name) {
        type->name = arena_printf(types->arena, "Atomic<%s>", element->name);
        vec_push(types->arena, &type->leaves, element);
    }
    return type;
}

const Type *type_vector(Types *types, const Type *element, size_t count)
{
    Type *type = intern(types, TYPE_VECTOR, element, (Shape){1, {(int64_t)count}, false});
    if (!type->name) {
        type->name = arena_printf(types->arena, "Vec%zu<%s>", count, element->name);
        add_components(types, type, element, count);
    }
    return type;
}

const Type *type_complex(Types *types, const Type *element)
{
    Type *type = intern(types, TYPE_COMPLEX, element, (Shape){0});
    if (!type->name) {
        type->name = arena_printf(types->arena, "Complex<%s>", element->name);
        type_add_field(types, type, "re", element);
        type_add_field(types, type, "im", element);
    }
    return type;
}

const Type *type_matrix(Types *types, const Type *element, size_t size)
{
    Type *type = intern(types, TYPE_MATRIX, element, (Shape){1, {(int64_t)size}, false});
    if (!type->name) {
        type->name = arena_printf(types->arena, "Mat%zu<%s>", size, element->name);
        add_components(types, type, type_vector(types, element, size), size);
    }
    return type;
}

const Type *type_like(Types *types, const Type *model, const Type *component)
{
    return model->kind == TYPE_VECTOR    ? type_vector(types, component, model->fields.count)
           : model->kind == TYPE_MATRIX  ? type_matrix(types, component, model->fields.count)
           : model->kind == TYPE_COMPLEX ? type_complex(types, component)
                                         : component;
}

const Type *type_array(Types *types, const Type *element, Shape shape)
{
    Type *type = intern(types, TYPE_ARRAY, element, shape);
    if (type->name)
        return type;
    Text name = {0};
    text_printf(types->arena, &name, "%s<%s", shape.is_list ? "List" : "Array", element->name);
    vec_push(types->arena, &type->leaves, type);
    for (size_t axis = 0; axis < shape.axes; axis++) {
        if (shape.sizes[axis] != RUN_TIME_SIZE) {
            text_printf(types->arena, &name, ", %" PRId64, shape.sizes[axis]);
            continue;
        }
        text_printf(types->arena, &name, "%s", shape.is_list ? "" : ", ?");
        vec_push(types->arena, &type->leaves, types->integer);
    }
    text_printf(types->arena, &name, ">");
    type->name = text_string(&name);
    return type;
}

const Type *type_flat_array(Types *types, const Type *element, int64_t size)
{
    return type_array(types, element, (Shape){1, {size}, false});
}

const Type *type_list(Types *types, const Type *element)
{
    return type_array(types, element, (Shape){1, {RUN_TIME_SIZE}, true});
}

const Field *type_field(const Type *type, const char *name)
{
    for (size_t i = 0; i < type->fields.count; i++) {
        if (strcmp(type->fields.items[i].name, name) == 0)
            return &type->fields.items[i];
    }
    return NULL;
}

const Field *type_field_at(const Type *record, size_t leaf)
{
    const Field *field = &vec_last(&record->fields);
    while (field->first_leaf > leaf)
        field--;
    return field;
}

int64_t type_length(const Type *array)
{
    int64_t length = 1;
    for (size_t axis = 0; axis < array->shape.axes; axis++) {
        if (array->shape.sizes[axis] == RUN_TIME_SIZE)
            return RUN_TIME_SIZE;
        length *= array->shape.sizes[axis];
    }
    return length;
}

const Type *type_element_value(const Type *array)
{
    return array->element->kind == TYPE_ATOMIC ? array->element->element : array->element;
}

bool type_holds(const Type *type, ScalarType scalar)
{
    for (size_t i = 0; i < type->leaves.count; i++) {
        const Type *leaf = type->leaves.items[i];
        if (leaf->kind == TYPE_ARRAY ? type_holds(leaf->element, scalar) : type_is(leaf, scalar))
            return true;
    }
    return false;
}

bool type_holds_array(const Type *type)
{
    for (size_t i = 0; i < type->leaves.count; i++) {
        if (type->leaves.items[i]->kind == TYPE_ARRAY)
            return true;
    }
    return false;
}

const Type *type_gpu_obstacle(const Type *type)
{
    switch (type->kind) {
    case TYPE_ERROR:
    case TYPE_ATOMIC:
    case TYPE_VECTOR:
    case TYPE_COMPLEX:
    case TYPE_MATRIX:
        return NULL;
    case TYPE_SCALAR:
        return type_is_number(type) ? NULL : type;
    case TYPE_STRUCT:
        return type->accelerable ? NULL : type;
    case TYPE_ARRAY:
        return type_gpu_obstacle(type->element);
    case TYPE_NONE:
    case TYPE_FUNCTION:
    case TYPE_KERNEL:
        break;
    }
    return type;
}
