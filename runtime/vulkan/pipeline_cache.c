// Keeps what the driver has compiled, if the host has named a folder for it. Each pipeline has a
// VkPipelineCache of its own, so a run reads only what it needs and runs never merge their entries.
#include <stdlib.h>

#include "core/disk_cache.h"
#include "vulkan/gpu.h"

// The driver looks the pipeline up in the entry by its own key, so a clash of ours only costs time.
static uint64_t key_of(const Gpu *gpu, const gpuc_kernel_desc *desc,
                       const VkComputePipelineCreateInfo *info)
{
    const VkPhysicalDeviceProperties *device = &gpu->adapter->properties;
    const VkSpecializationInfo *constants = info->stage.pSpecializationInfo;
    const uint32_t identity[] = {device->vendorID, device->deviceID, device->driverVersion};
    uint64_t key = disk_cache_hash(DISK_CACHE_SEED, identity, sizeof identity);
    key = disk_cache_hash(key, device->pipelineCacheUUID, VK_UUID_SIZE);
    key = disk_cache_hash(key, constants->pData, constants->dataSize);
    return disk_cache_hash(key, desc->code, desc->code_words * sizeof *desc->code);
}

// Null if the driver cannot make one. `*size` is that of the entry which it holds, or 0.
static VkPipelineCache load(Gpu *gpu, uint64_t key, size_t *size)
{
    void *data = disk_cache_load(gpu->owner->desc.pipeline_cache, key, size);
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                      .initialDataSize = *size,
                                      .pInitialData = data};
    VkPipelineCache cache;
    API_CREATE(gpu, PipelineCache, &info, &cache);
    free(data);
    return cache;
}

// A cache that has kept its size has learnt nothing. The software drivers give only a header.
static void store(Gpu *gpu, uint64_t key, VkPipelineCache cache, size_t loaded_size)
{
    size_t size;
    if (gpu->vk.GetPipelineCacheData(gpu->device, cache, &size, NULL) != VK_SUCCESS ||
        size == loaded_size || size <= sizeof(VkPipelineCacheHeaderVersionOne))
        return;
    void *data = malloc(size);
    if (data && gpu->vk.GetPipelineCacheData(gpu->device, cache, &size, data) == VK_SUCCESS)
        disk_cache_store(gpu->owner->desc.pipeline_cache, key, data, size);
    free(data);
}

VkResult pipeline_cache_compile(Gpu *gpu, const gpuc_kernel_desc *desc,
                                const VkComputePipelineCreateInfo *info, VkPipeline *pipeline)
{
    if (!gpu->owner->desc.pipeline_cache)
        return gpu->vk.CreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, info, NULL, pipeline);
    uint64_t key = key_of(gpu, desc, info);
    size_t loaded_size;
    VkPipelineCache cache = load(gpu, key, &loaded_size);
    VkResult result = gpu->vk.CreateComputePipelines(gpu->device, cache, 1, info, NULL, pipeline);
    if (result == VK_SUCCESS && cache)
        store(gpu, key, cache, loaded_size);
    gpu->vk.DestroyPipelineCache(gpu->device, cache, NULL);
    return result;
}
