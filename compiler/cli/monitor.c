#include "cli/monitor.h"

#include <inttypes.h>

#include "cli/files.h"

static void on_step(void *context, const IrInst *inst, const gpuc_device_info *device)
{
    Monitor *m = context;
    progress_step(&m->progress, inst);
    if (inst->op != IR_LAUNCH)
        return;
    if (!m->device)
        m->device = arena_printf(&m->session->arena, "%s", device->name);
    if (m->session->options.profile)
        profile_launch(&m->profile, inst);
}

static void on_event(void *context, const gpuc_event *event)
{
    Monitor *m = context;
    const IrInst *inst = event->tag;
    if (m->session->options.profile)
        profile_event(&m->profile, inst->span, event);
    if (m->session->options.trace)
        timeline_add(&m->timeline, event);
}

static void on_progress(void *context, double fraction)
{
    ((Monitor *)context)->progress.fraction = fraction;
}

static bool write_around_progress(void *context, VmStream stream, const char *bytes, size_t length)
{
    Monitor *m = context;
    bool on_terminal = stream == VM_STDERR || m->inner.interactive;
    progress_hide(&m->progress);
    bool written = m->inner.write(m->inner.write_context, stream, bytes, length);
    progress_resume(&m->progress,
                    on_terminal && length > 0 ? bytes[length - 1] != '\n' : m->progress.mid_line);
    return written;
}

static bool write_trace(Monitor *m, const char *device, double elapsed)
{
    const char *path = m->session->options.trace;
    if (m->timeline.dropped > 0)
        fprintf(stderr, "gpuc: %s has the first %d events, and leaves out %" PRIu64 "\n", path,
                MAX_TIMELINE_EVENTS, m->timeline.dropped);
    Text json = timeline_json(&m->timeline, device, elapsed);
    const char *problem = files_replace(&m->session->arena, path, json.items, json.count);
    if (problem)
        session_fail(OUTCOME_BAD_REQUEST, "%s", problem);
    return !problem;
}

static bool on_success(void *context)
{
    Monitor *m = context;
    double elapsed = gpuc_clock() - m->started;
    progress_stop(&m->progress);
    const char *device = m->device ? m->device : "no device";
    if (m->session->options.profile)
        fputs(profile_table(&m->profile, device, elapsed), stderr);
    return !m->session->options.trace || write_trace(m, device, elapsed);
}

Outcome monitor_start(Monitor *monitor, Session *session, const Sources *sources,
                      VmOptions *settings)
{
    const Options *options = &session->options;
    const char *problem =
        options->trace ? files_check_target(&session->arena, options->trace) : NULL;
    if (problem)
        return session_fail(OUTCOME_BAD_REQUEST, "%s", problem);

    double now = gpuc_clock();
    *monitor = (Monitor){session, now, .inner = *settings,
                         .profile = {&session->arena, .sources = sources},
                         .timeline = {&session->arena, sources, .started = now}};
    bool timed = options->profile || options->trace;
    settings->observer = (gpuc_observer){timed ? on_event : NULL, on_progress, monitor};
    settings->on_step = on_step;
    settings->on_success = on_success;
    settings->write = write_around_progress;
    settings->write_context = monitor;
    // A window shows for itself that the program runs.
    if (!options->frames.window)
        progress_start(&monitor->progress, sources, (uint64_t)options->frames.count);
    return OUTCOME_SUCCESS;
}

void monitor_stop(Monitor *monitor)
{
    progress_stop(&monitor->progress);
}
