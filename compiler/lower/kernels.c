// Makes kernels, and gives them and their sizes the names by which hosts know them.
//
// A kernel's name depends only on the function that it comes from, so that it outlasts edits
// elsewhere, and edits there that add no loop.
#include <string.h>

#include "lower/lowering.h"

// The kernels that would have one name.
typedef struct {
    size_t count;
    size_t named;
} Namesakes;

static IrKernel *add_kernel(IrModule *module, const Instance *instance, Span span)
{
    IrKernel *kernel = arena_new(module->arena, IrKernel);
    *kernel = (IrKernel){
        .function = instance->id == 0 ? "forall" : instance->name,
        .span = span,
        .id = (uint32_t)module->kernels.count,
        .in_library = instance->library_call.start != 0,
    };
    kernel->name = kernel->in_library ? arena_printf(module->arena, "%s_%s",
                                                     instance->library_caller, kernel->function)
                                      : kernel->function;
    vec_push(module->arena, &module->kernels, kernel);
    return kernel;
}

IrKernel *forall_kernel(Lowerer *l, size_t axes, bool promised)
{
    IrKernel *kernel = add_kernel(l->module, l->instance, l->b.span);
    kernel->axes = (uint32_t)axes;
    kernel->promised = promised;
    return kernel;
}

IrKernel *kernel_of(Lowering *shared, const Instance *instance)
{
    IrKernel **kernel = &shared->kernels[instance->id];
    if (!*kernel) {
        Span span = instance->library_call.start ? instance->library_call : instance->span;
        *kernel = add_kernel(shared->module, instance, span);
        (*kernel)->func = func_of(shared, instance);
        (*kernel)->promised = instance->promised;
    }
    return *kernel;
}

static Namesakes *namesakes_of(Arena *arena, Map *by_name, const IrKernel *kernel)
{
    return map_entry(arena, by_name, kernel->name, strlen(kernel->name), sizeof(Namesakes));
}

// Of several loops none has the plain name, so that a host cannot run one and think it has run all.
static const char *numbered(Arena *arena, Map *by_name, const IrKernel *kernel)
{
    Namesakes *namesakes = namesakes_of(arena, by_name, kernel);
    return namesakes->count == 1
               ? kernel->name
               : arena_printf(arena, "%s_loop%zu", kernel->name, ++namesakes->named);
}

static bool is_users_gpu_fn(const IrKernel *kernel)
{
    return kernel->axes == 0 && !kernel->in_library;
}

// A user's `gpu fn` has the first claim to its name.
void kernels_settle_names(IrModule *module)
{
    Map by_name = {0};
    for (size_t k = 0; k < module->kernels.count; k++) {
        IrKernel *kernel = module->kernels.items[k];
        namesakes_of(module->arena, &by_name, kernel)->count++;
        if (is_users_gpu_fn(kernel))
            kernel->name = ir_claim_kernel_name(module, kernel->name);
    }
    for (size_t k = 0; k < module->kernels.count; k++) {
        IrKernel *kernel = module->kernels.items[k];
        if (!is_users_gpu_fn(kernel))
            kernel->name = ir_claim_kernel_name(module, numbered(module->arena, &by_name, kernel));
    }
}

void kernel_name_sizes(Lowerer *l, IrKernel *kernel, const Variable *variable)
{
    for (size_t leaf = 0; leaf < variable->type->leaves.count; leaf++) {
        const IrValue *value = l->slots.items[variable->first_leaf + leaf].value;
        const char *size = map_get(&l->size_names, &value->id, sizeof value->id);
        const char *parameter = size ? leaf_name(l, variable, leaf) : NULL;
        if (parameter)
            *map_slot_string(l->arena, &kernel->size_names, parameter) = (void *)size;
    }
}
