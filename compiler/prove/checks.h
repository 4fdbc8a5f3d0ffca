// The checks that pass_prove makes, and what becomes of their verdicts.
#ifndef PROVE_CHECKS_H
#define PROVE_CHECKS_H

#include "prove/collision.h"
#include "prove/prove.h"

// ---- trial.c -----------------------------------------------------------------------------------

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

// ---- witness.c ---------------------------------------------------------------------------------

typedef struct {
    const IrValue *value;
    Scalar guess;
} Guess;

// The first access writes.
typedef struct {
    const IrInst *accesses[2];
    Iteration iterations[2];
    int64_t indices[MAX_AXES]; // of the first
    VEC(Guess) guesses;        // the run-time values for which it was found
} Witness;

// From the least to the most that is known against the loop.
typedef enum {
    SEARCH_CLEAN, // every iteration was run, and none can clash
    SEARCH_OPEN,
    SEARCH_POSSIBLE, // the witness holds for some unknown values
    SEARCH_CERTAIN,
} SearchResult;

// Whether two accesses to one element from different iterations would be a race.
bool accesses_conflict(const IrInst *a, const IrInst *b);

// Runs the first iterations, or all if they are few, and the `suspects` unless that is null.
// `trial->ranges` is at the end of the `forall`.
SearchResult witness_search(Trial *trial, const IrValue *buffer, const Iteration suspects[2],
                            Witness *witness);

// ---- independence.c ----------------------------------------------------------------------------

// The proof that the iterations of a `forall` are independent, buffer by buffer: no element that
// one of them writes is read or written by another, unless both accesses are atomic calls.

typedef enum {
    OUTCOME_PROVED,    // unless one of `cases` holds at the launch
    OUTCOME_EXHAUSTED, // proved by running every iteration
    OUTCOME_DISPROVED, // by `witness`
    OUTCOME_SUSPECTED, // unknown, and `witness` shows how it could go wrong
    OUTCOME_UNKNOWN,
    OUTCOME_TOO_LARGE, // unknown, with too many accesses to compare
} Outcome;

typedef struct {
    const IrValue *buffer;
    Outcome outcome;
    const IrInst *accesses[2]; // a write and another access that the proof could not keep apart
    Witness witness;
    Cases cases;
} Verdict;

typedef VEC(Verdict) Verdicts;
typedef struct BufferUse BufferUse;

// Ready for use when all but the trial's arena and module is zero.
typedef struct {
    Trial trial;
    Map by_buffer;
    VEC(BufferUse *) buffers;
} Independence;

// Takes note of an access that the range analysis is visiting inside a `forall`.
void independence_note(Independence *proof, Ranges *ranges, const IrInst *access);

// At the end of the `forall`, judges each buffer that it writes, and starts afresh.
Verdicts independence_judge(Independence *proof, Ranges *ranges);

// Starts afresh without judging.
void independence_forget(Independence *proof);

// Whether every iteration does the same and reads nothing that the loop writes, so that one can
// stand for all.
bool independence_once_is_enough(const Ranges *ranges, const IrInst *forall);

// ---- overrun.c, barriers.c, thread_writes.c, size_checks.c -------------------------------------

// Warns if the access that `ranges` is visiting fails whenever it runs, or in an iteration of the
// loops around it that nothing can skip.
void overrun_check(Ranges *ranges, Diagnostics *diags, const IrInst *access);
void overflow_warn(Ranges *ranges, Diagnostics *diags,
                   const IrInst *check); // likewise, of an EXACT

// For a `gpu fn`, these report the barriers that some threads may skip, and the writes that seem to
// race. `scratch` is for working memory.
void barriers_check(Arena *scratch, Diagnostics *diags, const IrKernel *kernel);
void thread_writes_check(Arena *scratch, Diagnostics *diags, Trial *trial, const IrKernel *kernel);

// Inserts a fault before the `forall` for the verdict's cases, whose atoms are those of `facts`.
void size_checks_insert(IrModule *module, const Facts *facts, IrInst *forall,
                        const Verdict *verdict);

// ---- races.c -----------------------------------------------------------------------------------

// Reports the verdict if it refuses the `forall`.
void races_report(Diagnostics *diags, const IrInst *forall, const Verdict *verdict);

// A write whose index comes from `source`, a load or an atomic call, by `who`: "iterations".
void races_report_scatter(Diagnostics *diags, const IrInst *const accesses[2], const IrInst *source,
                          const char *who);

// Says what can be done about a refusal, which a promise lifts unless it `is_certain`.
void races_suggest(Diagnostics *diags, Diagnostic *diagnostic, bool is_certain);

// As the source would write it: `grid[2, 5]`.
const char *element_text(Arena *arena, const IrInst *access, const int64_t *indices);

#endif
