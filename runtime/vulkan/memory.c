// A device may allow as few as 4,096 allocations, so buffers share blocks, which grow with the
// total in use. Each block lists its free ranges in order, with no two touching.
//
// Mapped memory is coherent unless it is FOR_READBACK: Vulkan guarantees such a type for every
// buffer, and it needs no flushes.
#include <stdlib.h>

#include "vulkan/gpu.h"

enum {
    MIN_BLOCK_BYTES = 4 << 20,
    MAX_BLOCK_BYTES = 256 << 20, // unless one buffer needs more
    MIN_SPARE_BYTES = 64 << 20,
    SPARE_SHARE = 16, // of a discrete GPU's memory
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    MAPPABLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = MAPPABLE | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    COHERENT = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    MAX_ATOM_BYTES = 256, // the largest nonCoherentAtomSize that Vulkan allows
};

struct MemoryRange {
    VkDeviceSize start;
    VkDeviceSize end;
    MemoryRange *next;
};

struct MemoryBlock {
    VkDeviceMemory handle;
    VkDeviceSize size;
    uint32_t type;
    char *mapped;
    MemoryRange *free;
    size_t users;
    MemoryBlock *next;
};

static bool has_addresses(const Gpu *gpu)
{
    return gpu->owner->info.profile.max_addressed_bytes > 0;
}

// ---- Memory types ------------------------------------------------------------------------------

// Vulkan lists the types in order of preference. Gives VK_MAX_MEMORY_TYPES if none will do.
static uint32_t find_type(const Allocator *memory, uint32_t allowed, VkMemoryPropertyFlags flags)
{
    for (uint32_t type = 0; type < memory->properties.memoryTypeCount; type++) {
        VkMemoryPropertyFlags present = memory->properties.memoryTypes[type].propertyFlags;
        if ((allowed >> type & 1) && (present & flags) == flags)
            return type;
    }
    return VK_MAX_MEMORY_TYPES;
}

static uint32_t choose_type(const Allocator *memory, uint32_t allowed, Placement placement)
{
    VkMemoryPropertyFlags needed = placement == FOR_KERNELS ? LOCAL : MAPPABLE;
    bool mapped = placement != FOR_KERNELS || memory->shared;
    uint32_t type = find_type(memory, allowed, mapped ? needed | CACHED : needed);
    if (type == VK_MAX_MEMORY_TYPES && placement == FOR_READBACK)
        type = find_type(memory, allowed, CACHED & ~COHERENT);
    return type < VK_MAX_MEMORY_TYPES ? type : find_type(memory, allowed, needed);
}

