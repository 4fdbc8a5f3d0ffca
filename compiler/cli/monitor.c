#include "cli/monitor.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    // A host loop that waits for a result that was not computed may never end.
    MAX_MISLED_LAUNCHES = 10000
};

// Ends a run that has nothing more to show. monitor_finish_misled then says why.
static const char MISLED[] = "a sample has left out results that the program needs";

// ---- Output ------------------------------------------------------------------------------------

static bool write_now(Monitor *m, bool to_stderr, const char *bytes, size_t length)
{
    if (length == 0)
        return true;
    progress_hide(&m->progress);
    bool written = to_stderr ? files_write_all(STDERR_FILENO, bytes, length)
                             : cli_write(m->cli, bytes, length);
    bool on_terminal = to_stderr || m->is_interactive;
    progress_resume(&m->progress, on_terminal ? bytes[length - 1] != '\n' : m->progress.mid_line);
    return written;
}

static bool flush_output(void *context)
{
    Monitor *m = context;
    size_t length = m->buffered;
    m->buffered = 0;
    return write_now(m, false, m->buffer, length);
}

static bool write_output(void *context, bool to_stderr, const char *bytes, size_t length)
{
    Monitor *m = context;
    if (m->model.has_misled_host || cli_is_silent(m->cli))
        return true;
    if (to_stderr || m->is_interactive || length > sizeof m->buffer - m->buffered)
        return flush_output(m) && write_now(m, to_stderr, bytes, length);
    memcpy(m->buffer + m->buffered, bytes, length);
    m->buffered += length;
    return true;
}

static void log_line(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    Monitor *m = context;
    m->validation_messages += kind == GPUC_LOG_VALIDATION;
    const char *prefix = kind == GPUC_LOG_TRACE ? "" : "gpuc: ";
    if (!write_output(m, true, prefix, strlen(prefix)) || !write_output(m, true, line, length) ||
        !write_output(m, true, "\n", 1))
        m->problem = "cannot write to standard error";
}

// ---- Progress, profile and trace ---------------------------------------------------------------

static const char *on_step(void *context, const IrInst *inst, const gpuc_device_info *device)
{
    Monitor *m = context;
    bool writes_file = inst->op == IR_SAVE || inst->op == IR_OUTPUT;
    if (m->model.has_misled_host &&
        (writes_file || m->model.launches_since >= MAX_MISLED_LAUNCHES)) {
        m->has_reached_end = inst->op == IR_OUTPUT;
        return MISLED;
    }
    if (m->gives_way && m->gives_way(m->watch, inst))
        return "another version of the program takes over";
    progress_step(&m->progress, inst);
    if (inst->op == IR_LAUNCH && !m->device)
        m->device = device->name;
    if (inst->op == IR_LAUNCH && m->cli->options.profile)
        profile_launch(&m->profile, inst);
    return m->problem;
}

static void on_event(void *context, const gpuc_event *event)
{
    Monitor *m = context;
    const IrInst *inst = event->tag;
    if (m->cli->options.profile)
        profile_event(&m->profile, inst->span, event);
    if (m->cli->options.trace)
        timeline_add(&m->timeline, event);
}

static void on_progress(void *context, double fraction)
{
    ((Monitor *)context)->progress.fraction = fraction;
}

static void on_tuned(void *context, const TunerReport *report)
{
    Monitor *m = context;
    const char *lines = tune_describe(&m->tuning, report);
    if (!write_output(m, true, lines, strlen(lines)))
        m->problem = "cannot write to standard error";
}

static const char *show_counts(Monitor *m)
{
    Arena *arena = &m->cli->arena;
    const Options *options = &m->cli->options;
    ModelFigures figures = model_figures(arena, &m->model);
    if (options->profile)
        fputs(model_table(arena, &figures), stderr);
    if (!options->profile_json)
        return NULL;
    const char *json = model_json(arena, &figures, m->model.has_misled_host, !m->has_reached_end);
    return files_replace(arena, options->profile_json, json, strlen(json));
}

const char *monitor_finish_misled(Monitor *m)
{
    flush_output(m);
    const char *problem = show_counts(m);
    fprintf(
        stderr,
        "gpuc: large launches were sampled, and the program read a result that was not computed.\n"
        "What it printed from then on is withheld, and so are its files%s. "
        "--no-sample computes everything.\n",
        m->has_reached_end ? "" : "; the run ended early");
    return problem;
}

static const char *on_success(void *context)
{
    Monitor *m = context;
    m->has_reached_end = true;
    if (m->model.has_misled_host)
        return MISLED;
    if (m->problem)
        return m->problem;
    double elapsed = gpuc_clock() - m->started;
    progress_stop(&m->progress);
    const char *device = m->device ? m->device : "no device";
    const char *problem = m->counts ? show_counts(m) : NULL;
    if (!m->counts && m->cli->options.profile)
        fputs(profile_table(&m->profile, device, elapsed), stderr);
    const char *path = m->cli->options.trace;
    if (problem || !path)
        return problem;
    if (m->timeline.dropped > 0)
        fprintf(stderr, "gpuc: %s has the first %d events, and leaves out %" PRIu64 "\n", path,
                MAX_TIMELINE_EVENTS, m->timeline.dropped);
    Text json = timeline_json(&m->timeline, device, elapsed);
    return files_replace(&m->cli->arena, path, json.items, json.count);
}

gpuc_session_desc monitor_attach(Monitor *m, Cli *cli)
{
    Options *options = &cli->options;
    gpuc_device_desc *device = &options->line.device;
    bool timed = options->profile || options->trace;
    m->cli = cli;
    // A picture or a comparison needs every result.
    m->model.may_sample = !options->no_sample && !options->tools.verify &&
                          !options->line.frames.window && !options->line.frames.image &&
                          !options->line.frames.video;
    m->is_interactive = isatty(STDOUT_FILENO);
    device->log = log_line;
    device->log_context = m;
    device->observer = (gpuc_observer){timed ? on_event : NULL, on_progress, m};
    options->tools.tuner.report =
        options->tools.tuner.searches || options->profile ? on_tuned : NULL;
    options->tools.tuner.context = m;
    options->tools.watcher = (VmWatcher){
        on_step, on_success, command_commit, command_commit_early, options->trace, .context = m};
    return (gpuc_session_desc){.write = write_output, .flush = flush_output, .context = m};
}

void monitor_start(Monitor *m, const Sources *sources)
{
    const gpuc_frames_desc *frames = &m->cli->options.line.frames;
    m->started = gpuc_clock();
    const Cluster *cluster = m->cli->options.tools.cluster.cluster;
    m->profile = (Profile){&m->cli->arena, sources, .ranks = cluster ? cluster->place.size : 0};
    m->timeline = (Timeline){&m->cli->arena, sources, .started = m->started};
    m->tuning = (TuneTable){&m->cli->arena, .sources = sources};
    // A window shows for itself that the program runs.
    if (!frames->window && !cli_is_silent(m->cli))
        progress_start(&m->progress, sources, (uint64_t)frames->count);
}
