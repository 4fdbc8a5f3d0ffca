// Cuts a launch into blocks.
#include "cpu/device.h"

enum {
    MAX_BLOCK_ITERATIONS = 1 << 24 // a partial count of small steps then fits its word
};

static uint64_t saturating_product(const uint64_t factors[3])
{
    uint64_t product = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (__builtin_mul_overflow(product, factors[axis], &product))
            return UINT64_MAX;
    }
    return product;
}

// The blocks along an axis are as nearly equal as whole granules allow. Cores come in pairs, so
// there is an even number.
static void grow(Blocks *blocks, unsigned axis, uint64_t wanted)
{
    uint64_t granule = blocks->block[axis];
    uint64_t granules = divide_up(blocks->size[axis], granule);
    uint64_t each = divide_up(wanted, saturating_product(blocks->block));
    uint64_t pieces = granules / larger(each, 1);
    each = divide_up(granules, larger(pieces - pieces % 2, 1));
    blocks->block[axis] = smaller(each * granule, blocks->size[axis]);
}

Blocks blocks_plan(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const CpuKernel *code = ((const CpuProgram *)kernel->state)->code;
    Tiling whole = tiling_start(kernel->desc, launch);
    Blocks blocks = {.order = code->order};
    uint64_t wanted = code->block_iterations;
    for (int axis = 0; axis < 3; axis++) {
        blocks.start[axis] = whole.start[axis];
        blocks.size[axis] = whole.size[axis];
        blocks.block[axis] = smaller(code->granule[axis], whole.size[axis]);
        if (kernel->desc->axes == 0)
            wanted = divide_up(wanted, (uint64_t)launch->block[axis]);
    }
    wanted = larger(wanted, saturating_product(whole.size) / MAX_BLOCKS_AT_ONCE);
    for (int k = 0; k < 3; k++) {
        unsigned axis = code->order[k];
        grow(&blocks, axis, smaller(wanted, MAX_BLOCK_ITERATIONS));
        blocks.grid[axis] = divide_up(blocks.size[axis], blocks.block[axis]);
    }
    blocks.count = saturating_product(blocks.grid);
    return blocks;
}

LaunchCuts blocks_find_cuts(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const CpuKernel *code = ((const CpuProgram *)kernel->state)->code;
    Blocks blocks = blocks_plan(kernel, launch);
    LaunchCuts cuts = {.part_iterations = saturating_product(blocks.block)};
    for (int axis = 0; axis < 3; axis++) {
        cuts.tile[axis] =
            kernel->desc->reduction_count > 0 ? blocks.block[axis] : code->granule[axis];
        cuts.tile_order[axis] = code->order[axis];
    }
    return cuts;
}

void blocks_locate(const Blocks *blocks, uint64_t number, int first[3], unsigned count[3])
{
    for (int k = 0; k < 3; k++) {
        unsigned axis = blocks->order[k];
        uint64_t offset = number % blocks->grid[axis] * blocks->block[axis];
        number /= blocks->grid[axis];
        first[axis] = (int)(blocks->start[axis] + (int64_t)offset);
        count[axis] = (unsigned)smaller(blocks->block[axis], blocks->size[axis] - offset);
    }
}
