// Finds races by remembering, for each number in an array, who has used it during this launch.
//
// Groups run one after another, and barriers cut a group's run into epochs. Two uses are ordered if
// one thread makes both, or if they lie in different epochs of one group. So of each kind of use it
// is enough to keep the oldest that is not ordered before the latest: if a future use races with
// any, it races with that one. The threads of an epoch are interleaved at warp operations and at
// the end of each trip of a loop that has a barrier. Then the oldest may be the future user's own,
// so a second one is kept.
#include "reference/grid.h"

// A table lists folders of pages of marks.
enum {
    PAGE_MARKS = 1024,
    FOLDER_PAGES = 1024,
    FOLDER_MARKS = FOLDER_PAGES * PAGE_MARKS,
};

static ShadowMark look_up(ShadowMark **const *table, size_t location)
{
    ShadowMark *const *folder = table ? table[location / FOLDER_MARKS] : NULL;
    const ShadowMark *page = folder ? folder[location / PAGE_MARKS % FOLDER_PAGES] : NULL;
    return page ? page[location % PAGE_MARKS] : 0;
}

static ShadowMark *slot_of(Shadow *shadow, ShadowMark ****table, size_t location)
{
    if (!*table)
        *table = arena_array(shadow->arena, ShadowMark **, shadow->locations / FOLDER_MARKS + 1);
    ShadowMark ***folder = &(*table)[location / FOLDER_MARKS];
    if (!*folder)
        *folder = arena_array(shadow->arena, ShadowMark *, FOLDER_PAGES);
    ShadowMark **page = &(*folder)[location / PAGE_MARKS % FOLDER_PAGES];
    if (!*page)
        *page = arena_array(shadow->arena, ShadowMark, PAGE_MARKS);
    return &(*page)[location % PAGE_MARKS];
}

static bool is_unordered(const Shadow *shadow, const Clock *clock, ShadowMark mark)
{
    if (mark < clock->group)
        return mark != 0 && !shadow->is_shared;
    return mark >= clock->epoch && mark - clock->thread >= clock->marks_per_thread;
}

static bool can_overlap(MemoryUse use, MemoryUse other, bool changes_nothing)
{
    if (use == USE_WRITE || other == USE_WRITE)
        return use == other && changes_nothing;
    return use == other || use == USE_ATOMIC_READ || other == USE_ATOMIC_READ;
}

Rival shadow_use(Shadow *shadow, const Clock *clock, size_t location, MemoryUse use,
                 ShadowMark mark, bool changes_nothing)
{
    size_t ranks = clock->interleaved ? 2 : 1;
    for (MemoryUse other = 0; other < USE_COUNT; other++) {
        if (can_overlap(use, other, changes_nothing))
            continue;
        for (size_t rank = 0; rank < ranks; rank++) {
            ShadowMark earlier = look_up(shadow->tables[other][rank], location);
            if (is_unordered(shadow, clock, earlier))
                return (Rival){earlier, other};
        }
    }
    if (use == USE_WRITE && clock->allows_equal_writes) {
        ShadowMark replaced = look_up(shadow->overwritten, location);
        if (is_unordered(shadow, clock, replaced))
            return (Rival){replaced, USE_WRITE};
        ShadowMark latest = look_up(shadow->tables[USE_WRITE][0], location);
        if (latest && !changes_nothing)
            *slot_of(shadow, &shadow->overwritten, location) = latest;
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        ShadowMark *slot = slot_of(shadow, &shadow->tables[use][rank], location);
        if (!is_unordered(shadow, clock, *slot)) {
            *slot = mark;
            break;
        }
    }
    return (Rival){0};
}
