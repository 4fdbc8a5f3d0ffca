// Stands in for libvulkan.so.1, and gives the real device two things that only GPUs have: pipeline
// caches that hold something, and memory that is cached but not coherent.
//
// LOADER_PATH names the real loader. A pipeline takes ENTRY_BYTES (1,000) of a cache. With
// INCOHERENT set, the only cached memory is a second type, of which the host sees a copy that only
// flushes and invalidations bring into step. The file LOADER_LOG gets a line for each pipeline,
// "hit" or "miss", and "invalidate" for each invalidation. Whatever Vulkan forbids aborts.
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILLER = 0x6b, // every byte of a cache's data
    HEADER_BYTES = sizeof(VkPipelineCacheHeaderVersionOne),
    INCOHERENT_TYPE = 1,
    ATOM_BYTES = 256,
    MOST_ALLOCATIONS = 64,
};

#define WRAPPED(X)                       \
    X(GetDeviceProcAddr)                 \
    X(CreatePipelineCache)               \
    X(DestroyPipelineCache)              \
    X(GetPipelineCacheData)              \
    X(CreateComputePipelines)            \
    X(GetPhysicalDeviceMemoryProperties) \
    X(GetBufferMemoryRequirements)       \
    X(AllocateMemory)                    \
    X(FreeMemory)                        \
    X(MapMemory)                         \
    X(FlushMappedMemoryRanges)           \
    X(InvalidateMappedMemoryRanges)

typedef struct {
    VkDeviceMemory handle; // null for a free place
    size_t size;
    char *on_device;
    char *on_host;
} IncoherentMemory;

// Vulkan's functions take no context, so this is global.
static struct {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define X(name) PFN_vk##name name;
    WRAPPED(X)
#undef X
    size_t cache_bytes; // of the one cache that exists at a time
    IncoherentMemory allocations[MOST_ALLOCATIONS];
} behind;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void note(const char *line)
{
    const char *path = getenv("LOADER_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", line);
        fclose(log);
    }
}

// ---- Pipeline caches ---------------------------------------------------------------------------

static size_t entry_bytes(void)
{
    const char *given = getenv("ENTRY_BYTES");
    return given ? strtoul(given, NULL, 10) : 1000;
}

static VKAPI_ATTR VkResult VKAPI_CALL
wrap_CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                         const VkAllocationCallbacks *allocator, VkPipelineCache *cache)
{
    require(behind.cache_bytes == 0);
    require(info->initialDataSize == 0 || info->initialDataSize == HEADER_BYTES + entry_bytes());
    for (size_t i = 0; i < info->initialDataSize; i++)
        require(((const char *)info->pInitialData)[i] == FILLER);
    behind.cache_bytes = info->initialDataSize > 0 ? info->initialDataSize : HEADER_BYTES;
    return behind.CreatePipelineCache(device, &(VkPipelineCacheCreateInfo){.sType = info->sType},
                                      allocator, cache);
}

