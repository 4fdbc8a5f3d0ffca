// Whether a frame leaves anything behind in memory, and what one costs.
#include <stdlib.h>
#include <sys/resource.h>

#include "bench.h"

typedef struct {
    double megabytes; // the peak of this run and those before it
    double seconds;
} FrameCost;

static FrameCost run_frames(const Bench *bench, const char *count)
{
    const char *path = arena_printf(bench->arena, "%s/frames.mi", bench->programs);
    BenchCommand command = {bench,
                            {bench->gpuc, "run", path, "--frames", count},
                            arena_printf(bench->arena, "%s\n", count)};
    double start = bench_now();
    bench_run_command(&command);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (FrameCost){(double)usage.ru_maxrss * 1024 / 1e6, bench_now() - start};
}

BENCH_CASE(frames)
{
    // Otherwise only the first run would compile its kernels, and that peak would hide any growth.
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    setenv("__GL_SHADER_DISK_CACHE", "0", 1);
    // Both are past the point where a kernel that runs often is compiled again, which takes 4 MB.
    FrameCost few = run_frames(bench, "10000");
    FrameCost many = run_frames(bench, "40000");
    Arena *arena = bench->arena;
    double growth = many.megabytes - few.megabytes;
    bench_row("Peak memory of 40,000 frames, against 10,000",
              arena_printf(arena, "%.1f MB", many.megabytes),
              arena_printf(arena, "%.1f MB", few.megabytes),
              arena_printf(arena, "%.1f MB more, and %.0f µs a frame", growth,
                           (many.seconds - few.seconds) / 30000 * 1e6));
}
