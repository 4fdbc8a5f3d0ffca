// Finds the launch shapes that are known at compile time.
#include "passes/passes.h"

#include <string.h>

#include "analysis/cost.h"

// Whether the launch's shape is constant and not empty.
static bool launch_extent(const IrInst *launch, uint32_t extent[MAX_FORALL_AXES])
{
    size_t axes = launch->kernel->axes;
    for (size_t axis = 0; axis < (axes > 0 ? axes : MAX_FORALL_AXES); axis++) {
        const IrValue *start = axes > 0 ? ir_operand(launch, 2 * axis) : NULL;
        const IrValue *end = ir_operand(launch, axes > 0 ? 2 * axis + 1 : MAX_FORALL_AXES + axis);
        if ((start && !start->is_constant) || !end->is_constant)
            return false;
        int64_t count;
        if (__builtin_sub_overflow(end->constant.i, start ? start->constant.i : 0, &count) ||
            count <= 0 || count > INT32_MAX)
            return false;
        extent[axis] = (uint32_t)count;
    }
    return true;
}

// Zero unless the grid and the block are constants.
static uint64_t count_threads(const IrInst *launch)
{
    uint64_t threads = 1;
    for (size_t k = 0; k < ir_launch_arguments(launch); k++) {
        const IrValue *count = ir_operand(launch, k);
        threads = cost_product(threads, count->is_constant ? count->constant.u : 0);
    }
    return threads;
}

static void note_threads(const IrInst *launch, bool is_first)
{
    uint64_t *most = &launch->kernel->most_threads, threads = count_threads(launch);
    if (is_first || threads == 0 || (*most != 0 && threads > *most))
        *most = threads;
}

void pass_find_extents(IrModule *module)
{
    bool *launched = arena_array(module->arena, bool, module->kernels.count);
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op != IR_FORALL && inst->op != IR_LAUNCH)
            continue;
        IrKernel *kernel = inst->kernel;
        uint32_t extent[MAX_FORALL_AXES] = {0};
        if (!launch_extent(inst, extent) ||
            (launched[kernel->id] && memcmp(extent, kernel->extent, sizeof extent) != 0))
            memset(extent, 0, sizeof extent);
        for (size_t axis = 0; axis < kernel->axes; axis++) {
            const IrValue *start = ir_operand(inst, 2 * axis);
            int64_t first = start->is_constant ? start->constant.i : 0;
            kernel->starts_differ |= launched[kernel->id] && first != kernel->start[axis];
            kernel->start[axis] = first;
        }
        memcpy(kernel->extent, extent, sizeof extent);
        if (kernel->axes == 0)
            note_threads(inst, !launched[kernel->id]);
        launched[kernel->id] = true;
    }
}
