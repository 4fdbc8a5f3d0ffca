// Every run starts from the program's own arrays, which are only ever read. So a kernel that works
// in place meets the data of the real launch each time, and takes the same branches.
#include <math.h>
#include <string.h>

#include "core/field.h"
#include "core/heap.h"
#include "vm/tuner.h"

// A buffer that the launch writes, or a reduction's target.
typedef struct {
    gpuc_buffer *original; // null for a target
    gpuc_buffer *copy;
    const void *first; // this and the next are for a target
    char *target;
    size_t bytes;
    char *expected; // what the first kernel has left in it
} TrialResult;

struct Trials {
    gpuc_device *device;
    void *source;
    gpuc_launch_desc launch; // with the copies
    gpuc_buffer **buffers;
    void **targets;
    TrialResult *results;
    size_t result_count;
    char *found; // room for the largest
    HEAP_LIST(gpuc_kernel *) kernels;
    double kernel_time; // in the events of the latest run

    // The program's.
    gpuc_device_desc desc;
    int64_t counters[COUNTER_COUNT];
};

static void add_event(void *context, const gpuc_event *event)
{
    if (event->kind == GPUC_EVENT_KERNEL)
        ((Trials *)context)->kernel_time += event->duration;
}

// ---- The copies --------------------------------------------------------------------------------

static bool copy_buffer(Trials *t, uint32_t k)
{
    gpuc_buffer *original = t->buffers[k];
    TrialResult *result = &t->results[t->result_count++];
    *result = (TrialResult){original, .bytes = original->count * original->element.stride};
    gpuc_buffer_desc desc = {original->label, original->element, .count = original->count};
    gpuc_status status = gpuc_buffer_create(t->device, &desc, &result->copy);
    t->buffers[k] = result->copy;
    return status == GPUC_OK;
}

static bool copy_target(Trials *t, const gpuc_reduction *reduction, uint32_t k)
{
    size_t bytes = (size_t)reduction->count * field_size(reduction->type);
    TrialResult result = {.first = t->targets[k], .target = malloc(bytes + 1), .bytes = bytes};
    t->results[t->result_count++] = result;
    t->targets[k] = result.target;
    return result.target;
}

static bool make_copies(Trials *t, const gpuc_kernel_desc *desc)
{
    t->buffers = calloc(desc->buffer_count + 1, sizeof(gpuc_buffer *));
    t->targets = calloc(desc->reduction_count + 1, sizeof(void *));
    t->results = calloc(desc->buffer_count + desc->reduction_count + 1, sizeof *t->results);
    bool is_whole = t->buffers && t->targets && t->results;
    for (uint32_t k = 0; is_whole && k < desc->buffer_count; k++) {
        t->buffers[k] = t->launch.buffers[k];
        is_whole = buffer_make_resident(t->buffers[k], desc->widened) == GPUC_OK &&
                   (!desc->buffers[k].written || copy_buffer(t, k));
    }
    for (uint32_t k = 0; is_whole && k < desc->reduction_count; k++) {
        t->targets[k] = t->launch.reductions[k];
        is_whole = copy_target(t, &desc->reductions[k], k);
    }
    size_t largest = 0;
    for (size_t k = 0; is_whole && k < t->result_count; k++) {
        TrialResult *result = &t->results[k];
        largest = result->bytes > largest ? result->bytes : largest;
        is_whole = (result->expected = calloc(result->bytes + 1, 1)) != NULL;
    }
    t->launch.buffers = t->buffers;
    t->launch.reductions = t->targets;
    return is_whole && (t->found = malloc(largest + 1)) != NULL;
}

Trials *trials_begin(const TunerSubject *subject)
{
    gpuc_device *device = subject->device;
    const gpuc_kernel_desc *desc = &subject->by_default->desc;
    Trials *t = malloc(sizeof *t);
    if (!t)
        return NULL;
    *t = (Trials){device, subject->source, *subject->options->launch, .desc = device->desc};
    // The real launch would count these, if the trials had not come first.
    for (uint32_t k = 0; k < desc->buffer_count; k++)
        buffer_count_first_use(t->launch.buffers[k]);
    memcpy(t->counters, device->counters, sizeof t->counters);
    device->desc.observer = (gpuc_observer){add_event, .context = t};
    device->desc.pipeline_cache = NULL; // the losers would push other kernels out of it
    if (make_copies(t, desc))
        return t;
    trials_end(t);
    return NULL;
}

void trials_end(Trials *t)
{
    if (!t)
        return;
    gpuc_device_wait(t->device);
    for (size_t k = 0; k < t->kernels.count; k++)
        gpuc_kernel_destroy(t->kernels.items[k]);
    for (size_t k = 0; k < t->result_count; k++) {
        gpuc_buffer_destroy(t->results[k].copy);
        free(t->results[k].target);
        free(t->results[k].expected);
    }
    t->device->desc = t->desc;
    memcpy(t->device->counters, t->counters, sizeof t->counters);
    free(t->kernels.items);
    free(t->results);
    free((void *)t->buffers);
    free((void *)t->targets);
    free(t->found);
    free(t);
}

// ---- Runs --------------------------------------------------------------------------------------

static gpuc_status reset_copies(Trials *t)
{
    gpuc_status status = GPUC_OK;
    for (size_t k = 0; status == GPUC_OK && k < t->result_count; k++) {
        const TrialResult *result = &t->results[k];
        if (result->original)
            status = gpuc_buffer_copy(result->copy, result->original);
        else if (result->bytes > 0)
            memcpy(result->target, result->first, result->bytes);
    }
    return status;
}

// The device's clock leaves out the time to submit, which may be most of a short launch. It would
// also leave out the folding of partial records, which depends on the schedule.
double trials_time(Trials *t, gpuc_kernel *kernel)
{
    bool folds = kernel->desc->reduction_count > 0;
    gpuc_status status = reset_copies(t);
    if (status == GPUC_OK && folds)
        status = gpuc_device_wait(t->device);
    t->kernel_time = 0;
    double start = gpuc_clock();
    if (status == GPUC_OK)
        status = gpuc_launch(kernel, &t->launch);
    if (gpuc_device_wait(t->device) != GPUC_OK || status != GPUC_OK)
        return INFINITY;
    return folds ? gpuc_clock() - start : t->kernel_time;
}

static TrialOutcome compare_results(Trials *t, bool is_first)
{
    for (size_t k = 0; k < t->result_count; k++) {
        const TrialResult *result = &t->results[k];
        char *found = is_first ? result->expected : t->found;
        memset(found, 0, result->bytes); // a conversion leaves padding as it is
        if (!result->copy)
            memcpy(found, result->target, result->bytes);
        else if (gpuc_buffer_read(result->copy, 0, result->copy->count, NULL, found) != GPUC_OK)
            return TRIAL_FAILS;
        if (memcmp(found, result->expected, result->bytes) != 0)
            return TRIAL_DIFFERS;
    }
    return TRIAL_AGREES;
}

TrialOutcome trials_add(Trials *t, const EmittedKernel *emitted, gpuc_kernel **kernel)
{
    if (!heap_reserve(&t->kernels, t->kernels.count + 1) ||
        kernel_create(t->device, &emitted->desc, emitted->memory, t->source, kernel) != GPUC_OK)
        return TRIAL_FAILS;
    t->kernels.items[t->kernels.count++] = *kernel;
    return isinf(trials_time(t, *kernel)) ? TRIAL_FAILS : compare_results(t, t->kernels.count == 1);
}
