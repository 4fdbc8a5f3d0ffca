// The time budget: its policy against a simulated device, and slices on Vulkan.
#include <math.h>

#include "rig.h"
#include "vulkan/gpu.h"
#include "vulkan/pace.h"

// ---- Policy ------------------------------------------------------------------------------------

enum {
    WAVE = 512,
    GROUP_ITERATIONS = 256,
};

static const double TARGET = 100e6;
static const gpuc_parameter STEPS = {"steps", GPUC_I32, 0};
static const gpuc_kernel_desc HEAVY = {.parameters = &STEPS, .parameter_count = 1};
static const gpuc_kernel_desc LIGHT = {.light = true};

typedef struct {
    int slices;
    double longest;
    double total;
} SimulatedRun;

// A wave takes `base` nanoseconds, and `slope` more for each wave before it.
typedef struct {
    double base;
    double slope;
} GroupCost;

static PacedDispatch workload(const gpuc_kernel_desc *kernel, const gpuc_value *steps,
                              uint64_t waves)
{
    return (PacedDispatch){kernel, steps, waves * WAVE, WAVE, GROUP_ITERATIONS, TARGET};
}

static SimulatedRun simulate(Pace *pace, PacedDispatch load, GroupCost cost)
{
    SimulatedRun run = {0};
    for (uint64_t done = 0, size = pace_first_slice(pace, &load); done < load.groups;) {
        double waves = ceil((double)size / WAVE);
        double elapsed = waves * (cost.base + cost.slope * ((double)done / WAVE + waves / 2));
        run = (SimulatedRun){run.slices + 1, fmax(run.longest, elapsed), run.total + elapsed};
        done += size;
        size = pace_next_slice(pace, &load, size, elapsed, load.groups - done);
    }
    pace_start_timing(pace, &load);
    pace_finish_timing(pace, run.total);
    return run;
}

Test(pace, a_long_launch_keeps_to_the_target_in_few_slices)
{
    Pace pace;
    cr_assert(pace_create(&pace, &HEAVY));
    SimulatedRun run =
        simulate(&pace, workload(&HEAVY, &(gpuc_value){.i = 9}, 10000), (GroupCost){1e6, 0});
    cr_assert(run.longest <= TARGET);
    cr_assert(run.slices <= 105, "%d slices for 100 targets' worth", run.slices);
    pace_destroy(&pace);
}

Test(pace, work_that_grows_along_the_grid_stays_far_from_a_watchdog)
{
    for (uint64_t waves = 10; waves <= 100000; waves *= 10) {
        Pace pace;
        cr_assert(pace_create(&pace, &HEAVY));
        GroupCost triangle = {0, TARGET / (double)waves};
        for (int launch = 0; launch < 3; launch++) {
            SimulatedRun run =
                simulate(&pace, workload(&HEAVY, &(gpuc_value){.i = 9}, waves), triangle);
            cr_assert(run.longest <= 5 * TARGET, "%g ms", run.longest / 1e6);
        }
        pace_destroy(&pace);
    }
}

Test(pace, a_short_launch_is_whole_once_it_is_known)
{
    Pace pace;
    cr_assert(pace_create(&pace, &LIGHT));
    PacedDispatch load = workload(&LIGHT, NULL, 128);
    cr_assert_eq(simulate(&pace, load, (GroupCost){2e3, 0}).slices, 2);
    cr_assert_eq(simulate(&pace, load, (GroupCost){2e3, 0}).slices, 1);
    cr_assert_not(pace_wants_timing(&pace, &load));
    pace_destroy(&pace);
}

Test(pace, no_slice_leaves_the_device_idle)
{
    Pace pace;
    cr_assert(pace_create(&pace, &HEAVY));
    SimulatedRun run =
        simulate(&pace, workload(&HEAVY, &(gpuc_value){.i = 9}, 7), (GroupCost){3 * TARGET, 0});
    cr_assert_eq(run.slices, 7);
    pace_destroy(&pace);
}

