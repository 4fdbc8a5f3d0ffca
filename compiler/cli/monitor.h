// Watches a run for its user: its output, progress on the terminal, `--profile` and `--trace`.
#ifndef CLI_MONITOR_H
#define CLI_MONITOR_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/text.h"
#include "cli/cli.h"

// ---- progress.c: a line on the terminal that says how a long run is getting on -----------------

// A zeroed one shows nothing, and every call accepts it.
typedef struct {
    bool running;
    const Sources *sources;
    uint64_t frame_count; // 0 if unknown
    double started;       // on gpuc_clock

    // The program's thread writes these.
    _Atomic(const IrInst *) launch;
    _Atomic uint64_t launches;
    _Atomic uint64_t frames;
    _Atomic double fraction; // of that launch; 0 unless it is sliced

    pthread_t thread;
    pthread_cond_t wake;
    pthread_mutex_t lock; // for the terminal, and what follows
    bool stopping;
    bool mid_line; // the program's own text is where the line would go
    int drawn;     // columns
} ProgressLine;

// Does nothing unless standard error is a terminal.
void progress_start(ProgressLine *progress, const Sources *sources, uint64_t frame_count);

// Leaves the terminal as it would have been without it.
void progress_stop(ProgressLine *progress);

// Takes what VmWatcher.on_step does.
void progress_step(ProgressLine *progress, const IrInst *inst);

// These go around any other write that may reach the terminal. `mid_line` is as in ProgressLine.
void progress_hide(ProgressLine *progress);
void progress_resume(ProgressLine *progress, bool mid_line);

// ---- profile.c: `--profile`, what each line of the source has cost the device ------------------

typedef struct ProfileRow ProfileRow;

// Ready for use when all but the first three fields is zero.
typedef struct {
    Arena *arena;
    const Sources *sources;
    uint32_t ranks; // 0 without a cluster
    Map by_line;
    VEC(ProfileRow *) rows;
} Profile;

void profile_launch(Profile *profile, const IrInst *launch);

// `span` is that of the instruction that the event is tagged with.
void profile_event(Profile *profile, Span span, const gpuc_event *event);

// `elapsed` is the whole run's time, in nanoseconds.
const char *profile_table(Profile *profile, const char *device, double elapsed);

// Such as "2500 B" or "16.8 MB".
const char *profile_size_text(Arena *arena, uint64_t bytes);

// ---- model_table.c, model_json.c: the same on the model device, which counts instead -----------

const char *model_table(Arena *arena, const ModelFigures *figures);
const char *model_json(Arena *arena, const ModelFigures *figures, bool withholds_output,
                       bool has_ended_early);

// ---- timeline.c: `--trace`, the events of a run in Chrome's Trace Event Format -----------------

enum {
    MAX_TIMELINE_EVENTS = 500000 // about what a viewer can open
};

// Ready for use when all but the first three fields is zero.
typedef struct {
    Arena *arena;
    const Sources *sources;
    double started; // on gpuc_clock
    VEC(gpuc_event) events;
    uint64_t dropped;
} Timeline;

// Its tag is an IrInst.
void timeline_add(Timeline *timeline, const gpuc_event *event);

// `elapsed` is the whole run's time, in nanoseconds.
Text timeline_json(const Timeline *timeline, const char *device, double elapsed);

// ---- tune.c ------------------------------------------------------------------------------------

typedef struct {
    Arena *arena;
    const Sources *sources;
    size_t rows;
    size_t kept;
    bool has_lost_one; // that could not be written
    bool wants_time;
} TuneTable;

// Whole lines, for standard error.
const char *tune_describe(TuneTable *table, const TunerReport *report);

// After a run of `gpuc tune` that has succeeded.
ExitStatus tune_conclude(const TuneTable *table, const char *device, const char *folder);

// ---- monitor.c ---------------------------------------------------------------------------------

enum {
    OUTPUT_BUFFER_BYTES = 64 * 1024
};

typedef struct {
    Cli *cli;
    double started;     // on gpuc_clock
    const char *device; // its name, from the first launch on
    ProgressLine progress;
    Profile profile;
    bool counts; // into `model`, in the place of `profile`
    ModelProfile model;
    bool has_reached_end; // of the program's host code
    Timeline timeline;
    TuneTable tuning;
    size_t validation_messages;
    const char *problem; // a line of the device's could not be written, so the run must end

    // Under `--watch`, asked before each step. True ends the run there.
    bool (*gives_way)(void *watch, const IrInst *inst);
    void *watch;
    bool is_superseded; // so the end of the run is no failure

    bool is_interactive; // someone is watching standard output, so it is not buffered
    size_t buffered;
    char buffer[OUTPUT_BUFFER_BYTES];
} Monitor;

// Takes a zeroed monitor, and puts it into the options of the device and of the session. Gives the
// session's callbacks.
gpuc_session_desc monitor_attach(Monitor *m, Cli *cli);

// Comes before the run, and progress_stop after. One that succeeds gives its profile and its trace.
void monitor_start(Monitor *m, const Sources *sources);

// Takes the place of the diagnostics of a run in which a sample has misled the host. Gives null, or
// what went wrong.
const char *monitor_finish_misled(Monitor *m);

#endif
