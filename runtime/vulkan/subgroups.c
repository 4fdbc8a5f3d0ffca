// Pins the size of a pipeline's subgroups, and asks for full ones. Without that, a driver such as
// Intel's reports one size and runs whichever suits the shader.
#include "vulkan/dispatch.h"

// From the SPIR-V specification, 3.31 and 3.52.5.
enum {
    OP_CAPABILITY = 2 << 16 | 17, // with its length
    CAPABILITY_GROUP_NON_UNIFORM = 61,
    CAPABILITY_GROUP_NON_UNIFORM_QUAD = 68,
};

// A module begins with its capabilities. Other kernels are left to the driver's choice.
static bool uses_subgroups(const gpuc_kernel_desc *desc)
{
    const uint32_t *code = desc->code;
    for (size_t at = SPIRV_HEADER_WORDS; at + 1 < desc->code_words && code[at] == OP_CAPABILITY;
         at += 2) {
        if (code[at + 1] >= CAPABILITY_GROUP_NON_UNIFORM &&
            code[at + 1] <= CAPABILITY_GROUP_NON_UNIFORM_QUAD)
            return true;
    }
    return false;
}

void subgroups_pin(const gpuc_kernel *kernel, const uint64_t group_size[3],
                   VkPipelineShaderStageCreateInfo *stage,
                   VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT *required)
{
    const gpuc_profile *profile = &kernel->device->info.profile;
    if (!(profile->features & GPUC_FEATURE_FULL_SUBGROUPS) || !uses_subgroups(kernel->desc))
        return;
    uint32_t size = profile->subgroup_size;
    uint64_t threads = group_size[0] * group_size[1] * group_size[2];

    // Full subgroups must divide the group's first axis (VUID-VkPipelineShaderStageCreateInfo-
    // pNext-02757 and -flags-02759). A kernel that lists the feature has all its threads there.
    bool is_one_row = kernel->desc->features & GPUC_FEATURE_FULL_SUBGROUPS;
    if ((is_one_row ? threads : group_size[0]) % size == 0)
        stage->flags |= VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;

    // A larger group cannot be pinned (pNext-02756), but full subgroups have the reported size.
    if (threads > (uint64_t)size * gpu_of(kernel->device)->adapter->max_pinned_subgroups)
        return;
    *required = (VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
        .requiredSubgroupSize = size,
    };
    api_chain(stage, required);
}
