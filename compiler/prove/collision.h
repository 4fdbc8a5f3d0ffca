// Decides whether two accesses can reach one element from different iterations of a `forall`, or
// from different threads of a `gpu fn`. "Iteration" below stands for either.
#ifndef PROVE_COLLISION_H
#define PROVE_COLLISION_H

#include "analysis/ranges.h"
#include "prove/survey.h"
#include "prove/system.h"

typedef struct {
    const IrInst *inst;
    size_t axes;
    Poly indices[MAX_AXES];
    Poly sizes[MAX_AXES];
    const Fact *path;       // what holds where it runs
    const Frame *frame;     // what is around it
    const IrRegion *region; // the innermost that holds it, and all that it stands for
    bool is_summary;        // it stands for others beside `inst`, which store other values
} Access;

typedef enum {
    RIVAL_ITERATIONS,
    RIVAL_THREADS, // of one block, between the same two barriers
    RIVAL_BLOCKS,  // threads of different blocks, at any time
} Rivalry;

// Two accesses, and who makes them.
typedef struct {
    Rivalry rivalry;
    const Access *accesses[2];
    const ThreadSurvey *survey; // of a `gpu fn`
    // RIVAL_THREADS. If it wraps, the second access is in the later trip, and `advance` says how
    // the two trips' atoms are related.
    Meeting meeting;
    const Fact *advance;
} Rivals;

// Each function needs `ranges` to be at the end of the kernel, and works in its scratch arena. The
// caller sets the limit on the work of its facts.

// Whether they cannot, whatever the run-time sizes.
bool collision_is_impossible(Ranges *ranges, const Rivals *rivals);

// Cases that the host can test.
typedef struct {
    Cases failures;    // in which a premise of the proof is false
    Cases collisions;  // in which the accesses may meet though the premises hold
    bool spare_no_use; // the collisions leave no launch of a useful size to pass
} Conditions;

// Whether they cannot, unless one of the cases holds. For a `forall`, those also spare some use.
bool collision_is_avoidable(Ranges *ranges, const Rivals *rivals, Conditions *conditions);

// The same by splitting into cases, which draws on `*fuel`. Unless it `takes_collisions`, only
// failures are left to the host.
bool collision_is_avoidable_in_each_case(Ranges *ranges, const Rivals *rivals,
                                         bool takes_collisions, int64_t *fuel,
                                         Conditions *conditions);

// A thread's variables are its position in the block.
typedef struct {
    int64_t variables[MAX_FORALL_AXES];
    int64_t block[MAX_FORALL_AXES];
} Iteration;

// Two iterations in which they seem to collide. Only running them can tell.
bool collision_suspects(Ranges *ranges, const Rivals *rivals, Iteration suspects[2]);

// ---- problem.c ---------------------------------------------------------------------------------

enum {
    MAX_ATOMS = 96,
    MAX_UNWRAPPED = 8,
};

typedef VEC(Poly) Polys;

// Passed by value where cases part.
typedef struct {
    Ranges *ranges;
    Facts *facts;
    Arena *arena;
    const Rivals *rivals;
    size_t axes;
    Poly variables[MAX_FORALL_AXES]; // in the first iteration; the second differs in one of them
    // A `gpu fn`'s variables that are a `global_idx`: the size of the block along each, or zero.
    Poly block_sizes[MAX_FORALL_AXES];
    unsigned global_axes; // the axes of the launch that have such a variable
    System system;
    AtomId atoms[MAX_ATOMS]; // those of the indices first
    size_t atom_count;
    size_t index_atom_count;
    AtomId unwrapped[MAX_UNWRAPPED]; // shared atoms that the host checks not to have wrapped
    size_t unwrapped_count;
    size_t choices_made;
    Polys digit_gaps;   // if there are any, they stand for the gaps between the indices
    bool leaves_out[2]; // an iteration that the system says nothing of
} Problem;

// Whether a problem may have a solution. Unless `cases` is null, adds those in which it may.
typedef bool Question(const Problem *p, Cases *cases);

// The polynomial in the iteration that the atom `which` belongs to.
Poly problem_in_iteration(const Problem *p, Poly poly, AtomId which);

// `first` in the first iteration, less `second` in the second.
Poly problem_across(const Problem *p, Poly first, Poly second);

// Adds the facts up to `end`, in the iteration of `which`, and all that is known of their atoms.
void problem_include_facts(Problem *p, const Fact *fact, const Fact *end, AtomId which);

// Adds all that is known of the polynomial's atoms. The second also adds a row, and that the atoms
// which are new may have wrapped.
void problem_mention(Problem *p, Poly poly);
void problem_assume(Problem *p, Poly poly, Relation relation);

// Both accesses run. Unless `names_threads`, they may be told apart by `global_idx` alone.
void problem_state(Problem *p, Ranges *ranges, const Rivals *rivals, bool names_threads);

// Adds that the atom differs from what it wrapped by whole turns of its type.
void problem_include_wrapping(Problem *p, AtomId id);

// For an atom that may have wrapped: whether it is certain, or has been granted, that it did not.
bool problem_did_not_wrap(const Problem *p, AtomId id);

bool accesses_share_a_shape(const Access *a, const Access *b);

// What is zero if both accesses are at one element, and the system with that in it.
Polys problem_index_gaps(const Problem *p);
System problem_with_one_element(const Problem *p);

// Two iterations differ first on some axis, in one of two directions. An access against itself
// needs only one.
size_t problem_way_count(const Problem *p);

System problem_with_way(const Problem *p, const System *system, size_t way);

// Questions: whether two different iterations may reach one element, and whether the system as
// it stands may hold.
bool problem_may_collide(const Problem *p, Cases *cases);
bool problem_may_hold(const Problem *p, Cases *cases);

bool problem_has_choices(const Problem *p, AtomId id);
Problem problem_with_choice(const Problem *p, AtomId id, const Choice *choice);

// Splits on the choices of the atoms from `next` up to `end`, and of those that they bring in.
void problem_ask_by_choices(const Problem *p, Question *ask, size_t next, size_t end, Cases *cases);

// ---- lockstep.c --------------------------------------------------------------------------------

// At the end of a loop's body: equations between this trip and, in second atoms, the next.
const Fact *lockstep_advance(Ranges *ranges, const ThreadSurvey *survey);

// Whether both iterations have the same value for the polynomial.
bool lockstep_agree(const Problem *p, Poly poly);

// Makes one unknown of the two copies of each atom on which they agree.
void lockstep_unify(const Problem *p, System *system);

// Whether the accesses are stores that write the same value unless one of `gaps` is not zero.
bool lockstep_value_gaps(const Problem *p, Polys *gaps);

#endif
