// Times an Asian call with its derivatives against hand-written code, and against its value alone.
// All draw the same numbers, so their sums must agree.
#include <math.h>

#include "baseline.h"
#include "bench.h"
#include "driver/compile.h"
#include "programs/asian.h"
#include "target/emit.h"

enum {
    SOFTWARE_PATHS = 1 << 13,
    HARDWARE_PATHS = 1 << 22,
    C_PATHS = 1 << 13,
    GLSL_GROUP = 256,
    KNOTS = 32,
};

// The launches of asian.mi, in its order, and then the two forms of the shader.
enum {
    FLAT_VALUE,
    FLAT_GRADIENT,
    CURVED_VALUE,
    CURVED_GRADIENT,
    LAUNCH_COUNT,
    PLAIN_GLSL = LAUNCH_COUNT,
    TUNED_GLSL,
    CONTENDER_COUNT
};

static const float MARKET[] = {100, 0.2F, 0.03F};

typedef struct {
    gpuc_device *device;
    gpuc_kernel *kernel;
    gpuc_buffer *buffers[2];
    double sums[KNOTS + 3];
    void *target;
    gpuc_launch_desc launch;
} Launch;

static void run_launch(void *context)
{
    Launch *ours = context;
    for (size_t k = 0; k < COUNT_OF(ours->sums); k++)
        ours->sums[k] = 0;
    bench_must(ours->device, gpuc_launch(ours->kernel, &ours->launch));
}

static void run_glsl(void *shader)
{
    baseline_run_once(shader);
}

static void run_c(void *sums)
{
    openmp_asian(MARKET, C_PATHS, sums);
}

static void prepare_launch(Launch *ours, Compilation *c, const IrInst *source,
                           const gpuc_device_info *info)
{
    float curve[KNOTS];
    for (size_t k = 0; k < KNOTS; k++)
        curve[k] = MARKET[1];
    ours->target = ours->sums;
    ours->launch = (gpuc_launch_desc){.end = {ir_operand(source, 1)->constant.i},
                                      .buffers = ours->buffers,
                                      .reductions = &ours->target};
    EmitOptions options = {.profile = info->profile, .launch = &ours->launch};
    EmittedKernel *emitted = arena_new(&c->arena, EmittedKernel);
    *emitted = emit_kernel(c->module, &c->sources, source->kernel, &options);
    if (emitted->error)
        bench_fail("%s", emitted->error);
    for (uint32_t k = 0; k < emitted->desc.buffer_count; k++) {
        bool is_curve = emitted->desc.buffers[k].name[0] == 'c';
        gpuc_buffer_desc buffer = {.element = emitted->desc.buffers[k].element,
                                   .count = is_curve ? KNOTS : COUNT_OF(MARKET),
                                   .data = is_curve ? curve : MARKET};
        bench_must(ours->device, gpuc_buffer_create(ours->device, &buffer, &ours->buffers[k]));
    }
    bench_must(ours->device, gpuc_kernel_create(ours->device, &emitted->desc, &ours->kernel));
    run_launch(ours);
}

static void prepare_launches(const Bench *bench, Launch *launches, uint32_t paths,
                             gpuc_device *device, const gpuc_device_info *info)
{
    Compilation *c = arena_new(bench->arena, Compilation);
    compilation_init(c, NULL);
    const char *path = arena_printf(bench->arena, "%s/asian.mi", bench->programs);
    ReadFailure failure = {0};
    const SourceFile *source = sources_read(&c->sources, path, &failure);
    gpuc_definition size = {"N", arena_printf(bench->arena, "%u", paths)};
    if (!source || !compile(c, source, &(CompileOptions){{&size, 1}, .prepare = true}))
        bench_fail("%s: %s", path, source ? "it does not compile" : failure.cause);
    IR_FOR_EACH (inst, c->module->entry->body) {
        if (inst->op == IR_LAUNCH) {
            launches->device = device;
            prepare_launch(launches++, c, inst, info);
        }
    }
}

static void require_agreement(const char *whose, const double *sums, const double *expected,
                              size_t count)
{
    for (size_t k = 0; k < count; k++) {
        if (!(fabs(sums[k] - expected[k]) <= 2e-3 * fabs(expected[k])))
            bench_fail("sum %zu of %s is %g, not %g", k, whose, sums[k], expected[k]);
    }
}

