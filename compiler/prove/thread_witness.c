// Looks for two threads of a `gpu fn` that clash on an array, by running them.
#include <string.h>

#include "prove/search.h"

enum {
    FUEL_FOR_A_LAUNCH = 2 * FUEL_TO_EXHAUST, // a bitonic sort by 1,024 threads fits
    FUEL_FOR_A_SAMPLED_THREAD = 1 << 13,
    SAMPLED_ALONG_AN_AXIS = 40, // more than the usual warp
    // Enough for a tree over the largest block, and few enough to get past a long loop.
    SAMPLED_TRIPS = 12,
    LARGEST_EXAMPLE = 97,
};

// What a thread has stored in its own element of a shared array.
typedef struct {
    uint64_t thread;
    int64_t element;
    TrialValue stored;
} OwnElement;

typedef struct {
    ThreadSearch *search;
    Clashes clashes;
    bool is_muted;
    bool any_block; // the block's index is unknown
    int64_t fuel;
    uint64_t threads_begun;
    Map own; // by the array's id
} ThreadRun;

// ---- The launch --------------------------------------------------------------------------------

TrialValue *threads_operands(Arena *arena, const LaunchShape *shape)
{
    TrialValue *operands = arena_array(arena, TrialValue, shape->operands.count);
    for (size_t i = 0; i < shape->operands.count; i++) {
        const IrValue *operand = shape->operands.items[i];
        if (operand->is_constant)
            operands[i] = trial_known(operand->constant.i);
        else if (!operand->array && scalar_is_float(operand->type))
            operands[i] = (TrialValue){{.f = 1.5}, .is_example = true};
    }
    return operands;
}

Map threads_pair(ThreadSearch *search, const IrInst *a, const IrInst *b)
{
    Map pair = {0};
    *map_slot(search->trial->arena, &pair, (const void *)&a, sizeof a) = search;
    *map_slot(search->trial->arena, &pair, (const void *)&b, sizeof b) = search;
    return pair;
}

void threads_begin(ThreadSearch *search)
{
    Trial *trial = search->trial;
    const LaunchShape *shape = trial->ranges->shape;
    IrValue *const *parameters = shape->kernel->func->body->parameters.items;
    trial_begin(trial, 0, 0);
    trial->trusts_examples = search->data.is_known;
    for (size_t i = 0; i < shape->operands.count; i++) {
        const IrValue *name =
            i < LAUNCH_ARGUMENTS ? shape->operands.items[i] : parameters[i - LAUNCH_ARGUMENTS];
        if (!name->is_constant)
            trial_assign(trial, name, search->operands[i]);
    }
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        trial->threads[THREAD_GRID_DIM][axis] = search->operands[LAUNCH_GRID + axis];
        trial->threads[THREAD_BLOCK_DIM][axis] = search->operands[LAUNCH_BLOCK + axis];
    }
    trial->threads[THREAD_WARP_SIZE][0] = trial_known(shape->warp_size);
}

// The count of threads or blocks from the operand `first` on. Zero if it is not known.
static Wide count_of(const ThreadSearch *search, size_t first)
{
    Wide count = 1;
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        TrialValue size = search->operands[first + axis];
        count *= size.is_known ? size.value.i : 0;
    }
    return count;
}

// Steps through the positions that certainly exist: the first `most` along each axis, and the last.
static bool advance(const ThreadSearch *search, size_t first, int64_t most, int64_t *position)
{
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        TrialValue size = search->operands[first + axis];
        if (size.is_known && ++position[axis] < size.value.i) {
            position[axis] = position[axis] < most ? position[axis] : size.value.i - 1;
            return true;
        }
        position[axis] = 0;
    }
    return false;
}

// ---- Running threads ---------------------------------------------------------------------------

static OwnElement *own_element(ThreadRun *run, const IrValue *array)
{
    OwnElement *own =
        map_entry(&run->clashes.arena, &run->own, &array->id, sizeof array->id, sizeof *own);
    if (own->thread != run->threads_begun)
        *own = (OwnElement){.thread = run->threads_begun};
    return own;
}

static bool folds_into_its_element(const IrInst *store)
{
    const IrInst *fold = vec_last(&store->operands)->inst;
    bool folds = false;
    for (size_t i = 0; fold && ir_is_arith(fold->op) && i < fold->operands.count; i++) {
        const IrInst *load = ir_operand(fold, i)->inst;
        folds |= load && accesses_are_an_update(store, load);
    }
    return folds;
}

