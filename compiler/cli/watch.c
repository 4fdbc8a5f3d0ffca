// `gpuc run --watch`: runs the program again whenever one of its files is saved. Each version has
// a session of its own, so the one that runs is not disturbed by a compile that fails.
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "cli/saves.h"
#include "cli/sessions.h"

enum {
    LONGEST_FRAME_SECONDS = 5 // that a reload waits for
};

typedef struct {
    Cli *cli;
    const char *path;
    DeviceSession opened; // whose session stays empty
    SaveWatch saves;
    gpuc_session *next; // compiled, and yet to run; null if there is none

    // With a window. While a version runs, the lock covers `saves`, `next` and the flags.
    LiveState live;
    pthread_mutex_t lock;
    bool is_running;
    bool is_closing; // the user has closed the window, so the program may take its time to end
} Reloader;

#define tell(format, ...) fprintf(stderr, "gpuc: " format "\n", __VA_ARGS__)

// The status is that of the compile.
static ExitStatus compile_next(Reloader *w)
{
    gpuc_session *session = cli_create_session(w->cli, &w->opened.session->desc);
    ExitStatus status = cli_conclude(w->cli, session, cli_compile(w->cli, session, w->path));
    saves_follow(&w->saves, &session->compilation.sources);
    gpuc_session_destroy(status == EXIT_OK ? w->next : session);
    if (status == EXIT_OK)
        w->next = session;
    return status;
}

static void compile_if_saved(Reloader *w, bool is_running)
{
    if (!saves_poll(&w->saves))
        return;
    if (compile_next(w) == EXIT_OK)
        tell("reloading %s", w->path);
    else
        tell("%s; watching %s",
             is_running ? "the last good version keeps running" : "nothing is running", w->path);
}

static gpuc_session *take_next(Reloader *w)
{
    gpuc_session *session = w->next;
    w->next = NULL;
    return session;
}

static void tell_end(const Reloader *w, bool has_succeeded)
{
    tell("the run has %s; watching %s", has_succeeded ? "finished" : "failed", w->path);
}

// ---- Without a window --------------------------------------------------------------------------

// Each run is a process, which a signal can end in any loop or launch, leaving its files as Ctrl-C
// does. This process never opens the device, so it has no threads to lose in the fork.
static pid_t start_run(Reloader *w)
{
    pid_t watcher = getpid(), run = fork();
    if (run != 0) {
        gpuc_session_destroy(take_next(w));
        return run;
    }
    signal(SIGTERM, SIG_DFL);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
    if (getppid() != watcher)
        _exit(EXIT_OK);
    w->opened.session = w->next;
    _exit((int)cli_close_device(&w->opened, cli_run_compiled(w->cli, &w->opened)));
}

static ExitStatus watch_in_processes(Reloader *w)
{
    for (pid_t run = 0;; saves_sleep()) {
        int status;
        if (run && waitpid(run, &status, WNOHANG) != 0) {
            tell_end(w, status == 0);
            run = 0;
        }
        compile_if_saved(w, run != 0);
        if (!w->next)
            continue;
        if (run) {
            kill(run, SIGTERM);
            waitpid(run, &status, 0);
        }
        if ((run = start_run(w)) < 0)
            return cli_fail(EXIT_MACHINE_FAILURE, "cannot start a run: %s", strerror(errno));
    }
}

// ---- With a window -----------------------------------------------------------------------------

// A frame loop gives way between two frames, where its state is whole. Other code does so at once,
// and so does a first frame, whose state is still kept.
static bool gives_way(void *context, const IrInst *inst)
{
    Reloader *w = context;
    pthread_mutex_lock(&w->lock);
    compile_if_saved(w, true);
    w->is_closing = w->live.stage.was_closed;
    pthread_mutex_unlock(&w->lock);
    if (!w->next || w->is_closing)
        return false;
    w->live.must_leave = inst->op == IR_FRAME_NEXT;
    bool would_lose_state = w->live.stage.is_running && live_has_taken_over(&w->live);
    w->opened.monitor->is_superseded = w->live.must_leave || !would_lose_state;
    return w->opened.monitor->is_superseded && !w->live.must_leave;
}

