// Watches a run for its user: progress on the terminal, `--profile` and `--trace`.
#ifndef CLI_MONITOR_H
#define CLI_MONITOR_H

#include "cli/profile.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "cli/timeline.h"
#include "vm/vm.h"

typedef struct {
    Session *session;
    double started;     // on gpuc_clock
    const char *device; // its name, from the first launch on
    VmOptions inner;    // whose `write` delivers the program's output
    Progress progress;
    Profile profile;
    Timeline timeline;
} Monitor;

// Puts the monitor into `settings`. Unless that fails, monitor_finish must follow.
Outcome monitor_start(Monitor *monitor, Session *session, const Sources *sources,
                      VmOptions *settings);

// Gives the profile and the trace of a run that has succeeded.
Outcome monitor_finish(Monitor *monitor, Outcome outcome);

#endif
