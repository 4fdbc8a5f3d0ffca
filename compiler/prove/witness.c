// Looks for two iterations of a `forall` that clash on a buffer, by running them.
#include <string.h>

#include "prove/search.h"

typedef struct {
    Clashes clashes;
    Trial *trial;
    const IrInst *forall;
} Search;

static TrialValue on_touch(void *context, const Touch *touch)
{
    clashes_note(context, touch);
    return (TrialValue){.is_known = false};
}

static bool run_iteration(Search *search, Iteration iteration)
{
    const IrRegion *body = search->forall->regions[0];
    search->clashes.now = iteration;
    for (size_t axis = 0; axis < body->parameters.count; axis++)
        trial_set(search->trial, body->parameters.items[axis], iteration.variables[axis]);
    return trial_run(search->trial, body);
}

typedef struct {
    size_t axes;
    int64_t start[MAX_FORALL_AXES];
    int64_t end[MAX_FORALL_AXES];
    Wide size;
} IterationSpace;

static bool find_space(Search *search, IterationSpace *space)
{
    *space = (IterationSpace){search->forall->kernel->axes, .size = 1};
    for (size_t axis = 0; axis < space->axes; axis++) {
        TrialValue start = trial_host_value(search->trial, ir_operand(search->forall, 2 * axis));
        TrialValue end = trial_host_value(search->trial, ir_operand(search->forall, 2 * axis + 1));
        if (!start.is_known || !end.is_known || start.value.i >= end.value.i ||
            start.value.i < INT32_MIN || end.value.i - 1 > INT32_MAX)
            return false;
        space->start[axis] = start.value.i;
        space->end[axis] = end.value.i;
        space->size *= end.value.i - start.value.i;
    }
    return true;
}

static bool is_inside(const IterationSpace *space, Iteration iteration)
{
    bool inside = true;
    for (size_t axis = 0; axis < space->axes; axis++)
        inside &= iteration.variables[axis] >= space->start[axis] &&
                  iteration.variables[axis] < space->end[axis];
    return inside;
}

static void run_space(Search *search, const IterationSpace *space)
{
    Iteration iteration = {0};
    memcpy(iteration.variables, space->start, sizeof space->start);
    while (run_iteration(search, iteration)) {
        size_t axis = 0;
        for (; axis < space->axes && ++iteration.variables[axis] == space->end[axis]; axis++)
            iteration.variables[axis] = space->start[axis];
        if (axis == space->axes)
            return;
    }
    clashes_worsen(&search->clashes, SEARCH_OPEN);
}

// Keeps the guesses with the witness, and gives whether the host code allows them together.
static bool note_guesses(Trial *trial, Witness *witness)
{
    Facts *facts = &trial->ranges->facts;
    FactsMark mark = facts_mark(facts);
    bool allowed = true;
    for (size_t i = 0; i < trial->wanted.count && trial->guess > 0; i++) {
        IrValue *value = trial->wanted.items[i];
        Scalar guess = trial_host_value(trial, value).value;
        vec_push(trial->arena, &witness->guesses, (Guess){value, guess});
        if (value->type != SCALAR_BOOL)
            allowed &= facts_suppose(
                facts, poly_shift(facts->scratch, ranges_exact(trial->ranges, value), -guess.i),
                IS_ZERO);
    }
    facts_undo(facts, mark);
    return allowed;
}

static SearchResult search_with(Trial *trial, unsigned guess, const IrValue *buffer,
                                const Iteration suspects[2], Witness *witness)
{
    Search search = {
        {trial, buffer, RIVAL_ITERATIONS, .witness = witness}, trial, trial->ranges->frame->owner};
    search.clashes.arena = arena_scratch(trial->arena);
    trial->on_touch = on_touch;
    trial->context = &search.clashes;
    trial_begin(trial, guess, FUEL_TO_SAMPLE);

    IterationSpace space;
    if (!find_space(&search, &space))
        return SEARCH_OPEN;
    if (guess == 0 && space.size <= MAX_EXHAUSTED_ITERATIONS)
        trial->fuel = FUEL_TO_EXHAUST;
    run_space(&search, &space);
    for (size_t i = 0; i < 2 && suspects && search.clashes.result != SEARCH_CERTAIN; i++) {
        trial->fuel = FUEL_TO_EXHAUST;
        if (search.clashes.result != SEARCH_CLEAN && is_inside(&space, suspects[i]))
            run_iteration(&search, suspects[i]);
    }
    arena_destroy(&search.clashes.arena);
    if (search.clashes.result >= SEARCH_POSSIBLE && !note_guesses(trial, witness))
        return SEARCH_OPEN;
    return search.clashes.result;
}

// A clash for one guess may be a coincidence that the program avoids, so it takes one for each.
SearchResult witness_search(Trial *trial, const IrValue *buffer, const Iteration suspects[2],
                            Witness *witness)
{
    SearchResult unguessed = search_with(trial, 0, buffer, suspects, witness);
    if (unguessed == SEARCH_CLEAN || unguessed == SEARCH_CERTAIN || trial->wanted.count == 0)
        return unguessed;

    SearchResult result = search_with(trial, 1, buffer, suspects, witness);
    if (result < SEARCH_POSSIBLE)
        return SEARCH_OPEN;
    Witness another;
    for (unsigned guess = 2; guess <= GUESS_COUNT && result == SEARCH_CERTAIN; guess++) {
        if (search_with(trial, guess, buffer, suspects, &another) != SEARCH_CERTAIN)
            result = SEARCH_POSSIBLE;
    }
    return result;
}
