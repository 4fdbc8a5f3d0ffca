// A 24-megapixel photo through the sharpen sample: its time and its peak memory, as a whole
// process.
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

enum {
    HEIGHT = 4000,
    WIDTH = 6000,
    CHANNELS = 3,
    CHECKED_LEVELS = 100000,
};

// Gradients under a little grain, which compress about as a photo does.
static unsigned char level_at(int y, int x, int c)
{
    uint32_t grain = (uint32_t)((y * WIDTH + x) * CHANNELS + c) * 2654435761U >> 29;
    return (unsigned char)((uint32_t)(x * (c + 1) + y) / 64 % 240 + grain);
}

static int clamped(int value, int end)
{
    return value < 0 ? 0 : value < end ? value : end - 1;
}

// With an amount of 1.5 every step is exact in f32.
static int sharpened(int y, int x, int c)
{
    double mean = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++)
            mean += level_at(clamped(y + dy, HEIGHT), clamped(x + dx, WIDTH), c) * (2 - abs(dy)) *
                    (2 - abs(dx)) / 16.0;
    }
    double level = level_at(y, x, c);
    return clamped((int)floor(level + 1.5 * (level - mean) + 0.5), UINT8_MAX + 1);
}

static void write_photo(gpuc_device *device, const char *path, int height, int width)
{
    unsigned char *levels = malloc((size_t)height * (size_t)width * CHANNELS);
    if (!levels)
        bench_fail("out of memory");
    unsigned char *next = levels;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width * CHANNELS; x++)
            *next++ = level_at(y, x / CHANNELS, x % CHANNELS);
    }
    gpuc_array photo = {gpuc_element_of(GPUC_U8), 3, {height, width, CHANNELS}, levels};
    gpuc_outputs *outputs;
    bench_must(device, gpuc_outputs_create(device, &outputs));
    gpuc_status status = gpuc_outputs_add(outputs, path, &photo);
    if (status == GPUC_MISSING_FEATURE)
        bench_skip("A 24-megapixel photo", gpuc_device_error(device)->message);
    bench_must(device, status == GPUC_OK ? gpuc_outputs_commit(outputs) : status);
    gpuc_outputs_destroy(outputs);
    free(levels);
}

static void check_result(gpuc_device *device, const char *path)
{
    gpuc_array result = {gpuc_element_of(GPUC_U8), 3, {HEIGHT, WIDTH, CHANNELS}, NULL};
    bench_must(device, gpuc_array_load(device, path, &result));
    const unsigned char *levels = result.data;
    for (int64_t i = 0; i <= CHECKED_LEVELS; i++) {
        int at = (int)(i * (HEIGHT * WIDTH * CHANNELS - 1) / CHECKED_LEVELS);
        int wanted = sharpened(at / CHANNELS / WIDTH, at / CHANNELS % WIDTH, at % CHANNELS);
        if (levels[at] != wanted)
            bench_fail("level %d of the sharpened photo is %d, not %d", at, levels[at], wanted);
    }
    free(result.data);
}

// Gives the peak memory in MB of the largest run so far.
static double sharpen(const Bench *bench, const char *path, double *seconds)
{
    Arena *arena = bench->arena;
    BenchCommand command = {bench,
                            {bench->gpuc, "run",
                             arena_printf(arena, "%s/../../../samples/sharpen.mi", bench->programs),
                             arena_printf(arena, "photo=%s", path),
                             arena_printf(arena, "result=%s", path), "amount=1.5"},
                            ""};
    double start = bench_now();
    bench_run_command(&command);
    *seconds = bench_now() - start;
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

BENCH_CASE(photo)
{
    Arena *arena = bench->arena;
    const char *path = arena_printf(arena, "%s/photo.png", bench->built);
    gpuc_device *device;
    if (gpuc_device_create(NULL, &device) != GPUC_OK)
        bench_fail("out of memory");

    double seconds;
    write_photo(device, path, 8, 8);
    double driver = sharpen(bench, path, &seconds);
    write_photo(device, path, HEIGHT, WIDTH);
    double peak = sharpen(bench, path, &seconds);
    check_result(device, path);
    unlink(path);
    gpuc_device_destroy(device);

    double arrays = 2.0 * HEIGHT * WIDTH * CHANNELS / 1e6;
    double ratio = (peak - driver) / arrays;
    bench_row("A 24-megapixel PNG through `samples/sharpen.mi`",
              arena_printf(arena, "%.1f s", seconds), NULL, NULL);
    bench_row("Its peak memory, against that for 8 x 8 pixels",
              arena_printf(arena, "%.0f MB", peak), arena_printf(arena, "%.0f MB", driver),
              arena_printf(arena, "%.1fx its two arrays more", ratio));
}
