// Devices: their lifetime, errors, counters and clock. A backend is not touched until it is needed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/backend.h"
#include "core/writer.h"

gpuc_status device_create(const gpuc_device_desc *desc, const Backend *backend, gpuc_device **out)
{
    *out = NULL;
    gpuc_device_desc chosen = desc ? *desc : (gpuc_device_desc){0};
    if (!reserved_is_clear(&chosen))
        return GPUC_WRONG_VERSION;
    const char *selector = chosen.selector && *chosen.selector ? chosen.selector : "auto";
    if (!(chosen.max_dispatch_ms > 0))
        chosen.max_dispatch_ms = GPUC_DEFAULT_MAX_DISPATCH_MS;
    size_t selector_size = strlen(selector) + 1;
    size_t cache_size = chosen.pipeline_cache ? strlen(chosen.pipeline_cache) + 1 : 0;
    gpuc_device *device =
        calloc(1, sizeof *device + backend->state_size + selector_size + cache_size);
    if (!device)
        return GPUC_OUT_OF_MEMORY;

    char *state = (char *)(device + 1);
    chosen.selector = memcpy(state + backend->state_size, selector, selector_size);
    if (chosen.pipeline_cache)
        chosen.pipeline_cache =
            memcpy(state + backend->state_size + selector_size, chosen.pipeline_cache, cache_size);
    *device = (gpuc_device){
        .backend = backend,
        .state = state,
        .desc = chosen,
        .error = {.message = ""},
    };
    *out = device;
    return GPUC_OK;
}

void gpuc_device_destroy(gpuc_device *device)
{
    if (!device)
        return;
    if (device->backend->close)
        device->backend->close(device);
    if (device->input_looks)
        device->forget_input_looks(device);
    spares_clear(&device->spares);
    free(device->message);
    free(device);
}

ArrayBytes device_take_memory(gpuc_device *device, size_t size, bool is_zeroed)
{
    return spares_take(&device->spares, size, is_zeroed);
}

// A driver's allocations push no spare out, so beside one only the smaller arrays are kept.
void device_return_memory(gpuc_device *device, ArrayBytes bytes)
{
    const size_t most_beside_a_driver = 32 << 20;
    if (device->backend->works_in_place || bytes.size <= most_beside_a_driver)
        spares_give(&device->spares, bytes);
    else
        free(bytes.data);
}

gpuc_status gpuc_device_list(gpuc_device *device, const gpuc_device_info **list, size_t *count)
{
    *list = NULL;
    *count = 0;
    return device->backend->list(device, list, count);
}

gpuc_status gpuc_device_open(gpuc_device *device, const gpuc_device_info **info)
{
    gpuc_status status = device->open ? GPUC_OK : device->backend->open(device);
    device->open = status == GPUC_OK;
    if (info)
        *info = device->open ? &device->info : NULL;
    return status;
}

gpuc_status gpuc_device_wait(gpuc_device *device)
{
    device->may_hold_fault = false;
    return device->open ? device->backend->wait(device) : GPUC_OK;
}

gpuc_status device_wait_for_faults(gpuc_device *device)
{
    return device->may_hold_fault ? gpuc_device_wait(device) : GPUC_OK;
}

void device_log(gpuc_device *device, gpuc_log_kind kind, const char *line, size_t length)
{
    if (device->desc.log)
        device->desc.log(device->desc.log_context, kind, line, length);
}

void device_log_printf(gpuc_device *device, gpuc_log_kind kind, const char *format, ...)
{
    char line[FILENAME_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    device_log(device, kind, line, strlen(line));
}

// ---- Errors ------------------------------------------------------------------------------------

const gpuc_error *gpuc_device_error(const gpuc_device *device)
{
    return &device->error;
}

gpuc_status device_fail_with(gpuc_device *device, gpuc_status status, char *message)
{
    free(device->message);
    device->message = message;
    device->error = (gpuc_error){.status = status, .message = message ? message : "out of memory"};
    return status;
}

gpuc_status device_fail(gpuc_device *device, gpuc_status status, const char *format, ...)
{
    Writer message = {0};
    va_list arguments;
    va_start(arguments, format);
    writer_vprintf(&message, format, arguments);
    va_end(arguments);
    return device_fail_with(device, status, writer_finish(&message));
}

gpuc_status device_out_of_memory(gpuc_device *device)
{
    return device_fail_with(device, GPUC_OUT_OF_MEMORY, NULL);
}

gpuc_status device_check_interrupt(gpuc_device *device)
{
    return device_is_interrupted(device) ? device_fail(device, GPUC_INTERRUPTED, "interrupted")
                                         : GPUC_OK;
}

bool reserved_words_are_clear(const uint64_t *words, size_t count)
{
    return count == 0 || (words[0] == 0 && reserved_words_are_clear(words + 1, count - 1));
}

gpuc_status reserved_fail(gpuc_device *device, const char *type)
{
    return device_fail(device, GPUC_WRONG_VERSION,
                       "this %s was not zeroed, or is for a later libgpuc than %s", type,
                       gpuc_version());
}

// ---- Counters ----------------------------------------------------------------------------------

int64_t gpuc_counter_get(const gpuc_device *device, gpuc_counter counter)
{
    return device->counters[counter];
}

void gpuc_counter_add(gpuc_device *device, gpuc_counter counter, int64_t amount)
{
    device->counters[counter] += amount;
}

void gpuc_counters_reset(gpuc_device *device)
{
    memset(device->counters, 0, sizeof device->counters);
}

// ---- Time: the events of a profile, and progress -----------------------------------------------

void gpuc_device_tag(gpuc_device *device, const void *tag)
{
    device->tag = tag;
}

double gpuc_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void device_report(gpuc_device *device, const gpuc_event *event)
{
    if (device_is_profiled(device))
        device->desc.observer.event(device->desc.observer.context, event);
}

void device_report_since(gpuc_device *device, gpuc_event_kind kind, uint64_t bytes, double start)
{
    if (device_is_profiled(device))
        device_report(device, &(gpuc_event){kind, device->tag, bytes, start, gpuc_clock() - start});
}

void device_report_progress(gpuc_device *device, double fraction)
{
    if (device->desc.observer.progress)
        device->desc.observer.progress(device->desc.observer.context, fraction);
}
