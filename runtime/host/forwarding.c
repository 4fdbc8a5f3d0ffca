// Launches that take futures or give them. A reduction leaves its partial records in a buffer. A
// kernel that takes a future before it is ready is replaced by its *twin*, which loads the value
// from where the evaluator (stdlib/futures/) has put it. Whatever cannot be done so waits.
#include <string.h>

#include "core/dispatcher.h"
#include "core/field.h"
#include "host/host.h"

enum {
    EVALUATOR_FEATURES = GPUC_FEATURE_INT64 | GPUC_FEATURE_FLOAT64,
    OWN_BINDINGS = 5, // the most that a twin has beyond the kernel's buffers
    // Past these, waiting is quicker than the evaluator, which mostly runs one thread.
    MAX_EVALUATED_STEPS = 64,
    MAX_EVALUATED_RECORDS = 4096,
    MAX_KEPT_BYTES = 8 << 20, // of partial records, between two waits
};

void gpuc_pass_future(gpuc_host *host, uint32_t parameter, gpuc_future future)
{
    Futures *futures = &host->futures;
    if (!heap_reserve(&futures->passed, futures->passed.count + 1))
        host_out_of_memory(host);
    futures->passed.items[futures->passed.count++] = (PassedFuture){parameter, future};
}

gpuc_future gpuc_defer_total(gpuc_host *host, gpuc_future first)
{
    Futures *futures = &host->futures;
    if (!heap_reserve(&futures->totals, futures->totals.count + 1))
        host_out_of_memory(host);
    gpuc_future future = gpuc_ready(host, (gpuc_value){0});
    futures->totals.items[futures->totals.count++] = (PromisedTotal){first, future};
    return future;
}

// The counters follow the program, which knows nothing of this buffer.
static gpuc_buffer *create_words(gpuc_host *host, const char *label, size_t count, bool is_for_host)
{
    gpuc_buffer_desc desc = {label, gpuc_element_of(GPUC_U32), .count = count};
    gpuc_buffer *buffer;
    host_accept(host, host->last_launch, gpuc_buffer_create(host->device, &desc, &buffer));
    buffer->uncounted = buffer->is_overwritten = true;
    buffer->is_for_host = is_for_host;
    return buffer;
}

// ---- The evaluator -----------------------------------------------------------------------------

// Its parameters, each step as the four fields of a `Step`.
enum {
    STEP_FIELDS = 4,
    STEPS_IN_A_LAUNCH = 8,
    VALUE_WORDS = 0,
    RECORD_WORDS_IN_ALL,
    FOLD,
    FIRST_WORD = FOLD + STEP_FIELDS,
    RECORD_WORDS,
    RECORD_COUNT,
    STEP_COUNT,
    STEPS,
    EVALUATOR_PARAMETERS = STEPS + STEPS_IN_A_LAUNCH * STEP_FIELDS,
};

// A launch of it that is being put together.
typedef struct {
    gpuc_host *host;
    gpuc_kernel *kernel;
    gpuc_buffer *records; // null unless it folds
    gpuc_value parameters[EVALUATOR_PARAMETERS];
} Evaluation;

static FutureStep *step_of(const gpuc_host *host, FutureState state)
{
    return state.step ? &host->futures.steps.items[state.step - 1] : NULL;
}

// Takes what the evaluator would have to do out of `budget`, and gives whether it can do it.
static bool can_evaluate(const gpuc_host *host, FutureState state, uint32_t *budget)
{
    const FutureStep *step = step_of(host, state);
    if (!step || step->is_on_device)
        return true;
    if (*budget == 0)
        return false;
    --*budget;
    if (step->kind == STEP_TOTAL && ((field_is_float(step->type) && step->op == GPUC_FUTURE_MUL) ||
                                     future_count_records(step) > MAX_EVALUATED_RECORDS))
        return false;
    for (size_t k = 0; k < FUTURE_OPERANDS; k++) {
        if (!can_evaluate(host, step->operands[k], budget))
            return false;
    }
    return true;
}

static void launch_evaluator(Evaluation *e)
{
    gpuc_host *host = e->host;
    if (!e->records && e->parameters[STEP_COUNT].u == 0)
        return;
    gpuc_buffer *buffers[] = {host->futures.values,
                              e->records ? e->records : host->futures.no_records};
    e->parameters[VALUE_WORDS].u = buffers[0]->count;
    e->parameters[RECORD_WORDS_IN_ALL].u = buffers[1]->count;
    gpuc_launch_desc launch = {.grid = {1, 1, 1},
                               .block = {e->kernel->desc->group_size[0], 1, 1},
                               .buffers = buffers,
                               .parameters = e->parameters};
    host_accept(host, host->last_launch, gpuc_launch(e->kernel, &launch));
    gpuc_counter_add(host->device, GPUC_COUNTER_LAUNCHES, -1);
    *e = (Evaluation){host, .kernel = e->kernel};
}

