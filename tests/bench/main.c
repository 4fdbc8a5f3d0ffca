// Measures gpuc against its baselines, and prints Markdown tables. docs/internals/benchmark.md
// says how to run it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "bench.h"

enum {
    MIN_ROUNDS = 3,
};

// A contender runs for at least the first, and is spared its least number of rounds after the
// second.
#define MIN_SECONDS 0.2
#define MAX_SECONDS 4.0

// The bounds of the section that BENCH_CASE fills.
extern const BenchCase *const FIRST_CASE[] __asm__("__start_bench_cases");
extern const BenchCase *const END_OF_CASES[] __asm__("__stop_bench_cases");

bool bench_has_flag(const Bench *bench, const char *flag)
{
    for (char **word = bench->words; *word; word++) {
        if (strcmp(*word, flag) == 0)
            return true;
    }
    return false;
}

bool bench_wants(const Bench *bench, const char *name)
{
    for (char **word = bench->words; *word; word++) {
        if (**word != '-' && !strchr(*word, '='))
            return bench_has_flag(bench, name);
    }
    return true;
}

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

const char *bench_read(Arena *arena, const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        bench_fail("cannot read %s", path);
    Text text = {0};
    char chunk[BUFSIZ];
    for (size_t length; (length = fread(chunk, 1, sizeof chunk, file)) > 0;)
        text_append(arena, &text, chunk, length);
    fclose(file);
    *size = text.count;
    return text_string(&text);
}

void bench_skip(const char *what, const char *reason)
{
    printf("| %s | skipped: %s | | |\n", what, reason);
    exit(EXIT_SUCCESS);
}

void bench_must(gpuc_device *device, gpuc_status status)
{
    if (status != GPUC_OK)
        bench_fail("%s", device ? gpuc_device_error(device)->message : "out of memory");
}

gpuc_device *bench_open_device(const gpuc_device_info **info)
{
    gpuc_device *device;
    const char *budget = getenv("GPUC_MAX_DISPATCH_MS");
    gpuc_device_desc desc = {.selector = getenv("GPUC_DEVICE"),
                             .max_dispatch_ms = budget ? strtod(budget, NULL) : 0};
    bench_must(NULL, gpuc_device_create(&desc, &device));
    bench_must(device, gpuc_device_open(device, info));
    return device;
}

static double cpu_seconds(int whose)
{
    struct rusage usage;
    getrusage(whose, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

double bench_now(void)
{
    const char *clock = getenv("BENCH_CLOCK");
    if (clock && strcmp(clock, "cpu") == 0)
        return cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN);
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void bench_race(Contender *contenders, size_t count)
{
    Arena arena = {0};
    double *spent = arena_array(&arena, double, count);
    for (size_t round = 0, running = count; running > 0; round++) {
        running = 0;
        for (size_t k = 0; k < count; k++) {
            if (spent[k] > (round < MIN_ROUNDS ? MAX_SECONDS : MIN_SECONDS))
                continue;
            double start = bench_now();
            contenders[k].run(contenders[k].context);
            double seconds = bench_now() - start;
            contenders[k].seconds = round == 0 ? seconds : fmin(seconds, contenders[k].seconds);
            spent[k] += seconds;
            running++;
        }
    }
    arena_destroy(&arena);
}

void bench_row(const char *what, const char *ours, const char *baseline, const char *outcome)
{
    printf("| %s | %s | %s | %s |\n", what, ours, baseline ? baseline : "", outcome ? outcome : "");
    fflush(stdout);
}

const char *bench_milliseconds(const Bench *bench, const Contender *contender)
{
    double milliseconds = contender->seconds * 1e3;
    int decimals = (milliseconds < 100) + (milliseconds < 10) + (milliseconds < 1);
    return arena_printf(bench->arena, "%.*f ms", decimals, milliseconds);
}

// A process of its own gives the case a fresh peak of memory, and lets the others outlive it.
static bool run_apart(const Bench *bench, const BenchCase *test)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        test->run(bench);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
        return true;
    fprintf(stderr, "bench: the case `%s` failed\n", test->name);
    return false;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        bench_fail("usage: bench GPUC PROGRAMS BUILT [CASE | TUNING | --sweep | --small | "
                   "--fast-math]...");
    Arena arena = {0};
    Bench bench = {&arena, argv[1], argv[2], argv[3], argv + 4};
    bool passed = run_apart(&bench, &(BenchCase){"kernels", bench_kernels});
    passed &= run_apart(&bench, &(BenchCase){"methods", bench_methods});
    const char *heading = "| Case | gpuc | Baseline | Ratio |\n"
                          "|---|---|---|---|\n";
    for (const BenchCase *const *test = FIRST_CASE; test != END_OF_CASES; test++) {
        if (!bench_wants(&bench, (*test)->name))
            continue;
        fputs(heading, stdout);
        heading = "";
        passed &= run_apart(&bench, *test);
    }
    arena_destroy(&arena);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
