// What happens around kernels: fusion, batching, slicing and transfers.
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "baseline.h"
#include "rounds.h"

static const char *ratio(const Bench *bench, double value, const char *meaning)
{
    return arena_printf(bench->arena, "%.2fx %s", value, meaning);
}

BENCH_CASE(fusion)
{
    // The mean of 1, 9, 25 and 49.
    TimedProgram rounds = {"chain", rounds_run_on_software() ? 4000000 : 120000000,
                           .expected = "21.000"};
    Contender fused = rounds_time(bench, &rounds);
    rounds.unfused = true;
    Contender unfused = rounds_time(bench, &rounds);
    double gain = unfused.seconds / fused.seconds;
    bench_row(arena_printf(bench->arena, "Three loops and a sum over %zu million, against unfused",
                           rounds.n / 1000000),
              bench_milliseconds(bench, &fused), bench_milliseconds(bench, &unfused),
              ratio(bench, gain, "as fast"));
}

// ---- Small launches ----------------------------------------------------------------------------

enum {
    SMALL = 4096,
    LAUNCHES = 1000,
    SAXPY_GROUP = 256,
};

static void run_repeats(void *shader)
{
    baseline_run_repeats(shader);
}

// The baseline's commands are recorded before the clock starts, and gpuc's are not.
static Contender time_batch_by_hand(const Bench *bench)
{
    const gpuc_device_info *info;
    gpuc_device *device = bench_open_device(&info);
    Baseline *baseline = baseline_create(info);
    gpuc_device_destroy(device);
    float xs[SMALL], ys[SMALL] = {0};
    for (size_t i = 0; i < SMALL; i++)
        xs[i] = 2;
    baseline_set_buffers(baseline, (size_t[]){sizeof xs, sizeof ys}, 2);
    baseline_write(baseline, 0, xs);
    baseline_write(baseline, 1, ys);

    BaselineDesc desc = {
        .constants = {SMALL}, .groups = {SMALL / SAXPY_GROUP, 1}, .repeats = LAUNCHES};
    desc.code = bench_read(bench->arena, arena_printf(bench->arena, "%s/saxpy.spv", bench->built),
                           &desc.code_bytes);
    BaselineShader *shader = baseline_shader_create(baseline, &desc);
    baseline_run_repeats(shader);
    baseline_read(baseline, 1, ys);
    if (ys[SMALL - 1] != 5 * LAUNCHES)
        bench_fail("the hand-written batch gave %g", (double)ys[SMALL - 1]);
    Contender by_hand = {run_repeats, shader, 0};
    bench_race(&by_hand, 1);
    baseline_shader_destroy(shader);
    baseline_destroy(baseline);
    return by_hand;
}

BENCH_CASE(small_launches)
{
    Contender ours =
        rounds_time(bench, &(TimedProgram){"small_launches", SMALL, .expected = "5000"});
    Contender by_hand = time_batch_by_hand(bench);
    double cost = ours.seconds / by_hand.seconds;
    bench_row("1,000 small dependent launches, against a Vulkan batch by hand",
              bench_milliseconds(bench, &ours), bench_milliseconds(bench, &by_hand),
              ratio(bench, cost, "as long"));
}

// The peak of this run and those before it.
static double megabytes_after(const Bench *bench, int launches)
{
    Arena *arena = bench->arena;
    BenchCommand command = {bench,
                            {bench->gpuc, "run",
                             arena_printf(arena, "%s/many_launches.mi", bench->programs),
                             arena_printf(arena, "-DLAUNCHES=%d", launches)},
                            arena_printf(arena, "%d\n", launches)};
    bench_run_command(&command);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

BENCH_CASE(many_launches)
{
    // Otherwise only the first run would compile its kernels, and that peak would hide any growth.
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    setenv("__GL_SHADER_DISK_CACHE", "0", 1);
    double few = megabytes_after(bench, 2000);
    double many = megabytes_after(bench, 100000);
    Arena *arena = bench->arena;
    bench_row("Peak memory of 100,000 launches, against 2,000",
              arena_printf(arena, "%.1f MB", many), arena_printf(arena, "%.1f MB", few),
              arena_printf(arena, "%.1f MB more", many - few));
}

// ---- Long launches -----------------------------------------------------------------------------

BENCH_CASE(slicing)
{
    // 16 times the sum of 0 to 1023. A GPU gets a tenth of the usual budget, for many slices.
    bool software = rounds_run_on_software();
    double budget = GPUC_DEFAULT_MAX_DISPATCH_MS / (software ? 1.0 : 10.0);
    TimedProgram rounds = {"long_launch", software ? 40000 : 40000000, "8380416",
                           .max_dispatch_ms = budget};
    Contender sliced = rounds_time(bench, &rounds);
    rounds.max_dispatch_ms = 1e9;
    Contender whole = rounds_time(bench, &rounds);
    double cost = sliced.seconds / whole.seconds;
    bench_row(arena_printf(bench->arena, "A launch with a budget of %.0f ms, against one dispatch",
                           budget),
              bench_milliseconds(bench, &sliced), bench_milliseconds(bench, &whole),
              ratio(bench, cost, "as long"));
}
