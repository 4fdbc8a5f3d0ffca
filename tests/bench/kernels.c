// Times each workload's `forall`, compiled as `gpuc run` would and launched through libgpuc,
// against GLSL on the same device and C on the host. All must agree with the C.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "driver/compile.h"
#include "schedule/tuning.h"
#include "target/emit.h"
#include "workloads.h"

enum {
    // A GPU finishes a kernel in about the time of one submission, so several share one.
    HARDWARE_REPEATS = 10,
    MAX_ENTRANTS = 2 + MAX_TUNED + 2 * MAX_SWEPT,
};

typedef struct {
    const Bench *bench;
    gpuc_device *device;
    const gpuc_device_info *info;
    Baseline *baseline;
} KernelRig;

// One workload at one size.
typedef struct {
    const KernelRig *rig;
    const Workload *work;
    const DeviceClass *class;
    Arena arena;
    uint32_t n;
    uint32_t repeats;
    uint32_t buffer_count;
    size_t bytes[MAX_BUFFERS];
    void *contents[MAX_BUFFERS]; // at the start
    void *expected, *results;    // of the last buffer

    Compilation compilation;
    const IrInst *source; // the launch
    gpuc_buffer *bound[MAX_BUFFERS];
    gpuc_buffer *result; // null if that is a reduction's target
    void *target;
    gpuc_launch_desc launch;

    Contender entrants[MAX_ENTRANTS];
    const char *labels[MAX_ENTRANTS];
    size_t entrant_count;
} KernelRace;

typedef struct {
    KernelRace *trial;
    EmittedKernel emitted;
    gpuc_kernel *kernel;
} Ours;

// Milliseconds for one launch. Zero stands for a contender that could not run.
typedef struct {
    double ours, plain, tuned, in_c;
} Times;

// ---- Data --------------------------------------------------------------------------------------

static void fill(void *words, size_t count, bool of_integers, uint32_t seed)
{
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        if (of_integers)
            ((uint32_t *)words)[i] = seed;
        else
            ((float *)words)[i] = (float)(seed >> 8) * 0x1p-24F;
    }
}

static void make_contents(KernelRace *t)
{
    const Workload *work = t->work;
    while (t->buffer_count < MAX_BUFFERS && work->buffers[t->buffer_count])
        t->buffer_count++;
    size_t elements = work->axes == 1 ? t->n : (size_t)t->n * t->n;
    uint32_t last = t->buffer_count - 1;
    for (uint32_t k = 0; k <= last; k++) {
        bool starts_as_zeros = k == last && work->result_words > 0;
        size_t words = elements * (work->element_words ? work->element_words : 1);
        t->bytes[k] = (starts_as_zeros ? work->result_words : words) * sizeof(uint32_t);
        t->contents[k] = arena_array(&t->arena, char, t->bytes[k]);
        if (!starts_as_zeros)
            fill(t->contents[k], words, work->of_integers, k + 1);
    }
    t->results = arena_array(&t->arena, char, t->bytes[last]);
    t->expected = arena_copy(&t->arena, t->contents[last], t->bytes[last]);
}

static void check_results(const KernelRace *t, const char *whose)
{
    size_t count = t->bytes[t->buffer_count - 1] / sizeof(float), wrong = 0;
    if (memcmp(t->results, t->expected, count * sizeof(float)) == 0)
        return;
    const float *results = t->results, *expected = t->expected;
    for (size_t i = 0; i < count; i++) {
        float scale = fabsf(expected[i]) > 1 ? fabsf(expected[i]) : 1;
        wrong += !(fabsf(results[i] - expected[i]) <= t->work->tolerance * scale);
    }
    if (t->work->of_integers || (double)wrong > t->work->may_differ * (double)count)
        bench_fail("%s at size %u: the results of %s are wrong", t->work->name, t->n, whose);
}

static void enter(KernelRace *t, const char *label, void (*run)(void *), void *context)
{
    if (t->entrant_count == MAX_ENTRANTS)
        bench_fail("too many tunings");
    check_results(t, label);
    t->labels[t->entrant_count] = label;
    t->entrants[t->entrant_count++] = (Contender){run, context, 0};
}

