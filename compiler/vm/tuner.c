// A version of a kernel is searched at its first launch, on that launch's data. A candidate is
// timed only if its schedule rounds as the default's does, and its results then have the same bits.
#include "vm/tuner.h"

#include "schedule/search.h"

enum {
    // A search may take the time that is left, shared between up to so many kernels. Most need
    // less.
    MAX_SHARES = 3,
    // With time for fewer launches than this, no candidate could win both of its duels.
    FEWEST_LAUNCHES = 4 * SEARCH_PAIRS,
};

typedef struct {
    EmittedKernel emitted;
    gpuc_kernel *kernel;
} TimedKernel;

typedef struct {
    const TunerSubject *subject;
    Arena *arena;
    Trials *trials;
    Map seen;        // the words of each schedule so far
    double deadline; // for beginning on a candidate
    TunerReport *report;
} KernelSearch;

// Choosing a schedule takes far less time than applying it, and most changes do not alter it.
static bool is_new(KernelSearch *s, const char *choices)
{
    const TunerSubject *subject = s->subject;
    EmitOptions options = winners_options(s->arena, subject, choices);
    const char *words = emit_schedule_text(subject->module, subject->sources,
                                           subject->launch->kernel, &options, "");
    void **slot = map_slot_string(s->arena, &s->seen, words);
    bool was_empty = !*slot;
    *slot = s;
    return was_empty;
}

static void *prepare(void *context, const char *choices)
{
    KernelSearch *s = context;
    if (!is_new(s, choices))
        return NULL;
    TimedKernel *candidate = arena_new(s->arena, TimedKernel);
    if (!winners_emit(s->subject, choices, &candidate->emitted))
        return NULL;
    TrialOutcome outcome = trials_add(s->trials, &candidate->emitted, &candidate->kernel);
    s->report->timed += outcome == TRIAL_AGREES;
    s->report->differing += outcome == TRIAL_DIFFERS;
    return outcome == TRIAL_AGREES ? candidate : NULL;
}

static double time_candidate(void *context, void *candidate)
{
    return trials_time(((KernelSearch *)context)->trials, ((TimedKernel *)candidate)->kernel);
}

static bool has_time(void *context)
{
    return gpuc_clock() < ((KernelSearch *)context)->deadline;
}

// Runs the default twice. Gives UNTUNED_BEST if it is worth a search.
static TunerVerdict try_default(KernelSearch *s, TimedKernel *by_default)
{
    TrialOutcome outcome = TRIAL_AGREES;
    for (int run = 0; run < 2 && outcome == TRIAL_AGREES; run++) {
        if (!has_time(s))
            return UNTUNED_SLOW;
        outcome = trials_add(s->trials, &by_default->emitted, &by_default->kernel);
    }
    if (outcome != TRIAL_AGREES)
        return outcome == TRIAL_DIFFERS ? UNTUNED_VARIES : UNTUNED_FAILS;
    double start = gpuc_clock();
    s->report->default_time = trials_time(s->trials, by_default->kernel);
    s->deadline -= FEWEST_LAUNCHES * (gpuc_clock() - start);
    return has_time(s) ? UNTUNED_BEST : UNTUNED_SLOW;
}

// Leaves the winner in `best`.
static TunerVerdict search(KernelSearch *s, const char *folder, EmittedKernel *best)
{
    const TunerSubject *subject = s->subject;
    TimedKernel *by_default =
        arena_copy(s->arena, &(TimedKernel){.emitted = *best}, sizeof *by_default);
    TunerVerdict verdict = s->trials ? try_default(s, by_default) : UNTUNED_FAILS;
    if (verdict != UNTUNED_BEST)
        return verdict;
    Tuning start;
    tuning_choose(&subject->options->profile, subject->options->tuning, &start);
    is_new(s, "");
    SearchWinner result = search_schedules(s->arena, &start, by_default,
                                           &(SearchBench){prepare, time_candidate, has_time, s});
    *best = ((const TimedKernel *)result.winner)->emitted;
    s->report->choices = result.choices;
    s->report->default_time = result.default_time;
    s->report->time = result.time;
    s->report->was_cut_short = !result.is_complete;
    if (!*result.choices && !result.is_complete)
        return UNTUNED_BEST; // which says nothing against an earlier winner
    if (!winners_keep(folder, subject, result.choices, best))
        return TUNED_IN_VAIN;
    return *result.choices ? TUNED_NOW : UNTUNED_BEST;
}

static void end_trials(void *trials)
{
    trials_end(trials);
}

static void search_in_time(Tuner *tuner, const TunerSubject *subject, size_t shares,
                           TunerReport *report, EmittedKernel *best)
{
    Arena *arena = subject->module->arena;
    double start = gpuc_clock();
    KernelSearch s = {subject, arena, .deadline = start + 1e9 * tuner->seconds / (double)shares,
                      .report = report};
    if (!has_time(&s)) {
        report->verdict = UNTUNED_SLOW;
        return;
    }
    s.trials = trials_begin(subject);
    Cleanup ending = {end_trials, .object = s.trials};
    guard_defer(arena->guard, &ending);
    report->verdict = search(&s, tuner->folder, best);
    guard_release(arena->guard, &ending);
    tuner->seconds -= (gpuc_clock() - start) / 1e9;
}

EmittedKernel tuner_choose(Tuner *tuner, const TunerSubject *subject, size_t kernels_left)
{
    EmittedKernel best = *subject->by_default, recalled;
    TunerReport report = {TUNED_EARLIER, subject->launch->kernel, subject->launch->span,
                          .launch = subject->options->launch};
    if (tuner->searches) {
        search_in_time(tuner, subject, kernels_left < MAX_SHARES ? kernels_left : MAX_SHARES,
                       &report, &best);
    } else {
        report.choices = winners_recall(tuner->folder, subject, &recalled);
        if (!report.choices)
            return best;
        best = recalled;
    }
    if (tuner->report)
        tuner->report(tuner->context, &report);
    return best;
}
