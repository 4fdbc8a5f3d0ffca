// What the benchmark's cases share. A failure, a wrong result included, ends its case.
//
// To add a case, add a file to this folder that holds `BENCH_CASE(name) { ... }`. Its shaders go in
// programs/ as NAME.comp, and are found in Bench.built as NAME.spv.
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stdbool.h>

#include "base/arena.h"
#include "gpuc.h"

typedef struct {
    Arena *arena;
    const char *gpuc;     // the command
    const char *programs; // the folder of sources
    const char *built;    // the folder of compiled baselines, and for scratch files
    char **words;         // the rest of the command line, ending with null
} Bench;

typedef struct {
    const char *name;
    void (*run)(const Bench *bench);
} BenchCase;

// Defines a case, which runs in a process of its own. The linker gathers them into one array.
#define BENCH_CASE(name)                                                                  \
    static void bench_case_##name(const Bench *bench);                                    \
    __attribute__((used, section("bench_cases"))) static const BenchCase *const name##_ = \
        &(const BenchCase){#name, bench_case_##name};                                     \
    static void bench_case_##name(const Bench *bench)

// Whether the command line names this case, or names none.
bool bench_wants(const Bench *bench, const char *name);

bool bench_has_flag(const Bench *bench, const char *flag);

_Noreturn void bench_fail(const char *format, ...) PRINTF_LIKE(1, 2);

// Ends the case with a row that says why it could not run.
_Noreturn void bench_skip(const char *what, const char *reason);

// The whole file, followed by a zero byte.
const char *bench_read(Arena *arena, const char *path, size_t *size);

// Fails with the device's message unless `status` is GPUC_OK.
void bench_must(gpuc_device *device, gpuc_status status);

// The device that GPUC_DEVICE selects, opened.
gpuc_device *bench_open_device(const gpuc_device_info **info);

// Wall time in seconds, or the CPU time of this process and its children if BENCH_CLOCK is "cpu".
double bench_now(void);

typedef struct {
    void (*run)(void *context);
    void *context;
    double seconds; // of its fastest run
} Contender;

// Runs the contenders in turn, many times, so that a disturbance falls on all of them.
void bench_race(Contender *contenders, size_t count);

// Prints a row of the table. `baseline` and `outcome` are null if there is nothing to compare with.
void bench_row(const char *what, const char *ours, const char *baseline, const char *outcome);

const char *bench_milliseconds(const Bench *bench, const Contender *contender);

// A process to time. It must succeed.
typedef struct {
    const Bench *bench;
    const char *words[12]; // ending with null
    const char *expected;  // its standard output; null for any
} BenchCommand;

// For a Contender whose context is a BenchCommand. Skips the case if the program is not installed.
void bench_run_command(void *context);

// These print tables of their own.
void bench_kernels(const Bench *bench);
void bench_methods(const Bench *bench);

#endif
