// Devices and launches on Vulkan: selection, grids, ordering, faults and limits.
#include <string.h>

#include "rig.h"
#include "vulkan/gpu.h"

static gpuc_status open_with(const char *selector, int *notices)
{
    Rig rig;
    rig_open(&rig, (gpuc_device_desc){.selector = selector});
    gpuc_status status = gpuc_device_open(rig.device, NULL);
    *notices = rig.notices;
    rig_close(&rig);
    return status;
}

Test(device, is_selected_by_kind_number_or_name)
{
    Rig rig;
    rig_open(&rig, (gpuc_device_desc){0});
    const gpuc_device_info *list;
    size_t count;
    expect_ok(&rig, gpuc_device_list(rig.device, &list, &count));
    cr_assert_gt(count, 0);
    bool has_gpu = false;
    for (size_t i = 0; i < count; i++)
        has_gpu |= !list[i].profile.software;

    int notices;
    cr_assert_eq(open_with("auto", &notices), GPUC_OK);
    cr_assert_eq(notices, has_gpu ? 0 : 1);
    cr_assert_eq(open_with(list[0].name + 1, &notices), GPUC_OK);
    cr_assert_eq(notices, 0);
    cr_assert_eq(open_with("0", &notices), GPUC_OK);
    cr_assert_eq(open_with("99", &notices), GPUC_NO_DEVICE);
    cr_assert_eq(open_with("gpu", &notices), has_gpu ? GPUC_OK : GPUC_NO_DEVICE);
    rig_close(&rig);
}

// ---- Grids -------------------------------------------------------------------------------------

enum {
    CENSUS_SUMS = 6
};

static gpuc_status take_census(Rig *rig, gpuc_kernel *kernel, gpuc_launch_desc launch,
                               int32_t sums[CENSUS_SUMS])
{
    gpuc_buffer *buffer = rig_buffer(rig, CENSUS_SUMS, NULL);
    launch.buffers = &buffer;
    launch.parameters = &(gpuc_value){.i = kernel->desc->axes > 0};
    gpuc_status status = gpuc_launch(kernel, &launch);
    expect_ok(rig, gpuc_buffer_read(buffer, 0, CENSUS_SUMS, NULL, sums));
    gpuc_buffer_destroy(buffer);
    return status;
}

// Few groups make small grids split along every axis.
static gpuc_kernel *census_on_a_small_device(Rig *rig, const gpuc_kernel_desc *desc)
{
    gpuc_kernel *kernel;
    expect_ok(rig, gpuc_kernel_create(rig->device, desc, &kernel));
    memcpy(rig->device->info.profile.max_group_count, (uint32_t[]){2, 3, 2}, 3 * sizeof(uint32_t));
    return kernel;
}

DeviceTest(launch, a_split_forall_runs_each_iteration_once)
{
    gpuc_kernel_desc desc = census_desc(3);
    gpuc_kernel *kernel = census_on_a_small_device(rig, &desc);
    int32_t sums[CENSUS_SUMS];
    gpuc_launch_desc box = {.start = {-3, 10, 0}, .end = {8, 17, 5}};
    expect_ok(rig, take_census(rig, kernel, box, sums));
    cr_assert_arr_eq(sums, ((int32_t[]){385, 385 * 2, 385 * 13, 385 * 2}), 4 * sizeof *sums);

    gpuc_launch_desc top = {.start = {INT32_MAX}, .end = {INT32_MAX + 1LL, 1, 1}};
    expect_ok(rig, take_census(rig, kernel, top, sums));
    cr_assert(sums[0] == 1 && sums[1] == INT32_MAX);
    top.end[0]++;
    expect_status(rig, take_census(rig, kernel, top, sums), GPUC_OUT_OF_RANGE);
    top.end[2] = -5;
    expect_ok(rig, take_census(rig, kernel, top, sums));
    cr_assert_eq(sums[0], 0);
    gpuc_kernel_destroy(kernel);
}

DeviceTest(launch, a_split_gpu_fn_sees_one_grid_at_each_block_size)
{
    gpuc_kernel_desc desc = census_desc(0);
    gpuc_kernel *kernel = census_on_a_small_device(rig, &desc);
    for (int32_t iteration = 0; iteration < 3; iteration++) {
        int32_t width = iteration == 1 ? 1 : 3;
        int32_t threads = 5 * width * 7 * 3;
        int32_t sums[CENSUS_SUMS];
        gpuc_launch_desc launch = {.grid = {5, 7, 3}, .block = {width, 1, 1}};
        expect_ok(rig, take_census(rig, kernel, launch, sums));
        int32_t expected[] = {threads, threads * (5 * width - 1) / 2, threads * 3, threads, width,
                              105};
        cr_assert_arr_eq(sums, expected, sizeof expected);
    }
    gpuc_kernel_destroy(kernel);
}

