// Decides, by running threads, what comparing the accesses of a `gpu fn` has left open.
//
// A refusal needs a witness, and a fault before the launch needs examples. Whatever has neither
// stays undecided.
#include <stdlib.h>

#include "prove/checks.h"

enum {
    MAX_HAZARDS = 64,
    MAX_SUSPECTED_PAIRS = 4,
};

SearchResult threads_hunt(ThreadSearch *search, const Rivals *rivals, size_t count)
{
    SearchResult result = threads_sample(search);
    Witness best = search->witness;
    for (size_t i = 0; i < count && i < MAX_SUSPECTED_PAIRS && result != SEARCH_CERTAIN; i++) {
        Iteration suspects[2];
        if (!collision_suspects(independence_question(search->trial->ranges), &rivals[i], suspects))
            continue;
        SearchResult found = threads_try(search, suspects);
        if (found > result) {
            result = found;
            best = search->witness;
        }
    }
    search->witness = best;
    return result;
}

static bool is_decided(const Verdict *verdict)
{
    return verdict->outcome == OUTCOME_EXHAUSTED || verdict->outcome == OUTCOME_DISPROVED;
}

static void conclude(Verdict *verdict, SearchResult result, const Witness *witness)
{
    if (result == SEARCH_CLEAN || result == SEARCH_CERTAIN) {
        verdict->outcome = result == SEARCH_CLEAN ? OUTCOME_EXHAUSTED : OUTCOME_DISPROVED;
        verdict->witness = *witness;
        verdict->hazards.count = 0;
    } else if (result == SEARCH_POSSIBLE && verdict->outcome != OUTCOME_PROVED) {
        verdict->outcome = OUTCOME_SUSPECTED;
        verdict->witness = *witness;
    }
}

static int by_row_count(const void *a, const void *b)
{
    const Hazard *x = *(const Hazard *const *)a, *y = *(const Hazard *const *)b;
    if (x->rows.count != y->rows.count)
        return x->rows.count < y->rows.count ? -1 : 1;
    return x < y ? -1 : x > y;
}

typedef VEC(const Hazard *) HazardQueue;

// Moves the hazards that examples bear out into the verdict, and gives the others.
static HazardQueue try_hazards(ThreadSearch *search, Verdict *verdict, HazardQueue queue,
                               bool is_tested)
{
    Ranges *ranges = search->trial->ranges;
    HazardQueue doubtful = {0};
    for (size_t i = 0, tried = 0; i < queue.count && !is_decided(verdict); i++) {
        const Hazard *hazard = queue.items[i];
        bool is_usual = hazard->kind == HAZARD_USUAL;
        bool can_try = tried < MAX_HAZARDS;
        if (can_try && !is_usual && hazard_is_among(ranges, hazard, &verdict->hazards))
            continue;
        HazardExamples examples = can_try ? EXAMPLES_NONE : EXAMPLES_DOUBT;
        if (can_try && (is_tested || is_usual))
            examples = hazard_try(search, hazard, &verdict->hazards);
        tried++;
        if (examples == EXAMPLES_RACE && is_usual)
            conclude(verdict, SEARCH_CERTAIN, &search->witness);
        else if (examples == EXAMPLES_DOUBT)
            vec_push(&ranges->arena, &doubtful, hazard);
        else
            vec_push(&ranges->arena, &verdict->hazards, *hazard);
    }
    return doubtful;
}

// Where one hazard of two accesses is too wide, their others are not to be trusted either.
static void drop_kin_of(Verdict *verdict, const HazardQueue *doubtful)
{
    size_t kept = 0;
    for (size_t i = 0; i < verdict->hazards.count; i++) {
        const Hazard *hazard = &verdict->hazards.items[i];
        bool is_kin = false;
        for (size_t k = 0; k < doubtful->count && !is_kin; k++) {
            const Access *const *accesses = doubtful->items[k]->rivals.accesses;
            is_kin = accesses[0] == hazard->rivals.accesses[0] &&
                     accesses[1] == hazard->rivals.accesses[1];
        }
        if (!is_kin)
            verdict->hazards.items[kept++] = *hazard;
    }
    verdict->hazards.count = kept;
}

