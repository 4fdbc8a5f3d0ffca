// Runs a kernel's integer arithmetic at compile time, to see which elements it touches.
//
// What arrays other than tables hold, what floats round to and what only the running host knows are
// unknown, and so is all that depends on them. Both arms of a branch on an unknown condition run.
#ifndef PROVE_TRIAL_H
#define PROVE_TRIAL_H

#include "analysis/ranges.h"

typedef struct {
    Scalar value;
    bool is_known;
    bool is_example; // it has this value at least for one content of the buffers
    uint32_t epoch;  // of a host value: when it was worked out
} TrialValue;

// One run of an access to a buffer or to shared memory.
typedef struct {
    const IrInst *access;
    int64_t indices[MAX_AXES];
    int64_t element;
    bool is_known;     // its indices and element
    bool is_example;   // likewise
    bool is_outside;   // certainly of the array, so that it does not happen
    bool is_certain;   // it happens, whatever the unknown values are
    uint32_t phase;    // the barriers that came before
    TrialValue stored; // a digest of what a store writes
} Touch;

// Gives what a load reads, as an integer to convert to each field's type.
typedef TrialValue TouchHandler(void *context, const Touch *touch);

enum {
    GUESS_COUNT = 3
};

typedef struct {
    Arena *arena;
    const IrModule *module;
    TrialValue *values; // by id
    uint32_t epoch;

    TouchHandler *on_touch;
    void *context;
    int64_t fuel;         // instructions left to run
    bool one_trip;        // loops run once, and give unknown results
    uint32_t most_trips;  // unless zero, one trip with unknown values stands for those after
    bool trusts_examples; // they count as known
    TrialValue threads[THREAD_LANE_ID + 1][MAX_FORALL_AXES];

    uint32_t phase;
    // Phases are joined where the barriers between them may be skipped: for each, an earlier one
    // or itself. The runs of one block's threads share them.
    VEC(uint32_t) joined;

    // From 1 to GUESS_COUNT, a set of values to try for what the host alone knows; 0 for none.
    unsigned guess;
    Ranges *ranges;  // at the end of the kernel, to keep guesses plausible
    IrValues wanted; // the host values that were guessed, or would have been
} Trial;

static inline TrialValue trial_known(int64_t integer)
{
    return (TrialValue){{.i = integer}, .is_known = true, .is_example = true};
}

// Scrambles `word` into a running digest.
static inline uint64_t trial_digest(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9E3779B97F4A7C15U;
    digest = (digest ^ digest >> 32) * 0xD6E8FEB86659FD93U;
    return digest ^ digest >> 32;
}

// Forgets the host values and the ways of running, and starts with another guess.
void trial_begin(Trial *trial, unsigned guess, int64_t fuel);

TrialValue trial_host_value(Trial *trial, IrValue *value);
void trial_assign(Trial *trial, const IrValue *value, TrialValue to);
void trial_set(Trial *trial, const IrValue *value, int64_t integer);

// Sets the members of `kernel` that follow from the two indices, the two sizes and the warp's.
void trial_place_thread(Trial *trial);

// Runs a kernel's body. False if the fuel ran out.
bool trial_run(Trial *trial, const IrRegion *body);

// The first phase that is joined with this one, by the runs so far.
uint32_t trial_first_phase(Trial *trial, uint32_t phase);

#endif
