// What can be said of a kernel on a cluster before it runs.
#include "cluster/choice.h"

// In nanoseconds, or negative if it depends on the launch.
static double constant_work(Arena *arena, const IrKernel *kernel, RankSpeeds speeds)
{
    IterationBox box = {.end = {1, 1, 1}};
    for (size_t axis = 0; axis < kernel->axes; axis++) {
        box.start[axis] = kernel->start[axis];
        box.end[axis] = box.start[axis] + kernel->extent[axis];
        if (kernel->extent[axis] == 0)
            return -1;
    }
    size_t count = kernel->func->body->parameters.count;
    LaunchNumbers numbers = {kernel, NULL, arena_array(arena, bool, count)};
    double time = (double)footprint_time(arena, &numbers, box);
    for (size_t k = 0; k < count; k++) {
        if (numbers.is_needed[k])
            return -1;
    }
    return time * box_iterations(box) / speeds.work;
}

// It is for two ranks, of which each saves half the work.
const char *distributor_describe(Arena *arena, const IrKernel *kernel, const gpuc_profile *profile)
{
    KernelNature nature = nature_of(arena, kernel);
    if (nature.obstacle)
        return arena_printf(arena, "runs on rank 0, since %s", nature.obstacle);
    RankSpeeds speeds = speeds_of(profile, 1);
    double work = constant_work(arena, kernel, speeds);
    const char *whole = nature.may_vary ? "rank 0" : "every rank";
    if (work < 0)
        return arena_printf(arena, "is split if it is large, and else runs on %s", whole);
    if (work / 2 > speeds.latency)
        return "is split";
    return arena_printf(arena, "is too small to split between %s, and runs on %s",
                        profile->software ? "processors" : "GPUs", whole);
}
