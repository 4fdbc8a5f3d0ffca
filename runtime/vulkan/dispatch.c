// Binds what one dispatch needs, and has it recorded.
#include "vulkan/dispatch.h"

#include <string.h>

static void write_parameters(const LaunchJob *job, const gpuc_parameter_header *header, char *block)
{
    const gpuc_kernel_desc *desc = job->kernel->desc;
    dispatcher_write_parameters(desc, job->launch, header, block);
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
    if (job->kernel->tables)
        uses[count++] = (ResourceUse){job->kernel->tables->state, false};
    if (job->spilled)
        uses[count++] = (ResourceUse){job->spilled, true};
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

static gpuc_status await_partials(const LaunchJob *job)
{
    gpuc_status status = queue_drain(job->gpu);
    if (status != GPUC_OK)
        return status;
    VkResult result = resource_invalidate(job->gpu, job->partials, job->partials->size);
    return api_check(job->gpu->owner, result, "read a reduction's results");
}

static gpuc_status record(void *context, const gpuc_parameter_header *header,
                          const uint32_t groups[3])
{
    const LaunchJob *job = context;
    if (job->gpu->recording)
        return recording_dispatch(job, header, groups);
    gpuc_status status = slices_dispatch(job, header, groups);
    return status == GPUC_OK && job->totals ? await_partials(job) : status;
}

Dispatcher dispatch_recorder(LaunchJob *job)
{
    return (Dispatcher){job->kernel, job->launch, record, job};
}