DeviceTest(launch, judges_a_grid_before_running_it)
{
    const struct {
        gpuc_launch_desc launch;
        gpuc_status status;
    } cases[] = {
        {{.grid = {0, 1LL << 40, 1}, .block = {8, 1, 1}}, GPUC_OK},
        {{.grid = {-1, 1, 1}, .block = {8, 1, 1}}, GPUC_INVALID_ARGUMENT},
        {{.grid = {1, 1, 1}, .block = {8, 0, 1}}, GPUC_INVALID_ARGUMENT},
        {{.grid = {(1 << 28) + 1, 1, 1}, .block = {8, 1, 1}}, GPUC_INVALID_ARGUMENT},
        {{.grid = {1, 1, 1}, .block = {1 << 20, 1, 1}}, GPUC_LIMIT_EXCEEDED},
        {{.grid = {1, 1, 1}, .block = {64, 64, 2}}, GPUC_LIMIT_EXCEEDED},
    };
    gpuc_kernel_desc desc = census_desc(0);
    gpuc_kernel *kernel;
    expect_ok(rig, gpuc_kernel_create(rig->device, &desc, &kernel));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int32_t sums[CENSUS_SUMS];
        expect_status(rig, take_census(rig, kernel, cases[i].launch, sums), cases[i].status);
        cr_assert_eq(sums[0], 0);
    }
    expect_message(rig, "maxComputeWorkGroupInvocations");
    gpuc_kernel_destroy(kernel);
}

// ---- Arguments ---------------------------------------------------------------------------------

DeviceTest(launch, each_pending_launch_keeps_its_own_large_parameter_block)
{
    gpuc_parameter parameters[WIDE_PARAMETERS];
    gpuc_kernel_desc desc = wide_desc(parameters);
    gpuc_kernel *kernel;
    expect_ok(rig, gpuc_kernel_create(rig->device, &desc, &kernel));
    gpuc_buffer *sums = rig_buffer(rig, WIDE_PARAMETERS, NULL);
    gpuc_value values[WIDE_PARAMETERS];
    for (int64_t iteration = 1; iteration <= 10; iteration++) {
        for (int64_t i = 0; i < WIDE_PARAMETERS; i++)
            values[i].i = -iteration * i;
        gpuc_launch_desc launch = {
            .end = {WIDE_PARAMETERS}, .buffers = &sums, .parameters = values};
        expect_ok(rig, gpuc_launch(kernel, &launch));
    }
    gpuc_kernel_destroy(kernel);
    for (int32_t i = 0; i < WIDE_PARAMETERS; i++)
        cr_assert_eq(rig_element(rig, sums, (size_t)i), -55 * i);
    gpuc_buffer_destroy(sums);
}

DeviceTest(launch, refuses_bad_arguments)
{
    gpuc_buffer *a = rig_buffer(rig, 1, NULL);
    gpuc_buffer *b = rig_buffer(rig, 1, NULL);
    gpuc_buffer *floats;
    gpuc_buffer_desc desc = {.element = {&(gpuc_field){GPUC_F32, 0}, 1, 4}, .count = 1};
    expect_ok(rig, gpuc_buffer_create(rig->device, &desc, &floats));
    expect_status(rig, rig_step(rig, a, a, 0, 1), GPUC_INVALID_ARGUMENT);
    expect_status(rig, rig_step(rig, a, NULL, 0, 1), GPUC_INVALID_ARGUMENT);
    expect_status(rig, rig_step(rig, a, floats, 0, 1), GPUC_INVALID_ARGUMENT);
    expect_status(rig, rig_step(rig, a, b, INT32_MIN - 1LL, 1), GPUC_OUT_OF_RANGE);
    expect_ok(rig, rig_step(rig, a, b, INT32_MIN, 1));
    cr_assert_eq(rig_element(rig, a, 0), INT32_MIN);
    gpuc_buffer_destroy(a);
    gpuc_buffer_destroy(b);
    gpuc_buffer_destroy(floats);
}

DeviceTest(launch, names_what_the_device_lacks)
{
    expect_ok(rig, gpuc_device_open(rig->device, NULL));
    rig->device->info.profile.features = GPUC_FEATURE_INT64;
    gpuc_kernel *kernel;
    gpuc_kernel_desc desc = step_desc();
    desc.features = GPUC_FEATURE_INT64 | GPUC_FEATURE_FLOAT64 | GPUC_FEATURE_FLOAT16;
    expect_status(rig, gpuc_kernel_create(rig->device, &desc, &kernel), GPUC_MISSING_FEATURE);
    expect_message(rig, "needs float64, float16,");

    desc = step_desc();
    desc.shared_bytes = rig->device->info.profile.max_shared_bytes + 1;
    expect_status(rig, gpuc_kernel_create(rig->device, &desc, &kernel), GPUC_LIMIT_EXCEEDED);
    expect_message(rig, "maxComputeSharedMemorySize");
}

