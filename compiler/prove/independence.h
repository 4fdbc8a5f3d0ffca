// The proof that the iterations of a `forall` are independent, buffer by buffer: no element that
// one of them writes is read or written by another, unless both accesses are atomic calls.
#ifndef PROVE_INDEPENDENCE_H
#define PROVE_INDEPENDENCE_H

#include "prove/witness.h"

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

#endif
