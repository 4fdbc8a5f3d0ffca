// Times a program from inside: it prints one line after each round of its work.
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include "bench.h"

typedef struct {
    const char *name;     // of a program in Bench.programs
    size_t n;             // replaces its constant N
    const char *expected; // every line, without its newline
    bool unfused;
    double max_dispatch_ms;
    const char *text; // stands for the file; may be null
    bool on_cpu;      // whatever GPUC_DEVICE says
} TimedProgram;

// The fastest round after the first.
Contender rounds_time(const Bench *bench, const TimedProgram *rounds);

// Whether the device that GPUC_DEVICE selects is a software driver.
bool rounds_run_on_software(void);

#endif
