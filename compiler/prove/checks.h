// The checks that pass_prove makes, and what becomes of their verdicts.
#ifndef PROVE_CHECKS_H
#define PROVE_CHECKS_H

#include "prove/prove.h"
#include "prove/search.h"

// ---- independence.c ----------------------------------------------------------------------------

// The proof that the iterations of a `forall` or the threads of a `gpu fn` are independent, array
// by array: no element that one of them writes is read or written by another, unless both accesses
// are atomic calls. Threads may also have a barrier between them, or store the same value.

typedef enum {
    OUTCOME_PROVED,    // unless one of `hazards` holds at the launch
    OUTCOME_EXHAUSTED, // proved by running every iteration
    OUTCOME_DISPROVED, // by `witness`
    OUTCOME_SUSPECTED, // unknown, and `witness` shows how it could go wrong
    OUTCOME_UNKNOWN,
    OUTCOME_TOO_LARGE, // unknown, with too many accesses to compare
} Outcome;

typedef enum {
    HAZARD_FAILURE,   // of a premise: an index overflows, or a divisor or a step is negative
    HAZARD_COLLISION, // for some run-time values
    HAZARD_USUAL,     // a collision that, with others of its rivals, spares no useful launch
} HazardKind;

// A case that the proof leaves to the host.
typedef struct {
    HazardKind kind;
    Rows rows;
    Rivals rivals;
} Hazard;

typedef VEC(Hazard) Hazards;

typedef struct {
    const IrValue *array;
    Rivalry rivalry;
    Outcome outcome;
    const IrInst *accesses[2]; // a write and another access that the proof could not keep apart
    Witness witness;
    Hazards hazards;
    VEC(Rivals) unresolved; // the pairs that are neither proved nor left to the host

    // Of a `gpu fn`:
    Map doubted;           // the accesses of those pairs and of the hazards, by address
    bool needs_data;       // the witness holds where the buffers hold equal elements
    uint32_t warp_size;    // for which it was found
    bool depends_on_warps; // the verdict is another for some other size
    bool lacks_block_size; // it is not constant, so no threads could be run
} Verdict;

static inline bool verdict_is_proof(const Verdict *verdict)
{
    return verdict->outcome == OUTCOME_PROVED || verdict->outcome == OUTCOME_EXHAUSTED;
}

// Of a `gpu fn`, unless a promise lifts it.
static inline bool verdict_is_refusal(const Verdict *verdict)
{
    return verdict->outcome == OUTCOME_DISPROVED || verdict->needs_data;
}

typedef VEC(Verdict) Verdicts;
typedef struct ArrayAccesses ArrayAccesses;

// Ready for use when all but the trial's arena and module is zero.
typedef struct {
    Trial trial;
    const ThreadSurvey *survey; // for a `gpu fn`
    Map by_array;
    VEC(ArrayAccesses *) arrays;
    Map advances; // by the address of a loop; see lockstep_advance
} Independence;

// Takes note of an access or a loop that the range analysis is visiting inside a kernel.
void independence_note(Independence *proof, Ranges *ranges, const IrInst *inst);

// At the end of the kernel, compares the accesses to each array that it writes, and starts afresh.
// A `forall`'s verdicts are final. Those of a `gpu fn` are for threads_settle.
Verdicts independence_judge(Independence *proof, Ranges *ranges);

// Starts afresh without judging.
void independence_forget(Independence *proof);

// Gives `ranges` with the budget for one question about a collision.
Ranges *independence_question(Ranges *ranges);

// Whether every iteration does the same and reads nothing that the loop writes, so that one can
// stand for all.
bool independence_once_is_enough(const Ranges *ranges, const IrInst *forall);

// ---- launches.c, settle.c, hazards.c, warp_sizes.c, guarantees.c -------------------------------

enum {
    // A witness may take milliseconds to find, which a file full of races cannot afford.
    MAX_REFUSALS = 20
};

typedef VEC(IrInst *) Launches;

// Judges each `gpu fn` for each of its launches, which `launches` lists by the kernel's id.
void launches_check(IrModule *module, Diagnostics *diags, const Launches *launches);

