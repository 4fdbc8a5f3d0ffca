// What an editor shows for the names that have no declaration.
#include <string.h>

#include "check/calls.h"
#include "check/indexer.h"
#include "check/values.h"

typedef struct {
    const char *names;
    const char *rest; // of the heading
    const char *help;
} BuiltInHelp;

static const BuiltInHelp FUNCTIONS[] = {
    {"print println", "(text String)", "Writes to standard output."},
    {"eprint eprintln", "(text String)", "Writes to standard error."},
    {"panic", "(text String)", "Ends the run with status 1."},
    {"assert", "(condition bool, text String)", "Ends the run unless the condition holds."},
    {"assert_near", "(actual, expected, absolute, relative)",
     "Ends the run unless the two agree within a tolerance."},
    {"trace", "(text String)", "Writes a line to standard error, from device code too."},
    {"to_bits", "(x f32) u32", "The bits of a float."},
    {"from_bits", "(n u32) f32", "The float that has these bits."},
    {"swap", "(a, b)", "Exchanges two arrays of one type and size, without copying."},
    {"save", "(path String, array)", "Writes an array to a file at once."},
    {"frames", "() Frame", "After the `in` of a `for`: one iteration for each frame."},
    {"show", "(array)", "Makes the array the picture of this frame."},
    {"grad", "(f, arguments...)", "The value of `f`, and its derivatives."},
    {"is_gpu_available", "() bool", "Whether there is a device to run kernels on."},
    {"gpu_reset_telemetry", "()", "Sets the counters to zero."},
    {"gpu_uploads gpu_launches gpu_readbacks gpu_fences gpu_releases", "() int",
     "The count so far."},
    {"atomic_load", "(array, index)", "Reads an element of an array of `Atomic`."},
    {"atomic_store", "(array, index, value)", "Writes an element of an array of `Atomic`."},
    {"atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_exchange",
     "(array, index, value)", "Changes an element in one step, and gives its old value."},
    {"atomic_compare_exchange", "(array, index, expected, new)",
     "Stores `new` if the element is `expected`, and gives its old value."},
};

static const BuiltInHelp TYPES[] = {
    {"int", "", "An integer of 64 bits on the host, and of 32 checked bits on the device."},
    {"float", "", "A float of 64 bits on the host, and of 32 in a kernel without `f64`."},
    {"i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 bool String", "", NULL},
    {"Dim3", "(x, y, z)", "The size of a grid or a block."},
    {"Frame", "", "The time and the inputs of a frame."},
    {"Keys", "", "The keys of a frame."},
    {"Array", "<T, N>", "An array of one to four axes, stored row by row."},
    {"List", "<T>", "An array of one axis that can grow."},
    {"Atomic", "<T>", "An element that threads change with the atomic calls."},
    {"Vec2", "<T>(x, y)", "A vector."},
    {"Vec3", "<T>(x, y, z)", "A vector."},
    {"Vec4", "<T>(x, y, z, w)", "A vector."},
    {"Complex", "<T>(re, im)", "A complex number."},
    {"Mat2 Mat3 Mat4", "<T>", "A square matrix, by columns."},
};

static const BuiltInHelp ARRAY_METHODS[] = {
    {"length", "() int", "The number of elements."},
    {"size", "(k int) int", "The size of axis `k`."},
    {"sum mean min max", "(axis int)", "Of all the elements, or along `axis` if that is given."},
    {"argmin argmax", "(axis int)", "The index of the first least or greatest element."},
    {"fill", "(value)", "Assigns the value to every element."},
    {"reduce", "(first, f)", "`first` and all the elements, combined by `f`."},
    {"scan", "(first, f)", "For each position, `first` combined with the elements before it."},
    {"filter", "(f)", "The elements for which `f` is true, in order."},
    {"sort", "()", "A new array, in ascending order."},
    {"argsort", "()", "The positions that would sort the array."},
    {"slice", "(range)", "Reads part of a gpu array back, as a list."},
    {"contains", "(value) bool", "Whether any element equals the value."},
    {"element_at", "(index)", "The same as `a[index]`."},
    {"set", "(index, value)", "The same as `a[index] = value`."},
};

static const BuiltInHelp LIST_METHODS[] = {
    {"push", "(value)", "Adds an element at the end."},
    {"pop", "()", "Removes the last element, and gives it."},
};

static const BuiltInHelp KERNEL_MEMBERS[] = {
    {"thread_idx", " Dim3", "The thread's position in its block."},
    {"block_idx", " Dim3", "The block's position in the grid."},
    {"global_idx", " Dim3", "The thread's position in the grid."},
    {"block_dim", " Dim3", "The number of threads in a block."},
    {"grid_dim", " Dim3", "The number of blocks in the grid."},
    {"barrier", "()", "Waits for every thread of the block."},
};

