// Notices when one of a program's source files is saved.
//
// It polls their paths, and does not watch the files. So it also sees a save by rename, a module
// that appears, and a change on a network's file system.
#ifndef CLI_SAVES_H
#define CLI_SAVES_H

#include "diag/source.h"

enum {
    POLL_NANOSECONDS = 40 * 1000 * 1000
};

// Ready for use when all but the arena's guard is zero.
typedef struct {
    Arena arena;
    ConsultedPaths paths; // each with its stamp at the last poll
    bool has_changed;     // since the compile
    double polled;        // on gpuc_clock
} SaveWatch;

// From now on, it watches what this compile has looked at.
void saves_follow(SaveWatch *saves, const Sources *sources);

// Whether there has been a save, and the files have been still since the poll before: an editor may
// write a file in several steps. It may be called at any rate.
bool saves_poll(SaveWatch *saves);

// Whether a file has changed since saves_follow, however lately.
bool saves_are_pending(const SaveWatch *saves);

// Until the next poll is due.
void saves_sleep(void);

#endif
