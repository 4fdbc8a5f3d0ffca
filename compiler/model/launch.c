// Gives a launch the buffers of docs/kernel-abi.md, and each of its dispatches registers and
// threads. libgpuc's core cuts it into those, and folds and prints what they leave.
#include <string.h>

#include "core/field.h"
#include "model/dispatch.h"

// ---- One dispatch ------------------------------------------------------------------------------

static Binding *new_binding(ModelDispatch *d, const IrValue *handle, void *data, size_t bytes)
{
    Binding *binding = arena_new(&d->grid.arena, Binding);
    grid_init_memory(&d->grid, &binding->memory, handle->array, data,
                     larger(bytes / handle->array->stride, 1));
    return binding;
}

static Binding *bind_buffer(ModelDispatch *d, uint32_t number)
{
    const ModelLaunch *launch = d->launch;
    const Dispatcher *dispatcher = &launch->dispatcher;
    const gpuc_kernel_desc *desc = dispatcher->kernel->desc;
    const IrValue *handle = launch->kernel->source->shader->buffers.items[number];
    if (number == desc->buffer_count && launch->trace)
        return new_binding(d, handle, launch->trace, trace_buffer_bytes(desc));
    if (number >= desc->buffer_count)
        return new_binding(d, handle, launch->records, d->group_count * reduce_group_bytes(desc));

    ModelBuffer *buffer = dispatcher->launch->buffers[number]->state;
    Binding *binding = new_binding(d, handle, buffer->data, buffer->bytes);
    binding->buffer = buffer;
    binding->steers = launch->kernel->steers && launch->kernel->steers[number];
    binding->memory.is_read_only = !desc->buffers[number].written;
    return binding;
}

static Binding *bind_view(ModelDispatch *d, const View *view, Binding *viewed)
{
    size_t bytes = viewed->memory.array.count * view->buffer->array->stride;
    if (!viewed->memory.words) {
        viewed->memory.words = &viewed->memory.shadow;
        viewed->memory.shadow.locations = bytes / sizeof(uint32_t);
    }
    Binding *binding = arena_copy(&d->grid.arena, viewed, sizeof *viewed);
    binding->memory.array.count = bytes / view->handle->array->stride;
    return binding;
}

static void bind_arguments(ModelDispatch *d, const char *block, Register *arguments)
{
    const Shader *s = d->launch->kernel->source->shader;
    for (const BlockMember *m = s->block.items; m < s->block.items + s->block.count; m++) {
        gpuc_type carrier = field_carrier((gpuc_type)m->value->type);
        arguments[m->value->position].scalar =
            scalar_normalize(m->value->type, field_load(carrier, block + m->offset));
    }
    for (uint32_t k = 0; k < s->buffers.count; k++)
        arguments[s->buffers.items[k]->position].array = &bind_buffer(d, k)->memory.array;
    if (s->fault_record)
        arguments[s->fault_record->position].array =
            &new_binding(d, s->fault_record, &d->fault, sizeof d->fault)->memory.array;
    for (const View *view = s->views.items; view < s->views.items + s->views.count; view++) {
        Binding *viewed = (Binding *)arguments[view->buffer->position].array;
        arguments[view->handle->position].array = &bind_view(d, view, viewed)->memory.array;
    }
}

// The key is the parameter block, which holds the grid, and then the size of a group.
static void create_threads(ModelDispatch *d)
{
    const Dispatcher *dispatcher = &d->launch->dispatcher;
    const gpuc_kernel_desc *desc = dispatcher->kernel->desc;
    Grid *grid = &d->grid;
    d->key_size = desc->parameter_bytes + sizeof d->block;
    char *block = arena_array(&grid->arena, char, d->key_size);
    dispatcher_write_parameters(desc, dispatcher->launch, d->header, block);
    memcpy(block + desc->parameter_bytes, d->block, sizeof d->block);
    d->key = block;

    Register *common = grid_common_registers(grid);
    bind_arguments(d, block, code_parameters(grid->code, common));
    d->threads = grid_create_threads(
        grid, common, grid->code->has_barriers ? grid->group_threads : MODEL_WARP_SIZE);
}

static uint64_t block_size(const Dispatcher *dispatcher, uint32_t axis)
{
    const gpuc_kernel_desc *desc = dispatcher->kernel->desc;
    return desc->axes > 0 ? desc->group_size[axis] : (uint64_t)dispatcher->launch->block[axis];
}

static gpuc_status run_dispatch(void *context, const gpuc_parameter_header *header,
                                const uint32_t groups[3])
{
    ModelLaunch *launch = context;
    const Dispatcher *dispatcher = &launch->dispatcher;
    const ModelKernel *kernel = launch->kernel;
    Simulation simulation = {dispatcher->kernel, dispatcher->launch, .warp_size = MODEL_WARP_SIZE};
    ModelDispatch d = {launch, header, groups, .group_count = 1};
    d.grid = (Grid){
        .simulation = &simulation,
        .kernel = kernel->source->kernel,
        .code = kernel->code,
        .diags = kernel->source->diags,
        .arena = arena_scratch(&launch->arena),
        .group_threads = 1,
        .clock = {.marks_per_thread = kernel->code->instructions.count,
                  .interleaved = true,
                  .allows_equal_writes = kernel->source->kernel->axes == 0},
        .held_race = &d.race,
    };
    for (uint32_t axis = 0; axis < 3; axis++) {
        d.block[axis] = (int64_t)block_size(dispatcher, axis);
        d.grid.group_threads *= (uint32_t)d.block[axis];
        d.group_count *= groups[axis];
    }
    d.warp_count = (uint32_t)divide_up(d.grid.group_threads, MODEL_WARP_SIZE);
    create_threads(&d);
    // After a fault the results are void, but traces are still printed.
    if (launch->model->fault.status == GPUC_OK || launch->trace)
        sample_run(&d);
    arena_destroy(&d.grid.arena);
    return d.status;
}