// ---- C -----------------------------------------------------------------------------------------

static void run_c(KernelRace *t, void *result)
{
    void *buffers[MAX_BUFFERS];
    memcpy(buffers, t->contents, sizeof buffers);
    buffers[t->buffer_count - 1] = result;
    t->work->in_c(buffers, t->n);
}

static void rerun_c(void *context)
{
    KernelRace *t = context;
    run_c(t, t->results);
}

// OpenMP's threads spin for a while after their work, so C does not race with the rest.
static double time_c(KernelRace *t)
{
    double start = bench_now();
    run_c(t, t->expected);
    Contender alone = {rerun_c, t, bench_now() - start};
    if (alone.seconds < 0.2)
        bench_race(&alone, 1);
    return alone.seconds * 1e3;
}

// ---- gpuc --------------------------------------------------------------------------------------

static void compile_program(KernelRace *t)
{
    Compilation *c = &t->compilation;
    compilation_init(c, NULL);
    const char *path = arena_printf(&t->arena, "%s/%s.mi", t->rig->bench->programs, t->work->name);
    ReadFailure failure = {0};
    const SourceFile *source = sources_read(&c->sources, path, &failure);
    gpuc_definition size = {"N", arena_printf(&t->arena, "%u", t->n)};
    if (!source || !compile(c, source, &(CompileOptions){{&size, 1}, .prepare = true}))
        bench_fail("%s: %s", path, source ? "it does not compile" : failure.cause);
    IR_FOR_EACH (inst, c->module->entry->body) {
        if (inst->op == IR_LAUNCH)
            t->source = inst;
    }
}

static uint32_t buffer_named(const KernelRace *t, const char *name)
{
    for (uint32_t k = 0; k < t->buffer_count; k++) {
        if (strcmp(t->work->buffers[k], name) == 0)
            return k;
    }
    bench_fail("%s has an unknown buffer, `%s`", t->work->name, name);
}

static void prepare_launch(KernelRace *t)
{
    gpuc_device *device = t->rig->device;
    gpuc_kernel_desc desc = emit_interface(&t->arena, t->source->kernel);
    for (uint32_t k = 0; k < desc.buffer_count; k++) {
        uint32_t which = buffer_named(t, desc.buffers[k].name);
        gpuc_buffer_desc buffer = {.element = desc.buffers[k].element,
                                   .count = t->bytes[which] / desc.buffers[k].element.stride,
                                   .data = t->contents[which]};
        bench_must(device, gpuc_buffer_create(device, &buffer, &t->bound[k]));
        if (which == t->buffer_count - 1)
            t->result = t->bound[k];
    }
    t->target = arena_array(&t->arena, uint64_t, t->work->result_words);
    t->launch = (gpuc_launch_desc){.buffers = t->bound, .reductions = &t->target};
    for (size_t k = 0; k < desc.axes; k++) {
        t->launch.start[k] = ir_operand(t->source, 2 * k)->constant.i;
        t->launch.end[k] = ir_operand(t->source, 2 * k + 1)->constant.i;
    }
}

static void run_ours(void *context)
{
    const Ours *ours = context;
    const KernelRace *t = ours->trial;
    for (uint32_t k = 0; k < t->repeats; k++)
        bench_must(t->rig->device, gpuc_launch(ours->kernel, &t->launch));
    bench_must(t->rig->device, gpuc_device_wait(t->rig->device));
}

static void run_ours_afresh(KernelRace *t, const Ours *ours)
{
    gpuc_device *device = t->rig->device;
    memset(t->target, 0, t->work->result_words * sizeof(uint64_t));
    if (t->result)
        bench_must(device, gpuc_buffer_write(t->result, NULL, t->contents[t->buffer_count - 1]));
    bench_must(device, gpuc_launch(ours->kernel, &t->launch));
    if (t->result) {
        size_t count = gpuc_buffer_count(t->result);
        bench_must(device, gpuc_buffer_read(t->result, 0, count, NULL, t->results));
    } else if (ours->emitted.desc.reductions[0].type == GPUC_I64) {
        for (size_t k = 0; k < t->work->result_words; k++)
            ((uint32_t *)t->results)[k] = (uint32_t)((const int64_t *)t->target)[k];
    } else {
        memcpy(t->results, t->target, t->bytes[t->buffer_count - 1]);
    }
}

