// Allocating a set can cost as much as a small dispatch. So each place in a batch keeps its set,
// and rewrites it for whatever command takes that place next.
#include <stdlib.h>

#include "vulkan/gpu.h"

static VkDescriptorType binding_type(const SetFamily *family, uint32_t binding)
{
    return binding < family->storage_count ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                           : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
}

static VkResult create_layout(Gpu *gpu, SetFamily *family)
{
    VkDescriptorSetLayoutBinding bindings[MAX_KERNEL_BUFFERS + 1];
    VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = family->storage_count + family->has_uniform,
        .pBindings = bindings,
    };
    for (uint32_t i = 0; i < info.bindingCount; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, binding_type(family, i), 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    return API_CREATE(gpu, DescriptorSetLayout, &info, &family->layout);
}

VkResult descriptors_create_pool(Gpu *gpu, const SetFamily *family, uint32_t sets,
                                 VkDescriptorPool *pool)
{
    uint32_t storage = (uint32_t)larger(family->storage_count, 1) * sets;
    VkDescriptorPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = sets,
        .poolSizeCount = 1 + family->has_uniform,
        .pPoolSizes = (VkDescriptorPoolSize[]){{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, storage},
                                               {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets}},
    };
    return API_CREATE(gpu, DescriptorPool, &info, pool);
}

static void destroy_family(Gpu *gpu, SetFamily *family)
{
    gpu->vk.DestroyDescriptorPool(gpu->device, family->pool, NULL);
    gpu->vk.DestroyDescriptorSetLayout(gpu->device, family->layout, NULL);
    free(family);
}

VkResult descriptors_find(Gpu *gpu, uint32_t storage_count, bool has_uniform, SetFamily **out)
{
    for (*out = gpu->families; *out; *out = (*out)->next) {
        if ((*out)->storage_count == storage_count && (*out)->has_uniform == has_uniform)
            return VK_SUCCESS;
    }
    SetFamily *family = malloc(sizeof *family);
    if (!family)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *family = (SetFamily){
        .storage_count = storage_count, .has_uniform = has_uniform, .next = gpu->families};
    VkResult result = create_layout(gpu, family);
    if (result == VK_SUCCESS)
        result = descriptors_create_pool(gpu, family, PENDING_COMMANDS, &family->pool);
    if (result == VK_SUCCESS)
        *out = gpu->families = family;
    else
        destroy_family(gpu, family);
    return result;
}

void descriptors_stop(Gpu *gpu)
{
    while (gpu->families) {
        SetFamily *family = gpu->families;
        gpu->families = family->next;
        destroy_family(gpu, family);
    }
}

// One write runs on through the bindings that follow, since they are of its type.
static void write_bindings(Gpu *gpu, const SetFamily *family, VkDescriptorSet set, uint32_t first,
                           uint32_t count, const VkDescriptorBufferInfo *ranges)
{
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = set,
                                  .dstBinding = first,
                                  .descriptorCount = count,
                                  .descriptorType = binding_type(family, first),
                                  .pBufferInfo = ranges + first};
    if (count > 0)
        gpu->vk.UpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
}

VkResult descriptors_write(Gpu *gpu, const SetFamily *family, VkDescriptorPool pool,
                           const VkDescriptorBufferInfo *ranges, VkDescriptorSet *set)
{
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = pool,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &family->layout};
    VkResult result = *set ? VK_SUCCESS : gpu->vk.AllocateDescriptorSets(gpu->device, &info, set);
    if (result != VK_SUCCESS)
        return result;
    write_bindings(gpu, family, *set, 0, family->storage_count, ranges);
    write_bindings(gpu, family, *set, family->storage_count, family->has_uniform, ranges);
    return VK_SUCCESS;
}
