// The process: its signals, its stack, what happens when memory runs out, and its exit status.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "cli/commands.h"

// The compiler recurses over trees as deep as base/limits.h allows. Only the pages that it touches
// take memory.
enum {
    LARGEST_STACK = 256 << 20,
    SMALLEST_STACK = 8 << 20,
};

static const int EXIT_STATUSES[] = {
    [OUTCOME_SUCCESS] = 0,         [OUTCOME_PROGRAM_FAULT] = 1, [OUTCOME_BAD_REQUEST] = 2,
    [OUTCOME_MACHINE_FAILURE] = 3, [OUTCOME_BUG] = 4,
};

typedef struct {
    size_t count;
    const char *const *words;
    Outcome outcome;
} Job;

static _Noreturn void out_of_memory(void)
{
    _Exit(EXIT_STATUSES[session_fail(OUTCOME_MACHINE_FAILURE, "out of memory")]);
}

static void *allocate_or_exit(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        out_of_memory();
    return memory;
}

static void *do_job(void *context)
{
    Job *job = context;
    Session session = {.arena.on_exhausted = out_of_memory};
    job->outcome = command_dispatch(&session, job->count, job->words);
    arena_destroy(&session.arena);
    return NULL;
}

static bool do_job_on_stack(Job *job, size_t stack_size)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_t thread;
    bool started = pthread_attr_setstacksize(&attributes, stack_size) == 0 &&
                   pthread_create(&thread, &attributes, do_job, job) == 0;
    pthread_attr_destroy(&attributes);
    if (started)
        pthread_join(thread, NULL);
    return started;
}

// Under a limit on address space, most of it is left for the heap and the driver.
static bool is_affordable(size_t stack_size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) != 0 || stack_size <= limit.rlim_cur / 8;
}

static void do_job_on_largest_stack(Job *job)
{
    for (size_t size = LARGEST_STACK; size > SMALLEST_STACK; size /= 2) {
        if (is_affordable(size) && do_job_on_stack(job, size))
            return;
    }
    do_job(job);
}

int main(int argc, char **argv)
{
    // A closed pipe or a file that may not grow is then a write that fails.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    json_set_alloc_funcs(allocate_or_exit, free);

    Job job = {.count = argc > 0 ? (size_t)argc - 1 : 0, .words = (const char *const *)argv + 1};
    do_job_on_largest_stack(&job);
    return EXIT_STATUSES[job.outcome];
}
