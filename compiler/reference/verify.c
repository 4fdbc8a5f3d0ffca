// Both sides start each launch from what the device holds, so rounding differences do not add up
// from one launch to the next.

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/field.h"
#include "reference/reference.h"

// A half has 13 binary digits fewer than an f32, and drivers may round it toward zero.
static const double HALF_TOLERANCE_FACTOR = 100;

// A buffer or a reduction's target.
typedef struct {
    const char *name;
    gpuc_element element;
    size_t count;
    bool written;
    double *magnitudes; // of a target
} Subject;

// The contents of each subject: the buffers, then the targets.
typedef void **Snapshot;

typedef struct {
    LaunchVerifier *verifier;
    gpuc_kernel *kernel;
    const KernelSource *source;
    const gpuc_launch_desc *launch;
    Arena arena;
    VEC(Subject) subjects;
    double **magnitudes;
    bool has_run;        // so the magnitudes are known
    bool splits_mul_add; // in the reference's runs
} Comparison;

// ---- Running both sides ------------------------------------------------------------------------

static void list_subjects(Comparison *c)
{
    const gpuc_kernel_desc *desc = c->kernel->desc;
    for (size_t k = 0; k < desc->buffer_count; k++) {
        const gpuc_binding *binding = &desc->buffers[k];
        vec_push(&c->arena, &c->subjects,
                 (Subject){binding->name, binding->element, c->launch->buffers[k]->count,
                           binding->written, NULL});
    }
    c->magnitudes = arena_array(&c->arena, double *, desc->reduction_count);
    for (size_t k = 0; k < desc->reduction_count; k++) {
        const gpuc_reduction *target = &desc->reductions[k];
        c->magnitudes[k] = arena_array(&c->arena, double, target->count);
        vec_push(&c->arena, &c->subjects,
                 (Subject){target->name, gpuc_element_of(target->type), target->count, true,
                           c->magnitudes[k]});
    }
}

static size_t subject_bytes(const Subject *subject)
{
    return subject->count * subject->element.stride;
}

// The program has not asked for these readbacks, so they are not counted.
static gpuc_status take_snapshot(Comparison *c, bool only_written, Snapshot *out)
{
    gpuc_device *device = c->kernel->device;
    size_t buffer_count = c->kernel->desc->buffer_count;
    int64_t counters[COUNTER_COUNT];
    memcpy(counters, device->counters, sizeof counters);

    Snapshot snapshot = *out = arena_array(&c->arena, void *, c->subjects.count);
    gpuc_status status = gpuc_device_wait(device);
    for (size_t k = 0; status == GPUC_OK && k < c->subjects.count; k++) {
        const Subject *subject = &c->subjects.items[k];
        if (k >= buffer_count) {
            snapshot[k] = arena_copy(&c->arena, c->launch->reductions[k - buffer_count],
                                     subject_bytes(subject));
        } else if (subject->written || !only_written) {
            snapshot[k] = arena_alloc(&c->arena, subject_bytes(subject), 1);
            status = gpuc_buffer_read(c->launch->buffers[k], 0, subject->count, NULL, snapshot[k]);
        }
    }
    memcpy(device->counters, counters, sizeof counters);
    return status;
}

static Snapshot copy_written(Comparison *c, Snapshot original)
{
    Snapshot copy = arena_copy(&c->arena, original, c->subjects.count * sizeof *copy);
    for (size_t k = 0; k < c->subjects.count; k++) {
        if (c->subjects.items[k].written)
            copy[k] = arena_copy(&c->arena, original[k], subject_bytes(&c->subjects.items[k]));
    }
    return copy;
}

