// The cases that time a whole process, from its start to its exit.
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

extern char **environ;

static const char *path_in(const Bench *bench, const char *folder, const char *name)
{
    return arena_printf(bench->arena, "%s/%s", folder, name);
}

void bench_run_command(void *context)
{
    const BenchCommand *command = context;
    const Bench *bench = command->bench;
    const char *output = path_in(bench, bench->built, "stdout");
    const char *errors = path_in(bench, bench->built, "stderr");
    int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, flags, 0644);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors, flags, 0644);
    pid_t child;
    int status;
    char **words = (char **)command->words;
    int error = posix_spawnp(&child, words[0], &files, NULL, words, environ);
    if (error == ENOENT && words[0] != bench->gpuc)
        bench_skip(words[0], "it is not installed");
    if (error)
        bench_fail("cannot start %s", command->words[0]);
    posix_spawn_file_actions_destroy(&files);

    size_t size;
    if (waitpid(child, &status, 0) != child || status != 0)
        bench_fail("%s failed:\n%s", command->words[0], bench_read(bench->arena, errors, &size));
    const char *printed = bench_read(bench->arena, output, &size);
    if (command->expected && strcmp(printed, command->expected) != 0)
        bench_fail("%s printed %s instead of %s", command->words[0], printed, command->expected);
}

static BenchCommand run_of(const Bench *bench, const char *program, const char *expected)
{
    const char *path = path_in(bench, bench->programs, program);
    return (BenchCommand){bench, {bench->gpuc, "run", path}, expected};
}

// Of all the children so far.
static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

// gpuc validates what it emits, so its exit status checks the result.
BENCH_CASE(emit)
{
    BenchCommand ours = {bench,
                         {bench->gpuc, "emit", path_in(bench, bench->programs, "saxpy.mi"), "-o",
                          path_in(bench, bench->built, "emitted")},
                         NULL};
    BenchCommand theirs = {bench,
                           {"glslangValidator", "-V", path_in(bench, bench->programs, "saxpy.comp"),
                            "-o", path_in(bench, bench->built, "timed.spv")},
                           NULL};
    bench_run_command(&ours);
    double megabytes = peak_megabytes();
    bench_run_command(&theirs);
    double their_megabytes = peak_megabytes();

    Contender pair[] = {{bench_run_command, &ours, 0}, {bench_run_command, &theirs, 0}};
    bench_race(pair, COUNT_OF(pair));
    Arena *arena = bench->arena;
    double speed = pair[1].seconds / pair[0].seconds;
    bench_row("`emit` of saxpy, against `glslangValidator -V`", bench_milliseconds(bench, &pair[0]),
              bench_milliseconds(bench, &pair[1]), arena_printf(arena, "%.0fx the speed", speed));
    bench_row("Its peak memory", arena_printf(arena, "%.1f MB", megabytes),
              arena_printf(arena, "%.1f MB", their_megabytes), NULL);
}

BENCH_CASE(host)
{
    // The elements sum to 2,999,997, and the rounds add 2 + 4 + ... + 60 = 930 times each.
    const char *total = "2789997210.0\n";
    BenchCommand ours = run_of(bench, "host_loop.mi", total);
    BenchCommand theirs = {bench, {path_in(bench, bench->built, "host_loop")}, total};
    Contender pair[] = {{bench_run_command, &ours, 0}, {bench_run_command, &theirs, 0}};
    bench_race(pair, COUNT_OF(pair));
    double time = pair[0].seconds / pair[1].seconds;
    bench_row("Host loop over a million elements, 30 times, against `gcc -O2`",
              bench_milliseconds(bench, &pair[0]), bench_milliseconds(bench, &pair[1]),
              arena_printf(bench->arena, "%.1fx the time", time));
}

BENCH_CASE(reference)
{
    const char *path = path_in(bench, bench->programs, "reference.mi");
    BenchCommand ours = {bench, {bench->gpuc, "run", path, "--device", "reference"}, "1 2999998\n"};
    Contender alone = {bench_run_command, &ours, 0};
    bench_race(&alone, 1);
    bench_row("A million iterations on `--device reference`", bench_milliseconds(bench, &alone),
              NULL, NULL);
}

BENCH_CASE(regions)
{
    BenchCommand one = run_of(bench, "one_region.mi", "306.0 306.0 2 1\n");
    BenchCommand many = run_of(bench, "many_regions.mi", "306.0 306.0 102 51\n");
    Contender pair[] = {{bench_run_command, &one, 0}, {bench_run_command, &many, 0}};
    bench_race(pair, COUNT_OF(pair));
    double speed = pair[1].seconds / pair[0].seconds;
    bench_row("51 launches over a million floats in one region, against a region each",
              bench_milliseconds(bench, &pair[0]), bench_milliseconds(bench, &pair[1]),
              arena_printf(bench->arena, "%.2fx the speed", speed));
}