// The curve is flat, so the derivatives by its knots add up to vega.
static void check_launches(const Launch *launches)
{
    const double *flat = launches[FLAT_GRADIENT].sums;
    const double *many = launches[CURVED_GRADIENT].sums;
    double gathered[] = {many[0], many[1], 0, many[KNOTS + 2]};
    for (size_t k = 0; k < KNOTS; k++)
        gathered[2] += many[2 + k];
    require_agreement("the curve's gradient", gathered, flat, COUNT_OF(gathered));
    require_agreement("the value", launches[FLAT_VALUE].sums, flat, 1);
    require_agreement("the curve's value", launches[CURVED_VALUE].sums, flat, 1);
}

static BaselineShader *prepare_glsl(const Bench *bench, Baseline *baseline, uint32_t paths,
                                    bool is_tuned, const double *ours, const double *in_c)
{
    BaselineDesc desc = {
        .constants = {paths, is_tuned}, .groups = {paths / GLSL_GROUP, 1}, .repeats = 1};
    const char *path = arena_printf(bench->arena, "%s/asian.spv", bench->built);
    desc.code = bench_read(bench->arena, path, &desc.code_bytes);
    BaselineShader *shader = baseline_shader_create(baseline, &desc);
    baseline_run_once(shader);
    float *results = arena_array(bench->arena, float, 4 * (size_t)paths);
    baseline_read(baseline, 1, results);
    double sums[4] = {0};
    for (size_t i = 0; i < 4 * (size_t)paths; i++) {
        sums[i % 4] += results[i];
        if (i + 1 == 4 * (size_t)C_PATHS)
            require_agreement("the GLSL", sums, in_c, COUNT_OF(sums));
    }
    require_agreement("gpuc", ours, sums, COUNT_OF(sums));
    return shader;
}

static void print_speed(const Bench *bench, const char *what, double ours, double theirs)
{
    bench_row(what, arena_printf(bench->arena, "%.3g M paths/s", ours * 1e-6),
              arena_printf(bench->arena, "%.3g M paths/s", theirs * 1e-6),
              arena_printf(bench->arena, "%.2fx", ours / theirs));
}

static void print_cost(const Bench *bench, const char *what, const Contender *gradient,
                       const Contender *value)
{
    double ratio = gradient->seconds / value->seconds;
    bench_row(what, bench_milliseconds(bench, gradient), bench_milliseconds(bench, value),
              arena_printf(bench->arena, "%.2fx the time", ratio));
}

BENCH_CASE(monte_carlo)
{
    const gpuc_device_info *info;
    gpuc_device *device = bench_open_device(&info);
    uint32_t paths = info->profile.software ? SOFTWARE_PATHS : HARDWARE_PATHS;
    Launch launches[LAUNCH_COUNT] = {0};
    prepare_launches(bench, launches, paths, device, info);
    check_launches(launches);
    double c_sums[4];
    run_c(c_sums);

    Baseline *baseline = baseline_create(info);
    baseline_set_buffers(baseline, (size_t[]){sizeof MARKET, 4 * sizeof(float) * paths}, 2);
    baseline_write(baseline, 0, MARKET);
    Contender timed[CONTENDER_COUNT];
    for (size_t k = 0; k < LAUNCH_COUNT; k++)
        timed[k] = (Contender){run_launch, &launches[k], 0};
    for (size_t k = PLAIN_GLSL; k <= TUNED_GLSL; k++)
        timed[k] = (Contender){run_glsl,
                               prepare_glsl(bench, baseline, paths, k == TUNED_GLSL,
                                            launches[FLAT_GRADIENT].sums, c_sums),
                               0};
    bench_race(timed, CONTENDER_COUNT);
    Contender in_c = {run_c, c_sums, 0};
    bench_race(&in_c, 1);

    double speed = paths / timed[FLAT_GRADIENT].seconds;
    print_speed(bench, "Asian call with 3 derivatives, against GLSL", speed,
                paths / timed[PLAIN_GLSL].seconds);
    print_speed(bench, "The same, against GLSL that draws four normals at once", speed,
                paths / timed[TUNED_GLSL].seconds);
    print_speed(bench, "The same, against vectorised C with OpenMP", speed, C_PATHS / in_c.seconds);
    print_cost(bench, "Value and 3 derivatives, against the value", &timed[FLAT_GRADIENT],
               &timed[FLAT_VALUE]);
    print_cost(bench, "Value and 34 derivatives, against the value", &timed[CURVED_GRADIENT],
               &timed[CURVED_VALUE]);
}