static gpuc_status run_reference(Comparison *c, Snapshot contents, bool backwards)
{
    uint32_t width = c->kernel->device->info.profile.subgroup_size;
    gpuc_launch_desc launch = *c->launch;
    launch.reductions = contents + c->kernel->desc->buffer_count;
    gpuc_status status = simulate(&(Simulation){
        .kernel = c->kernel,
        .launch = &launch,
        .contents = contents,
        .warp_size = width > 0 && width <= MAX_WARP_SIZE ? width : REFERENCE_WARP_SIZE,
        .backwards = backwards,
        .silent = true,
        .splits_mul_add = c->splits_mul_add,
        .magnitudes = c->has_run ? NULL : c->magnitudes,
    });
    c->has_run = true;
    return status == GPUC_FAULT ? device_fail(c->kernel->device, status, "a kernel has faulted")
                                : status;
}

// ---- Comparing ---------------------------------------------------------------------------------

typedef struct {
    size_t index;
    size_t field;
    Scalar device;
    Scalar reference;
} Difference;

// What is small beside 1, or beside the terms of its sum, may be all that cancellation has left.
static bool floats_agree(double left, double right, double tolerance, double magnitude)
{
    if (!isfinite(left) || !isfinite(right))
        return left == right || (isnan(left) && isnan(right));
    double scale = fmax(fmax(1, magnitude), fmax(fabs(left), fabs(right)));
    return fabs(left - right) <= tolerance * scale;
}

static bool find_difference(const Subject *subject, const char *device, const char *reference,
                            double tolerance, Difference *out)
{
    for (size_t index = 0; index < subject->count; index++) {
        for (size_t f = 0; f < subject->element.field_count; f++) {
            gpuc_field field = subject->element.fields[f];
            size_t offset = index * subject->element.stride + field.offset;
            *out = (Difference){index, f, field_load(field.type, device + offset),
                                field_load(field.type, reference + offset)};
            if (out->device.u == out->reference.u)
                continue;
            if (!field_is_float(field.type) ||
                !floats_agree(out->device.f, out->reference.f,
                              tolerance * (field.type == GPUC_F16 ? HALF_TOLERANCE_FACTOR : 1),
                              subject->magnitudes ? subject->magnitudes[index] : 0))
                return true;
        }
    }
    return false;
}

static const char *value_text(Arena *arena, gpuc_type type, Scalar value)
{
    gpuc_format format = {.type = type, .precision = -1};
    size_t size = gpuc_format_value(NULL, 0, format, value) + 1;
    char *text = arena_array(arena, char, size);
    gpuc_format_value(text, size, format, value);
    return text;
}

static const char *place_text(Arena *arena, const Subject *subject, Difference difference)
{
    if (subject->magnitudes && subject->count == 1)
        return arena_printf(arena, "`%s`", subject->name);
    const char *element = arena_printf(arena, "`%s[%zu]`", subject->name, difference.index);
    if (subject->element.field_count == 1)
        return element;
    return arena_printf(arena, "field %zu of %s", difference.field, element);
}

static gpuc_status report_difference(Comparison *c, const Subject *subject, Difference difference)
{
    LaunchVerifier *verifier = c->verifier;
    gpuc_device *device = c->kernel->device;
    gpuc_type type = subject->element.fields[difference.field].type;
    Diagnostic *diagnostic = diag_report(
        c->source->diags, DIAG_DEVICES_DIFFER, c->source->launch,
        "after launch %" PRIu64 " (`%s`), %s is %s on %s and %s on the reference device",
        verifier->launches, c->source->kernel->name, place_text(&c->arena, subject, difference),
        value_text(&c->arena, type, difference.device), device->info.name,
        value_text(&c->arena, type, difference.reference));
    if (field_is_float(type))
        diag_fix(c->source->diags, diagnostic,
                 "if this is only rounding, raise `--tolerance`, which is %g", verifier->tolerance);
    return device_fail(device, GPUC_FAULT, "the devices differ");
}

