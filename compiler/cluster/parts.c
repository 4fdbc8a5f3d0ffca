// The parts of a launch with reductions, as the device cuts it when it runs it alone. Ranks take
// runs of those very parts, and so leave the very same partial records.
#include "cluster/partition.h"

#include "core/sizes.h"

static uint64_t length_of(IterationBox box, size_t axis)
{
    return (uint64_t)(box.end[axis] - box.start[axis]);
}

static uint64_t volume_of(IterationBox box)
{
    return length_of(box, 0) * length_of(box, 1) * length_of(box, 2);
}

// False past the last.
static bool find_tile(const SharedLaunch *launch, uint64_t number, IterationBox *tile)
{
    for (size_t k = 0; k < MAX_FORALL_AXES; k++) {
        size_t axis = launch->cuts.tile_order[k];
        uint64_t side = launch->cuts.tile[axis], length = length_of(launch->box, axis);
        uint64_t tiles = divide_up(length, side), offset = number % tiles * side;
        number /= tiles;
        tile->start[axis] = launch->box.start[axis] + (int64_t)offset;
        tile->end[axis] = tile->start[axis] + (int64_t)smaller(side, length - offset);
    }
    return number == 0;
}

uint64_t parts_count(const SharedLaunch *launch)
{
    uint64_t count = 0;
    IterationBox tile;
    for (uint64_t number = 0; find_tile(launch, number, &tile); number++)
        count += divide_up(volume_of(tile), launch->cuts.part_iterations);
    return count;
}

// Extends `a` if `b` continues it along one axis.
static bool absorb(IterationBox *a, IterationBox b)
{
    size_t differing = 0, along = 0;
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        if (a->start[axis] != b.start[axis] || a->end[axis] != b.end[axis]) {
            differing++;
            along = axis;
        }
    }
    if (differing != 1 || a->end[along] != b.start[along])
        return false;
    a->end[along] = b.end[along];
    return true;
}

static void add_box(Arena *arena, IterationBoxes *boxes, IterationBox box)
{
    while (boxes->count > 0 && absorb(&vec_last(boxes), box))
        box = vec_pop(boxes);
    vec_push(arena, boxes, box);
}

// A run of a tile's iterations is at most five boxes: the rest of a row and of a plane, whole
// planes, and the start of a plane and of a row.
static void add_run(const SharedLaunch *launch, IterationBoxes *boxes, IterationBox tile,
                    uint64_t first, uint64_t end)
{
    while (first < end) {
        IterationBox box;
        uint64_t stride = 1, taken = 1;
        for (size_t k = 0; k < MAX_FORALL_AXES; k++) {
            size_t axis = launch->emitted->axis_order[k];
            uint64_t length = length_of(tile, axis), offset = first / stride % length;
            uint64_t count = smaller(taken == stride ? (end - first) / stride : 1, length - offset);
            box.start[axis] = tile.start[axis] + (int64_t)offset;
            box.end[axis] = box.start[axis] + (int64_t)larger(count, 1);
            taken *= larger(count, 1);
            stride *= length;
        }
        add_box(launch->arena, boxes, box);
        first += taken;
    }
}

IterationBoxes *parts_locate(const SharedLaunch *launch, const RankShare *shares)
{
    IterationBoxes *boxes = arena_array(launch->arena, IterationBoxes, launch->rank_count);
    uint64_t size = launch->cuts.part_iterations, part = 0;
    uint32_t rank = 0;
    IterationBox tile;
    for (uint64_t number = 0; find_tile(launch, number, &tile); number++) {
        uint64_t volume = volume_of(tile), first = part, end = part + divide_up(volume, size);
        while (part < end) {
            while (shares[rank].end_part <= part)
                rank++;
            uint64_t next = smaller(shares[rank].end_part, end);
            add_run(launch, &boxes[rank], tile, (part - first) * size,
                    smaller((next - first) * size, volume));
            part = next;
        }
    }
    return boxes;
}
