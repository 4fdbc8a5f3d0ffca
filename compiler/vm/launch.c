// Compiles kernels for the device and for the launches that they get, and launches them.
#include "vm/machine.h"

static EmittedKernel emit_for(Machine *m, const IrKernel *kernel, const gpuc_launch_desc *launch,
                              bool is_frequent)
{
    gpuc_kernel_desc interface = emit_interface(m->module->arena, kernel);
    if (m->options.device_interprets)
        return (EmittedKernel){.desc = interface};
    EmitOptions options = m->options.kernels;
    options.profile = m->host.device->info.profile;
    options.launch = launch;
    options.has_own_buffers = !options.keeps_shader;
    options.is_frequent = is_frequent;
    options.by_address &= options.profile.max_addressed_bytes > 0;
    options.by_address |= host_needs_addresses(&interface, launch);
    // No driver confines a stray access through an address, so the checks stay.
    options.unchecked &= !options.by_address;
    return emit_kernel(m->module, m->diags->sources, kernel, &options);
}

// A version is emitted only once, even if the device refuses it time after time.
static void load(Machine *m, const IrInst *inst, LoadedKernel *loaded,
                 const gpuc_launch_desc *launch, bool is_frequent)
{
    gpuc_host *host = &m->host;
    host_accept(host, place_of(inst), gpuc_device_open(host->device, NULL));
    if (!loaded->source.kernel) {
        loaded->emitted = emit_for(m, inst->kernel, launch, is_frequent);
        loaded->source = (KernelSource){inst->kernel, &m->bytecode, .diags = m->diags,
                                        .shader = loaded->emitted.shader};
    }
    if (loaded->emitted.error)
        host_refuse(host, place_of(inst), GPUC_INTERNAL_ERROR,
                    "this is a bug in gpuc, not in the program: %s", loaded->emitted.error);
    host_accept(host, place_of(inst),
                kernel_create(host->device, &loaded->emitted.desc, loaded->emitted.memory,
                              &loaded->source, &loaded->handle));
}

static bool is_outgrown(const EmittedKernel *kernel, const gpuc_launch_desc *launch)
{
    return estimate_is_outgrown(&kernel->estimate, &kernel->desc, launch) ||
           (!kernel->desc.address_offset && host_needs_addresses(&kernel->desc, launch));
}

static bool has_become_frequent(const LoadedKernel *loaded)
{
    return loaded->launches > 0 && loaded->launches == loaded->emitted.estimate.launches;
}

// The first version of the kernel that suits the launch. So equal launches of a reduction get the
// same version, and the same bits, whatever has come between them.
static LoadedKernel *version_for(Machine *m, const IrInst *inst, const gpuc_launch_desc *launch)
{
    LoadedKernel *loaded = &m->kernels[inst->kernel->id];
    bool is_frequent = false;
    while (loaded->emitted.desc.code &&
           (has_become_frequent(loaded) || is_outgrown(&loaded->emitted, launch))) {
        is_frequent |= has_become_frequent(loaded);
        if (!loaded->retuned)
            loaded->retuned = arena_new(m->module->arena, LoadedKernel);
        loaded = loaded->retuned;
    }
    if (!loaded->handle)
        load(m, inst, loaded, launch, is_frequent);
    loaded->launches++;
    return loaded;
}

void machine_launch(Machine *m, VmStep step)
{
    const IrInst *inst = step.at->source;
    int64_t shape[2 * MAX_FORALL_AXES];
    m->cells.count = m->values.count = 0;
    for (size_t k = 0; k < inst->operands.count; k++) {
        if (k < ir_launch_arguments(inst))
            shape[k] = step_operand(step, k).i;
        else if (ir_operand(inst, k)->array)
            vec_push(m->module->arena, &m->cells, step_cell(step, k));
        else
            vec_push(m->module->arena, &m->values, step_operand(step, k).scalar);
    }
    gpuc_launch_desc launch =
        host_describe_launch(&m->host, place_of(inst), inst->kernel->axes, shape, m->cells.items,
                             m->cells.count, m->values.items);
    LoadedKernel *loaded = version_for(m, inst, &launch);
    loaded->source.launch = inst->span;
    machine_announce(m, inst);
    host_launch(&m->host, place_of(inst), loaded->handle, &launch);
}
