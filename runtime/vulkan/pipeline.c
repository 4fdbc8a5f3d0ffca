// Turns a kernel's descriptor into Vulkan objects, after checking it against the device's limits,
// which drivers do not enforce.
#include <stdlib.h>

#include "core/field.h"
#include "vulkan/dispatch.h"

// ---- Checks ------------------------------------------------------------------------------------

static uint32_t storage_count(const gpuc_kernel *kernel)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    return desc->buffer_count + (desc->trace_count > 0) + (desc->reduction_count > 0) +
           (kernel->tables != NULL) + (kernel->spilled_words > 0) + (desc->site_count > 0);
}

static gpuc_status check_resources(gpuc_kernel *kernel)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    const gpuc_profile *profile = &kernel->device->info.profile;
    const VkPhysicalDeviceLimits *limits = &gpu_of(kernel->device)->adapter->properties.limits;
    const Demand demands[] = {
        {storage_count(kernel), profile->max_buffers, "buffers",
         "maxPerStageDescriptorStorageBuffers"},
        {desc->shared_bytes, profile->max_shared_bytes, "bytes of shared memory",
         "maxComputeSharedMemorySize"},
        {desc->parameter_bytes, smaller(limits->maxUniformBufferRange, STAGING_BYTES),
         "bytes of parameters", "maxUniformBufferRange"},
    };
    return dispatcher_check_limits(kernel, demands, sizeof demands / sizeof *demands);
}

// Returns null if the descriptor is in order.
static const char *descriptor_mistake(const gpuc_kernel_desc *desc)
{
    if (!desc->code || desc->code_words < SPIRV_HEADER_WORDS)
        return "has no SPIR-V code";
    if (desc->parameter_bytes < sizeof(gpuc_parameter_header) ||
        desc->parameter_bytes % sizeof(uint32_t) != 0)
        return "needs a parameter block of whole words that holds the header";
    for (uint32_t i = 0; i < desc->parameter_count; i++) {
        const gpuc_parameter *parameter = &desc->parameters[i];
        uint64_t end = (uint64_t)parameter->offset + field_size(field_carrier(parameter->type));
        if (parameter->offset < sizeof(gpuc_parameter_header) || end > desc->parameter_bytes)
            return "has a parameter outside its block";
    }
    uint64_t addresses_end = desc->address_offset + sizeof(uint64_t) * desc->buffer_count;
    if (desc->address_offset && addresses_end > desc->parameter_bytes)
        return "has an address outside its block";
    if (desc->axes > 0 && !(desc->group_size[0] && desc->group_size[1] && desc->group_size[2]))
        return "is a `forall` without a group size";
    if (desc->reduction_count > 0 && !(desc->axes && desc->max_run && desc->records_per_group))
        return "has reductions, which need axes, max_run and records_per_group";
    return NULL;
}

// ---- Programs ----------------------------------------------------------------------------------

static VkResult build_program(const gpuc_kernel *kernel)
{
    Gpu *gpu = gpu_of(kernel->device);
    const gpuc_kernel_desc *desc = kernel->desc;
    VulkanProgram *program = kernel->state;
    if (!pace_create(&program->pace, desc))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = descriptors_find(gpu, storage_count(kernel), !program_pushes_parameters(desc),
                                       &program->family);
    if (result != VK_SUCCESS)
        return result;

    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = desc->code_words * sizeof *desc->code,
                                       .pCode = desc->code};
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &program->family->layout,
        .pushConstantRangeCount = program_pushes_parameters(desc),
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, desc->parameter_bytes},
    };
    result = API_CREATE(gpu, ShaderModule, &module, &program->module);
    if (result == VK_SUCCESS)
        result = API_CREATE(gpu, PipelineLayout, &layout, &program->layout);
    return result;
}

gpuc_status program_create(gpuc_kernel *kernel)
{
    const char *mistake = descriptor_mistake(kernel->desc);
    if (mistake)
        return device_fail(kernel->device, GPUC_INVALID_ARGUMENT, "kernel `%s` %s",
                           kernel->desc->name, mistake);
    gpuc_status status = check_resources(kernel);
    if (status != GPUC_OK)
        return status;

    kernel->state = calloc(1, sizeof(VulkanProgram));
    if (!kernel->state)
        return device_out_of_memory(kernel->device);
    VkResult result = build_program(kernel);
    if (result != VK_SUCCESS)
        program_destroy(kernel);
    return api_check(kernel->device, result, "load a kernel");
}

void program_destroy(gpuc_kernel *kernel)
{
    Gpu *gpu = gpu_of(kernel->device);
    VulkanProgram *program = kernel->state;
    // A failure sticks to the queue, and the next call reports it.
    if (!queue_has_run(gpu, program->batch) && queue_drain(gpu) != GPUC_OK)
        gpu->vk.QueueWaitIdle(gpu->queue.handle);
    if (gpu->queue.fault.kernel == kernel)
        gpu->queue.fault.site = NULL;

    while (program->pipelines) {
        GroupPipeline *pipeline = program->pipelines;
        program->pipelines = pipeline->next;
        gpu->vk.DestroyPipeline(gpu->device, pipeline->handle, NULL);
        free(pipeline);
    }
    gpu->vk.DestroyPipelineLayout(gpu->device, program->layout, NULL);
    gpu->vk.DestroyShaderModule(gpu->device, program->module, NULL);
    pace_destroy(&program->pace);
    free(program);
}

// ---- Pipelines ---------------------------------------------------------------------------------

static VkResult add_pipeline(const gpuc_kernel *kernel, const uint64_t size[3])
{
    Gpu *gpu = gpu_of(kernel->device);
    VulkanProgram *program = kernel->state;
    GroupPipeline *pipeline = malloc(sizeof *pipeline);
    if (!pipeline)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *pipeline = (GroupPipeline){.next = program->pipelines};

    // A module with a fixed group size has no such constants, and ignores them.
    VkSpecializationMapEntry constants[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        pipeline->group_size[axis] = (uint32_t)size[axis];
        constants[axis] =
            (VkSpecializationMapEntry){axis, axis * (uint32_t)sizeof(uint32_t), sizeof(uint32_t)};
    }
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = program->module,
                  .pName = "main",
                  .pSpecializationInfo =
                      &(VkSpecializationInfo){3, constants, sizeof pipeline->group_size,
                                              pipeline->group_size}},
        .layout = program->layout,
    };
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT subgroup_size;
    subgroups_pin(kernel, size, &info.stage, &subgroup_size);
    VkResult result = pipeline_cache_compile(gpu, kernel->desc, &info, &pipeline->handle);
    if (result == VK_SUCCESS)
        program->pipelines = pipeline;
    else
        free(pipeline);
    return result;
}

gpuc_status program_pipeline(gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                             const GroupPipeline **out)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    VulkanProgram *program = kernel->state;
    uint64_t size[3];
    for (int axis = 0; axis < 3; axis++)
        size[axis] = desc->axes > 0 ? desc->group_size[axis] : (uint64_t)launch->block[axis];

    for (*out = program->pipelines; *out; *out = (*out)->next) {
        const uint32_t *built = (*out)->group_size;
        if (built[0] == size[0] && built[1] == size[1] && built[2] == size[2])
            return GPUC_OK;
    }
    gpuc_status status = dispatcher_check_group(kernel, size);
    if (status == GPUC_OK)
        status = api_check(kernel->device, add_pipeline(kernel, size), "compile a kernel");
    *out = program->pipelines;
    return status;
}