static bool is_discrete(const Gpu *gpu)
{
    return gpu->adapter->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void memory_start(Gpu *gpu)
{
    Allocator *memory = &gpu->memory;
    gpu->vk.GetPhysicalDeviceMemoryProperties(gpu->adapter->handle, &memory->properties);
    memory->shared = !gpu->owner->desc.force_staging && !is_discrete(gpu) &&
                     find_type(memory, UINT32_MAX, LOCAL | CACHED) < VK_MAX_MEMORY_TYPES;
    // An allocation takes a discrete GPU longer than many a launch.
    memory->max_spare_bytes = MIN_SPARE_BYTES;
    for (uint32_t i = 0; is_discrete(gpu) && i < memory->properties.memoryHeapCount; i++) {
        const VkMemoryHeap *heap = &memory->properties.memoryHeaps[i];
        if (heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            memory->max_spare_bytes = larger(memory->max_spare_bytes, heap->size / SPARE_SHARE);
    }
}

// ---- Blocks ------------------------------------------------------------------------------------

static void destroy_block(Gpu *gpu, MemoryBlock *block)
{
    gpu->vk.FreeMemory(gpu->device, block->handle, NULL);
    free(block->free);
    free(block);
}

// Keeps the newest, up to `spare` bytes.
static void free_empty_blocks(Gpu *gpu, VkDeviceSize spare)
{
    for (MemoryBlock **link = &gpu->memory.blocks; *link;) {
        MemoryBlock *block = *link;
        if (block->users > 0 || block->size <= spare) {
            spare -= block->users > 0 ? 0 : block->size;
            link = &block->next;
            continue;
        }
        *link = block->next;
        gpu->memory.total_bytes -= block->size;
        destroy_block(gpu, block);
    }
}

void memory_stop(Gpu *gpu)
{
    free_empty_blocks(gpu, 0);
}

static VkResult add_block(Gpu *gpu, uint32_t type, VkDeviceSize size, bool map)
{
    MemoryBlock *block = malloc(sizeof *block);
    if (!block)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *block = (MemoryBlock){.size = size, .type = type, .next = gpu->memory.blocks};

    VkMemoryAllocateFlagsInfo addressed = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = has_addresses(gpu) ? &addressed : NULL,
                                 .allocationSize = size,
                                 .memoryTypeIndex = type};
    VkResult result = api_created(gpu->vk.AllocateMemory(gpu->device, &info, NULL, &block->handle),
                                  &block->handle);
    void *mapped = NULL;
    if (result == VK_SUCCESS && map)
        result = gpu->vk.MapMemory(gpu->device, block->handle, 0, VK_WHOLE_SIZE, 0, &mapped);
    block->free = malloc(sizeof *block->free);
    if (result != VK_SUCCESS || !block->free) {
        destroy_block(gpu, block);
        return result != VK_SUCCESS ? result : VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    *block->free = (MemoryRange){.end = size};
    block->mapped = mapped;
    gpu->memory.blocks = block;
    gpu->memory.total_bytes += size;
    return VK_SUCCESS;
}

// ---- Ranges ------------------------------------------------------------------------------------

// The range includes the padding that aligns its start.
static bool take_range(MemoryBlock *block, const VkMemoryRequirements *needs, MemoryRange *taken)
{
    for (MemoryRange **link = &block->free; *link; link = &(*link)->next) {
        MemoryRange *range = *link;
        VkDeviceSize end = align_up(range->start, needs->alignment) + needs->size;
        if (end > range->end)
            continue;
        *taken = (MemoryRange){.start = range->start, .end = end};
        range->start = end;
        if (range->start == range->end) {
            *link = range->next;
            free(range);
        }
        block->users++;
        return true;
    }
    return false;
}

static void merge_with_next(MemoryRange *range)
{
    MemoryRange *next = range->next;
    if (next && next->start == range->end) {
        range->end = next->end;
        range->next = next->next;
        free(next);
    }
}

static void return_range(MemoryBlock *block, MemoryRange *range)
{
    MemoryRange *previous = NULL;
    MemoryRange **link = &block->free;
    for (; *link && (*link)->start < range->start; link = &(*link)->next)
        previous = *link;
    range->next = *link;
    *link = range;
    merge_with_next(range);
    if (previous)
        merge_with_next(previous);
    block->users--;
}

// ---- Resources ---------------------------------------------------------------------------------

static VkResult place(Gpu *gpu, Resource *resource, const VkMemoryRequirements *needs,
                      Placement placement)
{
    Allocator *memory = &gpu->memory;
    uint32_t type = choose_type(memory, needs->memoryTypeBits, placement);
    if (type == VK_MAX_MEMORY_TYPES)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    const VkMemoryType *kind = &memory->properties.memoryTypes[type];
    if (needs->size > memory->properties.memoryHeaps[kind->heapIndex].size)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    bool map = placement != FOR_KERNELS ||
               (memory->shared && (kind->propertyFlags & MAPPABLE) == MAPPABLE);

    for (MemoryBlock *block = memory->blocks; block; block = block->next) {
        if (block->type == type && (block->mapped != NULL) == map &&
            take_range(block, needs, resource->range)) {
            resource->block = block;
            return VK_SUCCESS;
        }
    }
    if (memory->shared)
        free_empty_blocks(gpu, 0);
    VkDeviceSize usual = smaller(larger(memory->total_bytes / 8, MIN_BLOCK_BYTES), MAX_BLOCK_BYTES);
    VkResult result = add_block(gpu, type, larger(needs->size, usual), map);
    if (result != VK_SUCCESS) {
        free_empty_blocks(gpu, 0);
        result = add_block(gpu, type, needs->size, map);
    }
    if (result == VK_SUCCESS && take_range(memory->blocks, needs, resource->range))
        resource->block = memory->blocks;
    return result;
}

static VkResult build_resource(Gpu *gpu, Resource *resource, Placement placement)
{
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = resource->size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 (has_addresses(gpu) ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0) |
                 (placement != FOR_KERNELS ? VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT : 0),
    };
    VkResult result = API_CREATE(gpu, Buffer, &info, &resource->handle);
    if (result != VK_SUCCESS)
        return result;

    VkBuffer handle = resource->handle;
    VkMemoryRequirements needs;
    gpu->vk.GetBufferMemoryRequirements(gpu->device, handle, &needs);
    // A flush takes whole atoms, so no two resources may share one.
    if (placement == FOR_READBACK) {
        needs.alignment = larger(needs.alignment, MAX_ATOM_BYTES);
        needs.size = align_up(needs.size, MAX_ATOM_BYTES);
    }
    result = place(gpu, resource, &needs, placement);
    // An integrated GPU may call only a small part of the machine's memory its own.
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY && placement == FOR_KERNELS && !is_discrete(gpu))
        result = place(gpu, resource, &needs, FOR_HOST);
    if (!resource->block)
        return result;
    VkDeviceSize offset = resource->range->end - needs.size;
    resource->mapped = resource->block->mapped ? resource->block->mapped + offset : NULL;
    result = gpu->vk.BindBufferMemory(gpu->device, handle, resource->block->handle, offset);
    if (result == VK_SUCCESS && has_addresses(gpu)) {
        VkBufferDeviceAddressInfo query = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                           .buffer = handle};
        resource->address = gpu->vk.GetBufferDeviceAddressKHR(gpu->device, &query);
    }
    return result;
}

