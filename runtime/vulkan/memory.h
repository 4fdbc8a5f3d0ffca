// Vulkan buffers, and the memory under them.
#ifndef VULKAN_MEMORY_H
#define VULKAN_MEMORY_H

#include "vulkan/api.h"

typedef enum {
    FOR_KERNELS, // where the device reaches it fastest; mapped if the host is as close
    FOR_HOST,    // always mapped
    // Mapped too, and cached even if it is then not coherent, since the host reads uncached memory
    // many times slower. It needs resource_flush and resource_invalidate.
    FOR_READBACK,
} Placement;

typedef struct MemoryBlock MemoryBlock;
typedef struct MemoryRange MemoryRange;

typedef struct Resource {
    VkBuffer handle;
    VkDeviceSize size;       // a whole number of words
    VkDeviceAddress address; // if the profile has max_addressed_bytes
    void *mapped;            // null if the host cannot reach it; coherent unless FOR_READBACK
    VkDeviceSize offset;     // of the contents; 0 unless wrapped
    bool wrapped;            // the handle is a caller's
    Placement placement;     // as it was asked for
    MemoryBlock *block;
    MemoryRange *range;
    // The queue's notes on its latest uses.
    uint64_t read_epoch;
    uint64_t write_epoch;
    uint64_t batch;
    struct Resource *next_garbage;
} Resource;

typedef struct {
    VkPhysicalDeviceMemoryProperties properties;
    bool shared; // the host can use the device's memory at full speed
    MemoryBlock *blocks;
    VkDeviceSize max_spare_bytes; // of the empty blocks that are kept
    VkDeviceSize total_bytes;
} Allocator;

void memory_start(Gpu *gpu);

// Every resource has been destroyed.
void memory_stop(Gpu *gpu);

// The contents are undefined. `size` is not zero.
VkResult resource_create(Gpu *gpu, VkDeviceSize size, Placement placement, Resource **out);

// For a descriptor. A buffer that is larger than one allows is reached by its address.
VkDescriptorBufferInfo resource_range(const Gpu *gpu, const Resource *resource);

// For the first `size` bytes of a resource FOR_READBACK. The first comes between the host's writes
// and a submission, and the second between a wait for the device's writes and the host's reads.
VkResult resource_flush(Gpu *gpu, const Resource *resource, VkDeviceSize size);
VkResult resource_invalidate(Gpu *gpu, const Resource *resource, VkDeviceSize size);

// No pending command may use it; see queue_discard.
void resource_destroy(Gpu *gpu, Resource *resource);

#endif
