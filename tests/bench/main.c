// Measures gpuc against its baselines, and prints a Markdown table. docs/performance.md has the
// method.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "bench.h"

enum {
    MIN_ROUNDS = 5,
    MIN_RACE_SECONDS = 4,
};

bool bench_wants(const Bench *bench, const char *name)
{
    for (char **chosen = bench->chosen; *chosen; chosen++) {
        if (strcmp(*chosen, name) == 0)
            return true;
    }
    return !bench->chosen[0];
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

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void bench_race(Contender *contenders, size_t count)
{
    double deadline = now() + MIN_RACE_SECONDS;
    for (int round = 0; round < MIN_ROUNDS || now() < deadline; round++) {
        for (Contender *contender = contenders; contender < contenders + count; contender++) {
            double start = now();
            contender->run(contender->context);
            contender->seconds = fmin(now() - start, round == 0 ? INFINITY : contender->seconds);
        }
    }
}

void bench_row(const char *what, const char *ours, const char *baseline, const char *outcome,
               const char *target, bool is_met)
{
    printf("| %s | %s | %s | %s | %s | %s |\n", what, ours, baseline ? baseline : "",
           outcome ? outcome : "", target, is_met ? "yes" : "**no**");
    fflush(stdout);
}

const char *bench_milliseconds(const Bench *bench, const Contender *contender)
{
    return arena_printf(bench->arena, "%.1f ms", contender->seconds * 1e3);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        bench_fail("usage: bench GPUC PROGRAMS BUILT [CASE...]");
    Arena arena = {0};
    Bench bench = {&arena, argv[1], argv[2], argv[3], argv + 4};
    puts("| Case | gpuc | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|");
    // A child's peak memory starts from its parent's, so these run before a driver is loaded.
    bench_processes(&bench);
    printf("\nDevice: %s\n", bench_kernels(&bench));
    arena_destroy(&arena);
    return EXIT_SUCCESS;
}
