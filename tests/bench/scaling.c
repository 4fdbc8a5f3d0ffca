// How the time and memory of `check` and `emit` grow with the program.
#include <stdio.h>
#include <sys/resource.h>

#include "bench.h"

enum {
    FEW_LINES = 5000,
    MANY_LINES = 50000,
};

static const char BUFFERS[] = "gpu var a = Array<f32, 4096>()\n"
                              "gpu var b = Array<f32, 4096>()\n";

// Every line feeds the result, so none is dead code.
static void write_one_kernel(FILE *file, int lines)
{
    fputs("forall i in 0..4096\n    var x = a[i]\n    var k = i\n", file);
    for (int step = 0; step < lines / 5; step++)
        fprintf(file,
                "    let v = a[k] * %d.5\n"
                "    if v > x\n"
                "        x += v\n"
                "    k = (k * 31 + %d) & 4095\n"
                "    x = x * 0.5 + a[i]\n",
                step, step);
    fputs("    b[i] = x\n", file);
}

static void write_many_kernels(FILE *file, int lines)
{
    for (int step = 0; step < lines / 10; step++)
        fprintf(file,
                "forall i in 1..4092\n"
                "    let v = a[i - 1] * %d.5\n"
                "    var s = 0.0\n"
                "    for k in 0..4\n"
                "        s += a[i + k] * v\n"
                "    if s > 1.0\n"
                "        b[i] = s\n"
                "    else\n"
                "        b[i] += v\n"
                "swap(a, b)\n",
                step);
}

typedef struct {
    const char *command;
    const char *shape;
    void (*write)(FILE *file, int lines);
} ScalingCase;

typedef struct {
    Contender time;
    double megabytes;
} CompileCost;

// The system gives the peak of all the children so far, so smaller programs must go first.
static CompileCost measure(const Bench *bench, const ScalingCase *workload, int lines, bool emits)
{
    const char *path = arena_printf(bench->arena, "%s/scaling.mi", bench->built);
    FILE *file = fopen(path, "w");
    if (!file)
        bench_fail("cannot write %s", path);
    fputs(BUFFERS, file);
    workload->write(file, lines);
    fclose(file);

    // A folder of its own, or `emit` would first have another program's modules to remove.
    const char *folder = arena_printf(bench->arena, "%s/scaling/%d lines as %s", bench->built,
                                      lines, workload->shape);
    BenchCommand command = {
        bench, {bench->gpuc, workload->command, path, emits ? "-o" : NULL, folder}, NULL};
    CompileCost cost = {{bench_run_command, &command, 0}, 0};
    double start = bench_now();
    bench_run_command(&command);
    cost.time.seconds = bench_now() - start;
    if (!emits)
        bench_race(&cost.time, 1);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    cost.megabytes = (double)usage.ru_maxrss * 1024 / 1e6;
    return cost;
}

static const char *cost_text(const Bench *bench, const CompileCost *cost)
{
    return arena_printf(bench->arena, "%s, %.0f MB", bench_milliseconds(bench, &cost->time),
                        cost->megabytes);
}

// Ten times the lines may take a little over ten times as long, since they no longer fit the cache.
static void compare_sizes(const Bench *bench, ScalingCase workload, bool emits)
{
    CompileCost few = measure(bench, &workload, FEW_LINES, emits);
    CompileCost many = measure(bench, &workload, MANY_LINES, emits);
    double growth = many.time.seconds / few.time.seconds;
    double speed = MANY_LINES / many.time.seconds;
    bench_row(arena_printf(bench->arena, "`%s` of 50,000 lines as %s, against 5,000",
                           workload.command, workload.shape),
              cost_text(bench, &many), cost_text(bench, &few),
              arena_printf(bench->arena, "%.1fx the time; %.0f lines/s", growth, speed));
}

BENCH_CASE(check_one_kernel)
{
    compare_sizes(bench, (ScalingCase){"check", "one kernel", write_one_kernel}, false);
}

BENCH_CASE(check_many_kernels)
{
    compare_sizes(bench, (ScalingCase){"check", "many kernels", write_many_kernels}, false);
}

BENCH_CASE(emit_one_kernel)
{
    compare_sizes(bench, (ScalingCase){"emit", "one kernel", write_one_kernel}, true);
}

BENCH_CASE(emit_many_kernels)
{
    compare_sizes(bench, (ScalingCase){"emit", "many kernels", write_many_kernels}, true);
}
