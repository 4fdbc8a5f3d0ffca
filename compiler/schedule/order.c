// Whether two schedules of a kernel round its floats alike. Only two things in a schedule reorder
// arithmetic: how a team or a gang splits a loop, and how a reduction's terms are spread over
// threads.
#include <string.h>

#include "schedule/schedule.h"

static bool splits_loops(const Schedule *schedule)
{
    return schedule->mapping == MAPPING_TEAMS || schedule->gang.lies_along_loops;
}

// A gang has an accumulator for each vector that a loop takes at a time.
static bool has_split_loops_of(const Schedule *a, const Schedule *b)
{
    if (a->mapping != b->mapping || a->team.members != b->team.members ||
        a->team.lies_along_loops != b->team.lies_along_loops || a->gang.lanes != b->gang.lanes ||
        a->gang.lies_along_loops != b->gang.lies_along_loops || a->loops.count != b->loops.count)
        return false;
    for (size_t k = 0; k < a->loops.count; k++) {
        const LoopSchedule *mine = &a->loops.items[k], *theirs = &b->loops.items[k];
        if (mine->is_split != theirs->is_split ||
            (mine->is_split && a->gang.lies_along_loops && mine->factor != theirs->factor))
            return false;
    }
    return true;
}

static bool has_blocks_of(const Gang *a, const Gang *b)
{
    return a->lanes == b->lanes && a->has_whole_tiles == b->has_whole_tiles &&
           a->aligns_rows == b->aligns_rows && a->block_iterations == b->block_iterations &&
           memcmp(a->granule, b->granule, sizeof a->granule) == 0 &&
           memcmp(a->order, b->order, sizeof a->order) == 0;
}

// Unrolling counts too, since terms that become neighbours are added in pairs.
static bool has_folds_of(const Schedule *a, const Schedule *b)
{
    if (a->mapping != b->mapping || memcmp(a->group, b->group, sizeof a->group) != 0 ||
        memcmp(a->tile, b->tile, sizeof a->tile) != 0 || a->is_interleaved != b->is_interleaved ||
        a->run_width != b->run_width || a->rotation != b->rotation || a->sum_tree != b->sum_tree ||
        a->gathers_by_group != b->gathers_by_group || a->spills != b->spills ||
        !has_blocks_of(&a->gang, &b->gang) || a->loops.count != b->loops.count)
        return false;
    for (size_t k = 0; k < a->loops.count; k++) {
        const LoopSchedule *mine = &a->loops.items[k], *theirs = &b->loops.items[k];
        if (mine->kind != theirs->kind || mine->factor != theirs->factor)
            return false;
    }
    for (size_t k = 0; k < a->reductions.count; k++) {
        if (a->reductions.items[k].by_subgroups != b->reductions.items[k].by_subgroups)
            return false;
    }
    return true;
}

bool schedule_rounds_alike(const gpuc_kernel_desc *kernel, const Schedule *a, const Schedule *b)
{
    if ((splits_loops(a) || splits_loops(b)) && !has_split_loops_of(a, b))
        return false;
    for (uint32_t k = 0; k < kernel->reduction_count; k++) {
        if (scalar_is_float((ScalarType)kernel->reductions[k].type))
            return has_folds_of(a, b);
    }
    return true;
}
