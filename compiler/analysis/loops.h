// Loop analysis: how the values that a loop carries move, which of them counts, and how often the
// body runs. A `while` that counts gives the same answers as a `for`.
//
// Each answer is read from the IR as it is, in bounded time, so there is nothing to refresh after a
// rewrite. analysis/ranges.h builds on these answers to bound the values themselves.
#ifndef ANALYSIS_LOOPS_H
#define ANALYSIS_LOOPS_H

#include "analysis/conditions.h"

// Whether the value is computed before the loop.
bool loop_is_invariant(const IrInst *loop, const IrValue *value);

// Whether the header only computes values.
bool loop_header_is_pure(const IrInst *loop);

// ---- Induction variables -----------------------------------------------------------------------

typedef enum {
    STEP_NONE,
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    STEP_UNKNOWN,
} StepKind;

// Each iteration applies one operation at least `fewest` and at most `most` times.
typedef struct {
    StepKind kind;
    IrValue *amount; // to add or subtract; invariant, and null for the other kinds
    int64_t factor;  // to multiply or divide by
    int64_t fewest;
    int64_t most;
} LoopStep;

// How a carried value changes in an iteration after which there is another.
LoopStep loop_step(const IrInst *loop, size_t position);

// Whether every such iteration adds or subtracts the amount exactly once.
static inline bool step_is_linear(LoopStep step)
{
    return step.amount && step.fewest == 1 && step.most == 1;
}

// ---- Counters ----------------------------------------------------------------------------------

// A comparison that keeps a value on one side of a limit.
typedef struct {
    IrValue *limit;
    int direction; // 1 if the value stays below the limit, and -1 if above
    bool is_strict;
} LoopTest;

// Whether the literal is such a test of `value`.
bool loop_read_test(Literal literal, const IrValue *value, LoopTest *test);

// A carried integer that moves by a constant towards an invariant end, which the header tests.
typedef struct {
    IrValue *value; // the header's parameter
    IrValue *first;
    IrValue *end;
    int64_t step; // negative if it falls
    bool includes_end;
    bool is_only_exit; // nothing else ends the loop
} LoopCounter;

bool loop_counter(const IrInst *loop, LoopCounter *counter);

// Whether the instruction adds 1 to a value that the loop around it has just found to be below
// another.
bool loop_increment_cannot_wrap(const IrInst *inst);

// ---- Trip counts -------------------------------------------------------------------------------

// How often the body runs.
typedef struct {
    bool is_bounded;
    bool is_exact;
    uint64_t most;
} TripCount;

// Whether the counter runs between constants without wrapping, and so passes its test `*trips`
// times. That is at most INT32_MAX.
bool loop_constant_trips(const LoopCounter *counter, uint64_t *trips);

// From such a counter, or else from IrInst.max_trips.
TripCount loop_trip_count(const IrInst *loop);

bool loop_is_sure_to_end(const IrInst *loop);

// Whether a counter of 32 bits alone ends the loop, without wrapping, and the header has no effect.
// Its trips can then be worked out beforehand.
bool loop_is_plain_count(const IrInst *loop, LoopCounter *counter);

#endif