// ---- Ordering ----------------------------------------------------------------------------------

DeviceTest(launch, only_a_hazard_takes_a_barrier)
{
    gpuc_buffer *buffers[3];
    for (int32_t i = 0; i < 3; i++) {
        buffers[i] = rig_buffer(rig, 1, &i);
        expect_ok(rig, gpuc_device_open(rig->device, NULL));
        expect_ok(rig, buffer_make_resident(buffers[i], buffers[i]->widened));
    }
    // A kernel is submitted alone until it has been timed.
    expect_ok(rig, rig_step(rig, buffers[0], buffers[2], 1, 1));
    expect_ok(rig, gpuc_device_wait(rig->device));
    rig->device->desc.max_dispatch_ms = 1e9;
    const Queue *queue = &gpu_of(rig->device)->queue;
    uint64_t before = queue->epoch;
    expect_ok(rig, rig_step(rig, buffers[0], buffers[2], 1, 1));
    expect_ok(rig, rig_step(rig, buffers[1], buffers[2], 2, 1));
    cr_assert_eq(queue->epoch, before);
    expect_ok(rig, rig_step(rig, buffers[2], buffers[1], 0, 1));
    cr_assert_eq(queue->epoch, before + 1);
    for (size_t i = 0; i < 3; i++) {
        cr_assert_eq(rig_element(rig, buffers[i], 0), ((int32_t[]){7, 8, 24})[i]);
        gpuc_buffer_destroy(buffers[i]);
    }
}

DeviceTest(launch, a_long_chain_of_discarded_buffers_runs_in_flat_memory)
{
    const size_t count = 1 << 17;
    gpuc_buffer *last = rig_buffer(rig, count, NULL);
    uint32_t expected = 0;
    VkDeviceSize peak = 0;
    for (uint32_t iteration = 0; iteration < 700; iteration++) {
        gpuc_buffer *next = rig_buffer(rig, iteration < 300 ? count : 1, NULL);
        expect_ok(rig, rig_step(rig, next, last, 1000 + iteration, 1));
        gpuc_buffer_destroy(last);
        last = next;
        expected = expected * 3 + 1000 + iteration;
        peak = larger(peak, gpu_of(rig->device)->memory.total_bytes);
    }
    cr_assert_eq((uint32_t)rig_element(rig, last, 0), expected);
    cr_assert_lt(peak, 64 << 20);
    gpuc_buffer_destroy(last);
}

// ---- Faults ------------------------------------------------------------------------------------

DeviceTest(launch, the_earliest_fault_is_reported_once_at_the_next_wait)
{
    gpuc_buffer *from = rig_buffer(rig, 4, (int32_t[]){0, 1, BAD_INDEX, 3});
    gpuc_buffer *to = rig_buffer(rig, 4, NULL);
    expect_ok(rig, rig_step(rig, to, from, 5, 2));
    for (int64_t iteration = 0; iteration < 600; iteration++)
        expect_ok(rig, rig_step(rig, to, from, iteration - 9, 4));
    int32_t value;
    expect_status(rig, gpuc_buffer_read(from, 0, 1, NULL, &value), GPUC_FAULT);
    expect_message(rig, "index -9 is out of range for `src` of length 4, in iteration i = 2");
    cr_assert_eq(gpuc_device_error(rig->device)->site->kind, GPUC_SITE_INDEX);
    expect_ok(rig, gpuc_device_wait(rig->device));

    expect_ok(rig, rig_step(rig, to, from, 12, 4));
    gpuc_kernel_destroy(rig->step);
    rig->step = NULL;
    expect_status(rig, gpuc_device_wait(rig->device), GPUC_FAULT);
    expect_message(rig, "index 12");
    gpuc_buffer_destroy(from);
    gpuc_buffer_destroy(to);
}

DeviceTest(launch, a_cut_loop_outranks_the_faults_that_it_causes)
{
    gpuc_buffer *from = rig_buffer(rig, 2, (int32_t[]){BAD_INDEX, CUT_LOOP});
    gpuc_buffer *to = rig_buffer(rig, 2, NULL);
    expect_ok(rig, rig_step(rig, to, from, 0, 2));
    expect_status(rig, gpuc_device_wait(rig->device), GPUC_LOOP_CUT_SHORT);
    const gpuc_error *error = gpuc_device_error(rig->device);
    cr_assert(error->site->kind == GPUC_SITE_LOOP && error->fix);
    expect_message(rig, rig->device->info.driver);
    gpuc_buffer_destroy(from);
    gpuc_buffer_destroy(to);
}