static uint64_t encode_operand(gpuc_type type, FutureState operand)
{
    if (operand.step)
        return operand.step - 1;
    uint32_t bits;
    field_store(GPUC_F32, &bits, type == GPUC_F32 ? operand.value : (gpuc_value){0});
    return type == GPUC_F32 ? bits : operand.value.u;
}

static void encode(const FutureStep *step, uint32_t slot, gpuc_value fields[STEP_FIELDS])
{
    bool selects = step->op == GPUC_FUTURE_SELECT;
    const FutureState *operands = step->operands + selects;
    gpuc_type given = selects || step->kind == STEP_TOTAL ? step->type : step->operand_type;
    uint32_t in_slots = (operands[0].step ? 1U : 0) | (operands[1].step ? 2U : 0);
    fields[0].u = step->op | step->type << 8 | step->operand_type << 16 | in_slots << 24;
    fields[1].u = slot | (selects ? step->operands[0].step - 1 : 0) << 16;
    fields[2].u = encode_operand(given, operands[0]);
    fields[3].u = encode_operand(given, operands[1]);
}

// A launch folds before it takes its other steps.
static void evaluate(Evaluation *e, FutureState state)
{
    FutureStep *step = step_of(e->host, state);
    if (!step || step->is_on_device)
        return;
    for (size_t k = 0; k < FUTURE_OPERANDS; k++)
        evaluate(e, step->operands[k]);
    step->is_on_device = true;
    gpuc_value *parameters = e->parameters;
    if (step->kind == STEP_TOTAL || parameters[STEP_COUNT].u == STEPS_IN_A_LAUNCH)
        launch_evaluator(e);
    if (step->kind == STEP_OPERATION) {
        encode(step, state.step - 1, &parameters[STEPS + STEP_FIELDS * parameters[STEP_COUNT].u++]);
        return;
    }
    encode(step, state.step - 1, &parameters[FOLD]);
    e->records = step->total.records;
    parameters[FIRST_WORD].u = step->total.word;
    parameters[RECORD_WORDS].u = reduce_record_words(step->total.kernel);
    parameters[RECORD_COUNT].u = future_count_records(step);
}

// ---- Arguments ---------------------------------------------------------------------------------

// Until the waits have added up, they take less time than compiling two more kernels would.
static bool should_forward(gpuc_host *host, const gpuc_kernel *kernel, const FutureKernels *kernels)
{
    const gpuc_profile *profile = &host->device->info.profile;
    const Futures *futures = &host->futures;
    bool is_possible = kernels->load_twin && !(EVALUATOR_FEATURES & ~profile->features) &&
                       kernel->desc->buffer_count + OWN_BINDINGS <= profile->max_buffers &&
                       kernel->desc->trace_count == 0;
    bool are_ready = true;
    uint32_t budget = MAX_EVALUATED_STEPS;
    for (size_t k = 0; is_possible && k < futures->passed.count; k++) {
        FutureState state = *future_state(host, futures->passed.items[k].future);
        are_ready &= state.step == 0;
        is_possible = can_evaluate(host, state, &budget);
    }
    return is_possible && !are_ready && host->forwardable_launches++ >= kernels->patience;
}

// A twin loads all of its futures, so one that is ready needs a step too.
static FutureState as_step(gpuc_host *host, gpuc_type type, FutureState state)
{
    if (state.step)
        return state;
    futures_add(host,
                (FutureStep){STEP_OPERATION, GPUC_FUTURE_CAST, type, type, .operands = {state}});
    return (FutureState){.step = (uint32_t)host->futures.steps.count};
}

// Adds what the twin takes beyond the kernel's own arguments.
static void forward(gpuc_host *host, const gpuc_kernel_desc *desc, gpuc_launch_desc *launch,
                    const FutureKernels *kernels)
{
    Futures *futures = &host->futures;
    Evaluation e = {host, .kernel = kernels->load_evaluator(kernels->context)};
    if (!futures->values)
        futures->values = create_words(host, "futures", 2 * (size_t)MAX_FUTURE_STEPS, false);
    if (!futures->no_records)
        futures->no_records = create_words(host, "records", 1, false);
    for (size_t k = 0; k < futures->passed.count; k++) {
        PassedFuture passed = futures->passed.items[k];
        FutureState state = as_step(host, desc->parameters[passed.parameter].type,
                                    *future_state(host, passed.future));
        evaluate(&e, state);
        futures->parameters.items[desc->parameter_count + k].f = state.step - 1;
    }
    launch_evaluator(&e);
    if (!heap_reserve(&host->buffers, desc->buffer_count + 1))
        host_out_of_memory(host);
    host->buffers.items[desc->buffer_count] = futures->values;
    launch->buffers = host->buffers.items;
}

