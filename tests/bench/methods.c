// Times the array methods, which are several launches each, by running a program that prints a line
// after each round. The line must be what the same work in C gives.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rounds.h"

typedef struct {
    size_t n;
    uint32_t *input, *output;
    uint32_t answer;
} Work;

typedef struct {
    const char *name;
    size_t software_n, hardware_n;
    uint32_t (*element)(size_t i);
    void (*in_c)(void *work);
} Method;

static uint32_t small_element(size_t i)
{
    return (uint32_t)(i % 7);
}

static uint32_t scattered_element(size_t i)
{
    return (uint32_t)i * 2654435761U;
}

static void scan_in_c(void *context)
{
    Work *work = context;
    uint32_t total = 0;
    for (size_t i = 0; i < work->n; i++) {
        work->output[i] = total;
        total += work->input[i];
    }
    work->answer = work->output[work->n - 1];
}

static int compare_words(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void sort_in_c(void *context)
{
    Work *work = context;
    memcpy(work->output, work->input, work->n * sizeof *work->output);
    qsort(work->output, work->n, sizeof *work->output, compare_words);
    work->answer = work->output[work->n / 2] >> 1;
}

static const Method METHODS[] = {
    {"scan", 3000000, 12000000, small_element, scan_in_c},
    {"sort", 300000, 1000000, scattered_element, sort_in_c},
};

static void time_method(const Bench *bench, const Method *method, size_t n)
{
    Arena arena = {0};
    Work work = {n, arena_array(&arena, uint32_t, n), arena_array(&arena, uint32_t, n), 0};
    for (size_t i = 0; i < n; i++)
        work.input[i] = method->element(i);
    double start = bench_now();
    method->in_c(&work);
    Contender in_c = {method->in_c, &work, bench_now() - start};
    if (in_c.seconds < 0.2)
        bench_race(&in_c, 1);
    arena_destroy(&arena);
    TimedProgram rounds = {method->name, n,
                           .expected = arena_printf(bench->arena, "%" PRIu32, work.answer)};
    Contender ours = rounds_time(bench, &rounds);
    printf("| `%s` | %zu | %s | %s |\n", method->name, n, bench_milliseconds(bench, &ours),
           bench_milliseconds(bench, &in_c));
    fflush(stdout);
}

void bench_methods(const Bench *bench)
{
    if (!bench_wants(bench, "methods"))
        return;
    bool is_software = rounds_run_on_software();
    puts("| Method | Elements | gpuc | C, one thread |\n|---|---|---|---|");
    for (const Method *method = METHODS; method < METHODS + COUNT_OF(METHODS); method++) {
        size_t n = is_software ? method->software_n : method->hardware_n;
        time_method(bench, method, n);
        if (!bench_has_flag(bench, "--small"))
            time_method(bench, method, 10 * n);
    }
    puts("");
}
