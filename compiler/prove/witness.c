// Looks for two iterations of a `forall` that clash on a buffer, by running them.
#include <string.h>

#include "prove/checks.h"

// The budgets are counts, so the outcome is the same on every machine.
enum {
    MAX_EXHAUSTED_ITERATIONS = 1 << 16,
    FUEL_TO_EXHAUST = 1 << 22,
    FUEL_TO_SAMPLE = 1 << 17,
    FUEL_PER_TOUCH = 8,
};

// The first iteration to have touched an element by an access of one kind.
typedef struct Toucher {
    Touch touch;
    Iteration iteration;
    const struct Toucher *next;
} Toucher;

typedef struct {
    Trial *trial;
    const IrInst *forall;
    const IrValue *buffer;
    Arena arena;
    Map touchers; // by element
    Iteration now;
    SearchResult result;
    Witness *witness;
} Search;

static size_t field_end(const IrInst *access)
{
    return access->access.first_field + ir_access_field_count(access);
}

bool accesses_conflict(const IrInst *a, const IrInst *b)
{
    return (a->op != b->op || a->op == IR_STORE) && a->access.first_field < field_end(b) &&
           b->access.first_field < field_end(a);
}

static bool are_alike(const Touch *a, const Touch *b)
{
    return a->access->op == b->access->op && a->is_certain == b->is_certain &&
           a->access->access.first_field == b->access->access.first_field &&
           field_end(a->access) == field_end(b->access);
}

// Once the loop cannot be cleared, only a witness is worth looking for, and not for long.
static void worsen(Search *search, SearchResult result)
{
    int64_t fuel = result == SEARCH_CERTAIN ? 0 : FUEL_TO_SAMPLE;
    if (search->trial->fuel > fuel)
        search->trial->fuel = fuel;
    if (result > search->result)
        search->result = result;
}

static void clash(Search *search, const Toucher *earlier, const Toucher *later)
{
    bool is_certain = earlier->touch.is_certain && later->touch.is_certain;
    SearchResult result = is_certain ? SEARCH_CERTAIN : SEARCH_POSSIBLE;
    if (result <= search->result)
        return;
    bool swap = earlier->touch.access->op != IR_STORE && later->touch.access->op != IR_LOAD;
    const Toucher *writer = swap ? later : earlier;
    const Toucher *other = swap ? earlier : later;
    *search->witness = (Witness){{writer->touch.access, other->touch.access},
                                 .iterations = {writer->iteration, other->iteration}};
    memcpy(search->witness->indices, writer->touch.indices, sizeof writer->touch.indices);
    worsen(search, result);
}

static void on_touch(void *context, const Touch *touch)
{
    Search *search = context;
    if (ir_access_array(touch->access) != search->buffer || touch->is_outside)
        return;
    if (!touch->is_known) {
        worsen(search, SEARCH_OPEN);
        return;
    }
    search->trial->fuel -= FUEL_PER_TOUCH;
    void **slot =
        map_slot(&search->arena, &search->touchers, &touch->element, sizeof touch->element);
    Toucher toucher = {*touch, search->now, *slot};
    bool is_first = true;
    for (const Toucher *earlier = *slot; earlier; earlier = earlier->next) {
        search->trial->fuel--;
        is_first &= !are_alike(&earlier->touch, touch);
        if (accesses_conflict(earlier->touch.access, touch->access) &&
            memcmp(&earlier->iteration, &search->now, sizeof search->now) != 0)
            clash(search, earlier, &toucher);
    }
    if (is_first)
        *slot = arena_copy(&search->arena, &toucher, sizeof toucher);
}

static bool run_iteration(Search *search, Iteration iteration)
{
    const IrRegion *body = search->forall->regions[0];
    search->now = iteration;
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
    Iteration iteration;
    memcpy(iteration.variables, space->start, sizeof space->start);
    while (run_iteration(search, iteration)) {
        size_t axis = 0;
        for (; axis < space->axes && ++iteration.variables[axis] == space->end[axis]; axis++)
            iteration.variables[axis] = space->start[axis];
        if (axis == space->axes)
            return;
    }
    worsen(search, SEARCH_OPEN);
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
    Search search = {trial, trial->ranges->frame->owner, buffer, .witness = witness};
    search.arena = arena_scratch(trial->arena);
    trial->on_touch = on_touch;
    trial->context = &search;
    trial->one_trip = false;
    trial_begin(trial, guess, FUEL_TO_SAMPLE);

    IterationSpace space;
    if (!find_space(&search, &space))
        return SEARCH_OPEN;
    if (guess == 0 && space.size <= MAX_EXHAUSTED_ITERATIONS)
        trial->fuel = FUEL_TO_EXHAUST;
    run_space(&search, &space);
    for (size_t i = 0; i < 2 && suspects && search.result != SEARCH_CERTAIN; i++) {
        trial->fuel = FUEL_TO_EXHAUST;
        if (search.result != SEARCH_CLEAN && is_inside(&space, suspects[i]))
            run_iteration(&search, suspects[i]);
    }
    arena_destroy(&search.arena);
    if (search.result >= SEARCH_POSSIBLE && !note_guesses(trial, witness))
        return SEARCH_OPEN;
    return search.result;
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
