// Whether two accesses collide, as a system with two copies of each varying atom, one for each
// iteration: both accesses run, their indices are inside the array and agree, and the iterations
// differ.
#ifndef PROVE_PROBLEM_H
#define PROVE_PROBLEM_H

#include "prove/collision.h"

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
