// The cases that time one kernel: a `forall` compiled as `gpuc run` would and launched through
// libgpuc, against GLSL on the same device. Both must agree with a plain loop in C.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "baseline.h"
#include "bench.h"
#include "cli/compile.h"
#include "emit/emit.h"

// The result at (x, y), from what the buffers held before.
typedef float Formula(const float *const *buffers, size_t n, size_t x, size_t y);

typedef struct {
    const char *name; // of its programs
    const char *title;
    const char *buffers[MAX_BUFFERS]; // in the order of the GLSL's bindings; the result is last
    uint32_t axes;
    uint32_t n;      // elements along each axis, as in the programs
    uint32_t border; // elements at each end that are left alone
    Formula *formula;
    // The share of results that may differ. Fused arithmetic changes when a chaotic orbit escapes.
    double may_differ;
} Case;

static float saxpy(const float *const *buffers, size_t n, size_t x, size_t y)
{
    size_t i = y * n + x;
    return 2.5F * buffers[0][i] + buffers[1][i];
}

static float stencil(const float *const *buffers, size_t n, size_t x, size_t y)
{
    const float *at = &buffers[0][y * n + x];
    return 0.2F * (*at + *(at - 1) + *(at + 1) + *(at - n) + *(at + n));
}

static float matmul(const float *const *buffers, size_t n, size_t x, size_t y)
{
    float sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += buffers[0][y * n + k] * buffers[1][k * n + x];
    return sum;
}

static float mandelbrot(const float *const *buffers, size_t n, size_t x, size_t y)
{
    (void)buffers;
    float cr = (float)x * (3 / (float)n) - 2;
    float ci = (float)y * (3 / (float)n) - 1.5F;
    float zr = 0, zi = 0;
    int k = 0;
    for (; k < 256 && zr * zr + zi * zi <= 4; k++) {
        float next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
    }
    return (float)k;
}

static const Case CASES[] = {
    {"saxpy", "saxpy, 4M elements", {"xs", "ys"}, 1, 4194304, 0, saxpy, 0},
    {"stencil", "5-point stencil, 2048 x 2048", {"src", "dst"}, 2, 2048, 1, stencil, 0},
    {"matmul", "matmul, 256 x 256", {"a", "b", "c"}, 2, 256, 0, matmul, 0},
    {"mandelbrot", "mandelbrot, 1024 x 1024", {"steps"}, 2, 1024, 0, mandelbrot, 0.005},
};

// One case, while it runs.
typedef struct {
    const Bench *bench;
    const Case *test;
    Arena arena;
    gpuc_device *device;
    const gpuc_device_info *info;
    size_t count; // of each buffer's elements
    uint32_t buffer_count;
    const float *contents[MAX_BUFFERS];

    Compilation compilation;
    EmittedKernel emitted;
    gpuc_kernel *kernel;
    gpuc_buffer *bound[MAX_BUFFERS];
    gpuc_buffer *result;
    gpuc_launch_desc launch;
} Trial;

static void must(gpuc_device *device, gpuc_status status)
{
    if (status != GPUC_OK)
        bench_fail("%s", device ? gpuc_device_error(device)->message : "out of memory");
}

static void fill_contents(Trial *t)
{
    t->count = t->test->axes == 1 ? t->test->n : (size_t)t->test->n * t->test->n;
    uint32_t state = 1;
    for (; t->buffer_count < MAX_BUFFERS && t->test->buffers[t->buffer_count]; t->buffer_count++) {
        float *values = arena_array(&t->arena, float, t->count);
        for (size_t i = 0; i < t->count; i++) {
            state = state * 1664525 + 1013904223;
            values[i] = (float)(state >> 8) * 0x1p-24F;
        }
        t->contents[t->buffer_count] = values;
    }
}

static void check_results(const Trial *t, const char *whose, const float *results)
{
    size_t n = t->test->n, border = t->test->border, wrong = 0;
    for (size_t i = 0; i < t->count; i++) {
        size_t x = i % n, y = i / n;
        bool is_inside = x >= border && x < n - border && y >= border && y < n - border;
        float expected = is_inside ? t->test->formula(t->contents, n, x, y)
                                   : t->contents[t->buffer_count - 1][i];
        wrong += !(fabsf(results[i] - expected) <= 1e-5F * expected);
    }
    if ((double)wrong > t->test->may_differ * (double)t->count)
        bench_fail("%s: %zu of %s's results are wrong", t->test->name, wrong, whose);
}