// Gives the kernel to launch.
static gpuc_kernel *pass_futures(gpuc_host *host, gpuc_kernel *kernel, gpuc_launch_desc *launch,
                                 const FutureKernels *kernels)
{
    Futures *futures = &host->futures;
    uint32_t count = kernel->desc->parameter_count;
    if (futures->passed.count == 0)
        return kernel;
    if (!heap_reserve(&futures->parameters, count + futures->passed.count))
        host_out_of_memory(host);
    launch->parameters =
        memcpy(futures->parameters.items, launch->parameters, count * sizeof(gpuc_value));
    if (should_forward(host, kernel, kernels)) {
        forward(host, kernel->desc, launch, kernels);
        return kernels->load_twin(kernels->context);
    }
    for (size_t k = 0; k < futures->passed.count; k++) {
        PassedFuture passed = futures->passed.items[k];
        futures->parameters.items[passed.parameter] = gpuc_await(host, passed.future);
    }
    return kernel;
}

// ---- Totals ------------------------------------------------------------------------------------

// Fills the targets from their first values, or else the futures of their totals from them.
static void exchange_totals(gpuc_host *host, const gpuc_kernel_desc *desc,
                            const gpuc_launch_desc *launch, bool has_run)
{
    const PromisedTotal *total = host->futures.totals.items;
    for (uint32_t k = 0; host->futures.totals.count > 0 && k < desc->reduction_count; k++) {
        gpuc_type type = desc->reductions[k].type;
        for (size_t element = 0; element < desc->reductions[k].count; element++, total++) {
            char *address = (char *)launch->reductions[k] + element * field_size(type);
            if (has_run)
                future_state(host, total->future)->value = field_load(type, address);
            else
                field_store(type, address, gpuc_await(host, total->first));
        }
    }
}

static void launch_and_wait(gpuc_host *host, gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    exchange_totals(host, kernel->desc, launch, false);
    host_launch(host, host->last_launch, kernel, launch);
    exchange_totals(host, kernel->desc, launch, true);
}

static void launch_and_keep(gpuc_host *host, gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                            size_t bytes)
{
    Futures *futures = &host->futures;
    gpuc_buffer *records = create_words(host, kernel->desc->name, bytes / sizeof(uint32_t), true);
    gpuc_status status = kernel_launch_keeping(kernel, launch, records);
    if (status != GPUC_OK) {
        gpuc_buffer_destroy(records);
        host_fail(host, host->last_launch, NULL);
    }
    futures->record_bytes += bytes;
    const PromisedTotal *total = futures->totals.items;
    for (uint32_t k = 0, word = 0; k < kernel->desc->reduction_count; k++) {
        const gpuc_reduction *target = &kernel->desc->reductions[k];
        for (uint32_t element = 0; element < target->count; element++, total++) {
            FutureStep step = {STEP_TOTAL, (gpuc_future_op)target->op, target->type,
                               target->partial_type, .future = total->future};
            step.operands[0] = *future_state(host, total->first);
            step.total = (KeptTotal){kernel->desc, target, word, records};
            futures_add(host, step);
            word += gpuc_partial_words(target);
        }
    }
}

// Of the launch's partial records, or 0 if the host must wait for them.
static size_t bytes_to_keep(const gpuc_host *host, const gpuc_kernel *kernel,
                            const gpuc_launch_desc *launch, const FutureKernels *kernels)
{
    bool may_keep = host->futures.totals.count > 0 && kernels->patience != GPUC_ALWAYS_WAIT &&
                    host->device->backend->finish && kernel->desc->trace_count == 0;
    return may_keep && reduce_is_one_dispatch(kernel, launch) ? reduce_buffer_bytes(kernel, launch)
                                                              : 0;
}

void futures_launch(gpuc_host *host, const gpuc_place *place, gpuc_kernel *kernel,
                    gpuc_launch_desc launch, const FutureKernels *kernels)
{
    Futures *futures = &host->futures;
    if (futures->record_bytes > MAX_KEPT_BYTES)
        futures_settle(host);
    futures_reserve(host, futures->passed.count + futures->totals.count);
    host->last_launch = place;
    host_tag(host, place);
    kernel = pass_futures(host, kernel, &launch, kernels);
    size_t bytes = bytes_to_keep(host, kernel, &launch, kernels);
    if (bytes > 0)
        launch_and_keep(host, kernel, &launch, bytes);
    else
        launch_and_wait(host, kernel, &launch);
    futures->passed.count = futures->totals.count = 0;
}
