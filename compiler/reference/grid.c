// Where a thread is: in the launch's space of indices, and among the marks of shadow.c.
#include "reference/grid.h"

int64_t grid_coordinate(uint64_t number, const int64_t sizes[3], uint32_t axis)
{
    for (uint32_t inner = 0; inner < axis; inner++)
        number /= (uint64_t)sizes[inner];
    return (int64_t)(number % (uint64_t)sizes[axis]);
}

static uint64_t group_number(const Grid *grid, ThreadId id)
{
    if (grid->order.count > 0)
        return grid->order.items[id.group];
    return grid->simulation->backwards ? grid->group_count - 1 - id.group : id.group;
}

int64_t grid_thread_value(const Grid *grid, ThreadId id, ThreadValue value, uint32_t axis)
{
    const gpuc_launch_desc *launch = grid->simulation->launch;
    switch (value) {
    case THREAD_THREAD_IDX:
        return grid_coordinate(id.number, launch->block, axis);
    case THREAD_BLOCK_IDX:
        return grid_coordinate(group_number(grid, id), launch->grid, axis);
    case THREAD_GLOBAL_IDX:
        return grid_thread_value(grid, id, THREAD_BLOCK_IDX, axis) * launch->block[axis] +
               grid_thread_value(grid, id, THREAD_THREAD_IDX, axis);
    case THREAD_BLOCK_DIM:
        return launch->block[axis];
    case THREAD_GRID_DIM:
        return launch->grid[axis];
    case THREAD_WARP_SIZE:
        return grid->simulation->warp_size;
    case THREAD_WARP_ID:
        return id.number / grid->simulation->warp_size;
    case THREAD_LANE_ID:
        break;
    }
    return id.number % grid->simulation->warp_size;
}

void grid_iteration(const Grid *grid, ThreadId id, int64_t iteration[3])
{
    uint32_t axes = grid->kernel->axes;
    if (axes == 0) {
        for (uint32_t axis = 0; axis < 3; axis++)
            iteration[axis] = grid_thread_value(grid, id, THREAD_GLOBAL_IDX, axis);
        return;
    }
    // The first variable is outermost.
    const gpuc_launch_desc *launch = grid->simulation->launch;
    uint64_t number = group_number(grid, id);
    iteration[1] = iteration[2] = 0;
    for (uint32_t axis = axes - 1; axis > 0; axis--) {
        uint64_t extent = (uint64_t)(launch->end[axis] - launch->start[axis]);
        iteration[axis] = launch->start[axis] + (int64_t)(number % extent);
        number /= extent;
    }
    iteration[0] = launch->start[0] + (int64_t)number;
}

// Nothing uses the range that begins at zero. Marks outlast any launch that a user would wait for.
static uint64_t marks_per_epoch(const Grid *grid)
{
    return grid->clock.marks_per_thread * grid->group_threads;
}

void grid_begin_epoch(Grid *grid)
{
    grid->clock.epoch += marks_per_epoch(grid);
}

void grid_begin_group(Grid *grid)
{
    grid_begin_epoch(grid);
    grid->clock.group = grid->clock.epoch;
    grid->groups_begun++;
    if (grid->code->has_barriers)
        vec_push(&grid->arena, &grid->group_marks, grid->clock.group);
}

void grid_switch_to(Grid *grid, const Thread *thread)
{
    grid->clock.thread = grid->clock.epoch + thread->number * grid->clock.marks_per_thread;
}

ShadowMark grid_mark(const Grid *grid, const Thread *thread)
{
    return grid->clock.thread + (ShadowMark)(thread->step.at - grid->code->instructions.items);
}

ThreadId grid_mark_thread(const Grid *grid, ShadowMark mark)
{
    ThreadId id = {
        .group = mark / marks_per_epoch(grid) - 1,
        .number = (uint32_t)(mark / grid->clock.marks_per_thread % grid->group_threads),
    };
    if (grid->code->has_barriers) {
        id.group = grid->group_marks.count - 1;
        while (grid->group_marks.items[id.group] > mark)
            id.group--;
    }
    return id;
}

const IrInst *grid_mark_source(const Grid *grid, ShadowMark mark)
{
    return grid->code->instructions.items[mark % grid->clock.marks_per_thread].source;
}
