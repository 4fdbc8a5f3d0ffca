// Starts and ends runs of host code. A failure leaves by longjmp, so that the code needs no test
// after each operation.
#include "host/host.h"

#include "core/fault.h"

gpuc_status host_run(gpuc_host *host, HostBody *body, void *arguments)
{
    host->last_launch = NULL;
    host->pending.length = host->loans.count = 0;
    if (setjmp(host->exit) != 0)
        return host->device->error.status;
    body(host, arguments);
    futures_settle(host);
    return GPUC_OK;
}

void host_clear(gpuc_host *host)
{
    while (host->scope)
        gpuc_leave(host);
    gpuc_frames_destroy(host->frames);
    gpuc_arguments_destroy(host->arguments);
    gpuc_outputs_destroy(host->outputs);
    futures_destroy(&host->futures);
    strings_destroy(&host->strings);
    free(host->pending.text);
    free(host->loans.items);
    free(host->buffers.items);
    free(host->targets.items);
    host->files.frames = (gpuc_frames_desc){0};
    *host = (gpuc_host){host->device, host->output, host->tags_device, host->files,
                        .forwardable_launches = host->forwardable_launches};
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

void host_wait(gpuc_host *host, const gpuc_place *place)
{
    host_flush(host);
    futures_settle(host);
    host_accept(host, place, gpuc_device_wait(host->device));
}

void host_wait_for_faults(gpuc_host *host, const gpuc_place *place)
{
    host_flush(host);
    futures_settle(host);
    host_accept(host, place, device_wait_for_faults(host->device));
}

// ---- Failing -----------------------------------------------------------------------------------

static bool is_kernel_fault(gpuc_status status)
{
    return status == GPUC_FAULT || status == GPUC_LOOP_CUT_SHORT;
}

// Waits for the device, and keeps its error unless a kernel has faulted.
static bool has_earlier_fault(gpuc_device *device)
{
    gpuc_error error = device->error;
    char *message = device->message;
    device->message = NULL;
    if (is_kernel_fault(gpuc_device_wait(device))) {
        free(message);
        return true;
    }
    device_fail_with(device, error.status, message);
    device->error = error;
    return false;
}

void host_fail(gpuc_host *host, const gpuc_place *place, const char *code)
{
    const gpuc_error *error = &host->device->error;
    if (host->has_printed)
        host->output.flush(host->output.context);
    bool is_reported = !code && is_kernel_fault(error->status);
    futures_fail_first(host, is_reported);
    bool in_kernel =
        is_reported || (error->status != GPUC_BAD_REQUEST && has_earlier_fault(host->device));
    if (in_kernel)
        place = host->last_launch;
    else if (host->tags_device && error->tag)
        place = error->tag;
    host->failure = (HostFailure){place, code && !in_kernel ? code : fault_code(error), in_kernel};
    while (host->scope)
        gpuc_leave(host);
    longjmp(host->exit, 1);
}

void host_out_of_memory(gpuc_host *host)
{
    device_out_of_memory(host->device);
    host_fail(host, NULL, NULL);
}

static _Noreturn void fail_at_site(gpuc_host *host, const gpuc_place *place, const Fault *fault)
{
    device_fail_with(host->device, GPUC_FAULT, fault_message(fault));
    host_fail(host, place, fault_site_code(fault->site->kind));
}

void gpuc_bad_index(gpuc_host *host, const gpuc_place *place, const char *array, int axis,
                    bool index_unsigned, uint64_t index, int64_t size)
{
    gpuc_site site = {GPUC_SITE_INDEX, array, axis, .index_unsigned = index_unsigned};
    fail_at_site(host, place, &(Fault){&site, {.u = index}, .length = size});
}

void gpuc_bad_divisor(gpuc_host *host, const gpuc_place *place, gpuc_site_kind kind)
{
    fail_at_site(host, place, &(Fault){.site = &(gpuc_site){.kind = kind}});
}

int gpuc_deeper(gpuc_host *host, const gpuc_place *place, const char *function, int depth)
{
    if (depth > GPUC_MAX_CALL_DEPTH) {
        device_fail(host->device, GPUC_FAULT, "this call of `%s` is nested more than %d calls deep",
                    function, GPUC_MAX_CALL_DEPTH);
        host_fail(host, place, "GPUC_015");
    }
    if ((uintptr_t)__builtin_frame_address(0) < host->stack_end)
        host_refuse(host, place, GPUC_OUT_OF_MEMORY,
                    "out of memory for a call of `%s`, %d calls deep", function, depth);
    return depth + 1;
}
