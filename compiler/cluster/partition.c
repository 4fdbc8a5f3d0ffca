#include "cluster/partition.h"

#include <math.h>

#include "analysis/poly.h"
#include "core/dispatcher.h"

enum {
    GAP_BYTES = 1024,      // a gap of this size costs less than another message
    TILES_FOR_A_RANK = 64, // with fewer, whole ones are too coarse a unit
};

// ---- From shares to a partition ----------------------------------------------------------------

static IntervalSet within_buffer(Arena *arena, IntervalSet elements, const gpuc_buffer *buffer)
{
    return intervals_tidy(arena,
                          intervals_within(arena, elements, (Interval){0, (Wide)buffer->count - 1}),
                          GAP_BYTES / buffer->layout.stride, MAX_SET_INTERVALS);
}

// Elements in a closed gap count as written, so a rank must hold them too, as it does any that it
// only may write.
static void find_footprints(const SharedLaunch *launch, RankShare *share, IterationBoxes boxes)
{
    Arena *arena = launch->arena;
    share->footprints = arena_array(arena, BufferFootprint, launch->desc->buffer_count);
    for (size_t k = 0; k < boxes.count; k++) {
        share->iterations += box_iterations(boxes.items[k]);
        footprint_add(arena, &launch->numbers, boxes.items[k], share->footprints);
    }
    for (size_t k = 0; k < launch->desc->buffer_count; k++) {
        BufferFootprint *f = &share->footprints[k];
        if (f->written.count > 0 && launch->nature->merges[k].rule == MERGE_CARRY)
            f->written = intervals_between(arena, 0, WIDE_INFINITY);
        f->written = within_buffer(arena, f->written, launch->buffers[k]);
        f->touched = intervals_union(arena, f->written,
                                     within_buffer(arena, f->touched, launch->buffers[k]));
    }
}

static void settle_writes(const SharedLaunch *launch, Partition *p, size_t buffer, double *received)
{
    for (uint32_t rank = 0; rank < launch->rank_count; rank++) {
        IntervalSet written = p->shares[rank].footprints[buffer].written;
        Transfers contested = {0};
        Transfer model = launch->nature->merges[buffer];
        model.to = rank;
        ownership_list(launch->arena, &p->written[buffer], written, model, &contested);
        for (Transfer *t = contested.items; t < contested.items + contested.count; t++) {
            t->to = t->from;
            t->from = rank;
            vec_push(launch->arena, &p->merges[buffer], *t);
            received[t->to] += (double)t->count * launch->buffers[buffer]->layout.stride;
        }
        ownership_claim(launch->arena, &p->written[buffer], written, rank);
    }
}

static Partition complete(const SharedLaunch *launch, RankShare *shares)
{
    Arena *arena = launch->arena;
    const gpuc_kernel_desc *desc = launch->desc;
    IterationBoxes *boxes = desc->reduction_count > 0 ? parts_locate(launch, shares) : NULL;
    Partition p = {shares, arena_array(arena, Ownership, desc->buffer_count),
                   .merges = arena_array(arena, Transfers, desc->buffer_count)};
    for (uint32_t rank = 0; rank < launch->rank_count; rank++) {
        RankShare *share = &shares[rank];
        find_footprints(launch, share,
                        boxes ? boxes[rank]
                              : (IterationBoxes){&share->box, box_iterations(share->box) > 0, 1});
        p.largest_share = fmax(p.largest_share, share->iterations / box_iterations(launch->box));
    }
    double *received = arena_array(arena, double, launch->rank_count);
    for (size_t k = 0; k < desc->buffer_count; k++)
        settle_writes(launch, &p, k, received);
    for (uint32_t rank = 0; rank < launch->rank_count; rank++)
        p.later_bytes = fmax(p.later_bytes, received[rank]);
    if (boxes)
        p.later_bytes +=
            (double)shares[launch->rank_count - 1].end_part * (double)reduce_group_bytes(desc);
    return p;
}

// ---- Shares ------------------------------------------------------------------------------------

// Where a rank's share of so many things begins, if the first `workers` ranks share them.
static uint64_t boundary(uint64_t count, uint32_t rank, uint32_t workers)
{
    return (uint64_t)(((Wide)count * smaller(rank, workers) + workers / 2) / workers);
}

static Partition by_parts(const SharedLaunch *launch, uint32_t workers)
{
    RankShare *shares = arena_array(launch->arena, RankShare, launch->rank_count);
    uint64_t parts = parts_count(launch);
    for (uint32_t rank = 0; rank < launch->rank_count; rank++) {
        shares[rank].first_part = boundary(parts, rank, workers);
        shares[rank].end_part = boundary(parts, rank + 1, workers);
    }
    return complete(launch, shares);
}

// The device's own tiles suit it best. But a loop of a few, such as one over the rim of a grid,
// would then be cut far from where its neighbours are. A finer cut must leave each iteration the
// same code, and keep what the schedule knows of the number of iterations.
static uint64_t unit_of_cuts(const SharedLaunch *launch, size_t place, uint64_t length)
{
    const Schedule *schedule = &launch->emitted->schedule;
    uint64_t tile = launch->cuts.tile[launch->emitted->axis_order[place]];
    if (length / launch->rank_count / tile >= TILES_FOR_A_RANK)
        return tile;
    int64_t unit = (int64_t)schedule->group[place] * schedule->tile[place];
    if (schedule->tile[place] == 1)
        unit = greatest_common_divisor(unit, schedule->count_divisor[place]);
    return (uint64_t)greatest_common_divisor(unit, (int64_t)tile);
}

// `place` is the axis's number in the schedule.
static Partition along_axis(const SharedLaunch *launch, size_t place)
{
    RankShare *shares = arena_array(launch->arena, RankShare, launch->rank_count);
    size_t axis = launch->emitted->axis_order[place];
    int64_t start = launch->box.start[axis];
    uint64_t length = (uint64_t)(launch->box.end[axis] - start);
    uint64_t side = unit_of_cuts(launch, place, length);
    uint64_t tiles = divide_up(length, side), done = 0;
    for (uint32_t rank = 0; rank < launch->rank_count; rank++) {
        IterationBox *box = &shares[rank].box;
        *box = launch->box;
        box->start[axis] = start + (int64_t)done;
        done = smaller(boundary(tiles, rank + 1, launch->rank_count) * side, length);
        box->end[axis] = start + (int64_t)done;
    }
    return complete(launch, shares);
}

Partition partition_alone(const SharedLaunch *launch)
{
    if (launch->desc->reduction_count > 0)
        return by_parts(launch, 1);
    RankShare *shares = arena_array(launch->arena, RankShare, launch->rank_count);
    shares[0].box = launch->box;
    return complete(launch, shares);
}

size_t partition_count_splits(const SharedLaunch *launch)
{
    return launch->desc->reduction_count > 0 ? 1 : launch->desc->axes;
}

Partition partition_split(const SharedLaunch *launch, size_t way)
{
    return launch->desc->reduction_count > 0 ? by_parts(launch, launch->rank_count)
                                             : along_axis(launch, launch->desc->axes - 1 - way);
}