static void excuse(Comparison *c, const Subject *subject)
{
    LaunchVerifier *verifier = c->verifier;
    const size_t key[] = {c->source->kernel->id, (size_t)(subject - c->subjects.items)};
    void **told = map_slot(c->source->bytecode->arena, &verifier->excused, key, sizeof key);
    if (*told)
        return;
    *told = verifier;
    Position position = sources_position(c->source->diags->sources, c->source->launch.start);
    device_log_printf(c->kernel->device, GPUC_LOG_NOTICE,
                      "`%s` is not compared after the launch on line %" PRIu32
                      ", since it depends on the order of atomic calls",
                      subject->name, position.line);
}

static bool all_agree(const Comparison *c, Snapshot device, Snapshot reference)
{
    for (size_t k = 0; k < c->subjects.count; k++) {
        const Subject *subject = &c->subjects.items[k];
        if (subject->written && find_difference(subject, device[k], reference[k],
                                                c->verifier->tolerance, &(Difference){0}))
            return false;
    }
    return true;
}

// Vulkan does not tell whether a driver rounds the product of a fused multiply-add, so results
// that differ are held against that reading too.
static gpuc_status run_as_the_driver_rounds(Comparison *c, Snapshot inputs, Snapshot device,
                                            Snapshot *reference)
{
    gpuc_status status = run_reference(c, *reference, false);
    if (status != GPUC_OK || c->splits_mul_add ||
        !ir_contains(c->source->kernel->func->body, IR_MUL_ADD) || all_agree(c, device, *reference))
        return status;
    Snapshot split = copy_written(c, inputs);
    c->splits_mul_add = true;
    status = run_reference(c, split, false);
    c->splits_mul_add = all_agree(c, device, split);
    *reference = c->splits_mul_add ? split : *reference;
    return status;
}

// Atomic calls may come in any order. Where the reference device disagrees with itself once its
// threads run backwards, there is no one right answer to hold the device to.
static gpuc_status compare(Comparison *c, Snapshot inputs, Snapshot device)
{
    const IrRegion *body = c->source->kernel->func->body;
    bool has_atomics = ir_contains(body, IR_ATOMIC);
    bool may_run_again = has_atomics || (!c->splits_mul_add && ir_contains(body, IR_MUL_ADD));
    Snapshot forwards = may_run_again ? copy_written(c, inputs) : inputs;
    gpuc_status status = run_as_the_driver_rounds(c, inputs, device, &forwards);
    Snapshot backwards = NULL;
    for (size_t k = 0; status == GPUC_OK && k < c->subjects.count; k++) {
        const Subject *subject = &c->subjects.items[k];
        Difference difference, ignored;
        if (!subject->written ||
            !find_difference(subject, device[k], forwards[k], c->verifier->tolerance, &difference))
            continue;
        if (has_atomics && !backwards) {
            backwards = inputs;
            status = run_reference(c, backwards, true);
        }
        if (status != GPUC_OK)
            break;
        if (!backwards || !find_difference(subject, backwards[k], forwards[k], 0, &ignored))
            return report_difference(c, subject, difference);
        excuse(c, subject);
    }
    return status;
}

static gpuc_status launch_and_compare(void *context, gpuc_kernel *kernel,
                                      const gpuc_launch_desc *launch)
{
    LaunchVerifier *verifier = context;
    const KernelSource *source = kernel->context;
    Comparison c = {
        .verifier = verifier,
        .kernel = kernel,
        .source = source,
        .launch = launch,
        .splits_mul_add = kernel->device->info.profile.splits_mul_add,
        .arena = arena_scratch(source->bytecode->arena),
    };
    verifier->launches++;
    list_subjects(&c);
    Snapshot inputs, outputs;
    gpuc_status status = take_snapshot(&c, false, &inputs);
    if (status == GPUC_OK)
        status = kernel->device->backend->launch(kernel, launch);
    if (status == GPUC_OK)
        status = take_snapshot(&c, true, &outputs);
    if (status == GPUC_OK)
        status = compare(&c, inputs, outputs);
    arena_destroy(&c.arena);
    return status;
}

void verify_launches(gpuc_device *device, LaunchVerifier *verifier)
{
    device->wrapper = (LaunchWrapper){launch_and_compare, verifier};
}