// Has a thread of its own, since a run that is caught in a kernel never asks whether to give way.
static void *interrupt_if_stuck(void *context)
{
    Reloader *w = context;
    double waited = 0; // by a save, apart from the time that it took to compile
    for (bool is_running = true; is_running;) {
        saves_sleep();
        pthread_mutex_lock(&w->lock);
        is_running = w->is_running;
        bool is_waiting = !w->is_closing && (w->next || saves_are_pending(&w->saves));
        pthread_mutex_unlock(&w->lock);
        waited = is_waiting ? waited + POLL_NANOSECONDS : 0;
        if (waited > LONGEST_FRAME_SECONDS * NANOSECONDS)
            gpuc_device_interrupt(w->opened.session->desc.device, true);
    }
    return NULL;
}

// The thread takes no signal, since the run holds signals back while it writes its files.
static ExitStatus run_interruptibly(Reloader *w, const DeviceSession *version)
{
    sigset_t all, before;
    sigfillset(&all);
    w->is_running = true;
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_thread = pthread_create(&thread, NULL, interrupt_if_stuck, w) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    ExitStatus status = cli_run_compiled(w->cli, version);
    pthread_mutex_lock(&w->lock);
    w->is_running = false;
    pthread_mutex_unlock(&w->lock);
    if (has_thread)
        pthread_join(thread, NULL);
    gpuc_device_interrupt(version->session->desc.device, false);
    return status;
}

// `fallback` is the last version that drew frames, while its state is still kept. It takes over
// again from one that faults in its first frame.
static ExitStatus run_version(Reloader *w, gpuc_session **fallback)
{
    DeviceSession version = w->opened;
    version.session = take_next(w);
    live_begin_run(&w->live, version.session->desc.device);
    ExitStatus status = run_interruptibly(w, &version);
    bool is_superseded = version.monitor->is_superseded;
    version.monitor->is_superseded = false;
    if (live_has_taken_over(&w->live)) {
        gpuc_session_destroy(*fallback);
        *fallback = is_superseded ? version.session : NULL;
    }
    if (*fallback != version.session)
        gpuc_session_destroy(version.session);

    if (status != EXIT_OK && *fallback && !w->next) {
        tell("the last good version keeps running; watching %s", w->path);
        w->next = *fallback;
        *fallback = NULL;
    } else if (!is_superseded && !w->live.stage.was_closed) {
        tell_end(w, status == EXIT_OK);
    }
    return status;
}

static ExitStatus watch_in_window(Reloader *w)
{
    gpuc_device *device = w->opened.session->desc.device;
    if (live_open(&w->live, device, w->path) != GPUC_OK)
        return cli_fail(EXIT_MACHINE_FAILURE, "%s", gpuc_device_error(device)->message);
    w->opened.monitor->gives_way = gives_way;
    w->opened.monitor->watch = w;
    gpuc_session *fallback = NULL;
    ExitStatus status = w->next ? EXIT_OK : EXIT_PROGRAM_FAULT;
    while (!w->live.stage.was_closed && (w->next || live_tend_window(&w->live))) {
        if (w->next) {
            status = run_version(w, &fallback);
        } else {
            saves_sleep();
            compile_if_saved(w, false);
        }
    }
    gpuc_session_destroy(fallback);
    return status;
}

// ---- The command -------------------------------------------------------------------------------

ExitStatus cli_watch(Cli *cli)
{
    Reloader watch = {cli, cli->options.operands.items[0], cli_open_device(cli),
                      .saves.arena.guard = cli->arena.guard, .lock = PTHREAD_MUTEX_INITIALIZER};
    Reloader *w = &watch;
    bool has_window = cli->options.line.frames.window;
    cli->options.tools.watcher.live = has_window ? &w->live : NULL;
    ExitStatus status =
        w->opened.problem ? cli_fail(EXIT_BAD_REQUEST, "%s", w->opened.problem) : compile_next(w);
    if (status == EXIT_PROGRAM_FAULT)
        tell("nothing is running; watching %s", w->path);
    if (status <= EXIT_PROGRAM_FAULT)
        status = has_window ? watch_in_window(w) : watch_in_processes(w);
    gpuc_session_destroy(w->next);
    live_destroy(&w->live);
    arena_destroy(&w->saves.arena);
    return cli_close_device(&w->opened, status);
}