// ---- The launch --------------------------------------------------------------------------------

static bool is_exact(const ModelLaunch *launch)
{
    return !launch->is_sampled && !launch->has_read_uncomputed;
}

static gpuc_status run_once(ModelLaunch *launch, Total *totals)
{
    return launch->records ? reduce_run(&launch->dispatcher, launch->records, totals)
                           : dispatcher_cover_grid(&launch->dispatcher);
}

// Saves the written buffers in `copies`, or restores them if they are there.
static void save_or_restore(ModelLaunch *launch, void **copies)
{
    const gpuc_kernel_desc *desc = launch->dispatcher.kernel->desc;
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        ModelBuffer *buffer = launch->dispatcher.launch->buffers[k]->state;
        if (copies[k])
            memcpy(buffer->data, copies[k], buffer->bytes);
        else if (desc->buffers[k].written)
            copies[k] = arena_copy(&launch->arena, buffer->data, buffer->bytes);
    }
}

// Only the first run counts, since a GPU's further ones are no cost of the kernel's code.
static gpuc_status run_with_traces(ModelLaunch *launch, Total *totals)
{
    const gpuc_kernel *kernel = launch->dispatcher.kernel;
    void **copies = arena_array(&launch->arena, void *, kernel->desc->buffer_count);
    launch->trace = arena_alloc(&launch->arena, trace_buffer_bytes(kernel->desc), 1);
    trace_start(launch->trace);
    for (;; launch->is_rerun = true) {
        save_or_restore(launch, copies);
        gpuc_status status = run_once(launch, totals);
        if (status != GPUC_OK || !is_exact(launch))
            return status;
        if (trace_sort(kernel->desc, launch->trace))
            return trace_log_lines(kernel, launch->trace);
        fault_forget(&launch->model->fault);
    }
}

// The targets of a sampled launch get an estimate, which keeps the host on a likely path.
static gpuc_status run_and_collect(ModelLaunch *launch)
{
    gpuc_kernel *kernel = launch->dispatcher.kernel;
    const gpuc_kernel_desc *desc = kernel->desc;
    if (desc->reduction_count == 0 && desc->trace_count == 0)
        return run_once(launch, NULL);

    Cleanup freeing = {free, .object = reduce_create_totals(desc)};
    if (!freeing.object)
        return device_out_of_memory(kernel->device);
    guard_defer(launch->arena.guard, &freeing);
    if (desc->reduction_count > 0)
        launch->records =
            arena_alloc(&launch->arena, reduce_buffer_bytes(kernel, launch->dispatcher.launch), 1);
    gpuc_status status = desc->trace_count > 0 ? run_with_traces(launch, freeing.object)
                                               : run_once(launch, freeing.object);
    if (status == GPUC_OK)
        status = fault_report(&launch->model->fault, kernel->device);
    if (status == GPUC_OK)
        reduce_store_totals(desc, launch->dispatcher.launch, freeing.object);
    guard_release(launch->arena.guard, &freeing);
    if (!is_exact(launch))
        launch->model->profile->has_misled_host = true;
    return status;
}

static gpuc_status run_and_note_results(ModelLaunch *launch)
{
    const gpuc_kernel *kernel = launch->dispatcher.kernel;
    gpuc_buffer *const *buffers = launch->dispatcher.launch->buffers;
    ModelProfile *profile = launch->model->profile;
    for (uint32_t k = 0; profile && profile->may_sample && k < kernel->desc->buffer_count; k++) {
        if (kernel->desc->buffers[k].written && !computed_begin_launch(buffers[k]->state))
            return device_out_of_memory(kernel->device);
    }
    if (profile)
        profile->launches_since += profile->has_misled_host;
    launch->kernel->size.launches++;
    gpuc_status status = run_and_collect(launch);
    for (uint32_t k = 0; k < kernel->desc->buffer_count; k++)
        computed_end_launch(buffers[k]->state, is_exact(launch));
    return status;
}

gpuc_status model_launch(gpuc_kernel *kernel, const gpuc_launch_desc *desc)
{
    ModelLaunch launch = {kernel->device->state, kernel->state,
                          .dispatcher = {kernel, desc, run_dispatch, &launch}};
    uint64_t block[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        block[axis] = block_size(&launch.dispatcher, axis);
    gpuc_status status = dispatcher_check_group(kernel, block);
    // Nothing that depends on an earlier fault may be printed.
    if (status == GPUC_OK && kernel->desc->trace_count > 0)
        status = gpuc_device_wait(kernel->device);
    if (status != GPUC_OK)
        return status;

    double start = gpuc_clock();
    launch.arena = arena_scratch(launch.kernel->source->shader->kept);
    status = run_and_note_results(&launch);
    arena_destroy(&launch.arena);
    device_report_since(kernel->device, GPUC_EVENT_KERNEL, 0, start);
    return status;
}