// The widest hazards go first, since they make others needless. One that is in doubt gets a second
// try, when the launches that other accesses race in are known.
static void settle_hazards(ThreadSearch search, Verdict *verdict, bool is_tested)
{
    HazardQueue queue = {0};
    for (size_t i = 0; i < verdict->hazards.count; i++)
        vec_push(&search.trial->ranges->arena, &queue, &verdict->hazards.items[i]);
    if (queue.count == 0)
        return;
    qsort((void *)queue.items, queue.count, sizeof *queue.items, by_row_count);
    verdict->hazards = (Hazards){0};
    queue = try_hazards(&search, verdict, queue, is_tested);
    if (verdict->hazards.count > 0 && queue.count <= MAX_HAZARDS / 2)
        queue = try_hazards(&search, verdict, queue, is_tested);
    drop_kin_of(verdict, &queue);
    if (queue.count == 0 || verdict->outcome != OUTCOME_PROVED)
        return;
    const Access *const *accesses = queue.items[0]->rivals.accesses;
    bool swap = accesses[0]->inst->op == IR_LOAD;
    verdict->outcome = OUTCOME_UNKNOWN;
    verdict->accesses[0] = accesses[swap]->inst;
    verdict->accesses[1] = accesses[!swap]->inst;
}

// A pair for which the proof found no condition at all may race in every launch. Without a constant
// block, only examples can show that.
static void try_every_launch(ThreadSearch search, Verdict *verdict)
{
    for (size_t i = 0; i < verdict->unresolved.count && i < MAX_SUSPECTED_PAIRS; i++) {
        Hazard always = {HAZARD_USUAL, .rivals = verdict->unresolved.items[i]};
        if (hazard_try(&search, &always, &(Hazards){0}) == EXAMPLES_RACE) {
            conclude(verdict, SEARCH_CERTAIN, &search.witness);
            return;
        }
    }
}

static bool has_one_index_in_a_block(const ThreadSurvey *survey, const IrInst *access)
{
    Axes axes = 0;
    for (size_t axis = 0; axis < access->access.axes; axis++)
        axes |= uniformity_axes(&survey->threads, ir_access_index(access, axis));
    return !(axes & THREAD_AXES);
}

// Whether the witness updates an element that a whole block shares, or one that only the data
// brings two threads to: a count of matches, the largest so far, a histogram's bin.
static bool is_common_update(ThreadSearch search)
{
    const IrInst *const *accesses = search.witness.accesses;
    if (!accesses_are_an_update(accesses[0], accesses[1]))
        return false;
    if (has_one_index_in_a_block(search.survey, accesses[0]))
        return true;
    Map pair = threads_pair(&search, accesses[0], accesses[1]);
    search.doubted = &pair;
    search.data = (TrialValue){.is_known = false};
    return threads_sample(&search) == SEARCH_OPEN;
}

// Such an update is safe only if the data never sends two threads there, which takes a promise.
static void try_equal_data(ThreadSearch search, Verdict *verdict)
{
    static const int64_t DATA[] = {0, 1, 100, -1};
    hazard_guess_launch(&search);
    for (size_t i = 0; i < COUNT_OF(DATA) && !verdict->needs_data; i++) {
        search.data = trial_known(DATA[i]);
        if (threads_sample(&search) == SEARCH_CERTAIN && is_common_update(search)) {
            verdict->outcome = OUTCOME_SUSPECTED;
            verdict->witness = search.witness;
            verdict->needs_data = true;
        }
    }
}

void threads_settle(ThreadSearch search, Verdict *verdict, bool is_tested)
{
    if (verdict->outcome == OUTCOME_PROVED && verdict->hazards.count == 0)
        return;
    Ranges *ranges = search.trial->ranges;
    search.array = verdict->array;
    search.rivalry = verdict->rivalry;
    search.doubted = verdict->outcome == OUTCOME_TOO_LARGE ? NULL : &verdict->doubted;
    search.operands = threads_operands(&ranges->arena, ranges->shape);
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++)
        verdict->lacks_block_size |= !search.operands[LAUNCH_BLOCK + axis].is_known;

    conclude(verdict, threads_exhaust(&search), &search.witness);
    if (!is_decided(verdict))
        conclude(verdict,
                 threads_hunt(&search, verdict->unresolved.items, verdict->unresolved.count),
                 &search.witness);
    if (!is_decided(verdict) && verdict->lacks_block_size)
        try_every_launch(search, verdict);
    if (!is_decided(verdict))
        settle_hazards(search, verdict, is_tested);
    if (!is_decided(verdict) && verdict->outcome != OUTCOME_PROVED)
        try_equal_data(search, verdict);
    ranges->facts.work_limit = 0;
}
