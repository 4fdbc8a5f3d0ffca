// Runs a kernel's integer arithmetic at compile time, to see which elements it touches.
//
// What arrays hold, what floats round to and what only the running host knows are unknown, and so
// is all that depends on them. Both arms of a branch on an unknown condition run.
#ifndef PROVE_TRIAL_H
#define PROVE_TRIAL_H

#include "analysis/ranges.h"

// One run of an access to a buffer.
typedef struct {
    const IrInst *access;
    int64_t indices[MAX_AXES];
    int64_t element;
    bool is_known;   // its indices and element
    bool is_outside; // certainly of the array, so that it does not happen
    bool is_certain; // it happens, whatever the unknown values are
} Touch;

typedef struct {
    Scalar value;
    bool is_known;
    uint32_t epoch; // of a host value: when it was worked out
} TrialValue;

enum {
    GUESS_COUNT = 3
};

typedef struct {
    Arena *arena;
    const IrModule *module;
    TrialValue *values; // by id
    uint32_t epoch;

    void (*on_touch)(void *context, const Touch *touch);
    void *context;
    int64_t fuel;  // instructions left to run
    bool one_trip; // loops run once, and give unknown results
    int64_t threads[THREAD_LANE_ID + 1][MAX_FORALL_AXES];

    // From 1 to GUESS_COUNT, a set of values to try for what the host alone knows; 0 for none.
    unsigned guess;
    Ranges *ranges;  // at the `forall`, to keep guesses plausible
    IrValues wanted; // the host values that were guessed, or would have been
} Trial;

// Forgets the host values and starts with another guess.
void trial_begin(Trial *trial, unsigned guess, int64_t fuel);

TrialValue trial_host_value(Trial *trial, IrValue *value);
void trial_set(Trial *trial, const IrValue *value, int64_t integer);

// Runs a kernel's body. False if the fuel ran out.
bool trial_run(Trial *trial, const IrRegion *body);

#endif
