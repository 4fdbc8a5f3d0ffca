// Records dispatches. A grid beyond the device's group counts is cut into tiles, and the parameter
// header tells each dispatch where it lies.
#include "vulkan/dispatch.h"

#include <string.h>

#include "core/field.h"

// ---- One dispatch ------------------------------------------------------------------------------

static void write_parameters(const LaunchJob *job, const gpuc_parameter_header *header, char *block)
{
    const gpuc_kernel_desc *desc = job->kernel->desc;
    memset(block, 0, desc->parameter_bytes);
    memcpy(block, header, sizeof *header);
    for (uint32_t i = 0; i < desc->parameter_count; i++)
        field_store(field_carrier(desc->parameters[i].type), block + desc->parameters[i].offset,
                    job->launch->parameters[i]);
    for (size_t i = 0; desc->address_offset && i < desc->buffer_count; i++) {
        const Resource *resource = job->launch->buffers[i]->state;
        memcpy(block + desc->address_offset + i * sizeof resource->address, &resource->address,
               sizeof resource->address);
    }
}

size_t dispatch_list_uses(const LaunchJob *job, ResourceUse uses[MAX_KERNEL_BUFFERS])
{
    const gpuc_kernel_desc *desc = job->kernel->desc;
    size_t count = 0;
    for (; count < desc->buffer_count; count++)
        uses[count] =
            (ResourceUse){job->launch->buffers[count]->state, desc->buffers[count].written};
    if (job->trace)
        uses[count++] = (ResourceUse){job->trace, true};
    if (job->partials)
        uses[count++] = (ResourceUse){job->partials, true};
    return count;
}

gpuc_status dispatch_bind(const LaunchJob *job, const gpuc_parameter_header *header,
                          DispatchSpace space)
{
    Gpu *gpu = job->gpu;
    const gpuc_kernel_desc *desc = job->kernel->desc;
    VulkanProgram *program = job->kernel->state;
    ResourceUse uses[MAX_KERNEL_BUFFERS];
    VkDescriptorBufferInfo ranges[MAX_KERNEL_BUFFERS + 1], *range = ranges,
                                                           own = space.memory.range;
    for (size_t i = 0, count = dispatch_list_uses(job, uses); i < count; i++)
        *range++ = resource_range(gpu, uses[i].resource);
    memset(space.memory.mapped, 0, sizeof(gpuc_fault_record));
    if (desc->site_count > 0)
        *range++ = (VkDescriptorBufferInfo){own.buffer, own.offset, sizeof(gpuc_fault_record)};

    char pushed[GPUC_MAX_PUSH_BYTES];
    if (program_pushes_parameters(desc)) {
        write_parameters(job, header, pushed);
        gpu->vk.CmdPushConstants(space.commands, program->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                 desc->parameter_bytes, pushed);
    } else {
        write_parameters(job, header, (char *)space.memory.mapped + SCRATCH_ALIGNMENT);
        *range = (VkDescriptorBufferInfo){own.buffer, own.offset + SCRATCH_ALIGNMENT,
                                          own.range - SCRATCH_ALIGNMENT};
    }
    VkResult result = descriptors_write(gpu, program->family, space.pool, ranges, space.set);
    if (result == VK_SUCCESS)
        gpu->vk.CmdBindDescriptorSets(space.commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                      program->layout, 0, 1, space.set, 0, NULL);
    return api_check(gpu->owner, result, "bind a kernel's buffers");
}

gpuc_status dispatch_record(const LaunchJob *job, gpuc_parameter_header header,
                            const uint32_t groups[3])
{
    header.two = 2;
    if (job->gpu->recording)
        return recording_dispatch(job, &header, groups);
    return slices_dispatch(job, &header, groups);
}

// ---- Tiles -------------------------------------------------------------------------------------

Tiling tiling_start(const LaunchJob *job)
{
    const gpuc_launch_desc *launch = job->launch;
    uint32_t axes = job->kernel->desc->axes;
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

gpuc_status dispatch_grid(const LaunchJob *job)
{
    bool is_forall = job->kernel->desc->axes > 0;
    uint32_t per_group[3];
    const uint32_t *max_groups = job->gpu->owner->info.profile.max_group_count;
    Tiling tiling = tiling_start(job);
    for (int axis = 0; axis < 3; axis++) {
        per_group[axis] = is_forall ? gpuc_group_span(job->kernel->desc, axis) : 1;
        tiling.tile[axis] = smaller(max_groups[axis], MAX_TILE / per_group[axis]) * per_group[axis];
    }

    gpuc_status status = GPUC_OK;
    gpuc_parameter_header header = {0};
    while (status == GPUC_OK && tiling_next(&tiling, &header)) {
        uint32_t groups[3];
        for (int axis = 0; axis < 3; axis++) {
            groups[axis] = (uint32_t)divide_up(header.count[axis], per_group[axis]);
            if (!is_forall)
                header.count[axis] = (uint32_t)tiling.size[axis];
        }
        status = dispatch_record(job, header, groups);
    }
    return status;
}