// Runs threads to decide what the comparison left open. `search` has the trial, the survey and the
// fuel. Unless `is_tested`, no host will test the hazards, so they are left as they are.
void threads_settle(ThreadSearch search, Verdict *verdict, bool is_tested);

// Samples the threads, and then tries those that seem to collide in each of the rivals.
SearchResult threads_hunt(ThreadSearch *search, const Rivals *rivals, size_t count);

typedef enum {
    EXAMPLES_NONE,  // no launch speaks against it, and none has a witness
    EXAMPLES_RACE,  // all that were tried do, and the search has the witness of one
    EXAMPLES_DOUBT, // one may not
} HazardExamples;

// Launches that meet one of the hazards in `borne_out` are known to race, and are not run.
HazardExamples hazard_try(ThreadSearch *search, const Hazard *hazard, const Hazards *borne_out);

// Whether every launch that meets the hazard meets one of the others.
bool hazard_is_among(Ranges *ranges, const Hazard *hazard, const Hazards *others);

// Fills in the search's unknown operands with the least shape and ordinary arguments.
void hazard_guess_launch(ThreadSearch *search);

// Makes `all` hold for one more size of warp too, whose verdicts are `next`.
void warp_sizes_merge(Ranges *ranges, Verdicts *all, const Verdicts *next);

// Adds a shape whose verdicts are all proofs to IrKernel.race_free.
void guarantees_add(IrModule *module, const Facts *facts, IrKernel *kernel,
                    const LaunchShape *shape, const Verdicts *verdicts);

// ---- overrun.c, barriers.c, folds.c, size_checks.c ---------------------------------------------

// Warns if the access that `ranges` is visiting fails whenever it runs, or in an iteration of the
// loops around it that nothing can skip.
void overrun_check(Ranges *ranges, Diagnostics *diags, const IrInst *access);
void overflow_warn(Ranges *ranges, Diagnostics *diags,
                   const IrInst *check); // likewise, of an EXACT

// For a `gpu fn`, these report the barriers that some threads may skip, giving whether there are
// none, and the writes that fold neighbouring threads together. `scratch` is for working memory.
bool barriers_check(Arena *scratch, Diagnostics *diags, const IrKernel *kernel);
void folds_check(Arena *scratch, Diagnostics *diags, Trial *trial, const IrKernel *kernel);

// Inserts a fault before the FORALL or LAUNCH for the verdict's hazards, whose atoms are those of
// `facts`. `shape` is the one that a LAUNCH was judged by.
void size_checks_insert(IrModule *module, const Facts *facts, IrInst *launch,
                        const LaunchShape *shape, const Verdict *verdict);

// Has the host warn before the LAUNCH if one of the sizes with a bit in `taken_as_one` is larger.
void size_checks_warn(IrModule *module, IrInst *launch, unsigned taken_as_one);

// "block.x", for an operand of a LAUNCH.
const char *launch_size_name(size_t position);

// ---- races.c, thread_races.c -------------------------------------------------------------------

// Reports the verdict if it refuses the `forall`.
void races_report(Diagnostics *diags, const IrInst *forall, const Verdict *verdict);

// Reports the verdict unless it is a proof. `launch` may be null.
void thread_races_report(Diagnostics *diags, const ThreadSurvey *survey, const IrKernel *kernel,
                         const IrInst *launch, const Verdict *verdict);

// A write whose index comes from `source`, a load or an atomic call, by `who`: "iterations".
void races_report_scatter(Diagnostics *diags, const IrInst *const accesses[2], const IrInst *source,
                          const char *who);

// Says what can be done about a refusal, which a promise lifts unless it `is_certain`.
void races_suggest(Diagnostics *diags, Diagnostic *diagnostic, bool is_certain);

// As the source would write it: `grid[2, 5]`.
const char *element_text(Arena *arena, const IrInst *access, const int64_t *indices);

// ", for example when n = 16", or nothing.
const char *guesses_text(Arena *arena, const Witness *witness);

// "an index depends on what `order` holds"
const char *scatter_text(Arena *arena, const IrInst *source);

#endif
