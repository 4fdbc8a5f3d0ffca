// A line on the terminal that says how a long run is getting on. A thread of its own draws it, so
// it moves while the program's thread computes or waits for the device.
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <pthread.h>
#include <stdatomic.h>

#include "ir/ir.h"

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

// Notes a LAUNCH or a FRAME_NEXT.
void progress_step(ProgressLine *progress, const IrInst *inst);

// These go around any other write that may reach the terminal. `mid_line` is as in ProgressLine.
void progress_hide(ProgressLine *progress);
void progress_resume(ProgressLine *progress, bool mid_line);

#endif
