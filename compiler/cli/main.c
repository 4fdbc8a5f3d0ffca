// The process: its signals, what happens when memory runs out, and its exit status.
#include <signal.h>
#include <stdlib.h>

#include "cli/commands.h"

static const int EXIT_STATUSES[] = {
    [OUTCOME_SUCCESS] = 0,         [OUTCOME_PROGRAM_FAULT] = 1, [OUTCOME_BAD_REQUEST] = 2,
    [OUTCOME_MACHINE_FAILURE] = 3, [OUTCOME_BUG] = 4,
};

typedef struct {
    Session session;
    size_t count;
    const char *const *words;
    Outcome outcome;
} Job;

static void do_job(void *context)
{
    Job *job = context;
    job->outcome = command_dispatch(&job->session, job->count, job->words);
}

int main(int argc, char **argv)
{
    // A closed pipe or a file that may not grow is then a write that fails.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    Guard guard = {0};
    Job job = {.session.arena.guard = &guard,
               .count = argc > 0 ? (size_t)argc - 1 : 0,
               .words = (const char *const *)argv + 1};
    if (guard_run(&guard, do_job, &job) != GUARD_OK)
        _Exit(EXIT_STATUSES[session_fail(OUTCOME_MACHINE_FAILURE, "out of memory")]);
    arena_destroy(&job.session.arena);
    guard_destroy(&guard);
    return EXIT_STATUSES[job.outcome];
}