VkResult resource_create(Gpu *gpu, VkDeviceSize size, Placement placement, Resource **out)
{
    *out = NULL;
    Resource *resource = malloc(sizeof *resource);
    if (!resource)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *resource = (Resource){.size = align_up(size, sizeof(uint32_t)),
                           .placement = placement,
                           .range = malloc(sizeof(MemoryRange))};

    VkResult result =
        resource->range ? build_resource(gpu, resource, placement) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result == VK_SUCCESS)
        *out = resource;
    else
        resource_destroy(gpu, resource);
    return result;
}

void resource_destroy(Gpu *gpu, Resource *resource)
{
    if (!resource)
        return;
    if (!resource->wrapped)
        gpu->vk.DestroyBuffer(gpu->device, resource->handle, NULL);
    MemoryBlock *block = resource->block;
    if (block)
        return_range(block, resource->range);
    else
        free(resource->range);
    if (block && block->users == 0)
        free_empty_blocks(gpu, gpu->memory.max_spare_bytes);
    free(resource);
}

// Flushing and invalidating have one signature.
static VkResult synchronize_range(Gpu *gpu, const Resource *resource, VkDeviceSize size,
                                  PFN_vkFlushMappedMemoryRanges synchronize)
{
    const MemoryBlock *block = resource->block;
    if (size == 0 || (gpu->memory.properties.memoryTypes[block->type].propertyFlags & COHERENT))
        return VK_SUCCESS;
    VkMappedMemoryRange range = {.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
                                 .memory = block->handle,
                                 .offset = (VkDeviceSize)((char *)resource->mapped - block->mapped),
                                 .size = align_up(size, MAX_ATOM_BYTES)};
    return synchronize(gpu->device, 1, &range);
}

VkResult resource_flush(Gpu *gpu, const Resource *resource, VkDeviceSize size)
{
    return synchronize_range(gpu, resource, size, gpu->vk.FlushMappedMemoryRanges);
}

VkResult resource_invalidate(Gpu *gpu, const Resource *resource, VkDeviceSize size)
{
    return synchronize_range(gpu, resource, size, gpu->vk.InvalidateMappedMemoryRanges);
}

VkDescriptorBufferInfo resource_range(const Gpu *gpu, const Resource *resource)
{
    VkDeviceSize size = smaller(resource->size, gpu->owner->info.profile.max_buffer_bytes);
    return (VkDescriptorBufferInfo){resource->handle, resource->offset, size};
}
