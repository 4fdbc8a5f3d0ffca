// Keeps the steps that wait for futures, and settles them. Faults come out as if the host had
// waited for each total: launches are numbered, and a fault in one that began after a check had
// failed is dropped.
#include "core/dispatcher.h"
#include "core/field.h"
#include "host/host.h"

FutureState *future_state(const gpuc_host *host, gpuc_future future)
{
    return (FutureState *)(void *)strings_get(&host->strings, future)->bytes;
}

gpuc_future gpuc_ready(gpuc_host *host, gpuc_value value)
{
    FutureState state = {.value = value};
    return host_add_string(host, (const char *)&state, sizeof state);
}

void futures_mark(gpuc_host *host)
{
    const Futures *futures = &host->futures;
    for (size_t k = 0; k < futures->steps.count; k++)
        strings_mark(&host->strings, futures->steps.items[k].future);
    for (size_t k = 0; k < futures->passed.count; k++)
        strings_mark(&host->strings, futures->passed.items[k].future);
    for (size_t k = 0; k < futures->totals.count; k++) {
        strings_mark(&host->strings, futures->totals.items[k].first);
        strings_mark(&host->strings, futures->totals.items[k].future);
    }
}

static void drop_steps(Futures *futures)
{
    for (size_t k = 0; k < futures->steps.count; k++) {
        const FutureStep *step = &futures->steps.items[k];
        if (step->kind == STEP_TOTAL && step->total.word == 0)
            gpuc_buffer_destroy(step->total.records);
    }
    futures->steps.count = futures->record_bytes = 0;
}

void futures_abandon(Futures *futures)
{
    drop_steps(futures);
    futures->passed.count = futures->totals.count = 0;
}

void futures_destroy(Futures *futures)
{
    drop_steps(futures);
    gpuc_buffer_destroy(futures->values);
    gpuc_buffer_destroy(futures->no_records);
    free(futures->steps.items);
    free(futures->passed.items);
    free(futures->totals.items);
    free(futures->parameters.items);
}

// ---- Taking a step -----------------------------------------------------------------------------

static bool fails(const FutureStep *step)
{
    if (step->kind == STEP_CHECK)
        return step->operands[0].value.u;
    bool divides = step->op == GPUC_FUTURE_DIV || step->op == GPUC_FUTURE_REM;
    return step->kind == STEP_OPERATION && divides && !field_is_float(step->type) &&
           step->operands[1].value.u == 0;
}

static _Noreturn void fail(gpuc_host *host, FutureStep step)
{
    if (step.kind == STEP_OPERATION)
        gpuc_bad_divisor(host, step.place,
                         step.op == GPUC_FUTURE_DIV ? GPUC_SITE_DIVISION : GPUC_SITE_REMAINDER);
    const gpuc_complaint *complaint = &step.complaint;
    char number[VALUE_TEXT_SIZE + 32] = "";
    if (complaint->after)
        gpuc_format_value(number, sizeof number, (gpuc_format){complaint->type, .precision = -1},
                          step.operands[1].value);
    device_fail(host->device, GPUC_FAULT, "%s%s%s", complaint->before, number,
                complaint->after ? complaint->after : "");
    host_fail(host, step.place, complaint->code);
}

static gpuc_value compute(const FutureStep *step)
{
    gpuc_value operands[FUTURE_OPERANDS];
    for (size_t k = 0; k < FUTURE_OPERANDS; k++)
        operands[k] = step->operands[k].value;
    return future_compute(step->op, step->type, step->operand_type, operands);
}

uint64_t future_count_records(const FutureStep *step)
{
    return step->total.records->count / reduce_record_words(step->total.kernel);
}

static gpuc_status fold(gpuc_host *host, FutureStep *step)
{
    gpuc_buffer *records = step->total.records;
    uint32_t *words = malloc(buffer_bytes(records));
    if (!words)
        return device_out_of_memory(host->device);
    gpuc_status status =
        host->device->backend->buffer_read(records, 0, buffer_bytes(records), words);
    if (status == GPUC_OK)
        step->result =
            reduce_fold_one(step->total.target, step->operands[0].value, words + step->total.word,
                            reduce_record_words(step->total.kernel), future_count_records(step));
    free(words);
    return status;
}

// ---- Settling ----------------------------------------------------------------------------------

static _Noreturn void give_up(gpuc_host *host)
{
    drop_steps(&host->futures);
    host_fail(host, host->last_launch, NULL);
}