// What a block reduces into an element differs from another block's as its own term does.
static void note_own_store(ThreadRun *run, const Touch *touch)
{
    OwnElement *own = own_element(run, ir_access_array(touch->access));
    if (!touch->stored.is_example && run->search->rivalry == RIVAL_BLOCKS &&
        folds_into_its_element(touch->access))
        return;
    own->element = touch->element;
    own->stored = touch->stored;
    own->stored.is_example &= touch->is_certain && touch->is_known && !touch->stored.is_known;
}

// Threads run one after another, so of shared memory only a thread's own element has an example.
static TrialValue example_read(ThreadRun *run, const Touch *touch)
{
    const ThreadSearch *search = run->search;
    const IrValue *array = ir_access_array(touch->access);
    const WrittenArray *written = survey_written(search->survey, array);
    if (search->data.is_known && !written)
        return search->data;
    if (search->data.is_known && ir_accesses_buffer(touch->access))
        return trial_known(0);
    if (search->data.is_known && written->holds_data)
        return search->data;

    TrialValue example = {{.u = trial_digest(array->id, (uint64_t)touch->element)},
                          .is_example = touch->is_example && !written};
    if (written && written->own_write && touch->is_known) {
        const OwnElement *own = own_element(run, array);
        if (own->element == touch->element)
            example = own->stored;
    }
    return (TrialValue){{.u = example.value.u % LARGEST_EXAMPLE}, .is_example = example.is_example};
}

static TrialValue on_touch(void *context, const Touch *touch)
{
    ThreadRun *run = context;
    const Map *doubted = run->search->doubted;
    if (touch->is_outside && touch->is_certain) {
        run->search->overran = true;
        run->search->overran_shared |= !ir_accesses_buffer(touch->access);
    }
    if (!run->is_muted && ir_access_array(touch->access) == run->search->array &&
        (!doubted || map_get(doubted, (const void *)&touch->access, sizeof touch->access)))
        clashes_note(&run->clashes, touch);
    if (touch->access->op == IR_LOAD)
        return example_read(run, touch);
    if (survey_written(run->search->survey, ir_access_array(touch->access))->own_write)
        note_own_store(run, touch);
    return (TrialValue){.is_known = false};
}

static void begin_run(ThreadRun *run, ThreadSearch *search, int64_t fuel)
{
    Trial *trial = search->trial;
    *run = (ThreadRun){search,
                       {trial, search->array, search->rivalry, search->survey,
                        arena_scratch(trial->arena), .witness = &search->witness},
                       .fuel = fuel < *search->fuel ? fuel : *search->fuel};
    threads_begin(search);
    trial->on_touch = on_touch;
    trial->context = run;
}

static SearchResult end_run(ThreadRun *run, bool ran_everything)
{
    if (!ran_everything)
        clashes_worsen(&run->clashes, SEARCH_OPEN);
    arena_destroy(&run->clashes.arena);
    return run->clashes.result;
}

// Gives whether the thread got to its end.
static bool run_thread(ThreadRun *run, Iteration thread, int64_t fuel)
{
    Trial *trial = run->search->trial;
    run->clashes.now = thread;
    run->threads_begun++;
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        TrialValue blocks = trial->threads[THREAD_GRID_DIM][axis];
        bool is_open = run->any_block && !(blocks.is_known && blocks.value.i == 1);
        trial->threads[THREAD_THREAD_IDX][axis] = trial_known(thread.variables[axis]);
        trial->threads[THREAD_BLOCK_IDX][axis] = trial_known(thread.block[axis]);
        trial->threads[THREAD_BLOCK_IDX][axis].is_known = !is_open;
    }
    trial_place_thread(trial);
    fuel = trial->fuel = fuel < run->fuel ? fuel : run->fuel;
    SearchResult before = run->clashes.result;
    bool ended = trial_run(trial, trial->ranges->shape->kernel->func->body);
    // A worse result takes fuel away that was never burnt.
    int64_t used = fuel - (trial->fuel > 0 ? trial->fuel : 0);
    used = before != run->clashes.result && used > FUEL_TO_SAMPLE ? FUEL_TO_SAMPLE : used;
    run->fuel -= used;
    *run->search->fuel -= used;
    return ended;
}