static void compile_kernel(Trial *t)
{
    Compilation *c = &t->compilation;
    compilation_init(c, NULL);
    const char *path = arena_printf(&t->arena, "%s/%s.mi", t->bench->programs, t->test->name);
    const char *problem = "it does not compile";
    const SourceFile *source = sources_read(&c->sources, path, &problem);
    if (!source || !compile(c, source, &(CompileOptions){.prepare = true}))
        bench_fail("%s: %s", path, problem);
    EmitOptions options = {.profile = t->info->profile};
    t->emitted = emit_kernel(c->module, &c->sources, c->module->kernels.items[0], &options);
    if (t->emitted.error)
        bench_fail("%s", t->emitted.error);
}

static uint32_t buffer_named(const Trial *t, const char *name)
{
    for (uint32_t k = 0; k < t->buffer_count; k++) {
        if (strcmp(t->test->buffers[k], name) == 0)
            return k;
    }
    bench_fail("%s has an unknown buffer, `%s`", t->test->name, name);
}

static void prepare_ours(Trial *t)
{
    compile_kernel(t);
    const gpuc_kernel_desc *desc = &t->emitted.desc;
    must(t->device, gpuc_kernel_create(t->device, desc, &t->kernel));
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        uint32_t which = buffer_named(t, desc->buffers[k].name);
        gpuc_buffer_desc buffer = {
            .element = desc->buffers[k].element, .count = t->count, .data = t->contents[which]};
        must(t->device, gpuc_buffer_create(t->device, &buffer, &t->bound[k]));
        if (which == t->buffer_count - 1)
            t->result = t->bound[k];
    }
    t->launch.buffers = t->bound;
    for (uint32_t k = 0; k < t->test->axes; k++) {
        t->launch.start[k] = t->test->border;
        t->launch.end[k] = t->test->n - t->test->border;
    }
}

static Baseline *prepare_glsl(Trial *t)
{
    uint32_t extent = t->test->n - 2 * t->test->border;
    uint32_t group = t->test->axes == 1 ? 256 : 16;
    uint32_t groups = (extent + group - 1) / group;
    BaselineDesc desc = {
        .device_name = t->info->name,
        .buffer_count = t->buffer_count,
        .buffer_bytes = t->count * sizeof(float),
        .groups = {groups, t->test->axes == 1 ? 1 : groups},
    };
    memcpy(desc.contents, t->contents, sizeof desc.contents);
    const char *path = arena_printf(&t->arena, "%s/%s.spv", t->bench->built, t->test->name);
    desc.code = bench_read(&t->arena, path, &desc.code_bytes);
    return baseline_create(&desc);
}

static void run_ours(void *context)
{
    Trial *t = context;
    must(t->device, gpuc_launch(t->kernel, &t->launch));
    must(t->device, gpuc_device_wait(t->device));
}

static void run_glsl(void *baseline)
{
    baseline_run(baseline);
}

static void run_trial(Trial *t)
{
    fill_contents(t);
    prepare_ours(t);
    Baseline *glsl = prepare_glsl(t);

    float *results = arena_array(&t->arena, float, t->count);
    run_ours(t);
    must(t->device, gpuc_buffer_read(t->result, 0, t->count, NULL, results));
    check_results(t, "gpuc", results);
    baseline_run(glsl);
    baseline_read_last_buffer(glsl, results);
    check_results(t, "GLSL", results);

    Contender pair[] = {{run_ours, t, 0}, {run_glsl, glsl, 0}};
    bench_race(pair, COUNT_OF(pair));
    double speed = pair[1].seconds / pair[0].seconds;
    bench_row(arena_printf(&t->arena, "%s, against GLSL", t->test->title),
              bench_milliseconds(t->bench, &pair[0]), bench_milliseconds(t->bench, &pair[1]),
              arena_printf(&t->arena, "%.2fx the speed", speed), "0.95x or more", speed >= 0.95);

    baseline_destroy(glsl);
    for (uint32_t k = 0; k < t->emitted.desc.buffer_count; k++)
        gpuc_buffer_destroy(t->bound[k]);
    gpuc_kernel_destroy(t->kernel);
    compilation_destroy(&t->compilation);
    arena_destroy(&t->arena);
}

const char *bench_kernels(const Bench *bench)
{
    gpuc_device *device;
    const gpuc_device_info *info;
    must(NULL, gpuc_device_create(&(gpuc_device_desc){.selector = getenv("GPUC_DEVICE")}, &device));
    must(device, gpuc_device_open(device, &info));
    for (const Case *test = CASES; test < CASES + COUNT_OF(CASES); test++) {
        if (bench_wants(bench, test->name))
            run_trial(&(Trial){.bench = bench, .test = test, .device = device, .info = info});
    }
    const char *kind = info->profile.software ? "a software driver, not a GPU" : "hardware";
    const char *name = arena_printf(bench->arena, "%s, %s (%s)", info->name, info->driver, kind);
    gpuc_device_destroy(device);
    return name;
}
