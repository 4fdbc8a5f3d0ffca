// Runs the emitted folder of shapes.mi from C++, in two threads that each have a device.
// Usage: program FOLDER FOLDER_WITH_STORAGE8
#include <gpuc_frames.h>
#include <gpuc_vulkan.h>

#include <thread>
#include <vector>

#include "expect.h"
#include "shapes.h"

namespace
{

gpuc_status run(gpuc_module *module, const char *name, int64_t n, std::vector<gpuc_arg> arguments)
{
    gpuc_kernel *kernel;
    gpuc_status status = gpuc_module_kernel(module, name, &kernel);
    return status == GPUC_OK ? gpuc_run(kernel, n, arguments.data(), arguments.size()) : status;
}

void test_mistakes(gpuc_device *device, gpuc_module *module)
{
    gpuc_buffer *four = new_buffer(device, 4, nullptr), *five = new_buffer(device, 5, nullptr);
    gpuc_buffer *three = new_buffer(device, 3, nullptr);
    gpuc_arg cells = gpuc_arg_buffer("cells", four), next = gpuc_arg_buffer("next", five);
    gpuc_arg counts = gpuc_arg_buffer("counts", four);
    const gpuc_status wrong = GPUC_INVALID_ARGUMENT;
    EXPECT_FAILURE(run(module, "absent", 1, {}), wrong, "no kernel; the module has pick, ");
    EXPECT_FAILURE(run(module, "double_often", 4, {cells}), wrong, "`next` is missing");
    EXPECT_FAILURE(run(module, "double_often", 4, {cells, cells}), wrong, "twice");
    EXPECT_FAILURE(run(module, "double_often", 4, {cells, next}), wrong, "equally long");
    EXPECT_FAILURE(run(module, "double_often", 4, {gpuc_arg_int("cells", 1)}), wrong,
                   "must be a buffer");
    EXPECT_FAILURE(run(module, "add_primes", 3, {cells, gpuc_arg_buffer("primes", three)}), wrong,
                   "needs 4 elements in `primes`, but the buffer has 3");
    EXPECT_FAILURE(run(module, "long_count", 5, {counts, gpuc_arg_int("trips", 1)}), wrong,
                   "its range ends at 4");
    EXPECT_FAILURE(run(module, "long_count", -1, {counts, gpuc_arg_int("trips", 1)}), wrong,
                   "-1 invocations");
    EXPECT_FAILURE(run(module, "long_count", 4, {counts, gpuc_arg_float("trips", 1.5)}), wrong,
                   "cannot be 1.5");
    EXPECT_FAILURE(run(module, "long_count", 4, {counts, gpuc_arg_int("trips", INT64_MAX)}),
                   GPUC_OUT_OF_RANGE, "`i32`");
    EXPECT_FAILURE(
        run(module, "brighten", 4, {gpuc_arg_buffer("levels", four), gpuc_arg_int("by", 1)}), wrong,
        "i32, not u8");
    EXPECT_FAILURE(run(module, "transpose", 4, {}), wrong, "gpuc_run_3d");
    for (gpuc_buffer *buffer : {three, four, five})
        gpuc_buffer_destroy(buffer);
}

void test_names(gpuc_device *device, gpuc_module *module)
{
    gpuc_kernel *by_name, *by_line;
    EXPECT_OK(gpuc_module_kernel(module, "transpose", &by_name));
    EXPECT_OK(gpuc_module_kernel(module, "transpose_line15", &by_line));
    EXPECT(by_line == by_name);
    for (const char *name : {"transpose_line14", "transpose_line15_2", "advance_line15"})
        EXPECT_FAILURE(gpuc_module_kernel(module, name, &by_line), GPUC_INVALID_ARGUMENT,
                       "no kernel");

    float numbers[] = {0, 1, 2, 3, 4, 5};
    gpuc_buffer_desc desc{};
    desc.element = gpuc_element_of(GPUC_F32);
    desc.count = 6;
    desc.data = numbers;
    gpuc_buffer *source, *to;
    EXPECT_OK(gpuc_buffer_create(device, &desc, &source));
    EXPECT_OK(gpuc_buffer_create(device, &desc, &to));
    gpuc_arg arguments[] = {gpuc_arg_buffer("source", source), gpuc_arg_buffer("to", to),
                            gpuc_arg_int("W", 3), gpuc_arg_int("H", 2), gpuc_arg_int("W", 3)};
    EXPECT_FAILURE(gpuc_run_3d(by_name, {3, 2, 1}, arguments, 3), GPUC_INVALID_ARGUMENT,
                   "`H` is missing");
    EXPECT_FAILURE(gpuc_run_3d(by_name, {3, 2, 1}, arguments, 5), GPUC_INVALID_ARGUMENT,
                   "`W` is given twice");
    EXPECT_OK(gpuc_run_3d(by_name, {3, 2, 1}, arguments, 4));
    EXPECT_OK(gpuc_buffer_read(to, 0, 6, nullptr, numbers));
    EXPECT(numbers[1] == 3 && numbers[2] == 1 && numbers[4] == 2);
    gpuc_buffer_destroy(source);
    gpuc_buffer_destroy(to);

    // One name gives the lengths of both arrays.
    gpuc_buffer *four = new_buffer(device, 4, nullptr), *five = new_buffer(device, 5, nullptr);
    EXPECT_OK(run(module, "pick", 4,
                  {gpuc_arg_buffer("source", four), gpuc_arg_buffer("places", four),
                   gpuc_arg_buffer("to", five), gpuc_arg_int("M", 4)}));
    gpuc_buffer_destroy(four);
    gpuc_buffer_destroy(five);
}

// The right count, or an error from a driver that cuts the loop short.
void test_long_loop(gpuc_device *device, gpuc_module *module)
{
    const int trips = 100000;
    int32_t wanted = 0;
    for (int iteration = 0; iteration < trips; iteration++)
        wanted = wanted * 3 % 1000003 + 1;
    gpuc_buffer *counts = new_buffer(device, 1, nullptr);
    gpuc_status status = run(module, "long_count", 1,
                             {gpuc_arg_buffer("counts", counts), gpuc_arg_int("trips", trips)});
    if (status == GPUC_OK)
        status = gpuc_device_wait(device);
    const gpuc_device_info *info;
    EXPECT_OK(gpuc_device_open(device, &info));
    if (info->profile.loop_cap && status != GPUC_OK)
        EXPECT(status == GPUC_LOOP_CUT_SHORT);
    else
        EXPECT(status == GPUC_OK && element_of(device, counts, 0) == wanted);
    gpuc_buffer_destroy(counts);
}

// One buffer serves a kernel that widens its bytes and one that does not.
void test_layouts(gpuc_device *device, gpuc_module *portable, const char *narrow_folder)
{
    const gpuc_device_info *info;
    EXPECT_OK(gpuc_device_open(device, &info));
    gpuc_module *narrow;
    EXPECT_OK(gpuc_module_load(device, narrow_folder, &narrow));
    uint8_t levels[] = {1, 2, 3, 250, 5};
    gpuc_buffer_desc desc{};
    desc.element = gpuc_element_of(GPUC_U8);
    desc.count = sizeof levels;
    desc.data = levels;
    gpuc_buffer *buffer;
    EXPECT_OK(gpuc_buffer_create(device, &desc, &buffer));
    bool has_storage8 = info->profile.features & GPUC_FEATURE_STORAGE8;
    for (gpuc_module *module : {portable, has_storage8 ? narrow : portable, portable})
        EXPECT_OK(run(module, "brighten", 4,
                      {gpuc_arg_buffer("levels", buffer), gpuc_arg_int("by", 10)}));
    EXPECT_OK(gpuc_buffer_read(buffer, 0, sizeof levels, nullptr, levels));
    EXPECT(levels[0] == 31 && levels[2] == 33 && levels[3] == 24 && levels[4] == 5);
    gpuc_buffer_destroy(buffer);
    gpuc_module_destroy(narrow);
}

void test_many_launches(gpuc_device *device, gpuc_module *module, int32_t seed)
{
    const int32_t count = 1000;
    std::vector<int32_t> places(count), numbers(count);
    for (int32_t i = 0; i < count; i++) {
        places[size_t(i)] = (i + 1) % count;
        numbers[size_t(i)] = seed + i;
    }
    gpuc_buffer *from = new_buffer(device, count, numbers.data()),
                *to = new_buffer(device, count, nullptr);
    gpuc_buffer *order = new_buffer(device, count, places.data());
    for (int iteration = 0; iteration < 200; iteration++) {
        EXPECT_OK(run(module, "pick", count,
                      {gpuc_arg_buffer("source", from), gpuc_arg_buffer("places", order),
                       gpuc_arg_buffer("to", to)}));
        std::swap(from, to);
    }
    EXPECT(element_of(device, from, count - 1) == seed + 199);
    for (gpuc_buffer *buffer : {from, to, order})
        gpuc_buffer_destroy(buffer);
}

void test_on_own_device(char **folders, int32_t seed)
{
    gpuc_device *device;
    EXPECT(gpuc_device_create(nullptr, &device) == GPUC_OK);
    gpuc_module *module;
    EXPECT_OK(gpuc_module_load(device, folders[0], &module));
    test_many_launches(device, module, seed);
    test_mistakes(device, module);
    test_names(device, module);
    test_long_loop(device, module);
    test_layouts(device, module, folders[1]);
    gpuc_module_destroy(module);
    gpuc_device_destroy(device);
}

} // namespace

// With one folder, says what loading it gives.
int main(int argc, char **argv)
{
    if (argc == 2) {
        gpuc_device *device;
        gpuc_module *module;
        EXPECT(gpuc_device_create(nullptr, &device) == GPUC_OK);
        gpuc_status status = gpuc_module_load(device, argv[1], &module);
        printf("%s: %s\n", gpuc_status_name(status), gpuc_device_error(device)->message);
        gpuc_module_destroy(module);
        gpuc_device_destroy(device);
        return EXIT_SUCCESS;
    }
    std::thread other(test_on_own_device, argv + 1, 5000);
    test_on_own_device(argv + 1, -7);
    other.join();
    return EXIT_SUCCESS;
}
