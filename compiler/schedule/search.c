// Coordinate descent: each number of TUNING_SEARCH is doubled and halved in turn, and a change
// stays if it wins a duel. Of many candidates one is bound to be lucky, so the last holder must
// then win a duel of its own against the default.
#include "schedule/search.h"

#include <stddef.h>
#include <stdlib.h>

#include "base/text.h"

enum {
    MAX_PASSES = 3,
    MAX_DEFEATS = 2, // in a row, before a number is moved no further in that direction
    // Equal candidates lose no more than this of SEARCH_PAIRS in 6 duels of 1,000.
    MAX_LOST_PAIRS = 1,
};

static const double LEAST_GAIN = 0.05;

typedef struct {
    const char *name;
    size_t offset; // in a Tuning
    uint32_t least;
    uint32_t most;
} Knob;

static const Knob KNOBS[] = {
#define X(name, least, most) {#name, offsetof(Tuning, name), least, most},
    TUNING_SEARCH(X)
#undef X
};

static uint32_t *number_of(Tuning *tuning, const Knob *knob)
{
    return (uint32_t *)(void *)((char *)tuning + knob->offset);
}

// ---- Duels -------------------------------------------------------------------------------------

typedef struct {
    bool is_won;
    double times[2]; // the holder's and the challenger's
} Duel;

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

// The two take turns to go first, so that a clock that drifts favours neither.
static Duel duel(const SearchBench *bench, void *holder, void *challenger)
{
    void *const candidates[] = {holder, challenger};
    double times[2][SEARCH_PAIRS];
    size_t pairs = 0, lost = 0;
    for (; pairs < SEARCH_PAIRS && lost <= MAX_LOST_PAIRS; pairs++) {
        for (size_t turn = 0; turn < 2; turn++) {
            size_t side = turn ^ (pairs & 1);
            times[side][pairs] = bench->time(bench->context, candidates[side]);
        }
        lost += times[1][pairs] >= times[0][pairs];
    }
    Duel result;
    for (size_t side = 0; side < 2; side++) {
        qsort(times[side], pairs, sizeof(double), compare_times);
        result.times[side] = times[side][(pairs - 1) / 2];
    }
    result.is_won = lost <= MAX_LOST_PAIRS && result.times[1] <= (1 - LEAST_GAIN) * result.times[0];
    return result;
}

// ---- The descent -------------------------------------------------------------------------------

typedef struct {
    Arena *arena;
    const SearchBench *bench;
    Tuning start;
    Tuning best;
    SearchWinner result;
} Descent;

static const char *describe_changes(Descent *d, Tuning *tuning)
{
    Text text = {0};
    for (const Knob *knob = KNOBS; knob < KNOBS + COUNT_OF(KNOBS); knob++) {
        if (*number_of(tuning, knob) != *number_of(&d->start, knob))
            text_printf(d->arena, &text, "%s%s=%u", text.count > 0 ? "," : "", knob->name,
                        *number_of(tuning, knob));
    }
    return text_string(&text);
}

// False past the end of its range.
static bool turn(const Knob *knob, uint32_t *number, bool is_upwards)
{
    uint64_t next = !is_upwards ? *number / 2 : *number > 0 ? 2 * (uint64_t)*number : 1;
    bool is_inside = next != *number && (is_upwards ? next <= knob->most : next >= knob->least);
    *number = (uint32_t)next;
    return is_inside;
}

// Gives whether it has found a better number.
static bool move_along(Descent *d, const Knob *knob, bool is_upwards)
{
    const SearchBench *bench = d->bench;
    SearchWinner *result = &d->result;
    Tuning tuning = d->best;
    bool has_improved = false;
    for (int defeats = 0;
         defeats < MAX_DEFEATS && turn(knob, number_of(&tuning, knob), is_upwards);) {
        result->is_complete = result->is_complete && bench->has_time(bench->context);
        if (!result->is_complete)
            break;
        const char *choices = describe_changes(d, &tuning);
        void *candidate = bench->prepare(bench->context, choices);
        if (!candidate)
            continue;
        if (!duel(bench, result->winner, candidate).is_won) {
            defeats++;
            continue;
        }
        d->best = tuning;
        result->winner = candidate;
        result->choices = choices;
        has_improved = true;
        defeats = 0;
    }
    return has_improved;
}

SearchWinner search_schedules(Arena *arena, const Tuning *start, void *the_default,
                              const SearchBench *bench)
{
    Descent d = {arena, bench, *start, *start, {the_default, "", .is_complete = true}};
    bool has_improved = true;
    for (int pass = 0; has_improved && pass < MAX_PASSES; pass++) {
        has_improved = false;
        for (const Knob *knob = KNOBS; knob < KNOBS + COUNT_OF(KNOBS); knob++)
            has_improved |= move_along(&d, knob, true) || move_along(&d, knob, false);
    }
    Duel last = duel(bench, the_default, d.result.winner);
    bool is_won = last.is_won && d.result.winner != the_default;
    return (SearchWinner){is_won ? d.result.winner : the_default, is_won ? d.result.choices : "",
                          last.times[0], last.times[is_won], d.result.is_complete};
}
