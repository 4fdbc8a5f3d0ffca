// Compiles kernels for the device and for the launches that they get, and launches them.
#include "schedule/tuning.h"
#include "vm/machine.h"

static void emit_version(Machine *m, const IrKernel *kernel, LoadedKernel *loaded,
                         const gpuc_launch_desc *launch, bool is_frequent)
{
    gpuc_kernel_desc interface = emit_interface(m->module->arena, kernel);
    if (m->options.device_interprets) {
        loaded->emitted = (EmittedKernel){.desc = interface};
        return;
    }
    EmitOptions options = m->options.kernels;
    options.profile = m->host.device->info.profile;
    options.has_own_buffers = !options.keeps_shader;
    options.is_frequent = is_frequent;
    options.by_address &= options.profile.max_addressed_bytes > 0;
    options.by_address |= host_needs_addresses(&interface, launch);
    // No driver confines a stray access through an address, so the checks stay.
    options.unchecked &= !options.by_address;
    loaded->options = options;
    options.launch = launch;
    loaded->emitted = emit_kernel(m->module, m->diags->sources, kernel, &options);
}

static gpuc_kernel *create(Machine *m, const IrInst *inst, LoadedKernel *loaded)
{
    gpuc_host *host = &m->host;
    if (loaded->emitted.error)
        host_refuse(host, place_of(inst), GPUC_INTERNAL_ERROR,
                    "this is a bug in gpuc, not in the program: %s", loaded->emitted.error);
    if (!loaded->handle)
        host_accept(host, place_of(inst),
                    kernel_create(host->device, &loaded->emitted.desc, loaded->emitted.memory,
                                  &loaded->source, &loaded->handle));
    return loaded->handle;
}

static size_t count_kernels_not_yet_launched(const Machine *m)
{
    size_t count = 0;
    for (size_t k = 0; k < m->module->kernels.count; k++)
        count += !m->kernels[k].source.kernel;
    return count;
}

// Puts a winner in the place of the version that has just been emitted, if it has one.
static void tune(Machine *m, const IrInst *inst, LoadedKernel *loaded,
                 const gpuc_launch_desc *launch)
{
    Tuner *tuner = &m->options.tuner;
    if (!tuner->folder || loaded->emitted.error || !loaded->emitted.schedule.is_tuned)
        return;
    if (tuner->searches)
        host_wait(&m->host, place_of(inst));
    EmitOptions options = loaded->options;
    options.launch = launch;
    TunerSubject subject = {m->host.device, m->module,        m->diags->sources, inst,
                            &options,       &loaded->emitted, &loaded->source};
    loaded->emitted = tuner_choose(tuner, &subject, 1 + count_kernels_not_yet_launched(m));
}

// A version is emitted only once, even if the device refuses it time after time.
static void load(Machine *m, const IrInst *inst, LoadedKernel *loaded,
                 const gpuc_launch_desc *launch, bool is_frequent)
{
    host_accept(&m->host, place_of(inst), gpuc_device_open(m->host.device, NULL));
    if (!loaded->source.kernel) {
        emit_version(m, inst->kernel, loaded, launch, is_frequent);
        loaded->source = (KernelSource){inst->kernel, &m->bytecode, .diags = m->diags,
                                        .shader = loaded->emitted.shader};
        tune(m, inst, loaded, launch);
    }
    create(m, inst, loaded);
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

// ---- Futures -----------------------------------------------------------------------------------

typedef struct {
    Machine *machine;
    const IrInst *inst;
    LoadedKernel *loaded;
} ForwardedLaunch;

static gpuc_kernel *load_twin(void *context)
{
    const ForwardedLaunch *launch = context;
    Machine *m = launch->machine;
    LoadedKernel *loaded = launch->loaded;
    if (!loaded->twin) {
        EmitOptions options = loaded->options;
        options.is_twin = true;
        options.schedule = &loaded->emitted.schedule;
        EmittedKernel twin =
            emit_kernel(m->module, m->diags->sources, launch->inst->kernel, &options);
        loaded->twin = arena_new(m->module->arena, LoadedKernel);
        loaded->twin->emitted = twin;
    }
    return create(m, launch->inst, loaded->twin);
}

static gpuc_kernel *load_evaluator(void *context)
{
    const ForwardedLaunch *launch = context;
    Machine *m = launch->machine;
    if (!m->evaluator.emitted.desc.code)
        m->evaluator.emitted = emit_evaluator(m->module, &launch->loaded->options);
    return create(m, launch->inst, &m->evaluator);
}

static void launch_with_futures(Machine *m, const IrInst *inst, LoadedKernel *loaded,
                                const gpuc_launch_desc *launch)
{
    FutureKernels kernels = {
        tuning_patience(&m->host.device->info.profile, m->options.kernels.tuning), load_twin,
        load_evaluator, &(ForwardedLaunch){m, inst, loaded}};
    futures_launch(&m->host, place_of(inst), loaded->handle, *launch, &kernels);
}

// ---- Launching ---------------------------------------------------------------------------------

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
    if (futures_concern_launch(&m->host.futures))
        launch_with_futures(m, inst, loaded, &launch);
    else
        host_launch(&m->host, place_of(inst), loaded->handle, &launch);
}