// `tuning` is null for the compiler's own choices.
static void enter_ours(KernelRace *t, const char *tuning)
{
    Compilation *c = &t->compilation;
    Ours *ours = arena_new(&t->arena, Ours);
    EmitOptions options = {.profile = t->rig->info->profile,
                           .fast_math = bench_has_flag(t->rig->bench, "--fast-math"),
                           .tuning = tuning,
                           .launch = &t->launch,
                           .is_frequent = true};
    if (!tuning_choose(&options.profile, tuning, &(Tuning){0}))
        bench_fail("`%s` is not a list of choices from compiler/schedule/tuning.h", tuning);
    *ours = (Ours){t, .emitted = emit_kernel(c->module, &c->sources, t->source->kernel, &options)};
    if (ours->emitted.error)
        bench_fail("%s", ours->emitted.error);
    gpuc_device *device = t->rig->device;
    bench_must(device, gpuc_kernel_create(device, &ours->emitted.desc, &ours->kernel));
    run_ours_afresh(t, ours);
    enter(t, tuning ? tuning : "gpuc", run_ours, ours);
}

static void enter_other_tunings(KernelRace *t)
{
    const Bench *bench = t->rig->bench;
    for (char **word = bench->words; *word; word++) {
        if (strchr(*word, '='))
            enter_ours(t, *word);
    }
    for (size_t k = 0; k < MAX_SWEPT && t->class->swept[k]; k++) {
        if (bench_has_flag(bench, "--sweep"))
            enter_ours(t, t->class->swept[k]);
    }
}

// ---- GLSL --------------------------------------------------------------------------------------

static void run_glsl(void *shader)
{
    baseline_run_repeats(shader);
}

static void enter_glsl(KernelRace *t, const Glsl *glsl)
{
    const KernelRig *rig = t->rig;
    if (glsl->features & ~rig->info->profile.features)
        return;
    BaselineDesc desc = {
        .constants = {t->n, glsl->tile[0], glsl->tile[1], glsl->group[0], glsl->group[1]},
        .groups = {1, 1},
        .repeats = t->repeats,
    };
    for (uint32_t k = 0; k < t->work->axes; k++) {
        uint32_t span = glsl->tile[k] * glsl->group[k];
        desc.groups[k] = (t->n + span - 1) / span;
    }
    const char *path = arena_printf(&t->arena, "%s/%s.spv", rig->bench->built, glsl->name);
    desc.code = bench_read(&t->arena, path, &desc.code_bytes);
    BaselineShader *shader = baseline_shader_create(rig->baseline, &desc);
    uint32_t last = t->buffer_count - 1;
    baseline_write(rig->baseline, last, t->contents[last]);
    baseline_run_once(shader);
    baseline_read(rig->baseline, last, t->results);
    const char *label =
        arena_printf(&t->arena, "%s.comp, tile %u x %u", glsl->name, glsl->tile[0], glsl->tile[1]);
    enter(t, label, run_glsl, shader);
}

// ---- The race ----------------------------------------------------------------------------------

static double milliseconds(const KernelRace *t, size_t entrant)
{
    return t->entrants[entrant].seconds * 1e3 / t->repeats;
}

static void end_trial(KernelRace *t)
{
    for (size_t k = 0; k < t->entrant_count; k++) {
        if (t->entrants[k].run == run_glsl)
            baseline_shader_destroy(t->entrants[k].context);
        else
            gpuc_kernel_destroy(((Ours *)t->entrants[k].context)->kernel);
    }
    for (size_t k = 0; k < MAX_BUFFERS; k++)
        gpuc_buffer_destroy(t->bound[k]);
    compilation_destroy(&t->compilation);
    arena_destroy(&t->arena);
}

