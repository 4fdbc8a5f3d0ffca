#include "host/live.h"

#include <string.h>

#include "core/field.h"

gpuc_status live_open(LiveState *live, gpuc_device *device, const char *title)
{
    return window_create(device, title, &live->stage.window);
}

void live_destroy(LiveState *live)
{
    live_forget(live);
    free(live->kept.items);
    window_destroy(live->stage.window);
}

void live_begin_run(LiveState *live, gpuc_device *device)
{
    live->stage.begun = live->kept_frames;
    live->stage.is_running = live->must_leave = false;
    live->frames = 0;
    for (size_t i = 0; i < live->kept.count; i++)
        live->kept.items[i].is_restored = false;
    gpuc_counters_reset(device);
    gpuc_device_tag(device, NULL); // which was a place in the last program
}

bool live_tend_window(LiveState *live)
{
    return window_poll(live->stage.window, live->stage.inputs);
}

// ---- Arrays ------------------------------------------------------------------------------------

// They are copied, since a program's buffer may be working in one of its host arrays.
static gpuc_status copy_uncounted(gpuc_buffer *to, gpuc_buffer *from)
{
    int64_t counters[COUNTER_COUNT];
    memcpy(counters, from->device->counters, sizeof counters);
    gpuc_status status = gpuc_buffer_copy(to, from);
    memcpy(from->device->counters, counters, sizeof counters);
    return status;
}

gpuc_status live_keep(LiveState *live, const char *identity, gpuc_buffer *buffer)
{
    if (!heap_reserve(&live->kept, live->kept.count + 1))
        return device_out_of_memory(buffer->device);
    KeptArray kept = {.identity = strdup(identity)};
    gpuc_buffer_desc desc = {
        .label = buffer->label, .element = buffer->element, .count = buffer->count};
    gpuc_status status = kept.identity ? gpuc_buffer_create(buffer->device, &desc, &kept.contents)
                                       : device_out_of_memory(buffer->device);
    if (!kept.contents) {
        free(kept.identity);
        return status;
    }
    kept.contents->uncounted = true;
    live->kept.items[live->kept.count++] = kept;
    return copy_uncounted(kept.contents, buffer);
}

// Arrays with one name and one type take their turns.
gpuc_status live_restore(LiveState *live, const char *identity, gpuc_buffer *buffer)
{
    for (size_t i = 0; i < live->kept.count; i++) {
        KeptArray *kept = &live->kept.items[i];
        if (!kept->is_restored && strcmp(kept->identity, identity) == 0 &&
            kept->contents->count == buffer->count &&
            element_equals(&kept->contents->element, &buffer->element)) {
            kept->is_restored = true;
            return copy_uncounted(buffer, kept->contents);
        }
    }
    return GPUC_OK;
}

void live_forget(LiveState *live)
{
    for (size_t i = 0; i < live->kept.count; i++) {
        free(live->kept.items[i].identity);
        gpuc_buffer_destroy(live->kept.items[i].contents);
    }
    live->kept.count = 0;
    live->kept_frames = 0;
}
