// The host's side of the device: choosing it, compiling kernels for it, and launching them.
#include <string.h>

#include "core/settings.h"
#include "reference/reference.h"
#include "reference/verify.h"
#include "vm/machine.h"

static bool is_reference(const VmOptions *options)
{
    return options->device && strcmp(options->device, VM_REFERENCE_DEVICE) == 0;
}

static void log_line(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    Machine *m = context;
    m->validation_messages += kind == GPUC_LOG_VALIDATION;
    const char *prefix = kind == GPUC_LOG_TRACE ? "" : "gpuc: ";
    if (machine_print(m, VM_STDERR, prefix, strlen(prefix)) &&
        machine_print(m, VM_STDERR, line, length))
        machine_print(m, VM_STDERR, "\n", 1);
}

bool machine_create_device(Machine *m)
{
    const VmOptions *options = m->options;
    gpuc_device_desc desc = {
        .selector = options->device,
        .log = log_line,
        .log_context = m,
        .validate = options->validate,
        .force_staging = options->force_staging,
        .max_dispatch_ms = options->max_dispatch_ms,
        .observer = options->observer,
    };
    gpuc_status status = is_reference(options)
                             ? reference_device_create(&desc, &m->bytecode, m->diags, &m->device)
                             : gpuc_device_create(&desc, &m->device);
    if (status != GPUC_OK)
        return machine_out_of_memory(m);
    if (options->verify && !is_reference(options)) {
        Verifier *verifier = arena_new(m->module->arena, Verifier);
        *verifier = (Verifier){&m->bytecode, m->diags, options->tolerance, .span = &m->span};
        verify_launches(m->device, verifier);
    }
    return true;
}

void machine_destroy_device(Machine *m)
{
    for (size_t k = 0; k < m->module->kernels.count; k++) {
        for (const LoadedKernel *loaded = &m->kernels[k]; loaded; loaded = loaded->retuned)
            gpuc_kernel_destroy(loaded->handle);
    }
    gpuc_device_destroy(m->device);
    m->device = NULL;
}

static bool needs_addresses(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch)
{
    bool needs = false;
    for (uint32_t k = 0; k < desc->buffer_count; k++)
        needs |= gpuc_buffer_needs_address(launch->buffers[k], 0);
    return needs;
}

static bool load_kernel(Machine *m, IrKernel *kernel, LoadedKernel *loaded,
                        const gpuc_launch_desc *launch, bool is_frequent)
{
    Arena *arena = m->module->arena;
    const gpuc_device_info *info;
    if (!machine_accept(m, gpuc_device_open(m->device, &info)))
        return false;
    loaded->emitted.desc = emit_interface(arena, kernel);
    if (!is_reference(m->options)) {
        EmitOptions options = {info->profile,
                               m->options->fast_math,
                               .unchecked = m->options->unchecked,
                               .tuning = m->options->tuning,
                               .launch = launch,
                               .is_frequent = is_frequent};
        options.by_address =
            needs_addresses(&loaded->emitted.desc, launch) ||
            (info->profile.max_addressed_bytes > 0 && setting_switch("GPUC_FORCE_ADDRESSES"));
        // No driver confines a stray access through an address, so the checks stay.
        options.unchecked &= !options.by_address;
        loaded->emitted = emit_kernel(m->module, m->diags->sources, kernel, &options);
        if (loaded->emitted.error)
            return machine_fail(m, DIAG_MACHINE_FAILURE, "%s", loaded->emitted.error);
    }
    return machine_accept(m,
                          kernel_create(m->device, &loaded->emitted.desc, kernel, &loaded->handle));
}

static bool is_outgrown(const EmittedKernel *kernel, const gpuc_launch_desc *launch)
{
    return emit_is_outgrown(kernel, launch) ||
           (!kernel->desc.address_offset && needs_addresses(&kernel->desc, launch));
}

static bool has_become_frequent(const LoadedKernel *loaded)
{
    return loaded->launches > 0 && loaded->launches == loaded->emitted.forecast.launches;
}

// The first version of the kernel that suits the launch, or null after a failure. So equal launches
// of a reduction get the same version, and the same bits, whatever has come between them.
static gpuc_kernel *kernel_for(Machine *m, IrKernel *kernel, const gpuc_launch_desc *launch)
{
    LoadedKernel *loaded = &m->kernels[kernel->id];
    bool is_frequent = false;
    while (loaded->handle && !is_reference(m->options) &&
           (has_become_frequent(loaded) || is_outgrown(&loaded->emitted, launch))) {
        is_frequent |= has_become_frequent(loaded);
        if (!loaded->retuned)
            loaded->retuned = arena_new(m->module->arena, LoadedKernel);
        loaded = loaded->retuned;
    }
    loaded->launches++;
    return loaded->handle || load_kernel(m, kernel, loaded, launch, is_frequent) ? loaded->handle
                                                                                 : NULL;
}

static bool gather_arguments(Machine *m, Step step, LoadedKernel *loaded)
{
    const IrInst *launch = step.at->source;
    if (!loaded->buffers) {
        Arena *arena = m->module->arena;
        loaded->buffers = arena_array(arena, gpuc_buffer *, launch->operands.count);
        loaded->parameters = arena_array(arena, gpuc_value, launch->operands.count);
        loaded->reductions = arena_array(arena, void *, launch->operands.count);
    }
    size_t buffers = 0, parameters = 0, reductions = 0;
    for (size_t k = ir_launch_arguments(launch); k < launch->operands.count; k++) {
        const IrArrayType *array = ir_operand(launch, k)->array;
        if (!array)
            loaded->parameters[parameters++] = step_operand(step, k).scalar;
        else if (array->space == SPACE_HOST)
            loaded->reductions[reductions++] = step_cell(step, k)->contents.items.data;
        else if (machine_accept(m, cell_require_buffer(m->device, step_cell(step, k))))
            loaded->buffers[buffers++] = step_cell(step, k)->contents.buffer;
        else
            return false;
    }
    return true;
}

static void set_shape(gpuc_launch_desc *desc, Step step, size_t axes)
{
    for (size_t axis = 0; axis < axes; axis++) {
        desc->start[axis] = step_operand(step, 2 * axis).i;
        desc->end[axis] = step_operand(step, 2 * axis + 1).i;
    }
    for (size_t axis = 0; axes == 0 && axis < MAX_FORALL_AXES; axis++) {
        desc->grid[axis] = step_operand(step, axis).i;
        desc->block[axis] = step_operand(step, MAX_FORALL_AXES + axis).i;
    }
}

void machine_announce(const Machine *m, const IrInst *inst)
{
    if (m->options->on_step)
        m->options->on_step(m->options->observer.context, inst, &m->device->info);
}

bool machine_launch(Machine *m, Step step)
{
    IrKernel *kernel = step.at->source->kernel;
    LoadedKernel *loaded = &m->kernels[kernel->id];
    // Compiling takes a while, and so does any launch that waits.
    if (!machine_flush(m) || !gather_arguments(m, step, loaded))
        return false;

    gpuc_launch_desc desc = {
        .buffers = loaded->buffers,
        .parameters = loaded->parameters,
        .reductions = loaded->reductions,
    };
    set_shape(&desc, step, kernel->axes);
    gpuc_kernel *handle = kernel_for(m, kernel, &desc);
    m->last_launch = m->span;
    machine_announce(m, step.at->source);
    return handle && machine_accept(m, gpuc_launch(handle, &desc));
}
