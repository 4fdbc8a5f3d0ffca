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

// Binds `ranges` for the command that has just been reserved.
VkResult descriptors_bind(Gpu *gpu, SetFamily *family, VkPipelineLayout layout,
                          const VkDescriptorBufferInfo *ranges);

// The same outside the queue, with a set from a new pool, which the caller destroys.
VkResult descriptors_bind_apart(Gpu *gpu, VkCommandBuffer commands, const SetFamily *family,
                                VkPipelineLayout layout, const VkDescriptorBufferInfo *ranges,
                                VkDescriptorPool *pool);

#endif
