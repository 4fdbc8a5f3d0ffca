// The race finder against a comparison of every pair of uses.
#include <criterion/criterion.h>

#include "reference/grid.h"

enum {
    THREADS = 3,
    GROUPS = 2,
    EPOCHS = 3, // in a group
    MAX_USES = 64,
};

typedef struct {
    uint64_t group, epoch, thread;
    MemoryUse use;
} ShadowEvent;

static uint64_t below(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

static bool race(ShadowEvent a, ShadowEvent b, bool is_shared)
{
    unsigned uses = 1U << a.use | 1U << b.use;
    if (!(uses & 1U << USE_WRITE) && uses != (1U << USE_READ | 1U << USE_ATOMIC))
        return false;
    return a.group != b.group ? !is_shared : a.epoch == b.epoch && a.thread != b.thread;
}

// Mostly reads, so that a history goes on for a while before its first race.
static size_t make_history(uint64_t seed, bool interleaved, ShadowEvent *events)
{
    size_t count = 0;
    for (uint64_t epoch = 0; epoch < (uint64_t)GROUPS * EPOCHS; epoch++) {
        uint64_t thread = 0;
        for (uint64_t left = below(&seed, 4); left > 0; left--) {
            thread = interleaved ? below(&seed, THREADS) : thread + below(&seed, THREADS - thread);
            MemoryUse use = below(&seed, 2) ? USE_READ : (MemoryUse)below(&seed, USE_COUNT);
            events[count++] = (ShadowEvent){epoch / EPOCHS, epoch, thread, use};
        }
    }
    return count;
}

static Clock clock_at(ShadowEvent event, bool interleaved)
{
    ShadowMark epoch = (1 + event.epoch) * THREADS * MAX_USES;
    return (Clock){
        .group = (1 + event.group * EPOCHS) * THREADS * MAX_USES,
        .epoch = epoch,
        .thread = epoch + event.thread * MAX_USES,
        .marks_per_thread = MAX_USES,
        .interleaved = interleaved,
    };
}

// Gives whether the history has a race.
static bool check_history(Arena *arena, uint64_t seed, bool interleaved, bool is_shared)
{
    ShadowEvent events[MAX_USES];
    size_t count = make_history(seed, interleaved, events);
    Shadow shadow = {.arena = arena, .locations = 1, .is_shared = is_shared};
    for (size_t k = 0; k < count; k++) {
        Clock clock = clock_at(events[k], interleaved);
        Rival rival = shadow_use(&shadow, &clock, 0, events[k].use, clock.thread + k, false);
        bool races = false;
        for (size_t earlier = 0; earlier < k; earlier++)
            races |= race(events[earlier], events[k], is_shared);
        if (races != (rival.mark != 0) ||
            (races && !race(events[rival.mark % MAX_USES], events[k], is_shared)))
            cr_assert_fail("seed %d, use %zu", (int)seed, k);
        if (races)
            return true;
    }
    return false;
}

Test(shadow, finds_exactly_the_first_race_of_a_history)
{
    int racy = 0;
    for (uint64_t seed = 0; seed < 8000; seed++) {
        Arena arena = {0};
        racy += check_history(&arena, seed, seed & 1, seed & 2);
        arena_destroy(&arena);
    }
    cr_assert(racy > 1000 && racy < 7500, "%d histories race", racy);
}

Test(shadow, tells_distant_locations_apart)
{
    Arena arena = {0};
    Shadow shadow = {.arena = &arena, .locations = (size_t)1 << 31};
    Clock first = clock_at((ShadowEvent){0}, false);
    Clock second = clock_at((ShadowEvent){.thread = 1}, false);
    shadow_use(&shadow, &first, 0, USE_WRITE, first.thread, false);
    for (size_t location = 1; location < shadow.locations; location *= 2) {
        Rival rival = shadow_use(&shadow, &second, location, USE_WRITE, second.thread, false);
        cr_assert_eq(rival.mark, 0);
    }
    Rival rival = shadow_use(&shadow, &second, 0, USE_READ, second.thread, false);
    cr_assert_eq(rival.mark, first.thread);
    arena_destroy(&arena);
}
