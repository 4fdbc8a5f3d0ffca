// Descriptor sets, shared by all kernels whose bindings have one shape.
#ifndef VULKAN_DESCRIPTORS_H
#define VULKAN_DESCRIPTORS_H

#include "vulkan/queue.h"

typedef struct SetFamily {
    uint32_t storage_count;
    bool has_uniform; // in the binding after the storage buffers
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet sets[PENDING_COMMANDS]; // null until first needed
    struct SetFamily *next;
} SetFamily;

// The family lasts until descriptors_stop.
VkResult descriptors_find(Gpu *gpu, uint32_t storage_count, bool has_uniform, SetFamily **out);
void descriptors_stop(Gpu *gpu);

// For sets of the family that outlast a batch. The caller destroys the pool.
VkResult descriptors_create_pool(Gpu *gpu, const SetFamily *family, uint32_t sets,
                                 VkDescriptorPool *pool);

// Points `*set` at `ranges`, after taking it from the pool if it is null.
VkResult descriptors_write(Gpu *gpu, const SetFamily *family, VkDescriptorPool pool,
                           const VkDescriptorBufferInfo *ranges, VkDescriptorSet *set);

#endif
