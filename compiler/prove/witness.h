// Looks for two iterations of a `forall` that clash on a buffer, by running them.
#ifndef PROVE_WITNESS_H
#define PROVE_WITNESS_H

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

#endif
