// Events are turned into JSON one at a time, since a tree of them all would take far more memory.
#include "cli/monitor.h"

#include <inttypes.h>

enum {
    HOST_TRACK = 1,
    DEVICE_TRACK = 2,
    DIGITS = 13, // of a time in microseconds
};

static const struct {
    const char *name;
    int track;
} KINDS[] = {
    [GPUC_EVENT_KERNEL] = {"kernel", DEVICE_TRACK},
    [GPUC_EVENT_COPY] = {"copy", DEVICE_TRACK},
    [GPUC_EVENT_UPLOAD] = {"upload", HOST_TRACK},
    [GPUC_EVENT_READBACK] = {"readback", HOST_TRACK},
    [GPUC_EVENT_SEND] = {"send", HOST_TRACK},
};

typedef struct {
    const Timeline *timeline;
    Text text;
    Arena scratch; // for one event
} Exporter;

void timeline_add(Timeline *timeline, const gpuc_event *event)
{
    if (timeline->events.count < MAX_TIMELINE_EVENTS)
        vec_push(timeline->arena, &timeline->events, *event);
    else
        timeline->dropped++;
}

// Releases the event.
static void put(Exporter *e, int track, json_t *event)
{
    event = json_merged(event, json_pack("{si si}", "pid", 1, "tid", track));
    text_printf(e->timeline->arena, &e->text, "%s\n%s",
                e->text.count > 0 ? "," : "{\"traceEvents\":[",
                json_text(&e->scratch, event, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS)));
    arena_clear(&e->scratch);
}

static void put_track(Exporter *e, int track, const char *name)
{
    put(e, track,
        json_pack("{ss ss s{so}}", "ph", "M", "name", "thread_name", "args", "name",
                  json_any_string(name)));
}

static json_t *interval(const char *name, double start, double duration)
{
    return json_pack("{ss so sf sf}", "ph", "X", "name", json_any_string(name), "ts", start / 1000,
                     "dur", duration / 1000);
}

static json_t *place(Exporter *e, Span span)
{
    Position at = sources_position(e->timeline->sources, span.start);
    return json_any_string(
        at.file ? arena_printf(&e->scratch, "%s:%" PRIu32, at.file->path, at.line) : NULL);
}

static void put_event(Exporter *e, const gpuc_event *event)
{
    const IrInst *inst = event->tag;
    const IrKernel *kernel = event->kind == GPUC_EVENT_KERNEL ? inst->kernel : NULL;
    json_t *args = json_pack("{so}", "source", place(e, inst->span));
    if (!kernel)
        args = json_with(args, "bytes", json_integer((json_int_t)event->bytes));
    if (kernel && kernel->fused.count > 0) {
        json_t *loops = json_array();
        for (size_t i = 0; i < kernel->fused.count; i++)
            loops = json_appended(loops, place(e, kernel->fused.items[i]->span));
        args = json_with(args, "fused", loops);
    }
    json_t *entry = interval(kernel ? kernel->name : KINDS[event->kind].name,
                             event->start - e->timeline->started, event->duration);
    entry = json_with(entry, "cat", json_string(KINDS[event->kind].name));
    entry = json_with(entry, "args", args);
    put(e, KINDS[event->kind].track, entry);
}

Text timeline_json(const Timeline *timeline, const char *device, double elapsed)
{
    Exporter e = {timeline, .scratch = arena_scratch(timeline->arena)};
    put_track(&e, HOST_TRACK, "host");
    put_track(&e, DEVICE_TRACK, device);
    put(&e, HOST_TRACK, interval("run", 0, elapsed));
    for (size_t i = 0; i < timeline->events.count; i++)
        put_event(&e, &timeline->events.items[i]);
    text_printf(timeline->arena, &e.text, "\n]}\n");
    arena_destroy(&e.scratch);
    return e.text;
}
