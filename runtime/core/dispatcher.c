// Cuts a launch into dispatches. A grid beyond the device's group counts is cut into tiles, and the
// parameter header tells each dispatch where it lies.
#include "core/dispatcher.h"

#include <inttypes.h>
#include <string.h>

#include "core/field.h"

enum {
    MAX_SPILLED_BYTES = 32 << 20 // for one dispatch, unless one group needs more
};

void dispatcher_write_parameters(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch,
                                 const gpuc_parameter_header *header, char *block)
{
    memset(block, 0, desc->parameter_bytes);
    memcpy(block, header, sizeof *header);
    for (uint32_t i = 0; i < desc->parameter_count; i++)
        field_store(field_carrier(desc->parameters[i].type), block + desc->parameters[i].offset,
                    launch->parameters[i]);
}

// ---- Tiles -------------------------------------------------------------------------------------

Tiling tiling_start(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch)
{
    uint32_t axes = desc->axes;
    Tiling tiling = {0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (axis < axes) {
            tiling.start[axis] = launch->start[axis];
            tiling.size[axis] = (uint64_t)(launch->end[axis] - launch->start[axis]);
        } else {
            tiling.size[axis] = axes == 0 ? (uint64_t)launch->grid[axis] : 1;
        }
    }
    return tiling;
}

bool tiling_next(Tiling *tiling, gpuc_parameter_header *header)
{
    if (tiling->done[2] >= tiling->size[2])
        return false;
    for (int axis = 0; axis < 3; axis++) {
        header->first[axis] = (int32_t)(tiling->start[axis] + (int64_t)tiling->done[axis]);
        header->count[axis] =
            (uint32_t)smaller(tiling->tile[axis], tiling->size[axis] - tiling->done[axis]);
    }
    for (int axis = 0; axis < 3; axis++) {
        tiling->done[axis] += tiling->tile[axis];
        if (axis == 2 || tiling->done[axis] < tiling->size[axis])
            break;
        tiling->done[axis] = 0;
    }
    return true;
}

static uint64_t spilled_by_group(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    uint64_t bytes = sizeof(uint32_t) * kernel->spilled_words;
    for (int axis = 0; axis < 3; axis++)
        bytes *= desc->axes > 0 ? desc->group_size[axis] : (uint64_t)launch->block[axis];
    return bytes;
}

uint64_t dispatcher_max_groups(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    if (kernel->spilled_words == 0)
        return UINT64_MAX;
    const gpuc_kernel_desc *desc = kernel->desc;
    const gpuc_profile *profile = &kernel->device->info.profile;
    uint64_t bytes = smaller(MAX_SPILLED_BYTES, profile->max_buffer_bytes);
    uint64_t room = larger(bytes / spilled_by_group(kernel, launch), 1), groups = 1;
    Tiling tiling = tiling_start(desc, launch);
    for (int axis = 0; axis < 3; axis++) {
        bool has_span = desc->axes > 0 && desc->reduction_count == 0;
        groups *= divide_up(tiling.size[axis], has_span ? gpuc_group_span(desc, axis) : 1);
        room = smaller(room, profile->max_group_count[axis]);
        groups = smaller(groups, room);
    }
    return groups;
}

size_t dispatcher_spilled_bytes(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    return dispatcher_max_groups(kernel, launch) * spilled_by_group(kernel, launch);
}

gpuc_status dispatcher_cover_grid(const Dispatcher *dispatcher)
{
    const gpuc_kernel_desc *desc = dispatcher->kernel->desc;
    bool is_forall = desc->axes > 0;
    uint32_t per_group[3];
    const uint32_t *max_groups = dispatcher->kernel->device->info.profile.max_group_count;
    Tiling tiling = tiling_start(desc, dispatcher->launch);
    uint64_t room = dispatcher_max_groups(dispatcher->kernel, dispatcher->launch);
    for (int axis = 0; axis < 3; axis++) {
        per_group[axis] = is_forall ? gpuc_group_span(desc, axis) : 1;
        uint64_t groups = smaller(smaller(max_groups[axis], MAX_TILE / per_group[axis]), room);
        tiling.tile[axis] = groups * per_group[axis];
        room /= smaller(groups, divide_up(tiling.size[axis], per_group[axis]));
    }

    gpuc_status status = GPUC_OK;
    gpuc_parameter_header header = {.two = 2};
    while (status == GPUC_OK && tiling_next(&tiling, &header)) {
        uint32_t groups[3];
        for (int axis = 0; axis < 3; axis++) {
            groups[axis] = (uint32_t)divide_up(header.count[axis], per_group[axis]);
            if (!is_forall)
                header.count[axis] = (uint32_t)tiling.size[axis];
        }
        status = dispatcher->dispatch(dispatcher->context, &header, groups);
    }
    return status;
}

LaunchCuts dispatcher_find_cuts(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    if (desc->reduction_count > 0)
        return reduce_find_cuts(kernel, launch);
    return (LaunchCuts){
        .tile = {gpuc_group_span(desc, 0), gpuc_group_span(desc, 1), gpuc_group_span(desc, 2)}};
}

// ---- Limits ------------------------------------------------------------------------------------

gpuc_status dispatcher_check_limits(gpuc_kernel *kernel, const Demand *demands, size_t count)
{
    for (const Demand *demand = demands; demand < demands + count; demand++) {
        if (demand->wanted > demand->limit)
            return device_fail(kernel->device, GPUC_LIMIT_EXCEEDED,
                               "kernel `%s` needs %" PRIu64 " %s, but %s allows %" PRIu64 " (%s)",
                               kernel->desc->name, demand->wanted, demand->unit,
                               kernel->device->info.name, demand->limit, demand->name);
    }
    return GPUC_OK;
}

gpuc_status dispatcher_check_group(gpuc_kernel *kernel, const uint64_t size[3])
{
    const gpuc_profile *profile = &kernel->device->info.profile;
    const char *axis_limit = "maxComputeWorkGroupSize";
    const Demand demands[] = {
        {size[0], profile->max_group_size[0], "threads in a block along x", axis_limit},
        {size[1], profile->max_group_size[1], "threads in a block along y", axis_limit},
        {size[2], profile->max_group_size[2], "threads in a block along z", axis_limit},
        {size[0] * size[1] * size[2], profile->max_group_invocations, "threads in a block",
         "maxComputeWorkGroupInvocations"},
    };
    return dispatcher_check_limits(kernel, demands, sizeof demands / sizeof *demands);
}
