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

// Puts the monitor into `settings`, so that a run that succeeds gives its profile and its trace.
// Unless that fails, monitor_stop must follow.
Outcome monitor_start(Monitor *monitor, Session *session, const Sources *sources,
                      VmOptions *settings);

void monitor_stop(Monitor *monitor);

#endif