static Times run_trial(KernelRace *t)
{
    make_contents(t);
    Times times = {.in_c = time_c(t)};
    compile_program(t);
    prepare_launch(t);
    // A reduction waits for its result, so every contender waits after each launch.
    t->repeats = t->rig->info->profile.software || !t->result ? 1 : HARDWARE_REPEATS;
    baseline_set_buffers(t->rig->baseline, t->bytes, t->buffer_count);
    for (uint32_t k = 0; k + 1 < t->buffer_count; k++)
        baseline_write(t->rig->baseline, k, t->contents[k]);

    enter_ours(t, NULL);
    enter_glsl(t, &t->work->plain);
    size_t first_tuned = t->entrant_count;
    for (size_t k = 0; k < MAX_TUNED && t->class->tuned[k].name; k++)
        enter_glsl(t, &t->class->tuned[k]);
    size_t first_other = t->entrant_count;
    enter_other_tunings(t);
    bench_race(t->entrants, t->entrant_count);

    times.ours = milliseconds(t, 0);
    times.tuned = times.plain = first_tuned > 1 ? milliseconds(t, 1) : 0;
    for (size_t k = first_tuned; k < first_other; k++)
        times.tuned = times.tuned > 0 ? fmin(times.tuned, milliseconds(t, k)) : milliseconds(t, k);
    for (size_t k = 0; k < t->entrant_count && first_other < t->entrant_count; k++)
        fprintf(stderr, "%s %u: %10.4f ms  %s\n", t->work->name, t->n, milliseconds(t, k),
                t->labels[k]);
    end_trial(t);
    return times;
}

// ---- The tables --------------------------------------------------------------------------------

static void print_time(const Bench *bench, double time)
{
    Contender timed = {.seconds = time / 1e3};
    printf(" %s |", time > 0 ? bench_milliseconds(bench, &timed) : "skipped");
}

static void print_row(const Bench *bench, const Workload *work, uint32_t n, Times times)
{
    printf(work->axes == 1 ? "| %s | %u |" : "| %s | %u² |", work->name, n);
    print_time(bench, times.ours);
    print_time(bench, times.plain);
    printf(times.plain > 0 ? " %.2fx |" : " |", times.plain / times.ours);
    print_time(bench, times.tuned);
    printf(times.tuned > 0 ? " %.2fx |" : " |", times.tuned / times.ours);
    print_time(bench, times.in_c);
    printf("\n");
    fflush(stdout);
}

// The mean is against tuned GLSL, since contention on atomics makes two plain shaders far too slow.
static void print_table(const KernelRig *rig, size_t size)
{
    printf("| Kernel | Size | gpuc | Plain GLSL | Ratio | Tuned GLSL | Ratio | C, OpenMP |\n"
           "|---|---|---|---|---|---|---|---|\n");
    double logarithms = 0;
    int count = 0;
    for (const Workload *work = WORKLOADS; work < WORKLOADS + WORKLOAD_COUNT; work++) {
        if (!bench_wants(rig->bench, "kernels") && !bench_wants(rig->bench, work->name))
            continue;
        const DeviceClass *class = rig->info->profile.software ? &work->software : &work->hardware;
        Times times = run_trial(&(KernelRace){rig, work, class, .n = class->n[size]});
        print_row(rig->bench, work, class->n[size], times);
        if (work->in_mean && times.tuned > 0) {
            logarithms += log(times.tuned / times.ours);
            count++;
        }
    }
    if (count > 1)
        printf("| Geometric mean of the first %d | | | | | | **%.2fx** | |\n", count,
               exp(logarithms / count));
    printf("\n");
}

void bench_kernels(const Bench *bench)
{
    bool is_wanted = bench_wants(bench, "kernels");
    for (size_t k = 0; k < WORKLOAD_COUNT; k++)
        is_wanted |= bench_wants(bench, WORKLOADS[k].name);
    if (!is_wanted)
        return;
    KernelRig rig = {.bench = bench};
    rig.device = bench_open_device(&rig.info);
    rig.baseline = baseline_create(rig.info);
    printf("Device: %s, %s (%s)\n\n", rig.info->name, rig.info->driver,
           rig.info->profile.software ? "a software driver, not a GPU" : "hardware");
    print_table(&rig, 0);
    if (!bench_has_flag(bench, "--small")) {
        printf("At ten times the work:\n\n");
        print_table(&rig, 1);
    }
    baseline_destroy(rig.baseline);
    gpuc_device_destroy(rig.device);
}
