// Searches the table of tuning.h for choices that make one kernel faster. Its caller compiles and
// times them.
#ifndef SCHEDULE_SEARCH_H
#define SCHEDULE_SEARCH_H

#include "base/arena.h"
#include "schedule/tuning.h"

enum {
    SEARCH_PAIRS = 11 // of timings, before one candidate counts as faster than another
};

// A candidate is whatever `prepare` gives.
typedef struct {
    // Takes changes to the table, such as "stream=8,unroll=4". Gives null if they lead to a
    // schedule that has been seen before, or to one that may not be used.
    void *(*prepare)(void *context, const char *choices);
    // Runs it once. The time is infinite if that fails.
    double (*time)(void *context, void *candidate);
    bool (*has_time)(void *context); // for one more candidate
    void *context;
} SearchBench;

typedef struct {
    void *winner;        // the default, unless another is faster by more than noise
    const char *choices; // that lead to it; empty for the default
    double default_time; // this and the next are medians
    double time;
    bool is_complete; // so the search did not run out of time
} SearchWinner;

// `start` is the table that gave the default.
SearchWinner search_schedules(Arena *arena, const Tuning *start, void *the_default,
                              const SearchBench *bench);

#endif
