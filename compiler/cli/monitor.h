// Watches a run for its user: its output, progress on the terminal, `--profile` and `--trace`.
#ifndef CLI_MONITOR_H
#define CLI_MONITOR_H

#include "cli/cli.h"
#include "cli/profile.h"
#include "cli/progress.h"
#include "cli/timeline.h"

enum {
    OUTPUT_BUFFER_BYTES = 64 * 1024
};

typedef struct {
    Cli *cli;
    double started;     // on gpuc_clock
    const char *device; // its name, from the first launch on
    ProgressLine progress;
    Profile profile;
    Timeline timeline;
    size_t validation_messages;
    const char *problem; // a line of the device's could not be written, so the run must end

    bool is_interactive; // someone is watching standard output, so it is not buffered
    size_t buffered;
    char buffer[OUTPUT_BUFFER_BYTES];
} Monitor;

// Takes a zeroed monitor, and puts it into the options of the device and of the session. Gives the
// session's callbacks.
gpuc_session_desc monitor_attach(Monitor *m, Cli *cli);

// These go around the run. One that succeeds gives its profile and its trace.
void monitor_start(Monitor *m, const Sources *sources);
void monitor_stop(Monitor *m);

#endif