Test(pace, a_parameter_that_grows_is_taken_for_a_trip_count)
{
    Pace pace;
    cr_assert(pace_create(&pace, &HEAVY));
    const int64_t steps[] = {10, 1000000, 10, 1000000};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        SimulatedRun run = simulate(&pace, workload(&HEAVY, &(gpuc_value){.i = steps[i]}, 1000),
                                    (GroupCost){10 * (double)steps[i], 0});
        cr_assert(run.longest <= TARGET);
    }
    pace_destroy(&pace);
}

Test(pace, a_parameter_that_costs_nothing_is_suspected_once)
{
    Pace pace;
    cr_assert(pace_create(&pace, &HEAVY));
    const int64_t offsets[] = {0, 1000000, 0, 1000000};
    SimulatedRun run = {0};
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++)
        run = simulate(&pace, workload(&HEAVY, &(gpuc_value){.i = offsets[i]}, 100),
                       (GroupCost){1e4, 0});
    cr_assert_eq(run.slices, 1);
    pace_destroy(&pace);
}

// ---- On Vulkan ---------------------------------------------------------------------------------

typedef struct {
    int slices;
    double fraction;
} Watch;

static void count_slice(void *context, const gpuc_event *event)
{
    ((Watch *)context)->slices += event->kind == GPUC_EVENT_KERNEL;
}

static void follow_progress(void *context, double fraction)
{
    Watch *watch = context;
    if (fraction < watch->fraction - 1e-9)
        cr_assert_fail("progress went from %g back to %g", watch->fraction, fraction);
    watch->fraction = fraction;
}

// Sums 1, x, y and z over 14 x 5 x 41 threads, in groups of two.
static int count_census_slices(uint32_t axes, double budget, bool timestamps)
{
    Rig rig;
    Watch watch = {0};
    rig_open(&rig, (gpuc_device_desc){.max_dispatch_ms = budget,
                                      .observer = {count_slice, follow_progress, &watch}});
    const gpuc_device_info *list;
    size_t count;
    expect_ok(&rig, gpuc_device_list(rig.device, &list, &count));
    for (size_t i = 0; i < count; i++) {
        Adapter *adapter = &gpu_of(rig.device)->instance.adapters[i];
        adapter->timestamp_bits *= timestamps;
        adapter->cores = list[i].profile.software ? 3 : 1;
    }
    gpuc_kernel_desc desc = census_desc(axes);
    gpuc_kernel *kernel;
    expect_ok(&rig, gpuc_kernel_create(rig.device, &desc, &kernel));
    rig.device->info.profile.max_group_count[2] = 40;

    int32_t sums[6];
    gpuc_buffer *buffer = rig_buffer(&rig, 6, NULL);
    expect_ok(&rig,
              gpuc_launch(kernel, &(gpuc_launch_desc){.end = {14, 5, 41},
                                                      .grid = {7, 5, 41},
                                                      .block = {2, 1, 1},
                                                      .buffers = &buffer,
                                                      .parameters = &(gpuc_value){.i = axes > 0}}));
    expect_ok(&rig, gpuc_buffer_read(buffer, 0, 6, NULL, sums));
    cr_assert_arr_eq(sums, ((int32_t[]){2870, 2870 * 13 / 2, 2870 * 2, 2870 * 20}),
                     4 * sizeof *sums);
    cr_assert_float_eq(watch.fraction, 1, 1e-9);
    gpuc_buffer_destroy(buffer);
    gpuc_kernel_destroy(kernel);
    rig_close(&rig);
    return watch.slices;
}

Test(slices, run_every_group_once_wherever_they_fall)
{
    for (uint32_t axes = 0; axes <= 3; axes += 3) {
        int many = count_census_slices(axes, 1e-6, true);
        int few = count_census_slices(axes, 1e9, true);
        cr_assert(few > 2 && many >= few, "%d and %d slices", few, many);
    }
}

Test(slices, are_timed_by_the_host_on_a_queue_without_timestamps)
{
    cr_assert_gt(count_census_slices(3, 1e-6, false), 2);
}
