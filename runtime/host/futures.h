// Numbers that the host has not waited for: the totals of reductions, and what follows from them.
//
// Whatever host code does with a future that is not ready becomes a *step*. To *settle* is to wait
// for the device and take the steps in order, as the host would have done at once: it folds the
// partial records, computes, and makes its checks. So the host only ever uses numbers of its own. A
// launch that takes a future sooner has a kernel, the *evaluator*, take the steps that it needs.
#ifndef HOST_FUTURES_H
#define HOST_FUTURES_H

#include "core/heap.h"
#include "gpuc_host.h"

enum {
    MAX_FUTURE_STEPS = 4096, // between two waits
    FUTURE_OPERANDS = 3,
};

// The bytes of a future, which the host keeps and reclaims as it does those of a string.
typedef struct {
    gpuc_value value;
    uint32_t step; // 1 + its place in Futures.steps; 0 once it is ready
} FutureState;

typedef enum {
    STEP_OPERATION,
    STEP_TOTAL, // the operand is what the target held before the launch
    STEP_CHECK, // the operands are whether it fails, and a number for its message
} FutureStepKind;

// An element of a target, whose partial records have not been folded.
typedef struct {
    const gpuc_kernel_desc *kernel;
    const gpuc_reduction *target;
    uint32_t word;        // where the element lies in a record
    gpuc_buffer *records; // which the step with word 0 owns
} KeptTotal;

typedef struct {
    FutureStepKind kind;
    gpuc_future_op op;
    gpuc_type type;
    gpuc_type operand_type;
    FutureState operands[FUTURE_OPERANDS];
    gpuc_future future; // for the result; 0 if there is none
    gpuc_value result;  // while it is being settled
    const gpuc_place *place;
    uint64_t launch;   // the number of the latest, which for a total is its own
    bool is_on_device; // in the slot of Futures.values that has the step's place
    union {
        KeptTotal total;
        gpuc_complaint complaint;
    };
} FutureStep;

typedef struct {
    uint32_t parameter;
    gpuc_future future;
} PassedFuture;

typedef struct {
    gpuc_future first;
    gpuc_future future;
} PromisedTotal;

// Ready for use when zeroed.
typedef struct {
    HEAP_LIST(FutureStep) steps;
    size_t record_bytes; // that they hold

    // Of the next launch.
    HEAP_LIST(PassedFuture) passed;
    HEAP_LIST(PromisedTotal) totals; // one for each element of its targets, or none
    HEAP_LIST(gpuc_value) parameters;

    gpuc_buffer *values;     // the evaluator's results, in two words each
    gpuc_buffer *no_records; // for its launches that fold none
} Futures;

// ---- future_arith.c ----------------------------------------------------------------------------

// What the host's own arithmetic gives. An integer divisor is not zero.
gpuc_value future_compute(gpuc_future_op op, gpuc_type type, gpuc_type operand_type,
                          const gpuc_value *operands);

// ---- futures.c ---------------------------------------------------------------------------------

// It stays where it is for as long as the future lasts.
FutureState *future_state(const gpuc_host *host, gpuc_future future);

// Of a STEP_TOTAL.
uint64_t future_count_records(const FutureStep *step);

// Makes sure that so many steps can be added, for which it may settle.
void futures_reserve(gpuc_host *host, size_t count);

// The step's future, if it has one, is then not ready.
void futures_add(gpuc_host *host, FutureStep step);

// Ends the run if a check has failed, or if a launch has that a total comes from or follows.
void futures_settle(gpuc_host *host);

// For a run that is ending with the device's error. If a check among the steps has failed before
// that, the run ends with the check's fault instead.
void futures_fail_first(gpuc_host *host, bool is_kernel_fault);

void futures_mark(gpuc_host *host);

// The first forgets all that a failed run has left pending.
void futures_abandon(Futures *futures);
void futures_destroy(Futures *futures);

// ---- forwarding.c ------------------------------------------------------------------------------

// The kernels that a launch needs to take futures that are not ready. Each is loaded if it is.
typedef struct {
    uint32_t patience;                        // as in gpuc_forwarding
    gpuc_kernel *(*load_twin)(void *context); // null if it has none that suits this launch
    gpuc_kernel *(*load_evaluator)(void *context);
    void *context;
} FutureKernels;

static inline bool futures_concern_launch(const Futures *futures)
{
    return futures->passed.count > 0 || futures->totals.count > 0;
}

// host_launch, after gpuc_pass_future or gpuc_defer_total.
void futures_launch(gpuc_host *host, const gpuc_place *place, gpuc_kernel *kernel,
                    gpuc_launch_desc launch, const FutureKernels *kernels);

#endif
