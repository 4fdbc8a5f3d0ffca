// What only exported code needs of its host: kernels from a table, output through stdio, and a C
// stack for its recursion.
#include <pthread.h>
#include <stdio.h>

#include "core/fault.h"
#include "host/host.h"

// Only the pages that a program touches take memory.
enum {
    LARGEST_STACK = 1 << 30,
    SMALLEST_STACK = 8 << 20,
    STACK_MARGIN = 4 << 20, // for libgpuc and the driver
};

// Through stdio, the output keeps its order with a caller's own.
static bool write_to_stdio(void *context, bool to_stderr, const char *bytes, size_t length)
{
    (void)context;
    return fwrite(bytes, 1, length, to_stderr ? stderr : stdout) == length;
}

static bool flush_stdio(void *context)
{
    (void)context;
    return fflush(stdout) == 0;
}

gpuc_status gpuc_host_create(gpuc_device *device, const gpuc_program *program, gpuc_host **out)
{
    *out = NULL;
    if (program->version != GPUC_HOST_VERSION)
        return device_fail(device, GPUC_WRONG_VERSION,
                           "this code was exported for another libgpuc than %s; export it again",
                           gpuc_version());
    gpuc_host *host = calloc(1, sizeof *host + program->kernel_count * sizeof(gpuc_kernel *) +
                                    program->source_count * sizeof(const char *));
    if (!host)
        return device_out_of_memory(device);
    host->device = device;
    host->output = (HostOutput){write_to_stdio, .flush = flush_stdio};
    host->program = program;
    host->kernels = (gpuc_kernel **)(host + 1);
    const char **sources = (const char **)(host->kernels + program->kernel_count);
    for (uint32_t k = 0; k < program->source_count; k++)
        sources[k] = program->places[1 + k].file;
    host->files = (RunFiles){sources, .source_count = program->source_count};
    *out = host;
    return GPUC_OK;
}

void gpuc_host_destroy(gpuc_host *host)
{
    if (!host)
        return;
    for (uint32_t k = 0; k < host->program->kernel_count; k++)
        gpuc_kernel_destroy(host->kernels[k]);
    host_clear(host);
    free(host);
}

// ---- Launches ----------------------------------------------------------------------------------

static gpuc_kernel *load_kernel(gpuc_host *host, const gpuc_place *place, uint32_t number)
{
    gpuc_kernel **kernel = &host->kernels[number];
    if (!*kernel)
        host_accept(host, place,
                    gpuc_kernel_create(host->device, host->program->kernels[number].desc, kernel));
    return *kernel;
}

typedef struct {
    gpuc_host *host;
    const gpuc_place *place;
    gpuc_forwarding forwarding;
} ExportedLaunch;

static gpuc_kernel *load_twin(void *context)
{
    const ExportedLaunch *launch = context;
    return load_kernel(launch->host, launch->place, launch->forwarding.twin);
}

static gpuc_kernel *load_evaluator(void *context)
{
    const ExportedLaunch *launch = context;
    return load_kernel(launch->host, launch->place, launch->forwarding.evaluator);
}

void gpuc_dispatch_futures(gpuc_host *host, const gpuc_place *place, uint32_t kernel,
                           const int64_t *shape, gpuc_cell *const *cells, const gpuc_value *values,
                           gpuc_forwarding forwarding)
{
    const gpuc_kernel_desc *desc = host->program->kernels[kernel].desc;
    gpuc_launch_desc launch = host_describe_launch(
        host, place, desc->axes, shape, cells, desc->buffer_count + desc->reduction_count, values);
    gpuc_kernel *loaded = load_kernel(host, place, kernel);
    FutureKernels kernels = {forwarding.patience, load_twin, load_evaluator,
                             &(ExportedLaunch){host, place, forwarding}};
    if (host->device->info.profile.software && forwarding.patience > 0)
        kernels.patience = GPUC_ALWAYS_WAIT;
    uint32_t addressed = host->program->kernels[kernel].addressed;
    if (addressed && host_needs_addresses(desc, &launch)) {
        loaded = load_kernel(host, place, addressed);
        kernels.load_twin = NULL;
    }
    if (futures_concern_launch(&host->futures))
        futures_launch(host, place, loaded, launch, &kernels);
    else
        host_launch(host, place, loaded, &launch);
}

void gpuc_dispatch(gpuc_host *host, const gpuc_place *place, uint32_t kernel, const int64_t *shape,
                   gpuc_cell *const *cells, const gpuc_value *values)
{
    gpuc_dispatch_futures(host, place, kernel, shape, cells, values, (gpuc_forwarding){0});
}

// ---- Calls -------------------------------------------------------------------------------------

typedef struct {
    gpuc_host *host;
    HostBody *body;
    void *arguments;
    size_t stack_size;
    gpuc_status status;
} Call;

static void *make_call(void *context)
{
    Call *call = context;
    uintptr_t top = (uintptr_t)__builtin_frame_address(0);
    call->host->stack_end = top - (call->stack_size - STACK_MARGIN);
    call->status = host_run(call->host, call->body, call->arguments);
    return NULL;
}

static gpuc_status run_on_largest_stack(gpuc_host *host, HostBody *body, void *arguments)
{
    Call call = {host, body, arguments, .stack_size = LARGEST_STACK};
    pthread_attr_t attributes;
    for (; call.stack_size >= SMALLEST_STACK && pthread_attr_init(&attributes) == 0;
         call.stack_size /= 2) {
        pthread_t thread;
        bool started = pthread_attr_setstacksize(&attributes, call.stack_size) == 0 &&
                       pthread_create(&thread, &attributes, make_call, &call) == 0;
        pthread_attr_destroy(&attributes);
        if (started) {
            pthread_join(thread, NULL);
            return call.status;
        }
    }
    device_out_of_memory(host->device);
    host->failure = (HostFailure){.code = fault_code(&host->device->error)};
    return GPUC_OUT_OF_MEMORY;
}

static const gpuc_place *place_of_failure(const gpuc_host *host)
{
    const gpuc_program *program = host->program;
    for (uint32_t k = 0; k < program->kernel_count; k++) {
        const gpuc_kernel_desc *desc = program->kernels[k].desc;
        for (uint32_t s = 0; s < desc->site_count; s++) {
            if (host->device->error.site == &desc->sites[s])
                return &program->places[program->kernels[k].site_places[s]];
        }
    }
    return host->failure.place ? host->failure.place : program->places;
}

gpuc_status host_run_exported(gpuc_host *host, HostBody *body, void *arguments)
{
    gpuc_status status = host->program->recursive ? run_on_largest_stack(host, body, arguments)
                                                  : host_run(host, body, arguments);
    if (status != GPUC_OK)
        host->failure.place = place_of_failure(host);
    return status;
}

gpuc_status gpuc_host_call(gpuc_host *host, void (*body)(gpuc_host *host, void *arguments),
                           void *arguments)
{
    gpuc_device *device = host->device;
    gpuc_status status = host_run_exported(host, body, arguments);
    const gpuc_place *place = host->failure.place;
    if (status == GPUC_OK || !place->file)
        return status;
    gpuc_error error = device->error;
    device_fail(device, status, "%s:%u:%u: %s", place->file, place->line, place->column,
                error.message);
    device->error.fix = error.fix;
    device->error.site = error.site;
    return status;
}
