#include "cli/saves.h"

#include <time.h>

#include "gpuc.h"

void saves_follow(SaveWatch *saves, const Sources *sources)
{
    arena_clear(&saves->arena);
    saves->paths = (ConsultedPaths){0};
    saves->has_changed = false;
    for (size_t i = 0; i < sources->consulted.count; i++) {
        ConsultedPath consulted = sources->consulted.items[i];
        consulted.path = arena_printf(&saves->arena, "%s", consulted.path);
        vec_push(&saves->arena, &saves->paths, consulted);
    }
}

bool saves_poll(SaveWatch *saves)
{
    double now = gpuc_clock();
    if (now - saves->polled < POLL_NANOSECONDS)
        return false;
    saves->polled = now;
    bool is_still = true;
    for (size_t i = 0; i < saves->paths.count; i++) {
        ConsultedPath *watched = &saves->paths.items[i];
        uint64_t stamp = source_stamp(watched->path);
        is_still &= stamp == watched->stamp;
        watched->stamp = stamp;
    }
    saves->has_changed |= !is_still;
    return saves->has_changed && is_still;
}

bool saves_are_pending(const SaveWatch *saves)
{
    bool has_changed = saves->has_changed;
    for (size_t i = 0; i < saves->paths.count; i++)
        has_changed |= source_stamp(saves->paths.items[i].path) != saves->paths.items[i].stamp;
    return has_changed;
}

void saves_sleep(void)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
}
