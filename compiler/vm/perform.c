// The machine's lifetime, and the start and end of each run on it.
#include "vm/machine.h"

static RunFiles describe_files(Arena *arena, const Sources *sources, const VmWatcher *watcher)
{
    const char **paths = arena_array(arena, const char *, sources->files.count);
    for (size_t i = 0; i < sources->files.count; i++)
        paths[i] = sources->files.items[i]->origin;
    return (RunFiles){paths, sources->files.count, watcher->trace,
                      .commit_early = watcher->commit_early, .live = watcher->live};
}

Machine *vm_create(IrModule *module, Diagnostics *diags, const VmOptions *options)
{
    Machine *m = arena_new(module->arena, Machine);
    *m = (Machine){
        .host = {options->device, options->output, .tags_device = options->watcher.on_step,
                 .files = describe_files(module->arena, diags->sources, &options->watcher)},
        .module = module,
        .diags = diags,
        .options = *options,
        .bytecode = bytecode_create(module),
        .kernels = arena_array(module->arena, LoadedKernel, module->kernels.count),
    };
    m->bytecode.pauses_open_loops = options->watcher.live != NULL;
    if (options->cluster.cluster && options->cluster.cluster->place.size > 1)
        machine_join_cluster(m);
    return m;
}

void vm_destroy(Machine *m)
{
    if (!m)
        return;
    for (size_t k = 0; k < m->module->kernels.count; k++) {
        for (const LoadedKernel *loaded = &m->kernels[k]; loaded; loaded = loaded->retuned) {
            gpuc_kernel_destroy(loaded->handle);
            gpuc_kernel_destroy(loaded->twin ? loaded->twin->handle : NULL);
        }
    }
    gpuc_kernel_destroy(m->evaluator.handle);
    distributor_destroy(m->distributor);
    free(m->stack.items);
    free(m->registers.items);
}

// ---- Failures ----------------------------------------------------------------------------------

static const Span *span_of_site(const LoadedKernel *loaded, const gpuc_site *site)
{
    for (; loaded; loaded = loaded->twin) {
        for (size_t s = 0; s < loaded->emitted.desc.site_count; s++) {
            if (site == &loaded->emitted.desc.sites[s])
                return &loaded->emitted.site_spans[s];
        }
    }
    return NULL;
}

static Span span_of_failure(const Machine *m)
{
    for (size_t k = 0; k < m->module->kernels.count; k++) {
        for (const LoadedKernel *loaded = &m->kernels[k]; loaded; loaded = loaded->retuned) {
            const Span *span = span_of_site(loaded, m->host.device->error.site);
            if (span)
                return *span;
        }
    }
    const IrInst *inst = (const IrInst *)m->host.failure.place;
    return inst ? inst->span : m->span;
}

static void report_failure(Machine *m)
{
    const gpuc_error *error = &m->host.device->error;
    // The reference device reports what it finds itself, with the places of all that take part.
    if (m->host.failure.in_kernel && m->diags->error_count > 0)
        return;
    Diagnostic *diagnostic = diag_report(m->diags, diag_code_named(m->host.failure.code),
                                         span_of_failure(m), "%s", error->message);
    if (error->fix)
        diag_fix(m->diags, diagnostic, "%s", error->fix);
}

static void stop_if(Machine *m, const char *problem)
{
    if (problem)
        host_refuse(&m->host, NULL, GPUC_BAD_REQUEST, "%s", problem);
}

void machine_announce(Machine *m, const IrInst *inst)
{
    const VmWatcher *watcher = &m->options.watcher;
    if (watcher->on_step)
        stop_if(m, watcher->on_step(watcher->context, inst, &m->host.device->info));
}

// ---- Runs --------------------------------------------------------------------------------------

// Leaves nothing of a run, however it has ended: not even a fault for the next one to find.
static void clear(void *context)
{
    Machine *m = context;
    device_wait_for_faults(m->host.device);
    host_clear(&m->host);
    while (m->stack.count > 0)
        free(vec_pop(&m->stack).locals);
    m->registers.count = 0;
}

gpuc_status vm_perform(Machine *m, Span span, HostBody *body, void *context)
{
    Guard *guard = m->module->arena->guard;
    Cleanup clearing = {clear, .object = m};
    guard_defer(guard, &clearing);
    m->span = span;
    m->roots = (gpuc_scope){0};
    gpuc_enter(&m->host, &m->roots);
    gpuc_status status = host_run(&m->host, body, context);
    if (status == GPUC_BAD_REQUEST || status == GPUC_INTERRUPTED)
        *m->options.refusal = arena_printf(m->diags->arena, "%s", m->host.device->error.message);
    else if (status != GPUC_OK)
        report_failure(m);
    guard_release(guard, &clearing);
    return status;
}

typedef struct {
    Machine *machine;
    const IrFunc *func;
    const gpuc_signature *signature;
    const char *const *words;
    size_t word_count;
    const gpuc_frames_desc *frames;
} EntryRun;

static void run_entry(gpuc_host *host, void *context)
{
    const EntryRun *run = context;
    Machine *m = run->machine;
    const VmWatcher *watcher = &m->options.watcher;
    host_begin_program(host, run->signature, run->words, run->word_count, *run->frames);
    vm_call(m, run->func, NULL, NULL);
    m->span = (Span){0};
    if (m->distributor) {
        host_flush(host);
        host_accept(host, host->last_launch, cluster_meet(m->options.cluster.cluster, 0));
    }
    host_end_program(host);
    if (watcher->on_success)
        stop_if(m, watcher->on_success(watcher->context));
    host_accept(host, host->last_launch,
                (watcher->commit ? watcher->commit : gpuc_outputs_commit)(host->outputs));
}

gpuc_status vm_run(Machine *m, const char *const *words, size_t word_count,
                   const gpuc_frames_desc *frames)
{
    EntryRun run = {m, m->module->entry, &m->module->signature, words, word_count, frames};
    return vm_perform(m, run.func->span, run_entry, &run);
}

gpuc_status vm_run_alone(Machine *m, const IrFunc *func)
{
    EntryRun run = {m, func, &(gpuc_signature){0}, .frames = &(gpuc_frames_desc){0}};
    return vm_perform(m, func->span, run_entry, &run);
}