static VKAPI_ATTR void VKAPI_CALL wrap_DestroyPipelineCache(VkDevice device, VkPipelineCache cache,
                                                            const VkAllocationCallbacks *allocator)
{
    behind.cache_bytes = 0;
    behind.DestroyPipelineCache(device, cache, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL wrap_GetPipelineCacheData(VkDevice device,
                                                                VkPipelineCache cache, size_t *size,
                                                                void *data)
{
    require(device && cache && (!data || *size >= behind.cache_bytes));
    *size = behind.cache_bytes;
    if (data)
        memset(data, FILLER, *size);
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL wrap_CreateComputePipelines(
    VkDevice device, VkPipelineCache cache, uint32_t count, const VkComputePipelineCreateInfo *info,
    const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    note(cache && behind.cache_bytes > HEADER_BYTES ? "hit" : "miss");
    if (cache)
        behind.cache_bytes = HEADER_BYTES + entry_bytes();
    return behind.CreateComputePipelines(device, cache, count, info, allocator, pipelines);
}

// ---- Memory ------------------------------------------------------------------------------------

static bool is_incoherent(void)
{
    return getenv("INCOHERENT") != NULL;
}

// Both types are the real device's first one, which a software driver makes good for everything.
static VKAPI_ATTR void VKAPI_CALL wrap_GetPhysicalDeviceMemoryProperties(
    VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties *memory)
{
    behind.GetPhysicalDeviceMemoryProperties(device, memory);
    if (!is_incoherent())
        return;
    VkMemoryType *types = memory->memoryTypes;
    memory->memoryTypeCount = 2;
    types[INCOHERENT_TYPE] = types[0];
    types[0].propertyFlags &= ~(uint32_t)VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    types[INCOHERENT_TYPE].propertyFlags &= ~(uint32_t)VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
}

static VKAPI_ATTR void VKAPI_CALL wrap_GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                                                   VkMemoryRequirements *needs)
{
    behind.GetBufferMemoryRequirements(device, buffer, needs);
    if (is_incoherent())
        needs->memoryTypeBits = 1 | 1 << INCOHERENT_TYPE;
}

// Null for coherent memory.
static IncoherentMemory *find_memory(VkDeviceMemory handle)
{
    for (size_t i = 0; i < MOST_ALLOCATIONS; i++) {
        if (behind.allocations[i].handle == handle)
            return &behind.allocations[i];
    }
    return NULL;
}

static VKAPI_ATTR VkResult VKAPI_CALL wrap_AllocateMemory(VkDevice device,
                                                          const VkMemoryAllocateInfo *info,
                                                          const VkAllocationCallbacks *allocator,
                                                          VkDeviceMemory *handle)
{
    if (!is_incoherent() || info->memoryTypeIndex != INCOHERENT_TYPE)
        return behind.AllocateMemory(device, info, allocator, handle);
    VkMemoryAllocateInfo first = *info;
    first.memoryTypeIndex = 0;
    VkResult result = behind.AllocateMemory(device, &first, allocator, handle);
    IncoherentMemory *memory = find_memory(VK_NULL_HANDLE);
    require(result == VK_SUCCESS && memory);
    *memory = (IncoherentMemory){*handle, .size = info->allocationSize};
    return result;
}

static VKAPI_ATTR void VKAPI_CALL wrap_FreeMemory(VkDevice device, VkDeviceMemory handle,
                                                  const VkAllocationCallbacks *allocator)
{
    IncoherentMemory *memory = find_memory(handle);
    if (memory) {
        free(memory->on_host);
        *memory = (IncoherentMemory){0};
    }
    behind.FreeMemory(device, handle, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL wrap_MapMemory(VkDevice device, VkDeviceMemory handle,
                                                     VkDeviceSize offset, VkDeviceSize size,
                                                     VkMemoryMapFlags flags, void **mapped)
{
    VkResult result = behind.MapMemory(device, handle, offset, size, flags, mapped);
    IncoherentMemory *memory = find_memory(handle);
    if (!memory)
        return result;
    memory->on_device = *mapped;
    memory->on_host = *mapped = malloc(memory->size);
    require(result == VK_SUCCESS && offset == 0 && size == VK_WHOLE_SIZE && memory->on_host);
    memset(memory->on_device, 0xdd, memory->size);
    memset(memory->on_host, 0xee, memory->size);
    return result;
}

static VkResult bring_into_step(uint32_t count, const VkMappedMemoryRange *range, bool to_host)
{
    IncoherentMemory *memory = find_memory(range->memory);
    require(count == 1 && memory && range->offset % ATOM_BYTES == 0 && range->size > 0 &&
            range->size % ATOM_BYTES == 0 && range->offset + range->size <= memory->size);
    char *host = memory->on_host + range->offset, *device = memory->on_device + range->offset;
    memcpy(to_host ? host : device, to_host ? device : host, range->size);
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL
wrap_FlushMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges)
{
    (void)device;
    return bring_into_step(count, ranges, false);
}

static VKAPI_ATTR VkResult VKAPI_CALL wrap_InvalidateMappedMemoryRanges(
    VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges)
{
    (void)device;
    note("invalidate");
    return bring_into_step(count, ranges, true);
}

#define BEHIND behind
#include "interception.h"