static const BuiltInHelp WARP_MEMBERS[] = {
    {"size", " int", "The number of lanes."},
    {"lane_id", " int", "The thread's position in its warp."},
    {"shuffle", "(value, lane int)", "The value as another lane holds it."},
    {"shuffle_down shuffle_up shuffle_xor", "(value, distance int)",
     "The value as another lane holds it."},
    {"sum min max", "(value)", "Over the lanes that reach the call together."},
    {"any all", "(condition bool) bool", "Over the lanes that reach the call together."},
};

Entity *entity_built_in(Indexer *x, EntityKind kind, const char *heading, const char *help)
{
    AstName name = {.text = arena_copy(x->arena, heading, strcspn(heading, " <("))};
    Entity *entity = entity_create(x, kind, name, heading);
    entity->is_library = true;
    entity->help = help;
    const char *list = strchr(heading, '(');
    entity->is_callable = list;
    while (list && *list != ')' && *++list != ')') {
        list += *list == ' ';
        size_t length = strcspn(list, ",)");
        vec_push(x->arena, &entity->members,
                 entity_built_in(x, ENTITY_PARAMETER, arena_copy(x->arena, list, length), NULL));
        list += length;
    }
    // The last word may be the type of its value or of its result.
    const char *last = strrchr(heading, ' ');
    entity->type = type_named(&x->c->types, last && kind != ENTITY_TYPE ? last + 1 : name.text);
    return entity;
}

static void add_rows(Indexer *x, Entities *list, EntityKind kind, const BuiltInHelp *rows,
                     size_t count)
{
    for (const BuiltInHelp *row = rows; row < rows + count; row++) {
        for (const char *name = row->names; *name; name += *name == ' ') {
            int length = (int)strcspn(name, " ");
            const char *heading = arena_printf(x->arena, "%.*s%s", length, name, row->rest);
            vec_push(
                x->arena, list,
                entity_built_in(x, *row->rest == ' ' ? ENTITY_FIELD : kind, heading, row->help));
            name += length;
        }
    }
}

#define ADD_ROWS(x, list, kind, rows) add_rows(x, list, kind, rows, COUNT_OF(rows))

static Entity *kernel_object(Indexer *x)
{
    Entity *kernel =
        entity_built_in(x, ENTITY_MODULE, "kernel", "What a thread of a `gpu fn` sees.");
    Entity *warp = entity_built_in(x, ENTITY_MODULE, "warp", "The threads that run in step.");
    ADD_ROWS(x, &kernel->members, ENTITY_METHOD, KERNEL_MEMBERS);
    ADD_ROWS(x, &warp->members, ENTITY_METHOD, WARP_MEMBERS);
    vec_push(x->arena, &kernel->members, warp);
    return kernel;
}

static Entity *entity_of_spelling(Indexer *x, const char *name)
{
    Symbol *declared = prelude_symbol(x->c, name);
    if (declared)
        return entity_of_symbol(x, declared);
    const BuiltInHelp *row = table_find(FUNCTIONS, name);
    const char *heading = arena_printf(x->arena, "%s%s", name, row ? row->rest : "(...)");
    return entity_built_in(x, ENTITY_FUNCTION, heading, row ? row->help : NULL);
}

Entities entities_built_in(Indexer *x)
{
    Entities all = {0};
    Spellings functions = {0};
    builtin_spellings(x->c, &functions);
    for (size_t i = 0; i < functions.count; i++)
        vec_push(x->arena, &all, entity_of_spelling(x, functions.items[i]));
    ADD_ROWS(x, &all, ENTITY_TYPE, TYPES);
    vec_push(x->arena, &all, kernel_object(x));
    vec_push(x->arena, &all,
             entity_built_in(x, ENTITY_VARIABLE, "frame", "The time and the inputs of a frame."));
    vec_last(&all)->type = x->c->types.frame;
    return all;
}

void entities_add_methods(Indexer *x, Entities *members, const Type *type)
{
    if (type->kind == TYPE_ARRAY)
        ADD_ROWS(x, members, ENTITY_METHOD, ARRAY_METHODS);
    if (type->kind == TYPE_ARRAY && type->shape.is_list)
        ADD_ROWS(x, members, ENTITY_METHOD, LIST_METHODS);
    if (type_is(type, SCALAR_STRING))
        vec_push(x->arena, members,
                 entity_built_in(x, ENTITY_METHOD, "length() int", "The number of characters."));
    if (type->kind == TYPE_KERNEL)
        vec_push(x->arena, members,
                 entity_built_in(x, ENTITY_METHOD, "launch(grid Dim3, block Dim3)",
                                 "Runs the kernel on a grid of blocks of threads."));
}