// Takes the steps that came before the launch `faulted`, and gives whether those were all.
static bool take_steps(gpuc_host *host, uint64_t faulted)
{
    Futures *futures = &host->futures;
    FutureStep *steps = futures->steps.items;
    for (FutureStep *step = steps; step < steps + futures->steps.count; step++) {
        if (step->kind == STEP_TOTAL && step->launch >= faulted)
            return false;
        for (FutureState *operand = step->operands; operand < step->operands + FUTURE_OPERANDS;
             operand++)
            operand->value = operand->step ? steps[operand->step - 1].result : operand->value;
        if (fails(step) && step->launch >= faulted)
            return false;
        if (fails(step)) {
            drop_steps(futures);
            gpuc_device_wait(host->device); // for it to forget the fault of a later launch
            fail(host, *step);
        }
        if (step->kind == STEP_TOTAL && fold(host, step) != GPUC_OK)
            give_up(host);
        if (step->kind == STEP_OPERATION)
            step->result = compute(step);
        if (step->future)
            *future_state(host, step->future) = (FutureState){.value = step->result};
    }
    return true;
}

// Gives the number of the launch whose fault is then pending.
static uint64_t finish_launches(gpuc_host *host)
{
    uint64_t faulted = NO_LAUNCH;
    if (host->device->backend->finish(host->device, &faulted) != GPUC_OK)
        give_up(host);
    return faulted;
}

void futures_settle(gpuc_host *host)
{
    if (host->futures.steps.count == 0)
        return;
    host_flush(host);
    bool is_sound = take_steps(host, finish_launches(host));
    drop_steps(&host->futures);
    if (!is_sound)
        host_accept(host, host->last_launch, gpuc_device_wait(host->device));
}

void futures_fail_first(gpuc_host *host, bool is_kernel_fault)
{
    gpuc_status status = host->device->error.status;
    if (host->futures.steps.count > 0 && status != GPUC_DEVICE_LOST && status != GPUC_OUT_OF_MEMORY)
        take_steps(host, is_kernel_fault ? host->device->reported_launch : finish_launches(host));
    futures_abandon(&host->futures);
}

gpuc_value gpuc_await(gpuc_host *host, gpuc_future future)
{
    if (future_state(host, future)->step)
        futures_settle(host);
    return future_state(host, future)->value;
}

// ---- Adding steps ------------------------------------------------------------------------------

void futures_reserve(gpuc_host *host, size_t count)
{
    Futures *futures = &host->futures;
    if (futures->steps.count + count > MAX_FUTURE_STEPS)
        futures_settle(host);
    if (!heap_reserve(&futures->steps, futures->steps.count + count))
        host_out_of_memory(host);
}

void futures_add(gpuc_host *host, FutureStep step)
{
    Futures *futures = &host->futures;
    step.launch = host->device->launches;
    futures->steps.items[futures->steps.count++] = step;
    if (step.future)
        future_state(host, step.future)->step = (uint32_t)futures->steps.count;
}

// Gives whether they are all ready.
static bool take_operands(gpuc_host *host, FutureStep *step, const gpuc_future *operands)
{
    futures_reserve(host, 1);
    bool are_ready = true;
    for (size_t k = 0; k < FUTURE_OPERANDS && operands[k]; k++) {
        step->operands[k] = *future_state(host, operands[k]);
        are_ready &= step->operands[k].step == 0;
    }
    return are_ready;
}

// The operand that is the result whatever the others turn out to be, or 0. So a test such as
// `step % 10 == 0 and error < limit` waits only when it must.
static gpuc_future deciding_operand(const FutureStep *step, const gpuc_future *operands)
{
    const FutureState *given = step->operands;
    if (step->op == GPUC_FUTURE_SELECT && !given[0].step)
        return operands[given[0].value.u ? 1 : 2];
    if (step->type != GPUC_BOOL || (step->op != GPUC_FUTURE_AND && step->op != GPUC_FUTURE_OR))
        return 0;
    for (size_t k = 0; k < 2; k++) {
        if (!given[k].step)
            return operands[given[k].value.u == (step->op == GPUC_FUTURE_OR) ? k : 1 - k];
    }
    return 0;
}

gpuc_future gpuc_defer(gpuc_host *host, const gpuc_place *place, gpuc_future_op op, gpuc_type type,
                       gpuc_type operand_type, gpuc_future a, gpuc_future b, gpuc_future c)
{
    const gpuc_future operands[] = {a, b, c};
    FutureStep step = {STEP_OPERATION, op, type, operand_type, .place = place};
    bool are_ready = take_operands(host, &step, operands);
    gpuc_future decided = deciding_operand(&step, operands);
    if (decided)
        return decided;
    if (are_ready && fails(&step))
        fail(host, step);
    step.future = gpuc_ready(host, are_ready ? compute(&step) : (gpuc_value){0});
    if (!are_ready)
        futures_add(host, step);
    return step.future;
}

void gpuc_defer_check(gpuc_host *host, const gpuc_place *place, gpuc_future has_failed,
                      gpuc_future shown, gpuc_complaint complaint)
{
    FutureStep step = {STEP_CHECK, .place = place, .complaint = complaint};
    take_operands(host, &step, (gpuc_future[]){has_failed, shown, 0});
    if (step.operands[0].step) {
        futures_add(host, step);
    } else if (fails(&step)) {
        step.operands[1].value = shown ? gpuc_await(host, shown) : (gpuc_value){0};
        fail(host, step);
    }
}
