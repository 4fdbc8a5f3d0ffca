// Decides whether two accesses in a `forall` can reach one element from different iterations.
#ifndef PROVE_COLLISION_H
#define PROVE_COLLISION_H

#include "analysis/ranges.h"
#include "prove/system.h"

typedef struct {
    const IrInst *inst;
    size_t axes;
    Poly indices[MAX_AXES];
    Poly sizes[MAX_AXES];
    const Fact *path; // what holds where it runs
} Access;

// Each function needs `ranges` to be at the end of the `forall`, and works in its scratch arena.
// The caller sets the limit on the work of its facts.

// Whether they cannot, whatever the run-time sizes.
bool collision_is_impossible(Ranges *ranges, const Access *a, const Access *b);

// Whether they cannot, unless one of the cases that this adds holds. The host can test those, and
// they leave launches of a useful size to pass.
bool collision_is_avoidable(Ranges *ranges, const Access *a, const Access *b, Cases *cases);

typedef struct {
    int64_t variables[MAX_FORALL_AXES];
} Iteration;

// Two iterations in which they seem to collide. Only running them can tell.
bool collision_suspects(Ranges *ranges, const Access *a, const Access *b, Iteration suspects[2]);

// ---- problem.c ---------------------------------------------------------------------------------

enum {
    MAX_ATOMS = 96,
    MAX_UNWRAPPED = 8,
};

// Passed by value where cases part.
typedef struct {
    Ranges *ranges;
    Facts *facts;
    Arena *arena;
    const Access *accesses[2];
    size_t axes;
    Poly variables[MAX_FORALL_AXES]; // of the loop, in the first iteration
    System system;
    AtomId atoms[MAX_ATOMS]; // those of the indices first
    size_t atom_count;
    size_t index_atom_count;
    AtomId unwrapped[MAX_UNWRAPPED]; // shared atoms that the host checks not to have wrapped
    size_t unwrapped_count;
    size_t choices_made;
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

// Both accesses run.
void problem_state(Problem *p, Ranges *ranges, const Access *a, const Access *b);

// Adds that the atom differs from what it wrapped by whole turns of its type.
void problem_include_wrapping(Problem *p, AtomId id);

bool accesses_share_a_shape(const Access *a, const Access *b);

// The system, with both accesses at one element.
System problem_with_one_element(const Problem *p);

// Two iterations differ first on some axis, in one of two directions. An access against itself
// needs only one.
size_t problem_way_count(const Problem *p);

System problem_with_way(const Problem *p, const System *system, size_t way);

// Questions: whether two different iterations may reach one element, and whether the system as
// it stands may hold.
bool problem_may_collide(const Problem *p, Cases *cases);
bool problem_may_hold(const Problem *p, Cases *cases);

// Splits on the choices of the atoms from `next` up to `end`, and of those that they bring in.
void problem_ask_by_choices(const Problem *p, Question *ask, size_t next, size_t end, Cases *cases);

#endif
