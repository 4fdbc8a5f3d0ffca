// Starts and ends calls of generated code. A failure leaves by longjmp, so that the code needs no
// test after each operation.
#include "host/host.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/fault.h"

// Only the pages that a program touches take memory.
enum {
    LARGEST_STACK = 1 << 30,
    SMALLEST_STACK = 8 << 20,
    STACK_MARGIN = 4 << 20, // for libgpuc and the driver
};

gpuc_status gpuc_host_create(gpuc_device *device, const gpuc_program *program, gpuc_host **out)
{
    *out = NULL;
    if (program->version != GPUC_HOST_VERSION)
        return device_fail(device, GPUC_WRONG_VERSION,
                           "this code was exported for another libgpuc than %s; export it again",
                           gpuc_version());
    gpuc_host *host = calloc(1, sizeof *host);
    HostKernel *kernels = calloc(program->kernel_count + 1, sizeof *kernels);
    if (!host || !kernels) {
        free(host);
        free(kernels);
        return device_out_of_memory(device);
    }
    host->device = device;
    host->program = program;
    host->kernels = kernels;
    *out = host;
    return GPUC_OK;
}

void gpuc_host_destroy(gpuc_host *host)
{
    if (!host)
        return;
    gpuc_frames_destroy(host->frames);
    gpuc_arguments_destroy(host->arguments);
    gpuc_outputs_destroy(host->outputs);
    for (uint32_t k = 0; k < host->program->kernel_count; k++) {
        gpuc_kernel_destroy(host->kernels[k].handle);
        free(host->kernels[k].buffers);
        free(host->kernels[k].targets);
    }
    strings_destroy(&host->strings);
    free(host->pending.items);
    free(host->loans.items);
    free(host->kernels);
    free(host);
}

gpuc_device *gpuc_host_device(const gpuc_host *host)
{
    return host->device;
}

void gpuc_enter(gpuc_host *host, gpuc_scope *scope)
{
    scope->outer = host->scope;
    host->scope = scope;
}

void gpuc_leave(gpuc_host *host)
{
    gpuc_scope *scope = host->scope;
    for (size_t k = 0; k < scope->cell_count; k++)
        gpuc_free(&scope->cells[k]);
    host->scope = scope->outer;
}

// ---- Failing -----------------------------------------------------------------------------------

static const gpuc_place *place_of_site(const gpuc_host *host, const gpuc_site *site)
{
    const gpuc_program *program = host->program;
    for (uint32_t k = 0; k < program->kernel_count; k++) {
        const gpuc_kernel_desc *desc = program->kernels[k].desc;
        for (uint32_t s = 0; s < desc->site_count; s++) {
            if (site == &desc->sites[s])
                return &program->places[program->kernels[k].site_places[s]];
        }
    }
    return host->last_launch;
}

// Waits for the device, and keeps its error unless a kernel has faulted.
static void look_for_earlier_fault(gpuc_device *device)
{
    gpuc_error error = device->error;
    char *message = device->message;
    device->message = NULL;
    if (fault_is_in_kernel(gpuc_device_wait(device))) {
        free(message);
        return;
    }
    device_fail_with(device, error.status, message);
    device->error = error;
}

void host_fail(gpuc_host *host, const gpuc_place *place, const char *code)
{
    const gpuc_error *error = &host->device->error;
    fflush(stdout);
    if (!error->site && error->status != GPUC_BAD_REQUEST)
        look_for_earlier_fault(host->device);
    if (host->owns_device && error->tag)
        place = error->tag;
    host->place = error->site ? place_of_site(host, error->site) : place;
    host->code = code && !error->site ? code : fault_code(error);
    while (host->scope)
        gpuc_leave(host);
    longjmp(host->exit, 1);
}

void host_out_of_memory(gpuc_host *host)
{
    device_out_of_memory(host->device);
    host_fail(host, host->program->places, NULL);
}

static _Noreturn void fail_check(gpuc_host *host, const gpuc_place *place, const Fault *fault)
{
    device_fail_with(host->device, GPUC_FAULT, fault_message(fault));
    host_fail(host, place, fault_site_code(fault->site->kind));
}

void gpuc_bad_index(gpuc_host *host, const gpuc_place *place, const char *array, int axis,
                    bool index_unsigned, uint64_t index, int64_t size)
{
    gpuc_site site = {GPUC_SITE_INDEX, array, axis, .index_unsigned = index_unsigned};
    fail_check(host, place, &(Fault){&site, {.u = index}, .length = size});
}

void gpuc_bad_divisor(gpuc_host *host, const gpuc_place *place, gpuc_site_kind kind)
{
    fail_check(host, place, &(Fault){.site = &(gpuc_site){.kind = kind}});
}

int gpuc_deeper(gpuc_host *host, const gpuc_place *place, const char *function, int depth)
{
    if (depth > GPUC_MAX_CALL_DEPTH) {
        device_fail(host->device, GPUC_FAULT, FAULT_TOO_DEEP, function, GPUC_MAX_CALL_DEPTH);
        host_fail(host, place, FAULT_TOO_DEEP_CODE);
    }
    if ((uintptr_t)__builtin_frame_address(0) < (uintptr_t)host->stack_end)
        host_accept(host, place,
                    device_fail(host->device, GPUC_OUT_OF_MEMORY,
                                "out of memory for a call of `%s`, %d calls deep", function,
                                depth));
    return depth + 1;
}

// ---- Calls -------------------------------------------------------------------------------------

typedef struct {
    gpuc_host *host;
    void (*body)(gpuc_host *host, void *arguments);
    void *arguments;
    size_t stack_size; // 0 on the caller's own stack
    gpuc_status status;
} Call;

static void *make_call(void *context)
{
    Call *call = context;
    gpuc_host *host = call->host;
    const char *top = __builtin_frame_address(0);
    host->stack_end = call->stack_size > 0 ? top - (call->stack_size - STACK_MARGIN) : NULL;
    host->last_launch = host->program->places;
    host->pending.count = host->loans.count = 0;
    if (setjmp(host->exit) == 0)
        call->body(host, call->arguments);
    else
        call->status = host->device->error.status;
    return NULL;
}

static bool make_call_on_stack(Call *call)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_t thread;
    bool started = pthread_attr_setstacksize(&attributes, call->stack_size) == 0 &&
                   pthread_create(&thread, &attributes, make_call, call) == 0;
    pthread_attr_destroy(&attributes);
    if (started)
        pthread_join(thread, NULL);
    return started;
}

gpuc_status host_run(gpuc_host *host, void (*body)(gpuc_host *host, void *arguments),
                     void *arguments)
{
    Call call = {host, body, arguments, .status = GPUC_OK};
    if (!host->program->recursive) {
        make_call(&call);
        return call.status;
    }
    for (call.stack_size = LARGEST_STACK; call.stack_size >= SMALLEST_STACK; call.stack_size /= 2) {
        if (make_call_on_stack(&call))
            return call.status;
    }
    device_out_of_memory(host->device);
    host->place = host->program->places;
    host->code = fault_code(&host->device->error);
    return GPUC_OUT_OF_MEMORY;
}

gpuc_status gpuc_host_call(gpuc_host *host, void (*body)(gpuc_host *host, void *arguments),
                           void *arguments)
{
    gpuc_device *device = host->device;
    gpuc_status status = host_run(host, body, arguments);
    const gpuc_place *place = host->place;
    if (status == GPUC_OK || !place->file)
        return status;
    gpuc_error error = device->error;
    device_fail(device, status, "%s:%u:%u: %s", place->file, place->line, place->column,
                error.message);
    device->error.fix = error.fix;
    device->error.site = error.site;
    return status;
}