// A silent run shows first which of the block's barriers may be skipped.
static void enter_block(ThreadRun *run, Iteration thread, int64_t fuel)
{
    run->search->trial->joined.count = 0;
    run->is_muted = true;
    if (run->search->rivalry == RIVAL_THREADS)
        run_thread(run, thread, fuel);
    run->is_muted = false;
}

// ---- Searches ----------------------------------------------------------------------------------

static SearchResult exhaust(ThreadSearch *search, bool any_block)
{
    ThreadRun run;
    begin_run(&run, search, FUEL_FOR_A_LAUNCH);
    run.any_block = any_block;
    Iteration thread = {0};
    bool is_clean;
    do {
        enter_block(&run, thread, run.fuel);
        do
            is_clean = run_thread(&run, thread, run.fuel) && run.clashes.result == SEARCH_CLEAN;
        while (is_clean && advance(search, LAUNCH_BLOCK, INT64_MAX, thread.variables));
    } while (is_clean && !any_block && advance(search, LAUNCH_GRID, INT64_MAX, thread.block));
    return end_run(&run, is_clean);
}

SearchResult threads_exhaust(ThreadSearch *search)
{
    Wide threads = count_of(search, LAUNCH_BLOCK), blocks = count_of(search, LAUNCH_GRID);
    if (threads == 0 || threads > MAX_EXHAUSTED_ITERATIONS)
        return SEARCH_OPEN;
    SearchResult result = SEARCH_OPEN;
    if (search->rivalry == RIVAL_THREADS && blocks != 1)
        result = exhaust(search, true);
    if (result == SEARCH_CLEAN || result == SEARCH_CERTAIN || blocks == 0 ||
        blocks * threads > MAX_EXHAUSTED_ITERATIONS)
        return result;
    return exhaust(search, false);
}

// Every block that is run gets an equal share of the fuel.
SearchResult threads_sample(ThreadSearch *search)
{
    if (count_of(search, LAUNCH_BLOCK) == 0)
        return SEARCH_OPEN;
    ThreadRun run;
    begin_run(&run, search, FUEL_TO_EXHAUST);
    search->trial->most_trips = SAMPLED_TRIPS;
    Iteration thread = {0};
    do {
        int64_t floor = run.fuel > FUEL_TO_SAMPLE ? run.fuel - FUEL_TO_SAMPLE : 0;
        memset(thread.variables, 0, sizeof thread.variables);
        enter_block(&run, thread, FUEL_FOR_A_SAMPLED_THREAD);
        do
            run_thread(&run, thread, FUEL_FOR_A_SAMPLED_THREAD);
        while (run.fuel > floor && run.clashes.result != SEARCH_CERTAIN &&
               advance(search, LAUNCH_BLOCK, SAMPLED_ALONG_AN_AXIS, thread.variables));
    } while (run.clashes.result != SEARCH_CERTAIN && advance(search, LAUNCH_GRID, 2, thread.block));
    return end_run(&run, false);
}

static bool exists(const ThreadSearch *search, size_t first, const int64_t *position)
{
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        TrialValue size = search->operands[first + axis];
        if (position[axis] >= (size.is_known ? size.value.i : 1))
            return false;
    }
    return true;
}

// The clash may lie in a late trip of a long loop, or behind one.
SearchResult threads_try(ThreadSearch *search, const Iteration suspects[2])
{
    bool are_real = count_of(search, LAUNCH_BLOCK) > 0;
    for (size_t i = 0; i < 2; i++)
        are_real &= exists(search, LAUNCH_GRID, suspects[i].block) &&
                    exists(search, LAUNCH_BLOCK, suspects[i].variables);
    SearchResult result = SEARCH_OPEN;
    for (int is_cut = 1; are_real && is_cut >= 0 && result != SEARCH_CERTAIN; is_cut--) {
        ThreadRun run;
        begin_run(&run, search, FUEL_TO_EXHAUST);
        search->trial->most_trips = is_cut ? SAMPLED_TRIPS : 0;
        enter_block(&run, suspects[0], FUEL_TO_SAMPLE);
        for (size_t i = 0; i < 2; i++)
            run_thread(&run, suspects[i], FUEL_TO_SAMPLE);
        SearchResult found = end_run(&run, false);
        result = found > result ? found : result;
    }
    return result;
}
