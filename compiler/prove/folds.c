// Miri refuses a store whose index folds neighbouring threads together, as `dst[i / 2]` does,
// whatever it stores and however the `gpu fn` is launched.
//
// A fold is found by running threads of a wide group along each axis, and comparing the first
// element that each store touches. An index that is the same for all of them is no fold: a whole
// group may store one value to one element.
#include <inttypes.h>

#include "prove/checks.h"

enum {
    GROUP_SIZE = 1024,
    WARP_SIZE = 32,
    PARAMETER_GUESS = 4099,
    NEIGHBOURS = 4, // the threads that are compared with the one before
};

// What one store has done so far along an axis.
typedef struct {
    Touch latest;
    int64_t latest_thread;
    bool varies;
    Touch folded;
    int64_t folded_thread; // the later of the two; 0 unless it folds
} History;

typedef struct {
    Arena *scratch;
    Map by_store;
    VEC(History *) folds;
    int64_t thread;
} Probe;

static void note_store(Probe *probe, const Touch *touch)
{
    void **slot = map_slot(probe->scratch, &probe->by_store, (const void *)&touch->access,
                           sizeof touch->access);
    History *history = *slot;
    if (!history) {
        *slot = history = arena_new(probe->scratch, History);
    } else if (history->latest.element != touch->element) {
        history->varies = true;
    } else if (history->latest_thread == probe->thread - 1 && probe->thread < NEIGHBOURS &&
               !touch->is_outside && history->folded_thread == 0) {
        history->folded = *touch;
        history->folded.is_certain &= history->latest.is_certain;
        history->folded_thread = probe->thread;
        vec_push(probe->scratch, &probe->folds, history);
    }
    history->latest = *touch;
    history->latest_thread = probe->thread;
}

static TrialValue on_touch(void *context, const Touch *touch)
{
    if (touch->access->op == IR_STORE && ir_accesses_buffer(touch->access) && touch->is_known)
        note_store(context, touch);
    return (TrialValue){.is_known = false};
}

static void run_thread(Trial *trial, const IrRegion *body, size_t axis, int64_t thread)
{
    for (size_t k = 0; k < MAX_FORALL_AXES; k++) {
        trial->threads[THREAD_BLOCK_DIM][k] = trial_known(k == axis ? GROUP_SIZE : 1);
        trial->threads[THREAD_GRID_DIM][k] = trial_known(1);
        trial->threads[THREAD_THREAD_IDX][k] = trial_known(k == axis ? thread : 0);
        trial->threads[THREAD_BLOCK_IDX][k] = trial_known(0);
    }
    trial->threads[THREAD_WARP_SIZE][0] = trial_known(WARP_SIZE);
    trial_place_thread(trial);
    trial_run(trial, body);
}

static void report_fold(Diagnostics *diags, const History *history, size_t axis)
{
    const Touch *touch = &history->folded;
    char letter = "xyz"[axis];
    Diagnostic *diagnostic = diag_report(
        diags, DIAG_BAD_PARALLEL, touch->access->span,
        "this index folds neighbouring threads together: threads %c = %" PRId64 " and %c = %" PRId64
        " %sboth write %s",
        letter, history->folded_thread - 1, letter, history->folded_thread,
        touch->is_certain ? "" : "may ", element_text(diags->arena, touch->access, touch->indices));
    races_suggest(diags, diagnostic, touch->is_certain);
}

static void check_folds(Arena *scratch, Diagnostics *diags, Trial *trial, const IrKernel *kernel,
                        size_t axis)
{
    const IrRegion *body = kernel->func->body;
    Probe probe = {.scratch = scratch};
    trial->on_touch = on_touch;
    trial->context = &probe;
    trial_begin(trial, 0, INT64_MAX);
    trial->one_trip = true;
    for (size_t i = 0; i < body->parameters.count; i++) {
        const IrValue *parameter = body->parameters.items[i];
        if (!parameter->array && scalar_is_integer(parameter->type))
            trial_set(trial, parameter, PARAMETER_GUESS);
    }
    for (; probe.thread < NEIGHBOURS; probe.thread++)
        run_thread(trial, body, axis, probe.thread);
    for (; probe.thread < GROUP_SIZE && probe.folds.count > 0; probe.thread *= 2)
        run_thread(trial, body, axis, probe.thread);

    for (size_t i = 0; i < probe.folds.count; i++) {
        const History *history = probe.folds.items[i];
        if (history->varies && (history->folded.is_certain || !kernel->promised))
            report_fold(diags, history, axis);
    }
}

void folds_check(Arena *scratch, Diagnostics *diags, Trial *trial, const IrKernel *kernel)
{
    bool uses_axis[MAX_FORALL_AXES] = {false};
    IR_FOR_EACH (inst, kernel->func->body) {
        if (inst->op == IR_THREAD)
            uses_axis[inst->thread.axis] = true;
    }
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        if (uses_axis[axis])
            check_folds(scratch, diags, trial, kernel, axis);
    }
}
