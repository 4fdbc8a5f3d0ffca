// What `gpuc run --watch --window` hands from one version of a program to the next: the window, the
// clock, and copies of the gpu arrays that the frame loop changes.
#ifndef HOST_LIVE_H
#define HOST_LIVE_H

#include "core/heap.h"
#include "gpuc_host.h"
#include "window/frames.h"

typedef struct {
    char *identity; // its name and its type
    gpuc_buffer *contents;
    bool is_restored; // in this run
} KeptArray;

// Ready for use when zeroed.
typedef struct {
    FrameStage stage;
    HEAP_LIST(KeptArray) kept;
    int64_t kept_frames; // that had run when they were kept

    // Of the current run.
    int64_t frames;  // that it has asked for
    bool must_leave; // before the next of them
} LiveState;

// Finds the display. The state must be destroyed whatever the status.
gpuc_status live_open(LiveState *live, gpuc_device *device, const char *title);
void live_destroy(LiveState *live);

void live_begin_run(LiveState *live, gpuc_device *device);

// Whether the run has finished a frame, and so needs the copies no longer.
static inline bool live_has_taken_over(const LiveState *live)
{
    return live->frames > 1;
}

// For the time between two runs. False once the user has closed the window.
bool live_tend_window(LiveState *live);

// None of these changes a counter.
gpuc_status live_keep(LiveState *live, const char *identity, gpuc_buffer *buffer);
gpuc_status live_restore(LiveState *live, const char *identity, gpuc_buffer *buffer);
void live_forget(LiveState *live);

#endif
