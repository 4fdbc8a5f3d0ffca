// What the benchmark's cases share. Any failure, a wrong result included, ends the run.
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    Arena *arena;
    const char *gpuc;     // the command
    const char *programs; // the folder of sources
    const char *built;    // the folder of compiled baselines, and for scratch files
    char **chosen;        // the names of the cases to run, ending with null; none means all
} Bench;

bool bench_wants(const Bench *bench, const char *name);

_Noreturn void bench_fail(const char *format, ...) PRINTF_LIKE(1, 2);

// The whole file, followed by a zero byte.
const char *bench_read(Arena *arena, const char *path, size_t *size);

typedef struct {
    void (*run)(void *context);
    void *context;
    double seconds; // of its fastest run
} Contender;

// Runs the contenders in turn, many times, so that a disturbance falls on all of them.
void bench_race(Contender *contenders, size_t count);

// Prints a row of the table. `baseline` and `outcome` are null if there is nothing to compare with.
void bench_row(const char *what, const char *ours, const char *baseline, const char *outcome,
               const char *target, bool is_met);

const char *bench_milliseconds(const Bench *bench, const Contender *contender);

// The cases that time whole processes.
void bench_processes(const Bench *bench);

// The cases that time kernels. Gives the name of the device.
const char *bench_kernels(const Bench *bench);

#endif
