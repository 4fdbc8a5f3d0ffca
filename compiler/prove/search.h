// Looks for a race by running iterations or threads at compile time.
#ifndef PROVE_SEARCH_H
#define PROVE_SEARCH_H

#include "prove/collision.h"
#include "prove/trial.h"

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

// From the least to the most that is known against the kernel.
typedef enum {
    SEARCH_CLEAN, // everything was run, and nothing can clash
    SEARCH_OPEN,
    SEARCH_POSSIBLE, // the witness holds for some unknown values
    SEARCH_CERTAIN,
} SearchResult;

// The budgets are counts, so the outcome is the same on every machine.
enum {
    MAX_EXHAUSTED_ITERATIONS = 1 << 16,
    FUEL_TO_EXHAUST = 1 << 22,
    FUEL_TO_SAMPLE = 1 << 17,
};

// ---- clashes.c ---------------------------------------------------------------------------------

// The touches of one array so far. Each iteration, thread or block must run to its end before the
// next begins.
typedef struct {
    Trial *trial;
    const IrValue *array;
    Rivalry rivalry;
    const ThreadSurvey *survey; // of a `gpu fn`
    Arena arena;
    Map touchers;
    Iteration now;
    SearchResult result;
    Witness *witness;
} Clashes;

// Whether two accesses to one element from different iterations would be a race.
bool accesses_conflict(const IrInst *a, const IrInst *b);

// Whether the second loads the element that the first stores, by the same indices.
bool accesses_are_an_update(const IrInst *store, const IrInst *load);

void clashes_note(Clashes *clashes, const Touch *touch);
void clashes_worsen(Clashes *clashes, SearchResult result);

// ---- witness.c ---------------------------------------------------------------------------------

// Runs the first iterations of a `forall`, or all if they are few, and the `suspects` unless that
// is null. `trial->ranges` is at the end of the `forall`.
SearchResult witness_search(Trial *trial, const IrValue *buffer, const Iteration suspects[2],
                            Witness *witness);

// ---- thread_witness.c --------------------------------------------------------------------------

// A search among the threads of one launch. `trial->ranges` is at the end of the `gpu fn`.
typedef struct {
    Trial *trial;
    const ThreadSurvey *survey;
    const IrValue *array;
    Rivalry rivalry;
    const Map *doubted;   // unless null, only the accesses at these addresses matter
    TrialValue *operands; // of the launch
    TrialValue data;      // if known, what every element of every buffer holds
    int64_t *fuel;        // left for the kernel

    Witness witness;
    // Some thread certainly leaves an array, so the launch faults in any case: any array, or a
    // shared one, whose size no launch can change.
    bool overran;
    bool overran_shared;
} ThreadSearch;

// Gives the operands that the shape has, and leaves the others unknown.
TrialValue *threads_operands(Arena *arena, const LaunchShape *shape);

// For ThreadSearch.doubted, to look at these two accesses alone.
Map threads_pair(ThreadSearch *search, const IrInst *a, const IrInst *b);

// Hands the operands to the trial, after which it can work out what follows from them.
void threads_begin(ThreadSearch *search);

// Runs every thread if they are few, or one block that stands for all.
SearchResult threads_exhaust(ThreadSearch *search);

// These run some threads of the first and last blocks, and two given threads.
SearchResult threads_sample(ThreadSearch *search);
SearchResult threads_try(ThreadSearch *search, const Iteration suspects[2]);

#endif
