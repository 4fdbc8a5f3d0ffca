// A thread of its own draws the line, so it moves while the program's thread computes or waits for
// the device.
#include "cli/monitor.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    QUIET_SECONDS = 2,
    TICK_NANOSECONDS = 200000000,
    SECOND = 1000000000,
    LINE_BYTES = 160,
};

// Gives the text's length. Even the longest numbers leave room in LINE_BYTES.
static int describe(ProgressLine *p, char *text, double seconds)
{
    int length = snprintf(text, LINE_BYTES, "gpuc: %.0f s", seconds);
    uint64_t frames = p->frames;
    if (frames > 0 && frames <= p->frame_count)
        length += snprintf(text + length, (size_t)(LINE_BYTES - length),
                           ", frame %" PRIu64 " of %" PRIu64, frames, p->frame_count);
    const IrInst *launch = p->launch;
    if (launch)
        length += snprintf(text + length, (size_t)(LINE_BYTES - length),
                           ", launch %" PRIu64 " on line %" PRIu32, (uint64_t)p->launches,
                           sources_position(p->sources, launch->span.start).line);
    double fraction = p->fraction;
    if (fraction > 0 && fraction < 1)
        length +=
            snprintf(text + length, (size_t)(LINE_BYTES - length), ": %d%%", (int)(100 * fraction));
    return length;
}

// Spaces clear the old text, which needs nothing of the terminal.
static void show(ProgressLine *p, const char *text, int width)
{
    if (width == 0 && p->drawn == 0)
        return;
    char line[LINE_BYTES + 2];
    int length =
        snprintf(line, sizeof line, "\r%-*.*s%s", p->drawn, width, text, width == 0 ? "\r" : "");
    files_write_all(STDERR_FILENO, line, (size_t)length);
    p->drawn = width;
}

static void draw(ProgressLine *p)
{
    double seconds = (gpuc_clock() - p->started) / SECOND;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (seconds < QUIET_SECONDS || p->mid_line || (foreground > 0 && foreground != getpgrp()))
        return;
    char text[LINE_BYTES];
    int width = describe(p, text, seconds);
    // A line that wrapped could not be taken back.
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 &&
        window.ws_col <= width)
        width = window.ws_col - 1;
    show(p, text, width);
}

static void *tick(void *context)
{
    ProgressLine *p = context;
    pthread_mutex_lock(&p->lock);
    while (!p->stopping) {
        draw(p);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += TICK_NANOSECONDS;
        until.tv_sec += until.tv_nsec / SECOND;
        until.tv_nsec %= SECOND;
        pthread_cond_timedwait(&p->wake, &p->lock, &until);
    }
    show(p, "", 0);
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

void progress_start(ProgressLine *progress, const Sources *sources, uint64_t frame_count)
{
    if (!isatty(STDERR_FILENO))
        return;
    *progress = (ProgressLine){.sources = sources,
                               .frame_count = frame_count,
                               .started = gpuc_clock(),
                               .wake = PTHREAD_COND_INITIALIZER,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    progress->running = pthread_create(&progress->thread, NULL, tick, progress) == 0;
}

void progress_stop(ProgressLine *progress)
{
    if (!progress->running)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->stopping = true;
    pthread_cond_signal(&progress->wake);
    pthread_mutex_unlock(&progress->lock);
    pthread_join(progress->thread, NULL);
    progress->running = false;
}

void progress_step(ProgressLine *progress, const IrInst *inst)
{
    if (inst->op != IR_LAUNCH) {
        progress->frames += inst->op == IR_FRAME_NEXT;
        return;
    }
    progress->fraction = 0;
    progress->launches += ir_loops_as_written(inst->kernel);
    progress->launch = inst;
}

void progress_hide(ProgressLine *progress)
{
    if (!progress->running)
        return;
    pthread_mutex_lock(&progress->lock);
    show(progress, "", 0);
}

void progress_resume(ProgressLine *progress, bool mid_line)
{
    if (!progress->running)
        return;
    progress->mid_line = mid_line;
    pthread_mutex_unlock(&progress->lock);
}
