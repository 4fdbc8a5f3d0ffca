// A physical device: what it can do, and how to open it with all of that enabled.
#ifndef VULKAN_ADAPTER_H
#define VULKAN_ADAPTER_H

#include "vulkan/api.h"

enum {
    MAX_KERNEL_BUFFERS = 1024 // whatever a device allows
};

typedef struct {
    VkPhysicalDevice handle;
    VkPhysicalDeviceProperties properties;
    uint32_t queue_family;
    uint32_t extensions; // a bit for each that it has, of those that adapter.c knows
} Adapter;

// Gives VK_ERROR_INCOMPATIBLE_DRIVER for a device that cannot run kernels.
VkResult adapter_query(const VulkanApi *vk, VkPhysicalDevice handle, Adapter *adapter,
                       gpuc_device_info *info);

VkResult adapter_open(const VulkanApi *vk, const Adapter *adapter, VkDevice *device);

#endif
